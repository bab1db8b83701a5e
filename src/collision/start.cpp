#include "collision/start.h"

#include "collision/overlap.h"
#include "pliant/base/function_ref.h"

#include <algorithm>

namespace pl::collision {
namespace {

/// How one vertex of a body is moved inward.
struct Adjustment {
    Vec3 direction; ///< A step along it takes the vertex at least that far behind each of its faces.
    double depth = 0, deepest = HUGE_VAL;
};

std::vector<Adjustment> plan_adjustments(const CollisionMeshView& mesh, std::span<const Vec3> positions,
                                         double deepest) {
    std::vector<Adjustment> adjustments(mesh.body_vertices);
    std::vector<Vec3> normals;
    for (const Face& face : std::span(mesh.faces, mesh.body_faces)) {
        const Facet facet = facet_of(positions, face.vertices);
        const double longest =
            max(length(facet.b - facet.a), max(length(facet.c - facet.b), length(facet.a - facet.c)));
        if (length(facet.area_vector()) == 0) { // As that of a sphere is.
            normals.emplace_back();
            continue;
        }
        normals.push_back(normalized(facet.area_vector()));
        for (const Index v : face.vertices) { // No face may be flipped.
            adjustments[v].deepest = min(adjustments[v].deepest, 0.5 * length(facet.area_vector()) / longest);
        }
    }
    for (int sweep = 0; sweep < 8; ++sweep) {
        for (Index f = 0; f < mesh.body_faces; ++f) {
            for (const Index v : mesh.faces[f].vertices) {
                Vec3& direction = adjustments[v].direction;
                direction -= max(1 + dot(direction, normals[f]), 0.0) * normals[f];
            }
        }
    }
    for (Adjustment& adjustment : adjustments) {
        adjustment.deepest = min(adjustment.deepest / (length(adjustment.direction) + 1e-300), deepest);
    }
    return adjustments;
}

struct Proximity {
    double distance;
    Vec3 normal;
    std::array<double, 4> weights;
};

Proximity find_proximity(const CollisionMeshView& mesh, std::span<const Vec3> positions, const Corners& corners) {
    if (corners.analytic != max_items) {
        const Pose& pose = mesh.parts[mesh.part_of(corners, 1)].now;
        const Distance found = mesh.distance_to(corners.analytic, positions[corners.vertices[0]], pose);
        return {found.value - mesh.radius_of(corners), found.normal, {1, 0, 0, 0}};
    }
    const Closest closest = closest_of(corners.in(positions.data()));
    return {closest.distance() - mesh.radius_of(corners), closest.normal(), std::to_array(closest.weights)};
}

double margin_of(const CollisionMeshView& mesh, const Corners& corners) {
    return mesh.parts[mesh.part_of(corners, 0)].margin + mesh.parts[mesh.part_of(corners, 1)].margin;
}

/// A setup's mesh at the start, and what is near what in it.
struct StartingMesh {
    StartingMesh(const Setup& setup, Scratch& scratch) : whole(setup, scratch.executor()), mesh(whole.on_host()) {
        for (const Vertex& vertex : setup.vertices) {
            positions.push_back(vertex.rest + mesh.parts[vertex.part].now.displacement(vertex.rest));
        }
        const Buffer<Vec3> there(scratch.executor(), positions);
        near = positions.empty() ? near : Tree(whole, scratch).find_pairs({there.data(), there.data()}).download();
    }

    void for_each_pair(FunctionRef<void(const Corners&)> visit) const {
        for (const auto [a, b] : near) {
            for (int n = 0; n < CollisionMeshView::pairs_of_faces; ++n) {
                const PairKey key = mesh.pair_of_faces(a, b, n);
                if (key != CollisionMeshView::no_key && !mesh.is_tied(mesh.corners(key))) {
                    visit(mesh.corners(key));
                }
            }
        }
        for (Index w = 0; w < mesh.analytic_count; ++w) {
            for (Index v = 0; v < mesh.body_vertices; ++v) {
                if (mesh.may_touch(mesh.vertices[v].part, mesh.analytic_colliders[w].part)) {
                    visit(mesh.corners(mesh.key(Kind::vertex_analytic, v, w)));
                }
            }
        }
    }

    CollisionMesh whole;
    CollisionMeshView mesh;
    std::vector<Vec3> positions;
    std::vector<FacePair> near;
};

/// Moves back the whole surface of each part that starts within its margin of something.
void open_margins(Setup& setup, Scratch& scratch) {
    const StartingMesh start(setup, scratch);
    std::vector<bool> touches(setup.parts.size());
    start.for_each_pair([&](const Corners& corners) {
        if (find_proximity(start.mesh, start.positions, corners).distance < margin_of(start.mesh, corners)) {
            touches[start.mesh.part_of(corners, 0)] = touches[start.mesh.part_of(corners, 1)] = true;
        }
    });
    for (Index v = 0; const Adjustment& adjustment : plan_adjustments(start.mesh, start.positions, HUGE_VAL)) {
        Vertex& vertex = setup.vertices[v++];
        const double margin = touches[vertex.part] ? setup.parts[vertex.part].margin : 0;
        vertex.rest += min(margin, adjustment.deepest) * adjustment.direction;
        vertex.radius -= vertex.radius > 0 ? margin : 0;
    }
}

class GapOpener {
public:
    GapOpener(const CollisionMeshView& mesh, std::vector<Vec3> positions)
        : mesh_(&mesh), given_(positions), positions_(std::move(positions)),
          adjustments_(plan_adjustments(mesh, given_, 3 * mesh.gap)) {}

    const std::vector<Vec3>& positions() const { return positions_; }
    bool touches_collider() const { return touches_collider_; }

    /// Moves vertices that touch back by the whole gap, since rounding may have put them on either side.
    void note(const Corners& corners) {
        const Proximity proximity = proximity_of(corners);
        const bool itself = mesh_->part_of(corners, 0) == mesh_->part_of(corners, 1);
        if (proximity.distance < (itself ? 0.01 : 4) * mesh_->gap + margin_of(*mesh_, corners)) {
            near_.push_back(corners);
            const Index last_part = max(mesh_->part_of(corners, 0), mesh_->part_of(corners, 1));
            touches_collider_ = touches_collider_ || (last_part >= mesh_->bodies &&
                                                      proximity.distance < mesh_->gap + margin_of(*mesh_, corners));
            for_each_mover(corners, proximity, [&](Index v, double /*weight*/) {
                const bool touches = proximity.distance < mesh_->gap;
                adjustments_[v].depth = touches ? min(mesh_->gap, adjustments_[v].deepest) : adjustments_[v].depth;
            });
        }
    }

    void move() {
        for (Index v = 0; v < adjustments_.size(); ++v) {
            positions_[v] = given_[v] + adjustments_[v].depth * adjustments_[v].direction;
        }
    }

    /// Adjusts each vertex that was moved, so that its closest pair is exactly at the gap.
    void trim(bool may_return) {
        std::vector<double> changes(adjustments_.size(), may_return ? -HUGE_VAL : 0);
        for (const Corners& corners : near_) {
            const Proximity proximity = proximity_of(corners);
            double rate = 0;
            for_each_mover(corners, proximity, [&](Index v, double weight) {
                rate += adjustments_[v].depth > 0 ? weight * dot(adjustments_[v].direction, proximity.normal) : 0;
            });
            for_each_mover(corners, proximity, [&](Index v, double /*weight*/) {
                changes[v] = rate > 0.1 ? max(changes[v], (mesh_->gap - proximity.distance) / rate) : changes[v];
            });
        }
        for (Index v = 0; v < adjustments_.size(); ++v) {
            if (Adjustment& adjustment = adjustments_[v]; adjustment.depth > 0 && std::isfinite(changes[v])) {
                adjustment.depth = min(max(adjustment.depth + changes[v], 1e-9 * adjustment.depth), adjustment.deepest);
            }
        }
        move();
    }

private:
    Proximity proximity_of(const Corners& corners) const { return find_proximity(*mesh_, positions_, corners); }

    template <class Visit>
    void for_each_mover(const Corners& corners, const Proximity& proximity, const Visit& visit) const {
        for (int k = 0; k < 4; ++k) {
            if (corners.vertices[k] < adjustments_.size() && abs(proximity.weights[k]) > 1e-9) {
                visit(corners.vertices[k], proximity.weights[k]);
            }
        }
    }

    const CollisionMeshView* mesh_;
    std::vector<Vec3> given_, positions_;
    std::vector<Adjustment> adjustments_;
    std::vector<Corners> near_;
    bool touches_collider_ = false;
};

InitialOverlaps open_to_gap(Setup& setup, Scratch& scratch) {
    const StartingMesh starting(setup, scratch);
    const CollisionMeshView& mesh = starting.mesh;
    const std::vector<FacePair>& near = starting.near;
    GapOpener opener(mesh, starting.positions);
    starting.for_each_pair([&](const Corners& corners) { opener.note(corners); });
    opener.move();
    InitialOverlaps start = find_overlaps(setup, mesh, opener.positions(), near);
    start.touches_collider = opener.touches_collider();
    std::vector<Vec3> positions = opener.positions();
    for (int iteration = 0; iteration < 8; ++iteration) {
        opener.trim(iteration < 2);
    }
    if (!start.overlap && opener.positions() != positions) { // Trimming must not bring an overlap back.
        const InitialOverlaps trimmed = find_overlaps(setup, mesh, opener.positions(), near);
        positions = trimmed.overlap || trimmed.self_intersections.size() > start.self_intersections.size()
                        ? positions
                        : opener.positions();
    }
    for (Index v = 0; v < mesh.body_vertices; ++v) {
        setup.vertices[v].rest = positions[v];
    }
    for (const Overlap& self_intersection : start.self_intersections) {
        setup.parts[self_intersection.body].self_contact = false;
    }
    return start;
}

} // namespace

InitialOverlaps open_initial_gaps(Setup& setup, Scratch& scratch) {
    std::vector<Overlap> ignored;
    if (std::ranges::any_of(setup.parts, [](const PartSetup& part) { return part.margin > 0; })) {
        open_margins(setup, scratch);
    }
    if (std::ranges::any_of(setup.parts, [](const PartSetup& part) { return part.assembly != 0; })) {
        const StartingMesh starting(setup, scratch);
        ignored = find_overlaps(setup, starting.mesh, starting.positions, starting.near).ignored;
        for (const Overlap& overlap : ignored) {
            setup.rules.insert(setup.rules.begin(), {key_of_parts(overlap.body, overlap.other)});
        }
    }
    const auto try_gap = [&](double gap) {
        Setup opened = setup;
        opened.gap = opened.first_gap = gap;
        InitialOverlaps start = open_to_gap(opened, scratch);
        opened.gap = max(setup.gap, gap);
        return std::pair{std::move(opened), std::move(start)};
    };
    auto [opened, start] = try_gap(setup.first_gap);
    if (setup.first_gap < setup.gap && (start.overlap || !start.self_intersections.empty())) {
        // The least gap that does as well as the widest is found by bisection.
        double too_narrow = setup.first_gap;
        auto best = try_gap(start.overlap ? max(setup.gap, setup.faceting) : setup.gap);
        const std::size_t tangled = best.second.self_intersections.size();
        const bool widest_helps = start.overlap || tangled < start.self_intersections.size();
        while (widest_helps && !best.second.overlap && best.first.first_gap > 2 * too_narrow) {
            auto tried = try_gap(sqrt(too_narrow * best.first.first_gap));
            if (tried.second.overlap || tried.second.self_intersections.size() > tangled) {
                too_narrow = tried.first.first_gap;
            } else {
                best = std::move(tried);
            }
        }
        if (widest_helps) {
            std::tie(opened, start) = std::move(best);
        }
    }
    setup = std::move(opened);
    start.ignored = std::move(ignored);
    return start;
}

} // namespace pl::collision
