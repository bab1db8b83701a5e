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
}

std::vector<Index> MeshEditor::elements_with(std::span<const Index> nodes) const {
    std::vector<Index> found;
    std::ranges::copy_if(around_[nodes[0]], std::back_inserter(found), [&](Index e) {
        return std::ranges::all_of(nodes.subspan(1), [&](Index node) { return has(mesh_->elements[e], node); });
    });
    return found;
}

Cavity MeshEditor::cavity_around(std::vector<Index> core) const {
    Cavity cavity{std::move(core)};
    cavity.elements = elements_with(cavity.core);
    for (const Index element : cavity.elements) {
        const Corners& corners = mesh_->elements[element];
        for (int side = 0; side < 4; ++side) {
            const Triangle face = face_of(corners, side);
            const auto shares_face = [&](Index other) {
                const Corners& nodes = mesh_->elements[other];
                return other != element && has(nodes, face[0]) && has(nodes, face[1]) && has(nodes, face[2]);
            };
            if (has(cavity.core, corners[side])) {
                cavity.kept_faces.push_back(face);
            } else if (std::ranges::none_of(cavity.elements, shares_face)) {
                add_boundary_face(cavity, face);
            }
        }
    }
    return cavity;
}

bool MeshEditor::would_repeat_edge(const Cavity& cavity, Index apex) const {
    const auto is_in_cavity = [&](Index element) { return has(cavity.elements, element); };
    for (const Triangle& wall : cavity.kept_faces) {
        for (const Index node : wall) {
            const std::vector<Index> joining = elements_with(std::array{apex, node});
            if (!joining.empty() && std::ranges::none_of(joining, is_in_cavity)) {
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
        }
    }
}

void MeshEditor::remove(Index element) {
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
