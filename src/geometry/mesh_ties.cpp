#include "geometry/mesh_ties.h"

#include "base/text.h"
#include "geometry/tet_topology.h"
#include "pliant/error.h"

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

namespace pl {
namespace {

/// Those whose corners are all among the nodes. Both lists are in order.
std::vector<Triangle> faces_covered(std::span<const ElementFace> faces, std::span<const Index> nodes) {
    const auto is_listed = [&](Index node) { return std::ranges::binary_search(nodes, node); };
    std::vector<Triangle> covered;
    for (const Index node : nodes) {
        for (const ElementFace& face :
             std::ranges::equal_range(faces, node, {}, [](const ElementFace& own) { return own.key[0]; })) {
            if (std::ranges::all_of(face.key, is_listed)) {
                covered.push_back(face.key);
            }
        }
    }
    return covered;
}

} // namespace

void tidy_ties(Tetrahedra& mesh) {
    if (mesh.ties.empty()) {
        return;
    }
    std::vector<ElementFace> outer = faces_of(mesh);
    std::erase_if(outer, [](const ElementFace& face) { return !face.outer; });
    std::map<std::string, MeshSet*> sets;
    for (MeshSet& set : mesh.sets) {
        sets[set.name] = &set;
    }
    std::map<std::string, bool> is_surface;
    const auto has_outer_faces = [&](const MeshTie& tie, const std::string& name) {
        if (!sets.contains(name)) {
            throw InputError("tie " + quote(tie.name), fmt::format("the mesh has no set {}", quote(name)));
        }
        const auto [known, fresh] = is_surface.try_emplace(name);
        if (MeshSet& set = *sets[name]; fresh) {
            set.has_faces_for_tie = set.has_faces_for_tie || set.faces.empty();
            set.faces = set.faces.empty() ? faces_covered(outer, set.nodes) : set.faces;
            known->second = std::ranges::any_of(set.faces, [&](const Triangle& f) { return find_face(outer, f); });
        }
        return known->second;
    };
    std::vector<std::string> losses;
    for (MeshTie& tie : std::exchange(mesh.ties, {})) {
        if (tie.tolerance && !(*tie.tolerance > 0 && *tie.tolerance < 1e30)) {
            throw InputError("tie " + quote(tie.name), "its tolerance must be positive and below 1e30");
        }
        const bool has_secondary = has_outer_faces(tie, tie.secondary), has_main = has_outer_faces(tie, tie.main);
        if (has_secondary && has_main) {
            mesh.ties.push_back(std::move(tie));
        } else {
            losses.push_back(fmt::format("{} (set {})", quote(tie.name), quote(has_main ? tie.secondary : tie.main)));
        }
    }
    if (!losses.empty()) {
        mesh.warnings.push_back(fmt::format("ties whose surface covers no outer face of a tetrahedron are left out, so "
                                            "what they join is free: {}; tie faces of solids",
                                            fmt::join(losses, ", ")));
    }
}

void drop_ties(Tetrahedra& mesh) {
    mesh.ties.clear();
    mesh.tie_error.clear();
    for (MeshSet& set : mesh.sets) {
        if (std::exchange(set.has_faces_for_tie, false)) {
            set.faces.clear();
        }
    }
    mesh.warnings.emplace_back("*TIE is left out, as the earlier release left it out, so what it joins is free; to "
                               "start afresh with the ties, leave out --resume");
}

std::size_t count_tied_pieces(const Tetrahedra& mesh) {
    const std::vector<Index> pieces = pieces_of(mesh);
    const std::size_t count = std::ranges::max(pieces) + 1;
    boost::disjoint_sets_with_storage<> joined(count);
    for (const MeshTie& tie : mesh.ties) {
        std::optional<Index> first;
        for (const std::string& name : {tie.secondary, tie.main}) {
            for (const Triangle& face : std::ranges::find(mesh.sets, name, &MeshSet::name)->faces) {
                first = first.value_or(pieces[face[0]]);
                joined.union_set(*first, pieces[face[0]]);
            }
        }
    }
    std::size_t groups = 0;
    for (std::size_t piece = 0; piece < count; ++piece) {
        groups += joined.find_set(piece) == piece ? 1 : 0;
    }
    return groups;
}

} // namespace pl
