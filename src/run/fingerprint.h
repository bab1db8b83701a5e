#pragma once

#include "io/migrations.h"
#include "pliant/study.h"

namespace pl {

/// A line for each part of a scene: a checksum, and the part's path. `time.end` and `time.frames` are left out.
/// Meshes count as they were read in `first_version`.
std::vector<std::string> fingerprint_of(const Scene& scene, int first_version = format_version);

/// Likewise of a study, and the scene of its median sample. The numbers of samples and replicates are left out.
std::vector<std::string> fingerprint_of(const Study& study, const Scene& scene, int first_version = format_version);

/// A stored fingerprint with the current paths, and without the keys that have been dropped.
std::vector<std::string> migrated(std::span<const std::string> stored, const Migrations& migrations);

/// The path of a part that is not the same in both, if any.
std::optional<std::string> first_difference(std::span<const std::string> one, std::span<const std::string> other);

/// The part of the scene that a line is for.
std::string path_of(const std::string& line);

/// For a message that refuses a stored run or study.
std::string describe_difference(const std::string& path, int stored_version);

} // namespace pl
