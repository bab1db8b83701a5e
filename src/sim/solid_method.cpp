#include "sim/solid_method.h"

#include "fem/readout.h"
#include "pliant/error.h"
#include "sim/collider_start.h"
#include "sim/loaded_part.h"
#include "sim/solid_boundary_conditions.h"
#include "sim/solid_results.h"

#include <fmt/core.h>

namespace pl {
namespace {

std::size_t place_among(const std::vector<std::size_t>& parts, std::size_t part) {
    return static_cast<std::size_t>(std::ranges::find(parts, part) - parts.begin());
}

} // namespace

SolidMethod::SolidMethod(const Scene& scene, Scratch& scratch)
    : scene_(&scene), plan_(plan_solids(scene, scratch.executor())) {
    const auto make = plan_.settings.is_explicit() ? fem::make_explicit_solver : fem::make_implicit_solver;
    solver_ = make(plan_.bodies, plan_.settings, scratch);
    if (const double steps = scene.def().time.end / solver_->step(); !(steps < 1e10)) {
        throw InputError(solver_->step() == scene.def().time.step ? "time.step" : "fem.integrator",
                         fmt::format("it limits the time step to {:.3g}, so time.end would take {:.3g} steps, and the "
                                     "limit is 1e10; check the units",
                                     solver_->step(), steps));
    }
    for (std::size_t b = 0; b < plan_.bodies.size(); ++b) {
        require_equilibrium(scene, plan_.bodies[b], *solver_, b);
    }
    if (scene.def().contact.enabled) {
        contact_.emplace(scene, plan_, *solver_, scratch);
    }
    recoveries_.resize(plan_.bodies.size());
    watches_.resize(plan_.bodies.size());
    solver_->on_step([this] { watch_stresses(); });
}

void SolidMethod::follow(const Steering& steering) {
    for (const auto& [c, motion] : steering.colliders) {
        if (contact_) {
            const Motion rest = motion_from(plan_.collider_starts[c], motion);
            contact_->contacts().set_motion(plan_.bodies.size() + c, rest);
            solver_->set_collider_motion(c, rest);
        }
    }
    for (const auto& [s, motion] : steering.supports) {
        if (const auto [method, b] = scene_->bodies()[scene_->supports()[s].body.index];
            method == BodyPlace::Method::fem) {
            solver_->body(b).supports.set_motion(place_among(plan_.parts[b].supports, s), motion);
        }
    }
    for (const auto& [l, load] : steering.loads) {
        if (const auto [method, b] = scene_->bodies()[scene_->loads()[l].body.index];
            method == BodyPlace::Method::fem) {
            solver_->body(b).loads.set_curves(place_among(plan_.parts[b].loads, l), load);
        }
    }
    for (const auto& [b, thrust] : steering.thrusts) {
        if (scene_->bodies()[b].method == BodyPlace::Method::fem) {
            solver_->body(index_of({b})).thrust = thrust;
        }
    }
    solver_->set_steered_keys(steering.key_times());
}

const Motion& SolidMethod::first_motion(SupportId support) const {
    const std::size_t b = index_of(scene_->supports()[support.index].body);
    return plan_.bodies[b].supports[place_among(plan_.parts[b].supports, support.index)].motion;
}

void SolidMethod::require_fit(LoadId load, const fem::LoadCurves& curves) const {
    const std::size_t b = index_of(scene_->loads()[load.index].body);
    const fem::BodySetup& body = plan_.bodies[b];
    pl::require_fit(curves, body.loads[place_among(plan_.parts[b].loads, load.index)].part, body.mesh, "steer.load");
}

double SolidMethod::mass(BodyId id) {
    return fem::mass_of(solver_->body(index_of(id))).total;
}

PointView SolidMethod::points(BodyId id) {
    const fem::Body& body = solver_->body(index_of(id));
    const Buffer<Index>& places =
        node_places_.try_emplace(id.index, body.scratch->executor(), std::span(body.numbering.nodes)).first->second;
    return {body.nodes.count,
            detail::StoredNodes{places.data(), body.nodes.rest, body.nodes.displacement, body.nodes.velocity}};
}

void SolidMethod::find_stresses(BodyId id, Buffer<Mat3>& stresses) {
    fem::find_stresses(solver_->body(index_of(id)), stresses);
}

Totals SolidMethod::totals(BodyId id) {
    fem::Body& body = solver_->body(index_of(id));
    const auto [mass, center] = fem::mass_of(body);
    const auto [volume, strain_energy] = fem::deformation_of(body);
    const auto [kinetic_energy, momentum, angular_momentum] = fem::movement_of(body, center);
    return {mass, volume, kinetic_energy, strain_energy, center, momentum, angular_momentum};
}

const fem::Recovery& SolidMethod::recovery_of(std::size_t solid) {
    auto& [recovery, steps] = recoveries_[solid];
    if (!recovery) {
        recovery = std::make_unique<fem::Recovery>(plan_.bodies[solid], solver_->body(solid));
    }
    if (const std::int64_t now = solver_->work_counts().steps; std::exchange(steps, now) != now) {
        recovery->update();
    }
    return *recovery;
}

PeakStress SolidMethod::peak_of_solid(std::size_t solid) {
    return peak_of(recovery_of(solid), plan_.bodies[solid].mesh, plan_.near_singularities[solid]);
}

PeakStress SolidMethod::peak_stress(BodyId id) {
    return peak_of_solid(index_of(id));
}

void SolidMethod::watch_stresses() {
    const bool is_static = !plan_.settings.has_inertia() && !plan_.settings.meets_particles;
    for (std::size_t b = 0; b < watches_.size(); ++b) {
        if (watches_[b].is_due(solver_->body(b).strain_energy, is_static)) {
            watches_[b].record(peak_of_solid(b), time());
        }
    }
}

std::vector<TimedPeak> SolidMethod::greatest_stresses() const {
    std::vector<TimedPeak> peaks;
    peaks.reserve(watches_.size());
    for (const StressWatch& watch : watches_) {
        peaks.push_back(watch.greatest(plan_.bodies[peaks.size()].name));
    }
    return peaks;
}

void SolidMethod::find_probe_stresses(std::span<Mat3> probes) {
    for (std::size_t b = 0; b < plan_.bodies.size(); ++b) {
        if (!plan_.parts[b].probes.empty()) {
            for (std::size_t p = 0; const fem::Tensor& stress : recovery_of(b).probe_stresses()) {
                probes[plan_.parts[b].probes[p++]] = stress.matrix();
            }
        }
    }
}

void SolidMethod::add_arrays(BodyId id, const OutputDef& output, BodySnapshot& snapshot) {
    fem::Body& body = solver_->body(index_of(id));
    const Tetrahedra& mesh = plan_.bodies[index_of(id)].mesh;
    snapshot.order = mesh.order;
    snapshot.elements = mesh.elements;
    snapshot.points = fem::node_values(body, "displacement");
    const auto components = [](const Vec3& v) { return std::array{v.x, v.y, v.z}; };
    if (wants(output, "displacement")) {
        snapshot.point_arrays.push_back(array_of("displacement", snapshot.points, components));
    }
    if (wants(output, "velocity")) {
        snapshot.point_arrays.push_back(array_of("velocity", fem::node_values(body, "velocity"), components));
    }
    std::ranges::transform(snapshot.points, mesh.nodes, snapshot.points.begin(), std::plus{});
    if (contact_) {
        contact_->remove_gap_offsets(index_of(id), snapshot.points);
    }
    if (contact_ ? wants(output, "contact_pressure") : lists(output, "contact_pressure")) {
        const std::vector<double> pressures =
            contact_ ? contact_->pressures(index_of(id), snapshot.points) : std::vector<double>(mesh.nodes.size());
        snapshot.point_arrays.push_back(
            array_of("contact_pressure", pressures, [](double value) { return std::array{value}; }));
    }
    add_element_arrays(body, output, snapshot.element_arrays);
    add_recovered_arrays(recovery_of(index_of(id)), output, snapshot);
    const fem::BodySetup& setup = plan_.bodies[index_of(id)];
    for (const std::string& name : varied_parameters(scene_->solids()[index_of(id)].variations)) {
        snapshot.element_arrays.push_back(array_of(name.c_str(), setup.material_of, [&](Index material) {
            return std::array{value_in(setup.materials[material], name)};
        }));
    }
}

void SolidMethod::find_displacements(std::span<Vec3> probes) {
    for (std::size_t b = 0; b < plan_.bodies.size(); ++b) {
        const std::vector<Vec3> found = fem::probe_displacements(solver_->body(b));
        for (std::size_t p = 0; p < found.size(); ++p) {
            probes[plan_.parts[b].probes[p]] = found[p];
        }
    }
}

void SolidMethod::find_reactions(double elapsed, Reactions& reactions) {
    solver_->update_reactions(elapsed);
    for (std::size_t b = 0; b < plan_.bodies.size(); ++b) {
        const auto& [found, peaks] = solver_->reactions(b);
        watches_[b].start_interval();
        for (std::size_t s = 0; s < found.size(); ++s) {
            reactions.supports[plan_.parts[b].supports[s]] = {found[s].linear, found[s].angular,
                                                              greater_of(peaks[s], found[s].linear)};
        }
    }
    if (contact_) {
        contact_->add_reactions(elapsed, reactions);
    }
}

std::vector<double> SolidMethod::load_areas() const {
    std::vector<double> areas(scene_->loads().size());
    for (std::size_t b = 0; b < plan_.bodies.size(); ++b) {
        const fem::BodySetup& body = plan_.bodies[b];
        for (std::size_t l = 0; l < body.loads.size(); ++l) {
            areas[plan_.parts[b].loads[l]] = area_of(body.mesh, body.loads[l].part);
        }
    }
    return areas;
}

Statistics SolidMethod::statistics() const {
    const fem::WorkCounts work_counts = solver_->work_counts();
    const TimeDef& time = scene_->def().time;
    return {.elements = plan_.elements,
            .steps = work_counts.steps,
            .step = std::isfinite(solver_->step()) ? solver_->step() : time.end / time.frames,
            .memory = plan_.memory,
            .nodes = plan_.nodes,
            .newton_iterations = work_counts.newton_iterations,
            .linear_iterations = work_counts.linear_iterations,
            .contact_seconds = contact_ ? contact_->seconds() : 0};
}

std::vector<std::string> SolidMethod::take_warnings() {
    std::ranges::move(solver_->take_warnings(), std::back_inserter(plan_.warnings));
    return std::exchange(plan_.warnings, {});
}

void SolidMethod::drop_caches() {
    solver_->drop_caches();
    if (contact_) {
        contact_->contacts().drop_caches();
    }
}

void SolidMethod::serialize(const Archive& archive) {
    // The meshes are stored too, since another release may mesh a shape otherwise: see Checkpoint::resumed.
    for (std::size_t b = 0; b < plan_.bodies.size(); ++b) {
        Tetrahedra mesh{.nodes = plan_.bodies[b].mesh.nodes, .elements = plan_.bodies[b].mesh.elements};
        archive.list(fmt::format("solids.{}.nodes", b), mesh.nodes);
        archive.list(fmt::format("solids.{}.elements", b), mesh.elements);
        if (mesh.elements != plan_.bodies[b].mesh.elements) {
            throw InputError("bodies." + plan_.bodies[b].name, "it has another mesh for this body");
        }
    }
    solver_->serialize(archive.within("solids"));
    archive.table("solids.stress_peaks", watches_, [](StressWatch& watch, Columns& column) { watch.describe(column); });
    if (contact_) {
        contact_->contacts().serialize(archive.within("contact"));
    }
}

std::vector<mpm::ProxySetup> SolidMethod::proxies() const {
    std::vector<mpm::ProxySetup> all;
    for (const coupling::SurfaceMesh& surface_mesh : plan_.surface_meshes) {
        const Tetrahedra& mesh = plan_.bodies[all.size()].mesh;
        mpm::ProxySetup& proxy = all.emplace_back(mpm::ProxySetup{{}, surface_mesh.triangles});
        for (const Index node : surface_mesh.nodes) {
            proxy.vertices.push_back(mesh.nodes[node]);
        }
    }
    return all;
}

} // namespace pl
