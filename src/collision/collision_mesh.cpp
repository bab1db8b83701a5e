#include "collision/collision_mesh.h"

#include <algorithm>
#include <bit>

namespace pl::collision {

CollisionMesh::CollisionMesh(const Setup& setup, Executor& executor)
    : vertices_(setup.vertices), analytic_colliders_(setup.analytic_colliders), device_vertices_(executor, vertices_),
      device_edges_(executor), device_faces_(executor), device_parts_(executor),
      device_analytic_colliders_(executor, analytic_colliders_), device_rules_(executor), device_tied_(executor) {
    const auto count = [](const auto& list) { return static_cast<Index>(list.size()); };
    double margin = 0;
    for (const PartSetup& part : setup.parts) {
        const Pose pose = Pose::of(part.motion, 0, setup.first_load_factor);
        const Index end = first_where(count(vertices_), [&](Index v) { return vertices_[v].part > count(parts_); });
        parts_.push_back({part.friction, part.least_friction, part.mass, part.margin, part.stiffness, part.group, end,
                          part.size > 0, part.stick, part.self_contact, ever_moves(part.motion), pose, pose});
        motions_.push_back(part.motion);
        margin = max(margin, part.margin);
    }
    has_sphere_ = std::ranges::any_of(vertices_, [](const Vertex& vertex) { return vertex.radius > 0; });
    sort_rules(setup);
    link(setup.triangles);
    device_edges_.upload(edges_);
    device_faces_.upload(faces_);
    device_parts_.upload(parts_);

    const Index body_vertices =
        first_where(count(vertices_), [&](Index v) { return vertices_[v].part >= setup.bodies; });
    host_view_ = {.vertices = vertices_.data(),
                  .edges = edges_.data(),
                  .faces = faces_.data(),
                  .parts = parts_.data(),
                  .analytic_colliders = analytic_colliders_.data(),
                  .rules = rules_.data(),
                  .tied = tied_.data(),
                  .rule_count = count(rules_),
                  .tied_count = count(tied_),
                  .vertex_count = count(vertices_),
                  .edge_count = count(edges_),
                  .face_count = count(faces_),
                  .analytic_count = count(analytic_colliders_),
                  .bodies = setup.bodies,
                  .body_vertices = body_vertices,
                  .body_faces =
                      first_where(count(faces_), [&](Index f) { return faces_[f].vertices[0] >= body_vertices; }),
                  .span = std::max({count(vertices_), count(edges_), count(faces_), count(analytic_colliders_)}) + 1,
                  .gap = setup.gap,
                  .reach = setup.gap + 2 * margin};
    view_ = host_view_;
    view_.vertices = device_vertices_.data();
    view_.edges = device_edges_.data();
    view_.faces = device_faces_.data();
    view_.parts = device_parts_.data();
    view_.analytic_colliders = device_analytic_colliders_.data();
    view_.rules = device_rules_.data();
    view_.tied = device_tied_.data();
}

void CollisionMesh::sort_rules(const Setup& setup) {
    rules_ = setup.rules;
    std::ranges::stable_sort(rules_, {}, &PairRule::parts);
    device_rules_.upload(rules_);
    for (const auto& [vertex, part] : setup.tied) {
        tied_.push_back(std::uint64_t{vertex} << 32 | part);
    }
    std::ranges::sort(tied_);
    device_tied_.upload(tied_);
}

void CollisionMesh::link(std::span<const Triangle> triangles) {
    std::vector<bool> owned(vertices_.size());
    std::vector<std::pair<Edge, Index>> sides;
    for (const Triangle& triangle : triangles) {
        Face face{triangle, {max_items, max_items, max_items}, {}};
        for (Index k = 0; k < 3; ++k) {
            const Index from = triangle[k], to = triangle[(k + 1) % 3];
            face.owns_vertex[k] = !owned[from];
            owned[from] = true;
            if (from != to) {
                sides.emplace_back(Edge{min(from, to), max(from, to)}, 3 * faces_.size() + k);
            }
        }
        faces_.push_back(face);
    }
    std::ranges::sort(sides);
    for (const auto& [edge, side] : sides) {
        if (edges_.empty() || edges_.back() != edge) {
            faces_[side / 3].edges[side % 3] = static_cast<Index>(edges_.size());
            edges_.push_back(edge);
        }
    }
}

void CollisionMesh::move_to(double time, double load_factor) {
    for (std::size_t p = 0; p < parts_.size(); ++p) {
        parts_[p].now = parts_[p].moves ? Pose::of(motions_[p], time, load_factor) : parts_[p].now;
    }
    if (has_motion()) {
        device_parts_.upload(parts_);
    }
}

void CollisionMesh::end_step() {
    for (Part& part : parts_) {
        part.before = part.now;
    }
}

bool CollisionMesh::has_motion() const {
    return std::ranges::any_of(parts_, &Part::moves);
}

int CollisionMesh::key_bits() const {
    return static_cast<int>(std::bit_width(3 * PairKey{view_.span} * view_.span));
}

} // namespace pl::collision
