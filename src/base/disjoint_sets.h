#pragma once

#include "pliant/base/integers.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace pl {

/// Union-find. A set is named by its lowest member, so names do not depend on the order of joining.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), Index{0}); }

    Index find(Index item) {
        while (parent_[item] != item) {
            item = parent_[item] = parent_[parent_[item]];
        }
        return item;
    }

    void join(Index a, Index b) {
        a = find(a);
        b = find(b);
        parent_[std::max(a, b)] = std::min(a, b);
    }

private:
    std::vector<Index> parent_;
};

} // namespace pl
