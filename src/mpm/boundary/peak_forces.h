// Keeps the peaks of the forces on particles. They are sampled on the device, once in StepControl::peak_steps.
#pragma once

#include "field/archive.h"
#include "math/peak_force.h"

namespace pl::mpm {

struct BoundaryView;
struct MultiFieldView;
struct StepContext;

class PeakForces {
public:
    PeakForces(Executor& executor, std::size_t count) : peaks_(executor, std::vector<PeakForce>(count)) {}

    PeakForce* data() const { return peaks_.data(); }

    /// Since the last call.
    std::vector<Vec3> take();

    void serialize(const Archive& archive);

private:
    Buffer<PeakForce> peaks_;
};

// These are called before the sums of impulses on the device are cleared.
void rebase_peaks(Executor& executor, const BoundaryView& boundary);
void rebase_peaks(Executor& executor, const MultiFieldView& pairs);

/// After a time step. It does nothing unless a sample is due.
void sample_forces(Executor& executor, const StepContext& context);

} // namespace pl::mpm
