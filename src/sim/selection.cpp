#include "sim/selection.h"

#include "base/text.h"
#include "geometry/face_clipper.h"
#include "geometry/placed_shape.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {

const MeshSet* find_set(const Tetrahedra& mesh, const std::string& name) {
    if (const auto exact = std::ranges::find(mesh.sets, name, &MeshSet::name); exact != mesh.sets.end()) {
        return &*exact;
    }
    const auto alike = [&](const MeshSet& set) { return lower_case(set.name) == lower_case(name); };
    return std::ranges::count_if(mesh.sets, alike) == 1 ? &*std::ranges::find_if(mesh.sets, alike) : nullptr;
}

const MeshSet& set_named(const Tetrahedra& mesh, const std::string& name, const std::string& body,
                         const std::string& place) {
    if (const MeshSet* set = find_set(mesh, name)) {
        return *set;
    }
    std::vector<std::string> names(mesh.sets.size());
    std::ranges::transform(mesh.sets, names.begin(), &MeshSet::name);
    throw InputError(place,
                     fmt::format("the mesh of body {} has no set {}; {}", quote(body), quote(name),
                                 names.empty() ? "it has no sets at all, so name some in it, or select by \"shape\""
                                               : suggest(name, names)));
}

Selector::Selector(const Tetrahedra& mesh, std::string body)
    : mesh_(&mesh), body_(std::move(body)), faces_(faces_of(mesh)), surface_(mesh, faces_) {
    const Bounds bounds = bounds_of(mesh);
    tolerance_ = 1e-6 * length(bounds.size());
    for (const ElementFace& face : faces_) {
        tolerance_ = min(tolerance_, 0.01 * length(mesh.nodes[face.key[1]] - mesh.nodes[face.key[0]]));
    }
    tolerance_ += 1e-14 * max_norm(bounds.center());
}

Selector::Selector(const Tetrahedra& mesh, std::span<const Triangle> triangles, std::string body)
    : mesh_(&mesh), body_(std::move(body)), surface_(mesh, triangles),
      tolerance_(1e-6 * length(bounds_of(mesh).size()) + 1e-14 * max_norm(bounds_of(mesh).center())) {}

std::vector<Index> Selector::nodes_of(const MeshSet& set) const {
    std::vector<Index> found = set.nodes;
    for (const Triangle& corners : set.faces) {
        std::copy_n(find_face(faces_, corners)->nodes(*mesh_).begin(), 3 * mesh_->order, std::back_inserter(found));
    }
    if (found.empty()) {
        for (const Index element : set.elements) {
            std::ranges::copy(mesh_->element(element), std::back_inserter(found));
        }
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

std::vector<Index> Selector::nodes_in(const Shape& shape) const {
    const std::unique_ptr<Executor> host = make_executor(Device::cpu(1));
    const PlacedShape placed(*host, thickened(shape, tolerance_));
    std::vector<Index> found;
    for (Index node = 0; node < mesh_->nodes.size(); ++node) {
        if (placed.solid().distance(mesh_->nodes[node], 2 * tolerance_).value <= tolerance_) {
            found.push_back(node);
        }
    }
    return found;
}

std::vector<Index> Selector::nodes(const Selection& selection, const std::string& place) const {
    const Set* set = std::get_if<Set>(&selection);
    std::vector<Index> found = set != nullptr ? nodes_of(set_named(*mesh_, set->name, body_, place + ".set"))
                                              : nodes_in(std::get<Shape>(selection));
    if (found.empty() && set != nullptr) {
        throw InputError(place,
                         fmt::format("the set {} has no node of any tetrahedron; choose another", quote(set->name)));
    }
    if (found.empty()) {
        const Bounds bounds = bounds_of(*mesh_);
        throw InputError(
            place, fmt::format("the shape holds no node of body {}, which reaches from {} to {}; move or enlarge it",
                               quote(body_), format_point(bounds.min), format_point(bounds.max)));
    }
    return found;
}

} // namespace pl
