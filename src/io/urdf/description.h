// What a URDF file says, in its own frames and units.
#pragma once

#include "geometry/affine.h"
#include "pliant/joint.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pl::urdf {

/// A root link of this name stands for the world. It need not be declared.
constexpr std::string_view world = "world";

struct MeshFile {
    std::string uri{};
    Vec3 scale{1, 1, 1};
};

struct Geometry {
    std::size_t line = 0;
    Affine origin{};
    std::variant<Box, Sphere, Cylinder, MeshFile> form{};
};

struct Link {
    std::string name{};
    std::size_t line = 0;
    double mass = 0;
    Affine inertial_origin{};
    Mat3 inertia{};
    std::vector<Geometry> collisions{};
    bool uses_visuals = false; ///< Whether `collisions` are its visuals, since its own meshes cannot be read.
};

struct Joint {
    struct Mimic {
        std::string joint{};
        double multiplier = 1, offset = 0;
    };

    std::string name{};
    std::size_t line = 0;
    std::optional<JointType> type{}; ///< A floating joint has none.
    std::string parent{}, child{};
    Affine origin{};
    Vec3 axis{1, 0, 0};
    std::optional<std::array<double, 2>> limits{};
    bool lacks_limits = false; ///< Its type should have them, and they are missing or left unfilled.
    double effort = 0;         ///< Zero for no limit.
    double damping = 0, friction = 0;
    std::optional<Mimic> mimic{};
};

struct Description {
    std::vector<Link> links;
    std::vector<Joint> joints;
    std::vector<std::string> unused; ///< Each kind of element or attribute once, with its first line.
};

/// Throws an InputError that names the line.
Description parse(std::string_view text);

/// Whether the extension is that of a surface that `read_mesh` reads.
bool is_readable(const MeshFile& mesh);

} // namespace pl::urdf
