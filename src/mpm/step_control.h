// Time-step control. It lives in the executor's memory and is updated there, so a GPU takes many time steps, each of
// its own length, without waiting for the host.
//
// A pass does: grid to particles (which ends one time step), particles to grid (which begins the next), the grid
// update, contact, and StepControl::advance.
// A run of n time steps takes n + 1 passes: the first has no step to end, and the last has none to begin.
#pragma once

#include "math/steady_step.h"
#include "mpm/grid/blocks.h"
#include "pliant/keyed.h"

namespace pl::mpm {

/// What the transfers of one time step do besides the usual.
struct TransferKind {
    bool smooths = false; ///< They average pressures over the nodes, in place of dilations.
    /// A field of liquids alone takes its share of FLIP as that share of whole steps. The others cost a third less.
    bool liquid_flips = false;

    /// FLIP, F-bar and smoothing need a second set of nodes: see GridView.
    PL_HD bool scatters_forces(const Body& body) const { return body.has_forces || smooths || liquid_flips; }
};

/// The parameters of one pass.
struct PassParameters {
    float previous_dt = 0;      ///< The length of the step that the gather ends, or 0.
    float next_dt = 0;          ///< The length of the step that the scatter begins, or 0.
    Vec3f gravity_kick;         ///< The velocity that gravity adds in that step.
    Vec3f thrust_kick;          ///< And that a body's thrust adds. It is set for each bin.
    float speed_limit = 1;      ///< One cell in a stable step: the scale of the GPU's fixed-point momentum.
    float least_mass = 0;       ///< A lighter node is empty. Its velocity would be rounding error.
    float collider_travel = 0;  ///< No collider has moved further than this in the step that ends.
    float collider_reach = 0;   ///< Nor will move further than this in the step that begins.
    float undamped = 1;         ///< The share of its velocity that a particle keeps in that step.
    float warm_start = 1;       ///< That step's contact impulses are guessed to be this many times the last ones.
    bool keeps_impulses = true; ///< Whether they then take the place of the last ones.
    bool has_members = false;   ///< Whether Lagrangian forces act. It is set for each bin.
    TransferKind previous, next;

    PL_HD bool idle() const { return previous_dt == 0 && next_dt == 0; }
};

/// Why a body cannot go on. Above these in a failure code is the body's number, so the lowest body is reported.
enum Failure : Index { crushed, torn, failure_kinds };
constexpr Index no_failure = UINT32_MAX;

/// The extremes of one pass. They are never negative, so their bits order as they do and atomics can merge them.
struct Extremes {
    float rate = 0;           ///< The largest squared signal speed of a particle.
    float speed = 0;          ///< The largest squared speed of a node.
    float reach = 0;          ///< The furthest that a particle is from its tile's centre.
    float particle_speed = 0; ///< The largest squared speed of a particle.
    Index failure = no_failure;
};

PL_HD Extremes merge(const Extremes& a, const Extremes& b) {
    return {max(a.rate, b.rate), max(a.speed, b.speed), max(a.reach, b.reach), max(a.particle_speed, b.particle_speed),
            min(a.failure, b.failure)};
}

struct StepControl {
    /// The CFL number. A lone particle, the worst case, is stable while a wave crosses less than a cell in a step.
    static constexpr double signal_cells = 0.7;
    /// Material moves no more than this in a step, so that a step cannot turn it inside out.
    static constexpr double travel_cells = 0.4;
    /// A run that would need more steps than this has gone wrong.
    static constexpr double max_steps = 1e12;
    /// Colliders may move this far before the bins must look again for those that are near.
    static constexpr double collider_margin = 2;
    /// The peaks of forces are those of their means over this many steps.
    static constexpr int peak_steps = 8;
    /// Once in this many steps, pressures are smoothed and particles in sinks are removed.
    static constexpr int periodic_work_steps = 64;
    /// With a liquid they are smoothed sooner, and at a frame too unless that was done in the last few steps.
    static constexpr int liquid_smoothing_steps = 32, least_smoothing_steps = 8;
    /// Particles are shifted before a sort, if this many steps have passed. A liquid waits no longer than the second.
    static constexpr int least_shift_steps = 32, most_shift_steps = 128;
    /// See compatibility.h. It is a multiple of the steps between restart points.
    static constexpr int compatibility_steps = 512;
    /// A solid with few particles to a cell would tear unless it were looked at this often: see formulations.h.
    static constexpr int sparse_look_steps = 16;

    PassParameters pass;
    Extremes seen;   ///< Being gathered in this pass.
    Extremes latest; ///< From the last one, but its `speed` is the one that limits the time step.
    double time = 0, end = 0;
    double step = 0;         ///< The one that is under way.
    double impulse_step = 0; ///< The one whose contact impulses are kept.
    std::int64_t steps = 0;
    std::int64_t stop_step = -1; ///< A run ends after this step, if not before.
    bool needs_sort = true;      ///< Particles may leave their tiles in the next step: they must be sorted first.
    bool stalled = false;        ///< The stable step has become too short ever to reach the end.
    bool pausing = false;        ///< End the run with the step that is under way.
    bool caught = false;         ///< A sink has caught a particle since the last sort.
    double sort_time = HUGE_VAL; ///< When particles are to be added or removed.
    double collider_speed = 0, collider_travel = 0; ///< The latter since the last sort.
    double shift_time = 0;                          ///< When particles were last shifted.
    std::int64_t shift_step = 0;                    ///< And after which step.
    std::int64_t smoothing_step = 0;                ///< The last in which pressures were smoothed.
    double frame_time = HUGE_VAL;
    float liquid_flip_time = 1e-37F; ///< See Body::flip_time.
    double flip_owed = 0;            ///< See TransferKind.
    bool has_liquid = false;
    /// How much further material may go before the sides of its particles must be found again.
    double side_travel = HUGE_VAL;
    float proxy_speed = 0, proxy_speed_seen = 0; ///< The latter is being gathered in this pass.
    double jet_speed = 0;                        ///< Of the particles that are yet to be poured.

    SteadyStep steady;
    double longest_step = HUGE_VAL;
    double strongest_gravity = 0, damping = 0;
    const Key<Vec3>* gravity = nullptr;
    std::size_t gravity_keys = 0;

    PL_HD double max_collider_speed() const { return max(collider_speed, double{proxy_speed}); }

    PL_HD double stable_step() const {
        return 1 / (sqrt(double{latest.rate}) / signal_cells +
                    (max(sqrt(double{latest.speed}), jet_speed) + max_collider_speed()) / travel_cells +
                    sqrt(strongest_gravity / travel_cells));
    }

    PL_HD double allowed_step() const { return min(steady.within(stable_step()), longest_step); }
    PL_HD double steps_left() const { return std::ceil((end - time) / allowed_step() * (1 - 1e-9)); }

    PL_HD TransferKind choose_transfers(bool ends_frame) {
        const int liquid_steps = ends_frame ? int{least_smoothing_steps} : int{liquid_smoothing_steps};
        flip_owed += Body::flip_share(pass.next_dt, liquid_flip_time);
        const TransferKind kind{steps + 1 - smoothing_step >= (has_liquid ? liquid_steps : int{periodic_work_steps}),
                                flip_owed >= 1};
        smoothing_step = kind.smooths ? steps + 1 : smoothing_step;
        flip_owed -= kind.liquid_flips ? 1 : 0;
        return kind;
    }

    /// Chooses the next time step, so that equal ones would land on `end`.
    PL_HD void begin_step() {
        steady.observe(stable_step());
        const double count = steps_left();
        stalled = !(count < max_steps) || (count > 1 && time + allowed_step() / 4 == time);
        if (stalled) {
            return;
        }
        // The impulses of one very short step are mostly what the solver had left over, and are no guide to the next.
        const bool kept_last = step == impulse_step;
        step = (end - time) / count;
        pass.warm_start = static_cast<float>(min(step / (impulse_step + 1e-300), 4.0));
        pass.keeps_impulses = step > impulse_step / 4 || !kept_last;
        impulse_step = pass.keeps_impulses ? step : impulse_step;
        pass.next_dt = max(static_cast<float>(step), 1e-37F); // Zero would mean that no step begins.
        pass.speed_limit = static_cast<float>(1 / stable_step());
        pass.gravity_kick = cast<float>(step * interpolate(gravity, gravity_keys, time + step / 2));
        pass.collider_reach = static_cast<float>(step * max_collider_speed());
        pass.next = choose_transfers(count <= 1 && end == frame_time);
        pass.undamped = static_cast<float>(max(1 - step * damping, 0.0));
    }

    /// Starts a run of steps towards `end`, which is later than `time`.
    PL_HD void start() {
        needs_sort = pausing = false;
        begin_step();
    }

    PL_HD void advance() {
        if (pass.idle()) {
            return;
        }
        const bool stepped = pass.next_dt != 0;
        const float node_speed = seen.speed;
        latest = seen;
        seen = {};
        // The stress at a free surface makes light nodes far faster than any particle, which barely feels them. So the
        // particles' speed counts, a time step late, and a quarter of the nodes' in case it rises suddenly.
        latest.speed = max(latest.particle_speed, node_speed / 16);
        side_travel -= pass.previous_dt * sqrt(latest.particle_speed);
        proxy_speed = stepped ? proxy_speed_seen : proxy_speed;
        proxy_speed_seen = 0;
        pass.previous_dt = latest.failure == no_failure ? pass.next_dt : 0;
        pass.undamped = 1;
        pass.previous = pass.next;
        pass.next_dt = 0;
        pass.collider_travel = static_cast<float>(pass.previous_dt * max_collider_speed());
        if (pass.previous_dt == 0) {
            return;
        }
        time = end - time < 1.5 * step ? end : time + step;
        ++steps;
        collider_travel += pass.collider_travel;
        side_travel -= pass.collider_travel;
        const float most_travel = pass.previous_dt * sqrt(node_speed);
        sort_time = caught ? min(sort_time, time + periodic_work_steps * step) : sort_time;
        // A collider may add to a particle's travel: by its own motion, and by pushing the particle out.
        needs_sort = latest.reach + most_travel + 2 * pass.collider_travel > tile_reach - 0.05F ||
                     collider_travel > collider_margin - travel_cells || time >= sort_time ||
                     side_travel < most_travel || (has_liquid && steps >= shift_step + most_shift_steps);
        if (time < end && !needs_sort && !pausing && steps != stop_step) {
            begin_step();
        }
    }
};

} // namespace pl::mpm
