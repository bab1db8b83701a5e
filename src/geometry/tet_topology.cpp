#include "geometry/tet_topology.h"

#include "base/lists.h"
#include "base/text.h"
#include "geometry/bounds.h"
#include "geometry/mesh_ties.h"
#include "geometry/weld.h"
#include "pliant/error.h"

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <utility>

namespace pl {
namespace {

template <class T>
void sort_and_merge(std::vector<T>& items) {
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

void require_below(std::span<const Index> numbers, std::size_t count, const std::string& place, const char* kind) {
    if (const auto found = std::ranges::find_if(numbers, [=](Index n) { return n >= count; }); found != numbers.end()) {
        throw InputError(place,
                         fmt::format("it uses {} {}, but there are only {}, numbered from 0", kind, *found, count));
    }
}

void validate(const Tetrahedra& mesh) {
    if ((mesh.order != 1 && mesh.order != 2) || mesh.elements.size() % mesh.nodes_per_element() != 0) {
        throw InputError("", "the order must be 1, with four nodes for each element, or 2, with ten");
    }
    if (mesh.elements.empty()) {
        throw InputError("", "the mesh has no tetrahedra; mesh the volume, and save its elements too");
    }
    if (mesh.size() > Tetrahedra::max_elements || mesh.nodes.size() > max_items) {
        throw InputError("", fmt::format("the mesh has more than {} elements; coarsen it", Tetrahedra::max_elements));
    }
    require_below(mesh.elements, mesh.nodes.size(), "elements", "node");
    for (const Index node : mesh.elements) {
        if (!(length(mesh.nodes[node]) < 1e30)) {
            throw InputError(fmt::format("node {}", node), "its coordinates must be finite and below 1e30");
        }
    }
    for (const MeshSet& set : mesh.sets) {
        const std::string place = "set " + quote(set.name);
        require_below(set.nodes, mesh.nodes.size(), place, "node");
        require_below(set.elements, mesh.size(), place, "element");
        for (const Triangle& face : set.faces) {
            require_below(face, mesh.nodes.size(), place, "node");
        }
    }
}

void turn_over(Tetrahedra& mesh, std::size_t element) {
    Index* nodes = &mesh.elements[element * mesh.nodes_per_element()];
    std::swap(nodes[0], nodes[1]);
    for (int other = 2; mesh.order == 2 && other < 4; ++other) {
        std::swap(nodes[node_between(0, other)], nodes[node_between(1, other)]);
    }
}

/// Gmsh 2.2 writes an element once for each physical group that it is in.
void merge_repeated_elements(Tetrahedra& mesh) {
    std::vector<std::array<Index, 5>> keys(mesh.size()); // The sorted corners, then the element.
    for (Index e = 0; e < keys.size(); ++e) {
        std::copy_n(mesh.element(e).begin(), 4, keys[e].begin());
        std::sort(keys[e].begin(), keys[e].begin() + 4);
        keys[e][4] = e;
    }
    std::ranges::sort(keys);
    std::vector<Index> numbers(keys.size());
    for (std::size_t k = 0; k < keys.size(); ++k) {
        const bool repeat = k > 0 && std::equal(keys[k].begin(), keys[k].begin() + 4, keys[k - 1].begin());
        numbers[keys[k][4]] = repeat ? numbers[keys[k - 1][4]] : keys[k][4];
    }
    std::vector<Index> kept;
    for (Index e = 0, count = 0; e < numbers.size(); ++e) {
        if (numbers[e] == e) {
            kept.insert(kept.end(), mesh.element(e).begin(), mesh.element(e).end());
        }
        numbers[e] = numbers[e] == e ? count++ : numbers[numbers[e]];
    }
    mesh.elements = std::move(kept);
    for (MeshSet& set : mesh.sets) {
        std::ranges::transform(set.elements, set.elements.begin(), [&](Index e) { return numbers[e]; });
    }
}

/// A surface that was meshed apart from the volume has its own copies of the nodes. This moves the faces of sets on to
/// the elements' nodes at the same positions, and counts the nodes of sets that no element uses.
void attach_sets(Tetrahedra& mesh) {
    std::vector<bool> used(mesh.nodes.size());
    std::ranges::for_each(mesh.elements, [&](Index node) { used[node] = true; });
    std::vector<Index*> loose_corners;
    std::vector<Vec3> loose_positions;
    for (MeshSet& set : mesh.sets) {
        sort_and_merge(set.nodes);
        set.dropped_nodes += std::ranges::count_if(set.nodes, [&](Index node) { return !used[node]; });
        for (Triangle& face : set.faces) {
            for (Index& corner : face) {
                if (!used[corner]) {
                    loose_corners.push_back(&corner);
                    loose_positions.push_back(mesh.nodes[corner]);
                }
            }
        }
    }
    if (loose_corners.empty()) {
        return;
    }
    std::vector<Index> used_nodes;
    std::vector<Vec3> used_positions;
    for (Index node = 0; node < used.size(); ++node) {
        if (used[node]) {
            used_nodes.push_back(node);
            used_positions.push_back(mesh.nodes[node]);
        }
    }
    const std::vector<Index> matches = match_points(loose_positions, used_positions);
    for (std::size_t i = 0; i < matches.size(); ++i) {
        if (matches[i] != max_items) {
            *loose_corners[i] = used_nodes[matches[i]];
        }
    }
}

void drop_unused_nodes(Tetrahedra& mesh) {
    std::vector<Index> numbers(mesh.nodes.size(), max_items);
    for (const Index node : mesh.elements) {
        numbers[node] = 0;
    }
    Index count = 0;
    for (std::size_t node = 0; node < numbers.size(); ++node) {
        if (numbers[node] == 0) {
            mesh.nodes[count] = mesh.nodes[node];
            numbers[node] = count++;
        }
    }
    mesh.nodes.resize(count);
    const auto renumber = [&](auto& nodes) {
        std::ranges::transform(nodes, nodes.begin(), [&](Index node) { return numbers[node]; });
    };
    renumber(mesh.elements);
    for (MeshSet& set : mesh.sets) {
        renumber(set.nodes);
        std::erase(set.nodes, max_items);
        std::ranges::for_each(set.faces, renumber);
    }
}

void tidy_sets(Tetrahedra& mesh) {
    std::vector<MeshSet> sets;
    std::map<std::string, std::size_t> places;
    for (const MeshSet& part : mesh.sets) {
        const auto [place, fresh] = places.emplace(part.name, sets.size());
        MeshSet& set = fresh ? sets.emplace_back(MeshSet{part.name}) : sets[place->second];
        set.nodes.insert(set.nodes.end(), part.nodes.begin(), part.nodes.end());
        set.faces.insert(set.faces.end(), part.faces.begin(), part.faces.end());
        set.elements.insert(set.elements.end(), part.elements.begin(), part.elements.end());
        set.dropped_nodes += part.dropped_nodes;
    }
    const std::vector<ElementFace> faces = faces_of(mesh);
    std::vector<std::string> losses;
    for (MeshSet& set : sets) {
        const std::size_t listed = set.faces.size();
        std::erase_if(set.faces, [&](const Triangle& face) { return find_face(faces, face) == nullptr; });
        if (set.faces.size() < listed) {
            losses.push_back(fmt::format("{} of the {} in set {}", listed - set.faces.size(), listed, quote(set.name)));
        }
        std::ranges::for_each(set.faces, std::ranges::sort);
        sort_and_merge(set.nodes);
        sort_and_merge(set.faces);
        sort_and_merge(set.elements);
    }
    mesh.sets = std::move(sets);
    if (!losses.empty()) {
        mesh.warnings.push_back(fmt::format("faces that no tetrahedron has are left out, so no load or support acts on "
                                            "them: {}; mesh the surface together with the volume (in Gmsh, with "
                                            "BooleanFragments)",
                                            fmt::join(losses, ", ")));
    }
}

/// Which of the new nodes belong to a set that lists only corners? Those on the outer faces that the set covers, those
/// in the elements that it covers if it is a volume, and those between its other nodes, which lie along lines. Joining
/// every pair would bridge holes and bends.
class SetRaiser {
public:
    explicit SetRaiser(const Tetrahedra& raised) : mesh_(&raised), outer_(raised.size()), marks_(raised.nodes.size()) {
        for (const ElementFace& face : faces_of(raised)) {
            outer_[face.element] |= face.outer ? 1 << face.opposite : 0;
        }
        around_ = Lists::group(raised.nodes.size(), raised.elements, [](Index place) { return place / 10; });
    }

    void raise(std::vector<Index>& nodes) {
        const std::vector<Index> corners = nodes;
        mark(corners, Mark::listed);
        // A surface covers elements too, but only where it bends.
        const auto in_covered_element = [&](Index corner) {
            return std::ranges::any_of(around_[corner], [&](Index element) { return missing_from(element) == 0; });
        };
        is_volume_ = 2 * std::ranges::count_if(corners, in_covered_element) > std::ssize(corners);
        for (const Mark pass : {Mark::covered, Mark::listed}) {
            for (const Index corner : corners) {
                for (const Index element : around_[corner]) {
                    add_middles(element, pass, nodes);
                }
            }
        }
        mark(corners, Mark::absent);
        sort_and_merge(nodes);
    }

private:
    enum class Mark : std::uint8_t { absent, listed, covered };

    void mark(std::span<const Index> nodes, Mark value) {
        std::ranges::for_each(nodes, [&](Index node) { marks_[node] = value; });
    }

    /// A bit for each corner that is not in the set.
    unsigned missing_from(Index element) const {
        unsigned missing = 0;
        for (int a = 0; a < 4; ++a) {
            missing |= marks_[mesh_->element(element)[a]] == Mark::absent ? 1 << a : 0;
        }
        return missing;
    }

    bool covers_edge(Index element, int a, int b) const {
        const unsigned missing = missing_from(element), outer_faces = outer_[element] & ~(1U << a | 1U << b);
        return missing == 0 ? is_volume_ || outer_faces != 0
                            : std::has_single_bit(missing) && (missing & outer_faces) != 0;
    }

    void add_middles(Index element, Mark pass, std::vector<Index>& added) {
        const std::span<const Index> nodes = mesh_->element(element);
        for (int a = 0; a < 4; ++a) {
            for (int b = 0; b < a; ++b) {
                Mark &first = marks_[nodes[a]], &second = marks_[nodes[b]];
                const bool wanted =
                    pass == Mark::covered ? covers_edge(element, a, b) : first == pass || second == pass;
                if (wanted && first != Mark::absent && second != Mark::absent) {
                    added.push_back(nodes[node_between(a, b)]);
                    first = std::max(first, pass);
                    second = std::max(second, pass);
                }
            }
        }
    }

    const Tetrahedra* mesh_;
    std::vector<std::uint8_t> outer_; ///< For each element, a bit for each of its outer faces.
    std::vector<Mark> marks_;
    Lists around_;
    bool is_volume_ = false;
};

Tetrahedra raised(Tetrahedra mesh) {
    std::vector<std::pair<std::uint64_t, Index>> edges; // Its ends, and the place that is waiting for its middle.
    std::vector<Index> elements(10 * mesh.size());
    for (Index e = 0; e < mesh.size(); ++e) {
        const std::span<const Index> corners = mesh.element(e);
        for (int a = 0; a < 4; ++a) {
            elements[10 * e + a] = corners[a];
            for (int b = 0; b < a; ++b) {
                const auto [low, high] = std::minmax(corners[a], corners[b]);
                edges.emplace_back(std::uint64_t{low} << 32 | high, 10 * e + node_between(a, b));
            }
        }
    }
    std::ranges::sort(edges);
    for (std::size_t k = 0; k < edges.size(); ++k) {
        const auto [ends, place] = edges[k];
        if (k == 0 || ends != edges[k - 1].first) {
            mesh.nodes.push_back(0.5 * (mesh.nodes[ends >> 32] + mesh.nodes[ends & 0xffffffff]));
        }
        elements[place] = static_cast<Index>(mesh.nodes.size() - 1);
    }
    mesh.elements = std::move(elements);
    mesh.order = 2;
    if (std::ranges::any_of(mesh.sets, [](const MeshSet& set) { return !set.nodes.empty(); })) {
        SetRaiser raiser(mesh);
        std::ranges::for_each(mesh.sets, [&](MeshSet& set) { raiser.raise(set.nodes); });
    }
    return mesh;
}

Tetrahedra lowered(Tetrahedra mesh) {
    std::vector<Index> corners;
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        corners.insert(corners.end(), mesh.element(e).begin(), mesh.element(e).begin() + 4);
    }
    mesh.elements = std::move(corners);
    mesh.order = 1;
    drop_unused_nodes(mesh);
    return mesh;
}

/// Makes `face` an inner one, since `twin` has its corners too.
void join(const Tetrahedra& mesh, ElementFace& face, const ElementFace& twin) {
    const bool third = !std::exchange(face.outer, false);
    if (third || (mesh.order == 2 && !std::ranges::is_permutation(face.nodes(mesh), twin.nodes(mesh)))) {
        const Vec3 at = mesh.nodes[face.key[0]];
        const std::string where = fmt::format("a face at [{:.6g}, {:.6g}, {:.6g}]", at.x, at.y, at.z);
        throw InputError("", third
                                 ? fmt::format("three elements share {}, so they overlap; mesh the part again", where)
                                 : fmt::format("two elements share the corners of {}, but not its middle nodes; check "
                                               "the order of each element's nodes, or merge those that coincide",
                                               where));
    }
}

} // namespace

ElementVectors positions_of(const Tetrahedra& mesh, std::size_t element) {
    ElementVectors positions{.order = mesh.order};
    std::ranges::transform(mesh.element(element), positions.at_node.begin(), [&](Index n) { return mesh.nodes[n]; });
    return positions;
}

double volume_of(const Tetrahedra& mesh) {
    double volume = 0;
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        volume += volume_of(positions_of(mesh, e));
    }
    return volume;
}

Bounds bounds_of(const Tetrahedra& mesh) {
    return bounds_of(mesh.nodes);
}

std::vector<Index> pieces_of(const Tetrahedra& mesh) {
    boost::disjoint_sets_with_storage<> joined(mesh.nodes.size());
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        for (const Index node : mesh.element(e).subspan(1)) {
            joined.union_set(node, mesh.element(e).front());
        }
    }
    std::vector<Index> pieces(mesh.nodes.size(), max_items);
    Index count = 0;
    for (std::size_t node = 0; node < pieces.size(); ++node) {
        Index& piece = pieces[joined.find_set(node)];
        pieces[node] = piece = piece == max_items ? count++ : piece;
    }
    return pieces;
}

std::array<Index, 6> ElementFace::nodes(const Tetrahedra& mesh) const {
    std::array<Index, 6> found{};
    visit_basis(basis_of(mesh.order), [&]<class Basis>(Basis) {
        std::ranges::transform(Basis::face_nodes(opposite), found.begin(),
                               [&](int n) { return mesh.element(element)[n]; });
    });
    return found;
}

std::vector<ElementFace> faces_of(const Tetrahedra& mesh) {
    std::vector<ElementFace> faces;
    faces.reserve(4 * mesh.size());
    for (Index e = 0; e < mesh.size(); ++e) {
        const std::span<const Index> nodes = mesh.element(e);
        for (std::uint8_t opposite = 0; opposite < 4; ++opposite) {
            const auto [a, b, c] = face_corners(opposite);
            faces.push_back({{nodes[a], nodes[b], nodes[c]}, e, opposite, true});
            std::ranges::sort(faces.back().key);
        }
    }
    std::ranges::sort(faces, {}, [](const ElementFace& face) { return std::tie(face.key, face.element); });
    std::size_t count = 0;
    for (const ElementFace& face : faces) {
        if (count == 0 || faces[count - 1].key != face.key) {
            faces[count++] = face;
        } else {
            join(mesh, faces[count - 1], face);
        }
    }
    faces.resize(count);
    return faces;
}

const ElementFace* find_face(std::span<const ElementFace> faces, Triangle corners) {
    std::ranges::sort(corners);
    const auto found = std::ranges::lower_bound(faces, corners, {}, &ElementFace::key);
    return found != faces.end() && found->key == corners ? &*found : nullptr;
}

Tetrahedra tidied(Tetrahedra mesh) {
    validate(mesh);
    merge_repeated_elements(mesh);
    attach_sets(mesh);
    drop_unused_nodes(mesh);
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        if (volume_of(positions_of(mesh, e)) < 0) {
            turn_over(mesh, e);
        }
    }
    tidy_sets(mesh);
    tidy_ties(mesh);
    return mesh;
}

Tetrahedra with_order(Tetrahedra mesh, int order) {
    if (order == mesh.order) {
        return mesh;
    }
    return order == 2 ? raised(std::move(mesh)) : lowered(std::move(mesh));
}

Tetrahedra transformed(Tetrahedra mesh, const Affine& place) {
    std::ranges::transform(mesh.nodes, mesh.nodes.begin(), place);
    for (std::size_t e = 0; determinant(place.linear) < 0 && e < mesh.size(); ++e) {
        turn_over(mesh, e);
    }
    return mesh;
}

} // namespace pl
