// A time step on a GPU is a few launches, and the host reads nothing back until a batch of steps is over.
#include "mpm/stepper.h"

#include "mpm/cuda/contact_sweep.cuh"
#include "mpm/cuda/particle_pass.cuh"
#include "mpm/grid/node_update.h"
#include "mpm/lagrangian/lagrangian_forces.h"
#include "pliant/exec/buffer.h"
#include "pliant/exec/cuda/launch.cuh"

namespace pl::mpm {
namespace {

constexpr unsigned grid_threads = 256;
constexpr int longest_batch = 64;

/// Contact with a collider, or a formula, takes a stack and many registers, so those bins have a kernel of their own.
/// As a grid constant, the context is not copied for each thread that takes its address. The other kernel spills a few
/// registers to fit a fourth block, which makes it a tenth faster on an H100.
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
    load_velocities(context.grid.nodes, bin, shared);
    const BinScatter scatter(shared.scatter, context, pass, sums);
    if (Heavy && threadIdx.x == 0) {
        context.boundary.contacts.counts[blockIdx.x] = context.boundary.contacts.reserved[blockIdx.x];
    }
    __syncthreads();

    const Body body = context.bodies[bin.body];
    pass.thrust_kick = body.thrust.gain(context.control->time, pass.next_dt);
    pass.has_members = context.lagrangian.is_in(blockIdx.x);
    const Bin range{bin.origin, bin.body, bin.field,
                    bin.begin,  bin.end,  {}}; // A copy that stores to particles cannot alias.
    const ParticleExtremes<float> observed =
        visit_inline(context.bodies[bin.body].law, [&]<class AnyLaw>(const AnyLaw law) __attribute__((always_inline)) {
            if constexpr (Heavy || !Interpreted<AnyLaw>) {
                return pass_bin<Heavy>(context, range, body, at_time(law, context.control->time), pass, shared,
                                       scatter);
            } else {
                return ParticleExtremes<float>{};
            }
        });
    report(observed, bin.body, context.control->seen);
    __syncthreads();
    scatter.finish();
}

__device__ void report_speed(float own, Extremes& seen) {
    const float speed = warp_reduce(own, [](float a, float b) { return max(a, b); });
    if (lane_index() == 0) {
        atomic_raise(&seen.speed, speed);
    }
}

__global__ void __launch_bounds__(grid_threads) grid_pass(const StepContext context, BlockSums* sums) {
    const PassParameters pass = context.control->pass;
    const Index node = blockIdx.x * grid_threads + threadIdx.x;
    if (pass.next_dt == 0 || node >= context.grid.block_count * block_nodes) { // Whole warps leave together.
        return;
    }
    const Index block = node / block_nodes, n = node % block_nodes;
    const FixedScale scale(pass);
    const Node sum = sums[block].take(0, n, scale);
    const NodeMotion<float> motion = node_motion(sum.xyz, sum.w, pass);
    context.grid.nodes[node] = {motion.velocity, motion.mass};
    if (pass.next.scatters_forces(context.bodies[context.grid.first_bin(block).body])) {
        const Node forces = sums[block].take(4, n, scale);
        const NodeMotion<float> start = node_start(sum.xyz, sum.w, forces.xyz, forces.w, pass);
        context.grid.starts[node] = {start.velocity, start.mass};
    }
    report_speed(context.multi_field.has_copies(block) ? 0 : dot(motion.velocity, motion.velocity),
                 context.control->seen);
}

__global__ void __launch_bounds__(contact_threads)
    relax_contacts(const __grid_constant__ StepContext context, Sweep sweep, BlockSums* sums) {
    __shared__ Index listed_blocks[8];
    const ContactView& contacts = context.boundary.contacts;
    const Index b = contacts.bins[blockIdx.x], count = contacts.counts[b];
    if (count == 0 || context.control->pass.next_dt == 0) {
        return;
    }
    const Index* blocks = context.grid.bins[b].blocks;
    if (threadIdx.x < 8) {
        listed_blocks[threadIdx.x] = contacts.place_of_block[blocks[threadIdx.x]];
    }
    __syncthreads();
    const GridPort port{contacts.nodes, listed_blocks, blocks, sums, FixedScale(context.control->pass)};
    ContactRelaxation relaxation(context, b, sweep, blockIdx.x); // A shard must not depend on the order of the points.
    for (Index c = threadIdx.x; c < count; c += contact_threads) {
        relaxation.relax(port, c);
    }
    relaxation.finish();
}

__global__ void __launch_bounds__(grid_threads)
    update_contact_nodes(const StepContext context, Sweep sweep, BlockSums* sums) {
    const ContactView& contacts = context.boundary.contacts;
    const Index node = blockIdx.x * grid_threads + threadIdx.x;
    if (context.control->pass.next_dt == 0 ||
        node >= contacts.block_count * block_nodes) { // Whole warps leave together.
        return;
    }
    const Index block = contacts.blocks[node / block_nodes], n = node % block_nodes;
    const Node sum = sums[block].take(0, n, FixedScale(context.control->pass));
    const float speed =
        apply_contact_impulse({sum.xyz, GridPort::count_scale * sum.w},
                              context.grid.nodes[std::size_t{block} * block_nodes + n], contacts.nodes[node]);
    report_speed(sweep == Sweep::last ? speed : 0, context.control->seen);
}

class CudaStepper final : public Stepper {
public:
    explicit CudaStepper(Executor& executor) : executor_(&executor), sums_(executor) {}

    void attach(const GridView& grid, const ContactView& /*contacts*/) override {
        sums_.reset(grid.block_count);
        sums_.zero();
        // The first particle pass loads its tile of nodes before any grid pass has written them.
        executor_->zero(grid.nodes, sizeof(Node) * block_nodes * grid.block_count);
    }

    void run(const StepContext& context, const ProxySurfaces& proxies, const LagrangianForces& lagrangian,
             int wanted) override {
        const Index grid_blocks = divide_up(context.grid.block_count * block_nodes, grid_threads);
        for (int i = 0; i < min(wanted, longest_batch); ++i) {
            lagrangian.find_forces(context);
            launch(*executor_, particle_pass<false>, context.grid.bin_count, particle_threads, context, sums_.data());
            if (context.boundary.has_near_bins || context.has_formula) {
                launch(*executor_, particle_pass<true>, context.grid.bin_count, particle_threads, context,
                       sums_.data());
            }
            launch(*executor_, grid_pass, grid_blocks, grid_threads, context, sums_.data());
            finish_step(*executor_, context, proxies);
        }
    }

private:
    void sweep_contacts(const StepContext& context, Sweep sweep) override {
        const ContactView& contacts = context.boundary.contacts;
        launch(*executor_, relax_contacts, contacts.bin_count, contact_threads, context, sweep, sums_.data());
        launch(*executor_, update_contact_nodes, divide_up(contacts.block_count * block_nodes, grid_threads),
               grid_threads, context, sweep, sums_.data());
    }

    Executor* executor_;
    Buffer<BlockSums> sums_;
};

} // namespace

std::unique_ptr<Stepper> make_cuda_stepper(Executor& executor) {
    return std::make_unique<CudaStepper>(executor);
}

} // namespace pl::mpm
