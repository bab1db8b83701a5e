// What the solver is made from, in the scene's units.
#pragma once

#include "mpm/sources/initial_stress.h"
#include "mpm/sources/seeding.h"
#include "pliant/motion.h"

namespace pl::mpm {

struct BodySetup {
    std::string name;
    Material material;
    Seeds seeds;
    Vec3 velocity, angular_velocity;
    double radius = 0;      ///< No particle is further than this from the centre.
    bool continues = false; ///< It is one body with the last, and differs only in its material's parameters.
    InitialStressField stress{};
};

struct EmitterSetup {
    std::string name;
    Material material;
    Vec3 center, velocity;
    double radius = 0, start = 0, stop = 0;
    int particles_per_cell = 0;
};

struct ColliderSetup {
    const PlacedShape* shape = nullptr; ///< A support has none.
    double friction = 0;
    bool stick = false, symmetry = false;
    Motion motion;
    Index proxy = max_items; ///< A tie is a support that moves with this proxy surface.
};

/// Contact between a body and another, or a proxy surface, in place of what the Setup says for all. Of bodies that
/// continue one another, a pair of bodies names the first, and each has its own pair with a proxy surface.
struct PairSetup {
    Index body = 0, other = 0;
    double friction = 0;
    bool enabled = true;
};

/// As in a LoadDef.
struct LoadSetup {
    Keyed<double> pressure;
    Keyed<Vec3> traction, force, torque;
};

/// A small part of the surface that a support or a load acts on.
struct SurfacePatch {
    Vec3 center, area;                   ///< The area is a vector, along the outward normal.
    Index first_body = 0, last_body = 0; ///< It is on one of these.
    Index part = 0;                      ///< The support's place among the colliders, or the load's among the loads.
    /// It acts on the particle that is nearest to `anchor`, at the end of a lever from there.
    Vec3 anchor{}, lever{};
    Vec3f axes{};        ///< 1 on each that a support constrains.
    bool is_held = true; ///< If not, its particle is under a tie, which only stands in for its contact.
};

/// The surface of a solid. Its triangles face outward.
struct ProxySetup {
    std::vector<Vec3> vertices;
    std::vector<Triangle> triangles;
};

/// The shapes must outlive the solver.
struct Setup {
    double cell_size = 0;
    double longest_step = HUGE_VAL;
    double damping = 0;
    Keyed<Vec3> gravity;
    std::uint64_t seed = 0;
    double friction = 0; ///< Between bodies.
    bool stick = false;  ///< Bodies bond where they touch.
    std::vector<PairSetup> body_pairs, proxy_pairs;
    std::vector<BodySetup> bodies;
    std::vector<EmitterSetup> emitters;
    std::vector<ColliderSetup> colliders; ///< And then the supports and the ties.
    std::vector<LoadSetup> loads;
    std::vector<SurfacePatch> patches; ///< Those of a load come together.
    std::span<const PlacedShape> sinks;
    std::span<const ProxySetup> proxies;
    std::span<const double> solid_key_times; ///< Those of the solids that the particles are coupled to.
    std::vector<Index> attributes;           ///< The number of floats in each of a user's own.
};

} // namespace pl::mpm
