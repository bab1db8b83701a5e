#include "geometry/orient.h"

#include "base/disjoint_sets.h"
#include "base/text.h"
#include "geometry/edge_uses.h"
#include "geometry/facet_tree.h"
#include "geometry/nesting.h"
#include "geometry/shared_patches.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace pl {
namespace {

void flip(Triangle& triangle) {
    std::swap(triangle[1], triangle[2]);
}

/// Makes neighbours agree across each edge that just two triangles share. The winding with more area is kept.
void make_consistent(std::span<const Vec3> vertices, std::vector<Triangle>& triangles) {
    // Item 2t is triangle t as it is, and 2t + 1 is the same flipped. Each set is one consistent winding of a patch.
    DisjointSets windings(2 * triangles.size());
    for_each_edge(edge_uses(triangles), [&](std::span<const EdgeUse> uses) {
        if (uses.size() == 2) {
            const Index differs = uses[0].ascending == uses[1].ascending ? 1 : 0;
            windings.join(2 * uses[0].triangle, 2 * uses[1].triangle + differs);
            windings.join(2 * uses[0].triangle + 1, 2 * uses[1].triangle + 1 - differs);
        }
    });
    std::vector<double> votes(2 * triangles.size());
    for (Index t = 0; t < triangles.size(); ++t) {
        votes[windings.find(2 * t)] += length(facet_of(vertices, triangles[t]).area_vector());
    }
    for (Index t = 0; t < triangles.size(); ++t) {
        const Index kept = windings.find(2 * t), flipped = windings.find(2 * t + 1);
        if (std::tie(votes[flipped], flipped) > std::tie(votes[kept], kept)) {
            flip(triangles[t]);
        }
    }
}

struct Shell {
    std::vector<Index> triangles;
    double hole_area = 0;
};

struct Shells {
    std::vector<Shell> enclosing; ///< Those with a clear inside.
    Shell loose;                  ///< The rest, such as the faces of a CAD export that do not quite meet.
    bool closed = true;
    bool has_boundary = false; ///< Whether some edge has only one triangle.
};

/// Neighbours are in one shell. At a non-manifold edge, a patch that has two of the triangles is closed there without
/// the others, so two solids that only share an edge stay two shells.
DisjointSets join_shells(const std::vector<EdgeUse>& edges) {
    DisjointSets patches(edges.size() / 3);
    std::vector<std::span<const EdgeUse>> non_manifold;
    for_each_edge(edges, [&](std::span<const EdgeUse> uses) {
        if (uses.size() == 2) {
            patches.join(uses[0].triangle, uses[1].triangle);
        } else if (uses.size() > 2) {
            non_manifold.push_back(uses);
        }
    });
    DisjointSets shells = patches;
    for (const std::span<const EdgeUse> uses : non_manifold) {
        std::set<Index> unpaired;
        for (const EdgeUse& use : uses) {
            if (const Index patch = patches.find(use.triangle); unpaired.erase(patch) == 0) {
                unpaired.insert(patch);
            }
        }
        for (const Index patch : unpaired) {
            shells.join(*unpaired.begin(), patch);
        }
    }
    return shells;
}

Shells find_shells(std::span<const Vec3> vertices, const std::vector<Triangle>& triangles) {
    const std::vector<EdgeUse> edges = edge_uses(triangles);
    DisjointSets joined = join_shells(edges), rims(vertices.size());
    Shells shells;
    std::vector<EdgeUse> open_edges;
    for_each_edge(edges, [&](std::span<const EdgeUse> uses) {
        const auto ascending = static_cast<std::size_t>(std::ranges::count(uses, true, &EdgeUse::ascending));
        shells.has_boundary = shells.has_boundary || uses.size() == 1;
        if (uses.size() % 2 == 1) {
            open_edges.push_back({uses[0].low, uses[0].high, uses[0].triangle, 2 * ascending > uses.size()});
            rims.join(uses[0].low, uses[0].high);
        }
    });

    std::map<std::pair<Index, Index>, Vec3> holes; // By shell and rim: the area vector of the cap that would close it.
    for (const EdgeUse& edge : open_edges) {
        const Index rim = rims.find(edge.low);
        const Vec3 area = Facet{vertices[rim], vertices[edge.low], vertices[edge.high]}.area_vector();
        holes[{joined.find(edge.triangle), rim}] += edge.ascending ? area : -area;
    }
    std::map<Index, Shell> all;
    for (Index t = 0; t < triangles.size(); ++t) {
        all[joined.find(t)].triangles.push_back(t);
    }
    for (const auto& [hole, area] : holes) {
        all[hole.first].hole_area += length(area);
    }

    shells.closed = open_edges.empty();
    for (auto& [name, shell] : all) {
        if (shell.hole_area < 0.25 * area_of(shell.triangles, vertices, triangles)) {
            shells.enclosing.push_back(std::move(shell));
        } else {
            shells.loose.triangles.insert(shells.loose.triangles.end(), shell.triangles.begin(), shell.triangles.end());
        }
    }
    return shells;
}

void flip(const Shell& shell, std::vector<Triangle>& triangles) {
    for (const Index t : shell.triangles) {
        flip(triangles[t]);
    }
}

/// Returns the signed volume that it had.
double face_outward(const Shell& shell, std::span<const Vec3> vertices, std::vector<Triangle>& triangles) {
    Bounds bounds;
    for (const Index t : shell.triangles) {
        bounds = bounds.with(facet_of(vertices, triangles[t]).center());
    }
    double volume = 0;
    for (const Index t : shell.triangles) {
        volume += facet_of(vertices, triangles[t]).volume_from(bounds.center());
    }
    if (volume < 0) {
        flip(shell, triangles);
    }
    return volume;
}

/// A two-sided surface encloses nothing if its sides have different triangles, since they then cancel.
void warn_of_flat_shells(std::span<const Shell> shells, std::span<const OutwardShell> outward,
                         std::span<const Vec3> vertices, const std::vector<Triangle>& triangles,
                         std::vector<std::string>& warnings) {
    double area = 0, flat_area = 0;
    Vec3 place;
    for (std::size_t s = 0; s < shells.size(); ++s) {
        const double own = area_of(shells[s].triangles, vertices, triangles);
        area += own;
        if (abs(outward[s].given_volume) < 1e-9 * own * sqrt(own)) {
            flat_area += own;
            place = vertices[triangles[shells[s].triangles[0]][0]];
        }
    }
    if (flat_area > 1e-3 * area) {
        warnings.push_back(
            fmt::format("the shell through {} is closed and has no volume; if it is two-sided, export one side",
                        format_point(place)));
    }
}

/// How many other shells hold the centres of all this one's triangles. Every shell in `tree` faces outward.
long nesting_depth(const Shell& shell, const FacetTree& tree, std::span<const Vec3> vertices,
                   const std::vector<Triangle>& triangles) {
    long depth = max_items;
    for (std::size_t i = 0; i < shell.triangles.size() && depth > 0; ++i) {
        const Facet facet = facet_of(vertices, triangles[shell.triangles[i]]);
        if (const double area = length(facet.area_vector()); area > 0) {
            const Vec3 just_outside = facet.center() + (1e-3 / sqrt(area)) * facet.area_vector();
            depth = min(depth, std::lround(tree.view().winding_number(just_outside)));
        }
    }
    return depth;
}

} // namespace

bool orient_as_in_version_1(std::span<const Vec3> vertices, std::vector<Triangle>& triangles) {
    const Shells shells = find_shells(vertices, triangles);
    for (const Shell& shell : shells.enclosing) {
        face_outward(shell, vertices, triangles);
    }
    face_outward(shells.loose, vertices, triangles);
    if (shells.enclosing.size() + (shells.loose.triangles.empty() ? 0 : 1) > 1) {
        const FacetTree outward(vertices, triangles);
        for (const Shell& shell : shells.enclosing) {
            if (nesting_depth(shell, outward, vertices, triangles) % 2 == 1) {
                flip(shell, triangles);
            }
        }
    }
    return shells.closed;
}

bool orient(std::span<const Vec3> vertices, std::vector<Triangle>& triangles, std::vector<std::string>& warnings) {
    make_consistent(vertices, triangles);
    Shells shells = find_shells(vertices, triangles);
    if (!shells.closed && !shells.has_boundary && restore_shared_patches(triangles)) {
        shells = find_shells(vertices, triangles);
    }
    std::vector<Shell>& all = shells.enclosing;
    const std::size_t enclosing = all.size();
    if (!shells.loose.triangles.empty()) { // They count as one shell, so that they keep the file's relative winding.
        all.push_back(std::move(shells.loose));
    }
    std::vector<OutwardShell> outward(all.size());
    for (std::size_t s = 0; s < all.size(); ++s) {
        outward[s].given_volume = face_outward(all[s], vertices, triangles);
    }
    warn_of_flat_shells(std::span(all).first(enclosing), outward, vertices, triangles, warnings);
    if (all.size() == 1) {
        return shells.closed;
    }
    for (std::size_t s = 0; s < all.size(); ++s) {
        for (const Index t : all[s].triangles) {
            outward[s].triangles.push_back(triangles[t]);
        }
    }
    const std::vector<bool> cavity = find_cavities(vertices, outward, enclosing, warnings);
    for (std::size_t s = 0; s < enclosing; ++s) {
        if (cavity[s]) {
            flip(all[s], triangles);
        }
    }
    return shells.closed;
}

} // namespace pl
