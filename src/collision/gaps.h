// The gap: the distance at which contact forces begin. It shifts every result by its own width, so it starts as good as
// zero. It cannot stay there, because Newton's method needs room between the surfaces for its own errors. So each
// body's gap grows with its deformation, and two parts that collide get, for a few steps, one in proportion to their
// approach.
#pragma once

#include "collision/pair.h"
#include "field/archive.h"
#include "pliant/exec/scratch.h"

namespace pl::collision {

struct ImpactGap {
    std::uint64_t parts; ///< See key_of_parts.
    double gap;

    bool operator==(const ImpactGap&) const = default;
};

struct GapsView {
    const Part* parts;
    const double* of_parts;
    const ImpactGap* impacts; ///< In the order of their keys.
    Index impact_count;

    /// The gap that suits the deformation of two parts.
    PL_HD double steady(Index a, Index b) const {
        return max(of_parts[a], of_parts[b]) + parts[a].margin + parts[b].margin;
    }

    PL_HD double between(Index a, Index b) const {
        const Index at = first_where(impact_count, [&](Index i) { return impacts[i].parts >= key_of_parts(a, b); });
        return max(steady(a, b), at < impact_count && impacts[at].parts == key_of_parts(a, b) ? impacts[at].gap : 0);
    }
};

class Gaps {
public:
    /// The mesh must outlive it.
    Gaps(const Setup& setup, const CollisionMesh& mesh, Scratch& scratch);

    GapsView view() const {
        return {mesh_->view().parts, of_parts_.data(), impacts_.data(), static_cast<Index>(impacts_.size())};
    }

    /// Goes back to the gaps at the start of the time step.
    void rewind() { set(accepted_); }

    // These two act within a time step, and return whether they changed anything.
    /// Changes the gaps of the bodies that are far from suiting these positions.
    /// A load increment that has been cut back keeps the gaps that the whole one would have had. Otherwise a first
    /// touch would be just as hard, however short the increment.
    bool follow_deformation(const Vec3* positions, int cutbacks);
    /// Widens the gap between parts that have come much further than through it. Given the `travel` of the vertices, no
    /// depth counts for more than its bodies deform at these positions, or travel against what they touch.
    bool follow_impacts(const Buffer<Pair>& pairs, const Vec3* positions, const Buffer<Vec3>* travel);

    /// Ends a time step. A body's gap grows by at most `most_growth`, and never narrows again. Returns whether any
    /// has doubled.
    bool accept(const Vec3* positions, double most_growth);

    void serialize(const Archive& archive);

private:
    struct State {
        std::vector<double> of_parts; ///< A collider's is zero.
        std::vector<ImpactGap> impacts;

        bool operator==(const State&) const = default;
    };

    void find_deformations(const Vec3* positions);
    /// For each body.
    std::vector<double> wanted(const Vec3* positions);
    /// The widest gap that the pairs of each two parts ask for.
    std::vector<ImpactGap> impacts_in(const PairList& pairs, const Vec3* positions, const Buffer<Vec3>* travel);
    bool set(const State& state);

    const CollisionMesh* mesh_;
    Scratch* scratch_;
    double share_of_deformation_;
    Index bodies_;
    std::vector<double> sizes_; ///< Of the bodies.
    Buffer<double> device_sizes_, deformations_;
    Buffer<Index> first_runs_; ///< Of each body's edges, and then the end of the last.
    Buffer<std::array<Index, 2>> runs_;
    State accepted_, present_;
    Buffer<double> of_parts_;
    Buffer<ImpactGap> impacts_;
};

} // namespace pl::collision
