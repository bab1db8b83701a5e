#include "collision/dual_solver.h"

#include <algorithm>

namespace pl::collision {
namespace {

/// The norm of a body's errors of force, over that of its forces.
constexpr double law_tolerance = 3e-3;
constexpr int most_sweeps = 300;

/// Pairs that repeat each other may have planes that no displacement meets. So each multiplier yields a little within
/// one solve: by this share of its spring's compliance.
constexpr double multiplier_softness = 0.1;

/// Each body has a tolerance of its own, so that a light one is solved as well as a heavy one.
class LawError {
public:
    explicit LawError(Index bodies) : sums_(bodies) {}

    void add(const Pair& pair, double normal_force, double squared_error) {
        const double scale = (std::isfinite(normal_force) ? abs(normal_force) : 0) +
                             pair.stiffness * (0.01 * pair.reach + pair.rounding() / law_tolerance);
        for (const Index part : pair.parts) {
            if (part < sums_.size()) {
                sums_[part].error += std::isnan(squared_error) ? HUGE_VAL : squared_error;
                sums_[part].force += scale * scale;
            }
        }
    }

    double scaled() const {
        double most = 0;
        for (const auto& [error, force] : sums_) {
            most = error > 0 ? max(most, error / force) : most;
        }
        return sqrt(most) / law_tolerance;
    }

private:
    struct Sums {
        double error = 0, force = 0;
    };

    std::vector<Sums> sums_;
};

class DualProblem {
public:
    DualProblem(std::span<Pair> pairs, const CollisionMeshView& mesh, double penalty_factor,
                std::span<const dynamics::Compliance::OfBody> bodies, std::span<const Vec3> increment)
        : pairs_(pairs), bodies_(bodies) {
        std::vector<std::size_t> starts;
        for (const auto& [first_point, matrix] : bodies) {
            starts.push_back(moved_.size());
            for (const Index node : matrix->nodes()) {
                const Vec3& own = increment[first_point + node];
                moved_.insert(moved_.end(), {own.x, own.y, own.z});
            }
            moved_.resize(starts.back() + matrix->padded_size());
        }
        rows_.reserve(pairs.size());
        for (const Pair& pair : pairs) {
            Row& row = rows_.emplace_back();
            for (int k = 0; k < 4; ++k) {
                if (pair.weights[k] != 0) {
                    const Vertex& vertex = mesh.vertices[pair.vertices[k]];
                    const auto& [first_point, matrix] = bodies[vertex.part];
                    row.ends[row.count++] = {matrix, moved_.data() + starts[vertex.part],
                                             matrix->place_of(vertex.point - first_point), pair.weights[k]};
                }
            }
            row.law = LinearPair::of(pair, pair.reach, compliance_of(row));
            // A change of force is less than the error that asks for it, by as much as the bodies give way.
            row.error_factor =
                max(row.law.slip_compliance, row.law.normal_compliance) * pair.stiffness / penalty_factor;
        }
    }

    void solve() {
        linalg::AlignedNumbers before, direction(moved_.size());
        double goal = 0, last_changes = 0;
        for (int sweeps = 1;; ++sweeps) {
            before = moved_;
            LawError error(static_cast<Index>(bodies_.size()));
            // Friction can make the sweeps cycle, so late ones are under-relaxed.
            const double changes = sweep(sweeps > 150 ? 0.25 : sweeps > 50 ? 0.5 : 1, error);
            // While the planes of the pairs will still change, an accurate solve is no better than a rough one.
            goal = sweeps == 1 ? std::clamp(0.01 * error.scaled(), 0.2, 10.0) : goal;
            if (error.scaled() <= goal || sweeps == most_sweeps) {
                return;
            }
            extrapolate(changes < last_changes ? changes / last_changes : 0, before, direction);
            last_changes = changes;
        }
    }

    const LinearPair& law(std::size_t pair) const { return rows_[pair].law; }

private:
    /// A vertex of a pair, at its place in its body's matrix.
    struct End {
        const linalg::PartialInverse* matrix;
        double* moved; ///< Of all that body's places.
        Index place;
        double weight;
    };

    struct Force {
        double normal = 0;
        Vec3 friction;
    };

    struct Row {
        std::array<End, 4> ends;
        std::size_t count = 0;
        LinearPair law;
        double error_factor;
        Force change, direction; ///< In the last sweep, and of the conjugate gradients.

        std::span<const End> used_ends() const { return std::span(ends).first(count); }
    };

    static Mat3 compliance_of(const Row& row) {
        Mat3 sum;
        for (const End& a : row.used_ends()) {
            for (const End& b : row.used_ends()) {
                sum = a.matrix == b.matrix ? sum + (a.weight * b.weight) * a.matrix->block(a.place, b.place) : sum;
            }
        }
        return sum;
    }

    /// Returns the sum of the squares of the changes of force.
    double sweep(double share, LawError& error) {
        double changes = 0;
        for (std::size_t r = 0; r < rows_.size(); ++r) {
            Row& row = rows_[r];
            LinearPair& law = row.law;
            Vec3 moved;
            for (const End& end : row.used_ends()) {
                const double* own = end.moved + 3 * std::size_t{end.place};
                moved += end.weight * Vec3{own[0], own[1], own[2]};
            }
            const double gap = law.gap + dot(law.normal, moved);
            row.change = {};
            if (gap >= law.reach && law.normal_force == 0 && !law.bonded && law.friction_force == Vec3{}) {
                continue;
            }
            const double normal = law.normal_force_at(gap, multiplier_softness / law.stiffness, pairs_[r].normal_force);
            const Vec3 friction = law.friction_force_at(moved, normal);
            row.change = {share * (normal - law.normal_force), share * (friction - law.friction_force)};
            law.normal_force += row.change.normal;
            law.friction_force += row.change.friction;
            const Vec3 change = row.change.normal * law.normal + row.change.friction;
            for (const End& end : row.used_ends()) {
                end.matrix->add_solution(end.place, end.weight * change, end.moved);
            }
            changes += dot(change, change);
            error.add(pairs_[r], normal, row.error_factor * row.error_factor * dot(change, change) / (share * share));
        }
        return changes;
    }

    /// Goes on by a share of the last direction. The displacements are linear in the forces, so they do the same.
    void extrapolate(double share, const linalg::AlignedNumbers& before, linalg::AlignedNumbers& direction) {
        for (std::size_t i = 0; i < moved_.size(); ++i) {
            moved_[i] += share * direction[i];
            direction[i] = moved_[i] - before[i];
        }
        for (Row& row : rows_) {
            const Force step{share * row.direction.normal, share * row.direction.friction};
            row.law.normal_force += step.normal;
            row.law.friction_force += step.friction;
            row.direction = {step.normal + row.change.normal, step.friction + row.change.friction};
        }
    }

    std::span<const Pair> pairs_;
    std::span<const dynamics::Compliance::OfBody> bodies_;
    linalg::AlignedNumbers moved_; ///< The displacements at the places of each body's matrix.
    std::vector<Row> rows_;
};

/// Ascending.
std::vector<Index> points_of(std::span<const Pair> pairs, const CollisionMeshView& mesh) {
    std::vector<Index> points;
    for (const Pair& pair : pairs) {
        for (int k = 0; k < 4; ++k) {
            if (pair.weights[k] != 0) {
                points.push_back(mesh.vertices[pair.vertices[k]].point);
            }
        }
    }
    std::ranges::sort(points);
    points.erase(std::unique(points.begin(), points.end()), points.end());
    return points;
}

} // namespace

double scaled_law_error(std::span<const Pair> pairs, Index bodies, double penalty_factor) {
    LawError error(bodies);
    for (const Pair& pair : pairs) {
        if (pair.active) { // The force that it would take, if only the elements under it gave way.
            const LinearPair law = LinearPair::of(pair, pair.reach, Mat3::diagonal(penalty_factor / pair.stiffness));
            const double normal = law.normal_force_at(law.gap);
            const Vec3 change = normal * law.normal + law.friction_force_at({}, normal) - pair.force;
            error.add(pair, pair.normal_force, dot(change, change));
        }
    }
    return error.scaled();
}

bool solve_dual(std::span<Pair> pairs, const CollisionMeshView& mesh, double penalty_factor,
                dynamics::Compliance& compliance, std::span<Vec3> increment) {
    if (pairs.empty()) {
        return true;
    }
    const std::vector<dynamics::Compliance::OfBody> bodies = compliance.among(points_of(pairs, mesh));
    if (bodies.empty()) {
        return false;
    }
    DualProblem problem(pairs, mesh, penalty_factor, bodies, increment);
    problem.solve();

    std::vector<Vec3> changes(increment.size());
    for (std::size_t p = 0; p < pairs.size(); ++p) {
        Pair& pair = pairs[p];
        const Vec3 change = problem.law(p).force() - pair.force;
        problem.law(p).store_force(pair);
        for (int k = 0; k < 4; ++k) {
            if (pair.weights[k] != 0) {
                changes[mesh.vertices[pair.vertices[k]].point] += pair.weights[k] * change;
            }
        }
    }
    compliance.displace(changes);
    std::ranges::transform(increment, changes, increment.begin(), std::plus{});
    return true;
}

} // namespace pl::collision
