#include "geometry/mass_properties.h"

#include "geometry/affine.h"
#include "geometry/facet_search.h"
#include "geometry/placed_shape.h"
#include "pliant/base/function_ref.h"

#include <algorithm>

namespace pl {
namespace {

/// The integrals of 1, x and x x^T.
struct VolumeMoments {
    double volume = 0;
    Vec3 first;
    Mat3 second;

    void add(double scale, const VolumeMoments& more) {
        *this = {volume + scale * more.volume, first + scale * more.first, second + scale * more.second};
    }

    VolumeMoments mapped(const Affine& map) const {
        const auto& [linear, offset] = map;
        const Vec3 moved = linear * first;
        VolumeMoments image;
        image.add(abs(determinant(linear)), {volume, moved + volume * offset,
                                             linear * second * transpose(linear) + outer(moved, offset) +
                                                 outer(offset, moved + volume * offset)});
        return image;
    }
};

/// About the centre of the form, which is returned too.
std::pair<VolumeMoments, Vec3> moments_of(const Shape::Form& form) {
    constexpr double pi = std::numbers::pi;
    const auto centred = [](double volume, const Mat3& spread) { return VolumeMoments{volume, {}, volume * spread}; };
    if (const auto* box = std::get_if<Box>(&form)) {
        const auto [x, y, z] = box->max - box->min;
        return {centred(x * y * z, (1.0 / 12) * Mat3{{x * x, 0, 0}, {0, y * y, 0}, {0, 0, z * z}}),
                (box->min + box->max) / 2.0};
    }
    if (const auto* sphere = std::get_if<Sphere>(&form)) {
        const double square = sphere->radius * sphere->radius;
        return {centred(4 * pi / 3 * square * sphere->radius, Mat3::diagonal(square / 5)), sphere->center};
    }
    if (const auto* cylinder = std::get_if<Cylinder>(&form)) {
        const Vec3 axis = cylinder->to - cylinder->from;
        const double square = cylinder->radius * cylinder->radius;
        return {centred(pi * square * length(axis),
                        add_diagonal((1.0 / 12 - square / 4 / dot(axis, axis)) * outer(axis, axis), square / 4)),
                (cylinder->from + cylinder->to) / 2.0};
    }
    const Mesh& mesh = std::get<Mesh>(form);
    const Vec3 apex = mesh.bounds().center();
    VolumeMoments sum;
    for (const Triangle& triangle : mesh.triangles()) {
        const Facet facet = facet_of(mesh.vertices(), triangle);
        const Mat3 corners{facet.a - apex, facet.b - apex, facet.c - apex};
        const Vec3 total = corners.x + corners.y + corners.z;
        sum.add(facet.volume_from(apex), {1, total / 4.0, 0.05 * (transpose(corners) * corners + outer(total, total))});
    }
    return {sum, apex};
}

/// Of what is counted more than once in a box, about `origin`. The samples are Roberts's additive recurrence.
VolumeMoments moments_of_excess(const Bounds& box, const Vec3& origin, int samples,
                                FunctionRef<int(const Vec3&)> excess_at) {
    constexpr double ratio = 1.22074408460575947536; // x^4 = x + 1
    const Vec3 sides = box.size(), stride{1 / ratio, 1 / (ratio * ratio), 1 / (ratio * ratio * ratio)};
    VolumeMoments sum;
    for (int n = 0; n < samples; ++n) {
        const Vec3 turns = splat(0.5) + static_cast<double>(n) * stride, share = turns - floor(turns);
        const Vec3 point = box.min + Vec3{share.x * sides.x, share.y * sides.y, share.z * sides.z},
                   arm = point - origin;
        sum.add(excess_at(point) * sides.x * sides.y * sides.z / samples, {1, arm, outer(arm, arm)});
    }
    return sum;
}

void remove_overlaps(std::span<const Shape> shapes, const Vec3& origin, int samples, VolumeMoments& sum) {
    const std::unique_ptr<Executor> host = make_executor(Device::cpu(1));
    std::vector<PlacedShape> placed;
    for (const Shape& shape : shapes) {
        PlacedShape own(*host, shape);
        Bounds shared;
        std::vector<const Solid*> earlier;
        for (const PlacedShape& other : placed) {
            if (intersect(own.bounds(), other.bounds())) {
                shared = shared.with(
                    Bounds{max(own.bounds().min, other.bounds().min), min(own.bounds().max, other.bounds().max)});
                earlier.push_back(&other.solid());
            }
        }
        const auto is_shared = [&](const Vec3& point) {
            const auto covers = [&](const Solid* solid) { return solid->cover(point) > 0; };
            return covers(&own.solid()) && std::ranges::any_of(earlier, covers) ? 1 : 0;
        };
        if (!earlier.empty()) {
            sum.add(-1, moments_of_excess(shared, origin, samples, is_shared));
        }
        placed.push_back(std::move(own));
    }
}

/// Where the shells of a mesh cross.
void remove_crossings(const Mesh& mesh, const Vec3& origin, int samples, VolumeMoments& sum) {
    if (mesh.closed() && sum.volume > (1 + 1e-6) * mesh.volume()) {
        const std::unique_ptr<Executor> host = make_executor(Device::cpu(1));
        const PlacedShape placed(*host, mesh);
        sum.add(-1, moments_of_excess(mesh.bounds(), origin, samples,
                                      [&](const Vec3& point) { return max(placed.solid().cover(point) - 1, 0); }));
    }
}

} // namespace

MassProperties mass_properties_of(std::span<const Shape> shapes, int samples) {
    VolumeMoments sum;
    Vec3 origin;
    for (const Shape& shape : shapes) {
        auto [moments, center] = moments_of(shape.form);
        if (const auto* mesh = std::get_if<Mesh>(&shape.form)) {
            remove_crossings(*mesh, center, samples, moments);
        }
        const Affine place = Affine::from(shape.transform);
        origin = &shape == shapes.data() ? place(center) : origin;
        sum.add(1, moments.mapped({place.linear, place(center) - origin}));
    }
    if (shapes.size() > 1) {
        remove_overlaps(shapes, origin, samples, sum);
    }
    if (!(sum.volume > 0)) {
        return {0, origin, {}};
    }
    const Mat3 spread = sum.second - (1 / sum.volume) * outer(sum.first, sum.first);
    return {sum.volume, origin + sum.first / sum.volume, Mat3::diagonal(trace(spread)) - spread};
}

} // namespace pl
