#include "geometry/weld.h"

#include "geometry/bounds.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace pl {
namespace {

/// Of the mesh's longest side.
constexpr double weld_tolerance = 1.5e-7;

/// Gives each point the number of an earlier one that is within the tolerance, or else a new number.
class VertexPool {
public:
    explicit VertexPool(const Bounds& bounds)
        : tolerance_(weld_tolerance * max_norm(bounds.size())), bucket_size_(16 * tolerance_),
          origin_(bounds.min - splat(bucket_size_ / 2)) {}

    /// The number of a point within the tolerance, or max_items.
    Index find(const Vec3& point) const {
        const Vector3<int> low = bucket(point - splat(tolerance_)), high = bucket(point + splat(tolerance_));
        for (int x = low.x; x <= high.x; ++x) {
            for (int y = low.y; y <= high.y; ++y) {
                for (int z = low.z; z <= high.z; ++z) {
                    for (auto [it, end] = buckets_.equal_range(key({x, y, z})); it != end; ++it) {
                        if (max_norm(vertices_[it->second] - point) <= tolerance_) {
                            return it->second;
                        }
                    }
                }
            }
        }
        return max_items;
    }

    Index add(const Vec3& point) {
        if (const Index known = find(point); known != max_items) {
            return known;
        }
        vertices_.push_back(point);
        return buckets_.emplace(key(bucket(point)), static_cast<Index>(vertices_.size() - 1))->second;
    }

    const std::vector<Vec3>& vertices() const { return vertices_; }

private:
    Vector3<int> bucket(const Vec3& point) const {
        return bucket_size_ > 0 ? cast<int>(floor((point - origin_) / bucket_size_)) : Vector3<int>{};
    }

    static std::uint64_t key(const Vector3<int>& bucket) { // There are fewer than 2^21 buckets on an axis.
        const auto wide = cast<std::uint64_t>(bucket);
        return wide.x << 42 | wide.y << 21 | wide.z;
    }

    double tolerance_, bucket_size_;
    Vec3 origin_;
    std::vector<Vec3> vertices_;
    std::unordered_multimap<std::uint64_t, Index> buckets_;
};

/// Keeps one of each set of triangles on the same three vertices. Two that face each other are the wall between two
/// solids, and both go, unless the whole surface is doubled like that, as two-sided models are.
void drop_repeats(std::vector<Triangle>& triangles) {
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

    std::vector<Index> single, opposed;
    for (std::size_t first = 0, last = 0; first < copies.size(); first = last) {
        int net_turn = 0;
        for (; last < copies.size() && copies[last].corners == copies[first].corners; ++last) {
            net_turn += copies[last].turn;
        }
        (net_turn == 0 ? opposed : single).push_back(copies[first].index);
    }
    std::vector<Index>& chosen = single.empty() ? opposed : single;
    std::ranges::sort(chosen);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        triangles[i] = triangles[chosen[i]];
    }
    triangles.resize(chosen.size());
}

/// Replaces each corner by number(corner), which is asked once for each vertex.
template <class Number>
void renumber(std::vector<Triangle>& triangles, std::size_t vertex_count, Number number) {
    std::vector<Index> numbers(vertex_count, max_items);
    for (Triangle& triangle : triangles) {
        for (Index& corner : triangle) {
            if (numbers[corner] == max_items) {
                numbers[corner] = number(corner);
            }
            corner = numbers[corner];
        }
    }
}

} // namespace

std::vector<Vec3> weld(const std::vector<Vec3>& vertices, std::vector<Triangle>& triangles) {
    Bounds bounds;
    for (const auto& [a, b, c] : triangles) {
        bounds = bounds.with(vertices[a]).with(vertices[b]).with(vertices[c]);
    }
    VertexPool pool(bounds);
    renumber(triangles, vertices.size(), [&](Index vertex) { return pool.add(vertices[vertex]); });
    std::erase_if(triangles, [](const Triangle& t) { return t[0] == t[1] || t[1] == t[2] || t[2] == t[0]; });
    drop_repeats(triangles);

    std::vector<Vec3> used;
    renumber(triangles, pool.vertices().size(), [&](Index vertex) {
        used.push_back(pool.vertices()[vertex]);
        return static_cast<Index>(used.size() - 1);
    });
    return used;
}

std::vector<Index> match_points(std::span<const Vec3> points, std::span<const Vec3> targets) {
    const Bounds bounds = bounds_of(targets);
    VertexPool pool(bounds);
    std::vector<Index> only_target; // For each point of the pool.
    for (Index target = 0; target < targets.size(); ++target) {
        if (const Index pooled = pool.add(targets[target]); pooled == only_target.size()) {
            only_target.push_back(target);
        } else {
            only_target[pooled] = max_items;
        }
    }
    const double margin = 2 * weld_tolerance * max_norm(bounds.size());
    std::vector<Index> matches;
    for (const Vec3& point : points) {
        const bool in_range = std::isfinite(length(point)) && bounds.squared_distance(point) <= margin * margin;
        const Index pooled = in_range ? pool.find(point) : max_items;
        matches.push_back(pooled == max_items ? max_items : only_target[pooled]);
    }
    return matches;
}

} // namespace pl
