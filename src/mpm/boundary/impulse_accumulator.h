// Sums the impulses that colliders apply.
#pragma once

#include "mpm/boundary/colliders.h"

namespace pl::mpm {

constexpr double fraction_scale = 0x1p30;

/// One thread's impulses. They are added to the shared sums when the account changes.
class ImpulseAccumulator {
public:
    PL_HD ImpulseAccumulator(const BoundaryView& view, Index thread) : view_(&view), shard_(thread % view.shards) {}

    /// A proxy surface's account has no moments.
    PL_HD void add(Index account, const Vec3& place, const Vec3f& given) {
        const Vec3 impulse = cast<double>(given);
        const Collider& collider = view_->colliders[min(account, view_->first_proxy)];
        const Vec3 moment =
            account < view_->first_proxy ? cross(place - collider.pivot - collider.moment_offset, impulse) : Vec3{};
        if (account != account_) {
            flush();
            account_ = account;
        }
        for (int c = 0; c < 6; ++c) {
            const double value = view_->impulse_scale * (c < 3 ? impulse[c] : moment[c - 3]);
            const auto whole = static_cast<long long>(value);
            own_.whole[c] += static_cast<Word>(whole);
            own_.fraction[c] +=
                static_cast<Word>(static_cast<long long>(fraction_scale * (value - static_cast<double>(whole))));
        }
    }

    PL_HD void flush() {
        for (int c = 0; c < 6 && account_ != max_items; ++c) {
            ImpulseSum& shared = view_->impulse_sums[account_ * view_->shards + shard_];
            if (own_.whole[c] != 0) {
                atomic_add(&shared.whole[c], own_.whole[c]);
            }
            if (own_.fraction[c] != 0) {
                atomic_add(&shared.fraction[c], own_.fraction[c]);
            }
        }
        own_ = {};
    }

private:
    const BoundaryView* view_;
    Index shard_, account_ = max_items;
    ImpulseSum own_{};
};

/// The linear part from component 0, or the angular part from 3.
PL_HD Vec3 read_impulse_sum(const ImpulseSum& sum, int first, double scale) {
    Vec3 part;
    for (int c = 0; c < 3; ++c) {
        part[c] = (number_in(sum.whole[first + c]) + number_in(sum.fraction[first + c]) / fraction_scale) / scale;
    }
    return part;
}

} // namespace pl::mpm
