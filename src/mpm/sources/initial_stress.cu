#include "mpm/sources/initial_stress.h"

#include "geometry/across.h"
#include "material/stress.h"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

/// The length of a ray within a solid. A step never crosses its surface by more than a small part of a cell.
PL_HD double length_within(const Overburden& layer, const Vec3& start, const Vec3& up, double cell_size) {
    const Vec3 size = layer.bounds.size();
    const double top = dot(layer.bounds.center() - start, up) +
                       0.5 * (abs(up.x) * size.x + abs(up.y) * size.y + abs(up.z) * size.z) + cell_size;
    double within = 0, here = layer.solid.distance(start, max(top, 0.0)).value;
    for (double height = 0; height < top;) {
        const double step = max(abs(here), 0.25 * cell_size);
        height += step;
        const double next = layer.solid.distance(start + height * up, top).value;
        within += step * (max(-here, 0.0) + max(-next, 0.0)) / (abs(here) + abs(next) + 1e-300);
        here = next;
    }
    return within;
}

/// The elastic strain, F - I, at which a solid has this Kirchhoff stress. Newton's method, with the moduli at rest.
PL_HD Mat3 strain_under(const Law& law, const detail::Lame& lame, const Vec3& stress, const Mat3& axes) {
    const auto strain_of = [&](const Vec3& hencky) {
        return along_axes(axes, {expm1(hencky.x), expm1(hencky.y), expm1(hencky.z)});
    };
    if (const auto* clay = std::get_if<detail::CamClayLaw>(&law)) {
        return strain_of(clay->strain_under(stress));
    }
    const auto compliance = [&](const Mat3& load) {
        return add_diagonal((0.5 / lame.mu) * deviator(load), trace(load) / (9 * lame.lambda + 6 * lame.mu));
    };
    const Mat3 linear = compliance({{stress.x, 0, 0}, {0, stress.y, 0}, {0, 0, stress.z}});
    Mat3 strain = strain_of({linear.x.x, linear.y.y, linear.z.z});
    for (int iteration = 0; iteration < (is_plastic(law) ? 0 : 20); ++iteration) {
        strain = strain + compliance(along_axes(axes, stress) - report_point(law, strain).kirchhoff);
    }
    return strain;
}

} // namespace

InitialStressFit set_initial_stress(const InitialStressField& field, const Particles& particles, Body& body,
                                    double cell_size, Scratch& scratch) {
    const Buffer<Overburden> uploaded(scratch.executor(), field.layers);
    const auto loan = scratch.borrow<double>(body.count);
    double* weights = loan.data();
    const Overburden* layers = uploaded.data();
    const auto layer_count = static_cast<Index>(field.layers.size());
    const Index first = body.first;
    const Vec3 up = field.k0 ? field.up : Vec3{0, 0, 1};
    for_each<Grain::heavy>(scratch.executor(), body.count, [=] PL_KERNEL(Index i) {
        weights[i] = 0;
        for (Index l = 0; l < layer_count; ++l) {
            weights[i] +=
                layers[l].weight * length_within(layers[l], cell_size * particles.start(first + i), up, cell_size);
        }
    });
    const double pressure = field.pressure, k0 = field.k0.value_or(1);
    if (auto* clay = std::get_if<detail::CamClayLaw>(&body.law)) {
        const double weight = reduce(scratch, body.count, 0.0, [=] PL_KERNEL(Index i) { return weights[i]; });
        clay->unstrained += max(pressure + (1 + 2 * k0) / 3 * weight / body.count, 0.0);
    }
    const Law law = body.law;
    const detail::Lame lame = is_liquid(law) ? detail::Lame{} : lame_at_rest(law);
    const Vec3 across = across_from(up);
    const Mat3 axes{across, cross(up, across), up};
    const InitialStressFit fit = reduce(scratch, body.count, InitialStressFit{}, [=] PL_KERNEL(Index i) {
        const Vec3 stress = -Vec3{pressure + k0 * weights[i], pressure + k0 * weights[i], pressure + weights[i]};
        if (const auto* fluid = std::get_if<detail::FluidLaw>(&law)) {
            const double growth = min(stress.z / fluid->bulk, 0.0);
            particles.volume.store(first + i, static_cast<float>(growth));
            return InitialStressFit{-growth};
        }
        const Mat3 strain = strain_under(law, lame, stress, axes);
        particles.strain.store(first + i, cast<float>(strain));
        const double lack = norm(along_axes(axes, stress) - report_point(law, strain).kirchhoff);
        return InitialStressFit{lack < HUGE_VAL ? norm(strain) : HUGE_VAL, lack / (length(stress) + 1e-6 * lame.mu)};
    });
    if (body.has_rest_shape && body.began_uniform) {
        body.to_unstressed =
            reduce(scratch, 1, Mat3f{}, [=] PL_KERNEL(Index) { return inverse(particles.deformation(first)); });
    }
    return fit;
}

} // namespace pl::mpm
