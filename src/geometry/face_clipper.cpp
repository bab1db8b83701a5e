#include "geometry/face_clipper.h"

#include <algorithm>

namespace pl {
namespace {

/// A curved border is followed by chords, of about this share of the shape's size.
constexpr double chord_share = 1.0 / 100;

bool has_walls(const Shape& shape) {
    return std::holds_alternative<Box>(shape.form) || std::holds_alternative<Cylinder>(shape.form);
}

/// The quadratic that is 1 at one point of the face rule and 0 at the other five. The points make two orbits of three
/// under the face's rotations.
double cardinal_value(int point, const Vec3& at) {
    const Vec3 own = face_point(point), other = face_point((point + 3) % 6);
    const int axis = point % 3, next = (axis + 1) % 3;
    // This is 1 on the point's orbit and 0 on the other.
    const double orbit = (dot(at, at) - dot(other, other)) / (dot(own, own) - dot(other, other));
    // The parts of x and x^2 that have no mean over an orbit are combined so as to vanish on the other one.
    const auto linear = [&](const Vec3& x) { return x[axis] - 1.0 / 3; };
    const auto square = [&](const Vec3& x) { return x[axis] * x[axis] - dot(x, x) / 3; };
    const double ratio = other[axis] + other[next];
    return orbit / 3 + 2.0 / 3 * (square(at) - ratio * linear(at)) / (square(own) - ratio * linear(own));
}

} // namespace

Shape thickened(Shape shape, double tolerance) {
    if (auto* box = std::get_if<Box>(&shape.form)) {
        for (int axis = 0; axis < 3; ++axis) {
            const double margin = tolerance / abs(shape.transform.scale[axis]) / 4;
            box->min[axis] -= margin;
            box->max[axis] += margin;
        }
    }
    return shape;
}

FaceClipper::FaceClipper(const Shape& shape, double tolerance)
    : host_(make_executor(Device::cpu(1))), placed_(*host_, shape, has_walls(shape)), bounds_(placed_.pieces()),
      tolerance_(tolerance) {}

/// A box or a cylinder is taken as the walls of a container, so that its edges stay sharp.
double FaceClipper::distance(const Solid& bound, const Vec3& point, double reach) const {
    return placed_.solid().inside_out ? -bound.form_distance(point).value : bound.distance(point, reach).value;
}

/// A curved face is only close to the round shape that it was made from.
bool FaceClipper::is_within(const Solid& bound, const Face& face, const Vec3& at) const {
    const double allowed = tolerance_ + (bound.kind == Solid::Kind::plane ? 0 : 0.05 * face.bulge);
    return distance(bound, face.positions->value(face.order, at), 2 * allowed) <= allowed;
}

FaceClipper::Polygon FaceClipper::clip(const Polygon& polygon, const Solid& bound, const Face& face) const {
    Polygon kept;
    for (std::size_t k = 0; k < polygon.size(); ++k) {
        Vec3 from = polygon[k], to = polygon[(k + 1) % polygon.size()];
        const bool starts_within = is_within(bound, face, from);
        if (starts_within) {
            kept.push_back(from);
        }
        if (starts_within != is_within(bound, face, to)) {
            for (int halvings = 0; halvings < (bound.kind == Solid::Kind::plane ? 30 : 12); ++halvings) {
                const Vec3 middle = (from + to) / 2.0;
                (is_within(bound, face, middle) == starts_within ? from : to) = middle;
            }
            kept.push_back(starts_within ? from : to);
        }
    }
    return kept;
}

void FaceClipper::add_inside(const Face& face, const Mat3& corners, int depth, std::vector<Polygon>& parts) const {
    const auto position = [&](const Vec3& at) { return face.positions->value(face.order, at); };
    const Vec3 center = position((corners.x + corners.y + corners.z) / 3.0);
    double radius = 0;
    for (int k = 0; k < 3; ++k) {
        radius = max(radius, length(position(corners[k]) - center));
    }
    const double reach = radius + std::ldexp(2 * face.bulge, -2 * depth) + 0.05 * face.bulge + tolerance_;
    const bool is_coarse = depth < 3 || (depth < 20 && radius > chord_share * max_norm(placed_.bounds().size()));
    bool is_cut_by_curve = false;
    for (const Solid& bound : bounds_) {
        const double away = distance(bound, center, 2 * reach);
        if (away > reach) {
            return;
        }
        const bool is_flat = bound.kind == Solid::Kind::plane && (face.bulge <= tolerance_ || depth >= 3);
        is_cut_by_curve = is_cut_by_curve || (!is_flat && away > -reach);
    }
    if (is_cut_by_curve && is_coarse) {
        const Mat3 middles{(corners.x + corners.y) / 2.0, (corners.y + corners.z) / 2.0, (corners.z + corners.x) / 2.0};
        for (int k = 0; k < 3; ++k) {
            add_inside(face, {corners[k], middles[k], middles[(k + 2) % 3]}, depth + 1, parts);
        }
        add_inside(face, middles, depth + 1, parts);
        return;
    }
    Polygon polygon{corners.x, corners.y, corners.z};
    for (const Solid& bound : bounds_) {
        polygon = clip(polygon, bound, face);
    }
    parts.push_back(std::move(polygon));
}

FaceWeights FaceClipper::weights_inside(const FaceVectors& positions, int order) const {
    Face face{&positions, order, 0};
    for (int k = 0; k < 3 && order == 2; ++k) {
        const Vec3* nodes = positions.at_node;
        face.bulge = max(face.bulge, length(nodes[3 + k] - (nodes[k] + nodes[(k + 1) % 3]) / 2.0));
    }
    std::vector<Polygon> parts;
    add_inside(face, Mat3::diagonal(1), 0, parts);
    FaceWeights weights{};
    for (const Polygon& part : parts) {
        for (std::size_t k = 2; k < part.size(); ++k) {
            const Mat3 corners{part[0], part[k - 1], part[k]};
            for (int n = 0; n < 3 * face_rule_size; ++n) { // The middles of a triangle's sides integrate degree 2.
                weights[n / 3] +=
                    determinant(corners) / 6 * cardinal_value(n / 3, (corners[n % 3] + corners[(n + 1) % 3]) / 2.0);
            }
        }
    }
    return weights;
}

} // namespace pl
