#include "coupling/surface_mesh.h"

#include "base/lists.h"
#include "geometry/triangle.h"
#include "material/law.h"

namespace pl::coupling {
namespace {

Vec3 area_vector(const Triangle& triangle, std::span<const Index> nodes, std::span<const Vec3> points) {
    return Facet{points[nodes[triangle[0]]], points[nodes[triangle[1]]], points[nodes[triangle[2]]]}.area_vector();
}

} // namespace

std::vector<double> lumped_masses(const fem::BodySetup& body) {
    const Tetrahedra& mesh = body.mesh;
    std::vector<double> masses(mesh.nodes.size());
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        const double mass = density_of(body.materials[body.material_of[e]]) * volume_of(positions_of(mesh, e));
        for (int n = 0; n < node_count(basis_of(mesh.order)); ++n) {
            masses[mesh.element(e)[n]] += mass * lumped_share(basis_of(mesh.order), n);
        }
    }
    return masses;
}

SurfaceMesh::SurfaceMesh(const fem::BodySetup& body, std::span<const ElementFace> faces) {
    constexpr std::array<Triangle, 5> pieces{{{0, 1, 2}, {0, 3, 5}, {1, 4, 3}, {2, 5, 4}, {3, 4, 5}}};
    std::vector<Index> vertex_of(body.mesh.nodes.size(), max_items);
    for (const ElementFace& face : faces) {
        if (!face.outer) {
            continue;
        }
        const FaceNodes own = face.nodes(body.mesh);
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

std::vector<double> SurfaceMesh::areas_at(std::span<const Vec3> points) const {
    std::vector<double> shares(nodes.size(), 1e-300);
    for (const Triangle& triangle : triangles) {
        for (const Index v : triangle) {
            shares[v] += length(area_vector(triangle, nodes, points)) / 3;
        }
    }
    return shares;
}

std::vector<Vec3> SurfaceMesh::normals(std::span<const Vec3> points) const {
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

/// Each face's area is projected along the force on it, so that a face beyond a sharp edge does not dilute the
/// pressure. A uniform pressure puts no force on the corners of a quadratic face, so there the pressure is found face
/// by face.
std::vector<double> SurfaceMesh::pressures(std::span<const Vec3> normal_forces, std::span<const Vec3> points,
                                           int order) const {
    struct Share {
        std::size_t face;
        Index vertex;
        double area; ///< Positive under pressure, and negative under tension.
    };
    const std::size_t pieces = order == 1 ? 1 : 4;
    std::vector<Share> shares;
    const std::vector<double> whole = areas_at(points);
    std::vector<double> facing(nodes.size());
    for (std::size_t first = 0; first < triangles.size(); first += pieces) {
        const auto face = std::span(triangles).subspan(first, pieces);
        Vec3 force;
        for (const Triangle& triangle : face) {
            force += normal_forces[triangle[0]] + normal_forces[triangle[1]] + normal_forces[triangle[2]];
        }
        for (const Triangle& triangle : force == Vec3{} ? face.first(0) : face) {
            const double area = -dot(area_vector(triangle, nodes, points), normalized(force)) / 3;
            for (const Index v : triangle) {
                shares.push_back({first / pieces, v, area});
                facing[v] += area;
            }
        }
    }
    const auto area_at = [&](Index v) { return std::copysign(max(abs(facing[v]), 0.05 * whole[v]), facing[v]); };
    std::vector<double> found(points.size());
    if (order == 1) {
        for (Index v = 0; v < nodes.size(); ++v) {
            found[nodes[v]] = length(normal_forces[v]) / area_at(v);
        }
        return found;
    }
    std::vector<double> forces(triangles.size() / 4), face_areas(forces.size(), 1e-300);
    for (const Share& share : shares) {
        forces[share.face] += length(normal_forces[share.vertex]) * share.area / area_at(share.vertex);
        face_areas[share.face] += abs(share.area);
    }
    const std::vector<bool> loaded = loaded_vertices(normal_forces);
    for (const auto& [face, v, area] : shares) {
        found[nodes[v]] += loaded[v] ? forces[face] / face_areas[face] * abs(area) / area_at(v) : 0;
    }
    return found;
}

/// For quadratic faces: the vertices that carry a force, and the corners next to them. A corner is the first vertex of
/// its triangle.
std::vector<bool> SurfaceMesh::loaded_vertices(std::span<const Vec3> normal_forces) const {
    std::vector<bool> loaded(nodes.size());
    for (std::size_t t = 0; t < triangles.size(); ++t) {
        for (const Index v : triangles[t]) {
            if (normal_forces[v] != Vec3{}) {
                loaded[v] = loaded[t % 4 < 3 ? triangles[t][0] : v] = true;
            }
        }
    }
    return loaded;
}

std::vector<double> SurfaceMesh::tributary_masses(const fem::BodySetup& body, std::span<const double> lumped) const {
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
    for (std::size_t node = 0; node < lumped.size(); ++node) {
        masses[owners[node]] += lumped[node];
    }
    return masses;
}

} // namespace pl::coupling
