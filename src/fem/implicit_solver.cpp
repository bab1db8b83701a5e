// Static and implicit time stepping: the length of each time step, and the cutback when one does not converge.
#include "fem/global_system.h"
#include "fem/solver.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::fem {
namespace {

using solve::Outcome;
using solve::Stability;

/// The largest angle, in degrees, through which any of them turns.
double turn_between(std::span<const Motion> motions, const LoadPoint& from, const LoadPoint& to) {
    double most = 0;
    for (const Motion& motion : motions) {
        const Keyed<double>& degrees = motion.rotate.degrees;
        most = max(most, abs(to.load_factor * degrees.at(to.time) - from.load_factor * degrees.at(from.time)));
    }
    return most;
}

template <class SomeLaw>
bool uses(const Body& body) {
    return std::ranges::any_of(body.numbering.groups,
                               [](const Group& group) { return std::holds_alternative<SomeLaw>(group.law); });
}

class ImplicitSolver final : public Solver {
public:
    ImplicitSolver(std::span<const BodySetup> setups, const Settings& settings, Scratch& scratch)
        : Solver(setups, settings, scratch), load_factor_(settings.has_inertia() ? 1 : 0), summaries_(setups.size()),
          impacts_(settings.impact_step) {
        for (Body& body : bodies()) {
            equilibria_.emplace_back(body, settings, [this] { on_iteration_(); });
        }
    }

    void set_obstacles(solve::Obstacles& obstacles) override {
        obstacles_ = &obstacles;
        global_.emplace(equilibria_, obstacles, *bodies().front().scratch);
    }

    WorkCounts work_counts() const override {
        WorkCounts work_counts{.steps = steps_};
        const auto add = [&](const solve::Newton& newton) {
            work_counts.newton_iterations += newton.total_iterations();
            work_counts.linear_iterations += newton.total_linear_iterations();
        };
        for (const Equilibrium& equilibrium : equilibria_) {
            add(equilibrium.newton());
        }
        if (global_) {
            add(global_->newton());
        }
        return work_counts;
    }

    void refresh_results() override {
        for (Body& body : bodies()) {
            body.move_to({time(), load_factor_});
        }
        std::ranges::for_each(equilibria_, &Equilibrium::abandon);
    }

    double step() const override { return std::ldexp(settings().longest_step, -cuts_); }

private:
    /// If a support turned much further in one step, Newton's method could find an equilibrium twisted the other way.
    static constexpr double most_degrees = 30;
    /// A collider is swept along the chords of its turn, which then miss a thousandth of the radius.
    static constexpr double most_collider_degrees = 5;
    /// A time step is halved this often before the slower line search is tried, and before giving up.
    static constexpr int cuts_before_line_search = 4, cuts_after_collapse = 7, most_cuts = 12;

    struct Interruption {};

    bool restart_point_due(const WorkCounts& since) const override {
        const double cost = std::ranges::max_element(equilibria_, {}, &Equilibrium::cache_cost)->cache_cost();
        return static_cast<double>(since.linear_iterations + since.steps) >= 20 * cost;
    }

    void drop_own_caches() override {
        std::ranges::for_each(equilibria_, &Equilibrium::drop_caches);
        if (global_) {
            global_->newton().drop_caches();
        }
    }

    void serialize_own(const Archive& archive) override {
        for (std::size_t b = 0; b < equilibria_.size(); ++b) {
            equilibria_[b].serialize(archive.within(std::to_string(b)));
        }
        archive.table("element_summaries", summaries_,
                      [](ElementSummary& summary, Columns& column) { column("least_volume", summary.least_volume); });
        archive.record("impacts", [&](Columns& column) { impacts_.describe(column); });
        archive.record("implicit", [&](Columns& column) {
            column("steps", steps_);
            column("load_factor", load_factor_);
            column("stop", stop_);
            column("span", span_);
            column("last_length", last_length_);
            column("first_length", first_length_);
            column("last_increment", last_increment_);
            column("cuts", cuts_);
            column("line_search_from", line_search_from_);
            column("easy_steps", easy_steps_);
            column("steps_before_growth", steps_before_growth_);
            column("just_grew", just_grew_);
            if (global_) {
                global_->newton().describe(column);
            }
        });
    }

    double step_toward(double stop, FunctionRef<bool()> keep_going) override {
        // A time step is interrupted only once, so that a caller who always stops early still makes progress.
        // A small body's time step is soon over, so it calls keep_going less often.
        const bool large = std::ranges::any_of(bodies(), [](const Body& body) { return body.nodes.count > 2000; });
        on_iteration_ = [keep_going, large, may_stop = !std::exchange(gave_up_, false), count = 0]() mutable {
            if ((++count % 16 == 0 || large) && may_stop && !keep_going()) {
                throw Interruption{};
            }
        };
        try {
            return take_step(stop);
        } catch (const Interruption&) {
            if (obstacles_ != nullptr) {
                obstacles_->move_to(time(), load_factor_);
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
        bool first_order = false;
        for (double limit = HUGE_VAL;;) {
            Step step = plan(stop, min(limit, impacts_.longest_step()));
            step.rate = first_order ? Rate{step.length} : step.rate;
            const auto [outcome, b] = search(step);
            if (outcome == Outcome::converged) {
                const EnergyChange change = energy_change(step);
                if (impacts_.shortens(change, step.length)) {
                    continue;
                }
                if (step.rate.carry > 0 && impacts_.gains_energy(change)) {
                    first_order = true;
                    continue;
                }
                impacts_.accept(change, global_ && obstacles_->status().touching, step.length);
                accept(step);
                return step.to.time;
            }
            // Past a collapse, further cutbacks only narrow down its load.
            if (cuts_ == most_cuts || (line_search_from_ > most_cuts && cuts_ >= cuts_after_collapse)) {
                throw SimulationError(time(), bodies()[b].name,
                                      cause(b, line_search_from_ > most_cuts ? Outcome::runs_away : outcome));
            }
            equilibria_[b].use_precise_tangent();
            limit = step.length > 0 ? step.length / 2 : limit;
            steps_before_growth_ =
                std::exchange(just_grew_, false) ? min(2 * steps_before_growth_, 16) : steps_before_growth_;
            easy_steps_ = 0;
            ++cuts_;
        }
    }

    /// It is all zero for a step that is far from any contact.
    EnergyChange energy_change(const Step& step) {
        if (step.length == 0 || !global_ || !impacts_.is_watching(obstacles_->status().touching)) {
            return {};
        }
        EnergyChange sum{.work = obstacles_->collider_work(step.rate.time, step.rate.carry),
                         .friction_work = std::isfinite(settings().impact_step) ? obstacles_->friction_work() : 0};
        for (Equilibrium& equilibrium : equilibria_) {
            sum = sum + equilibrium.energy_change();
        }
        return sum;
    }

    Step plan(double stop, double limit) {
        const bool ramping = load_factor_ < 1;
        const double from = ramping ? load_factor_ : time(), until = ramping ? 1 : stop;
        if (!ramping && std::exchange(stop_, stop) != stop) {
            span_ = stop - time();
        }
        double longest = ramping ? settings().max_load_increment : min(span_, settings().longest_step);
        const LoadPoint now{time(), load_factor_}, end{ramping ? time() : stop, 1};
        double turn = most_degrees / most_collider_degrees * turn_between(settings().collider_motions, now, end);
        for (const Body& body : bodies()) {
            turn = max(turn, turn_between(body.supports.motions(), now, end));
        }
        longest = turn > 0 ? min(longest, (until - from) * most_degrees / turn) : longest;
        longest = std::ldexp(longest, -cuts_);

        // BDF2 starts with a short step of first order, and is stable only if its steps grow slowly.
        const bool bdf2 = settings().integrator == Integrator::bdf2;
        longest = bdf2 ? min(longest, last_length_ > 0 ? 2 * last_length_ : min(longest / 8, first_length_)) : longest;
        const double count = std::ceil((until - from) / min(longest, limit) * (1 - 1e-9));
        const double to = count > 1 ? max(from + (until - from) / count, std::nextafter(from, until)) : until;
        if (!settings().has_inertia()) {
            return {.to = ramping ? LoadPoint{time(), to} : LoadPoint{to, 1},
                    .duration = ramping || !settings().meets_particles ? 0 : to - from,
                    .growth = last_increment_ > 0 ? (to - from) / last_increment_ : 0,
                    .at_key = !ramping && time_to_next_key() > 0};
        }
        const double length = to - from, growth = bdf2 && last_length_ > 0 ? length / last_length_ : 0;
        return {{to, 1}, length, {length * (1 + growth) / (1 + 2 * growth), growth * growth / (1 + 2 * growth)}};
    }

    /// How Newton's method ended and, if it failed, in which body.
    struct SearchResult {
        Outcome outcome = Outcome::converged;
        std::size_t body = 0;
    };

    /// Bodies that touch nothing are solved one by one, which is faster, and goes further where they buckle.
    SearchResult search(const Step& step) {
        together_ =
            global_ && (obstacles_->status_at_start().touching || std::ranges::any_of(bodies(), &Body::may_rest));
        for (std::size_t b = 0; b < equilibria_.size() && !together_; ++b) {
            if (const Outcome outcome = search_alone(b, step); outcome != Outcome::converged) {
                return {outcome, b};
            }
        }
        together_ = together_ || (global_ && !global_->are_apart(step));
        return together_ && global_ ? search_together(*global_, step) : SearchResult{};
    }

    SearchResult search_together(GlobalSystem& global, const Step& step) {
        Outcome outcome = global.search(step);
        // A body without supports rests on a few vertices, from which it could always tip a little.
        const bool in_doubt = step.length == 0 && !std::ranges::any_of(bodies(), &Body::floating) &&
                              !std::ranges::all_of(bodies(), &Body::small_strain);
        if (outcome == Outcome::converged && in_doubt && global.newton().iterations() > 0) {
            if (const std::optional<Outcome> perturbed = global.perturb_if_unstable()) {
                outcome = *perturbed;
                warn_of_buckling(obstacles_->describe_tightest().first, step);
            }
        }
        if (outcome != Outcome::inadmissible) {
            return {outcome, outcome == Outcome::not_converged ? obstacles_->describe_tightest().first : 0};
        }
        const auto worst = std::ranges::min_element(equilibria_, {},
                                                    [](const Equilibrium& own) { return own.summary().least_volume; });
        return {outcome, static_cast<std::size_t>(worst - equilibria_.begin())};
    }

    void warn_of_buckling(std::size_t b, const Step& step) {
        warn(bodies()[b], "buckles",
             when(step.to) + ". It may go another way in reality; a small side load would choose one");
    }

    /// Full Newton steps can also converge to a state that is inside out, or to an unstable equilibrium.
    Outcome search_alone(std::size_t b, const Step& step) {
        Equilibrium& equilibrium = equilibria_[b];
        Outcome outcome = equilibrium.solve_full_steps(step);
        if (outcome == Outcome::converged && equilibrium.summary().least_volume <= 0 &&
            summaries_[b].least_volume > 0) {
            outcome = Outcome::inadmissible;
        }
        const bool in_doubt = outcome == Outcome::converged && step.length == 0 &&
                              equilibrium.newton().iterations() > 0 && !bodies()[b].small_strain &&
                              !bodies()[b].elements.data().unsymmetric;
        const Stability stability = in_doubt ? equilibrium.stability() : Stability::stable;
        if (outcome == Outcome::converged && stability == Stability::stable) {
            return outcome;
        }
        if (cuts_ < line_search_from_) {
            return outcome == Outcome::converged ? Outcome::not_converged : outcome;
        }
        if (stability == Stability::doubtful) {
            warn(bodies()[b], "may be in an unstable equilibrium", when(step.to) + "; check it with \"bdf2\"");
            return outcome;
        }
        outcome = equilibrium.solve_line_search(step);
        if (outcome != Outcome::converged) {
            line_search_from_ =
                outcome == Outcome::runs_away ? most_cuts + 1 : min(cuts_ + cuts_before_line_search, +most_cuts);
        }
        if (outcome == Outcome::converged && stability == Stability::unstable) {
            warn_of_buckling(b, step);
        }
        return outcome;
    }

    void accept(const Step& step) {
        bool easy = true;
        for (std::size_t b = 0; b < equilibria_.size(); ++b) {
            equilibria_[b].accept();
            summaries_[b] = equilibria_[b].summary();
            warn_if_inverted(bodies()[b], summaries_[b], step.to.time);
            easy = easy && (together_ || equilibria_[b].newton().iterations() <= 8);
        }
        if (global_) {
            obstacles_->accept(step.length > 0 ? step.rate.time : 0, step.rate.carry);
            easy = easy && (!together_ || global_->newton().iterations() <= 30);
        }
        easy = easy || cuts_ > cuts_before_line_search;
        steps_before_growth_ = just_grew_ ? 1 : steps_before_growth_;
        easy_steps_ = easy ? easy_steps_ + 1 : 0;
        just_grew_ = cuts_ > 0 && easy_steps_ >= steps_before_growth_;
        cuts_ -= just_grew_ ? 1 : 0;
        line_search_from_ = cuts_ < cuts_before_line_search ? cuts_before_line_search : line_search_from_;
        last_increment_ = load_factor_ < 1 ? (step.to.load_factor < 1 ? step.to.load_factor - load_factor_ : 0)
                                           : step.to.time - time();
        load_factor_ = step.to.load_factor;
        last_length_ = step.length;
        ++steps_;
    }

    static std::string when(const LoadPoint& load_point) {
        return load_point.load_factor < 1
                   ? fmt::format("at {:.3g}% of the loads that it has from the start", 100 * load_point.load_factor)
                   : fmt::format("at time {:.6g}", load_point.time);
    }

    std::string cause(std::size_t b, Outcome outcome) {
        const ElementSummary& summary = summaries_[b];
        const std::string reached = load_factor_ < 1 ? " " + when({time(), load_factor_}) : "";
        if (outcome == Outcome::inadmissible || summary.least_volume < 0.1) {
            return fmt::format("is crushed flat{}, {}; ease the loads or motions, or refine the mesh there", reached,
                               describe_place(bodies()[b], std::isfinite(summary.least_volume) && summary.energy != 0
                                                               ? summary
                                                               : equilibria_[b].summary()));
        }
        if (together_ && obstacles_->status().touching) {
            return fmt::format("finds no equilibrium{} against {}; {}", reached, obstacles_->describe_tightest().second,
                               bodies()[b].floating
                                   ? "if it or a body on it slips or falls, add friction or a support, or use \"bdf2\""
                                   : "check that no support or collider leaves it without room");
        }
        if (settings().has_inertia()) {
            return "does not converge, even with a time step 4096 times shorter; check the units of its loads and "
                   "material, or try the \"explicit\" integrator";
        }
        return fmt::format("finds no equilibrium{}: it bursts or collapses there, or {}; check the "
                           "units of its loads, density and material, or ease the loads and motions{}",
                           reached,
                           bodies()[b].floating ? "it is not constrained, and its loads do not balance"
                                                : "a part of it is not constrained",
                           uses<detail::StVenantKirchhoffLaw>(bodies()[b])
                               ? ". The \"stvk\" model collapses when pressed to 58% of its length"
                               : "");
    }

    std::deque<Equilibrium> equilibria_;
    solve::Obstacles* obstacles_ = nullptr;
    std::optional<GlobalSystem> global_;
    bool together_ = false; ///< Whether the last time step solved the global system.
    double load_factor_;
    std::vector<ElementSummary> summaries_; ///< After the last step.
    ImpactControl impacts_;
    double stop_ = 0, span_ = 0; ///< The end and the length of the interval up to the next key or frame.
    double last_length_ = 0;     ///< Zero when BDF2 starts or restarts.
    double first_length_ = HUGE_VAL;
    double last_increment_ = 0; ///< Of the load factor or, once that is 1, of the time.
    int cuts_ = 0;
    int line_search_from_ = cuts_before_line_search; ///< Raised when a line search fails, which is slow.
    /// A cutback is undone after `steps_before_growth_` easy steps, which doubles each time that the longer step then
    /// fails.
    int easy_steps_ = 0, steps_before_growth_ = 1;
    bool just_grew_ = false;
    std::int64_t steps_ = 0;
    std::function<void()> on_iteration_;
    bool gave_up_ = false;
};

} // namespace

std::unique_ptr<Solver> make_implicit_solver(std::span<const BodySetup> bodies, const Settings& settings,
                                             Scratch& scratch) {
    return std::make_unique<ImplicitSolver>(bodies, settings, scratch);
}

} // namespace pl::fem
