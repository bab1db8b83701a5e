#include "geometry/meshing/cone.h"

namespace pl {

double element_quality(const Vec3& apex, const Facet& base) {
    const Mat3 edges{base.a - apex, base.b - apex, base.c - apex}, normals = cofactor(edges);
    const Mat3 far_edges{base.c - base.b, base.a - base.c, base.b - base.a};
    const auto square = [](const Vec3& v) { return dot(v, v); };
    const Vec3 sides{square(normals.x), square(normals.y), square(normals.z)};
    const double bottom = square(normals.x + normals.y + normals.z);
    const double mean_square = (dot(edges, edges) + dot(far_edges, far_edges)) / 6;

    // Each measure is six volumes times a factor, and `least` is the least of the factors' squares.
    constexpr double per_height = 3.5, per_fullness = 2.8;
    double least = min(per_height * per_height / max(bottom, max_norm(sides)),
                       per_fullness * per_fullness / (mean_square * mean_square * mean_square));
    for (int k = 0; k < 3; ++k) {
        least = min(least, square(edges[k]) / (sides[(k + 1) % 3] * sides[(k + 2) % 3]));
        least = min(least, square(far_edges[k]) / (sides[k] * bottom));
    }
    return mean_square > 0 && max_norm(sides) > 0 ? determinant(edges) * sqrt(least) : 0;
}

Apex Cones::evaluate(Apex apex, double needed) const {
    for (std::size_t w = 0; w < cavity_->kept_faces.size() && apex.quality >= needed; ++w) {
        if (!has(cavity_->kept_faces[w], apex.node)) {
            apex.quality =
                min(apex.quality, element_quality(apex.point, facet_of(mesh_->nodes, cavity_->kept_faces[w])));
        }
    }
    return apex;
}

// A pattern search, since the minimum of several qualities has no gradient at its optimum.
Apex Cones::best_near(const Vec3& start, NodeKind kind) const {
    constexpr double min_improvement = 2.5e-4;
    Apex best = evaluate({target_->project(start, kind)}, -1);
    const std::vector<Vec3> directions = target_->directions_at(best.point, kind);
    double step = HUGE_VAL;
    for (const Triangle& wall : cavity_->kept_faces) {
        step = min(step, length(facet_of(mesh_->nodes, wall).center() - best.point) / 4);
    }
    for (int round = 0, failures = 0; round < 8 && failures < 3; ++round) {
        const Vec3 before = best.point;
        for (const Vec3& direction : directions) {
            for (const double signed_step : {step, -step}) {
                // Projection is slow, so the step is first tried along the tangent.
                Apex trial = evaluate({best.point + signed_step * direction}, best.quality);
                if (kind != NodeKind::interior && trial.quality > best.quality + min_improvement) {
                    trial = evaluate({target_->project(trial.point, kind)}, best.quality);
                }
                best = trial.quality > best.quality + min_improvement ? trial : best;
            }
        }
        if (best.point == before) {
            step /= 2.5;
            ++failures;
        }
    }
    return best;
}

bool Cones::fits(const Apex& apex, double allowed) const {
    return std::ranges::all_of(cavity_->rim, [&](const Edge& edge) {
        if (edge.first == apex.node || edge.second == apex.node) {
            return true;
        }
        const double deviation = target_->deviation({apex.point, mesh_->nodes[edge.first], mesh_->nodes[edge.second]});
        const auto is_no_closer = [&](const Triangle& face) {
            return deviation <= target_->deviation(facet_of(mesh_->nodes, face));
        };
        return deviation <= allowed || std::ranges::any_of(cavity_->boundary_faces, is_no_closer);
    });
}

} // namespace pl
