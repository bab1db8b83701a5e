// What the finite element solver is given. Nodes and elements are numbered as in the mesh.
#pragma once

#include "geometry/locate.h"
#include "geometry/outer_surface.h"
#include "pliant/integrator.h"
#include "pliant/material.h"
#include "pliant/motion.h"

namespace pl::fem {

/// In one body. The 55 masses of each quadratic element must all have an Index.
constexpr Index max_elements = 35'000'000;

/// Bit a stands for axis a.
using AxisBits = std::uint8_t;

struct ConstrainedNode {
    Index node;
    AxisBits axes;
};

/// No two supports of a body constrain the same degree of freedom.
struct SupportSetup {
    Motion motion{};
    std::vector<ConstrainedNode> nodes{};
};

/// A face, or a part of one.
struct LoadedFace {
    FaceNodes nodes;
    FaceWeights weights = whole_face;
};

/// Where a load acts: on faces or, if there are none, on edges or, if there are none of those either, on nodes.
struct LoadedPart {
    std::vector<LoadedFace> faces{};
    std::vector<std::array<Index, 3>> edges{}; ///< As OuterSurface::nodes_of gives them.
    std::vector<Index> nodes{};
};

/// See LoadDef.
struct LoadCurves {
    Keyed<double> pressure{};
    Keyed<Vec3> traction{}, force{}, torque{};
};

struct LoadSetup {
    LoadCurves curves{};
    LoadedPart part{};
};

struct BodySetup {
    std::string name{};
    Tetrahedra mesh{};
    std::vector<Material> materials{};
    std::vector<Index> material_of{}; ///< For each element.
    /// For each element, or empty if they are all the same. Stress jumps between regions, and is smooth within one.
    std::vector<Index> region_of{};
    Vec3 velocity{}, angular_velocity{};
    std::vector<SupportSetup> supports{};
    std::vector<LoadSetup> loads{};
    std::vector<MeshPlace> probes{};
    bool floating = false; ///< In a static analysis, whether its supports leave it a rigid body mode.
    bool may_rest = false; ///< Whether a floating one has something to rest on.
    bool in_one_piece = true;
    /// In a static analysis, the stiffness damping that brings it to rest under particles.
    double settling_time = 0;
};

struct Settings {
    Integrator integrator = Integrator::bdf2;
    Damping damping{};
    double longest_step = HUGE_VAL;
    Keyed<Vec3> gravity{};
    bool automatic_step = false;   ///< Whether `longest_step` is pliant's choice for an implicit integrator.
    double max_load_increment = 1; ///< Of the loads that a static analysis has from the start, in one step.
    std::vector<Motion> collider_motions{};
    double impact_step = HUGE_VAL; ///< Implicit steps may be shortened to this, to resolve an impact.
    double crossing_time = 0;      ///< About how long the fastest wave takes to cross an element.
    bool meets_particles = false;  ///< Whether particles may press on the bodies.

    bool has_inertia() const { return integrator != Integrator::statics; }
    bool is_explicit() const { return integrator == Integrator::explicit_steps; }
};

/// A point on the path of the loads and motions. A static analysis first takes `load_factor` from 0 to 1, at time 0.
struct LoadPoint {
    double time = 0;
    double load_factor = 1;
};

} // namespace pl::fem
