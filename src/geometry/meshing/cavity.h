// Local changes to a mesh. Each takes out the elements around a node, an edge or a face, and fills the hole with a cone
// from one node. That covers flips, collapses, splits and moves alike.
#pragma once

#include "geometry/meshing/working_mesh.h"

#include <algorithm>

namespace pl {

struct Cavity {
    std::vector<Index> core; ///< The nodes that all of its elements have.
    std::vector<Index> elements{};
    std::vector<Triangle> kept_faces{};     ///< The faces that stay, anticlockwise from outside the cavity.
    std::vector<Triangle> boundary_faces{}; ///< The boundary faces that go, anticlockwise from outside the mesh.
    std::vector<Edge> rim{};                ///< The outline of those, anticlockwise too, and so not ascending.
};

/// A mesh, and the elements around each of its nodes. Elements that are taken out stay in it until `finish`.
class MeshEditor {
public:
    explicit MeshEditor(WorkingMesh& mesh);

    bool is_alive(Index element) const { return mesh_->elements[element][0] != max_items; }
    /// Whether the face opposite a corner is on the boundary.
    bool is_outer(Index element, int side) const { return is_outer_[element][side]; }
    Cavity cavity_around(std::vector<Index> core) const;

    /// Whether a cone from this node of the cavity would repeat an edge that the mesh has elsewhere.
    bool would_repeat_edge(const Cavity& cavity, Index apex) const;
    /// Joins `apex` to the kept faces that do not have it.
    void refill(const Cavity& cavity, Index apex);
    void remove(Index element);
    /// Moves the node that is the core of the cavity.
    void move(const Cavity& cavity, const Vec3& point);

    /// Whether the elements around a node have changed since `edit_count` had this value.
    bool has_changed(Index node, std::size_t since) const { return changed_at_[node] > since; }
    std::size_t edit_count() const { return edit_count_; }

    void finish();

private:
    std::vector<Index> elements_with(std::span<const Index> nodes) const;
    template <class Visit>
    void for_each_across(Index element, int side, const Visit& visit) const;
    void find_outer_faces(Index element);

    WorkingMesh* mesh_;
    std::vector<std::array<bool, 4>> is_outer_;
    std::vector<std::vector<Index>> around_;
    std::vector<std::size_t> changed_at_;
    std::size_t edit_count_ = 0;
};

/// These two do not branch, since their answers cannot be predicted.
inline bool has(const Triangle& nodes, Index node) {
    return (int{nodes[0] == node} | int{nodes[1] == node} | int{nodes[2] == node}) != 0;
}

inline bool has(const Corners& nodes, Index node) {
    return (int{nodes[0] == node} | int{nodes[1] == node} | int{nodes[2] == node} | int{nodes[3] == node}) != 0;
}

template <class Nodes>
bool has(const Nodes& nodes, Index node) {
    return std::ranges::find(nodes, node) != nodes.end();
}

} // namespace pl
