#include "collision/gauss_seidel.h"

#include "collision/tangent.h"
#include "pliant/exec/for_each.cuh"

#include <algorithm>

namespace pl::collision {
namespace {

struct StartFrame {
    linalg::BlockRows tangents;
    const Vec3* residual;
    FrameMotion* motions;
    int* moved_in;

    PL_HD void operator()(Index f) const {
        const double linear = 1 / tangents.at(2 * f, 2 * f).x.x;
        const Mat3 angular = inverse(tangents.at(2 * f + 1, 2 * f + 1));
        motions[f] = {linear * residual[2 * f], angular * residual[2 * f + 1], linear, angular};
        moved_in[f] = residual[2 * f] != Vec3{} || residual[2 * f + 1] != Vec3{} ? 0 : -1;
    }
};

struct FindFrames {
    const Pair* pairs;
    CollisionMeshView mesh;
    dynamics::Blocks blocks;
    FramePair* frames;
    std::uint8_t* unmet;

    PL_HD void operator()(Index p) const {
        const Pair& pair = pairs[p];
        for (int side = 0; side < 2; ++side) {
            const bool of_body = pair.parts[side] < mesh.bodies;
            frames[p][side] = of_body ? blocks.of(mesh.vertices[pair.vertices[3 * side]].point).frame : max_items;
        }
        unmet[p] = pair.is_gap_in_bounds() ? 0 : 1;
    }
};

/// Each pair is linearised when it is first listed.
struct LinearisePair {
    const Pair* pairs;
    const Index* order;
    const FramePair* frames;
    CollisionMeshView mesh;
    GapsView gaps;
    dynamics::Blocks blocks;
    const FrameMotion* motions;
    const Index* listed;
    std::uint8_t* ready;
    FrameRow* rows;

    PL_HD void operator()(Index i) const {
        const Index r = listed[i];
        if (ready[r] != 0) {
            return;
        }
        ready[r] = 1;
        const Pair& pair = pairs[order[r]];
        Vec3 arms[2];
        Mat3 compliance;
        for (int side = 0; side < 2; ++side) {
            if (frames[r][side] != max_items) {
                const Mat3 lever = frame_jacobian(pair, pair.parts[side], mesh, blocks).angular;
                const FrameMotion& motion = motions[frames[r][side]];
                arms[side] = {lever.z.y, lever.x.z, lever.y.x};
                compliance = compliance + add_diagonal(lever * motion.angular_compliance * transpose(lever),
                                                       motion.linear_compliance);
            }
        }
        rows[r] = {LinearPair::of(pair, gaps.between(pair.parts[0], pair.parts[1]), compliance), {arms[0], arms[1]}};
    }
};

PL_HD bool has_moved(const FramePair& frames, const int* moved_in, int since) {
    return (frames[0] != max_items && moved_in[frames[0]] >= since) ||
           (frames[1] != max_items && moved_in[frames[1]] >= since);
}

struct RelaxPair {
    const FramePair* frames;
    FrameRow* rows;
    FrameMotion* motions;
    const Index* listed;
    int sweep, since; ///< It is visited if a sweep has moved one of its frames `since` then.
    int* moved_in;

    /// Of the first side against the second.
    PL_HD Vec3 displacement(Index r) const {
        Vec3 sum;
        for (int side = 0; side < 2; ++side) {
            if (const Index f = frames[r][side]; f != max_items) {
                sum += (side == 0 ? 1.0 : -1.0) * motions[f].linear + cross(rows[r].arms[side], motions[f].angular);
            }
        }
        return sum;
    }

    /// The change that a pair asks for is less than its error, since the frames give way.
    PL_HD static bool is_met(const LinearPair& row, double gap, const Vec3& change) {
        const double give = row.stiffness * max(row.slip_compliance, row.normal_compliance + 1 / row.stiffness);
        const double least = 0.5 * force_tolerance(row.normal_force, row.stiffness, row.reach) / give;
        return dot(change, change) < least * least &&
               is_gap_in_bounds(gap / row.reach, max(row.normal_force, 0.0) / (row.stiffness * row.reach));
    }

    PL_HD void operator()(Index i) const {
        const Index r = listed[i];
        if (!has_moved(frames[r], moved_in, since)) {
            return;
        }
        FrameRow& row = rows[r];
        const Vec3 moved = displacement(r);
        const double gap = row.gap + dot(row.normal, moved), normal = row.normal_force_at(gap);
        if (normal == 0 && row.normal_force == 0 && row.friction_force == Vec3{}) {
            return;
        }
        const Vec3 friction = row.friction_force_at(moved, normal);
        Vec3 change = (normal - row.normal_force) * row.normal + friction - row.friction_force;
        const bool small = is_met(row, gap, change);
        if (small && normal != 0) {
            return;
        }
        // High friction can make the sweeps cycle, so late ones are under-relaxed.
        const double share = small ? 1 : sweep > 700 ? 0.25 : sweep > 300 ? 0.5 : 1;
        change = share * change;
        row.normal_force = (1 - share) * row.normal_force + share * normal;
        row.friction_force = (1 - share) * row.friction_force + share * friction;
        for (int side = 0; side < 2; ++side) {
            if (const Index f = frames[r][side]; f != max_items) {
                motions[f].linear += (side == 0 ? 1.0 : -1.0) * motions[f].linear_compliance * change;
                motions[f].angular += motions[f].angular_compliance * cross(change, row.arms[side]);
                moved_in[f] = sweep;
            }
        }
    }
};

struct FlagMoving {
    const FramePair* frames;
    const int* moved_in;
    int since;
    const Index* order;
    const std::uint8_t* unmet;
    std::uint8_t* flags;

    PL_HD void operator()(Index r) const {
        flags[r] = has_moved(frames[r], moved_in, since) || (since == 0 && unmet[order[r]] != 0) ? 1 : 0;
    }
};

struct StoreForce {
    const FramePair* frames;
    const FrameRow* rows;
    const int* moved_in;
    const std::uint8_t* ready;
    const Index* order;
    Pair* pairs;

    PL_HD void operator()(Index r) const {
        if (ready[r] == 0 || !has_moved(frames[r], moved_in, 1)) {
            return;
        }
        rows[r].store_force(pairs[order[r]]);
    }
};

struct StoreIncrement {
    const FrameMotion* motions;
    Vec3* increment;

    PL_HD void operator()(Index f) const {
        increment[2 * f] = motions[f].linear;
        increment[2 * f + 1] = motions[f].angular;
    }
};

struct FlagMovedVertex {
    CollisionMeshView mesh;
    dynamics::Blocks blocks;
    const int* moved_in;
    std::uint8_t* moved;

    PL_HD void operator()(Index v) const {
        const Index f = v < mesh.body_vertices ? blocks.of(mesh.vertices[v].point).frame : max_items;
        moved[v] = f != max_items && moved_in[f] >= 0 ? 1 : 0;
    }
};

} // namespace

GaussSeidel::GaussSeidel(const CollisionMesh& mesh, Scratch& scratch)
    : mesh_(&mesh), scratch_(&scratch), motions_(scratch.executor()), moved_in_(scratch.executor()),
      order_(scratch.executor()), frames_(scratch.executor()), rows_(scratch.executor()), unmet_(scratch.executor()),
      ready_(scratch.executor()), moved_(scratch.executor()) {}

void GaussSeidel::colour(const Buffer<Pair>& pairs, const dynamics::Blocks& blocks) {
    Executor& executor = scratch_->executor();
    const Index count = list_of(pairs).count;
    frames_.reset(count);
    unmet_.reset(count);
    for_each(executor, count, FindFrames{pairs.data(), mesh_->view(), blocks, frames_.data(), unmet_.data()});
    const std::vector<FramePair> of_pairs = frames_.download();
    Lists colours = colour_pairs(of_pairs, static_cast<Index>(motions_.size()));
    std::vector<FramePair> of_rows(count);
    std::ranges::transform(colours.items, of_rows.begin(), [&](Index p) { return of_pairs[p]; });
    frames_.upload(of_rows);
    order_.upload(colours.items);
    colour_starts_ = std::move(colours.starts);
}

void GaussSeidel::sweep(const Index* listed, Index count, int first, int last) {
    Executor& executor = scratch_->executor();
    std::vector<Index> rows(count), starts = colour_starts_;
    executor.download(rows.data(), listed, count * sizeof(Index));
    for (Index& start : starts) {
        start = lower_bound(rows.data(), count, start);
    }
    for (int n = first; n <= last; ++n) {
        for (std::size_t colour = 0; colour + 1 < starts.size(); ++colour) {
            for_each<Grain::medium>(executor, starts[colour + 1] - starts[colour],
                                    RelaxPair{frames_.data(), rows_.data(), motions_.data(), listed + starts[colour], n,
                                              n == first ? -1 : n - 1, moved_in_.data()});
        }
    }
}

dynamics::Sweeps GaussSeidel::solve(Buffer<Pair>& pairs, const GapsView& gaps, const dynamics::Blocks& blocks,
                                    const linalg::Vector& residual, linalg::Vector& increment, int most_sweeps) {
    Executor& executor = scratch_->executor();
    const CollisionMeshView& mesh = mesh_->view();
    const auto frame_count = static_cast<Index>(residual.size() / 2), count = list_of(pairs).count;
    motions_.reset(frame_count);
    moved_in_.reset(frame_count);
    for_each<Grain::medium>(executor, frame_count,
                            StartFrame{blocks.frames, residual.data(), motions_.data(), moved_in_.data()});
    colour(pairs, blocks);
    rows_.reset(count);
    ready_.reset(count);
    ready_.zero();

    // Each batch of sweeps is over the rows at the frames that the last one moved. It is longer if they are few.
    const auto flags = scratch_->borrow<std::uint8_t>(count);
    const auto listed = scratch_->borrow<Index>(count);
    dynamics::Sweeps done;
    for (int since = 0; done.count < most_sweeps;) {
        for_each(executor, count,
                 FlagMoving{frames_.data(), moved_in_.data(), since, order_.data(), unmet_.data(), flags.data()});
        const Index moving = executor.select(flags.data(), count, listed.data(), *scratch_);
        if (moving == 0) {
            break;
        }
        for_each<Grain::medium>(executor, moving,
                                LinearisePair{pairs.data(), order_.data(), frames_.data(), mesh, gaps, blocks,
                                              motions_.data(), listed.data(), ready_.data(), rows_.data()});
        const int batch = std::clamp(static_cast<int>(count / moving / 4), 8, 64);
        since = done.count + 1;
        done = {done.count + batch, done.work + batch * static_cast<double>(moving) / count};
        sweep(listed.data(), moving, since, done.count);
    }

    for_each(executor, count,
             StoreForce{frames_.data(), rows_.data(), moved_in_.data(), ready_.data(), order_.data(), pairs.data()});
    for_each(executor, frame_count, StoreIncrement{motions_.data(), increment.data()});
    moved_.reset(mesh.vertex_count);
    for_each(executor, mesh.vertex_count, FlagMovedVertex{mesh, blocks, moved_in_.data(), moved_.data()});
    return done;
}

} // namespace pl::collision
