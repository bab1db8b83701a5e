#include "sim/contact_setup.h"

#include "base/text.h"
#include "contact/start.h"
#include "fem/readout.h"
#include "geometry/placed_shape.h"
#include "geometry/surface_of.h"
#include "material/stress.h"
#include "pliant/error.h"
#include "sim/collider_start.h"
#include "sim/method.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace pl {
namespace {

/// How far a motion takes a point that is `size` from its axis.
double travel_of(const Motion& motion, double size) {
    double furthest = 0;
    for (const Key<Vec3>& key : motion.translate.keys()) {
        furthest = max(furthest, length(key.value));
    }
    for (const Key<double>& key : motion.rotate.degrees.keys()) {
        furthest = max(furthest, abs(key.value) * std::numbers::pi / 180 * size);
    }
    return furthest;
}

/// A wider gap is faster. It is an error in how far things are pressed, so it is kept small beside their motions too.
double widest_gap(const Scene& scene, const SolidPlan& plan) {
    double size = HUGE_VAL, face = HUGE_VAL, travel = 0;
    for (const coupling::SurfaceMesh& surface_mesh : plan.surface_meshes) {
        face = min(face, sqrt(std::reduce(surface_mesh.areas.begin(), surface_mesh.areas.end()) /
                              static_cast<double>(surface_mesh.areas.size())));
    }
    for (const fem::BodySetup& body : plan.bodies) {
        size = min(size, max_norm(bounds_of(body.mesh).size()));
    }
    for (const SupportDef& support : scene.supports()) {
        travel = max(travel, travel_of(support.motion, size));
    }
    for (const Motion& motion : plan.settings.collider_motions) {
        travel = max(travel, travel_of(motion, size));
    }
    const double by_size =
        min((plan.settings.has_inertia() ? 4e-3 : 1e-4) * size, 0.03 * min(face, std::ranges::min(plan.thicknesses)));
    return travel > 0 ? std::clamp(1e-3 * travel, 0.02 * by_size, by_size) : by_size;
}

/// It is well clear of the rounding error of the coordinates.
double narrowest_gap(const SolidPlan& plan) {
    double gap = 0;
    for (const fem::BodySetup& body : plan.bodies) {
        const Bounds bounds = bounds_of(body.mesh);
        gap = max(gap, 1e-10 * max_norm(bounds.size()) + 1e-12 * max_norm(bounds.center()));
    }
    return gap;
}

/// How far the flat triangles of a quadratic mesh are from its curved faces: a quarter of the bow of an edge.
double greatest_sag(const SolidPlan& plan) {
    double sag = 0;
    for (std::size_t b = 0; b < plan.bodies.size(); ++b) {
        const coupling::SurfaceMesh& surface = plan.surface_meshes[b];
        const auto corner = [&](std::size_t t, int k) {
            return plan.bodies[b].mesh.nodes[surface.nodes[surface.triangles[t][k]]];
        };
        for (std::size_t t = 0; t < surface.triangles.size() && plan.bodies[b].mesh.order == 2; ++t) {
            if (t % 4 < 3) { // It starts with a corner of its face, and the node after that.
                const Vec3 chord = corner(t / 4 * 4 + (t % 4 + 1) % 3, 0) - corner(t, 0);
                sag = max(sag, length(cross(corner(t, 1) - corner(t, 0), normalized(chord))) / 4);
            }
        }
    }
    return sag;
}

void add_body(const fem::BodySetup& body, const coupling::SurfaceMesh& surface_mesh, const fem::Numbering& numbering,
              Index first_node, double friction, contact::Setup& setup) {
    const auto first = static_cast<Index>(setup.vertices.size());
    const std::vector<detail::Lame> lames = lames_at_rest(body.materials);
    for (std::size_t v = 0; v < surface_mesh.nodes.size(); ++v) {
        // Most contact leaves a material room to bulge, so its bulk modulus counts for little.
        const auto [mu, lambda] = lames[surface_mesh.materials[v]];
        setup.vertices.push_back({body.mesh.nodes[surface_mesh.nodes[v]], setup.bodies,
                                  first_node + numbering.nodes[surface_mesh.nodes[v]], sqrt(surface_mesh.areas[v]),
                                  2.5 * mu + 0.1 * max(lambda, 0.0),
                                  density_of(body.materials[surface_mesh.materials[v]])});
    }
    for (const Triangle& triangle : surface_mesh.triangles) {
        setup.triangles.push_back({first + triangle[0], first + triangle[1], first + triangle[2]});
    }
    setup.parts.push_back({.label = "body " + quote(body.name), .friction = friction, .self_contact = true});
    ++setup.bodies;
}

/// Enough for the facets to stay within a fifth of the gap of a round shape, if that is not too many.
std::uint32_t sides_for(const Shape& shape, double gap) {
    const auto* cylinder = std::get_if<Cylinder>(&shape.form);
    if (cylinder == nullptr) {
        return 128;
    }
    const double radius = cylinder->radius * max_norm(shape.transform.scale);
    return static_cast<std::uint32_t>(std::clamp(std::numbers::pi * sqrt(radius / (0.4 * gap)), 48.0, 720.0));
}

Mesh mesh_of(const Shape& shape, double gap) {
    const Surface surface = surface_of(shape, {}, sides_for(shape, gap));
    std::vector<Triangle> triangles;
    for (std::size_t k = 0; k < surface.triangles.size(); k += 3) {
        triangles.push_back({surface.triangles[k], surface.triangles[k + 1], surface.triangles[k + 2]});
    }
    return {surface.points, std::move(triangles)};
}

/// `size` is that of the bodies' faces.
void add_collider(const ColliderDef& def, double size, Executor& executor, contact::Setup& setup) {
    const auto part = static_cast<Index>(setup.parts.size()), first = static_cast<Index>(setup.vertices.size());
    contact::PartSetup& own = setup.parts.emplace_back(contact::PartSetup{.label = "collider " + quote(def.name),
                                                                          .friction = def.friction,
                                                                          .stick = def.stick,
                                                                          .inside_out = def.inside_out,
                                                                          .motion = def.motion});
    const Shape::Form& form = def.shape.form;
    const Vec3& scale = def.shape.transform.scale;
    const auto* sphere = std::get_if<Sphere>(&form);
    if (std::holds_alternative<Plane>(form) || (def.inside_out && !std::holds_alternative<Mesh>(form))) {
        for (const Solid& piece : PlacedShape(executor, def.shape, def.inside_out).pieces()) {
            setup.analytic_colliders.push_back({piece, part});
        }
    } else if (sphere != nullptr && abs(scale.x) == abs(scale.y) && abs(scale.x) == abs(scale.z)) {
        own.radius = abs(scale.x) * sphere->radius;
        setup.vertices.push_back(
            {.rest = Affine::from(def.shape.transform)(sphere->center), .part = part, .size = size});
        setup.triangles.push_back({first, first, first});
    } else {
        const Mesh mesh = mesh_of(def.shape, setup.gap);
        own.closed = mesh.closed();
        for (const Vec3& point : mesh.vertices()) {
            setup.vertices.push_back({.rest = point, .part = part, .size = size});
        }
        for (const Triangle& triangle : mesh.triangles()) {
            setup.triangles.push_back({first + triangle[0], first + triangle[1], first + triangle[2]});
        }
    }
}

contact::Setup with_parts(const Scene& scene, const SolidPlan& plan, std::span<const ColliderDef> colliders,
                          fem::Solver& solver, Executor& executor) {
    const ContactDef& def = scene.def().contact;
    contact::Setup setup{.gap = def.gap.value_or(widest_gap(scene, plan)),
                         .first_load_factor = plan.settings.has_inertia() ? 1.0 : 0.0};
    // Up to format version 2, the gap was always the widest.
    const bool fixed = def.gap || scene.defaults_version().value_or(3) <= 2;
    setup.first_gap = fixed ? setup.gap : min(narrowest_gap(plan), setup.gap);
    setup.faceting = fixed ? 0 : 3 * greatest_sag(plan);
    Index first_node = 0;
    for (std::size_t b = 0; b < plan.bodies.size(); ++b) {
        add_body(plan.bodies[b], plan.surface_meshes[b], solver.body(b).numbering, first_node, def.friction.value_or(0),
                 setup);
        first_node += solver.body(b).nodes.count;
        setup.parts.back().mass = fem::mass_of(solver.body(b)).total;
        setup.parts.back().size = min(solver.body(b).extent, 3 * plan.thicknesses[b]);
    }
    double size = 0;
    for (const contact::Vertex& vertex : setup.vertices) {
        size += vertex.size / static_cast<double>(setup.vertices.size());
    }
    for (const ColliderDef& collider : colliders) {
        add_collider(collider, size, executor, setup);
    }
    return setup;
}

std::vector<ColliderDef> placed_colliders(const Scene& scene, const SolidPlan& plan) {
    std::vector<ColliderDef> colliders;
    std::ranges::transform(plan.collider_starts, scene.colliders(), std::back_inserter(colliders), placed_at);
    return colliders;
}

/// Whether its motion has moved it at time 0, and it starts there.
bool starts_moved(const SolidPlan& plan, std::size_t collider) {
    const Placement& start = plan.collider_starts[collider];
    return start.translate != Vec3{} || start.degrees != 0;
}

bool has_keys(const Motion& motion) {
    return motion.translate.keys().size() > 1 || motion.rotate.degrees.keys().size() > 1;
}

/// The colliders of a static analysis that start where a constant motion has put them.
std::vector<std::size_t> placed_by_constant_motion(const Scene& scene, const SolidPlan& plan) {
    std::vector<std::size_t> placed;
    for (std::size_t c = 0; c < scene.colliders().size() && !plan.settings.has_inertia(); ++c) {
        if (starts_moved(plan, c) && !has_keys(scene.colliders()[c].motion)) {
            placed.push_back(c);
        }
    }
    return placed;
}

/// The collider then moves to its place at time 0 as the initial loads are ramped up.
void start_where_drawn(std::size_t collider, const Scene& scene, SolidPlan& plan, fem::Solver& solver) {
    plan.collider_starts[collider] = {};
    plan.settings.collider_motions[collider] = scene.colliders()[collider].motion;
    solver.set_collider_motion(collider, scene.colliders()[collider].motion);
}

/// In a static analysis, the constant motion of a collider that is drawn touching a body is a prescribed displacement.
void move_touching_colliders(const Scene& scene, SolidPlan& plan, fem::Solver& solver, Scratch& scratch) {
    for (const std::size_t c : placed_by_constant_motion(scene, plan)) {
        contact::Setup alone = with_parts(scene, plan, {&scene.colliders()[c], 1}, solver, scratch.executor());
        if (const auto start = contact::open_initial_gaps(alone, scratch); start.touches_collider && !start.overlap) {
            start_where_drawn(c, scene, plan, solver);
        }
    }
}

/// So is any motion that puts a collider inside a body at time 0. Returns whether that applies.
bool press_in(const contact::Overlap& overlap, const Scene& scene, SolidPlan& plan, fem::Solver& solver) {
    const std::size_t c = overlap.other - plan.bodies.size();
    if (plan.settings.has_inertia() || overlap.other < plan.bodies.size() || !starts_moved(plan, c)) {
        return false;
    }
    start_where_drawn(c, scene, plan, solver);
    if (const ColliderDef& collider = scene.colliders()[c]; has_keys(collider.motion)) {
        plan.warnings.push_back(fmt::format("collider {} overlaps body {} at time 0, so it is first pressed in from "
                                            "where it is drawn; to choose its path, start its keys clear of the body",
                                            quote(collider.name), quote(plan.bodies[overlap.body].name)));
    }
    return true;
}

void warn_of_constant_motions(const Scene& scene, SolidPlan& plan) {
    for (const std::size_t c : placed_by_constant_motion(scene, plan)) {
        plan.warnings.push_back(fmt::format("the motion of collider {} is constant, so it starts at the moved place "
                                            "and pushes nothing on the way; give it keys that start from zero or, "
                                            "to place it, move its shape",
                                            quote(scene.colliders()[c].name)));
    }
}

} // namespace

contact::Setup plan_contact(const Scene& scene, SolidPlan& plan, fem::Solver& solver, Scratch& scratch) {
    if (const double thinnest = std::ranges::min(plan.thicknesses); scene.def().contact.gap > 0.5 * thinnest) {
        throw InputError(
            "contact.gap",
            fmt::format(
                "it is over half of {:.3g}, the thickness of the thinnest solid; leave it out, or check its units",
                thinnest));
    }
    move_touching_colliders(scene, plan, solver, scratch);
    contact::Setup setup;
    contact::InitialOverlaps start;
    do {
        setup = with_parts(scene, plan, placed_colliders(scene, plan), solver, scratch.executor());
        start = contact::open_initial_gaps(setup, scratch);
    } while (start.overlap && press_in(*start.overlap, scene, plan, solver));
    warn_of_constant_motions(scene, plan);
    if (start.overlap) {
        const auto& [body, other, point] = *start.overlap;
        refuse_overlap(plan.bodies[body].name, setup.parts[other].label, point,
                       other < setup.bodies ? "move them apart"
                                            : advice_for_body_inside(scene.colliders()[other - setup.bodies]));
    }
    if (!scene.def().contact.gap && setup.first_gap > widest_gap(scene, plan)) {
        plan.warnings.push_back(
            fmt::format("curved surfaces overlap at the start, by no more than their facets can, so "
                        "they are taken to touch, and are moved back by up to {:.2g}; refine "
                        "the mesh there to lessen that",
                        2 * setup.first_gap));
    }
    for (const contact::Overlap& self_intersection : start.self_intersections) {
        plan.warnings.push_back(fmt::format("the mesh of body {} passes through itself near {}, so its self-contact is "
                                            "turned off; repair the mesh there",
                                            quote(plan.bodies[self_intersection.body].name),
                                            format_point(self_intersection.point)));
    }
    return setup;
}

} // namespace pl
