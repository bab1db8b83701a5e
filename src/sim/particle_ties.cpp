#include "sim/particle_ties.h"

#include "base/text.h"
#include "geometry/surface_patches.h"
#include "pliant/error.h"
#include "sim/particle_boundary_conditions.h"
#include "sim/particle_pairs.h"
#include "sim/selection.h"
#include "sim/solid_mesh.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

/// In cells. It leaves room for the facets of a curved surface, and the grid resolves nothing finer.
constexpr double widest_tied_gap = 0.25;

void require_tieable(const Scene& scene, const TieDef& def, BodyId particles, const std::string& place) {
    if (is_particles(scene, def.body) && is_particles(scene, def.other)) {
        throw InputError(place, "two bodies of particles cannot be tied; bond them with contact.stick, or give one of "
                                "them the method \"fem\"");
    }
    const auto [method, index] = scene.bodies()[particles.index];
    const ParticlesDef* body = method == BodyPlace::Method::mpm ? &scene.particle_bodies()[index] : nullptr;
    if (body == nullptr || body->cloud || std::holds_alternative<Fluid>(body->material)) {
        throw InputError(place, fmt::format("{} is {}, which has no surface to tie; bond it with contact.stick",
                                            quote(scene.body_names()[particles.index]),
                                            body == nullptr ? "poured material"
                                            : body->cloud   ? "a list of points"
                                                            : "a liquid"));
    }
    if (!scene.def().contact.enabled) {
        throw InputError(place, "particles can be tied only if contact.enabled is true; set it, and give \"enabled\": "
                                "false to the pairs that are not to touch");
    }
}

/// The triangles of a solid's proxy surface whose corners are all in a set.
std::vector<Triangle> triangles_in_set(const Scene& scene, BodyId id, const Selection& set,
                                       const mpm::ProxySetup& proxy, const std::string& place) {
    const std::size_t solid = scene.bodies()[id.index].index;
    std::vector<std::string> repeated_warnings;
    const fem::BodySetup body = mesh_solid(scene.solids()[solid], scene.stored_mesh(solid), repeated_warnings);
    std::set<std::array<double, 3>> nodes;
    for (const Index node : Selector(body.mesh, body.name).nodes(set, place + ".select")) {
        nodes.insert({body.mesh.nodes[node].x, body.mesh.nodes[node].y, body.mesh.nodes[node].z});
    }
    const auto is_listed = [&](Index v) {
        return nodes.contains({proxy.vertices[v].x, proxy.vertices[v].y, proxy.vertices[v].z});
    };
    std::vector<Triangle> triangles = proxy.triangles;
    std::erase_if(triangles, [&](const Triangle& triangle) { return !std::ranges::all_of(triangle, is_listed); });
    return triangles;
}

/// Those that lie on the surface and face it. Each is moved on to it, so that the two bodies feel one torque.
std::vector<mpm::SurfacePatch> patches_on(std::span<const mpm::SurfacePatch> patches, const FacetTree& surface,
                                          double cell) {
    std::vector<mpm::SurfacePatch> found;
    for (mpm::SurfacePatch patch : patches) {
        const auto faces_it = [&](const Facet& facet) {
            return dot(facet.area_vector(), patch.area) < -0.7 * length(facet.area_vector()) * length(patch.area);
        };
        const Nearest foot = surface.view().nearest(patch.center, widest_tied_gap * cell, faces_it);
        const Vec3 gap = foot.point - patch.center;
        const double aside = length(cross(gap, normalized(patch.area))); // It is beyond an edge of the surface.
        if (foot.facet != max_items && aside <= 0.75 * foot.distance + 1e-3 * cell) {
            patch.center = foot.point;
            patch.lever += gap;
            found.push_back(patch);
        }
    }
    return found;
}

std::vector<mpm::SurfacePatch> patches_in(std::span<const mpm::SurfacePatch> patches, const Shape& selection,
                                          double cell) {
    std::vector<Vec3> centers(patches.size());
    std::ranges::transform(patches, centers.begin(), &mpm::SurfacePatch::center);
    const std::vector<bool> inside = are_inside(centers, selection, cell);
    std::vector<mpm::SurfacePatch> found;
    for (std::size_t p = 0; p < patches.size(); ++p) {
        if (inside[p]) {
            found.push_back(patches[p]);
        }
    }
    return found;
}

std::vector<mpm::SurfacePatch> tied_patches(const Scene& scene, const TieDef& def, const mpm::ProxySetup& proxy,
                                            const ParticlePlan& plan, const std::string& place) {
    const double cell = plan.setup.cell_size;
    const bool selects_particles = is_particles(scene, def.body);
    const BodyId particles = selects_particles ? def.body : def.other;
    const Shape* selection = def.where ? std::get_if<Shape>(&*def.where) : nullptr;
    const Bounds& bounds = plan.shapes[scene.bodies()[particles.index].index].shape.bounds();
    const Shape everything = Box{bounds.min - splat(cell), bounds.max + splat(cell)};
    const SupportDef held{.body = particles,
                          .where = selects_particles && selection != nullptr ? *selection : everything};
    const std::vector<Triangle> triangles = def.where && selection == nullptr
                                                ? triangles_in_set(scene, def.body, *def.where, proxy, place)
                                                : proxy.triangles;
    if (triangles.empty()) {
        return {};
    }
    const std::vector<mpm::SurfacePatch> patches =
        patches_on(patches_for_tie(scene, held, plan, place), FacetTree(proxy.vertices, triangles), cell);
    return selects_particles || selection == nullptr ? patches : patches_in(patches, *selection, cell);
}

} // namespace

void add_particle_ties(const Scene& scene, std::span<const BodyId> proxy_bodies, ParticlePlan& plan) {
    for (std::size_t t = 0; t < scene.ties().size(); ++t) {
        const TieDef& def = scene.ties()[t];
        const auto [particles, other] =
            is_particles(scene, def.body) ? std::pair{def.body, def.other} : std::pair{def.other, def.body};
        if (!is_particles(scene, particles)) {
            continue;
        }
        const std::string place = "ties." + def.name;
        require_tieable(scene, def, particles, place);
        const auto proxy = static_cast<Index>(std::ranges::find(proxy_bodies, other) - proxy_bodies.begin());
        const std::vector<mpm::SurfacePatch> patches =
            proxy < proxy_bodies.size() ? tied_patches(scene, def, plan.setup.proxies[proxy], plan, place)
                                        : std::vector<mpm::SurfacePatch>{};
        if (std::ranges::none_of(patches, &mpm::SurfacePatch::is_held)) {
            throw InputError(place, fmt::format("no {}part of the surface of {} is within {:.3g} of {}; move them "
                                                "until they touch, or select where they do",
                                                def.where ? "selected " : "", quote(scene.body_names()[def.body.index]),
                                                widest_tied_gap * plan.setup.cell_size,
                                                quote(scene.body_names()[def.other.index])));
        }
        plan.setup.patches.insert(plan.setup.patches.end(), patches.begin(), patches.end());
        plan.setup.colliders.push_back({.motion = {}, .proxy = proxy});
        plan.ties.push_back(t);
    }
}

} // namespace pl
