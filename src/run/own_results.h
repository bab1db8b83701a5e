// Which files in a folder are pliant's results. They are known by their names and their first bytes, so the results of
// every release are.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pl {

/// What a run or a study writes.
struct ResultSet {
    struct File {
        const char* name;
        bool (*starts_as_ours)(std::string_view start);
    };

    const char* job;         ///< "run" or "study".
    std::vector<File> files; ///< The one that --resume reads is the first.
    /// The bodies and colliders that it may write frames of. It has no frames if there are none.
    std::vector<std::string> blocks{};
};

/// Whether the first bytes are those of a JSON object that has `key`, and the version of pliant that wrote it.
bool starts_as_json_with(std::string_view start, std::string_view key);

/// The files of the set that are in `folder`, relative to it. The first is as in the set, and an index follows its
/// frames. Throws InputError if something that pliant did not write has the name of one.
std::vector<std::filesystem::path> find_own_results(const std::filesystem::path& folder, const ResultSet& set);

/// Throws that InputError.
[[noreturn]] void refuse_to_replace(const std::filesystem::path& file);

} // namespace pl
