// Assembles K + inertia M on a CPU, where SIMD lanes find the matrices of a tile of elements at once.
#pragma once

#include "fem/body.h"
#include "linalg/block_matrix.h"

namespace pl::fem {

class TileAssembly {
public:
    /// It fills only the blocks whose column has no lower a rank than their row, since a factor reads no others.
    TileAssembly(const Body& body, linalg::BlockMatrix& matrix, std::span<const Index> ranks);

    /// For the elements' present tangent, with the contact diagonal.
    void assemble(double inertia) const;

private:
    struct Entry {
        Index from, block; ///< Its place in what a StiffnessPass writes, and in the matrix.
    };

    const Body* body_;
    linalg::BlockMatrix* matrix_;
    std::vector<Entry> entries_;
    std::vector<std::size_t> starts_{0}; ///< Of each tile's entries.
};

} // namespace pl::fem
