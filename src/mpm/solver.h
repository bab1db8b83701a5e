// The material point method: owns the particles and the grid, and steps them.
#pragma once

#include "base/function_ref.h"
#include "mpm/boundary.h"
#include "mpm/readout.h"
#include "mpm/seeding.h"
#include "mpm/sparse_grid.h"
#include "mpm/stepper.h"

namespace pl::mpm {

// These are all in the scene's units.
struct BodySetup {
    std::string name;
    Material material;
    Seeds seeds;
    Vec3 velocity, angular_velocity;
    double radius = 0; ///< No particle is further than this from the centre.
};

struct Setup {
    double cell_size = 0;
    double longest_step = HUGE_VAL;
    Keyed<Vec3> gravity;
    std::vector<BodySetup> bodies;
    std::vector<Wall> walls; ///< Their solids must outlive the solver.
    Index collider_count = 0;
};

struct BodyFacts {
    std::string name;
    double mass = 0, rest_volume = 0;
};

/// About how much of the executor's memory a body needs. Its volume and area are in cells.
double bytes_needed(double volume, double area, int particles_per_cell);

class Solver {
public:
    static constexpr std::size_t max_bodies = 1 << 16;

    /// There is at least one body, and each has a particle. Throws SimulationError if they are too far apart.
    Solver(Setup setup, Scratch& scratch);

    /// Steps until `time`, or until keep_going(), which is asked every few steps, says no. Throws SimulationError,
    /// after which the particles are of no use.
    void advance_to(double time, FunctionRef<bool()> keep_going);

    double time() const { return clock_.time; }
    std::int64_t steps() const { return clock_.steps; }
    std::int64_t sorts() const { return sorts_; }
    /// The step that it would take now.
    double step() const { return clock_.allowed_step(); }

    const std::vector<Body>& bodies() const { return bodies_; }
    const std::vector<BodyFacts>& facts() const { return facts_; }
    Index particle_count() const { return particles_->size(); }
    GridView grid() const { return grid_.view(); }
    Readout readout() const { return {Particles::of(*particles_), cell_size_, *scratch_}; }

    /// What each collider has given to the bodies since the last call, in the scene's units.
    std::vector<Impulse> take_impulses();

private:
    void add_bodies(std::span<const BodySetup> setups);
    void set_clock(const Setup& setup);
    void sort();
    int rounds_ahead() const;
    void throw_if_failed() const;

    Scratch* scratch_;
    double cell_size_;
    double unit_mass_ = 0; ///< Of a cell full of the densest material.
    Field field_;
    Subfield* particles_;
    std::vector<BodyFacts> facts_;
    std::vector<Body> bodies_;
    Buffer<Body> device_bodies_;
    SparseGrid grid_;
    Boundary boundary_;
    std::unique_ptr<Stepper> stepper_;
    Buffer<Key<Vec3>> gravity_;
    Buffer<Clock> device_clock_;
    Clock clock_; ///< As it was when last read.
    std::int64_t sorts_ = 0;
};

} // namespace pl::mpm
