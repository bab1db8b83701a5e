#include "geometry/surface_patches.h"

#include "base/disjoint_sets.h"
#include "geometry/affine.h"
#include "geometry/face_clipper.h"
#include "geometry/surface_of.h"

#include <algorithm>
#include <map>

namespace pl {
namespace {

constexpr double patch_tolerance = 1e-4; ///< Over the size of a patch.

class PatchCutter {
public:
    PatchCutter(const Shape& selection, double size)
        : size_(size), host_(make_executor(Device::cpu(1))),
          placed_(*host_, thickened(selection, patch_tolerance * size)),
          clipper_(thickened(selection, patch_tolerance * size), patch_tolerance * size) {}

    bool has(const Vec3& point, double margin) const {
        margin += patch_tolerance * size_;
        return placed_.solid().distance(point, 2 * margin).value <= margin;
    }

    /// Halves the longest edge until the parts are small enough.
    void cut(const Vec3& a, const Vec3& b, const Vec3& c, std::vector<FlatPatch>& patches) const {
        const double side = length(b - a);
        if (side < length(c - b) || side < length(a - c)) {
            cut(b, c, a, patches);
        } else if (!has((a + b + c) / 3.0, side)) {
            return;
        } else if (side > size_) {
            cut(a, (a + b) / 2.0, c, patches);
            cut((a + b) / 2.0, b, c, patches);
        } else {
            clip({{a, b, c}}, patches);
        }
    }

private:
    void clip(const FaceVectors& corners, std::vector<FlatPatch>& patches) const {
        const FaceWeights weights = clipper_.weights_inside(corners, 1);
        double sum = 0;
        Vec3 moment;
        for (int point = 0; point < face_rule_size; ++point) {
            sum += weights[point];
            moment += weights[point] * corners.value(1, face_point(point));
        }
        // A selection that ends on an edge takes a strip as wide as the tolerance from the face beyond.
        const Vec3 area = sum * corners.area_vector(1, {});
        if (length(area) > 4 * patch_tolerance * size_ * length(corners.at_node[1] - corners.at_node[0])) {
            patches.push_back({moment / sum, area});
        }
    }

    double size_;
    std::unique_ptr<Executor> host_;
    PlacedShape placed_;
    FaceClipper clipper_;
};

struct SelectedFacet {
    Facet corners;
    Vec3 area;
    std::vector<FlatPatch> patches;
};

/// A side is a smooth stretch of the surface. One that is mostly left out is grazed if a side next to it has twice its
/// selected area, or is mostly selected.
std::vector<SelectedSide> sides_of(const Surface& surface, const std::vector<SelectedFacet>& facets) {
    DisjointSets sides(static_cast<Index>(facets.size()));
    std::map<std::pair<Index, Index>, Index> facet_at_edge;
    std::vector<std::pair<Index, Index>> sharp;
    for (Index corner = 0; corner < surface.triangles.size(); ++corner) {
        const Index facet = corner / 3, from = surface.triangles[corner],
                    to = surface.triangles[3 * facet + (corner + 1) % 3];
        if (const auto [other, fresh] = facet_at_edge.emplace(std::minmax(from, to), facet); !fresh) {
            const Vec3 &one = facets[facet].area, &next = facets[other->second].area;
            if (dot(one, next) >= 0.8 * length(one) * length(next)) {
                sides.join(facet, other->second);
            } else {
                sharp.insert(sharp.end(), {{facet, other->second}, {other->second, facet}});
            }
        }
    }
    std::vector<double> whole(facets.size()), selected(facets.size());
    for (Index facet = 0; facet < facets.size(); ++facet) {
        whole[sides.find(facet)] += length(facets[facet].area);
        for (const FlatPatch& patch : facets[facet].patches) {
            selected[sides.find(facet)] += length(patch.area);
        }
    }
    std::vector<bool> grazed(facets.size());
    for (const auto& [facet, neighbour] : sharp) {
        const Index own = sides.find(facet), other = sides.find(neighbour);
        if (selected[own] < whole[own] / 2 &&
            (selected[other] > 2 * selected[own] || selected[other] > whole[other] / 2)) {
            grazed[own] = true;
        }
    }
    std::map<Index, SelectedSide> kept;
    for (Index facet = 0; facet < facets.size(); ++facet) {
        if (const SelectedFacet& own = facets[facet]; !grazed[sides.find(facet)] && !own.patches.empty()) {
            SelectedSide& side = kept[sides.find(facet)];
            side.patches.insert(side.patches.end(), own.patches.begin(), own.patches.end());
            side.corners.insert(side.corners.end(), {own.corners.a, own.corners.b, own.corners.c});
        }
    }
    std::vector<SelectedSide> list;
    list.reserve(kept.size());
    for (auto& [root, side] : kept) {
        list.push_back(std::move(side));
    }
    return list;
}

} // namespace

std::vector<SelectedSide> selected_sides(const Shape& shape, const Shape& selection, double size) {
    const Surface surface = surface_of(shape, {}, 128);
    const PatchCutter cutter(selection, size);
    const bool mirrored = determinant(Affine::from(shape.transform).linear) < 0;
    std::vector<SelectedFacet> facets(surface.triangles.size() / 3);
    for (std::size_t f = 0; f < facets.size(); ++f) {
        const Vec3 &a = surface.points[surface.triangles[3 * f]],
                   &b = surface.points[surface.triangles[3 * f + (mirrored ? 2 : 1)]],
                   &c = surface.points[surface.triangles[3 * f + (mirrored ? 1 : 2)]];
        facets[f].corners = {a, b, c};
        facets[f].area = 0.5 * cross(b - a, c - a);
        if (facets[f].area != Vec3{}) {
            cutter.cut(a, b, c, facets[f].patches);
        }
    }
    return sides_of(surface, facets);
}

bool any_inside(std::span<const FlatPatch> patches, const Shape& selection, double size) {
    const PatchCutter cutter(selection, size);
    return std::ranges::any_of(patches, [&](const FlatPatch& patch) { return cutter.has(patch.center, 0); });
}

std::vector<bool> are_inside(std::span<const Vec3> points, const Shape& selection, double size) {
    const PatchCutter cutter(selection, size);
    std::vector<bool> inside(points.size());
    std::transform(points.begin(), points.end(), inside.begin(),
                   [&](const Vec3& point) { return cutter.has(point, 0); });
    return inside;
}

std::vector<PointUnder> points_under(const SelectedSide& side, const Shape& selection, double size,
                                     std::span<const Vec3> points, double depth) {
    std::vector<Triangle> triangles;
    for (Index first = 0; first < side.corners.size(); first += 3) {
        triangles.push_back({first, first + 1, first + 2});
    }
    const FacetTree tree(side.corners, triangles);
    const PatchCutter cutter(selection, size);
    std::vector<PointUnder> found;
    for (Index p = 0; p < points.size(); ++p) {
        if (const Nearest foot = tree.view().nearest(points[p], depth); foot.facet != max_items && foot.distance > 0) {
            const Vec3 normal = normalized(tree.facets[foot.facet].area_vector());
            if (dot(normal, foot.point - points[p]) > 0.9999 * foot.distance && cutter.has(foot.point, 0)) {
                found.push_back({p, foot.distance, normal});
            }
        }
    }
    return found;
}

} // namespace pl
