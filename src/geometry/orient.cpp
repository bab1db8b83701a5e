#include "geometry/orient.h"

#include "base/disjoint_sets.h"
#include "base/lists.h"
#include "geometry/facet_tree.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace pl {
namespace {

/// One triangle's use of the edge between two vertices.
struct EdgeUse {
    Index low, high, triangle;
    bool ascending;
};

/// The uses of one edge are next to each other.
std::vector<EdgeUse> edge_uses(const std::vector<Triangle>& triangles) {
    const auto use = [&](Index side) {
        const Index from = triangles[side / 3][side % 3], to = triangles[side / 3][(side + 1) % 3];
        return EdgeUse{min(from, to), max(from, to), side / 3, from < to};
    };
    std::vector<Index> lows(3 * triangles.size());
    for (Index side = 0; side < lows.size(); ++side) {
        lows[side] = use(side).low;
    }
    const Lists sides = Lists::group(std::ranges::max(lows) + 1, lows, [](Index side) { return side; });
    std::vector<EdgeUse> uses(lows.size());
    std::ranges::transform(sides.items, uses.begin(), use);
    for (Index low = 0; low < sides.size(); ++low) {
        std::ranges::sort(std::span(uses).subspan(sides.starts[low], sides[low].size()), {},
                          [](const EdgeUse& own) { return std::tie(own.high, own.triangle); });
    }
    return uses;
}

/// Calls visit(uses) with all the uses of each edge.
template <class Visit>
void for_each_edge(const std::vector<EdgeUse>& uses, Visit visit) {
    for (auto first = uses.begin(), last = first; first != uses.end(); first = last) {
        last = std::find_if(first, uses.end(),
                            [&](const EdgeUse& use) { return use.low != first->low || use.high != first->high; });
        visit(std::span<const EdgeUse>(first, last));
    }
}

void flip(Triangle& triangle) {
    std::swap(triangle[1], triangle[2]);
}

/// Makes neighbours agree across each edge that just two triangles share. The side with more area has its way.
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
    Shell scraps;                 ///< The rest, such as the faces of a CAD export that do not quite meet.
    bool closed = true;
};

double area_of(const Shell& shell, std::span<const Vec3> vertices, const std::vector<Triangle>& triangles) {
    double area = 0;
    for (const Index t : shell.triangles) {
        area += length(facet_of(vertices, triangles[t]).area_vector());
    }
    return area;
}

/// Neighbours are in one shell. Where more than two triangles meet, a patch that brings a pair of them is whole there
/// without the others: two solids that only share an edge stay two shells.
DisjointSets join_shells(const std::vector<EdgeUse>& edges) {
    DisjointSets patches(edges.size() / 3);
    std::vector<std::span<const EdgeUse>> crowded_edges;
    for_each_edge(edges, [&](std::span<const EdgeUse> uses) {
        if (uses.size() == 2) {
            patches.join(uses[0].triangle, uses[1].triangle);
        } else if (uses.size() > 2) {
            crowded_edges.push_back(uses);
        }
    });
    DisjointSets shells = patches;
    for (const std::span<const EdgeUse> uses : crowded_edges) {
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
    std::vector<EdgeUse> open_edges;
    for_each_edge(edges, [&](std::span<const EdgeUse> uses) {
        const auto ascending = static_cast<std::size_t>(std::ranges::count(uses, true, &EdgeUse::ascending));
        if (uses.size() % 2 == 1) {
            open_edges.push_back({uses[0].low, uses[0].high, uses[0].triangle, 2 * ascending > uses.size()});
            rims.join(uses[0].low, uses[0].high);
        }
    });

    std::map<std::pair<Index, Index>, Vec3> holes; // By shell and rim: the area vector of the lid that would close it.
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

    Shells shells;
    shells.closed = open_edges.empty();
    for (auto& [name, shell] : all) {
        if (shell.hole_area < 0.25 * area_of(shell, vertices, triangles)) {
            shells.enclosing.push_back(std::move(shell));
        } else {
            shells.scraps.triangles.insert(shells.scraps.triangles.end(), shell.triangles.begin(),
                                           shell.triangles.end());
        }
    }
    return shells;
}

void flip(const Shell& shell, std::vector<Triangle>& triangles) {
    for (const Index t : shell.triangles) {
        flip(triangles[t]);
    }
}

void face_outward(const Shell& shell, std::span<const Vec3> vertices, std::vector<Triangle>& triangles) {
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
}

/// How many other shells hold all of this one, when every shell in `tree` faces outward.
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

bool orient(std::span<const Vec3> vertices, std::vector<Triangle>& triangles) {
    make_consistent(vertices, triangles);
    const Shells shells = find_shells(vertices, triangles);
    for (const Shell& shell : shells.enclosing) {
        face_outward(shell, vertices, triangles);
    }
    face_outward(shells.scraps, vertices, triangles); // All together, so that they keep the file's relative winding.
    if (shells.enclosing.size() + (shells.scraps.triangles.empty() ? 0 : 1) > 1) {
        const FacetTree outward(vertices, triangles);
        for (const Shell& shell : shells.enclosing) {
            if (nesting_depth(shell, outward, vertices, triangles) % 2 == 1) {
                flip(shell, triangles);
            }
        }
    }
    return shells.closed;
}

} // namespace pl
