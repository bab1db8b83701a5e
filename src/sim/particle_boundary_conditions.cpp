#include "sim/particle_boundary_conditions.h"

#include "base/text.h"
#include "geometry/surface_patches.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

/// In cells. There are then several patches for each particle at the surface.
constexpr double patch_size = 0.7;
/// A load is spread over the particles down to this many cells.
constexpr double load_depth = 2;

template <class Def>
std::vector<SelectedSide> sides_of(const Scene& scene, const Def& def, double cell, const std::string& place) {
    const ParticlesDef& body = scene.particle_bodies()[scene.bodies()[def.body.index].index];
    if (body.cloud) {
        throw InputError(place + ".body", quote(body.name) +
                                              " is a list of points, which has no surface to select; give "
                                              "it as a mesh, or hold it with a collider that sticks");
    }
    std::vector<SelectedSide> sides = selected_sides(body.shape, std::get<Shape>(def.where), patch_size * cell);
    if (sides.empty()) {
        throw InputError(place + ".select",
                         fmt::format("the shape has no part of the surface of body {} in it; move it "
                                     "or make it larger",
                                     quote(body.name)));
    }
    return sides;
}

/// With no place yet.
mpm::SurfacePatch patch_of(const Scene& scene, BodyId body, const ParticlePlan& plan, std::size_t part) {
    const std::size_t index = scene.bodies()[body.index].index;
    return {{}, {}, plan.starts[index], plan.starts[index + 1] - 1, static_cast<Index>(part)};
}

mpm::SurfacePatch placed(mpm::SurfacePatch patch, const FlatPatch& flat) {
    patch.center = patch.anchor = flat.center;
    patch.area = flat.area;
    return patch;
}

std::vector<Vec3> seeds_of(const mpm::Setup& setup, const mpm::SurfacePatch& patch) {
    std::vector<Vec3> points;
    for (Index grade = patch.first_body; grade <= patch.last_body; ++grade) {
        std::ranges::copy(mpm::positions_of(setup.bodies[grade].seeds, setup.cell_size), std::back_inserter(points));
    }
    return points;
}

/// By the divergence theorem, a traction t is the same as a force t |grad f| and a stress -t f in the material under
/// it, for any f that falls from 1 at the surface to 0. Spread so, it is integrated as the particles' own stress is,
/// and the two balance at every node. On the outermost particles alone, it would leave their stress out by a third.
void add_load(const SelectedSide& side, std::span<const PointUnder> under, std::span<const Vec3> seeds, double depth,
              const mpm::SurfacePatch& blank, std::vector<mpm::SurfacePatch>& patches) {
    constexpr std::size_t fewest = 16; // Less than a cell's column.
    if (under.size() < fewest) {
        std::ranges::transform(side.patches, std::back_inserter(patches),
                               [&](const FlatPatch& flat) { return placed(blank, flat); });
        return;
    }
    double area = 0, slopes = 0, values = 0, depths = 0;
    Vec3 moment, feet;
    for (const FlatPatch& flat : side.patches) {
        area += length(flat.area);
        moment += length(flat.area) * flat.center;
    }
    const auto slope = [&](const PointUnder& own) { return own.depth * (depth - own.depth); };
    const auto value = [&](const PointUnder& own) { return std::pow(depth - own.depth, 2) * (depth + 2 * own.depth); };
    for (const PointUnder& own : under) {
        slopes += slope(own);
        values += value(own);
        depths += slope(own) * own.depth;
        feet += slope(own) * (seeds[own.point] + own.depth * own.normal);
    }
    // These are scaled and shifted so that the total, and the place where it acts, are exact.
    for (const PointUnder& own : under) {
        mpm::SurfacePatch patch = blank;
        patch.anchor = seeds[own.point];
        patch.center = patch.anchor + own.depth * own.normal;
        patch.area = area / slopes * slope(own) * own.normal;
        patch.lever = depths / values * value(own) / slope(own) * own.normal + (moment / area - feet / slopes);
        patches.push_back(patch);
    }
}

/// A particle of the outer layer is held straight above itself. Only so does the support reach all of its nodes, and
/// carry its stress. The patches come second, and hold what has no particle under it.
void add_support(const SupportDef& def, const SelectedSide& surface, mpm::SurfacePatch blank, const mpm::Setup& setup,
                 bool is_tie, std::vector<mpm::SurfacePatch>& patches) {
    for (const char axis : def.axes) {
        blank.axes[axis - 'x'] = 1;
    }
    const std::vector<Vec3> seeds = seeds_of(setup, blank);
    const mpm::Seeds& grade = setup.bodies[blank.first_body].seeds;
    const double cell = setup.cell_size, spacing = std::cbrt(grade.volume / grade.places.size());
    const double depth = mpm::outer_layer(static_cast<float>(spacing)) * cell;
    // At an edge, deeper particles touch the surface too, with the tips of their capsules.
    const double reach = is_tie ? 1.5 * mpm::outer_layer(2 * static_cast<float>(spacing)) * cell : depth;
    for (const PointUnder& own : points_under(surface, std::get<Shape>(def.where), patch_size * cell, seeds, reach)) {
        mpm::SurfacePatch patch = blank;
        patch.is_held = !is_tie || own.depth < depth;
        patch.anchor = seeds[own.point];
        patch.lever = own.depth * own.normal;
        patch.center = patch.anchor + patch.lever;
        patch.area = std::pow(spacing * cell, 2) * own.normal;
        patches.push_back(patch);
    }
    std::ranges::transform(surface.patches, std::back_inserter(patches),
                           [&](const FlatPatch& flat) { return placed(blank, flat); });
}

struct SupportedPart {
    const SupportDef* def;
    std::vector<FlatPatch> patches;
};

/// Each must have a patch in the shape of the other, since a shape may graze a side that it does not select.
void refuse_overlap(const SupportedPart& earlier, const SupportedPart& later, double size) {
    const std::size_t axis = later.def->axes.find_first_of(earlier.def->axes);
    if (earlier.def->body.index == later.def->body.index && axis != std::string::npos &&
        any_inside(earlier.patches, std::get<Shape>(later.def->where), size) &&
        any_inside(later.patches, std::get<Shape>(earlier.def->where), size)) {
        throw InputError("supports." + later.def->name,
                         fmt::format("support {} holds part of the same surface along {}; select parts that do not "
                                     "overlap",
                                     quote(earlier.def->name), later.def->axes[axis]));
    }
}

template <class Def>
bool is_on_particles(const Scene& scene, const Def& def) {
    return scene.bodies()[def.body.index].method == BodyPlace::Method::mpm;
}

} // namespace

void add_supports_and_loads(const Scene& scene, ParticlePlan& plan) {
    mpm::Setup& setup = plan.setup;
    std::vector<SupportedPart> parts;
    for (std::size_t s = 0; s < scene.supports().size(); ++s) {
        const SupportDef& def = scene.supports()[s];
        if (!is_on_particles(scene, def)) {
            continue;
        }
        SelectedSide surface;
        for (const SelectedSide& side : sides_of(scene, def, setup.cell_size, "supports." + def.name)) {
            std::ranges::copy(side.patches, std::back_inserter(surface.patches));
            std::ranges::copy(side.corners, std::back_inserter(surface.corners));
        }
        add_support(def, surface, patch_of(scene, def.body, plan, setup.colliders.size()), setup, false, setup.patches);
        parts.push_back({&def, std::move(surface.patches)});
        for (std::size_t earlier = 0; earlier + 1 < parts.size(); ++earlier) {
            refuse_overlap(parts[earlier], parts.back(), patch_size * setup.cell_size);
        }
        setup.colliders.push_back({.motion = def.motion});
        plan.supports.push_back(s);
    }
    plan.load_areas.resize(scene.loads().size());
    for (std::size_t l = 0; l < scene.loads().size(); ++l) {
        if (const LoadDef& def = scene.loads()[l]; is_on_particles(scene, def)) {
            const mpm::SurfacePatch blank = patch_of(scene, def.body, plan, setup.loads.size());
            const std::vector<Vec3> seeds = seeds_of(setup, blank);
            const double depth = load_depth * setup.cell_size;
            for (const SelectedSide& side : sides_of(scene, def, setup.cell_size, fmt::format("loads.{}", l))) {
                add_load(side,
                         points_under(side, std::get<Shape>(def.where), patch_size * setup.cell_size, seeds, depth),
                         seeds, depth, blank, setup.patches);
                for (const FlatPatch& flat : side.patches) {
                    plan.load_areas[l] += length(flat.area);
                }
            }
            setup.loads.push_back({def.pressure, def.traction, def.force, def.torque});
            plan.loads.push_back(l);
        }
    }
}

std::vector<mpm::SurfacePatch> patches_for_tie(const Scene& scene, const SupportDef& def, const ParticlePlan& plan,
                                               const std::string& place) {
    const mpm::SurfacePatch blank = patch_of(scene, def.body, plan, plan.setup.colliders.size());
    std::vector<mpm::SurfacePatch> patches;
    // Side by side, since a particle at an edge is under two.
    for (const SelectedSide& side : sides_of(scene, def, plan.setup.cell_size, place)) {
        add_support(def, side, blank, plan.setup, true, patches);
    }
    return patches;
}

mpm::InitialStressField initial_stress_of(const Scene& scene, std::size_t body, std::span<const PlacedBody> bodies) {
    const ParticlesDef& def = scene.particle_bodies()[body];
    mpm::InitialStressField field{def.initial_stress.pressure, def.initial_stress.k0};
    if (!field.k0) {
        return field;
    }
    const std::string place = "bodies." + def.name + ".initial_stress.k0";
    const Vec3 gravity = scene.def().gravity.at(0);
    if (gravity == Vec3{}) {
        throw InputError(place, "there is no gravity at time 0, so nothing has weight; give a constant gravity");
    }
    field.up = -normalized(gravity);
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        const ParticlesDef& layer = scene.particle_bodies()[b];
        if (layer.initial_stress.k0 && layer.cloud) {
            throw InputError("bodies." + layer.name + ".initial_stress.k0",
                             "a list of points has no surface to measure depth from; give the body as a mesh");
        }
        if (layer.initial_stress.k0) {
            field.layers.push_back(
                {bodies[b].shape.solid(), bodies[b].shape.bounds(), density_of(layer.material) * length(gravity)});
        }
    }
    return field;
}

} // namespace pl
