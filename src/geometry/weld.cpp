#include "geometry/weld.h"

#include "geometry/bounds.h"
#include "geometry/repeats.h"

#include <algorithm>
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

std::vector<Vec3> weld(const std::vector<Vec3>& vertices, std::vector<Triangle>& triangles,
                       std::vector<std::string>& warnings) {
    Bounds bounds;
    for (const auto& [a, b, c] : triangles) {
        bounds = bounds.with(vertices[a]).with(vertices[b]).with(vertices[c]);
    }
    VertexPool pool(bounds);
    renumber(triangles, vertices.size(), [&](Index vertex) { return pool.add(vertices[vertex]); });
    std::erase_if(triangles, [](const Triangle& t) { return t[0] == t[1] || t[1] == t[2] || t[2] == t[0]; });
    drop_repeats(pool.vertices(), triangles, warnings);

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
