#include "mpm/stepper.h"

#include "base/lists.h"
#include "mpm/boundary/particle_contact.h"
#include "mpm/cpu/kernels.h"
#include "mpm/lagrangian/lagrangian_forces.h"
#include "pliant/exec/buffer.h"
#include "pliant/exec/cpu/threads.h"

#include <algorithm>
#include <mutex>

namespace pl::mpm {
namespace {

/// Bins are processed in batches, or waves. A block is summed during the wave after that of its last bin, so only the
/// tiles of a few waves are live at once, and those are still in the cache.
class CpuStepper final : public Stepper {
public:
    explicit CpuStepper(Executor& executor)
        : executor_(&executor), kernels_(&mpm_kernels_for(executor.device().instruction_set)),
          contact_kernels_(&mpm_contact_kernels_for(executor.device().instruction_set)),
          wave_(128 * static_cast<Index>(executor.device().threads)), tiles_(executor), contact_tiles_(executor) {}

    void attach(const GridView& grid, const ContactView& contacts) override {
        std::vector<Index> due(grid.block_count);
        Index kept_waves = 0;
        for (Index block = 0; block < grid.block_count; ++block) { // Its links ascend.
            due[block] = grid.links[grid.first_link[block + 1] - 1] / 8 / wave_ + 1;
            kept_waves = max(kept_waves, due[block] + 1 - grid.links[grid.first_link[block]] / 8 / wave_);
        }
        blocks_ = Lists::group(divide_up(grid.bin_count, wave_) + 1, due, [](Index block) { return block; });
        tiles_.reset(2 * std::size_t{min(kept_waves * wave_, grid.bin_count)});
        contact_tiles_.reset(contacts.bin_count);
    }

    void run(const StepContext& context, const ProxySurfaces& proxies, const LagrangianForces& lagrangian,
             int /*wanted*/) override {
        if (context.control->pass.idle()) {
            return;
        }
        lagrangian.find_forces(context);
        for (Index wave = 0; wave < blocks_.size(); ++wave) {
            pass_wave(context, wave);
        }
        finish_step(*executor_, context, proxies);
    }

private:
    void sweep_contacts(const StepContext& context, Sweep sweep) override {
        const ContactView& contacts = context.boundary.contacts;
        const auto has_points = [&](Index bin) { return contacts.counts[bin] > 0; };
        if (context.control->pass.next_dt == 0 ||
            std::none_of(contacts.bins, contacts.bins + contacts.bin_count, has_points)) {
            return;
        }
        parallel_ranges(*executor_, contacts.bin_count, 4, [&](Index begin, Index end) {
            for (Index listed = begin; listed < end; ++listed) {
                contact_kernels_->relax_bin(context, sweep, listed, contact_tiles_.data());
            }
        });
        parallel_ranges(*executor_, contacts.block_count, 64, [&](Index begin, Index end) {
            float speed = 0;
            for (Index listed = begin; listed < end; ++listed) {
                speed = max(speed, contact_kernels_->update_block(context, listed, contact_tiles_.data()));
            }
            atomic_raise(&context.control->seen.speed, sweep == Sweep::last ? speed : 0);
        });
    }

    void pass_wave(const StepContext& context, Index wave) {
        constexpr Index blocks_each = 16 * bins_together; // About as much work as those bins.
        const TileRing ring{tiles_.data(), static_cast<Index>(tiles_.size() / 2)};
        const Index first = min(wave * wave_, context.grid.bin_count);
        const Index last = min(first + wave_, context.grid.bin_count), groups = divide_up(last - first, bins_together);
        const Index* blocks = blocks_[wave].data();
        const auto count = static_cast<Index>(context.control->pass.next_dt != 0 ? blocks_[wave].size() : 0);
        std::mutex mutex;
        parallel_ranges(*executor_, groups + divide_up(count, blocks_each), 1, [&](Index begin, Index end) {
            Extremes found;
            if (begin < groups) {
                found = kernels_->pass_bins(context, ring, first + bins_together * begin,
                                            min(first + bins_together * end, last));
            }
            if (end > groups) {
                const Index from = (max(begin, groups) - groups) * blocks_each,
                            to = min((end - groups) * blocks_each, count);
                found = merge(found, kernels_->pass_blocks(context, ring, blocks + from, to - from));
            }
            const std::scoped_lock lock(mutex);
            context.control->seen = merge(context.control->seen, found);
        });
    }

    Executor* executor_;
    const CpuKernels* kernels_;
    const CpuContactKernels* contact_kernels_;
    Index wave_;   ///< The number of bins in a wave.
    Lists blocks_; ///< The blocks that are summed during each wave.
    Buffer<Tile> tiles_, contact_tiles_;
};

} // namespace

ContactResult<float> contact_on_cpu(const StepContext& context, Index bin, Index particle, float ahead,
                                    const Vec3f& place, const Vec3f& travel) {
    return ParticleContact::resolve(context, bin, particle, ahead, place, travel);
}

std::unique_ptr<Stepper> make_cpu_stepper(Executor& executor) {
    return std::make_unique<CpuStepper>(executor);
}

} // namespace pl::mpm
