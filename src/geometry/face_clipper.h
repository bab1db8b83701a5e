// Finds the part of a face that is inside a shape.
#pragma once

#include "geometry/element_face.h"
#include "geometry/placed_shape.h"
#include "pliant/exec/executor.h"

#include <memory>

namespace pl {

/// A flat box is given a thickness that is well within the tolerance.
Shape thickened(Shape shape, double tolerance);

class FaceClipper {
public:
    /// Points that are within `tolerance` of the shape count as inside.
    FaceClipper(const Shape& shape, double tolerance);

    /// Weights that integrate over that part. They are exact up to degree 2, where its border is straight.
    FaceWeights weights_inside(const FaceVectors& positions, int order) const;

private:
    using Polygon = std::vector<Vec3>; ///< Points of the face.

    struct Face {
        const FaceVectors* positions;
        int order;
        double bulge; ///< How far it is from flat.
    };

    double distance(const Solid& bound, const Vec3& point, double reach) const;
    bool is_within(const Solid& bound, const Face& face, const Vec3& at) const;
    Polygon clip(const Polygon& polygon, const Solid& bound, const Face& face) const;
    void add_inside(const Face& face, const Mat3& corners, int depth, std::vector<Polygon>& parts) const;

    std::unique_ptr<Executor> host_;
    PlacedShape placed_;
    std::vector<Solid> bounds_; ///< The shape is what is inside all of these.
    double tolerance_;
};

} // namespace pl
