// The state of a simulation at one time, as plain data in host memory.
#pragma once

#include "pliant/math.h"

#include <cstdint>
#include <optional>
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

/// How good a solid's stress is, by an estimate that compares each element's own with that at its nodes.
struct StressError {
    /// A peak whose error is within this has settled.
    static constexpr double settled = 0.05;

    double at_peak = 0;   ///< How far the true peak may be from the one found, relative to that.
    double in_energy = 0; ///< Of the whole body, relative, in the energy norm.
    /// The peak is at a place, such as a sharp inner corner, where it grows without end as the mesh is refined.
    bool singular = false;

    /// "singular", "settled" or "unsettled".
    const char* verdict() const { return singular ? "singular" : at_peak <= settled ? "settled" : "unsettled"; }
};

/// The greatest von Mises stress at a body's nodes or particles.
struct PeakStress {
    double von_mises = 0;
    Vec3 point{};                       ///< Where that material was at the start.
    std::optional<StressError> error{}; ///< Of a solid.
};

/// The greatest of a body's peaks over some time.
struct TimedPeak {
    std::string body;
    double time = 0;
    PeakStress peak;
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
    bool has_points = false; ///< False when the scene's `output.fields` is an empty list.
    /// The particles in the order of their ids, or the nodes in that of the mesh. If there is an array of stress or
    /// strain, each node between two materials is then repeated.
    std::vector<Vec3> points;
    std::vector<DataArray> point_arrays;
    int order = 0;                         ///< Of a solid's elements. 0 for particles.
    std::vector<std::uint32_t> elements{}; ///< As in Tetrahedra.
    std::vector<DataArray> element_arrays{};
    PeakStress peak{};
    /// A rigid body has no stress, and its points are those of its surface, with three of them for each triangle.
    bool is_rigid = false;
    std::vector<std::uint32_t> triangles{};
};

struct ProbeSnapshot {
    std::string name;
    Vec3 displacement;
    Mat3 stress{}; ///< Cauchy's.
};

struct ColliderSnapshot {
    std::string name;
    Reaction reaction;
    /// Of a collider that moves, its surface to look at. Empty when the scene's `output.fields` is an empty list.
    std::vector<Vec3> points{};
    std::vector<std::uint32_t> triangles{}; ///< Three of the points for each.
    Vec3 peak_force{};                      ///< See Simulation::peak_force.
};

struct SinkSnapshot {
    std::string name;
    double mass = 0; ///< Removed so far.
};

struct SupportSnapshot {
    std::string name;
    Reaction reaction;
    Vec3 peak_force{}; ///< See Simulation::peak_force.
};

struct JointSnapshot {
    std::string name;
    double position = 0;    ///< That of a ball joint is the angle by which it has turned.
    Reaction reaction;      ///< On its body, about its point.
    double drive_force = 0; ///< The force or the torque of its drive alone.
};

struct TieSnapshot {
    std::string name;
    Reaction reaction; ///< On its body, about the origin.
};

/// What `other` exerts on `body`, which is the earlier of the two in the scene.
struct ContactSnapshot {
    std::string body, other;
    Vec3 force;
    Vec3 peak_force{}; ///< See Simulation::peak_force.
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
    std::vector<JointSnapshot> joints{};
    std::vector<TieSnapshot> ties{};
};

} // namespace pl
