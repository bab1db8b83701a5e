#include "run/folder.h"

#include "io/disk.h"
#include "pliant/error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

namespace pl {
namespace {

namespace fs = std::filesystem;

fs::path nearest_existing(const fs::path& folder) {
    std::error_code ignored;
    fs::path existing = fs::absolute(folder, ignored);
    while (!fs::exists(existing, ignored) && existing.has_relative_path()) {
        existing = existing.parent_path();
    }
    return existing;
}

int make_and_open(const fs::path& folder) {
    const fs::path existing = nearest_existing(folder);
    if (std::error_code error; !fs::create_directories(folder, error) && error) {
        throw InputError("", fmt::format("the folder cannot be made: {}; choose another", error.message()),
                         folder.string());
    }
    for (fs::path made = fs::absolute(folder); made != existing; made = made.parent_path()) {
        if (access(made.parent_path().c_str(), R_OK) == 0) { // A folder's name lasts only if its parent is flushed.
            flush_to_disk(made.parent_path());
        }
    }
    return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

} // namespace

void check_folder(const fs::path& folder) {
    const fs::path existing = nearest_existing(folder);
    if (std::error_code ignored; !fs::is_directory(existing, ignored) || access(existing.c_str(), W_OK | X_OK) != 0) {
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
