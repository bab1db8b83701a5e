// Static and implicit time stepping: the length of each time step, and the cutback when one does not converge.
#include "dynamics/time_stepper.h"
#include "pliant/error.h"

#include <algorithm>

namespace pl::dynamics {
namespace {

class ImplicitStepper final : public TimeStepper {
public:
    ImplicitStepper(System& system, const Settings& settings, std::vector<double> key_times)
        : TimeStepper(system, settings, std::move(key_times)), load_factor_(settings.has_inertia() ? 1 : 0),
          impacts_(settings.impact_step) {}

    void refresh_results() override { system().refresh({time(), load_factor_}); }
    double step() const override { return std::ldexp(settings().longest_step, -cuts_.count); }

private:
    /// BDF2 would carry the jump in velocity at an inelastic impact on into a bounce, for this many steps.
    static constexpr int steps_after_impact = 2;

    struct Interruption {};

    std::int64_t steps() const override { return steps_; }

    bool restart_point_due(const WorkCounts& since) const override {
        const double cost = std::ranges::max(system().subsystems(), {}, &Subsystem::cache_cost)->cache_cost();
        return static_cast<double>(since.linear_iterations + since.steps) >= 20 * cost;
    }

    void serialize_own(const Archive& archive) override {
        archive.record("impacts", [&](Columns& column) { impacts_.describe(column); });
        if (settings().inelastic_impacts) {
            archive.record("inelastic_impacts", [&](Columns& column) { column("steps_left", first_order_steps_); });
        }
        archive.record("implicit", [&](Columns& column) {
            column("steps", steps_);
            column("load_factor", load_factor_);
            column("stop", stop_);
            column("span", span_);
            column("last_length", last_length_);
            column("first_length", first_length_);
            column("last_increment", last_increment_);
            column("cuts", cuts_.count);
            column("line_search_from", cuts_.line_search_from);
            column("easy_steps", easy_steps_);
            column("steps_before_growth", steps_before_growth_);
            column("just_grew", just_grew_);
            system().describe(column);
        });
    }

    double step_toward(double stop, FunctionRef<bool()> keep_going) override {
        // A time step is interrupted only once, so that a caller who always stops early still makes progress.
        // A small system's time step is soon over, so it calls keep_going less often.
        system().monitor().on_iteration = [keep_going, large = system().point_count() > 2000,
                                           may_stop = !std::exchange(gave_up_, false), count = 0]() mutable {
            if ((++count % 16 == 0 || large) && may_stop && !keep_going()) {
                throw Interruption{};
            }
        };
        try {
            return take_step(stop);
        } catch (const Interruption&) {
            for (Term* term : system().terms()) {
                term->begin({{time(), load_factor_}});
            }
            refresh_results();
            gave_up_ = true;
            return time();
        }
    }

    double take_step(double stop) {
        // A load's slope jumps at a key, so BDF2 restarts there, unless the next key is only a few steps away.
        if (last_length_ > 0 && time_to_next_key() > 4 * last_length_) {
            first_length_ = std::exchange(last_length_, 0) / 2;
        }
        bool first_order = first_order_steps_ > 0;
        for (double limit = HUGE_VAL;;) {
            Step step = plan(stop, min(limit, impacts_.longest_step()));
            step.rate = first_order ? Rate{step.length} : step.rate;
            const Result result = system().solve(step, cuts_);
            if (!result.converged()) {
                cut_back(result);
                limit = step.length > 0 ? step.length / 2 : limit;
                continue;
            }
            const bool inelastic = settings().inelastic_impacts && step.length > 0 && system().has_inelastic_impact();
            const EnergyChange change = energy_change(step);
            if (!inelastic && first_order_steps_ == 0 && impacts_.shortens(change, step.length)) {
                continue;
            }
            if (step.rate.carry > 0 && (inelastic || impacts_.gains_energy(change))) {
                first_order = true;
                continue;
            }
            impacts_.accept(change, system().is_touching(), step.length);
            first_order_steps_ = inelastic ? steps_after_impact : max(first_order_steps_ - 1, 0);
            accept(step, result.iterations);
            return step.to.time;
        }
    }

    void cut_back(Result failure) {
        // Past a collapse, further cutbacks only narrow down its load.
        const bool collapsed = cuts_.line_search_from > Cutbacks::most;
        if (cuts_.count == Cutbacks::most || (collapsed && cuts_.count >= Cutbacks::after_collapse)) {
            failure.outcome = collapsed ? Outcome::runs_away : failure.outcome;
            throw SimulationError(time(), system().name_of(failure.body),
                                  system().cause_of(failure, {time(), load_factor_}));
        }
        const auto [owner, body] = system().owner_of(failure.body);
        owner->note_failure(body);
        steps_before_growth_ =
            std::exchange(just_grew_, false) ? min(2 * steps_before_growth_, 16) : steps_before_growth_;
        easy_steps_ = 0;
        ++cuts_.count;
    }

    /// It is all zero for a step that is far from any contact.
    EnergyChange energy_change(const Step& step) {
        return step.length > 0 && impacts_.is_watching(system().is_touching()) ? system().energy_change(step)
                                                                               : EnergyChange{};
    }

    Step plan(double stop, double limit) {
        const bool ramping = load_factor_ < 1;
        const double from = ramping ? load_factor_ : time(), until = ramping ? 1 : stop;
        if (!ramping && std::exchange(stop_, stop) != stop) {
            span_ = stop - time();
        }
        double longest = ramping ? settings().max_load_increment : min(span_, settings().longest_step);
        const double share = system().longest_share({time(), load_factor_}, {ramping ? time() : stop, 1});
        longest = std::ldexp(min(longest, (until - from) * share), -cuts_.count);

        // BDF2 starts with a short step of first order, and is stable only if its steps grow slowly.
        const bool bdf2 = settings().integrator == Integrator::bdf2;
        longest = bdf2 ? min(longest, last_length_ > 0 ? 2 * last_length_ : min(longest / 8, first_length_)) : longest;
        const double count = std::ceil((until - from) / min(longest, limit) * (1 - 1e-9));
        const double to = count > 1 ? max(from + (until - from) / count, std::nextafter(from, until)) : until;
        if (!settings().has_inertia()) {
            return {.to = ramping ? LoadPoint{time(), to} : LoadPoint{to, 1},
                    .duration = ramping || !settings().meets_particles ? 0 : to - from,
                    .growth = last_increment_ > 0 ? (to - from) / last_increment_ : 0,
                    .cutbacks = cuts_.count,
                    .at_key = !ramping && time_to_next_key() > 0};
        }
        const double length = to - from, growth = bdf2 && last_length_ > 0 ? length / last_length_ : 0;
        return {{to, 1}, length, {length * (1 + growth) / (1 + 2 * growth), growth * growth / (1 + 2 * growth)}};
    }

    void accept(const Step& step, int iterations) {
        system().accept(step);
        const bool easy =
            iterations <= (system().solved_together() ? 30 : 8) || cuts_.count > Cutbacks::before_line_search;
        steps_before_growth_ = just_grew_ ? 1 : steps_before_growth_;
        easy_steps_ = easy ? easy_steps_ + 1 : 0;
        just_grew_ = cuts_.count > 0 && easy_steps_ >= steps_before_growth_;
        cuts_.count -= just_grew_ ? 1 : 0;
        if (cuts_.count < Cutbacks::before_line_search) {
            cuts_.line_search_from = Cutbacks::before_line_search;
        }
        last_increment_ = load_factor_ < 1 ? (step.to.load_factor < 1 ? step.to.load_factor - load_factor_ : 0)
                                           : step.to.time - time();
        load_factor_ = step.to.load_factor;
        last_length_ = step.length;
        ++steps_;
    }

    double load_factor_;
    ImpactControl impacts_;
    double stop_ = 0, span_ = 0; ///< The end and the length of the interval up to the next key or frame.
    double last_length_ = 0;     ///< Zero when BDF2 starts or restarts.
    double first_length_ = HUGE_VAL;
    double last_increment_ = 0; ///< Of the load factor or, once that is 1, of the time.
    Cutbacks cuts_;
    /// A cutback is undone after `steps_before_growth_` easy steps, which doubles each time that the longer step then
    /// fails.
    int easy_steps_ = 0, steps_before_growth_ = 1;
    bool just_grew_ = false;
    int first_order_steps_ = 0; ///< Those that are still to be taken by backward Euler.
    std::int64_t steps_ = 0;
    bool gave_up_ = false;
};

} // namespace

std::unique_ptr<TimeStepper> make_implicit_stepper(System& system, const Settings& settings,
                                                   std::vector<double> key_times) {
    return std::make_unique<ImplicitStepper>(system, settings, std::move(key_times));
}

} // namespace pl::dynamics
