// The work on one rigid body, or on one of its points, in a Newton iteration.
#pragma once

#include "rigid/bodies.h"

namespace pl::rigid {

/// Returns how far the body would go if nothing stopped it.
struct Predict {
    BodiesView view;
    dynamics::Step step;
    double gravity;
    bool goes_on; ///< From where the last solve ended.
    Vec3 *x, *prescribed;

    PL_HD double operator()(Index b) const {
        const Twist velocity = view.states[b].velocity;
        x[2 * b] = step.length * velocity.linear;
        x[2 * b + 1] = (step.length * view.bodies[b].size) * velocity.angular;
        if (goes_on) {
            x[2 * b] = view.trials[b].move.linear;
            x[2 * b + 1] = view.bodies[b].size * view.trials[b].move.angular;
        }
        prescribed[2 * b] = prescribed[2 * b + 1] = {};
        return max(length(x[2 * b]), length(x[2 * b + 1])) + step.length * step.length * gravity;
    }
};

/// An increment of the rotation is about the scene's axes, from where the body is.
struct ApplyIncrement {
    const Body* bodies;
    const Vec3* x;
    Vec3* increment;

    PL_HD void operator()(Index b) const {
        const double size = bodies[b].size;
        increment[2 * b] += x[2 * b];
        if (increment[2 * b + 1] == Vec3{}) { // A body that is left alone keeps its pose to the bit.
            increment[2 * b + 1] = x[2 * b + 1];
            return;
        }
        increment[2 * b + 1] =
            size * (Quaternion::from_vector(increment[2 * b + 1] / size) * Quaternion::from_vector(x[2 * b + 1] / size))
                       .vector();
    }
};

struct PlaceBody {
    BodiesView view;
    dynamics::Step step;
    const Vec3* x;

    PL_HD void operator()(Index b) const {
        const Body& body = view.bodies[b];
        view.trials[b] = body.after(view.states[b], {x[2 * b], x[2 * b + 1] / body.size}, step);
        view.evaluations[b].turn = view.trials[b].pose.orientation.change();
    }
};

struct PlacePoint {
    BodiesView view;
    Vec3* displacements;

    PL_HD void operator()(Index p) const {
        const auto [b, arm, rotation] = view.points[p];
        const Vec3 swing = view.evaluations[b].turn * arm;
        const double scale = 1 / view.bodies[b].size;
        displacements[p] = rotation ? view.trials[b].move.angular : view.trials[b].pose.displacement + swing;
        view.carried[p] = {b, rotation ? 0.0 : 1.0, rotation ? Mat3::diagonal(scale) : skew(-scale * (arm + swing))};
    }
};

struct MovePoint {
    const dynamics::CarriedPoint* carried;
    const Vec3* increment;
    Vec3* moves;

    PL_HD void operator()(Index p) const {
        const dynamics::CarriedPoint& point = carried[p];
        moves[p] = point.linear * increment[2 * point.frame] + point.angular * increment[2 * point.frame + 1];
    }
};

/// The resultant of forces on a body's points, with its rotation less the identity.
struct PointForces {
    Wrench wrench;
    Mat3 moments;
    double magnitude = 0;

    PL_HD PointForces(const BodiesView& view, Index b, const Mat3& turn, const Vec3* forces) {
        for (Index k = view.points_of.starts[b]; k < view.points_of.starts[b + 1]; ++k) {
            const Vec3 force = forces[view.points_of.items[k]];
            if (force == Vec3{}) {
                continue;
            }
            const BodyPoint& point = view.points[view.points_of.items[k]];
            (point.rotation ? wrench.angular : wrench.linear) += force;
            moments = moments + outer(point.arm + turn * point.arm, force);
            magnitude += length(force) / (point.rotation ? view.bodies[b].size : 1);
        }
        wrench.angular += torque_of(moments);
    }
};

struct GreatestForces {
    double any = 0, inertial = 0;

    PL_HD friend GreatestForces operator+(const GreatestForces& a, const GreatestForces& b) {
        return {max(a.any, b.any), max(a.inertial, b.inertial)};
    }
};

struct Residual {
    BodiesView view;
    dynamics::Step step;
    Vec3 gravity;
    double drag;
    const Load* loads;
    const Wrench* particle_forces;
    const Vec3* point_forces;
    Vec3* residual;

    PL_HD GreatestForces operator()(Index b) const {
        const Body& body = view.bodies[b];
        const State& start = view.states[b];
        State& end = view.trials[b];
        Evaluation& own = view.evaluations[b];
        const Load& load = loads[b];
        const Mat3 rotation = add_diagonal(own.turn, 1.0), moments = rotation * load.moments;
        end.load = load.fixed + -drag * end.momentum +
                   Wrench{body.mass * (gravity + load.thrust) + rotation * load.carried.linear,
                          torque_of(moments) + rotation * load.carried.angular};
        // BDF2 carries part of the last impulse into this step, and the total must equal the particles' impulse.
        end.particle_impulse = step.length * particle_forces[b];
        if (step.length > 0) {
            end.load =
                end.load + (1 / step.rate.time) * (end.particle_impulse + -step.rate.carry * start.particle_impulse);
        }
        const PointForces of_terms(view, b, own.turn, point_forces);
        const Wrench inertial = Body::inertial_force(start, end, step), net = end.load + of_terms.wrench + inertial;
        residual[2 * b] = net.linear;
        residual[2 * b + 1] = net.angular / body.size;

        own.moments = moments + of_terms.moments;
        own.residual = body.magnitude(net);
        own.inertial_force = body.magnitude(inertial);
        // A body that coasts has no force to judge its residual by, but has its momentum.
        own.typical_force = max(max(body.magnitude(end.load), of_terms.magnitude), own.inertial_force) +
                            1e-3 * sqrt(step.inertia()) * body.magnitude(end.momentum);
        return {own.typical_force, own.inertial_force};
    }
};

/// Of the bodies' residuals over their tolerances: the sum of their squares, the greatest, and the body that has that.
struct Imbalance {
    double squares = 0, scaled = 0;
    Index body = 0;

    PL_HD friend Imbalance operator+(const Imbalance& a, const Imbalance& b) {
        return {a.squares + b.squares, max(a.scaled, b.scaled), b.scaled > a.scaled ? b.body : a.body};
    }
};

struct ScaleResidual {
    Evaluation* evaluations;
    double least_force, noise;

    PL_HD Imbalance operator()(Index b) const {
        const double scaled =
            evaluations[b].residual / (1e-5 * max(evaluations[b].typical_force, least_force) + noise + 1e-300);
        evaluations[b].scaled_residual = scaled;
        return {scaled * scaled, scaled, b};
    }
};

struct ClearSmallResidual {
    const Evaluation* evaluations;
    double tolerance;
    Vec3* residual;

    PL_HD void operator()(Index b) const {
        if (evaluations[b].scaled_residual < tolerance) {
            residual[2 * b] = residual[2 * b + 1] = {};
        }
    }
};

/// The tangent leaves out the gyroscopic part, which is unsymmetric, and smaller than the rest by the angle of one
/// step.
struct OwnTangent {
    BodiesView view;
    double inertia; ///< The stiffness of a unit mass, with its damping.
    double typical_force, least_force, regularising_force;
    linalg::BlockRows matrix;

    PL_HD void operator()(Index b) const {
        const Body& body = view.bodies[b];
        Evaluation& own = view.evaluations[b];
        const Mat3 of_mass = inertia * body.inertia_at(view.trials[b].pose);
        Mat3 geometric = geometric_stiffness(own.moments);
        double extra = regularising_force / body.size;
        if (inertia >
            0) { // An iterate that is deep in a contact has a passing force, which must not outweigh the mass.
            const double least = determinant(of_mass) / (trace(cofactor(of_mass)) + 1e-300);
            geometric = min(1.0, 0.5 * least / (norm(geometric) + 1e-300)) * geometric;
        } else { // This keeps the Newton step of a body finite until something holds it.
            extra += (min(own.residual, 3 * typical_force) / 0.3 +
                      1e-4 * max(min(own.typical_force, typical_force), least_force)) /
                     body.size;
        }
        own.translation_stiffness = inertia * body.mass + extra;
        own.rotation_stiffness = add_diagonal((1 / (body.size * body.size)) * (of_mass + geometric), extra);
        matrix.clear(2 * b);
        matrix.clear(2 * b + 1);
        matrix.at(2 * b, 2 * b) = Mat3::diagonal(own.translation_stiffness);
        matrix.at(2 * b + 1, 2 * b + 1) = own.rotation_stiffness;
    }
};

struct Product {
    BodiesView view;
    const Vec3 *x, *point_products;
    Vec3* y;

    PL_HD void operator()(Index b) const {
        Vec3 linear = view.evaluations[b].translation_stiffness * x[2 * b];
        Vec3 angular = view.evaluations[b].rotation_stiffness * x[2 * b + 1];
        for (Index k = view.points_of.starts[b]; k < view.points_of.starts[b + 1]; ++k) {
            if (const Index p = view.points_of.items[k]; point_products[p] != Vec3{}) {
                linear += view.carried[p].linear * point_products[p];
                angular += point_products[p] * view.carried[p].angular;
            }
        }
        y[2 * b] = linear;
        y[2 * b + 1] = angular;
    }
};

} // namespace pl::rigid
