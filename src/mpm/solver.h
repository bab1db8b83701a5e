// The material point method: owns the particles and the grid, and steps them.
#pragma once

#include "math/key_times.h"
#include "mpm/boundary/boundary.h"
#include "mpm/grid/sparse_grid.h"
#include "mpm/lagrangian/lagrangian_forces.h"
#include "mpm/multifield/multi_field_contact.h"
#include "mpm/particles/body_table.h"
#include "mpm/particles/readout.h"
#include "mpm/sources/emitters.h"
#include "mpm/stepper.h"
#include "pliant/base/function_ref.h"

#include <functional>

namespace pl::mpm {

constexpr double particle_bytes = 189;

/// About how much of the executor's memory a body needs. Its volume and area are in cells.
double bytes_needed(double particles, double volume, double area);

class Solver {
public:
    static constexpr std::size_t max_bodies = 1 << 16;

    /// There is a body or an emitter, and each body has a particle. Throws SimulationError if they are too far apart.
    Solver(Setup setup, Scratch& scratch);

    /// Steps until `time`, or until keep_going(), which is asked every few steps, says no. Throws SimulationError,
    /// after which the particles are of no use.
    void advance_to(double time, FunctionRef<bool()> keep_going);

    /// Steps until `time` or the next key time, whichever comes first, so that a coupling step ends at each key too.
    /// Returns false if keep_going() said no, or if a proxy surface has passed its limit and so ended it early.
    bool step_to(double time, FunctionRef<bool()> keep_going);
    /// The time of the next frame, for which the pressures of liquids are smoothed.
    void expect_frame(double time) { control_.frame_time = time; }
    /// After step_to, adds the particles that emitters owe, and removes those that are in sinks.
    void synchronise();

    /// Time steps end at these times, until the next call, as well as at the keys of the setup.
    void set_steered_keys(std::vector<double> times) { key_times_.set_steered(std::move(times)); }

    /// Supports are numbered after the colliders.
    void set_motion(std::size_t collider, const Motion& motion) {
        control_.needs_sort |= boundary_.set_motion(collider, motion);
    }
    void set_load(std::size_t load, const LoadSetup& curves) { boundary_.set_load(load, curves); }

    /// An acceleration, in the scene's units: see Thrust.
    void set_thrust(Index body, const Vec3& from, const Vec3& to, double start, double end);

    /// From now on `step_to` stops at restart points, to call this: see sim/restart_points.h.
    void enable_restart_points(std::function<void()> on_restart_point) {
        on_restart_point_ = std::move(on_restart_point);
    }
    void drop_caches();
    void serialize(const Archive& archive);

    double time() const { return control_.time; }
    std::int64_t steps() const { return control_.steps; }
    std::int64_t sorts() const { return sorts_; }
    /// The time step that it would take now.
    double step() const { return control_.allowed_step(); }

    /// Of the fastest material, in cells.
    double speed() const { return max(sqrt(double{control_.latest.speed}), control_.jet_speed); }

    // The grid's units.
    double cell_size() const { return cell_size_; }
    double unit_mass() const { return body_table_.unit_mass; }

    /// Their vertices may be given new velocities and masses between calls of step_to.
    const ProxySurfaces& proxies() const { return boundary_.proxies(); }
    void expect_proxy_speed(double cells) { control_.proxy_speed = static_cast<float>(cells); }
    /// See ProxySurfaces::set_velocity_change_limit.
    void limit_proxy_velocity_change(double cells) { boundary_.proxies().set_velocity_change_limit(cells); }
    std::optional<ProxySurfaces::Penetration> find_penetration() const {
        return proxies().find_penetration(particles(), particle_count(), boundary_.view(), *scratch_);
    }

    /// The setup's bodies, and then those of its emitters.
    const std::vector<Body>& bodies() const { return body_table_.bodies; }
    const std::vector<BodyInfo>& info() const { return body_table_.info; }
    Index particle_count() const { return particles_->size(); }
    GridView grid() const { return grid_.view(); }
    Particles particles() const { return Particles::of(*particles_); }
    Strides attribute(std::size_t index) const { return Particles::attribute_of(*particles_, index); }
    Readout readout() const { return {particles(), cell_size_, fixed_population_, *scratch_}; }
    /// Whether a body has a law of small strains, and has turned or stretched too far for it.
    bool exceeds_small_strain(Index body) const;

    /// The colliders that have crushed material. Proxy surfaces are numbered after them and the supports.
    std::vector<Index> crushing() const { return boundary_.crushing(); }
    /// What each collider and support has given to the bodies since the last call, in the scene's units, and then each
    /// proxy surface to each body.
    std::vector<Impulse> take_impulses();
    /// Likewise between bodies: see MultiFieldContact::take_impulses.
    std::vector<MultiFieldContact::Exchange> take_exchanges();
    /// The mass that each sink has removed.
    const std::vector<double>& drained() const { return drained_; }

private:
    void init_control(const Setup& setup);
    void start_stressed(std::size_t body, const InitialStressField& stress);
    void bind_patches(const Setup& setup);
    void serialize_control(const Archive& archive);
    void drain();
    void emit();
    bool renew_sides();
    void sort();
    StepContext context() const;
    bool owes_particles() const;
    int steps_ahead() const;
    bool run(double until, FunctionRef<bool()> keep_going);
    /// Stopping costs most of a step.
    int restart_steps() const { return particle_count() > 200'000 ? 64 : 256; }
    int look_steps() const;
    std::int64_t next_stop() const;
    void correct_particles(const StepContext& context);
    void renew_formulations(bool fits);
    bool looks_for_stretch() const;
    void throw_if_failed() const;

    Scratch* scratch_;
    double cell_size_;
    Keyed<Vec3> gravity_;
    double strongest_gravity_ = 0;
    BodyTable body_table_;
    KeyTimes key_times_;
    bool fixed_population_; ///< No particle comes or goes.
    Field field_;
    Subfield* particles_;
    Buffer<Body> device_bodies_;
    SparseGrid grid_;
    Boundary boundary_;
    MultiFieldContact multi_field_;
    LagrangianForces lagrangian_;
    Emitters emitters_;
    std::unique_ptr<Stepper> stepper_;
    Buffer<Key<Vec3>> gravity_keys_;
    Buffer<StepControl> device_control_;
    StepControl control_; ///< As it was when last read.
    std::vector<double> drained_;
    Index next_id_ = 0;
    std::int64_t sorts_ = 0;
    bool has_sides_ = false; ///< Whether any particle has a Side.
    std::function<void()> on_restart_point_;
};

} // namespace pl::mpm
