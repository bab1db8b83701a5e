#include "geometry/meshing/improve.h"

#include "geometry/meshing/cone.h"

#include <utility>

namespace pl {
namespace {

constexpr int max_passes = 14;
constexpr double min_gain = 2e-3;

// The worse an element is, the more operations are allowed on it. The more intrusive ones start in later passes.
constexpr double good = 0.45; ///< The sine of 27°. Below it, edges are flipped and nodes moved.
constexpr double poor = 0.35; ///< Of 20°. Nodes are added and removed too.
constexpr double bad = 0.26;  ///< Of 15°. Fine details of the surface are given up too.
constexpr int first_pass_for_poor = 2, first_pass_for_bad = 6;

constexpr double fine_detail = 0.3; ///< An edge that is shorter than this is a fine detail.
constexpr double relaxed_deviation = 2;

class Improver {
public:
    Improver(WorkingMesh& mesh, const TargetSurface& target) : mesh_(&mesh), target_(&target), editor_(mesh) {}

    void run(int order) {
        for (Index node = 0; node < mesh_->nodes.size(); ++node) {
            project_if_on_boundary(node);
        }
        const auto is_interior = [&](Index node) { return mesh_->kinds[node] == NodeKind::interior; };
        for (Index e = 0; e < mesh_->elements.size(); ++e) {
            if (std::ranges::none_of(mesh_->elements[e], is_interior) && is_flap(e)) {
                editor_.remove(e);
            }
        }
        std::size_t last_began = 0;
        for (int pass = 0; pass < max_passes; ++pass) {
            // An element that was not improved is tried again only with more operations, or when something near it has
            // changed.
            const double retry_below = pass == 0                     ? good
                                       : pass == first_pass_for_poor ? poor
                                       : pass == first_pass_for_bad  ? bad
                                                                     : -1;
            const std::size_t since = std::exchange(last_began, editor_.edit_count());
            const auto has_changed = [&](Index node) { return editor_.has_changed(node, since); };
            smoothed_.clear();
            for (const auto& [first_quality, element] : worst_first()) {
                if (editor_.is_alive(element) && quality(element) < good &&
                    (first_quality < retry_below || std::ranges::any_of(mesh_->elements[element], has_changed))) {
                    relaxed_ = pass >= first_pass_for_bad && quality(element) < bad;
                    improve_element(element, pass >= first_pass_for_poor);
                }
            }
        }
        for (Index e = 0, count = mesh_->elements.size(); order == 2 && e < count; ++e) {
            if (editor_.is_alive(e) && std::ranges::none_of(mesh_->elements[e], is_interior)) {
                make_room_to_curve(e);
            }
        }
        editor_.finish();
    }

private:
    double quality(Index element) const {
        const Corners& corners = mesh_->elements[element];
        return element_quality(mesh_->nodes[corners[0]], facet_of(mesh_->nodes, face_of(corners, 0)));
    }

    double quality_to_beat(const Cavity& cavity) const {
        double worst = 1;
        for (const Index element : cavity.elements) {
            worst = min(worst, quality(element));
        }
        return worst + min_gain;
    }

    std::vector<std::pair<double, Index>> worst_first() const {
        std::vector<std::pair<double, Index>> queue;
        for (Index e = 0; e < mesh_->elements.size(); ++e) {
            if (editor_.is_alive(e) && quality(e) < good) {
                queue.emplace_back(quality(e), e);
            }
        }
        std::ranges::sort(queue);
        return queue;
    }

    /// Where the surface could not be refined enough, a node that was meant for the inside may be on the boundary.
    void project_if_on_boundary(Index node) {
        if (mesh_->kinds[node] != NodeKind::interior || !target_->is_within(mesh_->nodes[node], 1)) {
            return;
        }
        if (const Cavity cavity = editor_.cavity_around({node}); !cavity.boundary_faces.empty()) {
            mesh_->kinds[node] = NodeKind::surface;
            const Apex apex = cones(cavity).best_near(mesh_->nodes[node], NodeKind::surface);
            mesh_->nodes[node] = apex.quality > 0 ? apex.point : mesh_->nodes[node];
        }
    }

    /// The nodes that all of an element's boundary faces have, and the rest.
    std::pair<std::vector<Index>, std::vector<Index>> ridge_and_base(Index element) const {
        std::vector<Index> ridge, base;
        for (int side = 0; side < 4; ++side) {
            (editor_.is_outer(element, side) ? base : ridge).push_back(mesh_->elements[element][side]);
        }
        return {ridge, base};
    }

    /// Whether the element sticks out, and its tip or ridge touches another part of the mesh.
    bool is_flap(Index element) const {
        const auto [ridge, base] = ridge_and_base(element);
        return (ridge.size() == 1 || (ridge.size() == 2 && editor_.cavity_around(base).boundary_faces.empty())) &&
               editor_.cavity_around(ridge).elements.size() > 1;
    }

    void improve_element(Index element, bool may_change_nodes) {
        const Corners corners = mesh_->elements[element];
        if (is_flap(element)) {
            editor_.remove(element);
            return;
        }
        std::vector<Cavity> cavities;
        for (int a = 0; a < 4; ++a) {
            const Triangle face = face_of(corners, a);
            cavities.push_back(editor_.cavity_around({face.begin(), face.end()}));
            for (int b = 0; b < a; ++b) {
                cavities.push_back(editor_.cavity_around({corners[a], corners[b]}));
            }
        }
        if (std::ranges::any_of(cavities, [&](const Cavity& cavity) { return reconnect(cavity); })) {
            return;
        }
        for (const Index node : corners) {
            smooth(node);
        }
        if (!may_change_nodes || quality(element) > poor ||
            std::ranges::any_of(corners, [&](Index node) { return reconnect(editor_.cavity_around({node})); })) {
            return;
        }
        for (const Cavity& cavity : cavities) {
            if (split(cavity, quality_to_beat(cavity))) {
                return;
            }
        }
    }

    /// Two boundary faces of one element would open out flat if they were curved to a smooth surface, so it is cut in
    /// two.
    void make_room_to_curve(Index element) {
        const auto [ridge, base] = ridge_and_base(element);
        if (ridge.size() != 2 || is_crease(ridge[0], ridge[1])) {
            return;
        }
        relaxed_ = false;
        if (const Cavity cavity = editor_.cavity_around(base); cavity.boundary_faces.empty()) {
            split(cavity, min(poor, quality_to_beat(cavity)));
        }
    }

    bool is_crease(Index a, Index b) const { return mesh_->creases.contains(edge_between(a, b)); }
    bool may_drop_detail(Index a, Index b) const {
        return relaxed_ && length(mesh_->nodes[a] - mesh_->nodes[b]) < fine_detail;
    }
    Cones cones(const Cavity& cavity) const { return {*mesh_, *target_, cavity}; }
    bool fits(const Cavity& cavity, const Apex& apex) const {
        return cones(cavity).fits(apex, relaxed_ ? relaxed_deviation : 1);
    }

    /// Whether a cone from this node of the outline leaves the corners and creases as they are.
    bool keeps_features(const Cavity& cavity, Index apex) const {
        const std::vector<Index>& core = cavity.core;
        if (core.size() > 1) {
            return cavity.boundary_faces.size() == 2 &&
                   (!is_crease(core[0], core[1]) || may_drop_detail(core[0], core[1]));
        }
        const NodeKind kind = mesh_->kinds[core[0]];
        return kind <= NodeKind::surface || (kind == NodeKind::crease && is_crease(core[0], apex)) ||
               (may_drop_detail(core[0], apex) && mesh_->kinds[apex] >= NodeKind::crease);
    }

    /// In ascending order.
    std::vector<Index> apexes_for(const Cavity& cavity) const {
        std::vector<Index> apexes;
        apexes.reserve(3 * cavity.kept_faces.size());
        const auto add = [&](Index node) {
            if (!has(cavity.core, node) && !has(apexes, node)) {
                apexes.push_back(node);
            }
        };
        for (std::size_t w = 0; cavity.boundary_faces.empty() && w < cavity.kept_faces.size(); ++w) {
            std::ranges::for_each(cavity.kept_faces[w], add);
        }
        for (const auto& [node, next] : cavity.rim) {
            if (keeps_features(cavity, node)) {
                add(node);
            }
        }
        std::ranges::sort(apexes);
        return apexes;
    }

    /// Flips an edge or a face, or removes a node.
    bool reconnect(const Cavity& cavity) {
        Apex best{.point = {}, .quality = quality_to_beat(cavity)};
        Cones trials = cones(cavity);
        for (const Index node : apexes_for(cavity)) {
            const Apex apex = trials.evaluate({mesh_->nodes[node], node}, best.quality);
            if (apex.quality > best.quality && !editor_.would_repeat_edge(cavity, node) && fits(cavity, apex)) {
                best = apex;
            }
        }
        if (best.node == max_items) {
            return false;
        }
        for (const auto& [node, next] : cavity.rim) {
            if (cavity.core.size() == 1 && mesh_->creases.erase(edge_between(cavity.core[0], node)) > 0 &&
                node != best.node) {
                mesh_->creases.insert(edge_between(best.node, node));
            }
        }
        editor_.refill(cavity, best.node);
        return true;
    }

    void smooth(Index node) {
        smoothed_.resize(mesh_->nodes.size());
        if (mesh_->kinds[node] == NodeKind::corner || smoothed_[node]) {
            return;
        }
        smoothed_[node] = true;
        const Cavity cavity = editor_.cavity_around({node});
        const Apex apex = cones(cavity).best_near(
            mesh_->nodes[node], cavity.boundary_faces.empty() ? NodeKind::interior : mesh_->kinds[node]);
        if (apex.quality > quality_to_beat(cavity) && fits(cavity, apex)) {
            editor_.move(cavity, apex.point);
        }
    }

    /// Puts a new node in place of an edge or a face.
    bool split(const Cavity& cavity, double needed) {
        const std::vector<Index>& core = cavity.core;
        const bool crease = core.size() == 2 && is_crease(core[0], core[1]);
        const NodeKind kind = cavity.boundary_faces.empty() ? NodeKind::interior
                              : crease                      ? NodeKind::crease
                                                            : NodeKind::surface;
        Vec3 center;
        for (const Index node : core) {
            center += mesh_->nodes[node] / static_cast<double>(core.size());
        }
        const Apex apex = cones(cavity).best_near(center, kind);
        if (!(apex.quality > needed && fits(cavity, apex))) {
            return false;
        }
        const Index node = mesh_->add_node(apex.point, kind);
        if (crease) {
            mesh_->split_crease(edge_between(core[0], core[1]), node);
        }
        editor_.refill(cavity, node);
        return true;
    }

    WorkingMesh* mesh_;
    const TargetSurface* target_;
    MeshEditor editor_;
    std::vector<bool> smoothed_; ///< In this pass.
    bool relaxed_ = false;       ///< Whether fine details may be given up for the current element.
};

} // namespace

void improve(WorkingMesh& mesh, const TargetSurface& target, int order) {
    Improver(mesh, target).run(order);
}

} // namespace pl
