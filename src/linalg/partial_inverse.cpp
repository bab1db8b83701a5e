#include "linalg/partial_inverse.h"

#include "linalg/cpu/kernels.h"

#include <algorithm>

namespace pl::linalg {

PartialInverse::PartialInverse(const FrontalFactor& factor)
    : factor_(&factor), places_(factor.order().nodes.size(), max_items) {}

void PartialInverse::clear() {
    std::ranges::for_each(nodes_, [&](Index node) { places_[node] = max_items; });
    nodes_.clear();
}

/// Keeps the entries of the first `kept` places.
void PartialInverse::make_room(std::size_t kept) {
    if (padded_size() <= stride_) {
        return;
    }
    const std::size_t stride = padded(nodes_.size() + nodes_.size() / 4);
    AlignedNumbers entries(stride * stride);
    for (std::size_t column = 0; column < 3 * kept; ++column) {
        std::copy_n(entries_.data() + column * stride_, 3 * kept, entries.data() + column * stride);
    }
    entries_ = std::move(entries);
    stride_ = stride;
}

void PartialInverse::include(std::span<const Index> nodes) {
    if (nodes_.size() > 2 * nodes.size() + 16) { // Each place that is no longer needed slows `add_solution`.
        clear();
    }
    const std::size_t kept = nodes_.size();
    std::ranges::copy_if(nodes, std::back_inserter(nodes_), [&](Index node) { return places_[node] == max_items; });
    // Nodes that are close in the order of elimination have most of their fronts in common.
    const std::vector<Index>& ranks = factor_->order().ranks;
    std::ranges::sort(std::span(nodes_).subspan(kept), {}, [&](Index node) { return ranks[node]; });
    make_room(kept);

    const std::size_t lanes = factor_->kernels().lanes;
    for (std::size_t first = kept; first < nodes_.size(); first += lanes) {
        const std::size_t end = min(first + lanes, nodes_.size());
        factor_->solve_unit_vectors(std::span(nodes_).subspan(first, end - first), std::span(nodes_).first(end), room_);
        for (std::size_t row = 0; row < 3 * end; ++row) {
            const double* found = room_.data() + (3 * std::size_t{ranks[nodes_[row / 3]]} + row % 3) * 3 * lanes;
            for (std::size_t place = first; place < end; ++place) {
                for (std::size_t axis = 0; axis < 3; ++axis) {
                    const std::size_t column = 3 * place + axis;
                    entries_[column * stride_ + row] = entries_[row * stride_ + column] =
                        found[axis * lanes + place - first];
                }
            }
        }
    }
    for (std::size_t place = kept; place < nodes_.size(); ++place) {
        places_[nodes_[place]] = static_cast<Index>(place);
    }
}

Mat3 PartialInverse::block(Index row, Index column) const {
    Mat3 found;
    for (int axis = 0; axis < 3; ++axis) {
        std::copy_n(entries_.data() + (3 * std::size_t{row} + axis) * stride_ + 3 * std::size_t{column}, 3,
                    &found[axis].x);
    }
    return found;
}

void PartialInverse::add_solution(Index place, const Vec3& vector, double* to) const {
    factor_->kernels().add_three_columns(entries_.data() + 3 * std::size_t{place} * stride_, stride_, padded_size(),
                                         &vector.x, to);
}

} // namespace pl::linalg
