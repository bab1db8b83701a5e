#pragma once

#include "pliant/tetrahedra.h"

#include <memory>
#include <vector>

namespace pl {

/// An axis-aligned box, empty until it is given a point.
struct Bounds {
    Vec3 min{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Vec3 max{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

    PL_HD Bounds with(const Vec3& point) const { return {pl::min(min, point), pl::max(max, point)}; }
    PL_HD Bounds with(const Bounds& other) const { return {pl::min(min, other.min), pl::max(max, other.max)}; }
    PL_HD Vec3 center() const { return 0.5 * (min + max); }
    PL_HD Vec3 size() const { return max - min; }

    /// 0, 1 or 2: the first of those that tie.
    PL_HD int longest_axis() const {
        const Vec3 sides = size();
        return sides.x >= pl::max(sides.y, sides.z) ? 0 : sides.y >= sides.z ? 1 : 2;
    }

    /// Zero inside.
    PL_HD double squared_distance(const Vec3& point) const {
        const Vec3 beyond = pl::max(pl::max(min - point, point - max), Vec3{});
        return dot(beyond, beyond);
    }
};

/// A triangle surface around a solid, and perhaps tetrahedra that fill it. It cannot be changed, and copies share their
/// data.
class Mesh {
public:
    static constexpr std::size_t max_triangles = 200'000'000;

    /// Takes triangles as they come. Repeated vertices are welded; unused vertices and repeated or collapsed triangles
    /// are dropped; each shell is wound to face outward, or inward if it is a cavity in another.
    /// Throws InputError if an index or a coordinate is not valid, or if no triangle is left.
    Mesh(const std::vector<Vec3>& vertices, std::vector<Triangle> triangles);

    /// Takes tetrahedra as they come. Inverted elements are reoriented, repeated ones are merged, unused nodes are
    /// dropped, and sets of one name are joined. A set's face is matched to an element's by its nodes, or else by their
    /// positions; one that matches none is dropped, with an entry in Tetrahedra::warnings. What stays keeps its order.
    /// Throws InputError if an index or a coordinate is not valid, or if there is no element.
    explicit Mesh(Tetrahedra tetrahedra);

    /// Null for a surface alone.
    const Tetrahedra* tetrahedra() const;

    /// The surface. That of quadratic tetrahedra has four triangles for each outer face.
    const std::vector<Vec3>& vertices() const;
    const std::vector<Triangle>& triangles() const;
    const Bounds& bounds() const;

    /// Whether the surface has no holes. One with small holes can still be filled.
    bool closed() const;
    /// The enclosed volume; where closed shells cross, that of their union. It is approximate if the surface is open.
    double volume() const;

    /// What was left out, or could be meant in two ways, and could change a result. A Simulation repeats these.
    const std::vector<std::string>& warnings() const;

    /// For a resumed run or study of format version 1, which joined and nested a surface's shells by other rules,
    /// and read no ties.
    Mesh as_in_version_1() const;

private:
    struct Data;
    std::shared_ptr<const Data> data_;
};

} // namespace pl
