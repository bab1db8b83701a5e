// A time step on a GPU is a few launches, and the host reads nothing back until a batch of steps is over.
#include "mpm/stepper.h"

#include "exec/cuda/block_loop.cuh"
#include "mpm/cuda/contact_sweep.cuh"
#include "mpm/cuda/particle_pass.cuh"
#include "mpm/grid/node_update.h"
#include "mpm/lagrangian/lagrangian_forces.h"
#include "pliant/exec/buffer.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

constexpr int longest_batch = 64;
static_assert(particle_threads == BatchedLoop::threads && block_nodes % warp_size == 0);

/// Contact with a collider, or a formula, takes a stack and many registers, so those bins have a kernel of their own.
/// The other kernel spills a few registers to fit a fourth block, which makes it a tenth faster on an H100.
template <bool Heavy>
struct ParticlePass {
    static constexpr int resident_blocks = Heavy ? 2 : 4;

    StepContext context;
    BlockSums* sums;

    __device__ __forceinline__ void operator()(Index b) const {
        __shared__ SharedTile shared;
        PassParameters pass = context.control->pass;
        const Bin& bin = context.grid.bins[b];
        if (pass.idle() || (context.boundary.is_near(b) || is_interpreted(context.bodies[bin.body].law)) != Heavy) {
            return;
        }
        load_velocities(context.grid.nodes, bin, shared);
        const BinScatter scatter(shared.scatter, context, b, pass, sums);
        if (Heavy && threadIdx.x == 0) {
            context.boundary.contacts.counts[b] = context.boundary.contacts.reserved[b];
        }
        __syncthreads();

        const Body body = context.bodies[bin.body];
        pass.thrust_kick = body.thrust.gain(context.control->time, pass.next_dt);
        pass.has_members = context.lagrangian.is_in(b);
        // A copy that stores to particles cannot alias.
        const Bin range{bin.origin, bin.body, bin.field, bin.begin, bin.end, {}};
        const ParticleExtremes<float> observed = visit_inline(
            context.bodies[bin.body].law, [&]<class AnyLaw>(const AnyLaw law) __attribute__((always_inline)) {
                if constexpr (Heavy || !Interpreted<AnyLaw>) {
                    return pass_bin<Heavy>(context, b, range, body, at_time(law, context.control->time), pass, shared,
                                           scatter);
                } else {
                    return ParticleExtremes<float>{};
                }
            });
        report(observed, bin.body, context.control->seen);
        __syncthreads();
        scatter.finish();
    }
};

/// A whole warp must call it. A loop over the nodes of whole blocks has whole warps.
__device__ void report_speed(float own, Extremes& seen) {
    const float speed = warp_reduce(own, [](float a, float b) { return max(a, b); });
    if (lane_index() == 0) {
        atomic_raise(&seen.speed, speed);
    }
}

struct GridPass {
    StepContext context;
    BlockSums* sums;

    __device__ void operator()(Index node) const {
        const PassParameters pass = context.control->pass;
        if (pass.next_dt == 0) {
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
};

struct ContactPointPass {
    static constexpr int resident_blocks = 3;

    StepContext context;
    Sweep sweep;
    BlockSums* sums;

    __device__ void operator()(Index listed_bin) const {
        __shared__ Index listed_blocks[8];
        const ContactView& contacts = context.boundary.contacts;
        const Index b = contacts.bins[listed_bin], count = contacts.counts[b];
        if (count == 0 || context.control->pass.next_dt == 0) {
            return;
        }
        const Index* blocks = context.grid.bins[b].blocks;
        if (threadIdx.x < 8) {
            listed_blocks[threadIdx.x] = contacts.place_of_block[blocks[threadIdx.x]];
        }
        __syncthreads();
        const GridPort port{contacts.nodes, listed_blocks, blocks, sums, FixedScale(context.control->pass)};
        // A shard must not depend on the order of the points.
        ContactRelaxation relaxation(context, b, sweep, listed_bin);
        for (Index c = threadIdx.x; c < count; c += BatchedLoop::threads) {
            relaxation.relax(port, c);
        }
        relaxation.finish();
    }
};

struct ContactNodePass {
    StepContext context;
    Sweep sweep;
    BlockSums* sums;

    __device__ void operator()(Index node) const {
        if (context.control->pass.next_dt == 0) {
            return;
        }
        const ContactView& contacts = context.boundary.contacts;
        const Index block = contacts.blocks[node / block_nodes], n = node % block_nodes;
        const Node sum = sums[block].take(0, n, FixedScale(context.control->pass));
        const float speed =
            apply_contact_impulse({sum.xyz, GridPort::count_scale * sum.w},
                                  context.grid.nodes[std::size_t{block} * block_nodes + n], contacts.nodes[node]);
        report_speed(sweep == Sweep::last ? speed : 0, context.control->seen);
    }
};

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
        for (int i = 0; i < min(wanted, longest_batch); ++i) {
            lagrangian.find_forces(context);
            for_each_block(*executor_, context.grid.bin_count, ParticlePass<false>{context, sums_.data()});
            if (context.boundary.has_near_bins || context.has_formula) {
                for_each_block(*executor_, context.grid.bin_count, ParticlePass<true>{context, sums_.data()});
            }
            for_each_on_gpu(*executor_, context.grid.block_count * block_nodes, GridPass{context, sums_.data()});
            finish_step(*executor_, context, proxies);
            submit_batch(*executor_);
        }
    }

private:
    void sweep_contacts(const StepContext& context, Sweep sweep) override {
        const ContactView& contacts = context.boundary.contacts;
        for_each_block(*executor_, contacts.bin_count, ContactPointPass{context, sweep, sums_.data()});
        for_each_on_gpu(*executor_, contacts.block_count * block_nodes, ContactNodePass{context, sweep, sums_.data()});
    }

    Executor* executor_;
    Buffer<BlockSums> sums_;
};

} // namespace

std::unique_ptr<Stepper> make_cuda_stepper(Executor& executor) {
    return std::make_unique<CudaStepper>(executor);
}

} // namespace pl::mpm
