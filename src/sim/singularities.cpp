#include "sim/singularities.h"

#include "base/lists.h"

namespace pl {
namespace {

struct ConstrainedFace {
    Vec3 normal;
    fem::AxisBits axes = 0; ///< That are constrained at all its nodes.
    int mirror_axis = -1;   ///< If it is a plane of symmetry.
};

/// For each node, the support that constrains each axis, or -1.
using Holders = std::vector<std::array<int, 3>>;

/// A face between two supports, in a mesh that is one element thick, is constrained by neither.
ConstrainedFace constraints_of(const Tetrahedra& mesh, const FaceNodes& nodes, const Holders& holders) {
    ConstrainedFace face{normalized(positions_of(mesh, nodes).area_vector(mesh.order, splat(1.0 / 3)))};
    for (int axis = 0; axis < 3; ++axis) {
        const int holder = holders[nodes[0]][axis];
        const auto has_it = [&](Index node) { return holder >= 0 && holders[node][axis] == holder; };
        face.axes |= std::ranges::all_of(std::span(nodes).first(3 * mesh.order), has_it) ? 1 << axis : 0;
    }
    for (int axis = 0; axis < 3; ++axis) {
        face.mirror_axis = face.axes == 1 << axis && abs(face.normal[axis]) > 0.999 ? axis : face.mirror_axis;
    }
    return face;
}

/// Whether a node's constraint ends at it. That of a plane of symmetry does not count, unless the mirrored surface has
/// a notch or a crack there.
bool is_border(fem::AxisBits axes, std::span<const Index> around, std::span<const ConstrainedFace> faces) {
    for (const Index f : around) {
        int ending = faces[f].mirror_axis < 0 ? axes & ~faces[f].axes : 0;
        for (const Index m : around) {
            if (faces[m].mirror_axis >= 0 && dot(faces[m].normal, faces[f].normal) < 0.3) {
                ending &= ~faces[m].axes;
            }
        }
        if (ending != 0) {
            return true;
        }
    }
    return axes != 0 && around.empty();
}

/// Whether each node is in more than one region.
std::vector<bool> between_regions(const fem::BodySetup& body) {
    std::vector<Index> regions(body.mesh.nodes.size(), max_items);
    std::vector<bool> between(regions.size());
    for (std::size_t e = 0; e < body.region_of.size(); ++e) {
        for (const Index node : body.mesh.element(e)) {
            const Index earlier = std::exchange(regions[node], body.region_of[e]);
            between[node] = between[node] || (earlier != max_items && earlier != body.region_of[e]);
        }
    }
    return between;
}

std::vector<bool> singular_nodes(const fem::BodySetup& body, const OuterSurface& surface) {
    const Tetrahedra& mesh = body.mesh;
    std::vector<fem::AxisBits> axes(mesh.nodes.size());
    Holders holders(mesh.nodes.size(), {-1, -1, -1});
    for (int s = 0; s < std::ssize(body.supports); ++s) {
        for (const auto& [node, own] : body.supports[s].nodes) {
            axes[node] |= own;
            for (int axis = 0; axis < 3; ++axis) {
                holders[node][axis] = (own >> axis & 1) != 0 ? s : holders[node][axis];
            }
        }
    }
    std::vector<ConstrainedFace> faces;
    std::vector<Index> owners;
    for (const FaceNodes& face : surface.faces) {
        faces.push_back(constraints_of(mesh, face, holders));
        owners.insert(owners.end(), face.begin(), face.begin() + 3 * mesh.order);
    }
    const Lists around = Lists::group(mesh.nodes.size(), owners, [&](Index k) { return k / (3 * mesh.order); });
    std::vector<bool> singular = between_regions(body);
    for (Index node = 0; node < singular.size(); ++node) {
        const bool is_free = std::ranges::any_of(around[node], [&](Index f) { return faces[f].mirror_axis < 0; });
        singular[node] = (singular[node] && is_free) || is_border(axes[node], around[node], faces);
    }
    for (const SurfaceEdge& edge : surface.edges) {
        if (const auto [from, to, middle] = surface.nodes_of(edge.one); edge.is_sharp() && edge.degrees < 0) {
            singular[from] = singular[to] = true;
        }
    }
    for (const fem::LoadSetup& load : body.loads) {
        for (const auto& [from, to, middle] : load.part.edges) {
            singular[from] = singular[to] = true;
        }
        for (const Index node : load.part.nodes) {
            singular[node] = true;
        }
    }
    return singular;
}

} // namespace

std::vector<bool> near_singularities(const fem::BodySetup& body, const OuterSurface& surface) {
    const std::vector<bool> singular = singular_nodes(body, surface);
    std::vector<bool> near(singular.size());
    for (std::size_t e = 0; e < body.mesh.size(); ++e) {
        if (std::ranges::any_of(body.mesh.element(e), [&](Index node) { return singular[node]; })) {
            for (const Index node : body.mesh.element(e)) {
                near[node] = true;
            }
        }
    }
    return near;
}

} // namespace pl
