#pragma once

#include "base/lists.h"
#include "pliant/exec/buffer.h"

namespace pl {

/// Lists as kernels see them: list i is items[k] for each k from starts[i] up to starts[i + 1].
struct ListsView {
    const Index* starts = nullptr;
    const Index* items = nullptr;
};

/// A copy of some Lists in an executor's memory.
class DeviceLists {
public:
    explicit DeviceLists(Executor& executor, const Lists& lists = {})
        : starts_(executor, lists.starts), items_(executor, lists.items) {}

    ListsView view() const { return {starts_.data(), items_.data()}; }

private:
    Buffer<Index> starts_, items_;
};

} // namespace pl
