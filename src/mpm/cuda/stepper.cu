// A time step on a GPU is a few launches, and the host reads nothing back until a batch of steps is over.
#include "mpm/stepper.h"

#include "mpm/cuda/particle_pass.cuh"
#include "mpm/node_update.h"
#include "pliant/exec/buffer.h"
#include "pliant/exec/cuda/launch.cuh"

namespace pl::mpm {
namespace {

constexpr unsigned grid_threads = 256;
constexpr int longest_batch = 64;

/// Contact with a collider, or a formula, takes a stack and many registers, so those bins have a kernel of their own.
/// As a grid constant, the context is not copied for each thread that takes its address.
template <bool Heavy>
__global__ void __launch_bounds__(particle_threads, Heavy ? 2 : 4)
    particle_pass(const __grid_constant__ StepContext context, BlockSums* sums) {
    __shared__ SharedTile shared;
    PassParameters pass = context.control->pass;
    const Bin& bin = context.grid.bins[blockIdx.x];
    if (pass.idle() ||
        (context.boundary.is_near(blockIdx.x) || is_interpreted(context.bodies[bin.body].law)) != Heavy) {
        return;
    }
    for_each_tile_node(bin, [&](Index block, int n, int t) {
        shared.nodes()[t] = context.grid.nodes[std::size_t{block} * block_nodes + n];
        for (auto& channel : shared.sums) {
            channel.clear(SharedTile::slot(t));
        }
    });
    __syncthreads();

    const Body body = context.bodies[bin.body];
    pass.thrust_kick = body.thrust.gain(context.control->time, pass.next_dt);
    const Bin range{bin.origin, bin.body, bin.field,
                    bin.begin,  bin.end,  {}}; // A copy that stores to particles cannot alias.
    const ParticleExtremes<float> observed =
        visit_inline(context.bodies[bin.body].law, [&]<class AnyLaw>(const AnyLaw law) {
            if constexpr (Heavy || !Interpreted<AnyLaw>) {
                return pass_bin<Heavy>(context, range, body, at_time(law, context.control->time), pass, shared);
            } else {
                return ParticleExtremes<float>{};
            }
        });
    report(observed, bin.body, context.control->seen);
    __syncthreads();

    for_each_tile_node(bin, [&](Index block, int n, int t) {
        const int slot = SharedTile::slot(t);
        if (shared.sums[3].total(slot) == 0) {
            return;
        }
        for (int channel = 0; channel < 4; ++channel) {
            atomicAdd(&sums[block].channels[channel][n], shared.sums[channel].total(slot));
        }
    });
}

__global__ void __launch_bounds__(grid_threads) grid_pass(const StepContext context, BlockSums* sums) {
    const PassParameters pass = context.control->pass;
    const Index node = blockIdx.x * grid_threads + threadIdx.x;
    if (pass.next_dt == 0 || node >= context.grid.block_count * block_nodes) { // Whole warps leave together.
        return;
    }
    BlockSums& block = sums[node / block_nodes];
    const Index n = node % block_nodes;
    Node updated;
    if (block.channels[3][n] != 0) { // Nothing else was added to a node that got no mass.
        const Fixed found[4] = {block.channels[0][n], block.channels[1][n], block.channels[2][n], block.channels[3][n]};
        const Node sum = FixedScale(pass).decode(found);
        const NodeMotion<float> motion = node_motion(sum.xyz, sum.w, pass);
        updated = {motion.velocity, motion.mass};
        for (auto& channel : block.channels) {
            channel[n] = 0;
        }
    }
    context.grid.nodes[node] = updated;
    const float speed = warp_reduce(dot(updated.xyz, updated.xyz), [](float a, float b) { return max(a, b); });
    if (lane_index() == 0) {
        atomic_raise(&context.control->seen.speed, speed);
    }
}

class CudaStepper final : public Stepper {
public:
    explicit CudaStepper(Executor& executor) : executor_(&executor), sums_(executor) {}

    void attach(const GridView& grid) override {
        sums_.reset(grid.block_count);
        sums_.zero();
        // The first particle pass loads its tile of nodes before any grid pass has written them.
        executor_->zero(grid.nodes, sizeof(Node) * block_nodes * grid.block_count);
    }

    void run(const StepContext& context, const ProxySurfaces& proxies, int wanted) override {
        const Index grid_blocks = divide_up(context.grid.block_count * block_nodes, grid_threads);
        for (int i = 0; i < min(wanted, longest_batch); ++i) {
            launch(*executor_, particle_pass<false>, context.grid.bin_count, particle_threads, context, sums_.data());
            if (context.boundary.constrained_count > 0 || context.has_formula) {
                launch(*executor_, particle_pass<true>, context.grid.bin_count, particle_threads, context,
                       sums_.data());
            }
            launch(*executor_, grid_pass, grid_blocks, grid_threads, context, sums_.data());
            finish_step(*executor_, context, proxies);
        }
    }

private:
    Executor* executor_;
    Buffer<BlockSums> sums_;
};

} // namespace

std::unique_ptr<Stepper> make_cuda_stepper(Executor& executor) {
    return std::make_unique<CudaStepper>(executor);
}

} // namespace pl::mpm
