#include "geometry/overlap_screen.h"

#include "geometry/across.h"
#include "geometry/facet_tree.h"

#include <algorithm>
#include <tuple>

namespace pl {
namespace {

constexpr double wanted_hits = 65'536;

struct RayHit {
    std::int64_t row, column;
    double depth;
    Index triangle;
    int step; ///< The change in the winding number.
};

/// Where the edge meets a row. It depends on the edge alone, so two neighbours never both take a ray, or both miss it.
Vec3 edge_at_row(const Vec3& low, const Vec3& high, double row) {
    return low + (row - low.y) / (high.y - low.y) * (high - low);
}

/// The rays run along z, through the points whose x and y are whole numbers.
void rasterize(const Facet& facet, Index triangle, std::vector<RayHit>& hits) {
    const double first_row = std::ceil(std::min({facet.a.y, facet.b.y, facet.c.y}));
    if (first_row >= std::max({facet.a.y, facet.b.y, facet.c.y})) {
        return;
    }
    const int step = facet.area_vector().z < 0 ? 1 : -1;
    std::array corners{facet.a, facet.b, facet.c};
    std::ranges::sort(corners, {}, &Vec3::y);
    const auto& [low, middle, high] = corners;
    for (auto row = static_cast<std::int64_t>(first_row); static_cast<double>(row) < high.y; ++row) {
        const auto y = static_cast<double>(row);
        Vec3 left = edge_at_row(low, high, y);
        Vec3 right = y < middle.y ? edge_at_row(low, middle, y) : edge_at_row(middle, high, y);
        if (right.x < left.x) {
            std::swap(left, right);
        }
        for (auto column = static_cast<std::int64_t>(std::ceil(left.x)); static_cast<double>(column) < right.x;
             ++column) {
            const double share = (static_cast<double>(column) - left.x) / (right.x - left.x);
            hits.push_back({row, column, left.z + share * (right.z - left.z), triangle, step});
        }
    }
}

/// Wide enough to bound both the hits and the rows that long, thin facets cross.
double ray_spacing(std::span<const Vec3> points, std::span<const Triangle> triangles) {
    double area = 0, height = 0;
    for (const Triangle& triangle : triangles) {
        const Facet facet = facet_of(points, triangle);
        area += abs(facet.area_vector().z);
        height += std::max({facet.a.y, facet.b.y, facet.c.y}) - std::min({facet.a.y, facet.b.y, facet.c.y});
    }
    return max(sqrt(area / wanted_hits), height / (16 * (wanted_hits + static_cast<double>(triangles.size()))));
}

} // namespace

bool rays_find_overlap(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double gap) {
    const Vec3 along = normalized(Vec3{0.5377, 0.6831, 0.4943}); // No face of a design is likely to be parallel to it.
    const Mat3 frame{across_from(along), cross(along, across_from(along)), along};
    std::vector<Vec3> points(vertices.size());
    std::ranges::transform(vertices, points.begin(), [&](const Vec3& v) { return frame * (v - vertices[0]); });
    const double spacing = ray_spacing(points, triangles);
    if (!(spacing > 0)) {
        return false;
    }
    for (Vec3& point : points) { // The offset keeps the rays off the first vertex.
        point = {point.x / spacing + 0.4142, point.y / spacing + 0.7321, point.z};
    }
    std::vector<RayHit> hits;
    for (Index t = 0; t < triangles.size(); ++t) {
        rasterize(facet_of(points, triangles[t]), t, hits);
    }
    std::ranges::sort(hits, {}, [](const RayHit& hit) { return std::tie(hit.row, hit.column, hit.depth); });

    const auto normal = [&](const RayHit& hit) {
        return normalized(facet_of(vertices, triangles[hit.triangle]).area_vector());
    };
    for (std::size_t h = 0; h < hits.size(); ++h) {
        if (hits[h].step != (h % 2 == 0 ? 1 : -1) || (h > 0 && abs(hits[h].depth - hits[h - 1].depth) < gap &&
                                                      dot(normal(hits[h]), normal(hits[h - 1])) < -0.999)) {
            return true;
        }
    }
    return false;
}

} // namespace pl
