#include "fem/implicit/tile_assembly.h"

#include "fem/cpu/kernels.h"

namespace pl::fem {

TileAssembly::TileAssembly(const Body& body, linalg::BlockMatrix& matrix, std::span<const Index> ranks)
    : body_(&body), matrix_(&matrix) {
    const ElementData& data = body.elements.data();
    const linalg::BlockRows rows = matrix.rows();
    const int nodes = node_count(data.basis);
    for (Index slot = 0; slot < body.elements.slot_count(); ++slot) {
        for (int k = 0; k < nodes * nodes && body.numbering.elements[slot] != max_items; ++k) {
            const Index row = data.node.load(data.link(slot, k / nodes)),
                        column = data.node.load(data.link(slot, k % nodes));
            if (ranks[column] >= ranks[row]) {
                entries_.push_back(
                    {k * 9 * cpu_tile + slot % cpu_tile, static_cast<Index>(&rows.at(row, column) - rows.blocks)});
            }
        }
        if ((slot + 1) % cpu_tile == 0) {
            starts_.push_back(entries_.size());
        }
    }
}

void TileAssembly::assemble(double inertia) const {
    const linalg::BlockRows rows = matrix_->rows();
    std::fill_n(rows.blocks, matrix_->blocks().size(), Mat3{});
    const Mat3* contact_diagonal = body_->contact_diagonal.blocks();
    for (Index row = 0; contact_diagonal != nullptr && row < matrix_->size(); ++row) {
        rows.at(row, row) = contact_diagonal[row];
    }
    const CpuKernels& kernels = fem_kernels_for(body_->scratch->executor().device().instruction_set);
    visit_basis(body_->elements.data().basis, [&]<class Basis>(Basis) {
        alignas(64) double tile[Basis::nodes * Basis::nodes * 9 * cpu_tile];
        const StiffnessPass<Basis> pass{body_->elements.data(), inertia, tile};
        for (Index t = 0; t + 1 < starts_.size(); ++t) {
            std::get<CpuKernel<StiffnessPass<Basis>>>(kernels.passes)(pass, t * cpu_tile, (t + 1) * cpu_tile);
            for (std::size_t e = starts_[t]; e < starts_[t + 1]; ++e) {
                const auto [from, block] = entries_[e];
                PL_UNROLL
                for (int k = 0; k < 9; ++k) {
                    rows.blocks[block][k / 3][k % 3] += tile[from + k * cpu_tile];
                }
            }
        }
    });
}

} // namespace pl::fem
