#include "geometry/meshing/refine.h"

#include "geometry/meshing/node_sampler.h"

#include <algorithm>
#include <utility>

namespace pl {
namespace {

constexpr int max_rounds = 16;

/// The most that the radius around a face or an element may be, against its shortest edge.
constexpr double face_ratio = 1.6, element_ratio = 2;

Vec3 circumcenter(const Facet& face) {
    const Vec3 u = face.b - face.a, v = face.c - face.a, normal = cross(u, v);
    return face.a + cross(dot(u, u) * v - dot(v, v) * u, normal) / (2 * dot(normal, normal));
}

double shortest_side(const Facet& face) {
    return std::min({length(face.b - face.a), length(face.c - face.b), length(face.a - face.c)});
}

class DelaunayRefiner {
public:
    explicit DelaunayRefiner(const TargetSurface& target)
        : target_(&target), sampler_(target), delaunay_(target.bounds()) {}

    WorkingMesh run() {
        for (int round = 0; triangulate() && round < max_rounds; ++round) {
            restore_creases();
            for (const Delaunay::Cell& cell : delaunay_.cells()) {
                for (int side = 0; is_kept(cell) && side < 4; ++side) {
                    if (!is_kept(delaunay_.cells()[cell.across[side]])) {
                        refine_face(face_of(cell.corners, side));
                    }
                }
            }
            // Nodes inside wait until the surface is done, or they would get in its way.
            if (mesh().nodes.size() == triangulated_ || round >= max_rounds / 2) {
                std::ranges::for_each(kept_elements(), [&](const Corners& corners) { refine_element(corners); });
            }
        }
        mesh().elements = kept_elements();
        return std::move(mesh());
    }

private:
    WorkingMesh& mesh() { return sampler_.mesh(); }
    static bool is_kept(const Delaunay::Cell& cell) { return cell.alive && cell.inside.value_or(false); }

    std::vector<Corners> kept_elements() {
        std::vector<Corners> kept;
        for (const Delaunay::Cell& cell : delaunay_.cells()) {
            if (is_kept(cell)) {
                kept.push_back(cell.corners);
            }
        }
        return kept;
    }

    /// Returns whether there were new nodes.
    bool triangulate() {
        delaunay_.extend(mesh().nodes);
        for (Delaunay::Cell& cell : delaunay_.cells()) {
            if (cell.alive && !cell.inside.has_value()) {
                cell.inside = is_inside(cell.corners);
            }
        }
        return std::exchange(triangulated_, mesh().nodes.size()) < mesh().nodes.size();
    }

    bool is_inside(const Corners& corners) {
        Vec3 sum;
        bool deep = true;
        for (const Index node : corners) {
            if (node >= Delaunay::far) {
                return false;
            }
            sum += mesh().nodes[node];
            deep = deep && mesh().kinds[node] == NodeKind::interior;
        }
        return deep || target_->contains(sum / 4);
    }

    /// Halves the crease edges that no cell has, and notes where the rest are.
    void restore_creases() {
        std::set<Edge> missing = mesh().creases;
        const auto on_crease = [&](Index node) {
            return node < Delaunay::far && mesh().kinds[node] >= NodeKind::crease;
        };
        for (const Delaunay::Cell& cell : delaunay_.cells()) {
            for (const Index a : cell.corners) {
                for (const Index b : cell.corners) {
                    if (cell.alive && a < b && on_crease(a) && on_crease(b)) {
                        missing.erase({a, b});
                    }
                }
            }
        }
        creases_.assign(mesh().creases.begin(), mesh().creases.end());
        crease_middles_ = {};
        for (Index c = 0; c < creases_.size(); ++c) {
            crease_middles_.add(mesh().middle_of(creases_[c]), c);
        }
        std::ranges::for_each(missing, [&](const Edge& edge) { halve(edge); });
    }

    /// Returns whether the edge is gone.
    bool halve(const Edge& edge) {
        const auto [node, added] =
            sampler_.add(target_->project(mesh().middle_of(edge), NodeKind::crease), NodeKind::crease, 0);
        if (added) {
            mesh().split_crease(edge, node);
        }
        return !mesh().creases.contains(edge);
    }

    /// A node inside the sphere around a crease edge could break it, so that edge is halved instead (Ruppert 1995).
    bool add(const Vec3& near, NodeKind kind, double gap) {
        const Vec3 point = target_->project(near, kind);
        const Index encroached = crease_middles_.find(point, 0.5, [&](Index c, double distance) {
            return 2 * distance < length(mesh().nodes[creases_[c].first] - mesh().nodes[creases_[c].second]);
        });
        if (encroached != max_items) {
            return halve(creases_[encroached]);
        }
        return sampler_.add(point, kind, gap, kind == NodeKind::surface ? target_->normal_near(point) : Vec3{}).second;
    }

    void refine_face(const Triangle& nodes) {
        if (passed_.contains(nodes)) {
            return;
        }
        const Facet face = facet_of(mesh().nodes, nodes);
        const bool deviates =
            std::ranges::any_of(nodes, [&](Index n) { return mesh().kinds[n] == NodeKind::interior; }) ||
            !target_->is_close(face, 1);
        const Vec3 center = circumcenter(face);
        const double radius = length(center - face.a);
        if (!deviates && radius < face_ratio * shortest_side(face)) {
            passed_.insert(nodes);
            return;
        }
        if (!(radius < 2 && add(center, NodeKind::surface, 0.6 * radius)) && deviates) {
            add(face.center(), NodeKind::surface, 0.4 * shortest_side(face));
        }
    }

    void refine_element(const Corners& corners) {
        const Facet base = facet_of(mesh().nodes, face_of(corners, 0));
        const Vec3 apex = mesh().nodes[corners[0]];
        const Mat3 edges{base.a - apex, base.b - apex, base.c - apex};
        const Vec3 squares{dot(edges.x, edges.x), dot(edges.y, edges.y), dot(edges.z, edges.z)};
        const Vec3 center = apex + 0.5 * (inverse(edges) * squares);
        const double radius = length(center - apex), gap = 0.6 * radius;
        const double shortest = min(shortest_side(base), sqrt(std::min({squares.x, squares.y, squares.z})));
        if (radius > element_ratio * shortest && radius < 2 && !target_->is_within(center, gap) &&
            target_->contains(center)) {
            add(center, NodeKind::interior, gap);
        }
    }

    const TargetSurface* target_;
    NodeSampler sampler_;
    Delaunay delaunay_;
    std::size_t triangulated_ = 0;
    std::vector<Edge> creases_; ///< As they were when the round began.
    PointGrid crease_middles_;
    std::set<Triangle> passed_; ///< Outer faces that need not be measured again.
};

} // namespace

WorkingMesh refine_delaunay(const TargetSurface& target) {
    return DelaunayRefiner(target).run();
}

} // namespace pl
