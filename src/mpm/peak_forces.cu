#include "mpm/peak_forces.h"

#include "mpm/impulse_accumulator.h"
#include "mpm/step_context.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

/// The colliders come first, and then the pairs of bodies.
struct SampleForce {
    BoundaryView boundary;
    MultiFieldView pairs;
    const StepControl* control;

    PL_HD void operator()(Index i) const {
        if (control->steps % StepControl::constraint_steps != 0) {
            return;
        }
        if (i >= boundary.collider_count) {
            const Index pair = i - boundary.collider_count;
            const Word* own = pairs.impulse_sums + 3 * pair;
            pairs.peaks[pair].sample(
                Vec3{number_in(own[0]), number_in(own[1]), number_in(own[2])} / pairs.impulse_scale, control->time);
            return;
        }
        Vec3 impulse;
        for (Index shard = 0; shard < boundary.shards; ++shard) {
            impulse += read_impulse_sum(boundary.impulse_sums[i * boundary.shards + shard], 0, boundary.impulse_scale);
        }
        boundary.peaks[i].sample(impulse, control->time);
    }
};

} // namespace

void PeakForces::subtract(std::span<const Vec3> impulses) {
    std::vector<PeakForce> peaks = peaks_.download();
    for (std::size_t i = 0; i < peaks.size(); ++i) {
        peaks[i].impulse -= impulses[i];
    }
    peaks_.upload(peaks);
}

std::vector<Vec3> PeakForces::take() {
    std::vector<PeakForce> peaks = peaks_.download();
    std::vector<Vec3> forces;
    forces.reserve(peaks.size());
    for (PeakForce& peak : peaks) {
        forces.push_back(std::exchange(peak.force, {}));
    }
    peaks_.upload(peaks);
    return forces;
}

void PeakForces::serialize(const Archive& archive) {
    archive.table("peak_forces", peaks_, [](PeakForce& peak, Columns& column) { peak.describe(column); });
}

void sample_forces(Executor& executor, const StepContext& context) {
    for_each(executor, context.boundary.collider_count + context.multi_field.pair_count,
             SampleForce{context.boundary, context.multi_field, context.control});
}

} // namespace pl::mpm
