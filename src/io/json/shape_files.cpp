#include "io/json/shape_files.h"

#include "io/mesh/point_formats.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <algorithm>

namespace pl {

std::filesystem::path ShapeFiles::path_of(const Value& file) const {
    std::string name = file.text();
    std::ranges::replace(name, '\\', '/'); // As a scene from Windows has it.
    return folder_ / name;
}

Mesh ShapeFiles::mesh(const Value& file) {
    const std::filesystem::path path = path_of(file);
    try {
        return mesh_in(path);
    } catch (const InputError& error) {
        file.fail(error.what());
    }
}

Mesh ShapeFiles::mesh_in(const std::filesystem::path& file) {
    const auto known = meshes_.find(file);
    return (known != meshes_.end() ? known : meshes_.emplace(file, read_mesh(file)).first)->second;
}

std::optional<PointCloud> ShapeFiles::cloud(const Value& file, bool may_be_mesh) {
    const std::filesystem::path path = path_of(file);
    if (const auto known = clouds_.find({may_be_mesh, path}); known != clouds_.end()) {
        return *known->second;
    }
    const auto keep = [&](std::vector<Vec3> points) {
        return *(clouds_[{may_be_mesh, path}] = std::make_shared<const PointCloud>(PointCloud{std::move(points)}));
    };
    try {
        if (!may_be_mesh) {
            return keep(read_points(path));
        }
        std::optional<PointFile> found = meshes_.contains(path) ? std::nullopt : read_point_file(path);
        return found && found->alone ? std::optional(keep(std::move(found->points))) : std::nullopt;
    } catch (const InputError& error) {
        file.fail(error.what());
    }
}

std::vector<std::filesystem::path> ShapeFiles::all() const {
    std::vector<std::filesystem::path> files;
    files.reserve(meshes_.size() + clouds_.size());
    for (const auto& [file, mesh] : meshes_) {
        files.push_back(file);
    }
    for (const auto& [source, cloud] : clouds_) {
        files.push_back(source.second);
    }
    return files;
}

} // namespace pl
