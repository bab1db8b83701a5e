// Central differences with a lumped mass. Velocities are half a time step behind, except when results are read.
#include "base/text.h"
#include "fem/explicit/contact_impulses.h"
#include "math/steady_step.h"
#include "pliant/error.h"
#include "pliant/exec/for_each.cuh"

namespace pl::fem {
namespace {

/// Adds the forces that go with a node's mass, and gives the node its velocity and its move.
struct KickAndDrift {
    Nodes nodes;
    Vec3 gravity;
    double drag, kick, drift;
    Vec3 *force, *x;

    PL_HD void operator()(Index node) const {
        const double mass = nodes.mass.load(node);
        const Vec3 before = nodes.velocity.load(node);
        const Vec3 acceleration = (1 / mass) * force[node] + gravity - drag * before;
        const Vec3 velocity = before + kick * acceleration;
        nodes.velocity.store(node, velocity);
        if (drift == 0) {
            force[node] = mass * acceleration;
            return;
        }
        nodes.last_displacement.store(node, x[node]);
        x[node] += drift * velocity;
        nodes.displacement.store(node, x[node]);
    }
};

class ExplicitStepper final : public dynamics::TimeStepper {
public:
    ExplicitStepper(dynamics::System& system, Solids& solids, dynamics::ImpulseTerm* impulses, const Settings& settings,
                    std::vector<double> key_times)
        : TimeStepper(system, settings, std::move(key_times)), solids_(&solids) {
        for (Body& body : solids.bodies()) {
            Executor& executor = body.scratch->executor();
            Work& work = work_.emplace_back(
                Work{&body, Vector(executor, body.nodes.count), Vector(executor, body.nodes.count), Vector(executor)});
            work.x.zero();
            body.move_to({});
            find_forces(work, true);
        }
        if (impulses != nullptr) {
            impulses_.emplace(solids, *impulses);
        }
        update_stable_step(0);
        if (settings.damping.stiffness > 10 * undamped_limit_) {
            system.monitor().warn(stiffest_->name, "needs time steps over 20 times shorter",
                                  "because of fem.damping.stiffness; use mass damping, or \"bdf2\"");
        }
    }

    void refresh_results() override {
        for_each_work(
            [&](Work& work) { work.body->elements.find_forces(work.x, work.spare, Elements::Wanted::summary); });
    }
    double step() const override { return min(steady_.within(limit_), settings().longest_step); }

private:
    struct Work {
        Body* body;
        Vector x, force; ///< The force is that of the elements and the loads on faces.
        Vector spare;
        ElementSummary summary{};
        double frequency_squared = 0; ///< Of the highest mode.
    };

    void for_each_work(FunctionRef<void(Work&)> visit) {
        solids_->for_each_body([&](Index b) { visit(work_[b]); });
    }

    std::int64_t steps() const override { return steps_; }
    bool restart_point_due(const dynamics::WorkCounts& since) const override { return since.steps >= 256; }

    void serialize_own(const Archive& archive) override {
        for (std::size_t b = 0; b < work_.size(); ++b) {
            const Archive own = archive.within(std::to_string(b));
            work_[b].body->serialize(own, "force", work_[b].force);
            if (archive.reading()) {
                work_[b].body->serialize(own, "displacement", work_[b].x);
                work_[b].body->move_to({time()});
            }
        }
        archive.record("explicit", [&](Columns& column) {
            column("steps", steps_);
            column("velocity_lag", velocity_lag_);
            column("limit", limit_);
            column("steps_per_batch", steps_per_batch_);
            steady_.describe(column);
            if (impulses_) {
                impulses_->describe(column);
            }
        });
    }

    /// Takes several time steps. Only the last copies anything back from the device.
    double step_toward(double stop, FunctionRef<bool()> /*keep_going*/) override {
        double now = time();
        for (int left = steps_per_batch_; left > 0 && now < stop; --left) {
            steady_.observe(limit_);
            const double share = settings().solves_system ? system().longest_share({now}, {stop}) : HUGE_VAL;
            const double count = std::ceil((stop - now) / min(step(), share * (stop - now)) * (1 - 1e-9));
            const double next = count > 1 ? now + (stop - now) / count : stop;
            if (!(count < 1e12 && next > now)) {
                throw SimulationError(now, stiffest_->name,
                                      "is so distorted that its stable time step is too short ever to finish; ease the "
                                      "loads, or use \"bdf2\"");
            }
            for_each_work([&](Work& work) { move(work, next - now, next); });
            apply_terms(now, next);
            for_each_work([&](Work& work) {
                work.body->elements.begin_step({next - now});
                find_forces(work, left == 1 || next == stop);
                work.body->elements.end_step();
            });
            velocity_lag_ = (next - now) / 2;
            now = next;
            ++steps_;
        }
        const double before = limit_;
        update_stable_step(now);
        // A key may start something sudden.
        steps_per_batch_ = now == stop || abs(limit_ - before) > 0.02 * before ? 1 : min(2 * steps_per_batch_, 16);
        return now;
    }

    /// The force with what particles give, which changes between steps.
    static Vector& whole_force(Work& work, bool copied) {
        const bool has_particle_forces = work.body->particle_forces.size() > 0;
        if (!has_particle_forces && !copied) {
            return work.force;
        }
        linalg::combine(work.spare, 1, work.force, has_particle_forces ? 1 : 0,
                        has_particle_forces ? work.body->particle_forces : work.force);
        return work.spare;
    }

    void move(Work& work, double length, double to) {
        Body& body = *work.body;
        for_each(work.x.executor(), body.nodes.count,
                 KickAndDrift{body.nodes, body.gravity, settings().damping.mass, velocity_lag_ + length / 2, length,
                              whole_force(work, false).data(), work.x.data()});
        body.move_to({to});
        body.supports.enforce(length, work.x);
    }

    std::vector<Vector*> positions() {
        std::vector<Vector*> all;
        all.reserve(work_.size());
        for_each_work([&](Work& work) { all.push_back(&work.x); });
        return all;
    }

    void apply_terms(double now, double next) {
        const double length = next - now;
        ContactImpulses* impulses = impulses_ ? &*impulses_ : nullptr;
        if (impulses != nullptr && !impulses->apply(positions(), next, velocity_lag_ + length / 2, length)) {
            const auto [body, other] = impulses->contact().culprit().value_or(dynamics::Culprit{});
            system().monitor().warn(
                solids_->name_of(body), "is pressed into",
                other + " at time " + format_number(next) +
                    ", and explicit time steps cannot keep it out; check that it has room, or use \"bdf2\"");
        }
        if (!settings().solves_system) {
            return;
        }
        const dynamics::Step step{{next}, length, {length}};
        dynamics::Cutbacks none;
        // The step cannot be taken again. A few nodes may chatter, so it is enough that no surfaces cross.
        const dynamics::Result result = system().solve(step, none);
        if (!result.converged() &&
            (result.outcome != dynamics::Outcome::not_converged || !system().is_only_unsettled())) {
            throw SimulationError(now, system().name_of(result.body), system().cause_of(result, {now}));
        }
        system().accept(step);
        for_each_work([&](Work& work) { load_all(work.body->nodes.displacement, work.x); });
    }

    static void find_forces(Work& work, bool with_stiffness) {
        work.body->elements.find_forces(
            work.x, work.force, with_stiffness ? Elements::Wanted::summary_and_stiffness : Elements::Wanted::forces);
        work.body->loads.add_forces(work.x, work.force);
    }

    /// Checks the bodies, and finds the stable time step. Damping lags by half a step, and so shortens it.
    void update_stable_step(double now) {
        limit_ = HUGE_VAL;
        for_each_work([](Work& work) {
            work.summary = work.body->elements.summary();
            work.frequency_squared = work.body->elements.highest_frequency_squared(work.body->nodes.mass);
        });
        for (const Work& work : work_) {
            Body& body = *work.body;
            const ElementSummary& summary = work.summary;
            body.strain_energy = summary.energy;
            if (!std::isfinite(summary.energy)) {
                throw SimulationError(
                    now, body.name,
                    "is crushed flat, " + describe_place(body, summary) +
                        "; ease the loads or motions, or use \"bdf2\" or the \"stable_neo_hookean\" model");
            }
            solids_->warn_if_inverted(body, summary, now);
            const double squared = work.frequency_squared;
            const double damping = (settings().damping.mass + settings().damping.stiffness * squared) / 2;
            if (const double limit = 0.95 * 2 / (sqrt(squared + damping * damping) + damping); limit < limit_) {
                limit_ = limit;
                undamped_limit_ = 2 / sqrt(squared);
                stiffest_ = &body;
            }
        }
    }

    void synchronise() override {
        for_each_work([&](Work& work) {
            Body& body = *work.body;
            whole_force(work, true);
            for_each(work.x.executor(), body.nodes.count,
                     KickAndDrift{body.nodes, body.gravity, settings().damping.mass, velocity_lag_, 0,
                                  work.spare.data(), work.x.data()});
            body.supports.cancel_force(work.spare.data(), velocity_lag_);
        });
        velocity_lag_ = 0;
    }

    Solids* solids_;
    std::vector<Work> work_;
    std::optional<ContactImpulses> impulses_;
    double velocity_lag_ = 0; ///< How far the velocities are.
    double limit_ = HUGE_VAL, undamped_limit_ = HUGE_VAL;
    const Body* stiffest_ = &solids_->body(0);
    SteadyStep steady_;
    int steps_per_batch_ = 1;
    std::int64_t steps_ = 0;
};

} // namespace

std::unique_ptr<dynamics::TimeStepper> make_explicit_stepper(dynamics::System& system, Solids& solids,
                                                             dynamics::ImpulseTerm* impulses, const Settings& settings,
                                                             std::vector<double> key_times) {
    return std::make_unique<ExplicitStepper>(system, solids, impulses, settings, std::move(key_times));
}

} // namespace pl::fem
