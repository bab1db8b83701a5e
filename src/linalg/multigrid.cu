#include "linalg/multigrid.h"

#include "linalg/aggregation.h"
#include "linalg/dense.h"
#include "linalg/row_products.cuh"
#include "linalg/smoother.h"

#if PLIANT_CUDA
#include "pliant/exec/cuda/batched_loop.cuh"
#endif

namespace pl::linalg {
namespace {

/// A matrix with at most this many rows of blocks is inverted directly.
constexpr Index most_dense_rows = 40;

Lists full_pattern(Index size) {
    Lists pattern;
    for (Index row = 0; row < size; ++row) {
        for (Index column = 0; column < size; ++column) {
            pattern.items.push_back(column);
        }
        pattern.close();
    }
    return pattern;
}

Lists rigid_pattern(const Aggregates& groups, Index rows_per_node) {
    Lists pattern;
    for (Index row = 0; row < groups.of_node.size() * rows_per_node; ++row) {
        if (const Index group = groups.of_node[row / rows_per_node]; group != max_items) {
            pattern.items.insert(pattern.items.end(), {2 * group, 2 * group + 1});
        }
        pattern.close();
    }
    return pattern;
}

void find_centers(ListsView members, const Vector& points, Vector& to) {
    const Vec3* in = points.data();
    Vec3* out = to.data();
    for_each(to.executor(), size_of(to), [=] PL_KERNEL(Index group) {
        Vec3 sum;
        for (Index k = members.starts[group]; k < members.starts[group + 1]; ++k) {
            sum += in[members.items[k]];
        }
        out[group] = sum / static_cast<double>(members.starts[group + 1] - members.starts[group]);
    });
}

/// The tentative prolongator: how each node moves when its aggregate moves rigidly about its centre.
void fill_rigid(const BlockMatrix& matrix, const Vector& points, const Vector& centers, BlockMatrix& to) {
    const BlockRows fine = matrix.rows(), rigid = to.rows();
    const Vec3 *point = points.data(), *center = centers.data();
    const Index rows_per_node = matrix.size() / size_of(points);
    for_each(points.executor(), to.size(), [=] PL_KERNEL(Index row) {
        const Index k = rigid.starts[row];
        if (k == rigid.starts[row + 1]) {
            return;
        }
        const Mat3 own = fine.at(row, row);
        const Mat3 free{{own.x.x != 0 ? 1.0 : 0, 0, 0}, {0, own.y.y != 0 ? 1.0 : 0, 0}, {0, 0, own.z.z != 0 ? 1.0 : 0}};
        const bool rotation = row % rows_per_node == 1;
        rigid.blocks[k] = rotation ? Mat3{} : free;
        rigid.blocks[k + 1] = rotation ? free : free * skew(center[rigid.columns[k] / 2] - point[row / rows_per_node]);
    });
}

/// Smooths the prolongator by one Jacobi step. On entry, `to` is the matrix times `motions`.
void smooth_rigid(const BlockMatrix& motions, Smoother& smoother, BlockMatrix& to) {
    const BlockRows rigid = motions.rows(), out = to.rows();
    const Mat3* inverses = smoother.diagonal().data();
    const double gain = -4 / (3 * smoother.radius());
    for_each<Grain::medium>(to.blocks().executor(), to.size(), [=] PL_KERNEL(Index row) {
        for (Index k = out.starts[row]; k < out.starts[row + 1]; ++k) {
            out.blocks[k] = (gain * inverses[row]) * out.blocks[k];
        }
        for (Index k = rigid.starts[row]; k < rigid.starts[row + 1]; ++k) {
            Mat3& block = out.at(row, rigid.columns[k]);
            block = block + rigid.blocks[k];
        }
    });
}

/// The finest level's passes are listed without the vectors of a cycle.
PL_HD RowProducts with_vectors(RowProducts pass, const Vec3* b, Vec3* x) {
    pass.in = pass.in != nullptr ? pass.in : b;
    pass.step.x = pass.step.x != nullptr ? pass.step.x : x;
    return pass;
}

#if PLIANT_CUDA
struct PassesInBlock {
    const RowProducts* passes;
    Index count;
    const Vec3* b;
    Vec3* x;

    __device__ void operator()(Index thread) const {
        for (Index p = 0; p < count; ++p) {
            const RowProducts pass = with_vectors(passes[p], b, x);
            for (Index row = thread; row < pass.rows; row += blockDim.x) {
                pass(row);
            }
            __syncthreads();
        }
    }
};

/// A launch of its own may have more threads than a batch gives a block.
constexpr Index most_block_threads = 512;

__global__ void __launch_bounds__(most_block_threads) passes_kernel(PassesInBlock passes) {
    passes(threadIdx.x);
}

void run_fused(Executor& executor, const PassesInBlock& passes, Index most_rows) {
    if (!add_to_batch(executor, batched_kernel<PassesInBlock>, block_threads, &passes, sizeof(passes))) {
        // A level has no rows if every node of the one above is constrained.
        launch(executor, passes_kernel, 1, min(round_up(max(most_rows, Index{1}), warp_size), most_block_threads),
               passes);
    }
}
#endif

} // namespace

/// A V-cycle, in order. On a GPU the passes of the coarse levels are fused into one launch.
struct Multigrid::Passes {
    explicit Passes(Executor& executor) : fused(executor) {}

    std::vector<RowProducts> all;
    std::size_t first_fused = 0, end_fused = 0;
    Buffer<RowProducts> fused;
};

struct Multigrid::Coarsening {
    Coarsening(Scratch& scratch, const Lists& fine, const Aggregates& groups, Index rows_per_node)
        : executor(&scratch.executor()), size(2 * groups.count), group_of(groups.of_node),
          smoother(scratch, fine.size()),
          members(*executor, Lists::group(groups.count, groups.of_node, [](Index node) { return node; })),
          rigid(*executor, rigid_pattern(groups, rows_per_node)),
          up(*executor, product_pattern(fine, rigid.pattern(), size)),
          down(*executor, transposed_pattern(up.pattern(), size)),
          matrix_up(*executor, product_pattern(fine, up.pattern(), size)),
          coarse(scratch, product_pattern(down.pattern(), matrix_up.pattern(), size), 2), x(*executor, size) {}

    Executor* executor;
    Index size;
    std::vector<Index> group_of;
    Smoother smoother;
    DeviceLists members;
    BlockMatrix rigid, up, down, matrix_up;
    Multigrid coarse;
    Vector x;
};

Multigrid::Multigrid(Scratch& scratch, Lists pattern, Index rows_per_node)
    : scratch_(&scratch), rows_per_node_(rows_per_node), matrix_(scratch.executor(), std::move(pattern)),
      points_(scratch.executor(), matrix_.size() / rows_per_node),
      inverse_(scratch.executor(), full_pattern(matrix_.size() <= most_dense_rows ? matrix_.size() : 0)),
      b_(scratch.executor(), inverse_.size()) {}

Multigrid::~Multigrid() = default;

void Multigrid::update(int degree) {
    update_levels(degree);
    if (!passes_) {
        passes_ = std::make_unique<Passes>(scratch_->executor());
    }
    passes_->all.clear();
    list_passes({{}, matrix_.size(), nullptr, {}}, nullptr, 0, *passes_);
    if (scratch_->executor().on_gpu()) {
        passes_->fused.upload(std::span(passes_->all).first(passes_->end_fused).subspan(passes_->first_fused));
    }
}

void Multigrid::update_levels(int degree) {
    if (matrix_.size() <= most_dense_rows) {
        inverse_.blocks().upload(definite_inverse(matrix_.pattern(), matrix_.blocks().download()));
        return;
    }
    if (!coarsening_) {
        const Aggregates groups = aggregate(matrix_.pattern(), matrix_.blocks().download(), rows_per_node_);
        coarsening_ = std::make_unique<Coarsening>(*scratch_, matrix_.pattern(), groups, rows_per_node_);
    }
    Coarsening& next = *coarsening_;
    next.smoother.update(matrix_, degree);

    find_centers(next.members.view(), points_, next.coarse.points());
    fill_rigid(matrix_, points_, next.coarse.points(), next.rigid);
    multiply(matrix_, next.rigid, next.up);
    smooth_rigid(next.rigid, next.smoother, next.up);
    transpose(next.up, next.down);
    multiply(matrix_, next.up, next.matrix_up);
    multiply(next.down, next.matrix_up, next.coarse.matrix());
    next.coarse.update_levels(min(degree, 2));
}

/// The product of the `first` pass is the level's right-hand side.
void Multigrid::list_passes(RowProducts first, Vec3* x, int depth, Passes& passes) const {
    using Kind = CycleStep::Kind;
    const std::size_t start = passes.all.size();
    const Index size = matrix_.size();
    if (!coarsening_) {
        first.step = {Kind::store, b_.data()};
        passes.all.insert(passes.all.end(), {first, {inverse_.rows(), size, b_.data(), {Kind::store, x}}});
    }
    for (int pass = 0; coarsening_ && pass < coarsening_->smoother.pass_count(); ++pass) {
        const Coarsening& next = *coarsening_;
        const CycleStep step = first.step = next.smoother.step(pass, x);
        if (step.kind == Kind::correct) {
            next.coarse.list_passes({next.down.rows(), next.size, step.residual, {}}, next.x.data(), depth + 1, passes);
            passes.all.push_back({next.up.rows(), size, next.x.data(), step});
        } else {
            passes.all.push_back(step.kind == Kind::start ? first : RowProducts{matrix_.rows(), size, step.last, step});
        }
    }
    // From the third level on, the rows are at most a few thousandths of the first's.
    if (!coarsening_ || is_small(matrix_) || depth >= 2) {
        passes.first_fused = start;
        passes.end_fused = passes.all.size();
    }
}

void Multigrid::cycle(const Vector& b, Vector& x) {
    Executor& executor = scratch_->executor();
    const auto run_each = [&](std::span<const RowProducts> passes) {
        for (const RowProducts& pass : passes) {
            run_products(executor, with_vectors(pass, b.data(), x.data()));
        }
    };
    const std::span<const RowProducts> all = passes_->all;
#if PLIANT_CUDA
    if (executor.on_gpu()) {
        run_each(all.first(passes_->first_fused));
        run_fused(executor, {passes_->fused.data(), static_cast<Index>(passes_->fused.size()), b.data(), x.data()},
                  all[passes_->first_fused].rows);
        run_each(all.subspan(passes_->end_fused));
        return;
    }
#endif
    run_each(all);
}

std::vector<Index> Multigrid::groups() const {
    std::vector<Index> all;
    for (const Coarsening* level = coarsening_.get(); level != nullptr; level = level->coarse.coarsening_.get()) {
        all.insert(all.end(), level->group_of.begin(), level->group_of.end());
    }
    return all;
}

void Multigrid::regroup(std::span<const Index> groups) {
    for (Multigrid* level = this; level->matrix_.size() > most_dense_rows && groups.size() >= level->points_.size();
         level = &level->coarsening_->coarse) {
        Aggregates own;
        for (const Index group : groups.first(level->points_.size())) {
            own.of_node.push_back(group);
            own.count = max(own.count, group == max_items ? 0 : group + 1);
        }
        groups = groups.subspan(own.of_node.size());
        level->coarsening_ =
            std::make_unique<Coarsening>(*scratch_, level->matrix_.pattern(), own, level->rows_per_node_);
    }
}

} // namespace pl::linalg
