#include "mpm/boundary/split_surface_points.h"

#include "mpm/boundary/particle_contact.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

/// Writes three places for each point. Those that it does not need have no area.
struct ShareSurfacePoint {
    StepContext context;
    const Index* parents;
    Index parent_count, first_child;
    SurfacePoint* shared;

    PL_HD void operator()(Index p) const {
        SurfacePoint point = context.boundary.surface_points[p];
        const Index k = lower_bound(parents, parent_count, point.particle);
        const bool is_split = k < parent_count && parents[k] == point.particle;
        if (is_split) {
            point.rest_area /= 3;
            point.area = point.area / 3.0F;
            point.impulse = point.impulse / 3.0F;
        }
        shared[3 * p] = point;
        for (Index c = 0; c < 2; ++c) {
            shared[3 * p + 1 + c] = is_split ? on_child(point, first_child + 2 * k + c) : SurfacePoint{};
        }
    }

    /// It moves along the surface. A support's points stay within the outer layer, and a load keeps its stress.
    PL_HD SurfacePoint on_child(SurfacePoint point, Index child) const {
        const Particles& particles = context.particles;
        const Mat3f deformation = deformation_since_start(particles, context.bodies, child);
        const Vec3f apart = particles.initial_offset.load(child) - particles.initial_offset.load(point.particle);
        const Vec3f normal = normalized(point.area * deformation), rise = dot(apart, normal) * normal;
        point.id = particles.id.load(child);
        point.start += cast<double>(apart - rise);
        point.foot -= deformation * rise;
        if (point.axes == Vec3f{}) {
            return point;
        }
        point.lever -= deformation * rise;
        const float depth = dot(inverse(deformation) * point.lever, normal);
        return depth < outer_layer(context.bodies[particles.body.load(child)].spacing) ? point : SurfacePoint{};
    }
};

} // namespace

std::vector<SurfacePoint> share_surface_points(const StepContext& context, const Buffer<Index>& parents,
                                               Index first_child, Scratch& scratch) {
    const Index count = context.boundary.surface_point_count;
    Buffer<SurfacePoint> shared(scratch.executor(), 3 * std::size_t{count});
    for_each<Grain::medium>(
        scratch.executor(), count,
        ShareSurfacePoint{context, parents.data(), static_cast<Index>(parents.size()), first_child, shared.data()});
    std::vector<SurfacePoint> points = shared.download();
    // The points of removed particles stay, since they count in the area of a load.
    std::erase_if(points, [](const SurfacePoint& point) { return point.rest_area == 0; });
    return points;
}

void map_surface_points(Executor& executor, const StepContext& context, SurfaceMap direction) {
    for_each(executor, context.boundary.surface_point_count, [=] PL_KERNEL(Index p) {
        SurfacePoint& point = context.boundary.surface_points[p];
        if (point.particle != max_items && context.particles.split_count(point.particle) > 0) {
            const Mat3f deformation = context.particles.deformation(point.particle);
            const Mat3f map = direction == SurfaceMap::to_rest ? inverse(deformation) : deformation;
            point.foot = map * point.foot;
            point.lever = map * point.lever;
            point.area = cofactor(map) * point.area;
        }
    });
}

void return_to_supports(const StepContext& context, Scratch& scratch) {
    const Index count = context.boundary.surface_point_count;
    if (count == 0) {
        return;
    }
    const SurfacePoint* points = context.boundary.surface_points;
    const auto key_loan = scratch.borrow<std::uint64_t>(count);
    const auto order_loan = scratch.borrow<Index>(count);
    std::uint64_t* keys = key_loan.data();
    Index* order = order_loan.data();
    for_each(scratch.executor(), count, [=] PL_KERNEL(Index p) {
        keys[p] = points[p].axes != Vec3f{} ? points[p].particle : max_items;
        order[p] = p;
    });
    scratch.executor().sort_pairs(keys, order, count, 32, scratch);
    for_each<Grain::medium>(scratch.executor(), count, [=] PL_KERNEL(Index first) {
        const auto i = static_cast<Index>(keys[first]);
        if (i == max_items || (first > 0 && keys[first - 1] == i) || context.particles.split_count(i) == 0) {
            return;
        }
        Vec3f errors, held;
        for (Index k = first; k < count && keys[k] == i; ++k) {
            const SurfacePoint& point = points[order[k]];
            const Vec3 target = context.boundary.colliders[point.part].placed(point.start);
            const Vec3f error = cast<float>(target - context.particles.position(i)) - point.foot;
            for (int axis = 0; axis < 3; ++axis) {
                errors[axis] += point.axes[axis] * error[axis];
            }
            held += point.axes;
        }
        const Vec3f mean{errors.x / max(held.x, 1.0F), errors.y / max(held.y, 1.0F), errors.z / max(held.z, 1.0F)};
        ParticleContact::shift_a_little(context, i, mean);
    });
}

} // namespace pl::mpm
