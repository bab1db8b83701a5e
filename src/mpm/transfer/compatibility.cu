#include "mpm/transfer/compatibility.h"

#include "mpm/boundary/particle_contact.h"
#include "mpm/particles/rest_neighbours.cuh"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

/// The share of its correction that a particle takes. It follows the strain since the last one, as the drift does: in
/// rubber that is held still, corrections would only make the supports slip.
struct CorrectedShare {
    /// These are norms of twice the strain. Below the first, the drift is too small to pay for.
    static constexpr float least_stretch = 0.1F, full_change = 0.2F, least_share = 0.01F;

    Particles particles;
    const Body* bodies;
    float duration;

    PL_HD float operator()(Index i) const {
        const Body& body = bodies[particles.body.load(i)];
        // A fit would lose the strain of a k0.
        if (!body.has_rest_shape || !body.began_uniform || particles.clearance.load(i) < 0 ||
            particles.formulation.load(i) > Formulation::neighbour ||
            norm(detail::left_stretch(particles.strain.load(i))) < least_stretch) {
            return 0;
        }
        const Mat3f gradient = particles.velocity_gradient.load(i);
        const float share = duration * norm(gradient + transpose(gradient)) / full_change;
        return share > least_share ? min(share, 1.0F) : 0;
    }
};

struct Correction {
    Mat3f strain;
    Vec3f place;
};

/// A neighbour does not count if it is across a slit or a collider, or has torn away by a cell.
PL_HD Correction fit_neighbours(const RestNeighbours& neighbours, Index i, float share) {
    const Particles& particles = neighbours.particles;
    const Side side{particles.side.load(i)};
    const SideSet across = side.code != 0 && !side.is_fold() ? side.opposed() : 0;
    const Cell first_cell = particles.first_cell.load(i), cell = particles.cell.load(i);
    const Vec3f initial_offset = particles.initial_offset.load(i), offset = particles.offset.load(i);
    const Mat3f strain = particles.strain.load(i);
    const float scale = 1 / (neighbours.radius(i) * neighbours.radius(i));
    const Mat3f unstrain = neighbours.bodies[particles.body.load(i)].to_unstressed;
    Mat3f moments, spread;
    Vec3f residuals, places;
    float weights = 0;
    neighbours.for_each_near(i, [&](Index other) {
        const Cell cells = particles.first_cell.load(other) - first_cell;
        const Vec3f apart = cast<float>(cells) + (particles.initial_offset.load(other) - initial_offset);
        const float nearness = 1 - scale * dot(apart, apart);
        if (nearness <= 0 || Side{particles.side.load(other)}.is_in(across)) {
            return;
        }
        const Vec3f moved =
            cast<float>(particles.cell.load(other) - cell - cells) + (particles.offset.load(other) - offset);
        const Vec3f at_rest = unstrain * apart;
        const Vec3f residual = moved + (apart - at_rest) - 0.5F * ((strain + particles.strain.load(other)) * at_rest);
        const float weight = nearness * max(1 - dot(residual, residual), 0.0F);
        moments = moments + outer(weight * residual, at_rest);
        spread = spread + outer(weight * at_rest, at_rest);
        residuals += weight * residual;
        places += weight * at_rest;
        weights += weight;
    });
    // Taken about the neighbours' centre, so that at a surface an error of position does not count as one of F too.
    const Vec3f center = places / (weights + 1e-30F);
    moments = moments - outer(residuals, center);
    spread = spread - outer(places, center);
    // The diagonal leaves F as it is along a direction with no neighbours, as across a sheet.
    return {share * moments * inverse(add_diagonal(spread, 0.01F * trace(spread) + 1e-6F)),
            (share / max(weights, 1.0F)) * residuals};
}

PL_HD void correct(const StepContext& context, Index i, const Correction& correction) {
    if (correction.place == Vec3f{}) {
        return;
    }
    const Particles& particles = context.particles;
    const Body& body = context.bodies[particles.body.load(i)];
    const Mat3f before = particles.strain.load(i), fitted = before + correction.strain;
    const float ratio = (1 + detail::volume_change(fitted)) / (1 + detail::volume_change(before));
    if (!(ratio > 0.5F)) {
        return;
    }
    // A change of volume is cut to give no more stress than one of shape, or it would be unstable in rubber.
    const float swelling = log(ratio), kept = min(2 * body.shear_over_bulk, 1.0F) * swelling;
    particles.strain.store(i, fitted + expm1((kept - swelling) / 3) * add_diagonal(fitted, 1.0F));
    if (body.dilation_weight != 0) {
        particles.dilation.store(i, particles.dilation.load(i) + kept);
    }
    ParticleContact::shift_a_little(context, i, correction.place);
}

} // namespace

bool restore_compatibility(const StepContext& context, Index particle_count, double duration, Scratch& scratch) {
    const CorrectedShare share_of{context.particles, context.bodies, static_cast<float>(duration)};
    if (reduce(scratch, particle_count, 0.0F, share_of, Greatest{}) == 0) {
        return false;
    }
    Executor& executor = scratch.executor();
    const RestOrder sorted(context.particles, context.bodies, particle_count, scratch,
                           [] PL_KERNEL(Index i) { return i; });
    const RestNeighbours neighbours = sorted.neighbours();
    const Index* order = neighbours.order;
    const Index batch = min(particle_count, Index{1} << 18); // It bounds the memory.
    const auto correction_loan = scratch.borrow<Correction>(batch);
    Correction* corrections = correction_loan.data();
    for (Index first = 0; first < particle_count; first += batch) {
        const Index count = min(particle_count - first, batch);
        for_each<Grain::medium>(executor, count, [=] PL_KERNEL(Index k) {
            const float share = share_of(order[first + k]);
            corrections[k] = share > 0 ? fit_neighbours(neighbours, order[first + k], share) : Correction{};
        });
        for_each<Grain::medium>(executor, count,
                                [=] PL_KERNEL(Index k) { correct(context, order[first + k], corrections[k]); });
    }
    return true;
}

} // namespace pl::mpm
