// The colliders near one particle, approximated by a few tangent planes. Lengths are in cells.
#pragma once

#include "geometry/contact_planes.h"
#include "mpm/step_context.h"

namespace pl::mpm {

/// A tangent plane of a collider, at the end of the time step.
struct Face {
    Vec3f normal;
    Vec3f carried;  ///< The displacement of a particle that moved with the collider.
    float distance; ///< From the plane to such a particle.
    Index piece, owner;
    bool sink;
    ContactPoint::Kind kind;
    ProxyPoint anchor;
};

class Faces {
public:
    static constexpr int most_faces = 8;

    Face nearest[most_faces];
    int count = 0;
    float clearance = 1e9F; ///< As in Particles.
    float free = 1e9F;      ///< The particle may go no further than this from `free_from`.
    Vec3f free_from;

    PL_HD Face* begin() { return nearest; }
    PL_HD Face* end() { return nearest + count; }
    PL_HD const Face* begin() const { return nearest; }
    PL_HD const Face* end() const { return nearest + count; }

    /// Adds the faces of collider piece `w`, for a body's particle that the grid would move from `start` by `travel`.
    /// It touches the piece from a distance of range(kind), and may go `ahead` in the next time step.
    template <class Range>
    PL_HD void add_piece(const StepContext& context, Index w, Index body, const Vec3& start, const Vec3f& travel,
                         float ahead, const Range& range) {
        const ColliderPiece& piece = context.boundary.pieces[w];
        const double cell = context.boundary.cell_size;
        const Collider* collider = piece.sink ? nullptr : &context.boundary.colliders[piece.owner];
        const bool moves = !piece.sink && collider->moves;
        const ContactPoint::Kind kind =
            piece.sink ? ContactPoint::coulomb : context.boundary.law_of(piece.owner, body).kind;
        const Vec3 carried = moves ? collider->carried(start, context.control->pass) : Vec3{};
        const float pushed = 1.25F * context.control->pass.collider_travel; // Another collider may push it this far.
        const float moved =
            length(travel - cast<float>(carried)) + (piece.is_proxy() ? context.control->pass.collider_travel : 0);
        const float touch = piece.sink ? 0 : range(kind), reach = touch + ahead + moved + pushed;

        const ContactPlanes nearby = contact_planes_of(
            piece.solid, {cell * (moves ? collider->at_rest(start + carried) : start), cell * reach, cell * horizon,
                          cell * contact_offset, (kind == ContactPoint::bonded && !piece.is_proxy()) || piece.sink});
        clearance =
            min(clearance, static_cast<float>(min(piece.distance_factor * nearby.nearest / cell, 1e9)) - moved - touch);
        for (int p = 0; p < (piece.sink ? min(nearby.count, 1) : nearby.count); ++p) {
            const auto& [distance, normal] = nearby.planes[p];
            Face face{cast<float>(moves ? collider->turn * normal : normal),
                      cast<float>(carried),
                      static_cast<float>(max(distance / cell, -1.0 * horizon)),
                      w,
                      piece.owner,
                      piece.sink,
                      kind,
                      {}};
            if (piece.is_proxy()) { // A proxy has not moved yet, and so is where it was at the start of the step.
                const ProxiesView& proxies = context.boundary.proxies;
                face.anchor = proxies.anchor(piece.first_facet + nearby.facets[p], cell * start);
                face.carried = context.control->pass.previous_dt * cast<float>(proxies.velocity_at(face.anchor));
            }
            if (p == 0 && !piece.sink && nearby.free / cell < free) {
                free = static_cast<float>(nearby.free / cell);
                free_from = face.carried;
            }
            add(face);
        }
    }

    /// Whether a nearer face covers the point of contact, as one slab of a floor does the edge of the next.
    PL_HD bool is_covered(const Face& face) const {
        for (const Face* other = nearest; other != &face; ++other) {
            if (!other->sink && other->distance > 2e-3F && length(other->carried - face.carried) < 1e-6F &&
                other->distance - face.distance * dot(other->normal, face.normal) < 1e-3F &&
                other->owner != face.owner && face.kind == ContactPoint::coulomb) {
                return true;
            }
        }
        return false;
    }

private:
    /// Every node of a stencil is nearer than this.
    static constexpr float horizon = 3;

    /// Keeps the nearest faces, in order.
    PL_HD void add(const Face& face) {
        int at = count;
        for (; at > 0 && nearest[at - 1].distance > face.distance; --at) {
            if (at < most_faces) {
                nearest[at] = nearest[at - 1];
            }
        }
        if (at < most_faces) {
            nearest[at] = face;
        }
        count = min(count + 1, int{most_faces});
    }
};

} // namespace pl::mpm
