#include "mpm/sources/splitting.h"

#include "mpm/boundary/particle_contact.h"
#include "mpm/sources/seeding.h"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

constexpr int no_axis = 3;

/// The axis at rest along which a particle is stretched furthest beyond its limit, or `no_axis`.
struct SplitAxis {
    /// A particle is due once it is this far from the next, in cells, and again whenever that stretch has doubled.
    static constexpr float widest_spacing = 0.8F, least_stretch = 1.25F;

    StepContext context;
    float share_of_limit;

    PL_HD int operator()(Index i) const {
        const Particles& particles = context.particles;
        const Body& body = context.bodies[particles.body.load(i)];
        if (!body.is_elastic() || particles.clearance.load(i) < 0) {
            return no_axis;
        }
        const Mat3f fibres = transpose(deformation_since_start(particles, context.bodies, i));
        const float first = share_of_limit * max(widest_spacing / body.spacing, float{least_stretch});
        int found = no_axis;
        float most = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const float limit = first * static_cast<float>(1 << particles.splits_along(i, axis));
            if (const float excess = dot(fibres[axis], fibres[axis]) / (limit * limit);
                excess > most && is_in_tension(body.law, particles.strain.load(i), fibres[axis])) {
                most = excess;
                found = axis;
            }
        }
        return found;
    }

    /// Material that spreads because it is pressed flat does not tear.
    PL_HD bool is_in_tension(const Law& any_law, const Mat3f& strain, const Vec3f& fibre) const {
        const Mat3f stress = visit_elastic(
            any_law, [&](const auto& law) { return at_time(law, context.control->time).respond(strain).kirchhoff; });
        return dot(fibre, stress * fibre) > 0.4F * dot(fibre, fibre) * norm(deviator(stress));
    }
};

/// Once a particle is due, all that are near their limit are split. A pattern that is partly split has notches too.
constexpr float near_limit = 0.87F;

/// Without a rest shape to be fitted to, a second split comes too late.
PL_HD bool is_at_limit(const StepContext& context, Index i) {
    return context.particles.split_count(i) >=
           (context.bodies[context.particles.body.load(i)].has_rest_shape ? most_splits : 1);
}

/// Where a child is at rest, from its parent.
struct Birthplace {
    Vec3f offset;
    Capsule capsule;
};

/// A child that would be beyond a face of the body is reflected in it, which keeps the density uniform.
PL_HD Birthplace birthplace(const Capsule& parent, Vec3f offset, float spacing) {
    if (parent.normal == Vector3<std::int8_t>{}) {
        return {offset, {min(parent.radius, max(outer_layer(spacing) - length(offset), 0.25F * spacing)), {}, {}}};
    }
    const Vec3f normal = normalized(cast<float>(parent.normal));
    const float aside = dot(parent.tip, normalized(offset)), room = parent.radius + abs(aside);
    float across = HUGE_VALF; // Its depth under the face that the tip points to.
    const Vec3f outward = (aside > 0 ? 1.0F : -1.0F) * normalized(offset);
    if (abs(aside) > 1e-3F) {
        across = room - dot(offset, outward);
        offset += 2 * min(across, 0.0F) * outward;
    }
    const float depth = parent.radius - dot(offset, normal);
    offset += 2 * min(depth, 0.0F) * normal;
    if (abs(across) < abs(depth)) {
        return {offset, {abs(across), {}, cast<std::int8_t>(127.0F * outward)}};
    }
    if (abs(depth) >= outer_layer(spacing)) {
        return {offset, {0.5F * spacing, {}, {}}};
    }
    return {offset, {abs(depth), across < 1 ? (abs(across) - abs(depth)) * outward : Vec3f{}, parent.normal}};
}

/// Each parent's two children begin as copies of it.
struct SplitParticle {
    StepContext context;
    Body* bodies;
    const Index* parents;
    const std::uint8_t* axes_from_one;
    Index first_child, first_id;

    PL_HD void operator()(Index k) const {
        const Particles& particles = context.particles;
        const Index parent = parents[k];
        Body& body = bodies[particles.body.load(parent)];
        const int axis = axes_from_one[parent] - 1;
        Vec3f step; // Only the outer layer knows where the surface is, so no step is longer than that is deep.
        step[axis] = min(body.period, 3 * outer_layer(body.spacing)) /
                     static_cast<float>(three_to_the(particles.splits_along(parent, axis) + 1));
        const Capsule capsule{particles.radius.load(parent), particles.tip.load(parent), particles.normal.load(parent)};
        const Birthplace places[2] = {birthplace(capsule, -step, body.spacing),
                                      birthplace(capsule, step, body.spacing)};
        const Mat3f deformation = deformation_since_start(particles, bodies, parent);
        const Mat3f gradient = particles.velocity_gradient.load(parent);
        // The three have the parent's momentum.
        const Vec3f velocity =
            particles.velocity.load(parent) - gradient * (deformation * (places[0].offset + places[1].offset)) / 3.0F;
        take_third(parent, axis, velocity);
        for (Index c = 0; c < 2; ++c) {
            const Index child = first_child + 2 * k + c;
            const Vec3f travel = deformation * places[c].offset;
            take_third(child, axis, velocity + gradient * travel);
            particles.splits.store(child, particles.splits.load(child) | Particles::child_bit);
            particles.id.store(child, first_id + 2 * k + c);
            particles.radius.store(child, places[c].capsule.radius);
            particles.tip.store(child, places[c].capsule.tip);
            particles.normal.store(child, places[c].capsule.normal);
            particles.initial_offset.store(child, particles.initial_offset.load(child) + places[c].offset);
            particles.offset.store(child, particles.offset.load(child) - places[c].offset);
            ParticleContact::shift(context, context.grid.bin_of(parent), child, travel);
        }
        atomic_set(&body.is_split);
    }

    PL_HD void take_third(Index i, int axis, const Vec3f& velocity) const {
        const Particles& particles = context.particles;
        particles.splits.store(i, static_cast<std::uint8_t>(particles.splits.load(i) + (1 << 2 * axis)));
        particles.volume.store(i, static_cast<float>(particles.mass_share(i) - 1));
        particles.contact_impulse.store(i, particles.contact_impulse.load(i) / 3.0F);
        particles.velocity.store(i, velocity);
    }
};

} // namespace

Overstretch find_overstretch(const StepContext& context, Index particle_count, Scratch& scratch) {
    const SplitAxis axis_of{context, 1};
    return reduce(scratch, particle_count, Overstretch{}, [=] PL_KERNEL(Index i) {
        return axis_of(i) != no_axis ? Overstretch{axis_of.context.particles.split_count(i) < most_splits,
                                                   is_at_limit(axis_of.context, i)}
                                     : Overstretch{};
    });
}

bool may_tear(const StepContext& context, const Body& body, Scratch& scratch) {
    // So much may be at the corners of a clamp, where the true stretch is unbounded.
    constexpr double harmless_cells = 8, harmless_share = 0.05;
    const SplitAxis axis_of{context, 1};
    const double particles = reduce(scratch, body.count + body.children, 0.0, [=] PL_KERNEL(Index k) {
        const Index i = body.particle(k);
        return is_at_limit(axis_of.context, i) && axis_of(i) != no_axis ? axis_of.context.particles.mass_share(i) : 0;
    });
    return particles > min(harmless_cells / std::pow(body.spacing, 3), harmless_share * body.count);
}

Buffer<Index> split_particles(StepContext context, Subfield& particles, Body* bodies, Index first_id,
                              Scratch& scratch) {
    Executor& executor = scratch.executor();
    const Index count = particles.size();
    const SplitAxis axis_of{context, near_limit};
    const auto flag_loan = scratch.borrow<std::uint8_t>(count);
    std::uint8_t* axes_from_one = flag_loan.data();
    for_each(executor, count, [=] PL_KERNEL(Index i) {
        const int axis = axis_of.context.particles.split_count(i) < most_splits ? axis_of(i) : no_axis;
        axes_from_one[i] = static_cast<std::uint8_t>(axis != no_axis ? axis + 1 : 0);
    });
    const Index due = reduce(scratch, count, Index{0}, [=] PL_KERNEL(Index i) { return Index{axes_from_one[i] != 0}; });
    if (count + 2.0 * due > 0.9 * max_items || first_id + 2.0 * due > UINT32_MAX) {
        throw std::bad_alloc();
    }
    Buffer<Index> listed(executor, due);
    const Index* parents = listed.data();
    executor.select(axes_from_one, count, listed.data(), scratch);

    const auto source_loan = scratch.borrow<Index>(count + 2 * due);
    Index* sources = source_loan.data();
    for_each(executor, count + 2 * due,
             [=] PL_KERNEL(Index i) { sources[i] = i < count ? i : parents[(i - count) / 2]; });
    particles.gather(sources, count + 2 * due, scratch);
    context.particles = Particles::of(particles);
    for_each<Grain::medium>(executor, due, SplitParticle{context, bodies, parents, axes_from_one, count, first_id});
    return listed;
}

} // namespace pl::mpm
