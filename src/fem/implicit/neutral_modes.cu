#include "fem/implicit/neutral_modes.h"

#include "fem/results/readout.h"
#include "linalg/sum_and_use.cuh"

namespace pl::fem {
namespace {

/// Loads that were meant to balance may miss by this much, since the mesh is not quite the shape that was drawn.
constexpr double most_imbalance = 0.01;
/// A mode is neutral if it moves the points of contact along their surfaces, to within about 2 degrees.
constexpr double least_resistance = 1e-3;

/// A node's block of a matrix, as a rigid motion meets it.
PL_HD linalg::Mat6 at_arm(const Mat3& block, const Vec3& arm) {
    return {block, block * skew(-arm), skew(arm) * block * skew(-arm)};
}

struct WeightedArms {
    const Vec3* arms;
    View<double> mass;
    double total_mass; ///< Zero for no weights.

    PL_HD double weight(Index node) const { return total_mass > 0 ? mass.load(node) / total_mass : 1; }
};

struct NodeWrench : WeightedArms {
    const Vec3* values;

    PL_HD Wrench operator()(Index node) const {
        return weight(node) * Wrench{values[node], cross(arms[node], values[node])};
    }
};

PL_HD Wrench amplitudes(const linalg::Mat6& modes, const Wrench& resultant) {
    return {modes.first * resultant.linear + modes.between * resultant.angular,
            resultant.linear * modes.between + modes.last * resultant.angular};
}

struct FindAmplitudes {
    NodeWrench term;
    linalg::Mat6 modes;
    Wrench* to;

    PL_HD void use(const Wrench& resultant) const { *to = amplitudes(modes, resultant); }
};

struct SubtractMotion : WeightedArms {
    const AxisBits* constrained;
    const Wrench* motion;
    Vec3* from;

    PL_HD void operator()(Index node) const {
        const Vec3 part = weight(node) * (motion->linear + cross(motion->angular, arms[node]));
        from[node] -= along(static_cast<AxisBits>(~constrained[node]), part);
    }
};

} // namespace

NeutralModes::NeutralModes(const Body& body)
    : body_(&body), mass_(mass_of(body).total),
      constrained_(body.scratch->executor(), body.supports.constrained_axes()),
      arms_(body.scratch->executor(), body.nodes.count), amplitudes_(body.scratch->executor()) {
    arms_.zero();
}

void NeutralModes::find(const Vector& displacement, const Mat3* contact_diagonal) {
    const Nodes nodes = body_->nodes;
    const Vec3* x = displacement.data();
    const AxisBits* constrained = constrained_.data();
    Vec3* arms = arms_.data();
    const double size = body_->extent, turns = body_->small_strain ? 0 : 1;
    const auto sum = [&](const auto& term) { return reduce(*body_->scratch, nodes.count, linalg::Mat6{}, term); };
    const linalg::Mat6 mass = sum([=] PL_KERNEL(Index node) {
        arms[node] = (nodes.rest.load(node) - nodes.rest.load(0) + turns * (x[node] - x[0])) / size;
        return at_arm(Mat3::diagonal(nodes.mass.load(node)), arms[node]);
    });
    const linalg::Mat6 supports = sum([=] PL_KERNEL(Index node) {
        const Vec3 axes = along(constrained[node], splat(1.0));
        return at_arm({{axes.x, 0, 0}, {0, axes.y, 0}, {0, 0, axes.z}}, arms[node]);
    });
    // Only the directions of contact count, since a soft contact holds a body as well as a stiff one does.
    const linalg::Mat6 contact = sum([=] PL_KERNEL(Index node) {
        const Mat3 block = contact_diagonal != nullptr ? contact_diagonal[node] : Mat3{};
        return at_arm(trace(block) > 0 ? (1 / trace(block)) * block : Mat3{}, arms[node]);
    });
    touches_ = trace(contact.first) > 0;
    modes_ = linalg::soft_modes((1e6 / max(trace(supports.first), 1.0)) * supports +
                                    (1 / max(trace(contact.first), 1.0)) * contact,
                                (1 / mass_) * mass, least_resistance);
}

void NeutralModes::remove(Vector& from, bool is_motion) const {
    const WeightedArms weighted{arms_.data(), body_->nodes.mass, mass_}, plain{arms_.data(), body_->nodes.mass, 0};
    linalg::sum_and_use(*body_->scratch, body_->nodes.count,
                        FindAmplitudes{{is_motion ? weighted : plain, from.data()}, modes_, amplitudes_.value()},
                        amplitudes_.finished());
    for_each(from.executor(), body_->nodes.count,
             SubtractMotion{is_motion ? plain : weighted, constrained_.data(), amplitudes_.value(), from.data()});
}

double NeutralModes::imbalance(const Vector& force) const {
    const Wrench whole = reduce(*body_->scratch, body_->nodes.count, Wrench{},
                                NodeWrench{{arms_.data(), body_->nodes.mass, 0}, force.data()});
    const Wrench part = amplitudes(modes_, whole);
    return sqrt(abs(dot(whole.linear, part.linear) + dot(whole.angular, part.angular)));
}

double NeutralModes::tolerance(const Vector& applied, double strain) const {
    const Vec3* forces = applied.data();
    const double weight = mass_ * length(body_->gravity);
    const double sum =
        reduce(*body_->scratch, body_->nodes.count, weight, [=] PL_KERNEL(Index node) { return length(forces[node]); });
    // A smooth body may stay on the slope that deformation has given to what it lies on, but on no steeper one. One
    // that touches nothing must fall, however light it is.
    return touches_ ? min(max(strain, 1e-5), most_imbalance) * sum / 2
                    : min(most_imbalance * sum / 2, weight > 0 ? 0.1 * weight : HUGE_VAL);
}

bool loads_balance(Body& body, double time) {
    Vector at_rest(body.scratch->executor(), body.nodes.count), force(at_rest.executor(), at_rest.size());
    at_rest.zero();
    force.zero();
    body.move_to({time});
    body.loads.add_forces(at_rest, force);
    NeutralModes modes(body);
    modes.find(at_rest, nullptr);
    const double tolerance = modes.tolerance(force, 0);
    const View<double> mass = body.nodes.mass;
    const Vec3 gravity = body.gravity;
    Vec3* forces = force.data();
    for_each(force.executor(), body.nodes.count,
             [=] PL_KERNEL(Index node) { forces[node] += mass.load(node) * gravity; });
    return modes.imbalance(force) <= tolerance;
}

} // namespace pl::fem
