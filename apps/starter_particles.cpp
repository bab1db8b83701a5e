#include "starter.h"

#include <fmt/core.h>

#include <algorithm>

namespace cli {
namespace {

constexpr const char* falling_text = R"(  "time": {{"end": {end:.2g}, "frames": 30}},
  "bodies": [
    {{"name": "part", "method": "mpm", "material": "rubber", "shape": {{"type": "mesh", "file": {file}{translate}}}}}
  ],
  "colliders": [
    {{"name": "floor", "friction": 0.5, "shape": {{"type": "plane", "point": [0, {floor}, 0], "normal": [0, 1, 0]}}}}
  ],
  // Give the thinnest part 4 cells or more. Halving the cell takes 16 times as long.
  "mpm": {{"cell": {cell:.2g}}}
}}
)";

double cell_for(const pl::Mesh& mesh) {
    return side_within(mesh, diameter_of(mesh) / 6, 20'000, 200'000);
}

} // namespace

bool is_thin_walled(const pl::Mesh& mesh) {
    return diameter_of(mesh) < 3 * cell_for(mesh);
}

Starter falling_particles(const pl::Mesh& mesh, const std::string& file) {
    using fmt::arg;
    const Units units = Units::of(mesh);
    const double cell = cell_for(mesh);
    // The drop, the duration and the stiffness follow this length. The run takes about 70 steps for each cell of it.
    const double scale = std::min(size_of(mesh), 60 * cell);
    const bool far_off = max_norm(mesh.bounds().center()) > 1e8 * cell; // The grid ends 1e9 cells from the origin.
    const pl::Vec3 shift = far_off ? -mesh.bounds().center() : pl::Vec3{};

    Starter starter{opening(mesh, "The part falls on a floor.", {0, -units.gravity, 0},
                            60 * units.density * units.gravity * scale)};
    starter.text += fmt::format(
        fmt::runtime(falling_text), arg("end", 2.5 * std::sqrt(scale / units.gravity)), arg("file", file),
        arg("translate", far_off ? R"(, "translate": )" + format_point(shift, scale) : ""),
        arg("floor", format_coordinate(mesh.bounds().min.y + shift.y - scale / 3, scale)), arg("cell", cell));
    if (far_off) {
        starter.notes.emplace_back("The part is too far from the origin for the grid, so the scene moves it there.");
    }
    return starter;
}

} // namespace cli
