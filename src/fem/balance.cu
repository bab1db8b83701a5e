#include "fem/balance.h"

#include "fem/readout.h"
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
    Vec3 *guess, *coasting;

    PL_HD void operator()(Index node) const {
        const Vec3 u = nodes.displacement.load(node), v = nodes.velocity.load(node);
        guess[node] = u + step.length * v;
        if (inertia > 0) {
            const Vec3 past_u = u + step.rate.carry * (u - nodes.last_displacement.load(node));
            const Vec3 past_v = v + step.rate.carry * (v - nodes.last_velocity.load(node));
            coasting[node] = past_u + past_v / (step.rate.time * inertia);
        }
    }
};

struct Commit {
    Nodes nodes;
    Step step;
    const Vec3* found;

    PL_HD void operator()(Index node) const {
        const Vec3 u = nodes.displacement.load(node), change = u - nodes.last_displacement.load(node);
        nodes.last_displacement.store(node, u);
        nodes.last_velocity.store(node, nodes.velocity.load(node));
        nodes.displacement.store(node, found[node]);
        if (step.length > 0) {
            nodes.velocity.store(node, (found[node] - u - step.rate.carry * change) / step.rate.time);
        }
    }
};

/// The potential of gravity and inertia, and squared norms.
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
    const Vec3 *x, *coasting, *applied, *inertial; ///< `inertial` is null in a static step.
    Vec3* net;

    PL_HD ForceSums operator()(Index node) const {
        const double m = mass.load(node);
        const Vec3 elastic = net[node], load = applied[node] + m * gravity;
        const Vec3 inertia = inertial != nullptr ? inertial[node] : Vec3{};
        net[node] = elastic + load + inertia;
        const double kinetic = inertial != nullptr ? 0.5 * dot(inertia, coasting[node] - x[node]) : 0;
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

struct Momentum {
    Nodes nodes;

    PL_HD Vec3 operator()(Index node) const { return nodes.mass.load(node) * nodes.velocity.load(node); }
};

struct Translate {
    View<Vec3> from;
    Vec3 travel;
    Vec3* to;

    PL_HD void operator()(Index node) const { to[node] = from.load(node) + travel; }
};

struct Speed {
    View<Vec3> velocity;

    PL_HD double operator()(Index node) const { return max_norm(velocity.load(node)); }
};

} // namespace

Balance::Balance(Body& body, const Settings& settings, std::function<void()> on_iteration)
    : body_(&body), on_iteration_(std::move(on_iteration)), drag_(settings.damping.mass), noise_(body.elements.noise()),
      preconditioner_(body), newton_(*this, *body.scratch, body.nodes.count),
      x_(body.scratch->executor(), body.nodes.count), shift_(x_.executor(), x_.size()),
      coasting_(x_.executor(), x_.size()), net_(x_.executor(), x_.size()), applied_(x_.executor(), x_.size()),
      inertial_(x_.executor(), x_.size()), tangent_at_(x_.executor(), x_.size()), contact_(x_.executor()),
      pelting_(x_.executor()), last_pelting_(x_.executor()), node_stiffness_(typical_node_stiffness(body)),
      node_mass_(mass_of(body).total / body.nodes.count) {}

void Balance::begin(const Step& step) {
    step_ = step;
    inertia_ = step.length > 0 ? (1 / step.rate.time + drag_) / step.rate.time : 0;
    body_->move_to(step.to);
    body_->elements.begin_step(step.rate);
    for_each(x_.executor(), body_->nodes.count, Predict{body_->nodes, step, inertia_, x_.data(), coasting_.data()});
    body_->supports.find_shift(x_, shift_);
    reach_ = solve::largest(*body_->scratch, x_) + solve::largest(*body_->scratch, shift_) + 100 * body_->extent;

    // BDF2 carries a part of the last impulse into this step, and the sum must be just what the particles gave.
    solve::assign(pelting_, body_->pelting);
    if (step.length > 0 && pelting_.size() > 0) {
        const bool carries = last_pelting_.size() > 0;
        solve::combine(pelting_, step.length / step.rate.time, pelting_,
                       carries ? -step.rate.carry / step.rate.time : 0, carries ? last_pelting_ : pelting_);
    }
}

void Balance::begin_alone(const Step& step) {
    begin(step);
    contact_.reset(0);
    contact_noise_ = tether_ = bracing_ = 0;
    if (body_->springs.clear()) {
        preconditioner_.mark_stale();
    }
}

void Balance::begin_among_others(const Step& step) {
    on_path_ = std::exchange(accepted_, false);
    setting_out_ = step.length == 0;
    begin(step);
    contact_.reset(0);
    if (step.length > 0) {
        weigh_guess();
    }
    contact_.reset(x_.size());
}

/// After a blow, the nodes' velocities may carry the body into a wild shape. It then starts better by keeping its own.
void Balance::weigh_guess() {
    Vector& force = tangent_at_;
    const double coasting = evaluate(x_, force).energy;
    const Vec3 momentum = reduce(*body_->scratch, body_->nodes.count, Vec3{}, Momentum{body_->nodes});
    const Vec3 travel =
        body_->supports.motions().empty() ? step_.length / (node_mass_ * body_->nodes.count) * momentum : Vec3{};
    for_each(x_.executor(), body_->nodes.count, Translate{body_->nodes.displacement, travel, shift_.data()});
    if (!(coasting <= evaluate(shift_, force).energy)) {
        std::swap(x_, shift_);
    }
    body_->supports.find_shift(x_, shift_);
}

void Balance::brace(double share) {
    if (std::exchange(bracing_, share) < share) {
        preconditioner_.mark_stale();
    }
}

double Balance::expected_travel() const {
    const double speed = reduce(*body_->scratch, body_->nodes.count, 0.0, Speed{body_->nodes.velocity}, Greatest{});
    return step_.length * (speed + step_.length * length(body_->gravity)) + solve::largest(*body_->scratch, shift_);
}

void Balance::feel(const Vector& forces, Index first, double noise) {
    solve::copy_part(contact_, forces, first);
    contact_noise_ = noise;
}

void Balance::lean_on(const Mat3* springs) {
    if (body_->loose) {
        tether_ = std::clamp(residual_ / (sqrt(body_->nodes.count) * 0.3 * body_->extent), 1e-9 * node_stiffness_,
                             1e-2 * node_stiffness_);
    }
    if (body_->springs.follow(springs, body_->nodes.count, tether_, node_stiffness_ + inertia_ * node_mass_,
                              *body_->scratch)) {
        preconditioner_.mark_stale();
    }
}

solve::Outcome Balance::leap(const Step& step) {
    on_path_ = std::exchange(accepted_, false);
    setting_out_ = step.length == 0;
    begin_alone(step);
    const solve::Outcome outcome = newton_.leap(x_, shift_);
    setting_out_ = false;
    return outcome;
}

solve::Outcome Balance::descend(const Step& step) {
    accepted_ = false;
    setting_out_ = false;
    begin_alone(step);
    return newton_.descend(x_, shift_);
}

solve::Stability Balance::stability() {
    return newton_.stability(x_);
}

void Balance::accept() {
    for_each(x_.executor(), body_->nodes.count, Commit{body_->nodes, step_, x_.data()});
    body_->elements.end_step();
    if (step_.length == 0) {
        body_->supports.forget();
    }
    body_->supports.record(net_, step_.rate.time, step_.rate.carry);
    solve::combine(last_pelting_, step_.length, body_->pelting, 0, body_->pelting);
    reached_ = step_.to;
    accepted_ = true;
}

void Balance::sharpen() {
    if (!body_->elements.data().precise) {
        body_->elements.make_precise(body_->field);
        preconditioner_.mark_stale();
    }
}

void Balance::abandon() {
    const View<Vec3> displacement = body_->nodes.displacement;
    Vec3* x = x_.data();
    for_each(x_.executor(), body_->nodes.count, [=] PL_KERNEL(Index node) { x[node] = displacement.load(node); });
    body_->elements.find_forces(x_, net_, Elements::Wanted::survey);
    accepted_ = false;
}

solve::Problem::State Balance::evaluate(const Vector& x, Vector& force) {
    Elements& elements = body_->elements;
    body_->loads.move_to(step_.to);
    elements.find_forces(x, net_, Elements::Wanted::survey);
    survey_ = elements.survey();
    applied_.zero();
    body_->loads.add_forces(x, applied_);
    for (const Vector* other : {&contact_, &pelting_}) {
        if (other->size() > 0) {
            solve::combine(applied_, 1, applied_, 1, *other);
        }
    }
    if (inertia_ > 0) {
        solve::combine(inertial_, 1, coasting_, -1, x);
        elements.multiply(0, inertia_, inertial_, inertial_);
    }
    const ForceSums sums = reduce(*body_->scratch, body_->nodes.count, ForceSums{},
                                  SumForces{body_->nodes.mass, body_->gravity, x.data(), coasting_.data(),
                                            applied_.data(), inertia_ > 0 ? inertial_.data() : nullptr, net_.data()});
    solve::assign(force, net_);
    body_->supports.clear(force);

    // The elastic force is mostly reactions, which in a slender body are far larger than the loads that it must
    // balance.
    const double typical = sqrt(max(max(sums.applied, sums.inertial), 1e-4 * sums.elastic));
    const double rounding =
        std::numeric_limits<double>::epsilon() *
        (noise_.at_rest + min(sums.furthest, reach_) * (noise_.per_displacement + inertia_ * sqrt(sums.mass)));
    const double tolerance = contact_.size() > 0 ? 1e-5 : inertia_ > 0 ? 1e-6 : 1e-8;
    residual_ = sqrt(solve::inner(*body_->scratch, force, force));
    return {survey_.energy + sums.energy, residual_ / (tolerance * typical + 2 * rounding + contact_noise_)};
}

/// By Simpson's rule, which is exact: along a line the loads are quadratic.
double Balance::work(const Vector& from, const Vector& to) {
    double sum = 0;
    if (pelting_.size() > 0) {
        solve::combine(inertial_, 1, to, -1, from);
        sum = 6 * solve::inner(*body_->scratch, pelting_, inertial_);
    }
    if (body_->loads.empty()) {
        return sum / 6;
    }
    for (const double share : {0.0, 0.5, 1.0}) {
        solve::combine(inertial_, 1 - share, from, share, to);
        applied_.zero();
        body_->loads.add_forces(inertial_, applied_);
        solve::combine(inertial_, 1, to, -1, from);
        sum += (share == 0.5 ? 4 : 1) * solve::inner(*body_->scratch, applied_, inertial_);
    }
    return sum / 6;
}

void Balance::linearise(const Vector& x, bool exact) {
    // A static step sets out with the old stress. The stiffness of the new pressure, with no stress to match it, would
    // buckle a thin wall.
    if (std::exchange(setting_out_, false)) {
        body_->loads.move_to(reached_);
    }
    const double drift = body_->elements.linearise(std::exchange(on_path_, true) && !exact, bracing_);
    solve::assign(tangent_at_, x);
    preconditioner_.follow(x, inertia_, drift);
}

void Balance::precondition(const Vector& b, Vector& x) {
    if (contact_.size() == 0) { // Among others this may be another thread, and the JointBalance calls it.
        on_iteration_();
    }
    preconditioner_.apply(b, x);
}

void Balance::multiply(const Vector& x, Vector& y) {
    body_->elements.multiply(1, inertia_, x, y);
    body_->loads.add_product(tangent_at_, x, y);
    if (tether_ > 0) {
        solve::combine(y, 1, y, tether_, x);
    }
    body_->supports.clear(y);
}

void Balance::drop_caches() {
    accepted_ = false;
    tether_ = bracing_ = 0;
    body_->springs.clear();
    preconditioner_.drop_caches();
    newton_.drop_caches();
}

void Balance::keep(const Archive& archive) {
    bool precise = body_->elements.data().precise;
    archive.record("balance", [&](Columns& column) {
        column("time", reached_.time);
        column("share", reached_.share);
        column("precise", precise);
        newton_.describe(column);
    });
    if (precise) {
        sharpen();
    }
    body_->keep(archive, "last_pelting", last_pelting_);
    preconditioner_.keep(archive);
}

} // namespace pl::fem
