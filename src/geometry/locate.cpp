#include "geometry/locate.h"

#include <algorithm>
#include <numeric>

namespace pl {
namespace {

/// By Newton's method, which for a straight element is done in one step.
std::optional<Barycentric> coordinates_in(const ElementVectors& element, const Vec3& point) {
    Barycentric at{0.25, 0.25, 0.25, 0.25};
    for (int iteration = 0; iteration < 20; ++iteration) {
        const Vec3 step = (point - element.value(at)) * inverse(element.slopes(at));
        at = {at[0] - step.x - step.y - step.z, at[1] + step.x, at[2] + step.y, at[3] + step.z};
        if (max_norm(step) < 1e-6) {
            return at;
        }
    }
    return std::nullopt;
}

Bounds padded_bounds(const ElementVectors& element) {
    Bounds bounds;
    for (int n = 0; n < node_count(basis_of(element.order)); ++n) {
        bounds = bounds.with(element.at_node[n]);
    }
    return {bounds.min - 0.3 * bounds.size(), bounds.max + 0.3 * bounds.size()};
}

} // namespace

std::vector<std::optional<MeshPlace>> locate(const Tetrahedra& mesh, std::span<const Vec3> points) {
    std::vector<std::size_t> by_x(points.size());
    std::iota(by_x.begin(), by_x.end(), 0);
    const auto x_of = [&](std::size_t p) { return points[p].x; };
    std::ranges::sort(by_x, {}, x_of);

    std::vector<std::optional<MeshPlace>> places(points.size());
    std::vector<double> depths(points.size(), -0.1);
    for (Index e = 0; e < mesh.size() && !points.empty(); ++e) {
        const ElementVectors element = positions_of(mesh, e);
        const Bounds bounds = padded_bounds(element);
        for (auto p = std::ranges::lower_bound(by_x, bounds.min.x, {}, x_of);
             p != by_x.end() && x_of(*p) <= bounds.max.x; ++p) {
            const auto at =
                bounds.squared_distance(points[*p]) == 0 ? coordinates_in(element, points[*p]) : std::nullopt;
            if (at && std::ranges::min(*at) > depths[*p]) {
                depths[*p] = std::ranges::min(*at);
                places[*p] = MeshPlace{e, *at};
            }
        }
    }
    return places;
}

} // namespace pl
