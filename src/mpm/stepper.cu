#include "mpm/stepper.h"

#include "mpm/holds.h"
#include "mpm/meetings.h"
#include "mpm/skins.h"
#include "mpm/smoothing.h"
#include "mpm/voids.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

void move_colliders(Executor& executor, const WallsView& walls, const Clock* clock) {
    for_each(executor, walls.mover_count, [=] PL_KERNEL(Index m) {
        if (!clock->pass.idle()) {
            walls.colliders[walls.movers[m]].move_to(clock->time, clock->pass);
        }
    });
}

} // namespace

std::unique_ptr<Stepper> make_stepper(Executor& executor) {
#if PLIANT_CUDA
    if (executor.on_gpu()) {
        return make_cuda_stepper(executor);
    }
#endif
    return make_cpu_stepper(executor);
}

void start_clock(Executor& executor, const Round& round, const Clock& state) {
    Clock* clock = round.clock;
    for_each(executor, 1, [=] PL_KERNEL(Index) {
        *clock = state;
        clock->start();
    });
    move_colliders(executor, round.walls, clock);
}

void pause_clock(Executor& executor, Clock* clock) {
    for_each(executor, 1, [=] PL_KERNEL(Index) { clock->pausing = true; });
}

void end_round(Executor& executor, const Round& round, const Skins& skins) {
    apply_meetings(executor, round);
    if (!skins.list().empty()) {
        skins.move(round.clock);
        load_skins(executor, round);
        skins.weigh();
    }
    apply_holds(executor, round);
    if (!skins.list().empty()) {
        skins.recoil(round.clock);
    }
    Clock* clock = round.clock;
    for_each(executor, 1, [=] PL_KERNEL(Index) { clock->tick(); });
    move_colliders(executor, round.walls, clock);
    smooth_liquids(executor, round);
    find_voids(executor, round);
}

} // namespace pl::mpm
