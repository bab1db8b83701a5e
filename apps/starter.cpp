#include "starter.h"

#include <fmt/core.h>

#include <algorithm>

namespace cli {
namespace {

constexpr const char* opening_text = R"(// {story}
// The mesh is {size:.3g} long, so it is taken to be in {units}.
// Any consistent units work: if these are wrong, change the gravity and the material.
{{
  "$schema": "{schema}",
  "gravity": {gravity},
  "materials": {{
    // It is soft enough to be seen to deform at this size.
    "rubber": {{"model": "neo_hookean", "density": {density:g}, "young": {young:.2g}, "poisson": 0.4}}
  }},
)";

} // namespace

Units Units::of(const pl::Mesh& mesh) {
    return size_of(mesh) > 10 ? Units{"millimetres, with tonnes, seconds and MPa", 9810, 1e-9}
                              : Units{"metres, with kilograms, seconds and pascals", 9.81, 1000};
}

double size_of(const pl::Mesh& mesh) {
    return max_norm(mesh.bounds().size());
}

double area_of(const pl::Mesh& mesh) {
    double area = 0;
    for (const auto& [a, b, c] : mesh.triangles()) {
        const std::vector<pl::Vec3>& at = mesh.vertices();
        area += length(cross(at[b] - at[a], at[c] - at[a])) / 2;
    }
    return area;
}

double diameter_of(const pl::Mesh& mesh) {
    return 4 * mesh.volume() / area_of(mesh);
}

double side_within(const pl::Mesh& mesh, double side, double fewest, double most) {
    return std::clamp(side, std::cbrt(8 * mesh.volume() / most), std::cbrt(8 * mesh.volume() / fewest));
}

std::string format_coordinate(double coordinate, double size) {
    const int digits = 4 + static_cast<int>(std::log10(1 + std::abs(coordinate) / size) + 1);
    return fmt::format("{:.{}g}", coordinate, digits);
}

std::string format_point(const pl::Vec3& point, double size) {
    return fmt::format("[{}, {}, {}]", format_coordinate(point.x, size), format_coordinate(point.y, size),
                       format_coordinate(point.z, size));
}

std::string opening(const pl::Mesh& mesh, const char* story, const pl::Vec3& gravity, double young) {
    using fmt::arg;
    const Units units = Units::of(mesh);
    return fmt::format(fmt::runtime(opening_text), arg("story", story), arg("size", size_of(mesh)),
                       arg("units", units.names), arg("schema", schema_name),
                       arg("gravity", format_point(gravity, units.gravity)), arg("density", units.density),
                       arg("young", young));
}

} // namespace cli
