#pragma once

#include "base/lists.h"
#include "pliant/tetrahedra.h"

namespace pl {

/// Tells whether the lines and surface elements of a file lie on its tetrahedra.
class SolidIndex {
public:
    /// The mesh must outlive it, and stay unchanged.
    explicit SolidIndex(const Tetrahedra& mesh);

    /// Whether one tetrahedron has all of these nodes.
    bool joins(std::initializer_list<Index> nodes) const;

private:
    const Tetrahedra* mesh_;
    Lists elements_of_; ///< By node.
};

} // namespace pl
