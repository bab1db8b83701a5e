#include "mpm/boundary/peak_forces.h"

#include "mpm/boundary/impulse_accumulator.h"
#include "mpm/step_context.h"
#include "pliant/exec/for_each.cuh"

#include <algorithm>

namespace pl::mpm {
namespace {

PL_HD Vec3 impulse_of(const BoundaryView& boundary, Index collider) {
    Vec3 sum;
    for (Index shard = 0; shard < boundary.shards; ++shard) {
        sum += read_impulse_sum(boundary.impulse_sums[collider * boundary.shards + shard], 0, 1);
    }
    return sum / boundary.impulse_scale;
}

PL_HD Vec3 impulse_of(const MultiFieldView& pairs, Index pair) {
    return read_pair_impulse(pairs.impulse_sums, pair, pairs.impulse_scale);
}

/// The colliders come first, and then the pairs of bodies.
struct SampleForce {
    BoundaryView boundary;
    MultiFieldView pairs;
    const StepControl* control;

    PL_HD void operator()(Index i) const {
        if (control->steps % StepControl::peak_steps != 0) {
            return;
        }
        if (i < boundary.account_count) {
            boundary.peaks[i].sample(impulse_of(boundary, i), control->time);
        } else {
            pairs.peaks[i - boundary.account_count].sample(impulse_of(pairs, i - boundary.account_count),
                                                           control->time);
        }
    }
};

template <class Sums>
struct Rebase {
    Sums sums;

    PL_HD void operator()(Index i) const { sums.peaks[i].impulse -= impulse_of(sums, i); }
};

} // namespace

void rebase_peaks(Executor& executor, const BoundaryView& boundary) {
    for_each(executor, boundary.account_count, Rebase<BoundaryView>{boundary});
}

void rebase_peaks(Executor& executor, const MultiFieldView& pairs) {
    for_each(executor, pairs.pair_count, Rebase<MultiFieldView>{pairs});
}

std::vector<Vec3> PeakForces::take() {
    std::vector<Vec3> forces;
    if (peaks_.size() > 0) {
        const std::vector<PeakForce> all = peaks_.download();
        std::transform(all.begin(), all.end(), std::back_inserter(forces),
                       [](const PeakForce& own) { return own.force; });
    }
    PeakForce* peaks = peaks_.data();
    for_each(peaks_.executor(), static_cast<Index>(peaks_.size()), [=] PL_KERNEL(Index i) { peaks[i].force = {}; });
    return forces;
}

void PeakForces::serialize(const Archive& archive) {
    archive.table("peak_forces", peaks_, [](PeakForce& peak, Columns& column) { peak.describe(column); });
}

void sample_forces(Executor& executor, const StepContext& context) {
    for_each(executor, context.boundary.account_count + context.multi_field.pair_count,
             SampleForce{context.boundary, context.multi_field, context.control});
}

} // namespace pl::mpm
