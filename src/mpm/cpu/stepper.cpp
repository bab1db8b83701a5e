#include "mpm/stepper.h"

#include "exec/buffer.h"
#include "exec/cpu/threads.h"
#include "mpm/cpu/kernels.h"
#include "mpm/touch.h"

#include <mutex>

namespace pl::mpm {
namespace {

class CpuStepper final : public Stepper {
public:
    explicit CpuStepper(Executor& executor)
        : executor_(&executor), kernels_(&mpm_kernels_for(executor.device().instruction_set)), tiles_(executor) {}

    void attach(const GridView& grid) override { tiles_.reset(grid.bin_count); }

    void run(const Round& round, const Skins& skins, int /*wanted*/) override {
        Clock& clock = *round.clock;
        if (clock.pass.idle()) {
            return;
        }
        std::mutex mutex;
        const auto note = [&](const Extremes& found) {
            const std::scoped_lock lock(mutex);
            clock.seen = merge(clock.seen, found);
        };
        parallel_ranges(*executor_, round.grid.bin_count, 2,
                        [&](Index begin, Index end) { note(kernels_->pass_bins(round, tiles_.data(), begin, end)); });
        if (clock.pass.beginning != 0) {
            parallel_ranges(*executor_, round.grid.block_count, 32, [&](Index begin, Index end) {
                note(kernels_->pass_blocks(round, tiles_.data(), begin, end));
            });
        }
        end_round(*executor_, round, skins);
    }

private:
    Executor* executor_;
    const CpuKernels* kernels_;
    Buffer<Tile> tiles_;
};

} // namespace

Passage<float> touch_on_cpu(const Round& round, Index bin, Index particle, float reach, const Vec3f& place,
                            const Vec3f& travel) {
    return Touch::meet(round, bin, particle, reach, place, travel);
}

std::unique_ptr<Stepper> make_cpu_stepper(Executor& executor) {
    return std::make_unique<CpuStepper>(executor);
}

} // namespace pl::mpm
