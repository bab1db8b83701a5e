#pragma once

#include <pliant/shape.h>

namespace cli {

/// Boxes that fix each piece of a mesh at one end. What hangs by a node or along a line is free to turn, and so is a
/// piece of its own.
struct EndSupports {
    std::vector<pl::Box> boxes;
    std::vector<double> piece_size; ///< For each element, the longest side of its piece.
    bool conforming = true;         ///< Whether faces alone join the elements of each piece.
};

/// The ends are the low ones along `axis`. Throws InputError if there are too many pieces to list in a scene.
EndSupports end_supports(const pl::Tetrahedra& mesh, int axis);

} // namespace cli
