#include "geometry/meshing/pieces.h"

#include "base/disjoint_sets.h"
#include "geometry/edge_uses.h"
#include "geometry/facet_tree.h"
#include "geometry/meshing/working_mesh.h"
#include "geometry/tet_topology.h"

namespace pl {
namespace {

/// Joins the elements that share a face, and the places in `mesh.elements` where both have the same node.
void join_across_faces(const Tetrahedra& mesh, DisjointSets& pieces, DisjointSets& places) {
    const std::vector<ElementFace> faces = faces_of(mesh);
    const auto count = static_cast<Index>(mesh.nodes_per_element());
    for (Index e = 0; e < mesh.size(); ++e) {
        const std::span<const Index> nodes = mesh.element(e);
        for (int side = 0; side < 4; ++side) {
            const Index other = find_face(faces, face_of({nodes[0], nodes[1], nodes[2], nodes[3]}, side))->element;
            pieces.join(e, other);
            for (Index a = 0; other != e && a < count; ++a) {
                const Index b = std::ranges::find(mesh.element(other), nodes[a]) - mesh.element(other).begin();
                if (b < count) {
                    places.join(e * count + a, other * count + b);
                }
            }
        }
    }
}

} // namespace

Tetrahedra separated(const Tetrahedra& mesh, std::size_t parts, double min_volume) {
    DisjointSets pieces(mesh.size()), places(mesh.elements.size());
    join_across_faces(mesh, pieces, places);
    std::vector<double> volumes(mesh.size());
    for (Index e = 0; e < mesh.size(); ++e) {
        volumes[pieces.find(e)] += volume_of({1, positions_of(mesh, e).at_node});
    }
    std::vector<double> ranked = volumes;
    std::ranges::sort(ranked, std::greater{});
    const double least = min(min_volume, ranked[std::clamp<std::size_t>(parts, 1, ranked.size()) - 1]);

    Tetrahedra result{.order = mesh.order};
    std::vector<Index> numbers(mesh.elements.size());
    for (Index place = 0; place < mesh.elements.size(); ++place) {
        if (volumes[pieces.find(place / mesh.nodes_per_element())] < least) {
            continue;
        }
        if (places.find(place) == place) {
            numbers[place] = static_cast<Index>(result.nodes.size());
            result.nodes.push_back(mesh.nodes[mesh.elements[place]]);
        }
        result.elements.push_back(numbers[places.find(place)]);
    }
    return result;
}

Shells shells_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
    DisjointSets shell_of(vertices.size());
    for (const Triangle& triangle : triangles) {
        shell_of.join(triangle[0], triangle[1]);
        shell_of.join(triangle[0], triangle[2]);
    }
    std::vector<double> volumes(vertices.size());
    for (const Triangle& triangle : triangles) {
        const Index shell = shell_of.find(triangle[0]);
        volumes[shell] += facet_of(vertices, triangle).volume_from(vertices[shell]);
    }
    Shells shells;
    for (const Triangle& triangle : triangles) {
        (volumes[shell_of.find(triangle[0])] < 0 ? shells.cavity : shells.outside).push_back(triangle);
    }
    shells.parts = std::ranges::count_if(volumes, [](double volume) { return volume > 0; });
    shells.cavities = std::ranges::count_if(volumes, [](double volume) { return volume < 0; });
    // By Euler's formula. A vertex is in use if it has been joined to another, or names a shell.
    std::ptrdiff_t used = shells.parts + shells.cavities;
    for (Index vertex = 0; vertex < vertices.size(); ++vertex) {
        used += shell_of.find(vertex) != vertex ? 1 : 0;
    }
    bool manifold = true;
    for_each_edge(edge_uses(triangles),
                  [&](std::span<const EdgeUse> uses) { manifold = manifold && uses.size() == 2; });
    if (manifold) {
        shells.holes = shells.parts + shells.cavities - (used - std::ssize(triangles) / 2) / 2;
    }
    return shells;
}

} // namespace pl
