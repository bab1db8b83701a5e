#include "mpm/solver.h"

#include "mpm/census.h"
#include "mpm/cpu/kernels.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::mpm {

double bytes_needed(double particles, double volume, double area) {
    constexpr double sorting_bytes = 28;
    constexpr double bin_bytes = sizeof(Tile) + 1.5 * block_nodes * sizeof(Node);
    const double bins = (volume + 2 * area) / block_nodes + 8; // A surface cuts through bins, which stay part empty.
    return (particle_bytes + sorting_bytes) * particles + bin_bytes * bins + sizeof(BlockHolds) * area / 8;
}

Solver::Solver(Setup setup, Scratch& scratch)
    : scratch_(&scratch), cell_size_(setup.cell_size), gravity_(setup.gravity), roster_(setup, scratch.executor()),
      fixed_cast_(setup.emitters.empty() && setup.sinks.empty()), field_(scratch.executor()),
      particles_(&Particles::declare(field_, setup.attributes)), device_bodies_(scratch.executor(), roster_.bodies),
      grid_(field_, scratch.executor()), boundary_(scratch.executor(), setup, sqrt(double{roster_.highest_rate})),
      meetings_(scratch.executor(), roster_.firmness, setup.friction, roster_.bodies.size(),
                sqrt(double{roster_.highest_rate})),
      emitters_(scratch.executor(), roster_.nozzles, setup.seed), stepper_(make_stepper(scratch.executor())),
      gravity_keys_(scratch.executor()), device_clock_(scratch.executor(), 1), drained_(setup.sinks.size()),
      next_id_(bodies().back().first + bodies().back().count) {
    scratch.release(); // What seeding borrowed makes room for the particles.
    particles_->resize(next_id_);
    for (std::size_t b = 0; b < setup.bodies.size(); ++b) {
        const BodySetup& body = setup.bodies[b];
        place_particles(body.seeds, Particles::of(*particles_), bodies()[b].first, static_cast<std::uint16_t>(b),
                        body.velocity / cell_size_, body.angular_velocity);
    }
    set_clock(setup);
    setup.bodies.clear(); // The seeds make room for the sort.
    sort();
    clock_.wall_speed = boundary_.steer(0).speed;
}

void Solver::set_clock(const Setup& setup) {
    std::vector<Key<Vec3>> keys = gravity_.keys();
    for (Key<Vec3>& key : keys) {
        key.value = key.value / cell_size_;
        clock_.strongest_gravity = max(clock_.strongest_gravity, length(key.value));
    }
    strongest_gravity_ = clock_.strongest_gravity;
    gravity_keys_.upload(keys);
    clock_.gravity = gravity_keys_.data();
    clock_.gravity_keys = keys.size();
    clock_.longest_step = setup.longest_step;
    clock_.latest.rate = roster_.highest_rate;
    for (const BodySetup& body : setup.bodies) {
        const double speed = (length(body.velocity) + length(body.angular_velocity) * body.radius) / cell_size_;
        clock_.latest.speed = max(clock_.latest.speed, static_cast<float>(speed * speed));
    }
    // A weight of 2^-26 is below a float's rounding. The second bound is 64 units of the GPU's fixed point.
    clock_.pass.least_mass = max(0x1p-26F * std::ranges::min(bodies(), {}, &Body::mass).mass, 0x1p-44F);
}

void Solver::set_thrust(Index body, const Vec3& from, const Vec3& to, double start, double end) {
    roster_.bodies[body].thrust = {cast<float>(from / cell_size_), cast<float>(to / cell_size_), start, end};
    device_bodies_.upload(roster_.bodies);
    float strongest = 0;
    for (const Body& own : bodies()) {
        strongest = max(strongest, max(length(own.thrust.from), length(own.thrust.to)));
    }
    clock_.strongest_gravity = strongest_gravity_ + strongest;
}

void Solver::drain() {
    for (const auto [sink, body] : remove_caught(*particles_, *scratch_)) {
        drained_[sink] += facts()[body].mass / facts()[body].particles;
    }
    clock_.caught = false;
}

void Solver::emit() {
    boundary_.steer(clock_.time);
    for (std::size_t n = 0; n < emitters_.nozzles().size(); ++n) {
        const Nozzle& nozzle = emitters_.nozzles()[n];
        const double owed = emitters_.owed(n, clock_.time);
        if (next_id_ + owed > UINT32_MAX || particles_->size() + owed > 0.9 * max_items) {
            throw SimulationError(clock_.time, facts()[nozzle.body].name,
                                  "has poured more particles than can be numbered; stop it sooner, or use a larger "
                                  "mpm.cell");
        }
        if (owed > 0) {
            clock_.latest.speed = max(clock_.latest.speed, static_cast<float>(dot(nozzle.velocity, nozzle.velocity)));
            emitters_.add(n, clock_.time, gravity_.at(clock_.time) / cell_size_, boundary_.view(), next_id_,
                          *particles_);
            next_id_ += static_cast<Index>(owed);
            clock_.latest.rate = max(clock_.latest.rate, bodies()[nozzle.body].rest_rate);
        }
    }
    clock_.jet_speed = emitters_.speed();
    clock_.sort_time = emitters_.next_batch(clock_.time, clock_.strongest_gravity);
}

void Solver::sort() {
    if (clock_.caught) {
        drain();
    }
    emit();
    if (particles_->size() > 0) {
        if (const auto stray = grid_.rebuild(*particles_, device_bodies_, *scratch_)) {
            throw SimulationError(clock_.time, facts()[*stray].name,
                                  "is too many cells from the origin, or from other material, for one grid to hold; "
                                  "keep the bodies closer, or use a larger mpm.cell");
        }
        boundary_.attach(grid_.view(), grid_.bounds(), clock_.time, *scratch_);
        meetings_.attach(grid_.view(), *scratch_);
        stepper_->attach(grid_.view());
        ++sorts_;
    }
    if (!fixed_cast_) {
        find_ranges(*particles_, device_bodies_);
        roster_.bodies = device_bodies_.download();
    }
    clock_.crowded = false;
    clock_.wall_travel = 0;
    clock_.latest.reach = tile_reach - 1;
}

/// Whether some particles should be here and are not, or the reverse.
bool Solver::is_unsettled() const {
    for (std::size_t n = 0; n < emitters_.nozzles().size(); ++n) {
        if (emitters_.owed(n, clock_.time) > 0) {
            return true;
        }
    }
    return clock_.caught;
}

/// A guess at the rounds until the end or the next sort. Too few cost a read-back; too many, some idle launches.
int Solver::rounds_ahead() const {
    const double until_sort = min(min((tile_reach - clock_.latest.reach) / (sqrt(double{clock_.latest.speed}) + 1e-30),
                                      (Clock::wall_margin - clock_.wall_travel) / (clock_.fastest_wall() + 1e-30)),
                                  clock_.sort_time - clock_.time);
    return static_cast<int>(std::clamp(min(clock_.steps_left(), until_sort / step()) + 1, 2.0, 1e6));
}

/// One run of steps. Returns false if it was told to stop.
bool Solver::run(double until, FunctionRef<bool()> keep_going) {
    Executor& executor = scratch_->executor();
    const Course course = boundary_.steer(clock_.time);
    if (course.speed < clock_.wall_speed / 2) { // After a sudden move, the step need not creep back.
        clock_.steady = {};
    }
    clock_.wall_speed = course.speed;
    clock_.end = min(until, course.end);
    const std::int64_t apart = particle_count() > 200'000 ? 64 : 256; // Stopping costs most of a step.
    clock_.halt = on_waypoint_ ? (clock_.steps / apart + 1) * apart : -1;
    const Round round{device_clock_.data(), Particles::of(*particles_), device_bodies_.data(),
                      grid_.view(),         boundary_.view(),           meetings_.view(),
                      roster_.has_liquid,   roster_.has_soil,           roster_.has_formula};
    start_clock(executor, round, clock_);
    bool going = true;
    do {
        stepper_->run(round, skins(), going ? rounds_ahead() : 2);
        clock_ = executor.read(device_clock_.data());
        if (going && !keep_going()) {
            going = false;
            pause_clock(executor, device_clock_.data());
        }
    } while (!clock_.pass.idle());
    throw_if_failed();
    return going;
}

void Solver::advance_to(double time, FunctionRef<bool()> keep_going) {
    step_to(time, keep_going);
    settle();
}

void Solver::step_to(double time, FunctionRef<bool()> keep_going) {
    for (bool going = true; going && clock_.time < time;) {
        if (clock_.crowded) {
            sort();
        }
        if (particles_->size() > 0) {
            going = run(time, keep_going);
            if (clock_.steps == clock_.halt && clock_.time < time) {
                on_waypoint_();
            }
        } else {
            skins().drift(min(time, clock_.sort_time) - clock_.time);
            clock_.time = min(time, clock_.sort_time);
            clock_.crowded = true;
        }
    }
}

void Solver::settle() {
    if (is_unsettled()) {
        sort();
    }
    for (Body& body : roster_.bodies) {
        set_time(body.law, clock_.time);
    }
}

void Solver::throw_if_failed() const {
    if (const Index code = clock_.latest.failure; code != no_failure) {
        throw SimulationError(clock_.time, facts()[code / failure_kinds].name,
                              fmt::format("was {}: the load or the impact is too strong for its material; check the "
                                          "units, or make the material stiffer",
                                          code % failure_kinds == crushed ? "crushed flat or turned inside out"
                                                                          : "stretched until it tore"));
    }
    if (clock_.stalled) {
        std::vector<double> speeds;
        speeds.reserve(bodies().size());
        for (const Body& body : bodies()) {
            speeds.push_back(readout().means(body).squared_speed);
        }
        throw SimulationError(
            clock_.time, facts()[std::ranges::max_element(speeds) - speeds.begin()].name,
            fmt::format("allows a step of only {:.3g}, which would never reach time {:.6g}; check the "
                        "units of its material and of the speeds",
                        step(), clock_.end));
    }
}

std::vector<Impulse> Solver::take_impulses() {
    std::vector<Impulse> impulses = boundary_.take_impulses();
    for (Impulse& impulse : impulses) {
        impulse = {roster_.unit_mass * cell_size_ * impulse.linear,
                   roster_.unit_mass * cell_size_ * cell_size_ * impulse.angular};
    }
    return impulses;
}

std::vector<Meetings::Exchange> Solver::take_exchanges() {
    std::vector<Meetings::Exchange> exchanges = meetings_.take_impulses();
    for (Meetings::Exchange& exchange : exchanges) {
        exchange.impulse = roster_.unit_mass * cell_size_ * exchange.impulse;
    }
    return exchanges;
}

void Solver::drop_caches() {
    boundary_.drop_caches();
    meetings_.collect();
}

void Solver::keep_clock(const Archive& archive) {
    archive.record("clock", [&](Columns& column) {
        column("time", clock_.time);
        column("step", clock_.step);
        column("steps", clock_.steps);
        column("sorts", sorts_);
        column("next_id", next_id_);
        column("release", clock_.pass.release);
        column("rate", clock_.latest.rate);
        column("speed", clock_.latest.speed);
        column("reach", clock_.latest.reach);
        column("crowded", clock_.crowded);
        column("caught", clock_.caught);
        column("sort_time", clock_.sort_time);
        column("wall_speed", clock_.wall_speed);
        column("wall_travel", clock_.wall_travel);
        column("skin_speed", clock_.skin_speed);
        column("jet_speed", clock_.jet_speed);
        column("stale_travel", clock_.stale_travel);
        clock_.steady.describe(column);
    });
}

void Solver::keep(const Archive& archive) {
    keep_clock(archive);
    archive.items("items", *particles_);
    archive.table("bodies", roster_.bodies, [](Body& body, Columns& column) {
        column("first", body.first);
        column("count", body.count);
    });
    archive.list("drained", drained_);
    emitters_.keep(archive.within("emitters"));
    meetings_.keep(archive.within("meetings"));
    if (archive.reading()) {
        for (Body& body : roster_.bodies) {
            set_time(body.law, clock_.time);
        }
        device_bodies_.upload(roster_.bodies);
    }
    if (particle_count() == 0) {
        boundary_.keep(archive.within("boundary"), nullptr, *scratch_);
        return;
    }
    grid_.keep(archive.within("grid"), device_bodies_, *scratch_);
    const GridView grid = grid_.view();
    boundary_.keep(archive.within("boundary"), &grid, *scratch_);
    if (archive.reading()) {
        meetings_.attach(grid, *scratch_);
        stepper_->attach(grid);
    }
}

} // namespace pl::mpm
