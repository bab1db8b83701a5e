#include "mpm/smoothing.h"

#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

/// Least squares over the particles in one octant of a bin.
struct Fit {
    float count = 0, compression = 0, sum = 0;
    Vec3f places, moment;
    Mat3f squares;

    /// Expansion counts only up to the scale of the compression, or one separated drop would relieve the pressure of
    /// all the others.
    PL_HD float shared_part(float growth) const { return min(growth, 2 * compression / count); }

    PL_HD void add(const Vec3f& place, float value) {
        sum += value;
        places += place;
        moment += value * place;
        squares = squares + outer(place, place);
    }

    /// Leaves the means in `sum` and `places`, and the slope in `moment`.
    PL_HD void solve() {
        const Mat3f spread = add_diagonal(squares - outer(places, places / count), 1e-3F * count);
        places = places / count;
        moment = inverse(spread) * (moment - sum * places);
        sum /= count;
    }

    PL_HD float at(const Vec3f& place) const { return sum + dot(moment, place - places); }
};

struct SmoothBin {
    Particles particles;
    const Body* bodies;
    const Bin* bins;
    const StepControl* control;

    /// Calls visit(particle, place in the tile, the fit for its octant).
    template <class Visit>
    PL_HD void each(const Bin& bin, Fit (&fits)[8], const Visit& visit) const {
        for (Index i = bin.begin; i < bin.end; ++i) {
            const Vec3f place = cast<float>(particles.cell.load(i) - bin.origin) + particles.initial_offset.load(i) +
                                particles.offset.load(i) - splat(float{tile_center});
            visit(i, place, fits[(place.x < 0 ? 0 : 4) + (place.y < 0 ? 0 : 2) + (place.z < 0 ? 0 : 1)]);
        }
    }

    PL_HD void operator()(Index b) const {
        const Bin bin = bins[b];
        if (!control->periodic_work_due() || !is_liquid(bodies[bin.body].law)) {
            return;
        }
        Fit fits[8];
        each(bin, fits, [&](Index i, const Vec3f&, Fit& fit) {
            fit.count += 1;
            fit.compression += max(-particles.volume.load(i), 0.0F);
        });
        each(bin, fits,
             [&](Index i, const Vec3f& place, Fit& fit) { fit.add(place, fit.shared_part(particles.volume.load(i))); });
        for (Fit& fit : fits) {
            if (fit.count > 0) {
                fit.solve();
            }
        }
        each(bin, fits, [&](Index i, const Vec3f& place, const Fit& fit) {
            const float growth = particles.volume.load(i);
            particles.volume.store(i, max(growth - fit.shared_part(growth) + fit.at(place), 0.5F * (growth - 1)));
        });
    }
};

} // namespace

void smooth_liquids(Executor& executor, const StepContext& context) {
    if (context.has_liquid && (executor.on_gpu() || context.control->periodic_work_due())) {
        for_each<Grain::heavy>(executor, context.grid.bin_count,
                               SmoothBin{context.particles, context.bodies, context.grid.bins, context.control});
    }
}

} // namespace pl::mpm
