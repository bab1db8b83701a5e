#include "fem/solver.h"

#include "base/text.h"
#include "fem/readout.h"
#include "material/small_strain.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::fem {
namespace {

std::vector<double> key_times_of(std::span<const BodySetup> bodies, const Settings& settings) {
    std::vector<double> times;
    const double step = settings.longest_step;
    const auto add = [&](const auto& keyed) {
        add_key_times(keyed, times);
        // An implicit step takes the load at its end. So even with the user's time step, a pulse that is shorter than
        // that needs several.
        if (settings.automatic_step) {
            add_times_between_keys(keyed, step, HUGE_VAL, times);
        } else if (settings.has_inertia() && !settings.is_explicit() && may_be_pulse(keyed)) {
            add_times_between_keys(keyed, step, (1 - 1e-9) * step, times);
        }
    };
    add(settings.gravity);
    for (const Motion& motion : settings.collider_motions) {
        add(motion.rotate.degrees);
        add(motion.translate);
    }
    for (const BodySetup& body : bodies) {
        for (const SupportSetup& support : body.supports) {
            add(support.motion.rotate.degrees);
            add(support.motion.translate);
        }
        for (const LoadSetup& load : body.loads) {
            add(load.curves.pressure);
            add(load.curves.traction);
            add(load.curves.force);
            add(load.curves.torque);
        }
        for (const Material& material : body.materials) {
            if (const auto* formula = std::get_if<Hyperelastic>(&material)) {
                std::ranges::for_each(formula->coefficients, [&](const auto& named) { add(named.second); });
            }
        }
    }
    return times;
}

} // namespace

double bytes_needed(double elements, int order, const Settings& settings, bool loaded, bool plastic) {
    const double points = point_count(order), nodes = order == 1 ? 0.25 : 1.7;
    double bytes = 100 + 32 * node_count(order) + (plastic ? 328 : 152) * points + 200 * nodes;
    bytes += 204 + 8 * node_count(order) + 52 * nodes; // To recover the stress.
    if (!settings.is_explicit()) {
        bytes += 432 * points + 500 * nodes + 1100 +
                 (settings.has_inertia() || settings.meets_particles ? 8 * packed(node_count(order), 0) : 0);
        bytes += plastic ? 180 * points : 0;
        bytes +=
            loaded || plastic ? 912 * nodes : 0; // They may make the tangent unsymmetric, and Krylov's memory long.
    }
    return elements * (bytes + (settings.damping.stiffness > 0 ? 144 * points : 0));
}

std::string describe_place(const Body& body, const ElementSummary& summary) {
    const Vec3 place = body.place_of(summary.least_volume_slot);
    return fmt::format("near [{:.4g}, {:.4g}, {:.4g}] of its rest shape", place.x, place.y, place.z);
}

Solver::Solver(std::span<const BodySetup> bodies, const Settings& settings, Scratch& scratch)
    : settings_(settings), key_times_(key_times_of(bodies, settings)) {
    for (const BodySetup& body : bodies) {
        bodies_.emplace_back(body, settings, scratches_.emplace_back(scratch.executor()));
        reactions_.emplace_back();
    }
}

void Solver::advance_to(double time, FunctionRef<bool()> keep_going) {
    bool wanted = true;
    const auto still_wanted = [&] { return wanted = wanted && keep_going(); };
    while (time_ < time) {
        time_ = step_toward(key_times_.next_stop(time_, time), still_wanted);
        const WorkCounts now = work_counts();
        sample_forces(now.steps);
        check_small_strains();
        if (on_step_) {
            on_step_();
        }
        const WorkCounts since{now.steps - at_restart_point_.steps, 0,
                               now.linear_iterations - at_restart_point_.linear_iterations};
        if (on_restart_point_ && wanted && time_ < time && restart_point_due(since)) {
            on_restart_point_();
        }
        if (time_ < time && !still_wanted()) {
            break;
        }
    }
    synchronise();
}

void Solver::check_small_strains() {
    for (const Body& body : bodies_) {
        if (greatest_small_strain(body) > small_strain_limit) {
            warn(body, "turns or stretches too far for the \"linear\" model",
                 fmt::format("by time {:.6g}, so its results are not real; use \"neo_hookean\" or \"corotated\"",
                             time_));
        }
    }
}

/// A node that lands gives up its momentum at once. So a force is taken over several explicit steps, and over no less
/// time than a wave needs to cross an element.
void Solver::sample_forces(std::int64_t steps) {
    if (!settings_.has_inertia() || steps < sampled_steps_ + (settings_.is_explicit() ? 8 : 1) ||
        time_ < sampled_time_ + settings_.crossing_time) {
        return;
    }
    for (Body& body : bodies_) {
        body.supports.sample_forces(sampled_time_, time_);
    }
    if (on_sample_) {
        on_sample_(sampled_time_, time_);
    }
    sampled_steps_ = steps;
    sampled_time_ = time_;
}

void Solver::update_reactions(double elapsed) {
    for (std::size_t b = 0; b < bodies_.size(); ++b) {
        Body& body = bodies_[b];
        const double duration = settings_.has_inertia() ? elapsed : std::exchange(body.time_under_particles, 0);
        if (duration == 0) {
            reactions_[b] = {body.supports.impulses(), std::vector<Vec3>(body.supports.motions().size())};
            continue;
        }
        std::tie(reactions_[b].means, reactions_[b].peaks) = body.supports.take_impulses();
        std::ranges::for_each(reactions_[b].means, [&](Wrench& impulse) { impulse = (1 / duration) * impulse; });
    }
}

double Solver::time_to_next_key() const {
    return key_times_.contains(time_) ? key_times_.time_to_next(time_) : 0;
}

void Solver::warn(const Body& body, const std::string& kind, const std::string& rest) {
    if (warned_.insert(body.name + " " + kind).second) {
        warnings_.push_back(fmt::format("body {} {} {}", quote(body.name), kind, rest));
    }
}

void Solver::warn_if_inverted(const Body& body, const ElementSummary& summary, double time) {
    if (summary.least_volume <= 0) {
        warn(body, "has elements that are inside out",
             fmt::format("at time {:.6g}, {}. Its model allows that, but the stresses there are not real", time,
                         describe_place(body, summary)));
    }
}

void Solver::drop_caches() {
    at_restart_point_ = work_counts();
    drop_own_caches();
}

void Solver::serialize(const Archive& archive) {
    archive.record("step_control", [&](Columns& column) { column("time", time_); });
    archive.record("peak_times", [&](Columns& column) {
        column("steps", sampled_steps_);
        column("time", sampled_time_);
    });
    std::vector<std::string> warned(warned_.begin(), warned_.end());
    archive.texts("warned", warned);
    warned_.insert(warned.begin(), warned.end());
    for (std::size_t b = 0; b < bodies_.size(); ++b) {
        bodies_[b].serialize(archive.within(std::to_string(b)));
    }
    serialize_own(archive);
    for (Body& body : bodies_) {
        for (Group& group : body.numbering.groups) {
            set_time(group.law, time_);
        }
    }
    at_restart_point_ = work_counts();
}

} // namespace pl::fem
