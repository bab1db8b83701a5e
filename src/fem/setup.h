// What the finite element solver is given. Nodes and elements are numbered as in the mesh.
#pragma once

#include "dynamics/settings.h"
#include "geometry/locate.h"
#include "geometry/outer_surface.h"
#include "pliant/material.h"

namespace pl::fem {

using dynamics::LoadCurves;
using dynamics::LoadPoint;
using dynamics::Settings;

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
    std::vector<std::array<Index, 2>> tied_nodes{}; ///< Nodes on the two sides of the ties within its mesh.
    /// In a static analysis, the stiffness damping that brings it to rest under particles.
    double settling_time = 0;
};

} // namespace pl::fem
