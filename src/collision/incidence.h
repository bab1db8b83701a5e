// Lists the pairs at each vertex of a body, so that their forces are summed in a deterministic order.
#pragma once

#include "collision/pair.h"
#include "exec/device_lists.h"
#include "linalg/vectors.h"

namespace pl::collision {

struct IncidenceView {
    ListsView lists; ///< Item 4 p + k is vertex k of pair p.
    const Pair* pairs;

    /// Calls visit(pair, weight).
    template <class Visit>
    PL_HD void for_each_at(Index vertex, const Visit& visit) const {
        for (Index k = lists.starts[vertex]; k < lists.starts[vertex + 1]; ++k) {
            visit(lists.items[k] / 4, pairs[lists.items[k] / 4].weights[lists.items[k] % 4]);
        }
    }
};

class Incidence {
public:
    explicit Incidence(Executor& executor) : starts_(executor), items_(executor) {}

    void list(const PairList& pairs, Index vertices, Scratch& scratch);
    IncidenceView view(const PairList& pairs) const { return {{starts_.data(), items_.data()}, pairs.pairs}; }

private:
    Buffer<Index> starts_, items_;
};

} // namespace pl::collision
