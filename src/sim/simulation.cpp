#include "pliant/simulation.h"

#include "base/text.h"
#include "pliant/error.h"
#include "sim/particle_setup.h"
#include "sim/particle_snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

namespace pl {
namespace {

template <class Tag>
std::size_t checked(Id<Tag> id, std::size_t count, const char* kind) {
    if (id.index >= count) {
        throw InputError(kind, "the id is not one that this simulation's scene gave");
    }
    return id.index;
}

/// A stress can be finite in the solver and still too large for the single precision of a file.
void require_finite(const BodySnapshot& body, double time) {
    for (const DataArray& array : body.point_arrays) {
        const auto* values = std::get_if<std::vector<float>>(&array.values);
        if (values != nullptr && !std::ranges::all_of(*values, [](float value) { return std::isfinite(value); })) {
            throw SimulationError(time, body.name,
                                  fmt::format("has a {} too large to store; check the units", array.name));
        }
    }
}

} // namespace

struct Simulation::State {
    State(Scene description, const Device& device)
        : scene(std::move(description)), executor(make_executor(device)), scratch(*executor),
          reactions(scene.colliders().size()) {
        if (scene.particle_bodies().empty()) {
            throw InputError("bodies", "the scene has nothing to simulate; add a body");
        }
        for (const ColliderDef& collider : scene.colliders()) {
            colliders.emplace_back(*executor, collider.shape, collider.inside_out);
        }
        ParticlePlan plan = plan_particles(scene, colliders, scratch);
        memory = plan.memory;
        warnings = std::move(plan.warnings);
        tracers = std::move(plan.tracers);
        try {
            solver = std::make_unique<mpm::Solver>(std::move(plan.setup), scratch);
        } catch (const SimulationError& error) {
            throw InputError("bodies." + error.body(), error.what());
        }
        bind_probes();
    }

    void bind_probes() {
        solver->readout().bind(tracers, solver->grid());
        for (std::size_t p = 0; p < tracers.size(); ++p) {
            if (tracers[p].id == max_items) {
                throw InputError(
                    "probes." + scene.probes()[p].name + ".point",
                    fmt::format("it is not in body {}; give a point where the body is at the start, after its "
                                "scale, rotate and translate",
                                quote(solver->facts()[tracers[p].body].name)));
            }
        }
    }

    /// The solver, if its particles are fit to use.
    mpm::Solver& sound_solver() const {
        if (failure) {
            std::rethrow_exception(failure);
        }
        if (advancing) {
            throw InputError("keep_going",
                             "the state is in mid-step; return false, and read it after advance_to returns");
        }
        return *solver;
    }

    Scene scene;
    std::unique_ptr<Executor> executor;
    Scratch scratch;
    std::vector<PlacedShape> colliders;
    std::unique_ptr<mpm::Solver> solver;
    std::vector<mpm::Tracer> tracers;
    std::vector<Reaction> reactions;
    std::vector<std::string> warnings;
    std::size_t memory = 0;
    std::exception_ptr failure;
    bool advancing = false;
};

Simulation::Simulation(const Scene& scene, const Device& device) : state_(std::make_unique<State>(scene, device)) {}
Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::advance_to(double time, const std::function<bool()>& keep_going) {
    mpm::Solver& solver = state_->sound_solver();
    const double start = solver.time();
    if (!(time >= start && std::isfinite(time))) {
        throw InputError("advance_to", fmt::format("time only goes forward: it is {} now; asked for {}", start, time));
    }
    std::exception_ptr thrown_by_caller; // It waits until the step is whole, so that the simulation can go on later.
    const auto ask = [&] {
        try {
            return !keep_going || keep_going();
        } catch (...) {
            thrown_by_caller = std::current_exception();
            return false;
        }
    };
    state_->advancing = true;
    try {
        solver.advance_to(time, ask);
    } catch (...) {
        state_->failure = std::current_exception();
        throw;
    }
    state_->advancing = false;
    if (const double elapsed = solver.time() - start; elapsed > 0) {
        std::ranges::transform(solver.take_impulses(), state_->reactions.begin(), [&](const mpm::Impulse& impulse) {
            return Reaction{impulse.linear / elapsed, impulse.angular / elapsed};
        });
    }
    if (thrown_by_caller) {
        std::rethrow_exception(thrown_by_caller);
    }
}

double Simulation::time() const {
    return state_->solver->time();
}

Totals Simulation::totals(BodyId body) const {
    return particle_totals(state_->sound_solver(), checked(body, state_->scene.particle_bodies().size(), "body"));
}

Vec3 Simulation::displacement(ProbeId probe) const {
    const mpm::Solver& solver = state_->sound_solver();
    const mpm::Tracer& tracer = state_->tracers[checked(probe, state_->tracers.size(), "probe")];
    return solver.readout().displacements({&tracer, 1}, solver.particle_count()).front();
}

Reaction Simulation::reaction(ColliderId collider) const {
    return state_->reactions[checked(collider, state_->reactions.size(), "collider")];
}

Snapshot Simulation::snapshot() const {
    const mpm::Solver& solver = state_->sound_solver();
    const Scene& scene = state_->scene;
    Snapshot snapshot;
    snapshot.time = solver.time();
    for (std::size_t b = 0; b < solver.bodies().size(); ++b) {
        BodySnapshot& body = snapshot.bodies.emplace_back();
        body.name = solver.facts()[b].name;
        body.totals = particle_totals(solver, b);
        add_particle_arrays(solver, b, scene.def().output, body);
        require_finite(body, snapshot.time);
    }
    for (const Vec3& displacement : solver.readout().displacements(state_->tracers, solver.particle_count())) {
        snapshot.probes.push_back({scene.probes()[snapshot.probes.size()].name, displacement});
    }
    for (std::size_t c = 0; c < state_->reactions.size(); ++c) {
        snapshot.colliders.push_back({scene.colliders()[c].name, state_->reactions[c]});
    }
    return snapshot;
}

const Device& Simulation::device() const {
    return state_->executor->device();
}

Statistics Simulation::statistics() const {
    const mpm::Solver& solver = *state_->solver;
    return {.particles = solver.particle_count(),
            .steps = solver.steps(),
            .sorts = solver.sorts(),
            .step = solver.step(),
            .memory = state_->memory};
}

const std::vector<std::string>& Simulation::warnings() const {
    return state_->warnings;
}

} // namespace pl
