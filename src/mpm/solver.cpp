#include "mpm/solver.h"

#include "mpm/cpu/kernels.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::mpm {
namespace {

/// A material whose signal speed has grown this many times over is taken to be torn. Going on would take for ever.
constexpr double max_stiffening = 300;

} // namespace

double bytes_needed(double volume, double area, int particles_per_cell) {
    constexpr double particle_bytes = 140, sorting_bytes = 34;
    constexpr double bin_bytes = sizeof(Tile) + 1.5 * block_nodes * (sizeof(Node) + sizeof(Index));
    const double bins = (volume + 2 * area) / block_nodes + 8; // A surface cuts through bins, which stay part empty.
    return (particle_bytes + sorting_bytes) * volume * particles_per_cell + bin_bytes * bins;
}

Solver::Solver(Setup setup, Scratch& scratch)
    : scratch_(&scratch), cell_size_(setup.cell_size), field_(scratch.executor()),
      particles_(&Particles::declare(field_)), device_bodies_(scratch.executor()), grid_(field_, scratch.executor()),
      boundary_(scratch.executor(), setup.walls, setup.collider_count, setup.cell_size),
      stepper_(make_stepper(scratch.executor())), gravity_(scratch.executor()), device_clock_(scratch.executor()) {
    add_bodies(setup.bodies);
    setup.bodies.clear(); // The seeds make room for the sort.
    set_clock(setup);
    sort();
}

void Solver::add_bodies(std::span<const BodySetup> setups) {
    double densest = 0;
    Index count = 0;
    for (const BodySetup& setup : setups) {
        densest = max(densest, density_of(setup.material));
        count += setup.seeds.places.size();
    }
    unit_mass_ = densest * cell_size_ * cell_size_ * cell_size_;
    particles_->resize(count);

    Index first = 0;
    for (const BodySetup& setup : setups) {
        const Index own = setup.seeds.places.size();
        const double density = density_of(setup.material);
        const double rate = std::pow(signal_speed(setup.material) / cell_size_, 2);
        const double speed = (length(setup.velocity) + length(setup.angular_velocity) * setup.radius) / cell_size_;
        clock_.latest = merge(clock_.latest, {static_cast<float>(rate), static_cast<float>(speed * speed)});
        place_particles(setup.seeds, Particles::of(*particles_), first, static_cast<std::uint16_t>(bodies_.size()),
                        setup.velocity / cell_size_, setup.angular_velocity);
        const double volume = setup.seeds.volume * cell_size_ * cell_size_ * cell_size_;
        facts_.push_back({setup.name, density * volume, volume});
        bodies_.push_back({.law = law_of(setup.material),
                           .mass = static_cast<float>(density / densest * setup.seeds.volume / own),
                           .stress_to_force = static_cast<float>(1 / (density * cell_size_ * cell_size_)),
                           .max_rate = static_cast<float>(max_stiffening * max_stiffening * rate),
                           .first = first,
                           .count = own});
        first += own;
    }
    device_bodies_.upload(bodies_);
}

void Solver::set_clock(const Setup& setup) {
    std::vector<Key<Vec3>> keys = setup.gravity.keys();
    for (Key<Vec3>& key : keys) {
        key.value = key.value / cell_size_;
        clock_.strongest_gravity = max(clock_.strongest_gravity, length(key.value));
    }
    gravity_.upload(keys);
    clock_.gravity = gravity_.data();
    clock_.gravity_keys = keys.size();
    clock_.longest_step = setup.longest_step;
    // A weight of 2^-26 is below a float's rounding. The second bound is 64 units of the GPU's fixed point.
    clock_.pass.least_mass = max(0x1p-26F * std::ranges::min(bodies_, {}, &Body::mass).mass, 0x1p-44F);
    device_clock_.upload(std::span(&clock_, 1));
}

void Solver::sort() {
    if (const auto stray = grid_.rebuild(*particles_, static_cast<Index>(bodies_.size()), *scratch_)) {
        throw SimulationError(clock_.time, facts_[*stray].name,
                              "is too many cells from the origin, or from other material, for one grid to hold; keep "
                              "the bodies closer, or use a larger mpm.cell");
    }
    boundary_.attach(grid_.view(), *scratch_);
    stepper_->attach(grid_.view());
    clock_.crowded = false;
    clock_.latest.reach = tile_reach - 1;
    ++sorts_;
}

/// A guess at the rounds until the end or the next sort. Too few cost a read-back; too many, some idle launches.
int Solver::rounds_ahead() const {
    const double travel = step() * sqrt(double{clock_.latest.speed});
    const double until_sort = travel > 0 ? (tile_reach - clock_.latest.reach) / travel : HUGE_VAL;
    return static_cast<int>(std::clamp(min(clock_.steps_left(), until_sort) + 1, 2.0, 1e6));
}

void Solver::advance_to(double time, FunctionRef<bool()> keep_going) {
    Executor& executor = scratch_->executor();
    for (bool going = true; going && clock_.time < time;) {
        if (clock_.crowded) {
            sort();
        }
        start_clock(executor, device_clock_.data(), time);
        clock_.end = time;
        const Round round{device_clock_.data(), Particles::of(*particles_), device_bodies_.data(), grid_.view(),
                          boundary_.view()};
        do {
            stepper_->run(round, going ? rounds_ahead() : 2);
            clock_ = executor.read(device_clock_.data());
            if (going && !keep_going()) {
                going = false;
                pause_clock(executor, device_clock_.data());
            }
        } while (!clock_.pass.idle());
        throw_if_failed();
    }
}

void Solver::throw_if_failed() const {
    if (const Index code = clock_.latest.failure; code != no_failure) {
        throw SimulationError(clock_.time, facts_[code / failure_kinds].name,
                              fmt::format("was {}: the load or the impact is too strong for its material; check the "
                                          "units, or make the material stiffer",
                                          code % failure_kinds == crushed ? "crushed flat or turned inside out"
                                                                          : "stretched until it tore"));
    }
    if (clock_.stalled) {
        std::vector<double> speeds;
        speeds.reserve(bodies_.size());
        for (const Body& body : bodies_) {
            speeds.push_back(readout().means(body).squared_speed);
        }
        throw SimulationError(
            clock_.time, facts_[std::ranges::max_element(speeds) - speeds.begin()].name,
            fmt::format("allows a step of only {:.3g}, which would never reach time {:.6g}; check the "
                        "units of its material and of the speeds",
                        step(), clock_.end));
    }
}

std::vector<Impulse> Solver::take_impulses() {
    std::vector<Impulse> impulses = boundary_.take_impulses();
    for (Impulse& impulse : impulses) {
        impulse = {unit_mass_ * cell_size_ * impulse.linear, unit_mass_ * cell_size_ * cell_size_ * impulse.angular};
    }
    return impulses;
}

} // namespace pl::mpm
