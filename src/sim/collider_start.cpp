#include "sim/collider_start.h"

#include "geometry/pose.h"

namespace pl {
namespace {

template <class T>
Keyed<T> offset_by(const Keyed<T>& keyed, const T& offset) {
    std::vector<Key<T>> keys = keyed.keys();
    for (Key<T>& key : keys) {
        key.value = key.value + offset;
    }
    return Keyed<T>::from_keys(std::move(keys));
}

/// `first` and then `second`, both about the origin, by the product of their quaternions.
Rotation composed(const Rotation& first, const Rotation& second) {
    constexpr double half_radians = std::numbers::pi / 360;
    const double a = std::cos(half_radians * second.degrees), b = std::cos(half_radians * first.degrees);
    const Vec3 u = std::sin(half_radians * second.degrees) * normalized(second.axis);
    const Vec3 v = std::sin(half_radians * first.degrees) * normalized(first.axis);
    const Vec3 axis = a * v + b * u + cross(u, v);
    return length(axis) > 1e-30 ? Rotation{axis, std::atan2(length(axis), a * b - dot(u, v)) / half_radians}
                                : Rotation{};
}

} // namespace

Placement placement_at_start(const Motion& motion) {
    return {motion.translate.at(0), motion.rotate.degrees.at(0)};
}

Motion motion_from(const Placement& start, const Motion& motion) {
    return {
        {motion.rotate.axis, offset_by(motion.rotate.degrees, -start.degrees), motion.rotate.about + start.translate},
        offset_by(motion.translate, -start.translate)};
}

ColliderDef placed_at(const Placement& start, ColliderDef collider) {
    Transform& transform = collider.shape.transform;
    if (start.degrees != 0) {
        const Turn& turn = collider.motion.rotate;
        const Vec3 origin = Affine::from(transform).offset;
        transform.translate = origin + rotation_change(turn.axis, start.degrees) * (origin - turn.about);
        transform.rotate = composed(transform.rotate, {turn.axis, start.degrees});
    }
    transform.translate += start.translate;
    collider.motion = motion_from(start, collider.motion);
    return collider;
}

} // namespace pl
