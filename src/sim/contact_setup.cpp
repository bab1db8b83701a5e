#include "sim/contact_setup.h"

#include "base/text.h"
#include "collision/start.h"
#include "geometry/placed_shape.h"
#include "geometry/surface_of.h"
#include "pliant/error.h"
#include "sim/collider_start.h"
#include "sim/method.h"

#include <fmt/core.h>

#include <algorithm>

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

using Surfaces = std::span<const BodySurface>;

/// A wider gap is faster. It is an error in how far things are pressed, so it is kept small beside their motions too.
double widest_gap(const Scene& scene, const DynamicsPlan& plan, Surfaces surfaces) {
    double size = HUGE_VAL, detail = HUGE_VAL, travel = 0;
    for (const BodySurface& surface : surfaces) {
        detail = min(detail, min(surface.spacing, surface.thickness));
        size = min(size, max_norm(surface.bounds.size()));
    }
    for (const SupportDef& support : scene.supports()) {
        travel = max(travel, travel_of(support.motion, size));
    }
    for (const Motion& motion : plan.collider_motions) {
        travel = max(travel, travel_of(motion, size));
    }
    const double by_size = min((plan.settings.has_inertia() ? 4e-3 : 1e-4) * size, 0.03 * detail);
    return travel > 0 ? std::clamp(1e-3 * travel, 0.02 * by_size, by_size) : by_size;
}

/// It is well clear of the rounding error of the coordinates.
double narrowest_gap(Surfaces surfaces) {
    double gap = 0;
    for (const BodySurface& surface : surfaces) {
        gap = max(gap, 1e-10 * max_norm(surface.bounds.size()) + 1e-12 * max_norm(surface.bounds.center()));
    }
    return gap;
}

void add_body(const BodySurface& surface, const Scene& scene, collision::Setup& setup) {
    const auto first = static_cast<Index>(setup.vertices.size());
    for (const collision::Vertex& vertex : surface.vertices) {
        setup.vertices.emplace_back(vertex).part = setup.bodies;
    }
    for (const Triangle& triangle : surface.triangles) {
        setup.triangles.push_back({first + triangle[0], first + triangle[1], first + triangle[2]});
    }
    collision::PartSetup& part = setup.parts.emplace_back(surface.part);
    part.label = "body " + quote(surface.name);
    part.friction = scene.def().contact.friction.value_or(0);
    part.stick = scene.def().contact.stick && scene.defaults_version().value_or(3) > 2;
    ++setup.bodies;
}

/// For the scene's pairs, for bodies that are joined, and for the faces that are tied.
void add_rules(const Scene& scene, const DynamicsPlan& plan, Surfaces surfaces, collision::Setup& setup) {
    std::vector<Index> part_of(scene.bodies().size(), max_items), first_vertices{0};
    for (const BodySurface& surface : surfaces) {
        part_of[surface.id.index] = static_cast<Index>(first_vertices.size() - 1);
        first_vertices.push_back(first_vertices.back() + static_cast<Index>(surface.vertices.size()));
    }
    for (const auto& [body, other, friction, enabled] : scene.contact_pairs()) {
        if (part_of[body.index] != max_items && part_of[other.index] != max_items) {
            setup.rules.push_back({collision::key_of_parts(part_of[body.index], part_of[other.index]),
                                   friction.value_or(scene.def().contact.friction.value_or(0)), enabled});
        }
    }
    for (const auto& [body, other] : plan.rigid.joints.mechanisms.neighbours) {
        setup.rules.push_back(
            {collision::key_of_parts(part_of[plan.rigid.ids[body].index], part_of[plan.rigid.ids[other].index])});
    }
    for (const PlannedTie& tie : plan.ties) {
        for (Index v = first_vertices[tie.solid]; const Index node : plan.solids.surface_meshes[tie.solid].nodes) {
            if (std::ranges::binary_search(tie.nodes, node)) {
                setup.tied.emplace_back(v, part_of[tie.main.index]);
            }
            ++v;
        }
    }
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
void add_collider(const ColliderDef& def, double size, Executor& executor, collision::Setup& setup) {
    const auto part = static_cast<Index>(setup.parts.size()), first = static_cast<Index>(setup.vertices.size());
    collision::PartSetup& own = setup.parts.emplace_back(collision::PartSetup{.label = "collider " + quote(def.name),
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
        setup.vertices.push_back({.rest = Affine::from(def.shape.transform)(sphere->center),
                                  .part = part,
                                  .size = size,
                                  .radius = abs(scale.x) * sphere->radius});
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

collision::Setup with_parts(const Scene& scene, const DynamicsPlan& plan, Surfaces surfaces,
                            std::span<const ColliderDef> colliders, Executor& executor) {
    const ContactDef& def = scene.def().contact;
    collision::Setup setup{.gap = def.gap.value_or(widest_gap(scene, plan, surfaces)),
                           .first_load_factor = plan.settings.has_inertia() ? 1.0 : 0.0,
                           .is_explicit = plan.settings.is_explicit()};
    // Up to format version 2, the gap was always the widest.
    const bool fixed = def.gap || scene.defaults_version().value_or(3) <= 2;
    setup.first_gap = fixed ? setup.gap : min(narrowest_gap(surfaces), setup.gap);
    setup.faceting = fixed ? 0 : 3 * std::ranges::max_element(surfaces, {}, &BodySurface::sag)->sag;
    for (const BodySurface& surface : surfaces) {
        add_body(surface, scene, setup);
    }
    add_rules(scene, plan, surfaces, setup);
    double size = 0;
    for (const collision::Vertex& vertex : setup.vertices) {
        size += vertex.size / static_cast<double>(setup.vertices.size());
    }
    for (const ColliderDef& collider : colliders) {
        add_collider(collider, size, executor, setup);
    }
    return setup;
}

std::vector<ColliderDef> placed_colliders(const Scene& scene, const DynamicsPlan& plan) {
    std::vector<ColliderDef> colliders;
    std::ranges::transform(plan.collider_starts, scene.colliders(), std::back_inserter(colliders), placed_at);
    return colliders;
}

/// Whether its motion has moved it at time 0, and it starts there.
bool starts_moved(const DynamicsPlan& plan, std::size_t collider) {
    const Placement& start = plan.collider_starts[collider];
    return start.translate != Vec3{} || start.degrees != 0;
}

bool has_keys(const Motion& motion) {
    return motion.translate.keys().size() > 1 || motion.rotate.degrees.keys().size() > 1;
}

/// The colliders of a static analysis that start where a constant motion has put them.
std::vector<std::size_t> placed_by_constant_motion(const Scene& scene, const DynamicsPlan& plan) {
    std::vector<std::size_t> placed;
    for (std::size_t c = 0; c < scene.colliders().size() && !plan.settings.has_inertia(); ++c) {
        if (starts_moved(plan, c) && !has_keys(scene.colliders()[c].motion)) {
            placed.push_back(c);
        }
    }
    return placed;
}

/// The collider then moves to its place at time 0 as the initial loads are ramped up.
void start_where_drawn(std::size_t collider, const Scene& scene, DynamicsPlan& plan) {
    plan.collider_starts[collider] = {};
    plan.collider_motions[collider] = scene.colliders()[collider].motion;
}

/// In a static analysis, the constant motion of a collider that is drawn touching a body is a prescribed displacement.
void move_touching_colliders(const Scene& scene, DynamicsPlan& plan, Surfaces surfaces, Scratch& scratch) {
    for (const std::size_t c : placed_by_constant_motion(scene, plan)) {
        collision::Setup alone = with_parts(scene, plan, surfaces, {&scene.colliders()[c], 1}, scratch.executor());
        if (const auto start = collision::open_initial_gaps(alone, scratch); start.touches_collider && !start.overlap) {
            start_where_drawn(c, scene, plan);
        }
    }
}

/// So is any motion that puts a collider inside a body at time 0. Returns whether that applies.
bool press_in(const collision::Overlap& overlap, const Scene& scene, DynamicsPlan& plan, Surfaces surfaces) {
    const std::size_t c = overlap.other - surfaces.size();
    if (plan.settings.has_inertia() || overlap.other < surfaces.size() || !starts_moved(plan, c)) {
        return false;
    }
    start_where_drawn(c, scene, plan);
    if (const ColliderDef& collider = scene.colliders()[c]; has_keys(collider.motion)) {
        plan.warnings.push_back(fmt::format("collider {} overlaps body {} at time 0, so it is first pressed in from "
                                            "where it is drawn; to choose its path, start its keys clear of the body",
                                            quote(collider.name), quote(surfaces[overlap.body].name)));
    }
    return true;
}

void warn_of_constant_motions(const Scene& scene, DynamicsPlan& plan) {
    for (const std::size_t c : placed_by_constant_motion(scene, plan)) {
        plan.warnings.push_back(fmt::format("the motion of collider {} is constant, so it starts at the moved place "
                                            "and pushes nothing on the way; give it keys that start from zero or, "
                                            "to place it, move its shape",
                                            quote(scene.colliders()[c].name)));
    }
}

} // namespace

collision::Setup plan_contact(const Scene& scene, DynamicsPlan& plan, Surfaces surfaces, Scratch& scratch) {
    if (const double thinnest = std::ranges::min_element(surfaces, {}, &BodySurface::thickness)->thickness;
        scene.def().contact.gap > 0.5 * thinnest) {
        throw InputError(
            "contact.gap",
            fmt::format(
                "it is over half of {:.3g}, the thickness of the thinnest solid; leave it out, or check its units",
                thinnest));
    }
    move_touching_colliders(scene, plan, surfaces, scratch);
    collision::Setup setup;
    collision::InitialOverlaps start;
    do {
        setup = with_parts(scene, plan, surfaces, placed_colliders(scene, plan), scratch.executor());
        start = collision::open_initial_gaps(setup, scratch);
    } while (start.overlap && press_in(*start.overlap, scene, plan, surfaces));
    warn_of_constant_motions(scene, plan);
    if (start.overlap) {
        const auto& [body, other, point] = *start.overlap;
        refuse_overlap(surfaces[body].name, setup.parts[other].label, point,
                       other < setup.bodies ? "move them apart"
                                            : advice_for_body_inside(scene.colliders()[other - setup.bodies]));
    }
    if (!scene.def().contact.gap && setup.first_gap > widest_gap(scene, plan, surfaces)) {
        plan.warnings.push_back(
            fmt::format("curved surfaces overlap at the start, by no more than their facets can, so "
                        "they are taken to touch, and are moved back by up to {:.2g}; refine "
                        "the mesh there to lessen that",
                        2 * setup.first_gap));
    }
    for (const auto& [body, other, point] : start.ignored) {
        plan.warnings.push_back(
            fmt::format("bodies {} and {}, which joints connect, overlap at the start near {}, so they "
                        "pass through each other; list them in contact.pairs with \"enabled\": false if that is meant",
                        quote(surfaces[body].name), quote(surfaces[other].name), format_point(point)));
    }
    for (const collision::Overlap& self_intersection : start.self_intersections) {
        plan.warnings.push_back(fmt::format("the mesh of body {} passes through itself near {}, so its self-contact is "
                                            "turned off; repair the mesh there",
                                            quote(surfaces[self_intersection.body].name),
                                            format_point(self_intersection.point)));
    }
    return setup;
}

} // namespace pl
