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

/// Item n is a vertex with an analytic collider. The space that one leaves is convex, so the ends of a sweep are
/// nearest.
struct FlagNearAnalytic {
    CollisionMeshView mesh;
    Sweep sweep;
    std::uint8_t* flags;

    PL_HD void operator()(Index n) const {
        const Index v = n / mesh.analytic_count;
        const AnalyticCollider& collider = mesh.analytic_colliders[n % mesh.analytic_count];
        const double far = 1.01 * mesh.reach + mesh.vertices[v].radius + search_margin * mesh.vertices[v].size;
        const auto is_near = [&](const Vec3& point) { return collider.solid.form_distance(point).value < far; };
        // With no faces the search is never repeated, so then every vertex is listed.
        const bool always = mesh.face_count == 0 || mesh.parts[collider.part].moves;
        flags[n] = always || is_near(sweep.from[v]) || is_near(sweep.to[v]) ? 1 : 0;
    }
};

struct ListAnalyticKey {
    CollisionMeshView mesh;
    const Index* items;
    PairKey* keys;

    PL_HD void operator()(Index i) const {
        keys[i] = mesh.key(Kind::vertex_analytic, items[i] / mesh.analytic_count, items[i] % mesh.analytic_count);
    }
};

} // namespace

Candidates::Candidates(const CollisionMesh& mesh, Scratch& scratch)
    : mesh_(&mesh), scratch_(&scratch), tree_(mesh, scratch), from_(scratch.executor()), to_(scratch.executor()),
      keys_(scratch.executor()) {}

const Buffer<PairKey>& Candidates::along(const Sweep& sweep) {
    if (from_.size() == 0 || (mesh_->view().face_count > 0 && !covers(sweep))) {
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
    const Index of_faces = executor.read(starts.data() + count);

    const Index analytic_pairs = mesh.body_vertices * mesh.analytic_count;
    const auto flags = scratch_->borrow<std::uint8_t>(analytic_pairs);
    const auto near = scratch_->borrow<Index>(analytic_pairs);
    for_each(executor, analytic_pairs, FlagNearAnalytic{mesh, sweep, flags.data()});
    const Index of_analytic = executor.select(flags.data(), analytic_pairs, near.data(), *scratch_);

    keys_.reset(of_faces + of_analytic);
    for_each(executor, of_analytic, ListAnalyticKey{mesh, near.data(), keys_.data() + of_faces});
    for_each(executor, count, ListKeys{mesh, pairs.data(), masks.data(), starts.data(), keys_.data()});
}

} // namespace pl::collision
