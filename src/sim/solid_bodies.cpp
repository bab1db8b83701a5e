#include "sim/solid_bodies.h"

#include "fem/results/readout.h"
#include "pliant/error.h"
#include "sim/loaded_part.h"
#include "sim/solid_boundary_conditions.h"
#include "sim/solid_results.h"
#include "sim/solid_surface.h"

#include <fmt/core.h>

namespace pl {
namespace {

std::size_t place_among(const std::vector<std::size_t>& parts, std::size_t part) {
    return static_cast<std::size_t>(std::ranges::find(parts, part) - parts.begin());
}

} // namespace

SolidBodies::SolidBodies(const Scene& scene, const DynamicsPlan& plan, dynamics::Monitor& monitor, Scratch& scratch)
    : scene_(&scene), plan_(&plan.solids), settings_(&plan.settings), recoveries_(plan_->bodies.size()),
      watches_(plan_->bodies.size()) {
    const auto make = settings_->is_explicit() ? fem::make_lumped_solids : fem::make_implicit_solids;
    solids_ = make(plan_->bodies, *settings_, monitor, scratch);
    const KeyTimes keys(plan.key_times());
    for (std::size_t b = 0; b < plan_->bodies.size(); ++b) {
        require_equilibrium(scene, plan_->bodies[b], keys.fixed(), solids_->body(b));
    }
}

void SolidBodies::add_surfaces(std::vector<BodySurface>& surfaces) {
    for (std::size_t b = 0; b < plan_->surface_meshes.size(); ++b) {
        surfaces.push_back(
            surface_of_solid(*plan_, b, solids_->body(b), solids_->first_node(b), settings_->meets_particles));
    }
}

void SolidBodies::attach(dynamics::TimeStepper& stepper, SceneContact* contact) {
    stepper_ = &stepper;
    contact_ = contact;
    stepper.on_step([this] {
        solids_->warn_of_large_strains(stepper_->time());
        watch_stresses();
    });
}

void SolidBodies::follow(const Steering& steering) {
    for (const auto& [s, motion] : steering.supports) {
        if (const auto [method, b] = scene_->bodies()[scene_->supports()[s].body.index];
            method == BodyPlace::Method::fem) {
            solids_->body(b).supports.set_motion(place_among(plan_->parts[b].supports, s), motion);
        }
    }
    for (const auto& [l, load] : steering.loads) {
        if (const auto [method, b] = scene_->bodies()[scene_->loads()[l].body.index];
            method == BodyPlace::Method::fem) {
            solids_->body(b).loads.set_curves(place_among(plan_->parts[b].loads, l), load);
        }
    }
    for (const auto& [b, thrust] : steering.thrusts) {
        if (scene_->bodies()[b].method == BodyPlace::Method::fem) {
            solids_->body(index_of({b})).thrust = thrust;
        }
    }
}

const Motion& SolidBodies::first_motion(SupportId support) const {
    const std::size_t b = index_of(scene_->supports()[support.index].body);
    return plan_->bodies[b].supports[place_among(plan_->parts[b].supports, support.index)].motion;
}

void SolidBodies::require_fit(LoadId load, const fem::LoadCurves& curves) const {
    const std::size_t b = index_of(scene_->loads()[load.index].body);
    const fem::BodySetup& body = plan_->bodies[b];
    pl::require_fit(curves, body.loads[place_among(plan_->parts[b].loads, load.index)].part, body.mesh, "steer.load");
}

double SolidBodies::mass(BodyId id) {
    return fem::mass_of(solids_->body(index_of(id))).total;
}

PointView SolidBodies::points(BodyId id) {
    const fem::Body& body = solids_->body(index_of(id));
    const Buffer<Index>& places =
        node_places_.try_emplace(id.index, body.scratch->executor(), std::span(body.numbering.nodes)).first->second;
    return {body.nodes.count,
            detail::StoredNodes{places.data(), body.nodes.rest, body.nodes.displacement, body.nodes.velocity}};
}

void SolidBodies::find_stresses(BodyId id, Buffer<Mat3>& stresses) {
    fem::find_stresses(solids_->body(index_of(id)), stresses);
}

Totals SolidBodies::totals(BodyId id) {
    fem::Body& body = solids_->body(index_of(id));
    const auto [mass, center] = fem::mass_of(body);
    const auto [volume, strain_energy] = fem::deformation_of(body);
    const auto [kinetic_energy, momentum, angular_momentum] = fem::movement_of(body, center);
    return {mass, volume, kinetic_energy, strain_energy, center, momentum, angular_momentum};
}

const fem::Recovery& SolidBodies::recovery_of(std::size_t solid) {
    auto& [recovery, steps] = recoveries_[solid];
    if (!recovery) {
        recovery = std::make_unique<fem::Recovery>(plan_->bodies[solid], solids_->body(solid));
    }
    if (const std::int64_t now = stepper_->work_counts().steps; std::exchange(steps, now) != now) {
        recovery->update();
    }
    return *recovery;
}

PeakStress SolidBodies::peak_of_solid(std::size_t solid) {
    return peak_of(recovery_of(solid), plan_->bodies[solid].mesh, plan_->near_singularities[solid]);
}

PeakStress SolidBodies::peak_stress(BodyId id) {
    return peak_of_solid(index_of(id));
}

void SolidBodies::watch_stresses() {
    const bool is_static = !settings_->has_inertia() && !settings_->meets_particles;
    solids_->for_each_body([&](Index b) {
        if (watches_[b].is_due(solids_->body(b).strain_energy, is_static)) {
            watches_[b].record(peak_of_solid(b), stepper_->time());
        }
    });
}

std::vector<TimedPeak> SolidBodies::greatest_stresses() const {
    std::vector<TimedPeak> peaks;
    peaks.reserve(watches_.size());
    for (const StressWatch& watch : watches_) {
        peaks.push_back(watch.greatest(plan_->bodies[peaks.size()].name));
    }
    return peaks;
}

void SolidBodies::find_probe_stresses(std::span<Mat3> probes) {
    for (std::size_t b = 0; b < plan_->bodies.size(); ++b) {
        if (!plan_->parts[b].probes.empty()) {
            for (std::size_t p = 0; const fem::Tensor& stress : recovery_of(b).probe_stresses()) {
                probes[plan_->parts[b].probes[p++]] = stress.matrix();
            }
        }
    }
}

/// At each node, from all that touches it. `points` are where the nodes are now.
std::vector<double> SolidBodies::pressures(std::size_t solid, std::span<const Vec3> points) {
    const coupling::SurfaceMesh& surface_mesh = plan_->surface_meshes[solid];
    const fem::Body& body = solids_->body(solid);
    const std::vector<Vec3> particle_forces = body.particle_forces.download(), normals = surface_mesh.normals(points);
    const std::span<const Vec3> of_contact = contact_->normal_forces(solid);
    std::vector<Vec3> normal_forces(of_contact.begin(), of_contact.end());
    for (std::size_t v = 0; v < normal_forces.size() && !particle_forces.empty(); ++v) {
        normal_forces[v] += dot(particle_forces[body.numbering.nodes[surface_mesh.nodes[v]]], normals[v]) * normals[v];
    }
    return surface_mesh.pressures(normal_forces, points, plan_->bodies[solid].mesh.order);
}

void SolidBodies::add_arrays(BodyId id, const OutputDef& output, BodySnapshot& snapshot) {
    fem::Body& body = solids_->body(index_of(id));
    const Tetrahedra& mesh = plan_->bodies[index_of(id)].mesh;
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
    if (contact_ != nullptr) {
        for (std::size_t v = 0; const collision::Vertex& vertex : contact_->vertices(index_of(id))) {
            const Index node = plan_->surface_meshes[index_of(id)].nodes[v++];
            snapshot.points[node] += vertex.rest - mesh.nodes[node];
        }
    }
    if (contact_ != nullptr ? wants(output, "contact_pressure") : lists(output, "contact_pressure")) {
        const std::vector<double> found =
            contact_ != nullptr ? pressures(index_of(id), snapshot.points) : std::vector<double>(mesh.nodes.size());
        snapshot.point_arrays.push_back(
            array_of("contact_pressure", found, [](double value) { return std::array{value}; }));
    }
    add_element_arrays(body, output, snapshot.element_arrays);
    add_recovered_arrays(recovery_of(index_of(id)), output, snapshot);
    const fem::BodySetup& setup = plan_->bodies[index_of(id)];
    for (const std::string& name : varied_parameters(scene_->solids()[index_of(id)].variations)) {
        snapshot.element_arrays.push_back(array_of(name.c_str(), setup.material_of, [&](Index material) {
            return std::array{value_in(setup.materials[material], name)};
        }));
    }
}

void SolidBodies::find_displacements(std::span<Vec3> probes) {
    for (std::size_t b = 0; b < plan_->bodies.size(); ++b) {
        const std::vector<Vec3> found = fem::probe_displacements(solids_->body(b));
        for (std::size_t p = 0; p < found.size(); ++p) {
            probes[plan_->parts[b].probes[p]] = found[p];
        }
    }
}

void SolidBodies::find_reactions(double elapsed, Reactions& reactions) {
    solids_->update_reactions(elapsed);
    for (std::size_t b = 0; b < plan_->bodies.size(); ++b) {
        const auto& [found, peaks] = solids_->reactions(b);
        watches_[b].start_interval();
        for (std::size_t s = 0; s < found.size(); ++s) {
            reactions.supports[plan_->parts[b].supports[s]] = {found[s].linear, found[s].angular,
                                                               greater_of(peaks[s], found[s].linear)};
        }
    }
}

std::vector<double> SolidBodies::load_areas() const {
    std::vector<double> areas(scene_->loads().size());
    for (std::size_t b = 0; b < plan_->bodies.size(); ++b) {
        const fem::BodySetup& body = plan_->bodies[b];
        for (std::size_t l = 0; l < body.loads.size(); ++l) {
            areas[plan_->parts[b].loads[l]] = area_of(body.mesh, body.loads[l].part);
        }
    }
    return areas;
}

void SolidBodies::serialize_meshes(const Archive& archive) const {
    // The meshes are stored too, since another release may mesh a shape otherwise: see Checkpoint::resumed.
    for (std::size_t b = 0; b < plan_->bodies.size(); ++b) {
        Tetrahedra mesh{.nodes = plan_->bodies[b].mesh.nodes, .elements = plan_->bodies[b].mesh.elements};
        archive.list(fmt::format("solids.{}.nodes", b), mesh.nodes);
        archive.list(fmt::format("solids.{}.elements", b), mesh.elements);
        if (mesh.elements != plan_->bodies[b].mesh.elements) {
            throw InputError("bodies." + plan_->bodies[b].name, "it has another mesh for this body");
        }
    }
}

void SolidBodies::serialize(const Archive& archive) {
    archive.table("solids.stress_peaks", watches_, [](StressWatch& watch, Columns& column) { watch.describe(column); });
    for (fem::Body& body : solids_->bodies()) {
        for (fem::Group& group : body.numbering.groups) {
            set_time(group.law, stepper_->time());
        }
    }
}

} // namespace pl
