#include "collision/candidates.h"

#include "collision/ccd.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::collision {
namespace {

/// Projects both ends of a new sweep on the searched one. Returns the two dot products, and the searched sweep's
/// squared length.
struct ProjectSweep {
    Sweep searched, sweep;

    PL_HD Vec3 operator()(Index v) const {
        const Vec3 path = searched.to[v] - searched.from[v];
        return {dot(sweep.from[v] - searched.from[v], path), dot(sweep.to[v] - searched.from[v], path),
                dot(path, path)};
    }
};

struct LeavesMargin {
    const Vertex* vertices;
    Sweep searched, sweep;
    double first, last;

    PL_HD Index operator()(Index v) const {
        const Vec3 start = searched.from[v], path = searched.to[v] - start;
        const Vec3 before = sweep.from[v] - start - first * path, after = sweep.to[v] - start - last * path;
        const double allowed = search_margin * vertices[v].size;
        return max(dot(before, before), dot(after, after)) <= allowed * allowed ? 0 : 1;
    }
};

/// For two faces, sets a bit for each vertex-face and edge-edge pair that comes within range.
struct FilterPairs {
    CollisionMeshView mesh;
    Sweep sweep;
    const FacePair* pairs;
    std::uint16_t* masks;
    Index* counts;

    PL_HD bool comes_near(const Corners& corners) const {
        double sizes[2] = {0, 0};
        for (int k = 0; k < 4; ++k) {
            const double size = mesh.vertices[corners.vertices[k]].size;
            sizes[0] = k < corners.split ? max(sizes[0], size) : sizes[0];
            sizes[1] = k < corners.split ? sizes[1] : max(sizes[1], size);
        }
        const double reach = mesh.reach + search_margin * (sizes[0] + sizes[1]), radius = mesh.radius_of(corners);
        const Quad from = corners.in(sweep.from), to = corners.in(sweep.to);
        // A cheap early test: the line between the centres is a separating axis for most of a face's neighbours.
        const Vec3(&x)[4] = from.points;
        const Vec3 line = corners.split == 1 ? 3 * x[0] - x[1] - x[2] - x[3] : x[0] + x[1] - x[2] - x[3];
        const double least = (reach + radius) * length(line);
        return ccd_steps::while_apart(from, to, line, least, least) < 1 &&
               time_of_impact(from, to, reach, radius) < never && !mesh.is_tied(corners);
    }

    PL_HD void operator()(Index i) const {
        Index mask = 0, count = 0;
        for (int n = 0; n < CollisionMeshView::pairs_of_faces; ++n) {
            const PairKey key = mesh.pair_of_faces(pairs[i][0], pairs[i][1], n);
            if (key != CollisionMeshView::no_key && comes_near(mesh.corners(key))) {
                mask |= 1U << n;
                ++count;
            }
        }
        masks[i] = static_cast<std::uint16_t>(mask);
        counts[i] = count;
    }
};

struct ListKeys {
    CollisionMeshView mesh;
    const FacePair* pairs;
    const std::uint16_t* masks;
    const Index* starts;
    PairKey* keys;

    PL_HD void operator()(Index i) const {
        Index next = starts[i];
        for (int n = 0; masks[i] >> n != 0; ++n) {
            if ((masks[i] >> n & 1) != 0) {
                keys[next++] = mesh.pair_of_faces(pairs[i][0], pairs[i][1], n);
            }
        }
    }
};

} // namespace

Candidates::Candidates(const CollisionMesh& mesh, Scratch& scratch)
    : mesh_(&mesh), scratch_(&scratch), tree_(mesh, scratch), from_(scratch.executor()), to_(scratch.executor()),
      keys_(scratch.executor()) {}

const Buffer<PairKey>& Candidates::along(const Sweep& sweep) {
    if (mesh_->view().face_count > 0 && (from_.size() == 0 || !covers(sweep))) {
        search(sweep);
    }
    return keys_;
}

/// If both ends of a sweep are within the margin of the searched sweep, so is every point between them.
bool Candidates::covers(const Sweep& sweep) const {
    const CollisionMeshView& mesh = mesh_->view();
    const Sweep searched{from_.data(), to_.data()};
    const Vec3 sums = reduce(*scratch_, mesh.vertex_count, Vec3{}, ProjectSweep{searched, sweep});
    const auto share = [&](double sum) { return sums.z > 0 ? std::clamp(sum / sums.z, 0.0, 1.0) : 0; };
    return reduce(*scratch_, mesh.vertex_count, Index{0},
                  LeavesMargin{mesh.vertices, searched, sweep, share(sums.x), share(sums.y)}) == 0;
}

void Candidates::search(const Sweep& sweep) {
    Executor& executor = scratch_->executor();
    const CollisionMeshView& mesh = mesh_->view();
    for (const auto& [copy, source] : {std::pair{&from_, sweep.from}, std::pair{&to_, sweep.to}}) {
        copy->reset(mesh.vertex_count);
        executor.copy(copy->data(), source, copy->size() * sizeof(Vec3));
    }
    const Buffer<FacePair>& pairs = tree_.find_pairs(sweep);
    const auto count = static_cast<Index>(pairs.size());
    const auto masks = scratch_->borrow<std::uint16_t>(count);
    const auto starts = scratch_->borrow<Index>(count + 1);
    for_each<Grain::medium>(executor, count, FilterPairs{mesh, sweep, pairs.data(), masks.data(), starts.data()});
    executor.zero(starts.data() + count, sizeof(Index));
    executor.exclusive_sum(starts.data(), count + 1, *scratch_);
    keys_.reset(executor.read(starts.data() + count));
    for_each(executor, count, ListKeys{mesh, pairs.data(), masks.data(), starts.data(), keys_.data()});
}

} // namespace pl::collision
