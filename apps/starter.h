// The first scenes that pliant init writes.
#pragma once

#include <pliant/mesh.h>

#include <string>

namespace cli {

constexpr const char* schema_name = "scene.schema.json";

/// A mesh file has no units. A part that is over 10 long is more likely in millimetres than in metres.
struct Units {
    const char* names;
    double gravity, density;

    static Units of(const pl::Mesh& mesh);
};

struct Starter {
    std::string text;
    std::vector<std::string> notes{}; ///< What was chosen that the user would not expect, and why.
};

// `file` is the mesh's path from the scene, as a JSON string.

/// The part is particles, and falls on a floor.
Starter falling_particles(const pl::Mesh& mesh, const std::string& file);
/// The part is elements, and sags under its own weight. Throws pl::Error if it cannot be meshed, supported or solved.
Starter sagging_solid(const pl::Mesh& mesh, const std::string& file);

/// Whether particles would be too coarse to bend it.
bool is_thin_walled(const pl::Mesh& mesh);

// What the two scenes share.

double size_of(const pl::Mesh& mesh);
double area_of(const pl::Mesh& mesh);
/// That of a rod of the same volume and area; for a plate it is twice the thickness.
double diameter_of(const pl::Mesh& mesh);
/// The side of a cube that has about 8 particles or elements, changed if need be to keep their count within bounds.
double side_within(const pl::Mesh& mesh, double side, double fewest, double most);

/// To a ten-thousandth of `size`, however far it is from the origin.
std::string format_coordinate(double coordinate, double size);
std::string format_point(const pl::Vec3& point, double size);

/// The scene's text up to its material.
std::string opening(const pl::Mesh& mesh, const char* story, const pl::Vec3& gravity, double young);

} // namespace cli
