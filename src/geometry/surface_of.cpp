#include "geometry/surface_of.h"

#include "geometry/across.h"
#include "geometry/affine.h"

namespace pl {
namespace {

constexpr double pi = std::numbers::pi;

/// Turns a profile of (radius, height) about the third column of `frame`.
Surface lathe(const std::vector<std::pair<double, double>>& profile, std::uint32_t sides, const Vec3& center,
              const Mat3& frame) {
    Surface surface;
    for (const auto& [radius, height] : profile) {
        const auto ring = static_cast<std::uint32_t>(surface.points.size());
        for (std::uint32_t side = 0; side < sides; ++side) {
            const double angle = pi * (2 * side + 1) / sides;
            surface.points.push_back(center + frame * Vec3{radius * std::cos(angle), radius * std::sin(angle), height});
            if (const std::uint32_t a = ring + side, b = ring + (side + 1) % sides; ring > 0) {
                surface.triangles.insert(surface.triangles.end(), {a - sides, b - sides, b, a - sides, b, a});
            }
        }
    }
    return surface;
}

/// Closes a ring of points. Halving it again and again leaves no point at which many thin triangles meet.
void cap(std::uint32_t ring, std::uint32_t sides, bool upward, Surface& surface) {
    for (std::uint32_t stride = 1; stride < sides; stride *= 2) {
        for (std::uint32_t a = 0; a + stride < sides; a += 2 * stride) {
            const std::uint32_t b = a + stride, c = b + stride < sides ? b + stride : 0;
            if (c != a) {
                surface.triangles.insert(surface.triangles.end(),
                                         {ring + a, ring + (upward ? b : c), ring + (upward ? c : b)});
            }
        }
    }
}

Surface prism(double radius, double bottom, double top, std::uint32_t sides, const Vec3& center, const Mat3& frame) {
    Surface surface = lathe({{radius, bottom}, {radius, top}}, sides, center, frame);
    cap(0, sides, false, surface);
    cap(sides, sides, true, surface);
    return surface;
}

Mat3 frame_along(const Vec3& axis) {
    const Vec3 along = normalized(axis);
    const Vec3 across = across_from(along);
    return transpose(Mat3{across, cross(along, across), along});
}

Surface surface_of(const Shape::Form& form, std::uint32_t smooth) {
    if (const auto* box = std::get_if<Box>(&form)) {
        const Vec3 half = 0.5 * (box->max - box->min);
        return prism(std::numbers::sqrt2, -1, 1, 4, box->min + half, {{half.x, 0, 0}, {0, half.y, 0}, {0, 0, half.z}});
    }
    if (const auto* sphere = std::get_if<Sphere>(&form)) {
        std::vector<std::pair<double, double>> profile;
        for (std::uint32_t ring = 0; ring <= smooth / 2; ++ring) {
            profile.emplace_back(ring < smooth / 2 ? std::sin(2 * pi * ring / smooth) : 0,
                                 -std::cos(2 * pi * ring / smooth));
        }
        return lathe(profile, smooth, sphere->center, Mat3::diagonal(sphere->radius));
    }
    if (const auto* cylinder = std::get_if<Cylinder>(&form)) {
        const auto& [from, to, radius] = *cylinder;
        return prism(radius, 0, length(to - from), smooth, from, frame_along(to - from));
    }
    const Mesh& mesh = std::get<Mesh>(form);
    Surface surface{mesh.vertices(), {}};
    for (const Triangle& triangle : mesh.triangles()) {
        surface.triangles.insert(surface.triangles.end(), triangle.begin(), triangle.end());
    }
    return surface;
}

} // namespace

Surface surface_of(const Shape& shape, const Bounds& scene, std::uint32_t sides) {
    const Affine place = Affine::from(shape.transform);
    if (const auto* plane = std::get_if<Plane>(&shape.form)) {
        const Vec3 normal = normalized(plane->normal * inverse(place.linear));
        const Vec3 foot = scene.center() - dot(scene.center() - place(plane->point), normal) * normal;
        return lathe({{length(scene.size()), 0}, {0, 0}}, 4, foot, frame_along(normal));
    }
    Surface surface = surface_of(shape.form, sides);
    for (Vec3& point : surface.points) {
        point = place(point);
    }
    return surface;
}

} // namespace pl
