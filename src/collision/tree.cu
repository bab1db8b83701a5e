#include "collision/tree.h"

#include "collision/median_splits.h"
#include "pliant/exec/reduce.cuh"

#include <bit>

namespace pl::collision {
namespace {

constexpr int searches_per_rebuild = 32;

/// Whether there is one time at which they overlap along all three axes.
PL_HD bool boxes_overlap(const MovingBox& a, const MovingBox& b) {
    const Vec3 gaps[4] = {a.from.min - b.from.max, a.to.min - b.to.max, b.from.min - a.from.max, b.to.min - a.to.max};
    const Vec3 lasting = max(min(gaps[0], gaps[1]), min(gaps[2], gaps[3]));
    if (max(lasting.x, max(lasting.y, lasting.z)) > 0) {
        return false;
    }
    double first = 0, last = 1;
    PL_UNROLL
    for (int k = 0; k < 6; ++k) {
        const double before = gaps[k / 3 * 2][k % 3], after = gaps[k / 3 * 2 + 1][k % 3];
        if (before > 0) {
            first = max(first, before / (before - after));
        } else if (after > 0) {
            last = min(last, before / (before - after));
        }
    }
    return first <= last;
}

struct FitLeaf {
    CollisionMeshView mesh;
    Sweep sweep;
    const Index* faces;
    MovingBox* leaves;

    PL_HD void operator()(Index leaf) const {
        MovingBox box;
        for (int k = 0; k < 3 && leaf < mesh.face_count; ++k) {
            const Index v = mesh.faces[faces[leaf]].vertices[k];
            const Vertex& vertex = mesh.vertices[v];
            const Vec3 pad = splat(mesh.reach / 2 + search_margin * vertex.size + vertex.radius);
            box = {box.from.with(Bounds{sweep.from[v] - pad, sweep.from[v] + pad}),
                   box.to.with(Bounds{sweep.to[v] - pad, sweep.to[v] + pad}), vertex.part};
        }
        leaves[leaf] = box;
    }
};

/// A thread fits this many levels of nodes, so that a refit takes few launches.
constexpr int levels_at_once = 5;

/// Fits a node from those `levels` below it.
struct FitSubtree {
    MovingBox* boxes;
    Index first;
    int levels;

    PL_HD void operator()(Index i) const {
        const std::size_t root = first + i;
        for (int level = levels - 1; level >= 0; --level) {
            for (std::size_t node = root << level; node < (root + 1) << level; ++node) {
                const MovingBox left = boxes[2 * node], right = boxes[2 * node + 1];
                boxes[node] = {left.from.with(right.from), left.to.with(right.to),
                               right.part == left.part || right.part == MovingBox::none ? left.part
                                                                                        : MovingBox::several};
            }
        }
    }
};

/// The first search keeps this many faces for each leaf, so that few leaves need a second.
constexpr Index kept_faces = 16;

/// Counts the later leaves that overlap a body's leaf or, given `pairs`, lists them.
struct Search {
    CollisionMeshView mesh;
    const MovingBox* boxes;
    const Index* faces;
    Index leaves;
    Index *starts, *kept;
    FacePair* pairs;

    PL_HD bool may_meet(const MovingBox& own, const MovingBox& other) const {
        return boxes_overlap(own, other) && (other.part == MovingBox::several || mesh.may_touch(own.part, other.part));
    }

    PL_HD void operator()(Index leaf) const {
        Index* const own_kept = kept + std::size_t{leaf} * kept_faces;
        if (pairs != nullptr && starts[leaf + 1] - starts[leaf] <= kept_faces) {
            for (Index k = starts[leaf]; k < starts[leaf + 1]; ++k) {
                pairs[k] = {faces[leaf], own_kept[k - starts[leaf]]};
            }
            return;
        }
        const MovingBox own = boxes[leaves + leaf];
        Index count = 0;
        for (Index node = leaves + leaf;;) {
            while (node % 2 == 1) {
                node /= 2;
            }
            if (node == 0) {
                break;
            }
            for (++node; may_meet(own, boxes[node]); node *= 2) {
                if (node < leaves) {
                    continue;
                }
                if (pairs != nullptr && starts[leaf] + count < starts[leaf + 1]) {
                    pairs[starts[leaf] + count] = {faces[leaf], faces[node - leaves]};
                } else if (count < kept_faces) {
                    own_kept[count] = faces[node - leaves];
                }
                ++count;
                break;
            }
        }
        if (pairs == nullptr) {
            starts[leaf] = count;
        }
    }
};

/// With more pairs of faces, those of their edges and vertices would overflow an Index.
constexpr double most_pairs = 0.05 * max_items;

struct CountOf {
    const Index* counts;

    PL_HD double operator()(Index face) const { return counts[face]; }
};

} // namespace

Tree::Tree(const CollisionMesh& mesh, Scratch& scratch)
    : mesh_(&mesh), scratch_(&scratch), leaves_(std::bit_ceil(mesh.view().face_count)),
      faces_(scratch.executor(), mesh.view().face_count), boxes_(scratch.executor(), 2 * std::size_t{leaves_}),
      pairs_(scratch.executor()) {}

void Tree::refit(const Sweep& sweep) {
    Executor& executor = scratch_->executor();
    for_each<Grain::medium>(executor, leaves_, FitLeaf{mesh_->view(), sweep, faces_.data(), boxes_.data() + leaves_});
    for (Index fitted = leaves_; fitted > 1;) {
        const int levels = min(levels_at_once, std::countr_zero(fitted));
        fitted >>= levels;
        for_each<Grain::medium>(executor, fitted, FitSubtree{boxes_.data(), fitted, levels});
    }
}

const Buffer<FacePair>& Tree::find_pairs(const Sweep& sweep) {
    Executor& executor = scratch_->executor();
    if (mesh_->view().face_count == 0) {
        return pairs_;
    }
    if (searches_++ % searches_per_rebuild == 0) {
        order_by_median_splits(mesh_->view(), sweep.from, leaves_, faces_.data(), *scratch_);
    }
    refit(sweep);
    const Index count = mesh_->view().body_faces;
    const auto starts = scratch_->borrow<Index>(count + 1);
    const auto kept = scratch_->borrow<Index>(std::size_t{count} * kept_faces);
    Search search{mesh_->view(), boxes_.data(), faces_.data(), leaves_, starts.data(), kept.data(), nullptr};
    for_each<Grain::heavy>(executor, count, search);
    const double total = reduce(*scratch_, count, 0.0, CountOf{starts.data()});
    if (total > most_pairs) {
        throw std::bad_alloc();
    }
    pairs_.reset(static_cast<std::size_t>(total));
    if (pairs_.size() > 0) {
        executor.zero(starts.data() + count, sizeof(Index));
        executor.exclusive_sum(starts.data(), count + 1, *scratch_);
        search.pairs = pairs_.data();
        for_each<Grain::heavy>(executor, count, search);
    }
    return pairs_;
}

} // namespace pl::collision
