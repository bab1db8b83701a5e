#include "geometry/outer_surface.h"

#include <algorithm>
#include <numbers>

namespace pl {

FaceVectors positions_of(const Tetrahedra& mesh, const FaceNodes& face) {
    FaceVectors positions{};
    for (int n = 0; n < 3 * mesh.order; ++n) {
        positions.at_node[n] = mesh.nodes[face[n]];
    }
    return positions;
}

double area_of(const Tetrahedra& mesh, const FaceNodes& face, const FaceWeights& weights) {
    const FaceVectors positions = positions_of(mesh, face);
    double area = 0;
    for (int point = 0; point < face_rule_size; ++point) {
        area += weights[point] * length(positions.area_vector(mesh.order, face_point(point)));
    }
    return area;
}

OuterSurface::OuterSurface(const Tetrahedra& mesh, std::span<const ElementFace> all_faces) {
    for (const ElementFace& face : all_faces) {
        if (face.outer) {
            faces.push_back(face.nodes(mesh));
        }
    }
    find_edges(mesh);
}

OuterSurface::OuterSurface(const Tetrahedra& mesh, std::span<const Triangle> triangles) {
    for (const auto& [a, b, c] : triangles) {
        faces.push_back({a, b, c});
    }
    find_edges(mesh);
}

void OuterSurface::find_edges(const Tetrahedra& mesh) {
    std::vector<std::pair<std::uint64_t, FaceSide>> sides;
    for (Index face = 0; face < faces.size(); ++face) {
        for (int k = 0; k < 3; ++k) {
            const auto [low, high] = std::minmax(faces[face][k], faces[face][(k + 1) % 3]);
            sides.emplace_back(std::uint64_t{low} << 32 | high, FaceSide{face, k});
        }
    }
    std::ranges::stable_sort(sides, {}, [](const auto& side) { return side.first; });
    const auto normal_at = [&](const FaceSide& side) {
        Vec3 middle = splat(0.5);
        middle[(side.side + 2) % 3] = 0;
        return normalized(positions_of(mesh, faces[side.face]).area_vector(mesh.order, middle));
    };
    for (std::size_t k = 1; k < sides.size(); ++k) {
        if (sides[k].first == sides[k - 1].first) {
            const FaceSide one = sides[k - 1].second, other = sides[k].second;
            const auto [from, to, middle] = nodes_of(one);
            const Vec3 a = normal_at(one), b = normal_at(other), along = normalized(mesh.nodes[to] - mesh.nodes[from]);
            edges.push_back({one, other, std::atan2(dot(cross(a, b), along), dot(a, b)) * 180 / std::numbers::pi});
        }
    }
}

} // namespace pl
