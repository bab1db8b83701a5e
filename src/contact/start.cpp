#include "contact/start.h"

#include "contact/overlap.h"

namespace pl::contact {
namespace {

/// How a vertex of a body is drawn back.
struct Retreat {
    Vec3 way; ///< It takes the vertex at least a unit behind each of its faces.
    double depth = 0, deepest = HUGE_VAL;
};

std::vector<Retreat> plan_retreats(const CollisionMeshView& mesh, std::span<const Vec3> positions) {
    std::vector<Retreat> retreats(mesh.body_vertices);
    std::vector<Vec3> normals;
    for (const Face& face : std::span(mesh.faces, mesh.body_faces)) {
        const Facet facet = facet_of(positions, face.vertices);
        const double longest =
            max(length(facet.b - facet.a), max(length(facet.c - facet.b), length(facet.a - facet.c)));
        normals.push_back(normalized(facet.area_vector()));
        for (const Index v : face.vertices) { // No face may be turned over.
            retreats[v].deepest = min(retreats[v].deepest, 0.5 * length(facet.area_vector()) / longest);
        }
    }
    for (int sweep = 0; sweep < 8; ++sweep) {
        for (Index f = 0; f < mesh.body_faces; ++f) {
            for (const Index v : mesh.faces[f].vertices) {
                Vec3& way = retreats[v].way;
                way -= max(1 + dot(way, normals[f]), 0.0) * normals[f];
            }
        }
    }
    for (Retreat& retreat : retreats) {
        retreat.deepest = min(retreat.deepest / length(retreat.way), 3 * mesh.gap);
    }
    return retreats;
}

class Clearing {
public:
    Clearing(const CollisionMeshView& mesh, std::vector<Vec3> positions)
        : mesh_(&mesh), given_(positions), positions_(std::move(positions)), retreats_(plan_retreats(mesh, given_)) {}

    const std::vector<Vec3>& positions() const { return positions_; }

    /// Draws back by the whole gap what touches, since the side that it is on means nothing yet.
    void note(PairKey key) {
        const Corners corners = mesh_->corners(key);
        const Reading reading = read(corners);
        const bool itself = mesh_->part_of(corners, 0) == mesh_->part_of(corners, 1);
        if (reading.distance < (itself ? 0.01 : 4) * mesh_->gap) {
            near_.push_back(corners);
            for_each_mover(corners, reading, [&](Index v, double /*weight*/) {
                const bool touches = reading.distance < mesh_->gap;
                retreats_[v].depth = touches ? min(mesh_->gap, retreats_[v].deepest) : retreats_[v].depth;
            });
        }
    }

    void move() {
        for (Index v = 0; v < retreats_.size(); ++v) {
            positions_[v] = given_[v] + retreats_[v].depth * retreats_[v].way;
        }
    }

    /// Brings each vertex that was drawn back to where its tightest pair is just at the gap.
    void trim(bool may_return) {
        std::vector<double> changes(retreats_.size(), may_return ? -HUGE_VAL : 0);
        for (const Corners& corners : near_) {
            const Reading reading = read(corners);
            double rate = 0;
            for_each_mover(corners, reading, [&](Index v, double weight) {
                rate += retreats_[v].depth > 0 ? weight * dot(retreats_[v].way, reading.normal) : 0;
            });
            for_each_mover(corners, reading, [&](Index v, double /*weight*/) {
                changes[v] = rate > 0.1 ? max(changes[v], (mesh_->gap - reading.distance) / rate) : changes[v];
            });
        }
        for (Index v = 0; v < retreats_.size(); ++v) {
            if (Retreat& retreat = retreats_[v]; retreat.depth > 0 && std::isfinite(changes[v])) {
                retreat.depth = min(max(retreat.depth + changes[v], 1e-9 * retreat.depth), retreat.deepest);
            }
        }
        move();
    }

private:
    struct Reading {
        double distance;
        Vec3 normal;
        std::array<double, 4> weights;
    };

    Reading read(const Corners& corners) const {
        if (corners.analytic != max_items) {
            const Pose& pose = mesh_->parts[mesh_->part_of(corners, 1)].now;
            const Distance found = mesh_->distance_to(corners.analytic, positions_[corners.vertices[0]], pose);
            return {found.value, found.normal, {1, 0, 0, 0}};
        }
        const Closest closest = closest_of(corners.in(positions_.data()));
        return {closest.distance() - mesh_->radius_of(corners), closest.normal(), std::to_array(closest.weights)};
    }

    template <class Visit>
    void for_each_mover(const Corners& corners, const Reading& reading, const Visit& visit) const {
        for (int k = 0; k < 4; ++k) {
            if (corners.vertices[k] < retreats_.size() && abs(reading.weights[k]) > 1e-9) {
                visit(corners.vertices[k], reading.weights[k]);
            }
        }
    }

    const CollisionMeshView* mesh_;
    std::vector<Vec3> given_, positions_;
    std::vector<Retreat> retreats_;
    std::vector<Corners> near_;
};

} // namespace

InitialOverlaps open_initial_gaps(Setup& setup, Scratch& scratch) {
    const CollisionMesh whole(setup, scratch.executor());
    const CollisionMeshView& mesh = whole.on_host();
    std::vector<Vec3> positions;
    positions.reserve(setup.vertices.size());
    for (const Vertex& vertex : setup.vertices) {
        positions.push_back(vertex.rest + mesh.parts[vertex.part].now.displacement(vertex.rest));
    }
    const Buffer<Vec3> there(scratch.executor(), positions);
    const std::vector<FacePair> near = Tree(whole, scratch).find_pairs({there.data(), there.data()}).download();

    Clearing clearing(mesh, positions);
    for (const auto [a, b] : near) {
        for (int n = 0; n < CollisionMeshView::pairs_of_faces; ++n) {
            if (const PairKey key = mesh.pair_of_faces(a, b, n); key != CollisionMeshView::no_key) {
                clearing.note(key);
            }
        }
    }
    for (Index w = 0; w < mesh.analytic_count; ++w) {
        for (Index v = 0; v < mesh.body_vertices; ++v) {
            clearing.note(mesh.key(Kind::vertex_analytic, v, w));
        }
    }
    clearing.move();
    const InitialOverlaps start = find_overlaps(setup, mesh, clearing.positions(), near);
    positions = clearing.positions();
    for (int round = 0; round < 8; ++round) {
        clearing.trim(round < 2);
    }
    if (!start.overlap && clearing.positions() != positions) { // Trimming must not undo what was gained.
        const InitialOverlaps trimmed = find_overlaps(setup, mesh, clearing.positions(), near);
        positions = trimmed.overlap || trimmed.self_intersections.size() > start.self_intersections.size()
                        ? positions
                        : clearing.positions();
    }
    for (Index v = 0; v < mesh.body_vertices; ++v) {
        setup.vertices[v].rest = positions[v];
    }
    for (const Overlap& self_intersection : start.self_intersections) {
        setup.parts[self_intersection.body].self_contact = false;
    }
    return start;
}

} // namespace pl::contact
