// Keeps the peaks of the forces on particles. They are sampled on the device, once in each period of the node
// constraints, so that renewing those does not show.
#pragma once

#include "field/archive.h"
#include "math/peak_force.h"

namespace pl::mpm {

struct StepContext;

class PeakForces {
public:
    PeakForces(Executor& executor, std::size_t count) : peaks_(executor, std::vector<PeakForce>(count)) {}

    PeakForce* data() const { return peaks_.data(); }

    /// Called when the sums on the device are cleared, with the impulses that they held.
    void subtract(std::span<const Vec3> impulses);
    /// Since the last call.
    std::vector<Vec3> take();

    void serialize(const Archive& archive);

private:
    Buffer<PeakForce> peaks_;
};

/// After a time step. It does nothing unless a sample is due.
void sample_forces(Executor& executor, const StepContext& context);

} // namespace pl::mpm
