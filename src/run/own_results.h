// Which files in a folder are pliant's results. They are known by their names and their first bytes, so the results of
// every release are.
#pragma once

#include "pliant/scene.h"

#include <filesystem>

namespace pl {

enum class Job { run, study };

constexpr const char *checkpoint_name = "checkpoint.pliant", *journal_name = "study.journal";
constexpr std::string_view samples_start = "run,replicate,sample,role";

/// The results of a run and of a study that are in `folder`, relative to it. What --resume reads comes first, and an
/// index follows its frames. Throws InputError if `job` would write over something that pliant did not write.
std::vector<std::filesystem::path> find_own_results(const std::filesystem::path& folder, Job job, const Scene& scene);

/// Throws that InputError.
[[noreturn]] void refuse_to_replace(const std::filesystem::path& file);

} // namespace pl
