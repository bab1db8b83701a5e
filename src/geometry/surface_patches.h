// Cuts the part of a shape's surface that is inside another shape into small patches.
#pragma once

#include "pliant/shape.h"

namespace pl {

struct FlatPatch {
    Vec3 center;
    Vec3 area; ///< A vector, along the outward normal.
};

/// The selected part of a smooth stretch of the surface.
struct SelectedSide {
    std::vector<FlatPatch> patches;
    std::vector<Vec3> corners; ///< Three for each triangle that has a patch. A triangle may reach beyond the selection.
};

/// No patch is longer than `size`. A box that selects may be flat. A side that the selection only grazes, across a
/// sharp edge, is left out.
std::vector<SelectedSide> selected_sides(const Shape& shape, const Shape& selection, double size);

/// Whether the centre of any patch is in a selection.
bool any_inside(std::span<const FlatPatch> patches, const Shape& selection, double size);

/// For each point, whether it is in a selection.
std::vector<bool> are_inside(std::span<const Vec3> points, const Shape& selection, double size);

/// A point that is straight under the selected part of a side.
struct PointUnder {
    Index point;
    double depth;
    Vec3 normal;
};

/// Those of the points that are less than `depth` under it. The selection and the size are those that gave the side.
std::vector<PointUnder> points_under(const SelectedSide& side, const Shape& selection, double size,
                                     std::span<const Vec3> points, double depth);

} // namespace pl
