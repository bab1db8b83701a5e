// The input to contact between solids and colliders.
#pragma once

#include "geometry/solid.h"
#include "pliant/base/integers.h"
#include "pliant/motion.h"

#include <string>

namespace pl::contact {

struct Vertex {
    Vec3 rest;
    Index part = 0;
    Index point = max_items; ///< Its index in the system's vectors. A collider's vertex has none.
    double size = 0;         ///< The square root of its tributary area.
    double modulus = 0;      ///< The elastic modulus of the material under it.
    double density = 0;
};

/// A body or a collider.
struct PartSetup {
    std::string label{}; ///< Its name in messages.
    double friction = 0; ///< For a body, the coefficient between bodies.
    bool stick = false;
    bool self_contact = false;
    bool closed = true, inside_out = false;
    double radius = 0; ///< A sphere is one vertex with a radius.
    Motion motion{};
    double mass = 0;
    double size = 0; ///< Of a body: the length over which contact can strain it.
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
    double first_load_factor = 1; ///< It scales the colliders' motions at the start.

    bool is_dynamic() const { return first_load_factor == 1; }
};

} // namespace pl::contact
