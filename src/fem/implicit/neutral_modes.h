// The rigid body modes of a static body that neither its supports nor contact resist. Where the forces along them all
// but balance, the body is kept from moving along them, and what is left of those forces is spread over its mass
// (inertia relief).
#pragma once

#include "fem/body.h"
#include "linalg/dense.h"
#include "linalg/device_result.h"

namespace pl::fem {

class NeutralModes {
public:
    explicit NeutralModes(const Body& body);

    /// `contact_diagonal` has a block of the contact tangent for each node, or is null.
    void find(const Vector& displacement, const Mat3* contact_diagonal);
    void forget() {
        modes_ = {};
        touches_ = false;
    }
    bool touches() const { return touches_; }

    /// The resultant of the part of these forces that acts along the modes. A torque counts over the body's size.
    double imbalance(const Vector& force) const;
    /// The greatest that counts as balanced, under these loads and contact forces, which do not include the weight.
    /// `strain` is the greatest of any body.
    double tolerance(const Vector& applied, double strain) const;

    void remove_from_force(Vector& force) const { remove(force, false); }
    void remove_from_motion(Vector& motion) const { remove(motion, true); }

private:
    /// The weights are in the resultant for a motion, and in what is subtracted for a force.
    void remove(Vector& from, bool is_motion) const;

    const Body* body_;
    double mass_;
    Buffer<AxisBits> constrained_;
    Vector arms_;        ///< From the first node, over the body's size.
    linalg::Mat6 modes_; ///< The sum of their outer products.
    linalg::DeviceResult<Wrench> amplitudes_;
    bool touches_ = false;
};

/// Whether the loads and the weight of a body at rest balance, at this time. It leaves them at their values then.
bool loads_balance(Body& body, double time);

} // namespace pl::fem
