// A scene is only a description. A Simulation is made from it, and runs.
// Any consistent units work. Every function here throws InputError on a bad value, and then changes nothing.
#pragma once

#include "pliant/ids.h"
#include "pliant/keyed.h"
#include "pliant/material.h"
#include "pliant/shape.h"

#include <optional>
#include <string>
#include <vector>

namespace pl {

struct TimeDef {
    double end = 1;               ///< Where pl::run stops. It must be within 1e10 steps.
    int frames = 1;               ///< pl::run writes results at this many equal intervals, and at the start.
    std::optional<double> step{}; ///< The longest step. The stable step is found, and never passed, whatever this is.
};

struct MpmDef {
    /// The grid spacing. By default, a twentieth of the side of a cube as large as the smallest body.
    std::optional<double> cell{};
};

struct ContactDef {
    /// Between bodies. Particle bodies share one grid and do not slide on each other, so it has no effect on them.
    std::optional<double> friction{};
};

struct OutputDef {
    /// The arrays in snapshots and files. By default, all that apply; with an empty list, not even positions.
    std::optional<std::vector<std::string>> fields{};
};

struct SceneDef {
    TimeDef time{};
    Keyed<Vec3> gravity{};
    std::uint64_t seed = 0; ///< Scrambles every Sobol sequence.
    MpmDef mpm{};
    ContactDef contact{};
    OutputDef output{};
};

/// A body of particles (MPM).
struct ParticlesDef {
    std::string name{};
    Shape shape{};
    Material material{};
    Vec3 velocity{};
    Vec3 angular_velocity{}; ///< In radians, about the centre of mass.
    int particles_per_cell = 8;
};

struct ColliderDef {
    std::string name{};
    Shape shape{};
    double friction = 0;     ///< Coulomb's coefficient.
    bool stick = false;      ///< Material that touches it stays with it.
    bool inside_out = false; ///< A container: solid everywhere but within the shape.
};

/// Follows the material that starts at `point`.
struct ProbeDef {
    std::string name{};
    BodyId body{};
    Vec3 point{};
};

class Scene {
public:
    static constexpr std::size_t max_parts = 10'000; ///< Of each kind.
    static constexpr std::size_t max_name_bytes = 200;
    static constexpr int max_frames = 1'000'000;
    static constexpr int max_particles_per_cell = 1000;

    explicit Scene(const SceneDef& def = {});

    BodyId add_particles(ParticlesDef def);
    ColliderId add_collider(ColliderDef def);
    ProbeId add_probe(ProbeDef def);

    const SceneDef& def() const { return def_; }
    const std::vector<ParticlesDef>& particle_bodies() const { return particle_bodies_; }
    const std::vector<ColliderDef>& colliders() const { return colliders_; }
    const std::vector<ProbeDef>& probes() const { return probes_; }

    /// Throws InputError if no body has this name.
    BodyId body(const std::string& name) const;
    ColliderId collider(const std::string& name) const;
    ProbeId probe(const std::string& name) const;

private:
    SceneDef def_;
    std::vector<ParticlesDef> particle_bodies_;
    std::vector<ColliderDef> colliders_;
    std::vector<ProbeDef> probes_;
};

} // namespace pl
