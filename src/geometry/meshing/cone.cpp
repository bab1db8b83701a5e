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
    const Vec3 at_apex{square(edges.x) / (sides.y * sides.z), square(edges.y) / (sides.z * sides.x),
                       square(edges.z) / (sides.x * sides.y)};
    const Vec3 at_base{square(far_edges.x) / (sides.x * bottom), square(far_edges.y) / (sides.y * bottom),
                       square(far_edges.z) / (sides.z * bottom)};
    least = min(min(min(least, at_apex.x), min(at_apex.y, at_apex.z)), min(min(at_base.x, at_base.y), at_base.z));
    return mean_square > 0 && max_norm(sides) > 0 ? determinant(edges) * sqrt(least) : 0;
}

Apex Cones::evaluate(Apex apex, double needed) {
    if (cavity_->kept_faces.empty()) {
        return apex;
    }
    const std::size_t first = worst_, second = next_worst_;
    std::size_t worst = first;
    const auto try_face = [&](std::size_t w) {
        const Triangle& face = cavity_->kept_faces[w];
        const double quality =
            has(face, apex.node) ? HUGE_VAL : element_quality(apex.point, facet_of(mesh_->nodes, face));
        worst = quality < apex.quality ? w : worst;
        apex.quality = min(apex.quality, quality);
    };
    try_face(first);
    if (second != first && apex.quality >= needed) {
        try_face(second);
    }
    for (std::size_t w = 0; w < cavity_->kept_faces.size() && apex.quality >= needed; ++w) {
        if (w != first && w != second) {
            try_face(w);
        }
    }
    if (worst != first) {
        worst_ = worst;
        next_worst_ = first;
    }
    return apex;
}

// A pattern search, since the minimum of several qualities has no gradient at its optimum.
Apex Cones::best_near(const Vec3& start, NodeKind kind) {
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
                Apex trial = evaluate({best.point + signed_step * direction}, best.quality + min_improvement);
                if (kind != NodeKind::interior && trial.quality > best.quality + min_improvement) {
                    trial = evaluate({target_->project(trial.point, kind)}, best.quality + min_improvement);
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
    double worst_before = 0;
    auto unmeasured = cavity_->boundary_faces.begin();
    return std::ranges::all_of(cavity_->rim, [&](const Edge& edge) {
        const Facet face{apex.point, mesh_->nodes[edge.first], mesh_->nodes[edge.second]};
        if (edge.first == apex.node || edge.second == apex.node || target_->is_close(face, allowed)) {
            return true;
        }
        const double deviation = target_->deviation(face);
        for (; !(deviation <= worst_before) && unmeasured != cavity_->boundary_faces.end(); ++unmeasured) {
            const Facet before = facet_of(mesh_->nodes, *unmeasured);
            worst_before = max(worst_before, target_->is_close(before, allowed) ? 0 : target_->deviation(before));
        }
        return deviation <= worst_before;
    });
}

} // namespace pl
