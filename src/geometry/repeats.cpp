#include "geometry/repeats.h"

#include "base/disjoint_sets.h"
#include "base/text.h"
#include "geometry/edge_uses.h"
#include "geometry/facet_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace pl {
namespace {

/// A two-sided sheet with less than this share of the surface's area is a flaw of the export, and not a part.
constexpr double least_sheet_area = 1e-3;

/// The first of each set of triangles on the same vertices, by whether its copies cancel.
struct Distinct {
    std::vector<Index> one_sided, two_sided;
};

Distinct find_distinct(std::span<const Triangle> triangles) {
    struct Copy {
        Triangle corners;
        Index index;
        int turn; ///< 1 or -1, as it winds with or against its sorted corners.
    };
    std::vector<Copy> copies;
    copies.reserve(triangles.size());
    for (Triangle t : triangles) {
        const int descents = int{t[0] > t[1]} + int{t[1] > t[2]} + int{t[2] > t[0]};
        std::ranges::sort(t);
        copies.push_back({t, static_cast<Index>(copies.size()), descents == 1 ? 1 : -1});
    }
    std::ranges::sort(copies, {}, [](const Copy& copy) { return std::tie(copy.corners, copy.index); });

    Distinct distinct;
    for (std::size_t first = 0, last = 0; first < copies.size(); first = last) {
        int net_turn = 0;
        for (; last < copies.size() && copies[last].corners == copies[first].corners; ++last) {
            net_turn += copies[last].turn;
        }
        (net_turn == 0 ? distinct.two_sided : distinct.one_sided).push_back(copies[first].index);
    }
    return distinct;
}

/// Two-sided triangles that are joined by edges which no one-sided triangle has.
struct TwoSidedPatch {
    std::vector<Index> triangles;
    int hole_edges = 0, seam_edges = 0; ///< Those at which the one-sided surface is open, and closed.
    int free_edges = 0;                 ///< Those that no other triangle has.
};

/// The first `one_sided` triangles are one-sided.
std::map<Index, TwoSidedPatch> find_patches(std::span<const Triangle> triangles, Index one_sided) {
    const std::vector<EdgeUse> edges = edge_uses(triangles);
    const auto count_one_sided = [&](std::span<const EdgeUse> uses) {
        return std::ranges::count_if(uses, [&](const EdgeUse& use) { return use.triangle < one_sided; });
    };
    DisjointSets joined(triangles.size());
    for_each_edge(edges, [&](std::span<const EdgeUse> uses) {
        if (uses.size() == 2 && count_one_sided(uses) == 0) {
            joined.join(uses[0].triangle, uses[1].triangle);
        }
    });
    std::map<Index, TwoSidedPatch> patches;
    for (Index t = one_sided; t < triangles.size(); ++t) {
        patches[joined.find(t)].triangles.push_back(t);
    }
    for_each_edge(edges, [&](std::span<const EdgeUse> uses) {
        const auto others = count_one_sided(uses);
        for (const EdgeUse& use : uses) {
            if (use.triangle >= one_sided) {
                TwoSidedPatch& patch = patches[joined.find(use.triangle)];
                (others % 2 == 1 ? patch.hole_edges : patch.seam_edges) += others > 0 ? 1 : 0;
                patch.free_edges += uses.size() == 1 ? 1 : 0;
            }
        }
    });
    return patches;
}

/// Those of the two-sided triangles that bound a solid.
std::vector<Index> bounding_triangles(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                                      const Distinct& distinct, std::vector<std::string>& warnings) {
    std::vector<Triangle> all;
    for (const std::vector<Index>* kind : {&distinct.one_sided, &distinct.two_sided}) {
        std::ranges::transform(*kind, std::back_inserter(all), [&](Index t) { return triangles[t]; });
    }
    const auto one_sided = static_cast<Index>(distinct.one_sided.size());
    const FacetTree solid(vertices, std::span(all).first(one_sided));
    const auto is_outside = [&](Index t) { // On the surface, the winding number is about a half.
        return abs(solid.view().winding_number(facet_of(vertices, all[t]).center())) < 0.25;
    };
    std::vector<Index> kept, sheets;
    for (const auto& [first, patch] : find_patches(all, one_sided)) {
        const bool fills_hole = patch.hole_edges > patch.seam_edges;
        if (fills_hole || std::ranges::any_of(patch.triangles, is_outside)) {
            for (const Index t : patch.triangles) {
                (fills_hole || patch.free_edges == 0 ? kept : sheets).push_back(distinct.two_sided[t - one_sided]);
            }
        }
    }
    if (area_of(sheets, vertices, triangles) > least_sheet_area * area_of(distinct.one_sided, vertices, triangles)) {
        warnings.push_back(fmt::format("{} two-sided triangles enclose nothing, and are left out, such as that at {}; "
                                       "give that sheet a thickness, or only one side",
                                       sheets.size(), format_point(facet_of(vertices, triangles[sheets[0]]).center())));
    }
    return kept;
}

} // namespace

void drop_repeats(std::span<const Vec3> vertices, std::vector<Triangle>& triangles,
                  std::vector<std::string>& warnings) {
    Distinct distinct = find_distinct(triangles);
    if (!distinct.one_sided.empty() && !distinct.two_sided.empty()) {
        distinct.two_sided = bounding_triangles(vertices, triangles, distinct, warnings);
    }
    std::vector<Index>& chosen = distinct.one_sided;
    chosen.insert(chosen.end(), distinct.two_sided.begin(), distinct.two_sided.end());
    std::ranges::sort(chosen);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        triangles[i] = triangles[chosen[i]];
    }
    triangles.resize(chosen.size());
}

} // namespace pl
