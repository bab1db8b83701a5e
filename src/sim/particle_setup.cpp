#include "sim/particle_setup.h"

#include "base/text.h"
#include "geometry/cloud_normals.h"
#include "geometry/point_spacing.h"
#include "geometry/shell_union.h"
#include "pliant/error.h"
#include "pliant/sampling/points.h"
#include "scene/materials.h"
#include "sim/particle_boundary_conditions.h"
#include "sim/particle_warnings.h"

#include <fmt/core.h>

#include <bit>
#include <map>

namespace pl {
namespace {

double default_cell(const Scene& scene, std::span<const PlacedBody> bodies) {
    double least = HUGE_VAL;
    for (const PlacedBody& body : bodies) {
        least = min(least,
                    body.points.empty() ? default_cell_for(body.volume) : 2 * std::cbrt(body.volume / body.particles));
    }
    for (const EmitterDef& emitter : scene.emitters()) {
        least = min(least, default_cell_for(emitter));
    }
    return max(least, 1e-30);
}

void refuse_sheet(const PlacedShape& shape, const std::string& place) {
    if (shape.solid().has_holes && shape.thickness() < 1e-6 * max_norm(shape.bounds().size())) {
        throw InputError(place + ".shape", "the mesh is an open sheet, which has no inside; give it thickness");
    }
}

PlacedBody place_cloud(const ParticlesDef& def, const PointCloud& cloud, Executor& executor) {
    const Affine place = Affine::from(def.shape.transform);
    const double each =
        abs(determinant(place.linear)) * (cloud.spacing ? std::pow(*cloud.spacing, 3) : volume_per_point(cloud.points));
    if (!(each > 0)) {
        throw InputError("bodies." + def.name + ".shape.spacing",
                         "the points are too few, or too often the same, to tell how far apart they are; give it");
    }
    std::vector<Vec3> points;
    Bounds bounds;
    for (const Vec3& point : cloud.points) {
        bounds = bounds.with(points.emplace_back(place(point)));
    }
    const Vec3 margin = splat(std::cbrt(each) / 2);
    const auto count = static_cast<double>(points.size());
    return {{executor, Box{bounds.min - margin, bounds.max + margin}}, std::move(points), each * count, count};
}

PlacedBody place_body(const ParticlesDef& def, Executor& executor) {
    if (def.cloud) {
        return place_cloud(def, *def.cloud, executor);
    }
    PlacedBody body{{executor, def.shape}, {}};
    refuse_sheet(body.shape, "bodies." + def.name);
    body.volume = body.shape.volume();
    return body;
}

/// Format version 1 counted an overlap of shells twice in a body's volume, which gave the default cell, and then took
/// its mass from the number of its particles. A checkpoint has neither, so a resumed run must do the same.
double overlap_in_version_1(const Scene& scene, const ParticlesDef& def) {
    const Mesh* mesh = std::get_if<Mesh>(&def.shape.form);
    if (scene.defaults_version() != 1 || def.cloud || mesh == nullptr || !mesh->closed()) {
        return 0;
    }
    return abs(determinant(Affine::from(def.shape.transform).linear)) *
           overlap_volume(mesh->vertices(), mesh->triangles());
}

/// Moves each point of a pattern to the middle of its stratum on each axis, and makes its cells start at `corner`. The
/// particles then fill a box exactly up to its faces, wherever that is on the grid.
std::vector<Vec3> fitted(std::vector<Vec3> pattern, const Vec3& corner) {
    const auto strata = static_cast<double>(std::bit_ceil(pattern.size()));
    for (Vec3& point : pattern) {
        point = (floor(strata * point) + splat(0.5)) / strata + (corner - floor(corner));
        point -= floor(point);
    }
    return pattern;
}

class Seeder {
public:
    Seeder(const Scene& scene, double cell, Scratch& scratch)
        : cell_(cell), seed_(scene.def().seed), follows_grid_(scene.defaults_version().value_or(4) <= 3),
          scratch_(&scratch) {}

    mpm::Seeds seed_body(const ParticlesDef& def, const PlacedBody& body) {
        if (!body.points.empty()) {
            mpm::Seeds seeds = mpm::seed(body.points, body.volume, cell_, *scratch_);
            if (!is_cohesionless(def.material) && !std::holds_alternative<Fluid>(def.material)) {
                std::vector<Vector3<std::int8_t>> normals;
                for (const Vec3& normal : cloud_normals(body.points, std::cbrt(body.volume / body.particles))) {
                    normals.push_back(cast<std::int8_t>(127.0 * normal));
                }
                seeds.places.upload<Vector3<std::int8_t>>("normal", normals);
            }
            return seeds;
        }
        std::vector<Vec3>& pattern = patterns_[def.particles_per_cell];
        if (pattern.empty()) {
            pattern = even_pattern(scratch_->executor(), static_cast<Index>(def.particles_per_cell), seed_);
        }
        mpm::Seeds seeds = mpm::seed(
            body.shape, cell_, follows_grid_ ? pattern : fitted(pattern, body.shape.bounds().min / cell_), *scratch_);
        if (body.volume > body.shape.volume()) { // See overlap_in_version_1.
            seeds.volume = seeds.places.size() / static_cast<double>(pattern.size());
        }
        if (seeds.places.size() == 0 || seeds.volume * def.particles_per_cell < 1) {
            throw InputError(
                "mpm.cell",
                fmt::format("a cell of {} is too large to put a particle in body {}, which is {:.3g} thick; use "
                            "a cell of about {:.2g}, or check the units of the shape",
                            cell_, quote(def.name), body.shape.thickness(), body.shape.thickness() / 8));
        }
        return seeds;
    }

private:
    double cell_;
    std::uint64_t seed_;
    bool follows_grid_; ///< As in the format versions before 4.
    Scratch* scratch_;
    std::map<int, std::vector<Vec3>> patterns_;
};

mpm::Setup without_bodies(const Scene& scene, double cell, std::span<const PlacedShape> colliders,
                          std::span<const PlacedShape> sinks) {
    const SceneDef& def = scene.def();
    mpm::Setup setup;
    setup.cell_size = cell;
    setup.longest_step = def.time.step.value_or(HUGE_VAL);
    setup.damping = def.mpm.damping;
    setup.gravity = def.gravity;
    setup.seed = def.seed;
    setup.friction = def.contact.friction.value_or(0);
    setup.stick = def.contact.stick;
    std::ranges::transform(def.attributes, std::back_inserter(setup.attributes), &AttributeDef::components);
    for (const auto& [name, material, center, radius, velocity, start, stop, per_cell] : scene.emitters()) {
        setup.emitters.push_back({name, material, center, velocity, radius, start, stop.value_or(HUGE_VAL), per_cell});
    }
    for (std::size_t c = 0; c < colliders.size(); ++c) {
        const ColliderDef& collider = scene.colliders()[c];
        setup.colliders.push_back(
            {&colliders[c], collider.friction, collider.stick, collider.symmetry, collider.motion});
    }
    for (std::size_t s = 0; s < sinks.size(); ++s) {
        refuse_sheet(sinks[s], "sinks." + scene.sinks()[s].name);
    }
    setup.sinks = sinks;
    return setup;
}

void grade_bodies(const Scene& scene, ParticlePlan& plan) {
    std::vector<mpm::BodySetup> whole = std::exchange(plan.setup.bodies, {});
    for (std::size_t b = 0; b < whole.size(); ++b) {
        std::ranges::move(
            grade(scene.particle_bodies()[b], std::move(whole[b]), plan.setup.cell_size, plan.field_means),
            std::back_inserter(plan.setup.bodies));
        plan.starts.push_back(static_cast<Index>(plan.setup.bodies.size()));
    }
    if (plan.setup.bodies.size() + plan.setup.emitters.size() > mpm::Solver::max_bodies) {
        throw InputError("bodies", "too many bodies of particles have material that varies; join some into one body");
    }
}

} // namespace

ParticlePlan plan_particles(const Scene& scene, std::span<const PlacedShape> colliders,
                            std::span<const PlacedShape> sinks, Scratch& scratch) {
    static_assert(Scene::max_parts <= mpm::Solver::max_bodies);
    const std::vector<ParticlesDef>& defs = scene.particle_bodies();
    std::vector<PlacedBody> bodies;
    bodies.reserve(defs.size());
    for (const ParticlesDef& def : defs) {
        bodies.push_back(place_body(def, scratch.executor()));
        bodies.back().volume += overlap_in_version_1(scene, def);
    }
    const double cell = scene.def().mpm.cell.value_or(default_cell(scene, bodies));
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        if (bodies[b].points.empty()) {
            bodies[b].particles = defs[b].particles_per_cell * bodies[b].volume / (cell * cell * cell);
        }
    }

    ParticlePlan plan;
    plan.memory = static_cast<std::size_t>(check_size(scene, bodies, cell, scratch.executor()));
    check_range(scene, bodies, cell);
    plan.setup = without_bodies(scene, cell, colliders, sinks);
    Seeder seeder(scene, cell, scratch);
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        plan.setup.bodies.push_back({defs[b].name, oriented(defs[b].material, defs[b].shape.transform),
                                     seeder.seed_body(defs[b], bodies[b]), defs[b].velocity, defs[b].angular_velocity,
                                     length(bodies[b].shape.bounds().size()), false,
                                     initial_stress_of(scene, b, bodies)});
    }
    check_step_count(scene, plan.setup);
    plan.warnings = particle_warnings(scene, plan.setup, bodies, scratch);
    grade_bodies(scene, plan);
    add_supports_and_loads(scene, plan);
    plan.shapes = std::move(bodies);
    for (const ProbeDef& probe : scene.probes()) {
        if (const auto [method, index] = scene.bodies()[probe.body.index]; method == BodyPlace::Method::mpm) {
            plan.tracers.push_back({.first_body = plan.starts[index],
                                    .last_body = plan.starts[index + 1] - 1,
                                    .start = probe.point / cell});
        }
    }
    return plan;
}

} // namespace pl
