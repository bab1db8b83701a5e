#pragma once

#include "pliant/base/integers.h"

#include <map>
#include <optional>
#include <vector>

namespace pl {

/// Finds nodes or elements by the numbers that a file gives them, which may have gaps and come in any order.
class Numbering {
public:
    /// `kind` is "node" or "element", for messages.
    explicit Numbering(const char* kind) : kind_(kind) {}

    /// Throws InputError if the number is taken.
    void add(std::int64_t number, Index index);
    std::optional<Index> find(std::int64_t number) const;
    /// Throws InputError if there is none.
    Index at(std::int64_t number) const;

private:
    const char* kind_;
    std::int64_t count_ = 0;
    std::vector<Index> low_;             ///< A table is fast, but its size must not follow a number in the file,
    std::map<std::int64_t, Index> high_; ///< so those far beyond the count are here.
};

} // namespace pl
