#pragma once

#include "io/json/value.h"
#include "pliant/scene.h"

#include <filesystem>
#include <map>

namespace pl {

/// Reads the meshes and points that a scene file names, and each only once. A copy shares what has been read.
class ShapeFiles {
public:
    /// File names are relative to `folder`.
    explicit ShapeFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

    std::filesystem::path path_of(const Value& file) const;
    Mesh mesh(const Value& file);
    Mesh mesh_in(const std::filesystem::path& file);
    /// If it `may_be_mesh`, there is a cloud only if the file has no faces or cells.
    std::optional<PointCloud> cloud(const Value& file, bool may_be_mesh);
    /// Those that have been read.
    std::vector<std::filesystem::path> all() const;

private:
    std::filesystem::path folder_;
    std::map<std::filesystem::path, Mesh> meshes_;
    std::map<std::pair<bool, std::filesystem::path>, std::shared_ptr<const PointCloud>> clouds_;
};

} // namespace pl
