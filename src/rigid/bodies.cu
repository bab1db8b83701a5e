#include "rigid/bodies.h"

#include "pliant/exec/reduce.cuh"
#include "rigid/passes.h"

#include <numbers>

namespace pl::rigid {
namespace {

/// In one Newton iteration.
constexpr double most_radians_of_increment = 0.5;
/// Each body's residual is judged by its own forces, or by this share of the greatest on any body.
constexpr double least_force_share = 1e-3;

/// A residual over its tolerance: that of a body whose forces miss by 30%.
constexpr double far_from_equilibrium = 3e4;

/// The rate at which a body uses up the turn that one time step may have.
struct TurnRate {
    BodiesView view;

    PL_HD double operator()(Index b) const {
        return length(view.states[b].velocity.angular) / view.bodies[b].most_radians;
    }
};

struct TurnOfIncrement {
    const Body* bodies;
    const Vec3* increment;

    PL_HD double operator()(Index b) const { return length(increment[2 * b + 1]) / bodies[b].size; }
};

/// The kinetic energies before and after the step, and the loads' work by the trapezoidal rule.
struct Energies {
    BodiesView view;

    PL_HD Vec3 operator()(Index b) const {
        const State &start = view.states[b], &end = view.trials[b];
        const Wrench load = 0.5 * (start.load + end.load);
        return {kinetic_energy(start), kinetic_energy(end),
                dot(load.linear, end.move.linear) + dot(load.angular, end.move.angular)};
    }
};

struct ReadPoint {
    BodiesView view;
    Vec3 *displacements, *velocities;

    PL_HD void operator()(Index p) const {
        const BodyPoint& point = view.points[p];
        const State& state = view.states[point.body];
        const Vec3 swing = state.pose.orientation.change() * point.arm;
        displacements[p] = state.pose.displacement + swing;
        velocities[p] = state.velocity.linear + cross(state.velocity.angular, point.arm + swing);
    }
};

struct SumParticleForces {
    BodiesView view;
    const Vec3* forces;
    Wrench* sums;

    PL_HD void operator()(Index b) const {
        sums[b] = PointForces(view, b, view.states[b].pose.orientation.change(), forces).wrench;
    }
};

void describe_state(State& state, Columns& column) {
    column("displacement", state.pose.displacement);
    column("orientation_w", state.pose.orientation.w);
    column("orientation_v", state.pose.orientation.v);
    column("velocity", state.velocity.linear);
    column("angular_velocity", state.velocity.angular);
    column("move", state.move.linear);
    column("turn", state.move.angular);
    column("momentum", state.momentum.linear);
    column("angular_momentum", state.momentum.angular);
    column("momentum_change", state.momentum_change.linear);
    column("angular_momentum_change", state.momentum_change.angular);
    column("force", state.load.linear);
    column("torque", state.load.angular);
    column("particle_impulse", state.particle_impulse.linear);
    column("particle_moment", state.particle_impulse.angular);
}

} // namespace

Bodies::Bodies(const Setup& setup, const dynamics::Settings& settings, Scratch& scratch)
    : scratch_(&scratch), settings_(settings), typical_force_(setup.typical_force), bodies_(executor()),
      states_(executor()), trials_(executor()), evaluations_(executor(), std::vector<Evaluation>(setup.bodies.size())),
      points_(executor()), carried_(executor()), points_of_(executor()),
      summed_loads_(executor(), std::vector<Load>(setup.bodies.size())),
      particle_forces_(executor(), std::vector<Wrench>(setup.bodies.size())),
      matrix_(executor(), pattern_of(setup.neighbours)), factor_(executor(), matrix_.pattern()) {
    std::vector<Body> bodies;
    std::vector<State> states;
    std::vector<BodyPoint> points(2 * setup.bodies.size());
    for (Index p = 0; p < points.size(); ++p) {
        points[p] = {p / 2, {}, p % 2 == 1};
    }
    for (const BodySetup& own : setup.bodies) {
        first_points_.push_back(static_cast<Index>(points.size()));
        for (const auto& [position, rotation] : own.points) {
            points.push_back({count(), rotation ? Vec3{} : position - own.center, rotation});
        }
        if (!own.loads.empty()) {
            loads_[count()] = own.loads;
        }
        names_.push_back(own.name);
        centers_.push_back(own.center);
        extent_ = max(extent_, own.size);
        has_loose_body_ = has_loose_body_ || own.is_loose;
        bodies.push_back({own.mass, own.center, own.inertia, own.size, own.most_degrees * std::numbers::pi / 180});
        State& state = states.emplace_back();
        if (settings.has_inertia()) {
            state.velocity = {own.velocity, own.angular_velocity};
            state.momentum = {own.mass * own.velocity, own.inertia * own.angular_velocity};
            state.load.linear = own.mass * settings.gravity.at(0);
        }
    }
    std::vector<Index> owners;
    owners.reserve(points.size());
    for (const BodyPoint& point : points) {
        owners.push_back(point.body);
    }
    points_of_ = DeviceLists(executor(), Lists::group(count(), owners, [](Index p) { return p; }));
    bodies_.upload(bodies);
    states_.upload(states);
    trials_.upload(states);
    points_.upload(points);
    carried_.reset(points.size());
}

BodiesView Bodies::view() const {
    return {count(),        bodies_.data(),  states_.data(),   trials_.data(), evaluations_.data(),
            points_.data(), carried_.data(), points_of_.view()};
}

dynamics::Subsystem::Traits Bodies::traits() const {
    return {.extent = extent_,
            .max_linear_iterations = 100,
            .floating = step_.length == 0,
            .may_tip = has_loose_body_,
            .overshoots = has_loose_body_,
            .frames_only = true};
}

double Bodies::longest_share(const dynamics::LoadPoint& from, const dynamics::LoadPoint& to) {
    const double turns = (to.time - from.time) * reduce(*scratch_, count(), 0.0, TurnRate{view()}, Greatest{});
    return turns > 0 ? 1 / turns : HUGE_VAL;
}

void Bodies::find_loads(const dynamics::LoadPoint& load_point) {
    const auto [time, factor] = load_point;
    std::vector<Load> sums(count());
    for (const auto& [b, loads] : loads_) {
        Load& sum = sums[b];
        for (const LoadSetup& load : loads) {
            const auto& [pressure, traction, force, torque] = load.curves;
            const Vec3 total = factor * (force.at(time) + load.area * traction.at(time));
            sum.fixed = sum.fixed + Wrench{total, factor * torque.at(time)};
            sum.carried = sum.carried + (-factor * pressure.at(time)) * Wrench{load.area_vector, load.area_moment};
            sum.moments = sum.moments + outer(load.point - centers_[b], total);
        }
    }
    for (const auto& [b, thrust] : thrusts_) {
        sums[b].thrust = factor * thrust.at(time);
    }
    summed_loads_.upload(sums);
}

/// Particles would sink into a body that has no mass to push back with, so under them a static one has its inertia.
double Bodies::begin(const dynamics::Step& step, Vec3* x, Vec3* prescribed) {
    step_ = step.with_duration();
    linearised_ = false;
    regularisation_ = 0;
    if (!loads_.empty() || !thrusts_.empty()) {
        find_loads(step.to);
    }
    const double gravity = length(settings_.gravity.at(step.to.time));
    // A body may have far to swing or to slide before anything holds it, however small the first load is.
    const bool goes_on = step_.length == 0 && step.growth == 0 && step.cutbacks >= 2;
    return reduce(*scratch_, count(), 0.0, Predict{view(), step_, gravity, goes_on, x, prescribed}, Greatest{});
}

void Bodies::apply_increment(const Vec3* x, Vec3* increment) {
    for_each<Grain::medium>(executor(), count(), ApplyIncrement{bodies_.data(), x, increment});
}

double Bodies::longest_multiple(const Vec3* step) {
    const double turn = reduce(*scratch_, count(), 0.0, TurnOfIncrement{bodies_.data(), step}, Greatest{});
    return turn > 0 ? most_radians_of_increment / turn : HUGE_VAL;
}

void Bodies::place_points(const Vec3* x, Vec3* points) {
    for_each<Grain::medium>(executor(), count(), PlaceBody{view(), step_, x});
    for_each(executor(), point_count(), PlacePoint{view(), points});
}

void Bodies::move_points(const Vec3* increment, Vec3* points) {
    for_each(executor(), point_count(), MovePoint{carried_.data(), increment, points});
}

dynamics::Problem::State Bodies::evaluate(const Vec3* /*x*/, const Vec3* point_forces, double noise, Vec3* force) {
    const Vec3 gravity = step_.to.load_factor * settings_.gravity.at(step_.to.time);
    const double drag = settings_.has_inertia() ? settings_.damping.mass : 0;
    const GreatestForces greatest = reduce(
        *scratch_, count(), GreatestForces{},
        Residual{view(), step_, gravity, drag, summed_loads_.data(), particle_forces_.data(), point_forces, force});
    greatest_force_ = max(greatest.any, 1e-6 * typical_force_);
    greatest_inertial_force_ = greatest.inertial;
    const Imbalance worst = reduce(*scratch_, count(), Imbalance{},
                                   ScaleResidual{evaluations_.data(), least_force_share * greatest_force_, noise});
    // As for the nodes of a mesh, a mean counts, so that one body that chatters does not hold up a thousand.
    const double scaled = worst.scaled > far_from_equilibrium ? worst.scaled : sqrt(worst.squares / count());
    worst_ = worst.scaled > 1 ? std::optional<std::size_t>(worst.body) : std::nullopt;
    // In a very short time step a small force is lost in the tolerance, though it adds up. One iteration finds it.
    return {0, linearised_ || step_.length == 0 || scaled == 0 ? scaled : max(scaled, 2.0)};
}

void Bodies::prepare(dynamics::Blocks& blocks, Index first_point) {
    const double drag = settings_.has_inertia() ? settings_.damping.mass / step_.rate.time : 0;
    for_each<Grain::medium>(executor(), count(),
                            OwnTangent{view(), step_.inertia() + drag, typical_force_,
                                       least_force_share * min(greatest_force_, typical_force_),
                                       regularisation_ * max(typical_force_, greatest_inertial_force_),
                                       matrix_.rows()});
    blocks.first_carried = first_point;
    blocks.carried_count = point_count();
    blocks.carried = carried_.data();
    blocks.frames = matrix_.rows();
}

void Bodies::prepare_relaxation(dynamics::Blocks& blocks, double tolerance, Vec3* residual) {
    linearised_ = true;
    prepare(blocks, 0);
    for_each(executor(), count(), ClearSmallResidual{evaluations_.data(), tolerance, residual});
}

void Bodies::linearise(const Mat3* /*diagonal*/, bool /*exact*/) {
    linearised_ = true;
    factor_.factorise(matrix_);
}

void Bodies::multiply(const Vec3* x, const Vec3* point_products, Vec3* y) {
    for_each<Grain::medium>(executor(), count(), Product{view(), x, point_products, y});
}

dynamics::EnergyChange Bodies::energy_change() {
    const Vec3 sums = reduce(*scratch_, count(), Vec3{}, Energies{view()});
    return {.kinetic_before = sums.x, .kinetic = sums.y, .work = sums.z};
}

void Bodies::accept(const dynamics::Step& /*step*/) {
    executor().copy(states_.data(), trials_.data(), count() * sizeof(State));
}

std::string Bodies::cause_of_failure(std::size_t /*body*/, dynamics::Outcome /*outcome*/, const std::string& reached,
                                     const std::string& against) const {
    const std::string start = "finds no equilibrium" + reached + (against.empty() ? "" : " against " + against);
    if (against.starts_with("joint")) {
        return start +
               "; a closed loop must fit to 0.1%, with parallel axes or with ball joints, and a drive that may be "
               "blocked needs a \"max_force\"";
    }
    return start + (settings_.has_inertia()
                        ? "; check that no drive or collider forces it where it cannot go"
                        : "; if it can slip, spin or fall, add friction, a joint or a drive, or use \"bdf2\"");
}

void Bodies::read_points(Vec3* displacements, Vec3* velocities) {
    for_each(executor(), point_count(), ReadPoint{view(), displacements, velocities});
}

void Bodies::set_particle_forces(const Vec3* forces) {
    for_each<Grain::medium>(executor(), count(), SumParticleForces{view(), forces, particle_forces_.data()});
}

void Bodies::serialize(const Archive& archive) {
    archive.table("rigid_bodies", states_, describe_state);
}

} // namespace pl::rigid
