// What `fill` does for each form of shape.
#pragma once

#include "geometry/affine.h"
#include "geometry/meshing/fill.h"

namespace pl {

/// What is known of a placed shape before it is filled.
struct MeshEstimate {
    double elements; ///< Roughly.
    double volume;
    double good_size; ///< Elements of about this size would be well shaped, and lose nothing.
};

MeshEstimate estimate_for(const Box& box, const Affine& place, double size);
MeshEstimate estimate_for(const Sphere& sphere, const Affine& place, double size);
MeshEstimate estimate_for(const Cylinder& cylinder, const Affine& place, double size);
MeshEstimate estimate_for(const Mesh& surface, const Affine& place, double size);

Filling fill_form(const Box& box, const Affine& place, double size, int order);
Filling fill_form(const Sphere& sphere, const Affine& place, double size, int order);
Filling fill_form(const Cylinder& cylinder, const Affine& place, double size, int order);
Filling fill_form(const Mesh& surface, const Affine& place, double size, int order);

/// How much `place` stretches each axis.
inline Vec3 stretches_of(const Affine& place) {
    const Mat3 axes = transpose(place.linear);
    return {length(axes.x), length(axes.y), length(axes.z)};
}

/// Elements are made smaller than was asked where they would be flat, but not without limit: their count goes with the
/// cube. `extent` is the length of the whole shape.
inline double size_to_use(double size, double thickness, double extent) {
    const double most = min(size, extent);
    return min(max(3 * thickness, most / 4), most);
}

} // namespace pl
