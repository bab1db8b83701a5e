#include "constraints/mortar.h"

#include "geometry/facet_search.h"

#include <map>

namespace pl::constraints {
namespace {

/// The cosine of the angle by which two faces may miss being opposite.
constexpr double least_opposition = 0.5;

struct MortarFace {
    MortarFace(const MortarSurface& surface, Index index) : nodes(surface.faces[index]), order(surface.order) {
        for (int n = 0; n < 3 * order; ++n) {
            positions.at_node[n] = surface.nodes[nodes[n]];
        }
        flat = {positions.at_node[0], positions.at_node[1], positions.at_node[2]};
        area = length(flat.area_vector());
        normal = flat.area_vector() / area;
    }

    double size() const { return sqrt(2 * area); }

    /// The barycentric coordinates of a point, projected along `direction`.
    Vec3 place_of(const Vec3& point, const Vec3& direction) const {
        const Vec3 a = flat.a - point, b = flat.b - point, c = flat.c - point;
        return Vec3{dot(cross(b, c), direction), dot(cross(c, a), direction), dot(cross(a, b), direction)} /
               (2 * dot(flat.area_vector(), direction));
    }
    Vec3 on_flat(const Vec3& at) const { return at * Mat3{flat.a, flat.b, flat.c}; }

    FaceNodes nodes;
    int order;
    FaceVectors positions{};
    Facet flat;
    double area;
    Vec3 normal;
};

/// The part of `own` that lies over `other`, in its barycentric coordinates.
std::vector<Vec3> overlap_of(const MortarFace& own, const MortarFace& other) {
    std::vector<Vec3> polygon{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int side = 0; side < 3; ++side) {
        const auto inside = [&](const Vec3& at) { return other.place_of(own.on_flat(at), own.normal)[side]; };
        std::vector<Vec3> kept;
        for (std::size_t k = 0; k < polygon.size(); ++k) {
            const Vec3 &from = polygon[k], &to = polygon[(k + 1) % polygon.size()];
            const double before = inside(from), after = inside(to);
            if (before >= 0) {
                kept.push_back(from);
            }
            if ((before >= 0) != (after >= 0)) {
                kept.push_back(from + (before / (before - after)) * (to - from));
            }
        }
        polygon = std::move(kept);
    }
    return polygon;
}

/// The weights of the main surface's nodes in its displacement at `point`, which is near the place `at` of a face.
std::vector<WeightedNode> main_weights(const MortarSurface& main, Index face, const MortarFace& own, const Vec3& at,
                                       const Vec3& point) {
    const std::array<Index, 4>& corners = main.corners[face];
    const Vec3 origin = main.nodes[corners[0]];
    const Vec3 gap = point - (main.affine ? origin : own.positions.value(own.order, at));
    const Mat3 edges{main.nodes[corners[1]] - origin, main.nodes[corners[2]] - origin, main.nodes[corners[3]] - origin};
    const Vec3 shares = gap * inverse(edges);
    std::vector<WeightedNode> weights;
    if (main.affine || max_norm(shares) > 1e-12) {
        weights = {{corners[0], (main.affine ? 1 : 0) - shares.x - shares.y - shares.z},
                   {corners[1], shares.x},
                   {corners[2], shares.y},
                   {corners[3], shares.z}};
    }
    const std::array<double, 6> shapes = face_shape_values(own.order, at);
    for (int n = 0; n < 3 * own.order && !main.affine; ++n) {
        weights.push_back({own.nodes[n], shapes[n]});
    }
    return weights;
}

class MortarSums {
public:
    /// One quadrature point, of this area.
    void add(const MortarFace& own, Index face, const Vec3& at, double area, std::span<const WeightedNode> main) {
        const std::array<double, 6> shapes = face_shape_values(own.order, at);
        for (int i = 0; i < 3 * own.order; ++i) {
            Row& row = rows_[own.nodes[i]];
            row.face = face;
            for (int n = 0; n < 3 * own.order; ++n) {
                row.secondary[own.nodes[n]] += area * shapes[i] * shapes[n];
            }
            for (const auto& [node, weight] : main) {
                row.main[node] -= area * shapes[i] * weight;
            }
        }
    }

    /// Rows are scaled by their whole faces, so one that has only a sliver of them is weak, and not ill conditioned.
    void add_scales(const MortarFace& own) {
        for (int point = 0; point < face_rule_size; ++point) {
            const std::array<double, 6> shapes = face_shape_values(own.order, face_point(point));
            for (int i = 0; i < 3 * own.order; ++i) {
                rows_[own.nodes[i]].area += 2 * own.area * whole_face[point] * shapes[i] * shapes[i];
            }
        }
    }

    std::vector<MortarRow> rows() const {
        std::vector<MortarRow> all;
        for (const auto& [owner, row] : rows_) {
            const auto scaled = [area = row.area](const std::map<Index, double>& weights) {
                std::vector<WeightedNode> list;
                list.reserve(weights.size());
                for (const auto& [node, weight] : weights) {
                    list.push_back({node, weight / area});
                }
                return list;
            };
            all.push_back({row.face, row.area, scaled(row.secondary), scaled(row.main)});
        }
        return all;
    }

private:
    struct Row {
        Index face = 0;
        double area = 0;
        std::map<Index, double> secondary, main;
    };

    std::map<Index, Row> rows_;
};

} // namespace

Mortar find_mortar(const MortarSurface& secondary, const MortarSurface& main,
                   FunctionRef<double(double, double)> tolerance, FunctionRef<bool(const Vec3&, const Vec3&)> wanted) {
    Mortar mortar{{}, std::vector<double>(secondary.faces.size())};
    if (main.faces.empty()) {
        return mortar;
    }
    std::vector<Triangle> triangles;
    triangles.reserve(main.faces.size());
    for (const FaceNodes& face : main.faces) {
        triangles.push_back({face[0], face[1], face[2]});
    }
    const FacetTree tree(main.nodes, triangles);
    MortarSums sums;
    for (Index face = 0; face < secondary.faces.size(); ++face) {
        const MortarFace own(secondary, face);
        const auto add_overlap = [&](Index facet) {
            const MortarFace other(main, tree.order[facet]);
            if (!(dot(own.normal, other.normal) < -least_opposition)) {
                return;
            }
            const std::vector<Vec3> polygon = overlap_of(own, other);
            for (std::size_t k = 2; k < polygon.size(); ++k) {
                const Mat3 corners{polygon[0], polygon[k - 1], polygon[k]};
                for (int point = 0; point < face_rule_size && determinant(corners) > 1e-12; ++point) {
                    const Vec3 at = face_point(point) * corners, there = other.place_of(own.on_flat(at), own.normal);
                    const Vec3 position = own.positions.value(own.order, at),
                               far = other.positions.value(other.order, there);
                    if (abs(dot(far - position, own.normal)) <= tolerance(own.size(), other.size()) &&
                        wanted(position, far)) {
                        const double weight = determinant(corners) * whole_face[point];
                        sums.add(own, face, at, weight * length(own.positions.area_vector(own.order, at)),
                                 main_weights(main, tree.order[facet], other, there, position));
                        mortar.covered[face] += 2 * weight;
                    }
                }
            }
        };
        for_each_facet_in(tree, padded(bounds_of(own.flat), tolerance(own.size(), HUGE_VAL) + 0.3 * own.size()),
                          add_overlap);
        if (mortar.covered[face] > 0) {
            sums.add_scales(own);
        }
    }
    mortar.rows = sums.rows();
    return mortar;
}

} // namespace pl::constraints
