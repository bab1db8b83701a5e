#include "pliant/simulation.h"

#include "coupling/exchange.h"
#include "pliant/error.h"
#include "sim/collider_views.h"
#include "sim/particle_method.h"
#include "sim/solid_method.h"

#include <fmt/core.h>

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
void require_finite(const std::vector<DataArray>& arrays, const std::string& body, double time) {
    for (const DataArray& array : arrays) {
        const auto* values = std::get_if<std::vector<float>>(&array.values);
        if (values != nullptr && !std::ranges::all_of(*values, [](float value) { return std::isfinite(value); })) {
            throw SimulationError(time, body, fmt::format("has a {} too large to store; check the units", array.name));
        }
    }
}

} // namespace

struct Simulation::State {
    State(Scene description, const Device& device)
        : scene(std::move(description)), executor(make_executor(device)), scratch(*executor) {
        if (scene.bodies().empty()) {
            throw InputError("bodies", "the scene has nothing to simulate; add a body or an emitter");
        }
        if (!scene.solids().empty()) {
            methods.push_back(&solids.emplace(scene, scratch));
        }
        if (scene.bodies().size() > scene.solids().size()) {
            const std::vector<mpm::SkinSetup> skins = solids ? solids->skins() : std::vector<mpm::SkinSetup>{};
            methods.insert(methods.begin(), &particles.emplace(scene, skins, scratch));
        }
        if (solids && particles && scene.def().contact.enabled) {
            exchange.emplace(particles->solver(), solids->solver(), solids->plan().bodies, solids->plan().hides,
                             scratch);
        }
        clear_reactions();
        gather_warnings();
    }

    void advance_to(double time, FunctionRef<bool()> keep_going) {
        if (exchange) {
            exchange->advance_to(time, keep_going);
            return;
        }
        methods.front()->advance_to(time, keep_going);
        if (methods.size() > 1) { // The solids must come to wherever the particles have stopped.
            methods.back()->advance_to(methods.front()->time(), [] { return true; });
        }
    }

    void clear_reactions() {
        reactions = {
            std::vector<Reaction>(scene.colliders().size()), std::vector<Reaction>(scene.supports().size()), {}};
    }

    void gather_warnings() {
        for (Method* method : methods) {
            std::ranges::move(method->take_warnings(), std::back_inserter(warnings));
        }
    }

    void require_sound() const {
        if (failure) {
            std::rethrow_exception(failure);
        }
        if (advancing) {
            throw InputError("keep_going",
                             "the state is in mid-step; return false, and read it after advance_to returns");
        }
    }

    Method& method_of(BodyId body) const {
        const BodyPlace& place = scene.bodies()[checked(body, scene.bodies().size(), "body")];
        return place.method == BodyPlace::Method::fem ? *methods.back() : *methods.front();
    }

    /// Of all the probes. They are found together, once for each time.
    const std::vector<Vec3>& displacements() {
        if (probed.empty()) {
            std::vector<Vec3> found(scene.probes().size());
            for (Method* method : methods) {
                method->find_displacements(found);
            }
            probed = std::move(found);
        }
        return probed;
    }

    Scene scene;
    std::unique_ptr<Executor> executor;
    Scratch scratch;
    std::optional<SolidMethod> solids;
    std::optional<ParticleMethod> particles;
    std::vector<Method*> methods; ///< The particles' and the solids', or one of them.
    std::optional<coupling::Exchange> exchange;
    Reactions reactions;
    std::vector<Vec3> probed;
    ColliderViews collider_views;
    std::vector<std::string> warnings;
    std::exception_ptr failure;
    bool advancing = false;
};

Simulation::Simulation(const Scene& scene, const Device& device) : state_(std::make_unique<State>(scene, device)) {}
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
    state_->probed.clear();
    try {
        state_->advance_to(time, ask);
    } catch (...) {
        state_->failure = std::current_exception();
        state_->gather_warnings();
        throw;
    }
    state_->advancing = false;
    if (leader.time() > start) {
        state_->clear_reactions();
        for (Method* method : state_->methods) {
            method->find_reactions(leader.time() - start, state_->reactions);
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
    return state_->method_of(body).totals(body);
}

Vec3 Simulation::displacement(ProbeId probe) const {
    state_->require_sound();
    return state_->displacements()[checked(probe, state_->scene.probes().size(), "probe")];
}

double Simulation::drained(SinkId sink) const {
    const std::size_t index = checked(sink, state_->scene.sinks().size(), "sink");
    const std::span<const double> masses = state_->methods.front()->drained();
    return masses.empty() ? 0 : masses[index];
}

Reaction Simulation::reaction(ColliderId collider) const {
    return state_->reactions.colliders[checked(collider, state_->reactions.colliders.size(), "collider")];
}

Reaction Simulation::support_reaction(SupportId support) const {
    return state_->reactions.supports[checked(support, state_->reactions.supports.size(), "support")];
}

Vec3 Simulation::contact_force(BodyId body, BodyId other) const {
    const std::size_t count = state_->scene.bodies().size();
    const std::size_t one = checked(body, count, "body"), two = checked(other, count, "body");
    const auto found = state_->reactions.contacts.find(std::minmax(one, two));
    return found == state_->reactions.contacts.end() ? Vec3{} : one < two ? found->second : -found->second;
}

Snapshot Simulation::snapshot() const {
    state_->require_sound();
    const Scene& scene = state_->scene;
    const OutputDef& output = scene.def().output;
    Snapshot snapshot;
    snapshot.time = time();
    for (const std::string& name : scene.body_names()) {
        const BodyId id{snapshot.bodies.size()};
        BodySnapshot& body = snapshot.bodies.emplace_back();
        body.name = name;
        body.totals = totals(id);
        body.has_points = !output.fields || !output.fields->empty();
        if (body.has_points) {
            state_->method_of(id).add_arrays(id, output, body);
        }
        require_finite(body.point_arrays, body.name, snapshot.time);
        require_finite(body.element_arrays, body.name, snapshot.time);
    }
    for (const Vec3& displacement : state_->displacements()) {
        snapshot.probes.push_back({scene.probes()[snapshot.probes.size()].name, displacement});
    }
    for (const Reaction& reaction : state_->reactions.colliders) {
        snapshot.colliders.push_back({scene.colliders()[snapshot.colliders.size()].name, reaction});
    }
    for (const Reaction& reaction : state_->reactions.supports) {
        snapshot.supports.push_back({scene.supports()[snapshot.supports.size()].name, reaction});
    }
    for (const SinkDef& sink : scene.sinks()) {
        snapshot.sinks.push_back({sink.name, drained({snapshot.sinks.size()})});
    }
    for (const auto& [pair, force] : state_->reactions.contacts) {
        snapshot.contacts.push_back({scene.body_names()[pair.first], scene.body_names()[pair.second], force});
    }
    if (snapshot.bodies.front().has_points) {
        state_->collider_views.add_to(snapshot, scene);
    }
    return snapshot;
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
               sum.contact_seconds + part.contact_seconds};
    }
    return sum;
}

std::vector<double> Simulation::load_areas() const {
    return state_->methods.back()->load_areas();
}

const std::vector<std::string>& Simulation::warnings() const {
    return state_->warnings;
}

} // namespace pl
