#include "coupling/hide.h"

#include "base/lists.h"
#include "fem/element_data.h"
#include "geometry/triangle.h"
#include "material/law.h"

namespace pl::coupling {
namespace {

Vec3 area_vector(const Triangle& triangle, std::span<const Index> nodes, std::span<const Vec3> points) {
    return Facet{points[nodes[triangle[0]]], points[nodes[triangle[1]]], points[nodes[triangle[2]]]}.area_vector();
}

} // namespace

Hide::Hide(const fem::BodySetup& body, std::span<const ElementFace> faces) {
    constexpr std::array<Triangle, 5> pieces{{{0, 1, 2}, {0, 3, 5}, {1, 4, 3}, {2, 5, 4}, {3, 4, 5}}};
    std::vector<Index> vertex_of(body.mesh.nodes.size(), max_items);
    for (const ElementFace& face : faces) {
        if (!face.outer) {
            continue;
        }
        const fem::FaceNodes own = face.nodes(body.mesh);
        for (Triangle triangle : body.mesh.order == 1 ? std::span(pieces).first(1) : std::span(pieces).subspan(1)) {
            for (Index& corner : triangle) {
                if (vertex_of[own[corner]] == max_items) {
                    vertex_of[own[corner]] = static_cast<Index>(nodes.size());
                    nodes.push_back(own[corner]);
                    materials.push_back(body.material_of[face.element]);
                }
                corner = vertex_of[own[corner]];
            }
            triangles.push_back(triangle);
        }
    }
    areas = areas_at(body.mesh.nodes);
}

std::vector<double> Hide::areas_at(std::span<const Vec3> points) const {
    std::vector<double> shares(nodes.size(), 1e-300);
    for (const Triangle& triangle : triangles) {
        for (const Index v : triangle) {
            shares[v] += length(area_vector(triangle, nodes, points)) / 3;
        }
    }
    return shares;
}

std::vector<Vec3> Hide::normals(std::span<const Vec3> points) const {
    std::vector<Vec3> sums(nodes.size());
    for (const Triangle& triangle : triangles) {
        for (const Index v : triangle) {
            sums[v] += area_vector(triangle, nodes, points);
        }
    }
    for (Vec3& sum : sums) {
        sum = sum / (length(sum) + 1e-300);
    }
    return sums;
}

/// An even pressure puts no force on the corners of quadratic faces, so there it is taken face by face.
std::vector<double> Hide::pressures(std::span<const double> pushes, std::span<const Vec3> points, int order) const {
    const std::vector<double> shares = areas_at(points);
    std::vector<double> found(points.size());
    for (std::size_t v = 0; v < nodes.size() && order == 1; ++v) {
        found[nodes[v]] = pushes[v] / shares[v];
    }
    for (std::size_t first = 0; first < triangles.size() && order == 2; first += 4) {
        const auto for_each_share = [&](const auto& visit) {
            for (const Triangle& triangle : std::span(triangles).subspan(first, 4)) {
                for (const Index v : triangle) {
                    visit(v, length(area_vector(triangle, nodes, points)) / 3);
                }
            }
        };
        double force = 0, area = 1e-300;
        for_each_share([&](Index v, double share) {
            force += pushes[v] * share / shares[v];
            area += share;
        });
        for_each_share([&](Index v, double share) { found[nodes[v]] += force / area * share / shares[v]; });
    }
    return found;
}

std::vector<double> Hide::masses_behind(const fem::BodySetup& body) const {
    const Tetrahedra& mesh = body.mesh;
    const auto per_element = static_cast<Index>(mesh.nodes_per_element());
    const Lists around = Lists::group(mesh.nodes.size(), mesh.elements, [&](Index link) { return link / per_element; });
    std::vector<Index> owners(mesh.nodes.size(), max_items), queue = nodes;
    for (Index v = 0; v < nodes.size(); ++v) {
        owners[nodes[v]] = v;
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const Index element : around[queue[next]]) {
            for (const Index node : mesh.element(element)) {
                if (owners[node] == max_items) {
                    owners[node] = owners[queue[next]];
                    queue.push_back(node);
                }
            }
        }
    }
    std::vector<double> masses(nodes.size());
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        const double mass = density_of(body.materials[body.material_of[e]]) * volume_of(positions_of(mesh, e));
        for (int n = 0; n < node_count(mesh.order); ++n) {
            masses[owners[mesh.element(e)[n]]] += mass * fem::lumped_share(mesh.order, n);
        }
    }
    return masses;
}

} // namespace pl::coupling
