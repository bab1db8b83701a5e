#include "linalg/multigrid.h"

#include "linalg/aggregation.h"
#include "linalg/dense.h"
#include "linalg/smoother.h"
#include "pliant/exec/for_each.cuh"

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

} // namespace

struct Multigrid::Coarsening {
    Coarsening(Scratch& scratch, const Lists& fine, const Aggregates& groups, Index rows_per_node)
        : executor(&scratch.executor()), size(2 * groups.count), group_of(groups.of_node),
          smoother(scratch, fine.size()),
          members(*executor, Lists::group(groups.count, groups.of_node, [](Index node) { return node; })),
          rigid(*executor, rigid_pattern(groups, rows_per_node)),
          up(*executor, product_pattern(fine, rigid.pattern(), size)),
          down(*executor, transposed_pattern(up.pattern(), size)),
          matrix_up(*executor, product_pattern(fine, up.pattern(), size)),
          coarse(scratch, product_pattern(down.pattern(), matrix_up.pattern(), size), 2), b(*executor, size),
          x(*executor, size) {}

    Executor* executor;
    Index size;
    std::vector<Index> group_of;
    Smoother smoother;
    DeviceLists members;
    BlockMatrix rigid, up, down, matrix_up;
    Multigrid coarse;
    Vector b, x;
};

Multigrid::Multigrid(Scratch& scratch, Lists pattern, Index rows_per_node)
    : scratch_(&scratch), rows_per_node_(rows_per_node), matrix_(scratch.executor(), std::move(pattern)),
      points_(scratch.executor(), matrix_.size() / rows_per_node),
      inverse_(scratch.executor(), full_pattern(matrix_.size() <= most_dense_rows ? matrix_.size() : 0)) {}

Multigrid::~Multigrid() = default;

void Multigrid::update(int degree) {
    if (matrix_.size() <= most_dense_rows) {
        inverse_.blocks().upload(definite_inverse(matrix_.pattern(), matrix_.blocks().download()));
        return;
    }
    if (!coarsening_) {
        const Aggregates groups = aggregate(matrix_.pattern(), matrix_.blocks().download(), rows_per_node_);
        coarsening_ = std::make_unique<Coarsening>(*scratch_, matrix_.pattern(), groups, rows_per_node_);
    }
    Coarsening& next = *coarsening_;
    copy_diagonal(matrix_, next.smoother.diagonal());
    next.smoother.update([this](const Vector& x, Vector& y) { multiply(matrix_, x, y); }, degree);

    find_centers(next.members.view(), points_, next.coarse.points());
    fill_rigid(matrix_, points_, next.coarse.points(), next.rigid);
    multiply(matrix_, next.rigid, next.up);
    smooth_rigid(next.rigid, next.smoother, next.up);
    transpose(next.up, next.down);
    multiply(matrix_, next.up, next.matrix_up);
    multiply(next.down, next.matrix_up, next.coarse.matrix());
    next.coarse.update(degree);
}

void Multigrid::cycle(const Vector& b, Vector& x) {
    if (!coarsening_) {
        multiply(inverse_, b, x);
        return;
    }
    Coarsening& next = *coarsening_;
    const auto correct = [&](const Vector& residual, Vector& change) {
        multiply(next.down, residual, next.b);
        next.coarse.cycle(next.b, next.x);
        multiply(next.up, next.x, change);
    };
    next.smoother.cycle([this](const Vector& in, Vector& out) { multiply(matrix_, in, out); }, correct, b, x);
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
