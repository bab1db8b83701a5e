#include "fem/implicit/equilibrium.h"

#include "fem/results/readout.h"
#include "fem/rigid_motion.h"
#include "material/stress.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>
#include <limits>

namespace pl::fem {
namespace {

struct Predict {
    Nodes nodes;
    Step step;
    double inertia;
    Vec3 *guess, *predictor;

    PL_HD void operator()(Index node) const {
        const Vec3 u = nodes.displacement.load(node), v = nodes.velocity.load(node);
        guess[node] = u + step.length * v;
        if (inertia > 0) {
            const Vec3 past_u = u + step.rate.carry * (u - nodes.last_displacement.load(node));
            const Vec3 past_v = v + step.rate.carry * (v - nodes.last_velocity.load(node));
            predictor[node] = past_u + past_v / (step.rate.time * inertia);
        }
    }
};

struct Commit {
    Nodes nodes;
    Step step;
    const Vec3* found;

    PL_HD Vec3 velocity(Index node) const {
        const Vec3 u = nodes.displacement.load(node), change = u - nodes.last_displacement.load(node);
        return step.length > 0 ? (found[node] - u - step.rate.carry * change) / step.rate.time : Vec3{};
    }

    PL_HD void operator()(Index node) const {
        nodes.last_velocity.store(node, nodes.velocity.load(node));
        nodes.velocity.store(node, velocity(node));
        nodes.last_displacement.store(node, nodes.displacement.load(node));
        nodes.displacement.store(node, found[node]);
    }
};

struct FindVelocity {
    Commit commit;
    Vec3* to;

    PL_HD void operator()(Index node) const { to[node] = commit.velocity(node); }
};

/// The potential of gravity and inertia, and the squared norms of the forces.
struct ForceSums {
    double energy = 0, elastic = 0, applied = 0, inertial = 0, mass = 0;
    double furthest = 0;

    PL_HD friend ForceSums operator+(const ForceSums& a, const ForceSums& b) {
        return {a.energy + b.energy,     a.elastic + b.elastic, a.applied + b.applied,
                a.inertial + b.inertial, a.mass + b.mass,       max(a.furthest, b.furthest)};
    }
};

/// Adds the other forces to the elastic one in `net`.
struct SumForces {
    View<double> mass;
    Vec3 gravity;
    const Vec3 *x, *predictor, *applied, *inertial; ///< `inertial` is null in a static step.
    Vec3* net;

    PL_HD ForceSums operator()(Index node) const {
        const double m = mass.load(node);
        const Vec3 elastic = net[node], load = applied[node] + m * gravity;
        const Vec3 inertia = inertial != nullptr ? inertial[node] : Vec3{};
        net[node] = elastic + load + inertia;
        const double kinetic = inertial != nullptr ? 0.5 * dot(inertia, predictor[node] - x[node]) : 0;
        return {kinetic - m * dot(gravity, x[node]),
                dot(elastic, elastic),
                dot(load, load),
                dot(inertia, inertia),
                m * m,
                max_norm(x[node])};
    }
};

double typical_node_stiffness(const Body& body) {
    double modulus = HUGE_VAL;
    for (const Group& group : body.numbering.groups) {
        const auto [mu, lambda] = lame_at_rest(group.law);
        modulus = min(modulus, lambda + 2 * mu);
    }
    return modulus * std::cbrt(mass_of(body).total / body.numbering.groups.front().density / body.nodes.count);
}

struct Speed {
    View<Vec3> velocity;

    PL_HD double operator()(Index node) const { return max_norm(velocity.load(node)); }
};

} // namespace

Equilibrium::Equilibrium(Body& body, const Settings& settings, std::function<void()> on_iteration)
    : body_(&body), on_iteration_(std::move(on_iteration)), drag_(settings.damping.mass), noise_(body.elements.noise()),
      preconditioner_(body), newton_(*this, *body.scratch, body.nodes.count),
      x_(body.scratch->executor(), body.nodes.count), prescribed_(x_.executor(), x_.size()),
      predictor_(x_.executor(), x_.size()), residual_force_(x_.executor(), x_.size()),
      applied_(x_.executor(), x_.size()), inertial_(x_.executor(), x_.size()), tangent_at_(x_.executor(), x_.size()),
      last_net_force_(x_.executor()), spare_(x_.executor()), contact_(x_.executor()), particle_forces_(x_.executor()),
      last_particle_impulses_(x_.executor()), node_stiffness_(typical_node_stiffness(body)),
      node_mass_(mass_of(body).total / body.nodes.count) {
    if (body.floating && body.in_one_piece) {
        neutral_modes_.emplace(body);
    }
}

void Equilibrium::begin(const Step& step) {
    step_ = step;
    // Particles would sink into a solid that has no mass to push back with, or fling it about. So a static one has
    // inertia and damping from when they first press on it.
    carries_particles_ = carries_particles_ || (step.duration > 0 && body_->particle_forces.size() > 0 &&
                                                linalg::largest(*body_->scratch, body_->particle_forces) > 0);
    const Step moving = carries_particles_ ? step_.with_duration() : step;
    inertia_ = moving.length > 0 ? (1 / moving.rate.time + (step.length > 0 ? drag_ : 0)) / moving.rate.time : 0;
    body_->move_to(step.to);
    body_->elements.begin_step(moving.length > 0 ? moving.rate : Rate{HUGE_VAL});
    for_each(x_.executor(), body_->nodes.count, Predict{body_->nodes, moving, inertia_, x_.data(), predictor_.data()});
    body_->supports.find_prescribed_increment(x_, prescribed_);
    displacement_cap_ =
        linalg::largest(*body_->scratch, x_) + linalg::largest(*body_->scratch, prescribed_) + 100 * body_->extent;

    // BDF2 carries part of the last impulse into this step, and the total must equal the particles' impulse.
    linalg::assign(particle_forces_, body_->particle_forces);
    if (step.to.time == reached_.time) { // The initial loads are ramped up before any particle has moved.
        particle_forces_.reset(0);
    }
    if (step.length > 0 && particle_forces_.size() > 0) {
        const bool carries = last_particle_impulses_.size() > 0;
        linalg::combine(particle_forces_, step.length / step.rate.time, particle_forces_,
                        carries ? -step.rate.carry / step.rate.time : 0,
                        carries ? last_particle_impulses_ : particle_forces_);
    }
}

void Equilibrium::begin_alone(const Step& step) {
    begin(step);
    contact_.reset(0);
    contact_noise_ = stabilisation_ = regularisation_ = 0;
    if (body_->contact_diagonal.clear()) {
        preconditioner_.mark_stale();
    }
}

void Equilibrium::begin_coupled(const Step& step) {
    on_path_ = std::exchange(accepted_, false);
    first_static_tangent_ = step.length == 0;
    last_residual_ = HUGE_VAL;
    begin(step);
    contact_.reset(0);
    if (step.length > 0) {
        choose_initial_guess();
    } else {
        extrapolate(true);
    }
    contact_.reset(x_.size());
}

/// After an impact, extrapolating the nodes' velocities may distort the body badly. A rigid motion of its present
/// shape is then the better initial guess.
void Equilibrium::choose_initial_guess() {
    Vector& force = tangent_at_;
    const double predictor = evaluate(x_, force).energy;
    load_all(body_->nodes.displacement, force);
    load_all(body_->nodes.velocity, prescribed_);
    const bool is_free = body_->supports.motions().empty();
    move_rigidly(*body_, is_free ? fit_rigid_motion(*body_, force, prescribed_) : RigidMotion{}, step_.length, force,
                 prescribed_);
    if (!(predictor <= evaluate(prescribed_, force).energy)) {
        std::swap(x_, prescribed_);
    }
    body_->supports.find_prescribed_increment(x_, prescribed_);
}

/// The tangent at the start of a static step knows nothing of plastic flow or sliding that is to go on. While the loads
/// keep their course, the last increment is a far better initial guess.
void Equilibrium::extrapolate(bool in_contact) {
    const bool flows = body_->plastic || (in_contact && !body_->floating);
    if (step_.growth == 0 || inertia_ > 0 || !flows) {
        return;
    }
    Scratch& scratch = *body_->scratch;
    Vector& last = predictor_;
    load_all(body_->nodes.last_displacement, last);
    linalg::combine(last, 1, x_, -1, last);
    double share = step_.growth;
    if (const double along = linalg::inner(scratch, prescribed_, last); step_.at_key && along != 0) {
        share = linalg::inner(scratch, prescribed_, prescribed_) / along;
    } else if (step_.at_key) {
        evaluate(x_, tangent_at_); // Without the contact forces, its sign would mean nothing.
        share = !in_contact && linalg::inner(scratch, tangent_at_, last) > 0 ? share : 0;
    }
    if (share > 0 && share <= 4) {
        linalg::combine(x_, 1, x_, share, last);
        body_->supports.find_prescribed_increment(x_, prescribed_);
        on_path_ = first_static_tangent_ = false;
    }
}

void Equilibrium::regularise(double share) {
    if (std::exchange(regularisation_, share) < share) {
        preconditioner_.mark_stale();
    }
}

double Equilibrium::expected_travel() const {
    const double speed = reduce(*body_->scratch, body_->nodes.count, 0.0, Speed{body_->nodes.velocity}, Greatest{});
    return step_.length * (speed + step_.length * length(body_->gravity)) +
           linalg::largest(*body_->scratch, prescribed_);
}

void Equilibrium::set_contact_forces(const Vec3* forces, double noise) {
    linalg::copy_part(contact_, forces);
    contact_noise_ = noise;
}

double Equilibrium::strain() const {
    const double volume = node_mass_ * body_->nodes.count / body_->numbering.groups.front().density;
    return sqrt(2 * abs(summary_.energy) * std::cbrt(volume / body_->nodes.count) / (node_stiffness_ * volume));
}

bool Equilibrium::is_balanced(const Vector& force) const {
    return neutral_modes_ && inertia_ == 0 &&
           neutral_modes_->imbalance(force) <= neutral_modes_->tolerance(applied_, greatest_strain_) + rounding_;
}

void Equilibrium::set_contact_diagonal(const Mat3* contact_diagonal, double greatest_strain) {
    greatest_strain_ = greatest_strain;
    if (neutral_modes_) {
        neutral_modes_->find(x_, contact_diagonal);
        // An imbalance that is a small part of the residual may be gone with the rest, so the body waits for that.
        relieved_ = is_balanced(residual_force_) || (inertia_ == 0 && neutral_modes_->imbalance(residual_force_) <
                                                                          0.3 * sqrt(body_->nodes.count) * residual_);
    }
    if (body_->floating) {
        const bool is_free = !relieved_ || (neutral_modes_ && neutral_modes_->touches());
        stabilisation_ = is_free ? std::clamp(residual_ / (sqrt(body_->nodes.count) * 0.3 * body_->extent),
                                              1e-9 * node_stiffness_, 1e-2 * node_stiffness_)
                                 : 0;
    }
    // The preconditioner must not magnify the modes that are left out so much that their rounding error matters.
    if (body_->contact_diagonal.follow(contact_diagonal, body_->nodes.count,
                                       max(stabilisation_, relieved_ ? 1e-6 * node_stiffness_ : 0),
                                       node_stiffness_ + inertia_ * node_mass_, *body_->scratch)) {
        preconditioner_.mark_stale();
    }
}

dynamics::Outcome Equilibrium::solve_full_steps(const Step& step) {
    on_path_ = std::exchange(accepted_, false);
    first_static_tangent_ = step.length == 0;
    begin_alone(step);
    extrapolate(false);
    const dynamics::Outcome outcome = newton_.solve_full_steps(x_, prescribed_);
    first_static_tangent_ = false;
    return outcome;
}

dynamics::Outcome Equilibrium::solve_line_search(const Step& step) {
    accepted_ = false;
    first_static_tangent_ = false;
    begin_alone(step);
    extrapolate(false);
    return newton_.solve_line_search(x_, prescribed_);
}

dynamics::Stability Equilibrium::stability() {
    return newton_.stability(x_);
}

void Equilibrium::find_net_force(Vector& to) const {
    to.reset(x_.size());
    linalg::combine(to, -1, inertial_, contact_.size() > 0 ? -1 : 0, contact_.size() > 0 ? contact_ : inertial_);
}

/// The work is by the trapezoidal rule.
EnergyChange Equilibrium::energy_change() {
    Scratch& scratch = *body_->scratch;
    const auto kinetic_energy = [&](const Vector& velocity) {
        body_->elements.multiply(0, 0.5, velocity, applied_);
        return linalg::inner(scratch, velocity, applied_);
    };
    find_net_force(applied_);
    linalg::combine(applied_, 0.5, applied_, 0.5, last_net_force_.size() > 0 ? last_net_force_ : applied_);
    spare_.reset(x_.size());
    load_all(body_->nodes.displacement, spare_);
    linalg::combine(spare_, 1, x_, -1, spare_);
    EnergyChange change{.strain = summary_.energy, .work = linalg::inner(scratch, applied_, spare_)};
    load_all(body_->nodes.velocity, spare_);
    change.kinetic_before = kinetic_energy(spare_);
    for_each(x_.executor(), body_->nodes.count, FindVelocity{{body_->nodes, step_, x_.data()}, spare_.data()});
    change.kinetic = kinetic_energy(spare_);
    change.work -= drag_ * step_.length * (change.kinetic_before + change.kinetic);
    return change;
}

void Equilibrium::accept() {
    if (step_.length > 0) {
        find_net_force(last_net_force_);
    }
    for_each(x_.executor(), body_->nodes.count, Commit{body_->nodes, step_.with_duration(), x_.data()});
    body_->elements.end_step();
    if (step_.length == 0 && body_->time_under_particles == 0) {
        body_->supports.reset_impulses();
    }
    // The force of particles is noisy from one coupling step to the next, so its reaction is a mean too.
    const double duration = carries_particles_ ? step_.duration : 0;
    body_->supports.record(residual_force_, duration > 0 ? duration : step_.rate.time, step_.rate.carry);
    body_->time_under_particles += duration;
    body_->strain_energy = summary_.energy;
    linalg::combine(last_particle_impulses_, step_.length, body_->particle_forces, 0, body_->particle_forces);
    reached_ = step_.to;
    accepted_ = true;
}

void Equilibrium::use_precise_tangent() {
    if (!body_->elements.data().precise) {
        body_->elements.make_precise(body_->field);
        preconditioner_.mark_stale();
        mark_compliance_stale();
    }
}

void Equilibrium::abandon() {
    load_all(body_->nodes.displacement, x_);
    body_->elements.find_forces(x_, residual_force_, Elements::Wanted::summary);
    accepted_ = false;
}

dynamics::Problem::State Equilibrium::evaluate(const Vector& x, Vector& force) {
    Elements& elements = body_->elements;
    body_->loads.move_to(step_.to);
    elements.find_forces(x, residual_force_, Elements::Wanted::summary);
    summary_ = elements.summary();
    applied_.zero();
    body_->loads.add_forces(x, applied_);
    for (const Vector* other : {&contact_, &particle_forces_}) {
        if (other->size() > 0) {
            linalg::combine(applied_, 1, applied_, 1, *other);
        }
    }
    if (inertia_ > 0) {
        linalg::combine(inertial_, 1, predictor_, -1, x);
        elements.multiply(0, inertia_, inertial_, inertial_);
    }
    const ForceSums sums =
        reduce(*body_->scratch, body_->nodes.count, ForceSums{},
               SumForces{body_->nodes.mass, body_->gravity, x.data(), predictor_.data(), applied_.data(),
                         inertia_ > 0 ? inertial_.data() : nullptr, residual_force_.data()});
    linalg::assign(force, residual_force_);
    body_->supports.clear(force);

    // The elastic force is mostly reactions, which in a slender body are far larger than the loads, so it counts for
    // little in the scale of the tolerance.
    const double typical = sqrt(max(max(sums.applied, sums.inertial), 1e-4 * sums.elastic));
    rounding_ = 2 * std::numeric_limits<double>::epsilon() *
                (noise_.at_rest +
                 min(sums.furthest, displacement_cap_) * (noise_.per_displacement + inertia_ * sqrt(sums.mass)));
    const double tolerance = contact_.size() > 0 ? 1e-5 : inertia_ > 0 ? 1e-6 : 1e-8;
    const bool balanced = is_balanced(force);
    if (neutral_modes_ && relieved_ && balanced) {
        neutral_modes_->remove_from_force(force);
    }
    residual_ = sqrt(linalg::inner(*body_->scratch, force, force));
    const double scaled = residual_ / (tolerance * typical + rounding_ + contact_noise_);
    // However small the force that makes a body slide, no tolerance may pass it.
    const bool slides = neutral_modes_ && inertia_ == 0 && !balanced;
    return {summary_.energy + sums.energy, slides ? max(scaled, 1e3) : scaled};
}

/// By Simpson's rule, which is exact for pressure: along a line its forces are quadratic.
double Equilibrium::work(const Vector& from, const Vector& to) {
    double sum = 0;
    spare_.reset(x_.size());
    if (particle_forces_.size() > 0) {
        linalg::combine(spare_, 1, to, -1, from);
        sum = 6 * linalg::inner(*body_->scratch, particle_forces_, spare_);
    }
    if (body_->loads.empty()) {
        return sum / 6;
    }
    for (const double share : {0.0, 0.5, 1.0}) {
        linalg::combine(spare_, 1 - share, from, share, to);
        applied_.zero();
        body_->loads.add_forces(spare_, applied_);
        linalg::combine(spare_, 1, to, -1, from);
        sum += (share == 0.5 ? 4 : 1) * linalg::inner(*body_->scratch, applied_, spare_);
    }
    return sum / 6;
}

void Equilibrium::linearise(const Vector& x, bool exact) {
    // A static step's first tangent has the old stress, so it takes the old pressure too. The load stiffness of the new
    // pressure, with no stress to match it, would buckle a thin wall.
    if (std::exchange(first_static_tangent_, false)) {
        body_->loads.move_to(reached_);
    }
    if (body_->floating && contact_.size() == 0) { // It has no system to make this call.
        set_contact_diagonal(nullptr, 0);
    }
    const double drift = body_->elements.linearise(std::exchange(on_path_, true) && !exact, regularisation_);
    linalg::assign(tangent_at_, x);
    preconditioner_.follow(x, inertia_, drift);
    mark_compliance_stale();
}

BodyCompliance* Equilibrium::compliance() {
    if (!compliance_) {
        compliance_ = conservative() && !yields() ? BodyCompliance::if_cheap(*body_) : nullptr;
    }
    return compliance_->get();
}

void Equilibrium::mark_compliance_stale() {
    if (compliance_ && *compliance_) {
        (*compliance_)->mark_stale();
    }
}

void Equilibrium::follow_with_compliance() {
    linalg::assign(tangent_at_, x_);
    const double contraction = residual_ / std::exchange(last_residual_, residual_);
    const bool on_path = std::exchange(on_path_, true);
    if (compliance()->is_stale(inertia_, node_stiffness_ / (inertia_ * node_mass_), contraction)) {
        body_->contact_diagonal.clear();
        preconditioner_.mark_stale();
        compliance()->update(x_, inertia_, on_path);
    }
}

void Equilibrium::precondition(const Vector& b, Vector& x) {
    if (contact_.size() == 0) { // In a system this may be a worker thread, so the system makes the call.
        on_iteration_();
    }
    if (!relieved_ || !neutral_modes_) {
        preconditioner_.apply(b, x);
        return;
    }
    linalg::assign(spare_, b);
    neutral_modes_->remove_from_force(spare_);
    preconditioner_.apply(spare_, x);
    neutral_modes_->remove_from_motion(x);
}

void Equilibrium::multiply(const Vector& x, Vector& y) {
    body_->elements.multiply(1, inertia_, x, y);
    body_->loads.add_product(tangent_at_, x, y);
    if (stabilisation_ > 0) {
        linalg::combine(y, 1, y, stabilisation_, x);
    }
    body_->supports.clear(y);
}

void Equilibrium::find_curvature(const Vector& step, Vector& to) {
    if (body_->supports.motions().empty() && !body_->small_strain) {
        find_centripetal_term(*body_, fit_rigid_motion(*body_, tangent_at_, step), tangent_at_, to);
    } else {
        to.zero();
    }
}

void Equilibrium::drop_caches() {
    accepted_ = relieved_ = false;
    if (neutral_modes_) {
        neutral_modes_->forget();
    }
    stabilisation_ = regularisation_ = greatest_strain_ = 0;
    body_->contact_diagonal.clear();
    preconditioner_.drop_caches();
    mark_compliance_stale();
    newton_.drop_caches();
}

void Equilibrium::serialize(const Archive& archive) {
    bool precise = body_->elements.data().precise;
    archive.record("equilibrium", [&](Columns& column) {
        column("time", reached_.time);
        column("load_factor", reached_.load_factor);
        column("carries_particles", carries_particles_);
        column("time_under_particles", body_->time_under_particles);
        column("precise", precise);
        newton_.describe(column);
    });
    if (precise) {
        use_precise_tangent();
    }
    body_->serialize(archive, "last_particle_forces", last_particle_impulses_);
    body_->serialize(archive, "last_net_force", last_net_force_);
    preconditioner_.serialize(archive);
}

} // namespace pl::fem
