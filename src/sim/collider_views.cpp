#include "sim/collider_views.h"

#include "geometry/pose.h"

namespace pl {
namespace {

Bounds bounds_of(const Snapshot& snapshot, const Scene& scene) {
    Bounds bounds;
    for (const BodySnapshot& body : snapshot.bodies) {
        for (const Vec3& point : body.points) {
            bounds = bounds.with(point);
        }
    }
    for (const EmitterDef& emitter : scene.emitters()) {
        bounds = bounds.with({emitter.center - splat(4 * emitter.radius), emitter.center + splat(4 * emitter.radius)});
    }
    return bounds.min.x <= bounds.max.x ? bounds : Bounds{{}, {}};
}

} // namespace

Snapshot scenery_of(const Snapshot& first, const Scene& scene) {
    Snapshot scenery;
    const Bounds bounds = bounds_of(first, scene);
    for (const ColliderDef& def : scene.colliders()) {
        if (first.bodies.front().has_points && !ever_moves(def.motion)) {
            auto [points, triangles] = surface_of(def.shape, bounds);
            scenery.colliders.push_back({def.name, {}, std::move(points), std::move(triangles)});
        }
    }
    return scenery;
}

void ColliderViews::add_to(Snapshot& snapshot, const Scene& scene, const Steering& steering) {
    for (std::size_t c = 0; c < scene.colliders().size(); ++c) {
        const ColliderDef& def = scene.colliders()[c];
        if (!ever_moves(def.motion) && !steering.colliders.contains(c)) {
            continue;
        }
        if (!at_rest_.contains(c)) {
            bounds_ = bounds_.min.x <= bounds_.max.x ? bounds_ : bounds_of(snapshot, scene);
            at_rest_[c] = surface_of(def.shape, bounds_);
        }
        const Pose pose = Pose::of(steering.motion_of_collider(scene, c), snapshot.time);
        ColliderSnapshot& collider = snapshot.colliders[c];
        collider.triangles = at_rest_[c].triangles;
        for (const Vec3& point : at_rest_[c].points) {
            collider.points.push_back(point + pose.displacement(point));
        }
    }
}

void ColliderViews::serialize(const Archive& archive) {
    archive.record("shown", [&](Columns& column) {
        column("min", bounds_.min);
        column("max", bounds_.max);
    });
}

} // namespace pl
