// Keeps the skins of solids, and moves them between the rounds.
#pragma once

#include "field/archive.h"
#include "geometry/solid.h"
#include "mpm/clock.h"
#include "mpm/setup.h"
#include "mpm/skin.h"

#include <optional>

namespace pl::mpm {

class Skins {
public:
    /// `usual_speed`, in cells, sets the scale of the sums.
    Skins(Executor& executor, std::span<const SkinSetup> setups, double cell_size, double usual_speed);

    struct One {
        Solid solid;
        Index first_facet;
    };
    const std::vector<One>& list() const { return list_; }
    SkinsView view() const;

    // A round calls these in turn: when the particles have passed, when the held nodes have put their masses on the
    // vertices, and when they have given their impulses.
    void move(const Clock* clock) const;
    void weigh() const;
    void recoil(Clock* clock) const;

    /// Moves them while there are no particles.
    void drift(double duration) const;

    struct Intruder {
        Index skin, body;
        Vec3 point;
    };
    /// A particle that is well inside a skin.
    std::optional<Intruder> find_intruder(const Particles& particles, Index count, Scratch& scratch) const;

    void keep(const Archive& archive);

private:
    void refit() const;

    double cell_size_, impulse_scale_;
    std::vector<One> list_;
    Buffer<SkinVertex> vertices_;
    Buffer<SkinSums> sums_;
    Buffer<Triangle> corners_;
    Buffer<Facet> facets_;
    Buffer<TreeNode> nodes_;

    /// A node of one skin's tree, and where that tree's nodes and facets begin.
    struct Fit {
        Index node, first_node, first_facet;
    };
    friend struct FitSkinNode;
    Buffer<Fit> fits_;          ///< By height, the leaves first.
    std::vector<Index> levels_; ///< Where each height starts, and then the end.
};

} // namespace pl::mpm
