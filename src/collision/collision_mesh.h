// The collision mesh: the vertices, edges and faces of all solids and colliders.
#pragma once

#include "collision/closest.h"
#include "collision/setup.h"
#include "geometry/pose.h"
#include "pliant/exec/buffer.h"

namespace pl::collision {

/// Identifies a vertex and a face, two edges, or a vertex and an analytic collider.
using PairKey = std::uint64_t;
enum class Kind { vertex_face, edge_edge, vertex_analytic };

using Edge = std::array<Index, 2>;

/// Each vertex and each edge is owned by exactly one face, so that each pair is found only once.
struct Face {
    Triangle vertices;
    Index edges[3]; ///< max_items for an edge that another face owns.
    bool owns_vertex[3];
};

struct Part {
    double friction, least_friction, mass, margin, stiffness;
    Index group, vertex_end;
    bool deforms, stick, self_contact, moves;
    Pose before, now; ///< At the start and the end of the time step.

    /// The displacement, during this time step, of the part's point that is now at `point`.
    PL_HD Vec3 carried(const Vec3& point) const {
        const Vec3 rest = now.at_rest(point);
        return moves ? now.displacement(rest) - before.displacement(rest) : Vec3{};
    }
};

/// The four vertices of a pair. Against an analytic collider they are all the same vertex.
struct Corners {
    Index vertices[4];
    int split;
    Index analytic = max_items;

    PL_HD Quad in(const Vec3* positions) const {
        return {{positions[vertices[0]], positions[vertices[1]], positions[vertices[2]], positions[vertices[3]]},
                split};
    }
};

struct CollisionMeshView {
    /// Two faces make up to six vertex-face pairs and nine edge-edge pairs.
    static constexpr int pairs_of_faces = 15;
    static constexpr PairKey no_key = ~PairKey{0};

    const Vertex* vertices;
    const Edge* edges;
    const Face* faces;
    const Part* parts;
    const AnalyticCollider* analytic_colliders;
    const PairRule* rules;     ///< In the order of their keys.
    const std::uint64_t* tied; ///< A vertex and a part in the two halves of each, ascending.
    Index rule_count, tied_count;
    Index vertex_count, edge_count, face_count, analytic_count;
    Index bodies, body_vertices, body_faces;
    Index span;   ///< The base of the digits of a PairKey: greater than any of the counts.
    double gap;   ///< The widest that any pair can have, but for margins.
    double reach; ///< The same, with them.

    PL_HD PairKey key(Kind kind, Index a, Index b) const { return (static_cast<PairKey>(kind) * span + a) * span + b; }

    PL_HD Corners corners(PairKey key) const {
        const PairKey first = key / span;
        const auto a = static_cast<Index>(first < span                ? first
                                          : first < 2 * PairKey{span} ? first - span
                                                                      : first - span - span);
        const auto b = static_cast<Index>(key - first * span);
        if (first < span) {
            return {{a, faces[b].vertices[0], faces[b].vertices[1], faces[b].vertices[2]}, 1};
        }
        return first < 2 * PairKey{span} ? Corners{{edges[a][0], edges[a][1], edges[b][0], edges[b][1]}, 2}
                                         : Corners{{a, a, a, a}, 1, b};
    }

    PL_HD Index part_of(const Corners& corners, int side) const {
        return side == 0                       ? vertices[corners.vertices[0]].part
               : corners.analytic != max_items ? analytic_colliders[corners.analytic].part
                                               : vertices[corners.vertices[3]].part;
    }

    PL_HD double radius_of(const Corners& corners, int side) const {
        return side == 1 && corners.analytic != max_items ? 0 : vertices[corners.vertices[3 * side]].radius;
    }
    PL_HD double radius_of(const Corners& corners) const { return radius_of(corners, 0) + radius_of(corners, 1); }

    /// Null if they have none.
    PL_HD const PairRule* rule_for(Index a, Index b) const {
        const Index at = first_where(rule_count, [&](Index i) { return rules[i].parts >= key_of_parts(a, b); });
        return at < rule_count && rules[at].parts == key_of_parts(a, b) ? rules + at : nullptr;
    }

    PL_HD bool may_touch(Index a, Index b) const {
        const PairRule* rule = rule_for(a, b);
        return a == b            ? parts[a].self_contact && (rule == nullptr || rule->enabled)
               : rule != nullptr ? rule->enabled
                                 : parts[a].group != parts[b].group;
    }

    PL_HD bool is_hard(Index a, Index b) const { return !parts[a].deforms && !parts[b].deforms; }
    PL_HD bool sticks(Index a, Index b) const { return a != b && parts[max(a, b)].stick && rule_for(a, b) == nullptr; }

    PL_HD bool is_tied(Index vertex, Index part) const {
        const std::uint64_t wanted = std::uint64_t{vertex} << 32 | part;
        const Index at = lower_bound(tied, tied_count, wanted);
        return at < tied_count && tied[at] == wanted;
    }

    /// Whether a vertex of either side is tied to the other side's part.
    PL_HD bool is_tied(const Corners& corners) const {
        bool found = false;
        for (int k = 0; k < 4 && tied_count > 0; ++k) {
            found = found || is_tied(corners.vertices[k], part_of(corners, k < corners.split ? 1 : 0));
        }
        return found;
    }

    /// The nth pair of two faces, or no_key if another face owns one of its primitives, or if they share a vertex.
    PL_HD PairKey pair_of_faces(Index a, Index b, int n) const {
        if (n < 6) {
            const Face &own = faces[n < 3 ? a : b], &other = faces[n < 3 ? b : a];
            const Index vertex = own.vertices[n % 3];
            // A sphere is always the vertex of its pair and, of two spheres, the first one is.
            const bool is_face = other.vertices[0] != other.vertices[1] ||
                                 (own.vertices[0] == own.vertices[1] && vertex < other.vertices[0]);
            const bool wanted = own.owns_vertex[n % 3] && is_face && vertex != other.vertices[0] &&
                                vertex != other.vertices[1] && vertex != other.vertices[2];
            return wanted ? key(Kind::vertex_face, vertex, n < 3 ? b : a) : no_key;
        }
        const Index one = faces[a].edges[n / 3 - 2], other = faces[b].edges[n % 3];
        if (one == max_items || other == max_items) {
            return no_key;
        }
        const Edge p = edges[one], q = edges[other];
        const bool joined = p[0] == q[0] || p[0] == q[1] || p[1] == q[0] || p[1] == q[1];
        return joined ? no_key : key(Kind::edge_edge, min(one, other), max(one, other));
    }

    PL_HD Distance distance_to(Index analytic, const Vec3& point, const Pose& pose) const {
        if (!parts[analytic_colliders[analytic].part].moves) {
            return analytic_colliders[analytic].solid.form_distance(point);
        }
        const Distance found = analytic_colliders[analytic].solid.form_distance(pose.at_rest(point));
        return {found.value, found.normal + pose.turn * found.normal};
    }
};

class CollisionMesh {
public:
    CollisionMesh(const Setup& setup, Executor& executor);

    void set_motion(std::size_t part, const Motion& motion) {
        motions_[part] = motion;
        parts_[part].moves = true;
    }
    std::span<const Motion> motions() const { return motions_; }
    /// Sets the colliders' poses at the end of the time step.
    void move_to(double time, double load_factor);
    /// Makes those poses the start of the next step.
    void end_step();

    const CollisionMeshView& view() const { return view_; }
    /// The same view, in host memory.
    const CollisionMeshView& on_host() const { return host_view_; }
    int key_bits() const;
    bool has_motion() const;
    bool has_sphere() const { return has_sphere_; }

private:
    void sort_rules(const Setup& setup);
    void link(std::span<const Triangle> triangles);

    std::vector<Motion> motions_;
    std::vector<Vertex> vertices_;
    std::vector<Edge> edges_;
    std::vector<Face> faces_;
    std::vector<Part> parts_;
    std::vector<AnalyticCollider> analytic_colliders_;
    std::vector<PairRule> rules_;
    std::vector<std::uint64_t> tied_;
    bool has_sphere_ = false;
    Buffer<Vertex> device_vertices_;
    Buffer<Edge> device_edges_;
    Buffer<Face> device_faces_;
    Buffer<Part> device_parts_;
    Buffer<AnalyticCollider> device_analytic_colliders_;
    Buffer<PairRule> device_rules_;
    Buffer<std::uint64_t> device_tied_;
    CollisionMeshView view_{}, host_view_{};
};

} // namespace pl::collision
