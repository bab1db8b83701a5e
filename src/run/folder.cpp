#include "run/folder.h"

#include "pliant/error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

namespace pl {
namespace {

namespace fs = std::filesystem;

int make_and_open(const fs::path& folder) {
    if (std::error_code error; !fs::create_directories(folder, error) && error) {
        throw InputError("", fmt::format("the folder cannot be made: {}; choose another", error.message()),
                         folder.string());
    }
    return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

} // namespace

void check_folder(const fs::path& folder) {
    std::error_code ignored;
    fs::path existing = fs::absolute(folder, ignored);
    while (!fs::exists(existing, ignored) && existing.has_relative_path()) {
        existing = existing.parent_path();
    }
    if (!fs::is_directory(existing, ignored) || access(existing.c_str(), W_OK | X_OK) != 0) {
        throw InputError(
            "",
            fmt::format("results cannot go here, because \"{}\" is not a folder that can be written; choose another",
                        existing.string()),
            folder.empty() ? "\"\"" : folder.string());
    }
}

FolderLock::FolderLock(const fs::path& folder) : descriptor_(make_and_open(folder)) {
    // A file system that has no locks, as some clusters do, is no reason to refuse.
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(descriptor_);
        throw InputError("", "another run is writing to this folder; wait for it, or choose another folder",
                         folder.string());
    }
}

FolderLock::~FolderLock() {
    close(descriptor_);
}

} // namespace pl
