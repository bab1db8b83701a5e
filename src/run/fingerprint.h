#pragma once

#include "io/migrations.h"
#include "pliant/study.h"

namespace pl {

/// A line for each part of a scene: a checksum, and the part's path. `time.end` and `time.frames` are left out.
std::vector<std::string> fingerprint_of(const Scene& scene);

/// Likewise of a study, and the scene of its median sample. The numbers of samples and replicates are left out.
std::vector<std::string> fingerprint_of(const Study& study, const Scene& scene);

/// A stored fingerprint with the current paths, and without the keys that have been dropped.
std::vector<std::string> migrated(std::span<const std::string> stored, const Migrations& migrations);

/// The path of a part that is not the same in both, if any.
std::optional<std::string> first_difference(std::span<const std::string> one, std::span<const std::string> other);

} // namespace pl
