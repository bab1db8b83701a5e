#include "run/earlier_results.h"

#include "io/disk.h"
#include "pliant/error.h"
#include "run/folder.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <span>

namespace pl {
namespace {

namespace fs = std::filesystem;

/// It tells pliant's previous/ from one of the user's, which may hold copies of results that are meant to last.
constexpr const char* marker = ".pliant-set-aside";

/// Its file system, and its number there. Both are 0 if it is not there.
std::pair<dev_t, ino_t> identity_of(const fs::path& path) {
    struct stat facts{};
    stat(path.c_str(), &facts);
    return {facts.st_dev, facts.st_ino};
}

void require_no_input(const fs::path& folder, std::span<const fs::path> files, std::span<const fs::path> inputs) {
    std::set<std::pair<dev_t, ino_t>> read;
    std::ranges::transform(inputs, std::inserter(read, read.end()), identity_of);
    for (const fs::path& file : files) {
        if (!read.empty() && read.contains(identity_of(folder / file))) {
            throw InputError("",
                             "the scene reads this file, and the new results would replace it; copy it elsewhere, or "
                             "choose another folder for the results (--out)",
                             (folder / file).string());
        }
    }
}

/// The folders that `files` are in, the deepest first.
std::set<fs::path, std::greater<>> folders_of(std::span<const fs::path> files) {
    std::set<fs::path, std::greater<>> folders;
    for (const fs::path& file : files) {
        for (fs::path folder = file.parent_path(); !folder.empty(); folder = folder.parent_path()) {
            folders.insert(folder);
        }
    }
    return folders;
}

void remove_empty_folders(const fs::path& folder, std::span<const fs::path> files) {
    for (const fs::path& inner : folders_of(files)) {
        rmdir((folder / inner).c_str()); // Unlike fs::remove, it leaves a link to a folder alone.
    }
}

void make_marker(const fs::path& file) {
    if (!std::ofstream(file, std::ios::app)) {
        throw fs::filesystem_error("", file, {errno, std::generic_category()});
    }
}

void remove_all_of(const fs::path& folder, std::span<const fs::path> files) {
    for (const fs::path& file : files) {
        fs::remove(folder / file);
    }
    remove_empty_folders(folder, files);
}

} // namespace

EarlierResults::EarlierResults(const fs::path& folder, Job job, const Scene& scene, const Request& request)
    : folder_(folder), previous_(folder / "previous"), moving_(previous_ / ".pliant-moving"),
      earlier_(find_own_results(folder, job, scene)) {
    if (request.resumes) {
        treatment_ = Treatment::resume;
    } else if (request.overwrite && !is_there(moving_)) { // After a move that was cut short, the rest must follow.
        treatment_ = Treatment::overwrite;
    } else if (!earlier_.empty()) {
        plan_move(job, scene);
    }
    if (request.asks_to_resume && !request.overwrite) {
        require_no_restart_file(job);
    }
    require_no_input(folder_, earlier_, scene.input_files());
    require_no_input(previous_, oldest_, scene.input_files());
}

void EarlierResults::plan_move(Job job, const Scene& scene) {
    const auto refuse = [](const fs::path& place, const char* reason) {
        throw InputError("",
                         fmt::format("the earlier results cannot be set aside, since {}; choose another folder for the "
                                     "results (--out), or add --overwrite to delete the earlier ones",
                                     reason),
                         place.string());
    };
    if (std::error_code ignored; is_there(previous_) && !is_there(previous_ / marker) &&
                                 !(fs::is_directory(previous_, ignored) && fs::is_empty(previous_, ignored))) {
        refuse(previous_, "they would go here, and pliant did not make this");
    }
    for (const fs::path& inner : folders_of(earlier_)) {
        if (identity_of(folder_ / inner).first != identity_of(folder_).first) {
            refuse(folder_ / inner, "this is on another file system");
        }
    }
    if (is_there(moving_)) {
        return;
    }
    oldest_ = find_own_results(previous_, job, scene);
    const std::set<fs::path> replaced(oldest_.begin(), oldest_.end());
    for (const fs::path& file : earlier_) {
        if (is_there(previous_ / file) && !replaced.contains(file)) {
            refuse_to_replace(previous_ / file);
        }
    }
}

/// What the user meant to resume may be what the move would delete.
void EarlierResults::require_no_restart_file(Job job) const {
    const fs::path name = job == Job::run ? checkpoint_name : journal_name;
    if (std::ranges::count(oldest_, name) > 0) {
        throw InputError(
            "",
            fmt::format("there is nothing to resume in {}, and starting afresh would delete this; to resume "
                        "it, give --out {}, and to start afresh, leave out --resume",
                        folder_.string(), previous_.string()),
            (previous_ / name).string());
    }
}

/// It needs no flush: a journaling file system keeps changes of names in their order.
void EarlierResults::move_aside() const {
    const FolderLock lock(previous_); // The results there may have been resumed, and be running still.
    make_marker(previous_ / marker);
    remove_all_of(previous_, oldest_);
    make_marker(moving_);
    for (const fs::path& inner : folders_of(earlier_)) {
        fs::create_directories(previous_ / inner);
    }
    for (const fs::path& file : earlier_) {
        fs::rename(folder_ / file, previous_ / file);
    }
    remove_empty_folders(folder_, earlier_);
}

std::optional<fs::path> EarlierResults::clear() const try {
    const bool moves = treatment_ == Treatment::set_aside && !earlier_.empty();
    if (moves) {
        move_aside();
    } else if (treatment_ == Treatment::overwrite) {
        remove_all_of(folder_, earlier_);
    }
    if (is_there(moving_)) {
        fs::remove(moving_);
    }
    return moves ? std::optional(previous_) : std::nullopt;
} catch (const fs::filesystem_error& error) {
    throw OutputError(
        fmt::format("cannot make room for the results, at {}: {}", error.path1().string(), error.code().message()));
}

} // namespace pl
