#include "geometry/meshing/cavity.h"

namespace pl {
namespace {

void add_boundary_face(Cavity& cavity, const Triangle& face) {
    cavity.boundary_faces.push_back(face);
    for (int c = 0; c < 3; ++c) {
        if (has(cavity.core, face[c])) {
            cavity.rim.emplace_back(face[(c + 1) % 3], face[(c + 2) % 3]);
        }
    }
}

} // namespace

MeshEditor::MeshEditor(WorkingMesh& mesh) : mesh_(&mesh), around_(mesh.nodes.size()), changed_at_(mesh.nodes.size()) {
    for (Index e = 0; e < mesh.elements.size(); ++e) {
        for (const Index node : mesh.elements[e]) {
            around_[node].push_back(e);
        }
    }
    is_outer_.resize(mesh.elements.size());
    for (Index e = 0; e < mesh.elements.size(); ++e) {
        find_outer_faces(e);
    }
}

/// Calls visit(other, side) for each other element that has the face opposite a corner, with its own side there.
template <class Visit>
void MeshEditor::for_each_across(Index element, int side, const Visit& visit) const {
    const Triangle face = face_of(mesh_->elements[element], side);
    for (const Index other : around_[face[0]]) {
        const Corners& corners = mesh_->elements[other];
        if (int{has(corners, face[1])} + int{has(corners, face[2])} == 2 && other != element) {
            visit(other, std::ranges::find_if(corners, [&](Index n) { return !has(face, n); }) - corners.begin());
        }
    }
}

void MeshEditor::find_outer_faces(Index element) {
    for (int side = 0; side < 4; ++side) {
        is_outer_[element][side] = true;
        for_each_across(element, side, [&](Index other, std::ptrdiff_t other_side) {
            is_outer_[element][side] = is_outer_[other][other_side] = false;
        });
    }
}

std::vector<Index> MeshEditor::elements_with(std::span<const Index> nodes) const {
    std::vector<Index> found = around_[nodes[0]];
    for (const Index node : nodes.subspan(1)) {
        std::size_t kept = 0;
        for (const Index element : found) {
            found[kept] = element;
            kept += has(mesh_->elements[element], node) ? 1 : 0;
        }
        found.resize(kept);
    }
    return found;
}

Cavity MeshEditor::cavity_around(std::vector<Index> core) const {
    Cavity cavity{std::move(core)};
    cavity.elements = elements_with(cavity.core);
    cavity.kept_faces.reserve(cavity.elements.size() * cavity.core.size());
    for (const Index element : cavity.elements) {
        const Corners& corners = mesh_->elements[element];
        for (int side = 0; side < 4; ++side) {
            if (has(cavity.core, corners[side])) {
                cavity.kept_faces.push_back(face_of(corners, side));
            } else if (is_outer_[element][side]) {
                add_boundary_face(cavity, face_of(corners, side));
            }
        }
    }
    return cavity;
}

bool MeshEditor::would_repeat_edge(const Cavity& cavity, Index apex) const {
    for (const Triangle& wall : cavity.kept_faces) {
        for (const Index node : wall) {
            const auto joins = [&](Index element) { return has(mesh_->elements[element], node); };
            const auto joins_within = [&](Index element) {
                return joins(element) && has(mesh_->elements[element], apex);
            };
            if (std::ranges::none_of(cavity.elements, joins_within) && std::ranges::any_of(around_[apex], joins)) {
                return true;
            }
        }
    }
    // An edge of the new boundary faces must not be on the boundary already, unless it was in this cavity.
    return std::ranges::any_of(cavity.rim, [&](const Edge& edge) {
        const auto is_on = [&](const Triangle& face) { return has(face, apex) && has(face, edge.first); };
        return edge.first != apex && std::ranges::none_of(cavity.boundary_faces, is_on) &&
               !cavity_around({apex, edge.first}).boundary_faces.empty();
    });
}

void MeshEditor::refill(const Cavity& cavity, Index apex) {
    around_.resize(mesh_->nodes.size());
    changed_at_.resize(mesh_->nodes.size(), ++edit_count_);
    for (const Index element : cavity.elements) {
        remove(element);
    }
    for (const Triangle& wall : cavity.kept_faces) {
        if (!has(wall, apex)) {
            for (const Index node : mesh_->elements.emplace_back(Corners{apex, wall[0], wall[1], wall[2]})) {
                around_[node].push_back(static_cast<Index>(mesh_->elements.size() - 1));
            }
            is_outer_.emplace_back();
            find_outer_faces(static_cast<Index>(mesh_->elements.size() - 1));
        }
    }
}

void MeshEditor::remove(Index element) {
    for (int side = 0; side < 4; ++side) {
        for_each_across(element, side,
                        [&](Index other, std::ptrdiff_t other_side) { is_outer_[other][other_side] = true; });
    }
    for (Index& node : mesh_->elements[element]) {
        std::erase(around_[node], element);
        changed_at_[node] = ++edit_count_;
        node = max_items;
    }
}

void MeshEditor::move(const Cavity& cavity, const Vec3& point) {
    mesh_->nodes[cavity.core[0]] = point;
    for (const Index element : cavity.elements) {
        for (const Index node : mesh_->elements[element]) {
            changed_at_[node] = ++edit_count_;
        }
    }
}

void MeshEditor::finish() {
    std::erase_if(mesh_->elements, [](const Corners& corners) { return corners[0] == max_items; });
}

} // namespace pl
