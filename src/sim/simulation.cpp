#include "pliant/simulation.h"

#include "pliant/error.h"
#include "sim/device_choice.h"
#include "sim/simulation_state.h"

#include <fmt/core.h>

namespace pl {

Simulation::Simulation(const Scene& scene, const Device& device) {
    const auto set_up = [&](const Device& chosen) { state_ = std::make_unique<State>(scene, make_executor(chosen)); };
    if (const std::optional<std::string> warning = set_up_on_device(scene, device, set_up)) {
        state_->warnings.insert(state_->warnings.begin(), *warning);
        ++state_->scene_warning_count;
    }
}

Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::advance_to(double time, const std::function<bool()>& keep_going) {
    state_->require_sound();
    Method& leader = *state_->methods.front();
    const double start = leader.time();
    if (!(time >= start && std::isfinite(time))) {
        throw InputError("advance_to", fmt::format("time only goes forward: it is {} now; asked for {}", start, time));
    }
    std::exception_ptr thrown_by_caller; // It is rethrown after the time step, so that the simulation can go on.
    const auto ask = [&] {
        try {
            return !keep_going || keep_going();
        } catch (...) {
            thrown_by_caller = std::current_exception();
            return false;
        }
    };
    state_->advancing = true;
    state_->probed.clear();
    state_->probed_stresses.clear();
    try {
        state_->advance_to(time, ask);
    } catch (...) {
        state_->failure = std::current_exception();
        state_->gather_warnings();
        throw;
    }
    state_->advancing = false;
    if (const double elapsed = leader.time() - std::exchange(state_->read_at, leader.time()); elapsed > 0) {
        state_->clear_reactions();
        for (Method* method : state_->methods) {
            method->find_reactions(elapsed, state_->reactions);
        }
    }
    state_->gather_warnings();
    if (thrown_by_caller) {
        std::rethrow_exception(thrown_by_caller);
    }
}

double Simulation::time() const {
    return state_->methods.front()->time();
}

Totals Simulation::totals(BodyId body) const {
    state_->require_sound();
    checked(body, state_->scene.bodies().size(), "body");
    return state_->kind_of(body).totals(body);
}

RigidState Simulation::rigid_state(BodyId body) const {
    state_->require_sound();
    if (state_->scene.bodies()[checked(body, state_->scene.bodies().size(), "body")].method !=
        BodyPlace::Method::rigid) {
        throw InputError("rigid_state", "the body is not rigid; read its totals or its points");
    }
    return state_->rigid_bodies()->state(body);
}

double Simulation::position(JointId joint) const {
    state_->require_sound();
    const std::size_t index = checked(joint, state_->scene.joints().size(), "joint");
    return state_->rigid_bodies()->joint_positions()[index];
}

Vec3 Simulation::displacement(ProbeId probe) const {
    state_->require_sound();
    return state_->displacements()[checked(probe, state_->scene.probes().size(), "probe")];
}

Mat3 Simulation::stress(ProbeId probe) const {
    state_->require_sound();
    return state_->stresses_at_probes()[checked(probe, state_->scene.probes().size(), "probe")];
}

PeakStress Simulation::peak_stress(BodyId body) const {
    state_->require_sound();
    checked(body, state_->scene.bodies().size(), "body");
    return state_->kind_of(body).peak_stress(body);
}

std::vector<TimedPeak> Simulation::past_peak_stresses() const {
    return state_->solids() != nullptr ? state_->solids()->greatest_stresses() : std::vector<TimedPeak>{};
}

double Simulation::drained(SinkId sink) const {
    const std::size_t index = checked(sink, state_->scene.sinks().size(), "sink");
    const std::span<const double> masses = state_->methods.front()->drained();
    return masses.empty() ? 0 : masses[index];
}

Reaction Simulation::reaction(ColliderId collider) const {
    return state_->reactions.colliders[checked(collider, state_->reactions.colliders.size(), "collider")].mean();
}

Reaction Simulation::reaction(SupportId support) const {
    return state_->reactions.supports[checked(support, state_->reactions.supports.size(), "support")].mean();
}

Reaction Simulation::reaction(JointId joint) const {
    return state_->reactions.joints[checked(joint, state_->reactions.joints.size(), "joint")].mean();
}

double Simulation::drive_force(JointId joint) const {
    return state_->reactions.drives[checked(joint, state_->reactions.drives.size(), "joint")];
}

Reaction Simulation::reaction(TieId tie) const {
    return state_->reactions.ties[checked(tie, state_->reactions.ties.size(), "tie")].mean();
}

Vec3 Simulation::peak_force(ColliderId collider) const {
    return state_->reactions.colliders[checked(collider, state_->reactions.colliders.size(), "collider")].peak_force;
}

Vec3 Simulation::peak_force(SupportId support) const {
    return state_->reactions.supports[checked(support, state_->reactions.supports.size(), "support")].peak_force;
}

Vec3 Simulation::contact_force(BodyId body, BodyId other) const {
    const std::size_t count = state_->scene.bodies().size();
    const std::size_t one = checked(body, count, "body"), two = checked(other, count, "body");
    const auto found = state_->reactions.contacts.find(std::minmax(one, two));
    return found == state_->reactions.contacts.end() ? Vec3{} : one < two ? found->second.force : -found->second.force;
}

Snapshot Simulation::snapshot() const {
    return state_->snapshot(state_->scene.def().output);
}

const Device& Simulation::device() const {
    return state_->executor->device();
}

Statistics Simulation::statistics() const {
    Statistics sum{.step = HUGE_VAL};
    for (Method* method : state_->methods) {
        const Statistics part = method->statistics();
        sum = {sum.particles + part.particles,
               sum.elements + part.elements,
               max(sum.steps, part.steps),
               sum.sorts + part.sorts,
               min(sum.step, part.step),
               sum.memory + part.memory,
               sum.nodes + part.nodes,
               sum.newton_iterations + part.newton_iterations,
               sum.linear_iterations + part.linear_iterations,
               sum.contact_seconds + part.contact_seconds,
               sum.rigid_bodies + part.rigid_bodies};
    }
    return sum;
}

std::vector<double> Simulation::load_areas() const {
    std::vector<double> areas(state_->scene.loads().size());
    for (const BodyKind* kind : state_->all_kinds()) {
        std::ranges::transform(areas, kind->load_areas(), areas.begin(), std::plus{});
    }
    return areas;
}

const std::vector<std::string>& Simulation::warnings() const {
    return state_->warnings;
}

} // namespace pl
