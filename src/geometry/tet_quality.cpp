#include "geometry/tet_topology.h"

#include <algorithm>
#include <numbers>

namespace pl {
namespace {

double worst_ratio(const ElementVectors& positions) {
    double worst = mean_ratio(positions.slopes({0.25, 0.25, 0.25, 0.25}));
    for (int point = 0; positions.order == 2 && point < Tet10::fine_rule_size; ++point) {
        worst = min(worst, mean_ratio(positions.slopes(Tet10::fine_rule(point).at)));
    }
    return worst;
}

} // namespace

MeshQuality quality_of(const Tetrahedra& mesh) {
    MeshQuality quality;
    double greatest_cosine = -1, least_cosine = 1;
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        ElementVectors positions = positions_of(mesh, e);
        if (const double ratio = worst_ratio(positions); ratio < quality.worst) {
            quality.worst = ratio;
            quality.worst_element = e;
        }
        positions.order = 1;
        const Mat3 areas = cofactor(positions.slopes({}));
        const std::array normals{-(areas.x + areas.y + areas.z), areas.x, areas.y, areas.z};
        for (int a = 0; a < 4; ++a) {
            for (int b = 0; b < a; ++b) {
                const double scale = length(normals[a]) * length(normals[b]);
                const double cosine = scale > 0 ? std::clamp(-dot(normals[a], normals[b]) / scale, -1.0, 1.0) : 1;
                greatest_cosine = max(greatest_cosine, cosine);
                least_cosine = min(least_cosine, cosine);
            }
        }
    }
    quality.least_dihedral_degrees = std::acos(greatest_cosine) * 180 / std::numbers::pi;
    quality.greatest_dihedral_degrees = std::acos(least_cosine) * 180 / std::numbers::pi;
    return quality;
}

} // namespace pl
