// The rows and columns of a sparse matrix's inverse that belong to a few nodes, as a dense matrix in host memory.
#pragma once

#include "linalg/frontal.h"

namespace pl::linalg {

class PartialInverse {
public:
    /// The factor must outlive it.
    explicit PartialInverse(const FrontalFactor& factor);

    /// Called when the factor has changed.
    void clear();
    /// Gives each of these nodes a place. The nodes that have one already may keep it, which saves their solves.
    void include(std::span<const Index> nodes);

    /// In the order of their places.
    std::span<const Index> nodes() const { return nodes_; }
    Index place_of(Index node) const { return places_[node]; }
    /// The solution at place `row`, under a unit vector at place `column`.
    Mat3 block(Index row, Index column) const;

    /// The numbers in a solution at all the places: three for each, and then some padding.
    std::size_t padded_size() const { return padded(nodes_.size()); }
    /// Adds the solution under a vector at one place.
    void add_solution(Index place, const Vec3& vector, double* to) const;

private:
    static std::size_t padded(std::size_t nodes) { return (3 * nodes + 7) / 8 * 8; }
    void make_room(std::size_t kept);

    const FrontalFactor* factor_;
    std::vector<Index> nodes_, places_;
    std::size_t stride_ = 0;
    AlignedNumbers entries_, room_; ///< The columns are `stride_` apart.
};

} // namespace pl::linalg
