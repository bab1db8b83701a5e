#pragma once

#include "pliant/base/integers.h"

#include <numeric>
#include <span>
#include <vector>

namespace pl {

/// Many short lists of numbers, stored end to end (compressed sparse rows).
struct Lists {
    std::vector<Index> starts{0}; ///< Of each list in `items`, and then the end of the last.
    std::vector<Index> items{};

    Index size() const { return static_cast<Index>(starts.size() - 1); }
    std::span<const Index> operator[](std::size_t list) const {
        return std::span(items).subspan(starts[list], starts[list + 1] - starts[list]);
    }

    /// Ends the list whose items were just added.
    void close() { starts.push_back(static_cast<Index>(items.size())); }

    /// Makes `count` lists, and puts item(i) in list keys[i], for each i in order. Keys of `count` or more are skipped.
    template <class Item>
    static Lists group(std::size_t count, std::span<const Index> keys, const Item& item) {
        Lists lists{.starts = std::vector<Index>(count + 1)};
        for (const Index key : keys) {
            if (key < count) {
                ++lists.starts[key + 1];
            }
        }
        std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
        lists.items.resize(lists.starts.back());
        std::vector<Index> next = lists.starts;
        for (Index i = 0; i < keys.size(); ++i) {
            if (keys[i] < count) {
                lists.items[next[keys[i]]++] = item(i);
            }
        }
        return lists;
    }
};

} // namespace pl
