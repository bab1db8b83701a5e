// What contact between solids and colliders is made from.
#pragma once

#include "geometry/solid.h"
#include "pliant/base/integers.h"
#include "pliant/motion.h"

#include <string>

namespace pl::contact {

struct Vertex {
    Vec3 rest;
    Index part = 0;
    Index node = max_items; ///< Its place in the solver's vectors. A collider's has none.
    double size = 0;        ///< The square root of its share of the area.
    double modulus = 0;     ///< Of the material under it.
};

/// A body or a collider.
struct PartSetup {
    std::string label{}; ///< As messages name it.
    double friction = 0; ///< A body's is that between bodies.
    bool stick = false;
    bool self_contact = false;
    bool closed = true, inside_out = false;
    double radius = 0; ///< A ball is one vertex with a radius.
    Motion motion{};
};

/// A plane, or the inside of a ball or a tube. It leaves a convex space, so only vertices can touch it.
struct AnalyticCollider {
    Solid solid;
    Index part = 0;
};

/// Bodies come before colliders, in each list. A body's triangles face outward.
struct Setup {
    double gap = 0; ///< Contact pushes from this distance.
    Index bodies = 0;
    std::vector<PartSetup> parts{};
    std::vector<Vertex> vertices{};
    std::vector<Triangle> triangles{}; ///< A ball has one, whose corners are all the same.
    std::vector<AnalyticCollider> analytic_colliders{};
    double first_load_factor = 1; ///< Of the colliders' motions, at the start.
};

} // namespace pl::contact
