// How the elements of a volume mesh join, and the changes that keep its sets.
#pragma once

#include "geometry/affine.h"
#include "geometry/tetrahedron.h"
#include "pliant/base/integers.h"
#include "pliant/tetrahedra.h"

namespace pl {

ElementVectors positions_of(const Tetrahedra& mesh, std::size_t element);

Bounds bounds_of(const Tetrahedra& mesh);
double volume_of(const Tetrahedra& mesh);

struct ElementFace {
    Triangle key; ///< Its corner nodes, ascending.
    Index element;
    std::uint8_t opposite; ///< The element's corner that is not on it.
    bool outer;            ///< No other element has it.

    /// Three corners, anticlockwise from outside the element, then the nodes after each along the edges. In a linear
    /// mesh the last three are zero.
    std::array<Index, 6> nodes(const Tetrahedra& mesh) const;
};

/// Every face once, in the order of the keys. Throws InputError if three elements share one.
std::vector<ElementFace> faces_of(const Tetrahedra& mesh);

/// The one of `faces` that has these corners, or null.
const ElementFace* find_face(std::span<const ElementFace> faces, Triangle corners);

/// For each node, which of the mesh's unconnected pieces it is in, numbered from 0.
std::vector<Index> pieces_of(const Tetrahedra& mesh);

/// Checks a mesh as a file has it, and makes it regular: see Mesh's constructor. Throws InputError.
Tetrahedra tidied(Tetrahedra mesh);

/// Adds nodes at the middles of the edges, after those that are there, or drops them.
Tetrahedra with_order(Tetrahedra mesh, int order);

/// A mirror image gets its elements turned, so that their volumes stay positive.
Tetrahedra transformed(Tetrahedra mesh, const Affine& place);

} // namespace pl
