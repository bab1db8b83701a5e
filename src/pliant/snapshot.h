// The state of a simulation at one time, as plain data in host memory.
#pragma once

#include "pliant/math.h"

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace pl {

/// What a support or a collider exerts on the bodies. The torque is about the point that its motion turns about,
/// carried by its translation; without a motion, that is the origin.
struct Reaction {
    Vec3 force{}, torque{};
};

/// All zero for a body that has no particles.
struct Totals {
    double mass = 0, volume = 0, kinetic_energy = 0, strain_energy = 0;
    Vec3 center{}, momentum{};
    Vec3 angular_momentum{}; ///< About the centre.
};

/// `components` values for each point or element in turn. Those of a stress are XX, YY, ZZ, XY, YZ, XZ.
struct DataArray {
    std::string name;
    int components = 1;
    std::variant<std::vector<float>, std::vector<std::uint32_t>> values;
};

struct BodySnapshot {
    std::string name;
    Totals totals;
    bool has_points = false;  ///< False when the scene's `output.fields` is an empty list.
    std::vector<Vec3> points; ///< The particles in the order of their ids, or the nodes in that of the mesh.
    std::vector<DataArray> point_arrays;
    int order = 0;                         ///< Of a solid's elements. 0 for particles.
    std::vector<std::uint32_t> elements{}; ///< As in Tetrahedra.
    std::vector<DataArray> element_arrays{};
};

struct ProbeSnapshot {
    std::string name;
    Vec3 displacement;
};

struct ColliderSnapshot {
    std::string name;
    Reaction reaction;
    /// Of a collider that moves, its surface to look at. Empty when the scene's `output.fields` is an empty list.
    std::vector<Vec3> points{};
    std::vector<std::uint32_t> triangles{}; ///< Three of the points for each.
};

struct SinkSnapshot {
    std::string name;
    double mass = 0; ///< Removed so far.
};

struct SupportSnapshot {
    std::string name;
    Reaction reaction;
};

/// What `other` exerts on `body`, which is the earlier of the two in the scene.
struct ContactSnapshot {
    std::string body, other;
    Vec3 force;
};

/// Each list is in the order of the scene's ids.
struct Snapshot {
    double time = 0;
    std::vector<BodySnapshot> bodies;
    std::vector<ProbeSnapshot> probes;
    std::vector<ColliderSnapshot> colliders;
    std::vector<SupportSnapshot> supports{};
    std::vector<SinkSnapshot> sinks{};
    std::vector<ContactSnapshot> contacts{}; ///< Of the pairs of bodies that have touched.
};

} // namespace pl
