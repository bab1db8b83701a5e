#include "geometry/nesting.h"

#include "base/text.h"
#include "geometry/bounds.h"
#include "geometry/facet_search.h"
#include "geometry/shell_union.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace pl {
namespace {

/// The share of its area by which a shell that was wound inward may stick out of the solid, and still be a cavity.
constexpr double allowed_breakthrough = 0.05;
/// With this share of its area in the solid, such a shell may have been meant to cut it.
constexpr double least_cut = 0.25;

/// Whether an edge of one facet passes through the other, with both ends further than `tolerance` from its plane.
bool pierces(const Facet& one, const Facet& other, double tolerance) {
    const Vec3 area = other.area_vector();
    const double least = tolerance * length(area);
    const std::array corners{one.a, one.b, one.c};
    for (int c = 0; c < 3; ++c) {
        const Vec3 &from = corners[c], &to = corners[(c + 1) % 3];
        const double before = dot(area, from - other.a), after = dot(area, to - other.a);
        if (min(before, after) < -least && max(before, after) > least) {
            const Vec3 point = from + before / (before - after) * (to - from);
            if (length(closest_point(other, point) - point) < 1e-3 * tolerance) {
                return true;
            }
        }
    }
    return false;
}

class Nesting {
public:
    Nesting(std::span<const Vec3> vertices, std::span<const OutwardShell> shells)
        : vertices_(vertices), shells_(shells), tolerance_(touch_tolerance * max_norm(bounds_of(vertices).size())),
          trees_(shells.size()) {}

    std::vector<bool> cavities(std::size_t enclosing, std::vector<std::string>& warnings) {
        std::vector<bool> cavity = inside_an_odd_number();
        const double largest = std::ranges::max_element(shells_, {}, [](const OutwardShell& s) {
                                   return abs(s.given_volume);
                               })->given_volume;
        const std::vector<bool> nested = cavity;
        std::optional<FacetTree> solid;
        std::vector<Index> emptied, filled;
        for (Index s = 0; s < enclosing; ++s) {
            const bool wound_inward = (shells_[s].given_volume < 0) != (largest < 0);
            if (nested[s] && !wound_inward) {
                emptied.push_back(s);
            } else if (!nested[s] && wound_inward) {
                if (!solid) {
                    solid.emplace(vertices_, oriented(nested));
                }
                cavity[s] = lies_in(*solid, shells_[s], allowed_breakthrough);
                if (!cavity[s] && lies_in(*solid, shells_[s], 1 - least_cut)) {
                    filled.push_back(s);
                }
            }
        }
        warn_of(emptied,
                "is inside another and is taken as a cavity, though it faces outward; if it is solid, delete "
                "it, or make it a body of its own",
                warnings);
        warn_of(filled,
                "is taken as solid, though it faces inward; if it is a pocket or a bore, subtract it in the "
                "program that made the mesh",
                warnings);
        return cavity;
    }

private:
    void warn_of(std::span<const Index> shells, const char* problem, std::vector<std::string>& warnings) const {
        if (!shells.empty()) {
            const std::string more = shells.size() > 1 ? fmt::format(" (and {} more)", shells.size() - 1) : "";
            warnings.push_back(fmt::format("the shell through {}{} {}",
                                           format_point(vertices_[shells_[shells[0]].triangles[0][0]]), more, problem));
        }
    }

    std::vector<bool> inside_an_odd_number() {
        std::vector<Vec3> corners;
        std::vector<Triangle> diagonals; // That of each shell's bounding box, as a facet with no width.
        for (Index s = 0; s < shells_.size(); ++s) {
            Bounds bounds;
            for (const Triangle& triangle : shells_[s].triangles) {
                bounds = bounds.with(bounds_of(facet_of(vertices_, triangle)));
            }
            corners.insert(corners.end(), {bounds.min, bounds.max});
            diagonals.push_back({2 * s, 2 * s + 1, 2 * s + 1});
        }
        const FacetTree boxes(corners, diagonals);
        std::vector<bool> odd(shells_.size());
        for (Index inner = 0; inner < shells_.size(); ++inner) {
            const Facet own = facet_of(corners, diagonals[inner]);
            for_each_facet_in(boxes, {own.a, own.a}, [&](Index f) {
                if (const Index outer = boxes.order[f]; outer != inner &&
                                                        intersect(bounds_of(boxes.facets[f]), {own.b, own.b}) &&
                                                        encloses(outer, shells_[inner])) {
                    odd[inner] = !odd[inner];
                }
            });
        }
        return odd;
    }

    bool encloses(Index outer, const OutwardShell& inner) {
        std::optional<FacetTree>& built = trees_[outer];
        const FacetTree& tree = built ? *built : built.emplace(vertices_, shells_[outer].triangles);
        return lies_in(tree, inner, 0) && std::ranges::none_of(inner.triangles, [&](const Triangle& triangle) {
                   const Facet facet = facet_of(vertices_, triangle);
                   bool crossed = false;
                   for_each_facet_in(tree, bounds_of(facet), [&](Index f) {
                       const Facet& other = tree.facets[f];
                       crossed = crossed || pierces(facet, other, tolerance_) || pierces(other, facet, tolerance_);
                   });
                   return crossed;
               });
    }

    /// Whether the tree's solid is just outside the shell, but for a share of the shell's area. Each facet is sampled
    /// at its centre or, where a share must be measured on few facets, on a lattice of points.
    bool lies_in(const FacetTree& tree, const OutwardShell& shell, double share_outside) const {
        const int rows =
            share_outside > 0 ? static_cast<int>(1 + sqrt(1000 / static_cast<double>(shell.triangles.size()))) : 1;
        double allowed_area = 0;
        for (const Triangle& triangle : shell.triangles) {
            allowed_area += share_outside * length(facet_of(vertices_, triangle).area_vector());
        }
        for (std::size_t t = 0; t < shell.triangles.size() && allowed_area >= 0; ++t) {
            const Facet facet = facet_of(vertices_, shell.triangles[t]);
            const double area = length(facet.area_vector());
            for (int i = 0; i < rows && area > 0; ++i) {
                for (int j = 0; i + j < rows; ++j) {
                    const Vec3 point =
                        facet.a + ((3 * i + 1) * (facet.b - facet.a) + (3 * j + 1) * (facet.c - facet.a)) / (3 * rows);
                    if (tree.view().winding_number(point + tolerance_ / area * facet.area_vector()) < 0.5) {
                        allowed_area -= 2 * area / (rows * (rows + 1));
                    }
                }
            }
        }
        return allowed_area >= 0;
    }

    std::vector<Triangle> oriented(const std::vector<bool>& cavity) const {
        std::vector<Triangle> triangles;
        for (Index s = 0; s < shells_.size(); ++s) {
            for (const auto& [a, b, c] : shells_[s].triangles) {
                triangles.push_back(cavity[s] ? Triangle{a, c, b} : Triangle{a, b, c});
            }
        }
        return triangles;
    }

    std::span<const Vec3> vertices_;
    std::span<const OutwardShell> shells_;
    double tolerance_;
    std::vector<std::optional<FacetTree>> trees_; ///< Of the shells that may enclose another.
};

} // namespace

std::vector<bool> find_cavities(std::span<const Vec3> vertices, std::span<const OutwardShell> shells,
                                std::size_t enclosing, std::vector<std::string>& warnings) {
    return Nesting(vertices, shells).cavities(enclosing, warnings);
}

} // namespace pl
