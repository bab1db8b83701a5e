#include "geometry/meshing/curve.h"

#include "geometry/tet_topology.h"

#include <algorithm>
#include <map>
#include <utility>

namespace pl {
namespace {

/// The least Jacobian anywhere in a curved element, as a share of that of the straight element.
constexpr double min_jacobian_ratio = 0.2;

struct MidsideShift {
    Vec3 straight, shift;
    double share = 1;
};

bool is_too_distorted(const ElementVectors& positions) {
    const double needed = min_jacobian_ratio * determinant(ElementVectors{1, positions.at_node}.slopes({}));
    std::array<Mat3, 4> slopes;
    for (int corner = 0; corner < 4; ++corner) {
        Barycentric at{};
        at[corner] = 1;
        slopes[corner] = positions.slopes(at);
    }
    const auto mixed = [&](int a, int b, int c) {
        return determinant(Mat3{slopes[a].x, slopes[b].y, slopes[c].z}) +
               determinant(Mat3{slopes[a].x, slopes[c].y, slopes[b].z});
    };
    // The determinant is a cubic, nowhere below the least of its Bézier coefficients (Johnen et al. 2013).
    for (int a = 0; a < 4; ++a) {
        for (int b = 0; b <= a; ++b) {
            for (int c = 0; c <= b; ++c) {
                if ((mixed(a, b, c) + mixed(b, c, a) + mixed(c, a, b)) / 6 < needed) {
                    return true;
                }
            }
        }
    }
    return false;
}

std::map<Index, MidsideShift> midside_shifts(const Tetrahedra& mesh, FunctionRef<Vec3(Index, Index)> place) {
    std::map<Index, MidsideShift> shifts;
    for (const ElementFace& face : faces_of(mesh)) {
        const std::array<Index, 6> nodes = face.nodes(mesh);
        for (int c = 0; face.outer && c < 3; ++c) {
            if (const Index middle = nodes[3 + c]; !shifts.contains(middle)) {
                shifts[middle] = {mesh.nodes[middle], place(nodes[c], nodes[(c + 1) % 3]) - mesh.nodes[middle]};
            }
        }
    }
    return shifts;
}

} // namespace

Tetrahedra curved(Tetrahedra mesh, FunctionRef<Vec3(Index, Index)> place) {
    mesh = with_order(std::move(mesh), 2);
    std::map<Index, MidsideShift> shifts = midside_shifts(mesh, place);
    std::vector<bool> moved(mesh.nodes.size());
    while (true) {
        for (const auto& [node, midside] : shifts) {
            const Vec3 point = midside.straight + midside.share * midside.shift;
            moved[node] = std::exchange(mesh.nodes[node], point) != point;
        }
        std::vector<Index> too_far;
        for (std::size_t e = 0; e < mesh.size(); ++e) {
            const std::span<const Index> nodes = mesh.element(e);
            if (std::ranges::any_of(nodes, [&](Index n) { return moved[n]; }) &&
                is_too_distorted(positions_of(mesh, e))) {
                std::ranges::copy_if(nodes, std::back_inserter(too_far), [&](Index n) { return shifts.contains(n); });
            }
        }
        if (too_far.empty()) {
            return mesh;
        }
        for (const Index node : too_far) {
            shifts[node].share = max(0.0, shifts[node].share - 0.25);
        }
    }
}

} // namespace pl
