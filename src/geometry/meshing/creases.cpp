#include "geometry/meshing/creases.h"

#include "base/disjoint_sets.h"
#include "base/lists.h"
#include "geometry/edge_uses.h"
#include "geometry/facet_tree.h"

#include <set>

namespace pl {
namespace {

constexpr double sharp_angle = 35 * std::numbers::pi / 180; // A cylinder of twelve sides still counts as round.
constexpr double flat_angle = 1e-3;                         // Coordinates in single precision tilt facets a little.
constexpr double pointed_turn = 1.7 * std::numbers::pi;     // That of a cone whose tip has an angle of 116°.
constexpr double wide_face = 0.75;
constexpr double long_crease = 0.6;

/// An edge, and two triangles that meet at it.
struct Hinge {
    std::array<Index, 2> ends, sides;
    double angle, length;
};

std::vector<Hinge> hinges_of(const ClosedSurface& surface) {
    std::vector<Hinge> hinges;
    for_each_edge(edge_uses(surface.triangles), [&](std::span<const EdgeUse> uses) {
        for (std::size_t u = 0; u + 1 < uses.size(); u += 2) {
            const Index a = uses[u].low, b = uses[u].high, left = uses[u].triangle, right = uses[u + 1].triangle;
            hinges.push_back({{a, b},
                              {left, right},
                              angle_between(surface.normals[left], surface.normals[right]),
                              length(surface.vertices[a] - surface.vertices[b])});
        }
    });
    return hinges;
}

/// Whether each triangle is in a flat face that has room for elements.
std::vector<bool> in_wide_faces(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                                std::span<const Hinge> hinges) {
    DisjointSets faces(triangles.size());
    for (const Hinge& hinge : hinges) {
        if (hinge.angle < flat_angle) {
            faces.join(hinge.sides[0], hinge.sides[1]);
        }
    }
    std::vector<double> areas(triangles.size()), borders(triangles.size());
    for (Index t = 0; t < triangles.size(); ++t) {
        areas[faces.find(t)] += length(facet_of(vertices, triangles[t]).area_vector());
    }
    for (const Hinge& hinge : hinges) {
        for (const Index side : hinge.sides) {
            borders[faces.find(side)] += hinge.angle < flat_angle ? 0 : hinge.length;
        }
    }
    std::vector<bool> wide(triangles.size());
    for (Index t = 0; t < triangles.size(); ++t) {
        wide[t] = 2 * areas[faces.find(t)] > wide_face * borders[faces.find(t)];
    }
    return wide;
}

/// Chains edges into creases. Edge e is followed from its first end as step 2e, and from its second as step 2e + 1.
class CreaseTracer {
public:
    CreaseTracer(std::span<const Vec3> vertices, std::span<const Hinge> hinges)
        : vertices_(vertices), used_(hinges.size()) {
        for (const Hinge& hinge : hinges) {
            starts_.insert(starts_.end(), hinge.ends.begin(), hinge.ends.end());
        }
        leaving_ = Lists::group(vertices.size(), starts_, [](Index step) { return step; });
    }

    std::vector<Crease> trace_all() {
        std::vector<Crease> creases;
        for (const bool loops : {false, true}) {
            for (Index step = 0; step < starts_.size(); ++step) {
                if (!used_[step / 2] && (loops || is_corner(starts_[step]))) {
                    creases.push_back(trace(step));
                }
            }
        }
        return creases;
    }

private:
    Vec3 along(Index step) const { return vertices_[starts_[step ^ 1]] - vertices_[starts_[step]]; }

    /// Even a slight bend is a corner if it ends an edge that is longer than an element.
    bool is_corner(Index vertex) const {
        const std::span<const Index> steps = leaving_[vertex];
        if (steps.size() != 2) {
            return true;
        }
        const Vec3 in = -along(steps[0]), out = along(steps[1]);
        return angle_between(in, out) > (max(length(in), length(out)) > 1 ? flat_angle : sharp_angle);
    }

    Crease trace(Index step) {
        Crease crease{vertices_[starts_[step]]};
        while (!used_[step / 2]) {
            used_[step / 2] = true;
            const Index vertex = starts_[step ^ 1];
            crease.push_back(vertices_[vertex]);
            if (!is_corner(vertex)) {
                step = leaving_[vertex][leaving_[vertex][0] == (step ^ 1) ? 1 : 0];
            }
        }
        return crease;
    }

    std::span<const Vec3> vertices_;
    std::vector<bool> used_;
    std::vector<Index> starts_;
    Lists leaving_;
};

/// A rough surface is covered in short creases. One that belongs to a design is long, or ends on one that is.
void drop_short_creases(std::vector<Crease>& creases) {
    const auto key = [](const Vec3& point) { return std::array{point.x, point.y, point.z}; };
    std::set<std::array<double, 3>> anchors;
    for (const Crease& crease : creases) {
        double run = 0;
        for (std::size_t p = 1; p < crease.size(); ++p) {
            run += length(crease[p] - crease[p - 1]);
        }
        if (run >= long_crease) {
            anchors.insert({key(crease.front()), key(crease.back())});
        }
    }
    std::erase_if(creases, [&](const Crease& crease) {
        return !anchors.contains(key(crease.front())) && !anchors.contains(key(crease.back()));
    });
}

/// The tips of cones: vertices whose facets fall well short of a full turn, though no sharp edge ends there.
std::vector<Crease> tips_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                            std::span<const Hinge> sharp) {
    std::vector<double> turns(vertices.size());
    for (const Triangle& triangle : triangles) {
        for (int c = 0; c < 3; ++c) {
            const Vec3 at = vertices[triangle[c]];
            turns[triangle[c]] +=
                angle_between(vertices[triangle[(c + 1) % 3]] - at, vertices[triangle[(c + 2) % 3]] - at);
        }
    }
    for (const Hinge& hinge : sharp) {
        turns[hinge.ends[0]] = turns[hinge.ends[1]] = 0;
    }
    std::vector<Crease> tips;
    for (Index v = 0; v < vertices.size(); ++v) {
        if (turns[v] > 0 && turns[v] < pointed_turn) {
            tips.push_back({vertices[v]});
        }
    }
    return tips;
}

} // namespace

std::vector<Crease> creases_of(const ClosedSurface& surface) {
    const auto& [vertices, triangles, normals] = surface;
    std::vector<Hinge> hinges = hinges_of(surface);
    const std::vector<bool> wide = in_wide_faces(vertices, triangles, hinges);
    std::erase_if(hinges, [&](const Hinge& hinge) {
        return hinge.angle < (wide[hinge.sides[0]] || wide[hinge.sides[1]] ? flat_angle : sharp_angle);
    });
    std::vector<Crease> creases = CreaseTracer(vertices, hinges).trace_all();
    drop_short_creases(creases);
    std::ranges::move(tips_of(vertices, triangles, hinges), std::back_inserter(creases));
    return creases;
}

} // namespace pl
