// The values that recur in a scene file.
#pragma once

#include "io/json/value.h"
#include "pliant/scene.h"

#include <filesystem>
#include <map>

namespace pl {

/// A constant, or {"keys": [[time, value], ...]}.
Keyed<Vec3> read_keyed_vector(const Value& value);
Keyed<double> read_keyed_number(const Value& value);

Motion read_motion(const Value& value);

Drive read_drive(const Value& value);

/// From the members "scale", "rotate" and "translate".
Transform read_transform(const Value& value);

/// Nothing for the model "rigid", which has only a density.
std::optional<Material> read_material(const Value& value);

/// Reads shapes, and each file only once. A copy shares what has been read.
class ShapeReader {
public:
    /// File names are relative to `folder`.
    explicit ShapeReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

    Shape read(const Value& value);
    /// Sets the shape of a particle body, and its cloud if the shape is a file of points.
    void read_filling(const Value& value, ParticlesDef& def);
    Selection read_selection(const Value& value);
    std::filesystem::path path_of(const Value& file) const;
    Mesh mesh_in(const std::filesystem::path& file);
    /// Those that have been read.
    std::vector<std::filesystem::path> files() const;

private:
    Shape::Form read_form(const Value& value);
    std::optional<PointCloud> read_cloud(const Value& value);
    Mesh mesh(const Value& file);

    std::filesystem::path folder_;
    std::map<std::filesystem::path, Mesh> meshes_;
    /// By the type of the shape, and the file.
    std::map<std::pair<std::string, std::filesystem::path>, std::shared_ptr<const PointCloud>> clouds_;
};

} // namespace pl
