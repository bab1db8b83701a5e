#include "mpm/solver.h"

#include "material/small_strain.h"
#include "mpm/boundary/surface_points.h"
#include "mpm/cpu/kernels.h"
#include "mpm/multifield/find_sides.h"
#include "mpm/particles/strain_limits.h"
#include "mpm/sources/removal.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl::mpm {
namespace {

/// The keys of the colliders are left to the Boundary. `step` is about the length of a time step.
std::vector<double> key_times_of(const Setup& setup, double step) {
    std::vector<double> times(setup.solid_key_times.begin(), setup.solid_key_times.end());
    add_key_times(setup.gravity, times);
    const auto add_parameters = [&](const Material& material) {
        if (const auto* formula = std::get_if<Hyperelastic>(&material)) {
            for (const auto& [name, value] : formula->coefficients) {
                add_key_times(value, times);
                if (may_be_pulse(value)) { // A time step takes the stress at its start, so a pulse needs several.
                    add_times_between_keys(value, step, HUGE_VAL, times);
                }
            }
        }
    };
    const auto add_strokes = [&](const auto& keyed) {
        if (keyed.keys().size() > 2) { // A time step meets a collider where it is at its start, so a tap needs several.
            add_times_between_keys(keyed, step, step, times);
        }
    };
    for (const ColliderSetup& collider : setup.colliders) {
        add_strokes(collider.motion.translate);
        add_strokes(collider.motion.rotate.degrees);
    }
    for (const BodySetup& body : setup.bodies) {
        add_parameters(body.material);
    }
    for (const EmitterSetup& emitter : setup.emitters) {
        add_parameters(emitter.material);
        times.insert(times.end(), {emitter.start, emitter.stop});
    }
    return times;
}

/// Particles that are sorted by where they will be cross both margins of their tiles before the next sort. Room is left
/// for two time steps, or that sort would be due at once. Sides expire too soon for this to gain anything.
float lead_time(const StepControl& control) {
    constexpr double most_steps = 16;
    const double speed = sqrt(double{control.latest.speed});
    const double lead = SparseGrid::longest_lead - 2 * control.step * (speed + control.max_collider_speed());
    if (control.side_travel < HUGE_VAL || !(lead > 0)) {
        return 0;
    }
    return static_cast<float>(min(lead / (speed + 1e-30), most_steps * control.step));
}

} // namespace

double bytes_needed(double particles, double volume, double area) {
    constexpr double sorting_bytes = 28;
    constexpr double bin_bytes = sizeof(Tile) + 3 * block_nodes * sizeof(Node);
    const double bins = (volume + 2 * area) / block_nodes + 8; // A surface cuts through bins, which stay part empty.
    return (particle_bytes + sorting_bytes) * particles + bin_bytes * bins +
           (sizeof(ContactPoint) * 2 * particles / max(volume, 1.0) + sizeof(Tile) / 16.0) * min(area, volume);
}

Solver::Solver(Setup setup, Scratch& scratch)
    : scratch_(&scratch), cell_size_(setup.cell_size), gravity_(setup.gravity), body_table_(setup, scratch.executor()),
      key_times_(key_times_of(
          setup, min(StepControl::signal_cells / sqrt(double{body_table_.highest_rate}), setup.longest_step))),
      fixed_population_(setup.emitters.empty() && setup.sinks.empty()), field_(scratch.executor()),
      particles_(&Particles::declare(field_, setup.attributes)), device_bodies_(scratch.executor(), body_table_.bodies),
      grid_(field_, scratch.executor()),
      boundary_(scratch.executor(), setup, sqrt(double{body_table_.highest_rate}), unit_mass()),
      multi_field_(scratch.executor(), setup, body_table_, sqrt(double{body_table_.highest_rate})),
      lagrangian_(scratch.executor()), emitters_(scratch.executor(), body_table_.nozzles, setup.seed),
      stepper_(make_stepper(scratch.executor())), gravity_keys_(scratch.executor()),
      device_control_(scratch.executor(), 1), drained_(setup.sinks.size()),
      next_id_(bodies().back().first + bodies().back().count) {
    scratch.release(); // What seeding borrowed makes room for the particles.
    particles_->resize(next_id_);
    for (std::size_t b = 0; b < setup.bodies.size(); ++b) {
        const BodySetup& body = setup.bodies[b];
        place_particles(body.seeds, Particles::of(*particles_), bodies()[b].first, static_cast<std::uint16_t>(b),
                        body.velocity / cell_size_, body.angular_velocity);
        if (body.stress.any()) {
            start_stressed(b, body.stress);
        }
    }
    init_control(setup);
    setup.bodies.clear(); // The seeds make room for the sort.
    sort();
    if (!setup.patches.empty()) {
        bind_patches(setup);
    } else if (particle_count() > 0 && renew_sides()) {
        sort();
    }
    control_.collider_speed = boundary_.place_colliders(0).speed;
}

void Solver::start_stressed(std::size_t body, const InitialStressField& stress) {
    const InitialStressFit fit =
        set_initial_stress(stress, particles(), body_table_.bodies[body], cell_size_, *scratch_);
    if (fit.strain >= 1) {
        throw SimulationError(0, info()[body].name,
                              "has an initial_stress that is greater than its stiffness; give both in the same units");
    }
    device_bodies_.upload(body_table_.bodies);
    body_table_.info[body].first_volume_ratio = readout().means(bodies()[body]).volume_ratio;
    body_table_.info[body].stress_shortfall = fit.shortfall;
}

/// Each patch becomes a surface point on the nearest particle. A sliver of a shape may have no particle near it.
void Solver::bind_patches(const Setup& setup) {
    const std::vector<SurfacePatch>& patches = setup.patches;
    std::vector<Tracer> tracers;
    tracers.reserve(patches.size());
    for (const SurfacePatch& patch : patches) {
        tracers.push_back(
            {.first_body = patch.first_body, .last_body = patch.last_body, .start = patch.anchor / cell_size_});
    }
    readout().bind(tracers, grid());
    std::vector<SurfacePoint> points;
    std::vector<Tracer> tied;
    for (std::size_t p = 0; p < patches.size(); ++p) {
        if (tracers[p].id == max_items) {
            throw SimulationError(0, info()[patches[p].first_body].name,
                                  "has no particle within two cells of part of the surface that a support, a tie or a "
                                  "load acts on; use a smaller mpm.cell");
        }
        if (patches[p].axes != Vec3f{} && setup.colliders[patches[p].part].proxy != max_items) {
            tied.push_back(tracers[p]);
        }
        if (!patches[p].is_held) {
            continue;
        }
        const Vec3f area = cast<float>(patches[p].area / (cell_size_ * cell_size_));
        points.push_back({.id = tracers[p].id,
                          .part = patches[p].part,
                          .axes = patches[p].axes,
                          .start = patches[p].center / cell_size_,
                          .rest_area = length(area),
                          .foot = cast<float>(tracers[p].lever + (patches[p].center - patches[p].anchor) / cell_size_),
                          .lever = cast<float>(tracers[p].lever + patches[p].lever / cell_size_),
                          .area = area,
                          .impulse = {}});
    }
    if (!tied.empty()) {
        readout().follow(tied, particle_count());
        std::set<Index> places;
        std::ranges::transform(tied, std::inserter(places, places.end()), &Tracer::place);
        mark_tied(scratch_->executor(), particles(), std::vector(places.begin(), places.end()));
    }
    boundary_.set_surface_points(merge_supports(points));
    sort();
}

void Solver::init_control(const Setup& setup) {
    std::vector<Key<Vec3>> keys = gravity_.keys();
    for (Key<Vec3>& key : keys) {
        key.value = key.value / cell_size_;
        control_.strongest_gravity = max(control_.strongest_gravity, length(key.value));
    }
    strongest_gravity_ = control_.strongest_gravity;
    gravity_keys_.upload(keys);
    control_.gravity = gravity_keys_.data();
    control_.gravity_keys = keys.size();
    control_.longest_step = setup.longest_step;
    control_.damping = setup.damping;
    control_.latest.rate = body_table_.highest_rate;
    for (const Body& body : bodies()) {
        control_.liquid_flip_time = body.has_forces ? control_.liquid_flip_time : body.flip_time;
    }
    for (const BodySetup& body : setup.bodies) {
        const double speed = (length(body.velocity) + length(body.angular_velocity) * body.radius) / cell_size_;
        control_.latest.speed = max(control_.latest.speed, static_cast<float>(speed * speed));
    }
    // A weight of 2^-26 is below a float's rounding. The second bound is 64 units of the GPU's fixed point.
    control_.pass.least_mass = max(0x1p-26F * std::ranges::min(bodies(), {}, &Body::mass).mass, 0x1p-44F);
}

void Solver::set_thrust(Index body, const Vec3& from, const Vec3& to, double start, double end) {
    body_table_.bodies[body].thrust = {cast<float>(from / cell_size_), cast<float>(to / cell_size_), start, end};
    device_bodies_.upload(body_table_.bodies);
    float strongest = 0;
    for (const Body& own : bodies()) {
        strongest = max(strongest, max(length(own.thrust.from), length(own.thrust.to)));
    }
    control_.strongest_gravity = strongest_gravity_ + strongest;
}

void Solver::drain() {
    for (const auto [sink, body] : remove_in_sinks(*particles_, *scratch_)) {
        drained_[sink] += info()[body].mass / info()[body].particles;
    }
    control_.caught = false;
}

void Solver::emit() {
    boundary_.place_colliders(control_.time);
    for (std::size_t n = 0; n < emitters_.nozzles().size(); ++n) {
        const Nozzle& nozzle = emitters_.nozzles()[n];
        const double pending = emitters_.pending(n, control_.time);
        if (next_id_ + pending > UINT32_MAX || particles_->size() + pending > 0.9 * max_items) {
            throw SimulationError(control_.time, info()[nozzle.body].name,
                                  "has poured more particles than can be numbered; stop it sooner, or use a larger "
                                  "mpm.cell");
        }
        if (pending > 0) {
            control_.latest.speed =
                max(control_.latest.speed, static_cast<float>(dot(nozzle.velocity, nozzle.velocity)));
            emitters_.add(n, control_.time, gravity_.at(control_.time) / cell_size_, boundary_.view(), next_id_,
                          bodies()[nozzle.body].holds_together(), *particles_);
            next_id_ += static_cast<Index>(pending);
            control_.latest.rate = max(control_.latest.rate, bodies()[nozzle.body].rest_rate);
        }
    }
    control_.jet_speed = emitters_.speed();
    control_.sort_time = emitters_.next_batch(control_.time, control_.strongest_gravity);
}

/// From the grid of the last sort. Returns whether any particle has one.
bool Solver::renew_sides() {
    boundary_.place_colliders(control_.time);
    const FoundSides found = find_sides(context(), bodies(), particle_count(), has_sides_, *scratch_);
    control_.side_travel = found.expire ? side_life : HUGE_VAL;
    has_sides_ = found.any;
    return has_sides_;
}

void Solver::sort() {
    if (sorts_ > 0 && particle_count() > 0) {
        renew_sides();
    }
    if (control_.caught) {
        drain();
    }
    emit();
    if (particles_->size() > 0) {
        if (const auto stray = grid_.rebuild(*particles_, device_bodies_, has_sides_, lead_time(control_), *scratch_)) {
            throw SimulationError(control_.time, info()[*stray].name,
                                  "is too many cells from the origin, or from other material, for one grid to hold; "
                                  "keep the bodies closer, or use a larger mpm.cell");
        }
        boundary_.attach(*particles_, grid_.view(), grid_.bounds(), control_.time, *scratch_);
        multi_field_.attach(grid_.view(), has_sides_, *scratch_);
        multi_field_.find_jumps(context(), bodies(), *scratch_);
        stepper_->attach(grid_.view(), boundary_.view().contacts);
        ++sorts_;
    }
    lagrangian_.attach(context(), particle_count(), *scratch_);
    if (!fixed_population_) {
        find_ranges(*particles_, device_bodies_);
        body_table_.bodies = device_bodies_.download();
    }
    control_.needs_sort = false;
    control_.collider_travel = 0;
    control_.latest.reach = tile_reach - 1;
}

/// Whether an emitter has poured particles that are not yet added.
bool Solver::owes_particles() const {
    for (std::size_t n = 0; n < emitters_.nozzles().size(); ++n) {
        if (emitters_.pending(n, control_.time) > 0) {
            return true;
        }
    }
    return false;
}

/// An estimate of the passes until the end or the next sort. Too few cost a read-back; too many, some idle launches.
int Solver::steps_ahead() const {
    const double until_sort =
        min(min((tile_reach - control_.latest.reach) / (sqrt(double{control_.latest.speed}) + 1e-30),
                (StepControl::collider_margin - control_.collider_travel) / (control_.max_collider_speed() + 1e-30)),
            control_.sort_time - control_.time);
    const double until_sides = control_.side_travel / (speed() + control_.max_collider_speed() + 1e-30);
    const double until_shift =
        control_.has_liquid ? static_cast<double>(control_.shift_step + StepControl::most_shift_steps - control_.steps)
                            : HUGE_VAL;
    const double until_stop =
        control_.stop_step >= 0 ? static_cast<double>(control_.stop_step - control_.steps) : HUGE_VAL;
    const double steps =
        std::min({control_.steps_left(), until_shift, until_stop, min(until_sort, until_sides) / step()});
    return static_cast<int>(std::clamp(steps + 1, 2.0, 1e6));
}

StepContext Solver::context() const {
    return {device_control_.data(), particles(),         device_bodies_.data(), grid_.view(),
            boundary_.view(),       multi_field_.view(), lagrangian_.view(),    body_table_.has_formula};
}

/// One run of time steps with no sort. Returns false if it was told to stop, or a proxy surface paused it.
bool Solver::run(double until, FunctionRef<bool()> keep_going) {
    Executor& executor = scratch_->executor();
    const SpeedBound bound = boundary_.place_colliders(control_.time);
    if (bound.speed < control_.collider_speed / 2) { // After a sudden move, the time step may grow back at once.
        control_.steady = {};
    }
    control_.collider_speed = bound.speed;
    control_.has_liquid =
        std::ranges::any_of(bodies(), [](const Body& body) { return is_liquid(body.law) && body.count > 0; });
    control_.end = min(until, bound.end);
    control_.stop_step = next_stop();
    const StepContext context = this->context();
    stepper_->start(executor, context, control_);
    bool going = true;
    do {
        stepper_->run(context, proxies(), lagrangian_, going ? steps_ahead() : 2);
        control_ = executor.read(device_control_.data());
        if (going && !keep_going()) {
            going = false;
            pause_steps(executor, device_control_.data());
        }
    } while (!control_.pass.idle());
    throw_if_failed();
    correct_particles(context);
    return going && !control_.pausing;
}

void Solver::advance_to(double time, FunctionRef<bool()> keep_going) {
    expect_frame(time);
    for (bool going = true; going && control_.time < time;) {
        going = step_to(time, keep_going);
    }
    synchronise();
}

bool Solver::step_to(double time, FunctionRef<bool()> keep_going) {
    bool going = true;
    for (bool at_key = false; going && !at_key && control_.time < time;) {
        if (control_.needs_sort) {
            sort();
        }
        const double stop = key_times_.next_stop(control_.time, time);
        const bool empty = particles_->size() == 0;
        if (empty) {
            proxies().drift(min(stop, control_.sort_time) - control_.time);
            control_.time = min(stop, control_.sort_time);
        } else {
            going = run(stop, keep_going);
        }
        at_key = key_times_.contains(control_.time);
        // New particles are placed as if gravity had been constant since their birth, so none may wait past a key.
        control_.needs_sort |= empty || (at_key && owes_particles());
        if (on_restart_point_ && !empty && control_.steps == control_.stop_step &&
            control_.steps % restart_steps() == 0 && control_.time < time) {
            on_restart_point_();
        }
    }
    return going;
}

void Solver::synchronise() {
    if (owes_particles() || control_.caught) {
        sort();
    }
    for (Body& body : body_table_.bodies) {
        set_time(body.law, control_.time);
    }
}

bool Solver::exceeds_small_strain(Index body) const {
    return greatest_small_strain(particles(), bodies()[body], *scratch_) > small_strain_limit;
}

void Solver::throw_if_failed() const {
    if (const Index code = control_.latest.failure; code != no_failure) {
        throw SimulationError(control_.time, info()[code / failure_kinds].name,
                              fmt::format("was {}: the load or the impact is too strong for its material; check the "
                                          "units, or make the material stiffer",
                                          code % failure_kinds == crushed ? "crushed flat or turned inside out"
                                                                          : "stretched until it tore"));
    }
    if (control_.stalled) {
        std::vector<double> speeds;
        speeds.reserve(bodies().size());
        for (const Body& body : bodies()) {
            speeds.push_back(readout().means(body).squared_speed);
        }
        throw SimulationError(
            control_.time, info()[std::ranges::max_element(speeds) - speeds.begin()].name,
            fmt::format("allows a time step of only {:.3g}, which would never reach time {:.6g}; check the "
                        "units of its material and of the speeds",
                        step(), control_.end));
    }
}

std::vector<Impulse> Solver::take_impulses() {
    std::vector<Impulse> impulses = boundary_.take_impulses();
    for (Impulse& impulse : impulses) {
        impulse = {body_table_.unit_mass * cell_size_ * impulse.linear,
                   body_table_.unit_mass * cell_size_ * cell_size_ * impulse.angular,
                   body_table_.unit_mass * cell_size_ * impulse.peak_force};
    }
    return impulses;
}

std::vector<MultiFieldContact::Exchange> Solver::take_exchanges() {
    std::vector<MultiFieldContact::Exchange> exchanges = multi_field_.take_impulses();
    for (MultiFieldContact::Exchange& exchange : exchanges) {
        exchange.impulse = body_table_.unit_mass * cell_size_ * exchange.impulse;
        exchange.peak_force = body_table_.unit_mass * cell_size_ * exchange.peak_force;
    }
    return exchanges;
}

void Solver::drop_caches() {
    boundary_.collect();
    multi_field_.collect();
}

void Solver::serialize_control(const Archive& archive) {
    archive.record("step_control", [&](Columns& column) {
        column("time", control_.time);
        column("step", control_.step);
        column("impulse_step", control_.impulse_step);
        column("shift_time", control_.shift_time);
        column("shift_step", control_.shift_step);
        column("smoothing_step", control_.smoothing_step);
        column("flip_owed", control_.flip_owed);
        column("side_travel", control_.side_travel);
        column("has_sides", has_sides_);
        column("steps", control_.steps);
        column("sorts", sorts_);
        column("next_id", next_id_);
        column("rate", control_.latest.rate);
        column("speed", control_.latest.speed);
        column("reach", control_.latest.reach);
        column("needs_sort", control_.needs_sort);
        column("caught", control_.caught);
        column("sort_time", control_.sort_time);
        column("collider_speed", control_.collider_speed);
        column("collider_travel", control_.collider_travel);
        column("proxy_speed", control_.proxy_speed);
        column("jet_speed", control_.jet_speed);
        control_.steady.describe(column);
    });
}

void Solver::serialize(const Archive& archive) {
    serialize_control(archive);
    const Buffer<Capsule> seeded =
        archive.reading() ? take_capsules(*particles_) : Buffer<Capsule>(scratch_->executor());
    archive.items("items", *particles_);
    archive.table("bodies", body_table_.bodies, [](Body& body, Columns& column) {
        column("first", body.first);
        column("count", body.count);
    });
    archive.list("drained", drained_);
    emitters_.serialize(archive.within("emitters"));
    multi_field_.serialize(archive.within("multi_field"));
    if (archive.reading()) {
        for (Body& body : body_table_.bodies) {
            set_time(body.law, control_.time);
        }
        device_bodies_.upload(body_table_.bodies);
        device_control_.upload({&control_, 1}); // Lagrangian forces read its time before a run starts.
    }
    if (particle_count() == 0) {
        lagrangian_.serialize(archive.within("lagrangian"), context(), 0, *scratch_);
        boundary_.serialize(archive.within("boundary"), *particles_, nullptr, *scratch_);
        return;
    }
    grid_.serialize(archive.within("grid"), device_bodies_, *scratch_);
    const GridView grid = grid_.view();
    if (!boundary_.serialize(archive.within("boundary"), *particles_, &grid, *scratch_)) {
        restore_capsules(seeded, device_bodies_, *particles_);
        boundary_.attach(*particles_, grid, grid_.bounds(), control_.time, *scratch_);
        control_.shift_time = control_.time;
        control_.needs_sort = true;
    }
    if (archive.reading()) {
        multi_field_.attach(grid, has_sides_, *scratch_);
        stepper_->attach(grid, boundary_.view().contacts);
    }
    lagrangian_.serialize(archive.within("lagrangian"), context(), particle_count(), *scratch_);
}

} // namespace pl::mpm
