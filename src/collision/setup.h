// The input to contact between solids and colliders.
#pragma once

#include "geometry/solid.h"
#include "pliant/base/integers.h"
#include "pliant/motion.h"

#include <string>

namespace pl::collision {

struct Vertex {
    Vec3 rest;
    Index part = 0;
    Index point = max_items; ///< Its index in the system's vectors. A collider's vertex has none.
    double size = 0;         ///< The square root of its tributary area.
    double modulus = 0;      ///< The elastic modulus of the material under it.
    double density = 0;
    double radius = 0; ///< A sphere is one vertex with a radius.
    /// A body's sphere has a second point, whose displacement is its rotation vector in the time step.
    Index rotation = max_items;
};

/// A body or a collider.
struct PartSetup {
    std::string label{}; ///< Its name in messages.
    double friction = 0; ///< For a body, the coefficient between bodies.
    bool stick = false;  ///< A body's is for other bodies.
    bool self_contact = false;
    bool closed = true, inside_out = false;
    Motion motion{};
    double mass = 0;
    double size = 0; ///< Of a body: the length over which contact can strain it. It is zero if nothing can.
    /// A part whose gap cannot grow with its deformation adds this to every gap, and has this penalty stiffness.
    double margin = 0, stiffness = 0;
    double least_friction = 0; ///< Against anything.
    /// Parts of one group do not touch each other, unless a rule says so. Colliders are in group 0.
    Index group = 0;
    /// Parts of one assembly that overlap at the start never touch each other. Zero is none.
    Index assembly = 0;
};

/// Two parts, in either order.
PL_HD std::uint64_t key_of_parts(Index a, Index b) {
    return std::uint64_t{min(a, b)} << 32 | max(a, b);
}

/// Replaces the settings of two parts.
struct PairRule {
    std::uint64_t parts;
    double friction = 0;
    bool enabled = false;
};

/// A plane, or the inside of a sphere or a tube. The space that it leaves is convex, so only vertices can touch it.
struct AnalyticCollider {
    Solid solid;
    Index part = 0;
};

/// Bodies come before colliders, in each list. A body's triangles face outward.
struct Setup {
    double gap = 0;       ///< The widest distance at which contact forces may begin.
    double first_gap = 0; ///< That distance at the start. If the two are the same, it never changes.
    double faceting = 0;  ///< How far two meshes of one curved surface may overlap, even if that is over `gap`.
    Index bodies = 0;
    std::vector<PartSetup> parts{};
    std::vector<Vertex> vertices{};
    std::vector<Triangle> triangles{}; ///< A sphere has one, with three equal corners.
    std::vector<AnalyticCollider> analytic_colliders{};
    std::vector<PairRule> rules{}; ///< If two are for the same parts, the first counts.
    /// A vertex, and a part that it is tied to and so has no contact with.
    std::vector<std::pair<Index, Index>> tied{};
    double first_load_factor = 1; ///< It scales the colliders' motions at the start.

    bool is_explicit = false;

    bool is_dynamic() const { return first_load_factor == 1; }
};

} // namespace pl::collision
