#include "sim/loaded_part.h"

#include "base/disjoint_sets.h"
#include "base/text.h"
#include "fem/boundary/total_load.h"
#include "geometry/face_clipper.h"
#include "math/key_times.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace pl {
namespace {

std::vector<bool> marked(std::span<const Index> nodes, const Tetrahedra& mesh) {
    std::vector<bool> marks(mesh.nodes.size());
    for (const Index node : nodes) {
        marks[node] = true;
    }
    return marks;
}

bool are_all(std::span<const Index> nodes, const std::vector<bool>& chosen) {
    return std::ranges::all_of(nodes, [&](Index node) { return chosen[node]; });
}

/// What a selection has of one outer face.
struct FaceShare {
    FaceWeights weights{};
    double area = 0;
    bool whole = false;
};

/// `clipper` is null for whole faces only.
std::vector<FaceShare> shares_of(const Selector& selector, const std::vector<bool>& chosen,
                                 const FaceClipper* clipper) {
    const Tetrahedra& mesh = selector.mesh();
    std::vector<FaceShare> shares;
    for (const FaceNodes& face : selector.surface().faces) {
        FaceShare& share = shares.emplace_back();
        share.whole = are_all(std::span(face).first(3 * mesh.order), chosen);
        if (share.whole || clipper != nullptr) {
            share.weights = share.whole ? whole_face : clipper->weights_inside(positions_of(mesh, face), mesh.order);
            const double area = share.weights == FaceWeights{} ? 0 : area_of(mesh, face, share.weights);
            const Vec3 first = mesh.nodes[face[0]];
            // A shape that ends on an edge takes a strip as wide as the tolerance from the face beyond.
            const double strip =
                4 * selector.tolerance() * (length(mesh.nodes[face[1]] - first) + length(mesh.nodes[face[2]] - first));
            share.area = share.whole || area > strip ? area : 0;
        }
    }
    return shares;
}

/// The selected part of a smooth stretch of the surface.
struct Patch {
    double area = 0, whole_area = 0;
    double open_border = 0; ///< The length of its border, but for that along sharp edges.

    bool is_mostly_whole() const { return whole_area > area / 2; }
};

/// Whether a shape that was drawn loosely around `main` has only taken a strip of `side`, along the sharp edge of this
/// length between them. A strip of whole faces must be far narrower to count, since the mesh then resolves it.
/// The triangles of a bare surface may be of any size, so there only the areas tell.
bool is_grazed(const Patch& side, const Patch& main, double edge, bool is_bare) {
    if (is_bare) {
        return side.whole_area < side.area && side.area < 0.2 * main.area;
    }
    if (side.is_mostly_whole()) {
        return side.area < 0.05 * main.area && side.open_border > 0.7 * edge;
    }
    return main.is_mostly_whole() || side.area < 0.5 * main.area;
}

void drop_grazed_sides(const Selector& selector, std::vector<FaceShare>& shares) {
    const OuterSurface& surface = selector.surface();
    DisjointSets smooth(static_cast<Index>(shares.size()));
    for (const SurfaceEdge& edge : surface.edges) {
        if (!edge.is_sharp() && shares[edge.one.face].area > 0 && shares[edge.other.face].area > 0) {
            smooth.join(edge.one.face, edge.other.face);
        }
    }
    std::vector<Patch> patches(shares.size());
    for (Index face = 0; face < shares.size(); ++face) {
        patches[smooth.find(face)].area += shares[face].area;
        patches[smooth.find(face)].whole_area += shares[face].whole ? shares[face].area : 0;
    }
    std::map<std::pair<Index, Index>, double> sharp_edges; // Their lengths, between two patches.
    for (const SurfaceEdge& edge : surface.edges) {
        const FaceShare &one = shares[edge.one.face], &other = shares[edge.other.face];
        const auto [from, to, middle] = surface.nodes_of(edge.one);
        const Vec3 &a = selector.mesh().nodes[from], &b = selector.mesh().nodes[to];
        if (edge.is_sharp() && one.area > 0 && other.area > 0) {
            const Index first = smooth.find(edge.one.face), second = smooth.find(edge.other.face);
            sharp_edges[{first, second}] += length(b - a);
            sharp_edges[{second, first}] += length(b - a);
        } else if (!edge.is_sharp() && one.whole != other.whole) {
            patches[smooth.find((one.whole ? edge.one : edge.other).face)].open_border += length(b - a);
        }
    }
    std::vector<bool> grazed(patches.size());
    for (const auto& [pair, edge] : sharp_edges) {
        grazed[pair.first] =
            grazed[pair.first] || is_grazed(patches[pair.first], patches[pair.second], edge, selector.faces().empty());
    }
    for (Index face = 0; face < shares.size(); ++face) {
        shares[face].area = grazed[smooth.find(face)] ? 0 : shares[face].area;
    }
}

std::vector<fem::LoadedFace> faces_of_set(const Selector& selector, const MeshSet& set, const std::string& place) {
    std::vector<fem::LoadedFace> found;
    for (const Triangle& corners : set.faces) {
        const ElementFace& face = *find_face(selector.faces(), corners);
        if (!face.outer) {
            throw InputError(
                place, fmt::format("the set {} has a face inside the body, at {}, which has no side for a load to act "
                                   "on; select outer faces only",
                                   quote(set.name), format_point(selector.mesh().nodes[corners[0]])));
        }
        found.push_back({face.nodes(selector.mesh())});
    }
    return found;
}

} // namespace

fem::LoadedPart loaded_part(const Selector& selector, const Selection& selection, bool whole_faces,
                            const std::string& place) {
    const Tetrahedra& mesh = selector.mesh();
    const Shape* shape = std::get_if<Shape>(&selection);
    if (shape == nullptr) {
        const MeshSet& set = set_named(mesh, std::get<Set>(selection).name, selector.body(), place + ".set");
        if (!set.faces.empty()) {
            return {faces_of_set(selector, set, place)};
        }
    }
    const std::vector<bool> chosen =
        marked(shape != nullptr ? selector.nodes_in(*shape) : selector.nodes(selection, place), mesh);
    const bool clips = shape != nullptr && !whole_faces;
    const auto clipper =
        clips ? std::make_unique<FaceClipper>(thickened(*shape, selector.tolerance()), selector.tolerance()) : nullptr;
    std::vector<FaceShare> shares = shares_of(selector, chosen, clipper.get());
    if (clips) {
        drop_grazed_sides(selector, shares);
    }
    fem::LoadedPart part;
    for (std::size_t face = 0; face < shares.size(); ++face) {
        if (shares[face].area > 0) {
            part.faces.push_back({selector.surface().faces[face], shares[face].weights});
        }
    }
    for (const SurfaceEdge& edge : selector.surface().edges) {
        const std::array<Index, 3> nodes = selector.surface().nodes_of(edge.one);
        if (part.faces.empty() && are_all(std::span(nodes).first(mesh.order + 1), chosen)) {
            part.edges.push_back(nodes);
        }
    }
    if (part.faces.empty() && part.edges.empty()) {
        part.nodes = selector.nodes(selection, place);
    }
    return part;
}

void require_fit(const fem::LoadCurves& curves, const fem::LoadedPart& part, const Tetrahedra& mesh,
                 const std::string& place) {
    if (part.faces.empty() && !(is_zero(curves.pressure) && is_zero(curves.traction))) {
        throw InputError(place, "it has nodes, but no part of any outer face for a pressure or a traction to act on; "
                                "select more of the surface, or give a total \"force\"");
    }
    for (const Key<Vec3>& key : curves.torque.keys()) {
        if (!fem::can_carry_torque(part, mesh, key.value)) {
            throw InputError(place, "its nodes are all on one line, so no forces on them can make this torque; "
                                    "select a face");
        }
    }
}

double area_of(const Tetrahedra& mesh, const fem::LoadedPart& part) {
    double area = 0;
    for (const auto& [nodes, weights] : part.faces) {
        area += area_of(mesh, nodes, weights);
    }
    return area;
}

} // namespace pl
