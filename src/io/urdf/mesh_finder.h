#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace pl::urdf {

/// Finds the files that a URDF file names, with or without ROS: see docs/robots.md.
class MeshFinder {
public:
    explicit MeshFinder(const std::filesystem::path& urdf);

    /// Throws an InputError that says where it looked.
    std::filesystem::path find(const std::string& uri);

private:
    using Folders = std::vector<std::filesystem::path>;

    const Folders& folders_of(const std::string& package);

    Folders above_; ///< The file's folder, and those above it.
    std::map<std::string, Folders> packages_;
};

} // namespace pl::urdf
