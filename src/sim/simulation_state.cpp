#include "sim/simulation_state.h"

#include "pliant/error.h"
#include "scene/warnings.h"
#include "sim/mesh_warnings.h"

#include <fmt/core.h>

namespace pl {
namespace {

/// A stress can be finite in the solver and still too large for the single precision of a file.
void require_finite(const std::vector<DataArray>& arrays, const std::string& body, double time) {
    for (const DataArray& array : arrays) {
        const auto* values = std::get_if<std::vector<float>>(&array.values);
        if (values != nullptr && !std::ranges::all_of(*values, [](float value) { return std::isfinite(value); })) {
            const bool undefined = std::ranges::any_of(*values, [](float value) { return std::isnan(value); });
            throw SimulationError(
                time, body,
                fmt::format("has a {} {}", array.name,
                            undefined ? "that is not a number" : "too large to store; check the units"));
        }
    }
}

/// After a restart, a method may give a warning that it gave before.
void add_new(std::vector<std::string> more, std::vector<std::string>& warnings) {
    for (std::string& warning : more) {
        if (std::ranges::find(warnings, warning) == warnings.end()) {
            warnings.push_back(std::move(warning));
        }
    }
}

} // namespace

Simulation::State::State(Scene description, std::shared_ptr<Executor> place)
    : scene(std::move(description)), executor(std::move(place)), scratch(*executor), warnings(scene_warnings(scene)) {
    if (scene.bodies().empty()) {
        throw InputError("bodies", "the scene has nothing to simulate; add a body or an emitter");
    }
    std::ranges::move(warnings_of_meshes(scene), std::back_inserter(warnings));
    scene_warning_count = warnings.size();
    if (!scene.solids().empty() || !scene.rigid_bodies().empty()) {
        methods.push_back(&system.emplace(scene, scratch));
        kinds[BodyPlace::Method::fem] = system->solids();
        kinds[BodyPlace::Method::rigid] = system->rigid_bodies();
    }
    if (scene.has_particles()) {
        add_particles();
    }
    clear_reactions();
    gather_warnings();
}

void Simulation::State::add_particles() {
    std::vector<mpm::ProxySetup> proxies;
    std::vector<BodyId> ids;
    std::vector<coupling::PointLink> links;
    for (const BodySurface& surface : system ? system->surfaces() : std::span<const BodySurface>{}) {
        if (!surface.links.empty()) {
            proxies.push_back(surface.proxy);
            ids.push_back(surface.id);
            links.insert(links.end(), surface.links.begin(), surface.links.end());
        }
    }
    const std::span<const double> key_times =
        system && !proxies.empty() ? system->stepper().key_times() : std::span<const double>{};
    methods.insert(methods.begin(), &particles.emplace(scene, proxies, std::move(ids), key_times, scratch));
    kinds[BodyPlace::Method::mpm] = kinds[BodyPlace::Method::emitter] = &*particles;
    if (system && !proxies.empty()) {
        exchange.emplace(particles->solver(), system->stepper(), links, scratch);
    }
}

void Simulation::State::advance_to(double time, FunctionRef<bool()> keep_going) {
    if (exchange) {
        exchange->advance_to(time, keep_going);
        return;
    }
    methods.front()->advance_to(time, keep_going);
    if (methods.size() > 1) { // The solids must come to wherever the particles have stopped.
        methods.back()->advance_to(methods.front()->time(), [] { return true; });
    }
}

void Simulation::State::clear_reactions() {
    using Readings = std::vector<ForceReading>;
    reactions = {Readings(scene.colliders().size()),
                 Readings(scene.supports().size()),
                 Readings(scene.joints().size()),
                 Readings(scene.ties().size()),
                 {}};
    reactions.drives.resize(scene.joints().size());
}

void Simulation::State::gather_warnings() {
    for (Method* method : methods) {
        add_new(method->take_warnings(), warnings);
    }
}

void Simulation::State::require_sound() const {
    if (failure) {
        std::rethrow_exception(failure);
    }
    if (advancing) {
        throw InputError("keep_going", "the state is in mid-step; return false, and read it after advance_to returns");
    }
}

std::vector<BodyKind*> Simulation::State::all_kinds() const {
    std::vector<BodyKind*> all;
    for (const auto& [method, kind] : kinds) {
        if (kind != nullptr && method != BodyPlace::Method::emitter) {
            all.push_back(kind);
        }
    }
    return all;
}

const std::vector<Vec3>& Simulation::State::displacements() {
    if (probed.empty()) {
        std::vector<Vec3> found(scene.probes().size());
        for (BodyKind* kind : all_kinds()) {
            kind->find_displacements(found);
        }
        probed = std::move(found);
    }
    return probed;
}

const std::vector<Mat3>& Simulation::State::stresses_at_probes() {
    if (probed_stresses.size() < scene.probes().size()) {
        std::vector<Mat3> found(scene.probes().size());
        for (BodyKind* kind : all_kinds()) {
            kind->find_probe_stresses(found);
        }
        probed_stresses = std::move(found);
    }
    return probed_stresses;
}

void Simulation::State::follow_steering() {
    for (Method* method : methods) {
        method->follow(steering);
    }
}

void Simulation::State::drop_caches() {
    for (Method* method : methods) {
        method->drop_caches();
    }
    gather_warnings();
}

void Simulation::State::reach_restart_point() {
    drop_caches();
    on_restart_point();
}

void Simulation::State::serialize(const Archive& archive) {
    archive.record("simulation", [&](Columns& column) { column("read_at", read_at); });
    // Those of the scene are found anew, since a run may be resumed with another time.end.
    std::vector<std::string> later(warnings.begin() + static_cast<std::ptrdiff_t>(scene_warning_count), warnings.end());
    archive.texts("warnings", later);
    if (archive.reading()) {
        warnings.resize(scene_warning_count);
        add_new(std::move(later), warnings);
    }
    collider_views.serialize(archive);
    for (Method* method : methods) {
        method->serialize(archive);
    }
    if (exchange) {
        exchange->serialize(archive);
    }
}

Snapshot Simulation::State::snapshot(const OutputDef& output) {
    require_sound();
    Snapshot snapshot;
    snapshot.time = methods.front()->time();
    for (const std::string& name : scene.body_names()) {
        const BodyId id{snapshot.bodies.size()};
        BodySnapshot& body = snapshot.bodies.emplace_back();
        body.name = name;
        body.totals = kind_of(id).totals(id);
        body.peak = kind_of(id).peak_stress(id);
        body.is_rigid = scene.bodies()[id.index].method == BodyPlace::Method::rigid;
        body.has_points = !output.fields || !output.fields->empty();
        if (body.has_points) {
            kind_of(id).add_arrays(id, output, body);
        }
        require_finite(body.point_arrays, body.name, snapshot.time);
        require_finite(body.element_arrays, body.name, snapshot.time);
        if (!std::isfinite(body.peak.von_mises)) {
            throw SimulationError(snapshot.time, body.name, "has a stress that is not a number");
        }
    }
    for (std::size_t p = 0; p < scene.probes().size(); ++p) {
        snapshot.probes.push_back({scene.probes()[p].name, displacements()[p], stresses_at_probes()[p]});
    }
    for (const ForceReading& reaction : reactions.colliders) {
        snapshot.colliders.push_back(
            {scene.colliders()[snapshot.colliders.size()].name, reaction.mean(), {}, {}, reaction.peak_force});
    }
    for (const ForceReading& reaction : reactions.supports) {
        snapshot.supports.push_back(
            {scene.supports()[snapshot.supports.size()].name, reaction.mean(), reaction.peak_force});
    }
    for (const double position :
         rigid_bodies() != nullptr ? rigid_bodies()->joint_positions() : std::vector<double>{}) {
        const std::size_t j = snapshot.joints.size();
        snapshot.joints.push_back({scene.joints()[j].name, position, reactions.joints[j].mean(), reactions.drives[j]});
    }
    for (const ForceReading& reaction : reactions.ties) {
        snapshot.ties.push_back({scene.ties()[snapshot.ties.size()].name, reaction.mean()});
    }
    const std::span<const double> drained = methods.front()->drained();
    for (const SinkDef& sink : scene.sinks()) {
        snapshot.sinks.push_back({sink.name, drained.empty() ? 0 : drained[snapshot.sinks.size()]});
    }
    for (const auto& [pair, own] : reactions.contacts) {
        snapshot.contacts.push_back(
            {scene.body_names()[pair.first], scene.body_names()[pair.second], own.force, own.peak_force});
    }
    if (snapshot.bodies.front().has_points) {
        collider_views.add_to(snapshot, scene, steering);
    }
    return snapshot;
}

} // namespace pl
