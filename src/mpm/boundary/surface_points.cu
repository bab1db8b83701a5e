#include "mpm/boundary/surface_points.h"

#include "mpm/transfer/stencil.h"
#include "pliant/exec/for_each.cuh"

#include <algorithm>
#include <map>

namespace pl::mpm {
namespace {

PL_HD Vec3 position_of(const SurfacePoint& point, const Particles& particles) {
    return particles.position(point.particle) + cast<double>(point.foot);
}

PL_HD ContactPoint& contact_of(const SurfacePoint& point, const ContactView& contacts) {
    return contacts.points[contacts.first[point.bin] + point.slot];
}

/// The time from the start of a load's segment to the middle of the time step.
PL_HD double time_into(const LoadSegment& load, const StepControl& control) {
    return control.time + control.pass.next_dt / 2 - load.start;
}

/// Finds the traction that has a load's torque, and no net force.
struct SpreadTorque {
    Particles particles;
    BoundaryView boundary;
    const StepControl* control;

    PL_HD void operator()(Index l) const {
        LoadSegment& load = boundary.loads[l];
        const Vec3 torque = load.values.torque + time_into(load, *control) * load.rates.torque;
        const Vec3 origin = boundary.surface_points[load.first].start;
        double area = 0;
        Vec3 sum;
        Mat3 squares;
        for (Index p = load.first; p < load.end && torque != Vec3{}; ++p) {
            if (const SurfacePoint& point = boundary.surface_points[p]; point.particle != max_items) {
                const Vec3 arm = position_of(point, particles) - origin;
                area += point.rest_area;
                sum += double{point.rest_area} * arm;
                squares = squares + outer(double{point.rest_area} * arm, arm);
            }
        }
        load.twist = {};
        if (area > 0) {
            const Mat3 spread = squares - outer(sum, sum / area);
            load.center = origin + sum / area;
            load.twist = inverse(Mat3::diagonal((1 + 1e-9) * trace(spread) + 1e-12 * area) - spread) * torque;
        }
    }
};

/// A support gives its points their velocity, and does not make up errors of position. There are more points than the
/// grid can satisfy, so their impulses would grow against each other without end. The lag that remains is about a
/// twentieth of a cell times the strain.
struct PlaceSurfacePoint {
    Particles particles;
    GridView grid;
    BoundaryView boundary;
    const StepControl* control;

    PL_HD void operator()(Index p) const {
        const SurfacePoint& point = boundary.surface_points[p];
        const PassParameters& pass = control->pass;
        if (point.particle == max_items || pass.next_dt == 0) {
            return;
        }
        ContactPoint contact{.place = particles.place_in_tile(point.particle, grid.bins[point.bin].origin),
                             .lever = point.lever,
                             .normal = point.axes,
                             .velocity = {},
                             .impulse = pass.warm_start * point.impulse,
                             .friction = 0,
                             .particle = point.particle,
                             .account = point.part,
                             .anchor = point.anchor,
                             .kind = point.axes != Vec3f{} ? ContactPoint::support : ContactPoint::load,
                             .rank = 0,
                             .siblings = 1};
        if (contact.kind == ContactPoint::support) {
            const Collider& support = boundary.colliders[point.part];
            contact.velocity = cast<float>(support.velocity_at(support.placed(point.start), pass));
        } else {
            const LoadSegment& load = boundary.loads[point.part];
            const double time = time_into(load, *control);
            const Vec3 traction = load.values.traction + time * load.rates.traction +
                                  cross(load.twist, position_of(point, particles) - load.center);
            const Vec3 force = double{point.rest_area} * traction -
                               (load.values.pressure + time * load.rates.pressure) * cast<double>(point.area);
            contact.impulse = cast<float>(double{pass.next_dt} * force);
        }
        contact_of(point, boundary.contacts) = contact;
    }
};

struct AdvanceSurfacePoint {
    /// Further out than this, a particle's nodes say nothing of the motion of material that flows.
    static constexpr float longest_foot = 2.5F;

    const Body* bodies;
    GridView grid;
    BoundaryView boundary;
    LagrangianView lagrangian;
    const StepControl* control;

    PL_HD void operator()(Index p) const {
        SurfacePoint& point = boundary.surface_points[p];
        if (point.particle == max_items || control->pass.next_dt == 0) {
            return;
        }
        const ContactPoint& contact = contact_of(point, boundary.contacts);
        const Stencil<float> stencil = Stencil<float>::around(contact.place);
        const Member* member = lagrangian.find(point.bin, point.particle);
        const Mat3f change =
            control->pass.next_dt *
            (member != nullptr ? member->lever_gradient
                               : gradient_of(gather_blocks(grid.nodes, grid.bins[point.bin].blocks, stencil), stencil));
        point.impulse = control->pass.keeps_impulses ? contact.impulse : point.impulse;
        const Mat3f straining = member != nullptr ? control->pass.next_dt * member->gradient : change;
        point.area += trace(straining) * point.area - point.area * straining;
        point.foot += change * point.foot;
        const bool may_be_long = member != nullptr || bodies[grid.bins[point.bin].body].is_elastic();
        const float excess = may_be_long ? 1 : max(length(point.foot) / longest_foot, 1.0F);
        point.foot = point.foot / excess;
        point.lever = (point.lever + change * point.lever) / excess;
    }
};

} // namespace

std::vector<SurfacePoint> merge_supports(std::span<const SurfacePoint> points) {
    std::vector<SurfacePoint> merged;
    std::map<std::pair<Index, Index>, std::vector<std::size_t>> on_particle;
    for (const SurfacePoint& point : points) {
        if (point.axes == Vec3f{}) {
            merged.push_back(point);
            continue;
        }
        std::vector<std::size_t>& others = on_particle[{point.id, point.part}];
        const auto same_face = std::ranges::find_if(others, [&](std::size_t k) {
            return dot(merged[k].area, point.area) > 0.8F * length(merged[k].area) * point.rest_area;
        });
        if (same_face == others.end()) {
            others.push_back(merged.size());
            merged.push_back(point);
            continue;
        }
        SurfacePoint& sum = merged[*same_face];
        if (dot(sum.lever, sum.area) > 0.9999F * length(sum.lever) * length(sum.area)) {
            continue;
        }
        sum.rest_area += point.rest_area;
        sum.area += point.area;
        const float share = point.rest_area / sum.rest_area;
        sum.start += double{share} * (point.start - sum.start);
        sum.foot += share * (point.foot - sum.foot);
        sum.lever += share * (point.lever - sum.lever);
    }
    return merged;
}

void anchor_surface_points(Executor& executor, const BoundaryView& boundary, Index proxy_count) {
    for_each<Grain::medium>(executor, proxy_count > 0 ? boundary.surface_point_count : 0, [=] PL_KERNEL(Index p) {
        if (SurfacePoint& point = boundary.surface_points[p]; point.proxy != max_items) {
            const ColliderPiece& piece = boundary.pieces[boundary.piece_count - proxy_count + point.proxy];
            const Vec3 place = boundary.cell_size * point.start;
            point.anchor =
                boundary.proxies.anchor(piece.first_facet + piece.solid.tree.nearest(place, HUGE_VAL).facet, place);
        }
    });
}

void mark_tied(Executor& executor, const Particles& particles, std::span<const Index> places) {
    const Buffer<Index> uploaded(executor, places);
    const Index* list = uploaded.data();
    const View<std::uint8_t> stuck = particles.stuck;
    for_each(executor, static_cast<Index>(places.size()),
             [=] PL_KERNEL(Index k) { stuck.store(list[k], std::uint8_t{tied_bit}); });
}

void locate_surface_points(const Particles& particles, Index count, const GridView& grid, const BoundaryView& boundary,
                           Scratch& scratch) {
    const Index size = boundary.surface_point_count;
    if (size == 0) {
        return;
    }
    SurfacePoint* points = boundary.surface_points;
    const auto id_loan = scratch.borrow<std::uint64_t>(size);
    const auto order_loan = scratch.borrow<Index>(size);
    std::uint64_t* ids = id_loan.data();
    Index* order = order_loan.data();
    for_each(scratch.executor(), size, [=] PL_KERNEL(Index p) {
        points[p].particle = max_items;
        ids[p] = points[p].id;
        order[p] = p;
    });
    scratch.executor().sort_pairs(ids, order, size, 32, scratch);
    for_each(scratch.executor(), count, [=] PL_KERNEL(Index i) {
        const Index id = particles.id.load(i);
        for (Index k = first_where(size, [&](Index at) { return ids[at] >= id; }); k < size && ids[k] == id; ++k) {
            points[order[k]].particle = i;
            points[order[k]].bin = grid.bin_of(i);
        }
    });
}

void place_surface_points(Executor& executor, const StepContext& context) {
    const BoundaryView& boundary = context.boundary;
    for_each(executor, boundary.twisting_loads, SpreadTorque{context.particles, boundary, context.control});
    for_each<Grain::medium>(executor, boundary.surface_point_count,
                            PlaceSurfacePoint{context.particles, context.grid, boundary, context.control});
}

void advance_surface_points(Executor& executor, const StepContext& context) {
    for_each<Grain::medium>(
        executor, context.boundary.surface_point_count,
        AdvanceSurfacePoint{context.bodies, context.grid, context.boundary, context.lagrangian, context.control});
}

} // namespace pl::mpm
