#include "io/mesh/solid_index.h"

#include <algorithm>

namespace pl {

SolidIndex::SolidIndex(const Tetrahedra& mesh)
    : mesh_(&mesh), elements_of_(Lists::group(mesh.nodes.size(), mesh.elements, [&](Index place) {
          return static_cast<Index>(place / mesh.nodes_per_element());
      })) {}

bool SolidIndex::joins(std::initializer_list<Index> nodes) const {
    const Index rarest = std::ranges::min(nodes, {}, [&](Index node) { return elements_of_[node].size(); });
    return std::ranges::any_of(elements_of_[rarest], [&](Index element) {
        return std::ranges::all_of(nodes,
                                   [&](Index node) { return std::ranges::count(mesh_->element(element), node) > 0; });
    });
}

} // namespace pl
