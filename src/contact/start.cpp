#include "contact/start.h"

#include "contact/overlap.h"

namespace pl::contact {
namespace {

/// How one vertex of a body is moved inward.
struct Adjustment {
    Vec3 direction; ///< A step along it takes the vertex at least that far behind each of its faces.
    double depth = 0, deepest = HUGE_VAL;
};

std::vector<Adjustment> plan_adjustments(const CollisionMeshView& mesh, std::span<const Vec3> positions) {
    std::vector<Adjustment> adjustments(mesh.body_vertices);
    std::vector<Vec3> normals;
    for (const Face& face : std::span(mesh.faces, mesh.body_faces)) {
        const Facet facet = facet_of(positions, face.vertices);
        const double longest =
            max(length(facet.b - facet.a), max(length(facet.c - facet.b), length(facet.a - facet.c)));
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
        adjustment.deepest = min(adjustment.deepest / length(adjustment.direction), 3 * mesh.gap);
    }
    return adjustments;
}

class GapOpener {
public:
    GapOpener(const CollisionMeshView& mesh, std::vector<Vec3> positions)
        : mesh_(&mesh), given_(positions), positions_(std::move(positions)),
          adjustments_(plan_adjustments(mesh, given_)) {}

    const std::vector<Vec3>& positions() const { return positions_; }
    bool touches_collider() const { return touches_collider_; }

    /// Moves vertices that touch back by the whole gap, since rounding may have put them on either side.
    void note(PairKey key) {
        const Corners corners = mesh_->corners(key);
        const Proximity proximity = proximity_of(corners);
        const bool itself = mesh_->part_of(corners, 0) == mesh_->part_of(corners, 1);
        if (proximity.distance < (itself ? 0.01 : 4) * mesh_->gap) {
            near_.push_back(corners);
            const Index last_part = max(mesh_->part_of(corners, 0), mesh_->part_of(corners, 1));
            touches_collider_ = touches_collider_ || (last_part >= mesh_->bodies && proximity.distance < mesh_->gap);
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
    struct Proximity {
        double distance;
        Vec3 normal;
        std::array<double, 4> weights;
    };

    Proximity proximity_of(const Corners& corners) const {
        if (corners.analytic != max_items) {
            const Pose& pose = mesh_->parts[mesh_->part_of(corners, 1)].now;
            const Distance found = mesh_->distance_to(corners.analytic, positions_[corners.vertices[0]], pose);
            return {found.value, found.normal, {1, 0, 0, 0}};
        }
        const Closest closest = closest_of(corners.in(positions_.data()));
        return {closest.distance() - mesh_->radius_of(corners), closest.normal(), std::to_array(closest.weights)};
    }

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
    const CollisionMesh whole(setup, scratch.executor());
    const CollisionMeshView& mesh = whole.on_host();
    std::vector<Vec3> positions;
    positions.reserve(setup.vertices.size());
    for (const Vertex& vertex : setup.vertices) {
        positions.push_back(vertex.rest + mesh.parts[vertex.part].now.displacement(vertex.rest));
    }
    const Buffer<Vec3> there(scratch.executor(), positions);
    const std::vector<FacePair> near = Tree(whole, scratch).find_pairs({there.data(), there.data()}).download();

    GapOpener opener(mesh, positions);
    for (const auto [a, b] : near) {
        for (int n = 0; n < CollisionMeshView::pairs_of_faces; ++n) {
            if (const PairKey key = mesh.pair_of_faces(a, b, n); key != CollisionMeshView::no_key) {
                opener.note(key);
            }
        }
    }
    for (Index w = 0; w < mesh.analytic_count; ++w) {
        for (Index v = 0; v < mesh.body_vertices; ++v) {
            opener.note(mesh.key(Kind::vertex_analytic, v, w));
        }
    }
    opener.move();
    InitialOverlaps start = find_overlaps(setup, mesh, opener.positions(), near);
    start.touches_collider = opener.touches_collider();
    positions = opener.positions();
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
    return start;
}

} // namespace pl::contact
