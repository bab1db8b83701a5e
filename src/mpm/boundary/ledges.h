// The sharp edges over which sand leaves a collider. Lengths are in cells.
//
// Velocity on the grid is smooth, so contact points at the very edge would hold back the sand for most of a cell beyond
// it, and every opening would be that much narrower. Near such an edge a contact's normal therefore turns outward, and
// its friction fades. That centres the shear band on the edge. The particles themselves still meet the true surface.
#pragma once

#include "mpm/step_context.h"

namespace pl::mpm {

struct Ledge {
    /// How far back from the edge it acts. That is about how far the grid would carry the edge outward.
    static constexpr float width = 0.7F;

    Vec3f outward;
    float distance = width; ///< From the contact point to the edge.

    PL_HD float share_of_face() const { return distance / width; }
    PL_HD Vec3f turned(const Vec3f& normal) const {
        return normalized(distance * normal + (width - distance) * outward);
    }
};

class LedgeFinder {
public:
    PL_HD LedgeFinder(const BoundaryView& view, Index bin) : view_(&view), bin_(bin) {}

    /// The edge ahead of a contact point at `foot` on a piece, for material that has the velocity `sliding` there.
    PL_HD Ledge ahead(Index piece, const Vec3& foot, const Vec3f& normal, const Vec3f& sliding) const {
        const Solid& solid = view_->pieces[piece].solid;
        const bool has_edges =
            solid.kind == Solid::Kind::mesh ||
            (!solid.inside_out && (solid.kind == Solid::Kind::box || solid.kind == Solid::Kind::cylinder));
        const Vec3 up = cast<double>(normal), along = cast<double>(sliding - dot(sliding, normal) * normal);
        if (!has_edges || dot(along, along) < 1e-14) {
            return {};
        }
        const Vec3 probe = foot + double{Ledge::width} * normalized(along);
        const auto [beyond, outward] = distance_to(piece, probe, 1);
        if (beyond < 0.02 || dot(outward, up) > 0.8 || dot(outward, up) < -0.2) {
            return {};
        }
        const Vec3 edge = probe - beyond * outward;
        const bool is_fold = distance_to(piece, edge + 0.25 * up, 1).value < 0.15;
        // Of a wire or a strip under a cell and a half wide, nothing would be left to push.
        if (is_fold || distance_to(piece, edge - 3.0 * normalized(up + outward), 3).value > 2.2) {
            return {};
        }
        for (Index k = view_->first_near[bin_]; k < view_->first_near[bin_ + 1]; ++k) { // Another may block the way.
            if (const Index other = view_->near[k]; other != piece && !view_->pieces[other].sink) {
                const Distance found = distance_to(other, edge - 0.3 * outward + 0.1 * up, 1);
                if (found.value < 0.55 && dot(found.normal, outward) < -0.5) {
                    return {};
                }
            }
        }
        return {cast<float>(outward),
                min(max(static_cast<float>(dot(edge - foot, outward)), 0.0F), float{Ledge::width})};
    }

private:
    /// A mesh counts as a sheet, with no inside. One copy of its search keeps the registers of a GPU free.
    __attribute__((noinline)) PL_KERNEL Distance distance_to(Index w, const Vec3& place, double reach) const {
        const ColliderPiece& piece = view_->pieces[w];
        const Collider& collider = view_->colliders[piece.owner];
        const double cell = view_->cell_size;
        const Distance found =
            piece.solid.sheet_distance(cell * (collider.moves ? collider.at_rest(place) : place), cell * reach);
        return {found.value / cell, collider.turn * found.normal};
    }

    const BoundaryView* view_;
    Index bin_;
};

} // namespace pl::mpm
