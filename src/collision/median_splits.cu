// The faces are sorted once along each axis. Each level of the tree then partitions the three lists and keeps their
// order, so a node finds its bounds at the ends of its part of them, and its median in the middle.
#include "collision/median_splits.h"

#include "pliant/exec/for_each.cuh"

#include <bit>
#include <cstring>

namespace pl::collision {
namespace {

/// Of a coordinate's 64.
constexpr int sorted_bits = 44;

/// Three times that of its centre.
PL_HD double face_coordinate(const CollisionMeshView& mesh, const Vec3* positions, Index face, Index axis) {
    const Triangle& corners = mesh.faces[face].vertices;
    return (positions[corners[0]] + positions[corners[1]] + positions[corners[2]])[static_cast<int>(axis)];
}

struct KeyFace {
    CollisionMeshView mesh;
    const Vec3* positions;
    std::uint64_t* keys;
    Index* lists;

    PL_HD void operator()(Index item) const {
        const Index axis = item / mesh.face_count, face = item % mesh.face_count;
        const double coordinate = face_coordinate(mesh, positions, face, axis);
        std::uint64_t bits = 0;
        std::memcpy(&bits, &coordinate, sizeof bits);
        const std::uint64_t ascending = bits >> 63 != 0 ? ~bits : bits | std::uint64_t{1} << 63;
        keys[item] =
            std::uint64_t{2 * axis + (face < mesh.body_faces ? 0 : 1)} << sorted_bits | ascending >> (64 - sorted_bits);
        lists[item] = face;
    }
};

struct RankFace {
    const Index* lists;
    Index count;
    Index* ranks;

    PL_HD void operator()(Index place) const {
        for (Index list = 0; list < 3 * count; list += count) {
            ranks[list + lists[list + place]] = place;
        }
    }
};

/// The faces that rank below `rank` in one list go to the first child.
struct MedianSplit {
    Index list, rank;
};

/// A level of the tree. Each node has room for 2^height faces.
struct SplitLevel {
    Index count, height;
    const Index *lists, *ranks;
    MedianSplit* splits;
    Index* firsts; ///< For each item of the lists, whether it goes to a first child; then how many before it do.
};

struct ChooseSplit {
    CollisionMeshView mesh;
    const Vec3* positions;
    SplitLevel level;

    PL_HD void operator()(Index node) const {
        const Index first = node << level.height, middle = first + (1U << level.height) / 2;
        const Index end = min(first + (1U << level.height), first < mesh.body_faces ? mesh.body_faces : level.count);
        Index list = 0;
        double longest = 0;
        for (Index axis = 0; axis < 3; ++axis) {
            const Index* faces = level.lists + std::size_t{axis} * level.count;
            const double extent = face_coordinate(mesh, positions, faces[end - 1], axis) -
                                  face_coordinate(mesh, positions, faces[first], axis);
            list = extent > longest ? axis * level.count : list;
            longest = max(longest, extent);
        }
        level.splits[node] = {list, middle < level.count ? level.ranks[list + level.lists[list + middle]] : max_items};
    }
};

struct FlagFirstChild {
    SplitLevel level;

    PL_HD void operator()(Index place) const {
        const MedianSplit split = level.splits[place >> level.height];
        for (Index item = place; item < 3 * level.count; item += level.count) {
            level.firsts[item] = level.ranks[split.list + level.lists[item]] < split.rank ? 1 : 0;
        }
        if (place == 0) {
            level.firsts[std::size_t{3} * level.count] = 0;
        }
    }
};

struct PartitionFaces {
    SplitLevel level;
    Index* next_lists;

    PL_HD void operator()(Index place) const {
        const Index half = (1U << level.height) / 2, within = place & (2 * half - 1);
        for (Index item = place; item < 3 * level.count; item += level.count) {
            const Index start = item - within, before = level.firsts[item] - level.firsts[start];
            const Index goes_first = level.firsts[item + 1] - level.firsts[item];
            next_lists[goes_first * (start + before) + (1 - goes_first) * (item + half - before)] = level.lists[item];
        }
    }
};

} // namespace

void order_by_median_splits(const CollisionMeshView& mesh, const Vec3* positions, Index leaves, Index* faces,
                            Scratch& scratch) {
    Executor& executor = scratch.executor();
    const Index count = mesh.face_count, items = 3 * count;
    const auto integers = scratch.borrow<Index>(4 * std::size_t{items} + 1);
    Index *lists = integers.data(), *next_lists = lists + items, *ranks = next_lists + items, *firsts = ranks + items;
    {
        const auto keys = scratch.borrow<std::uint64_t>(items);
        for_each(executor, items, KeyFace{mesh, positions, keys.data(), lists});
        executor.sort_pairs(keys.data(), lists, items, sorted_bits + 3, scratch);
    }
    for_each(executor, count, RankFace{lists, count, ranks});
    const auto splits = scratch.borrow<MedianSplit>(leaves / 2);
    for (auto height = static_cast<Index>(std::countr_zero(leaves)); height > 0; --height) {
        const SplitLevel level{count, height, lists, ranks, splits.data(), firsts};
        for_each(executor, divide_up(count, Index{1} << height), ChooseSplit{mesh, positions, level});
        for_each(executor, count, FlagFirstChild{level});
        executor.exclusive_sum(firsts, items + 1, scratch);
        for_each(executor, count, PartitionFaces{level, next_lists});
        std::swap(lists, next_lists);
    }
    executor.copy(faces, lists, count * sizeof(Index));
}

} // namespace pl::collision
