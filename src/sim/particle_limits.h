// What a scene of particles must keep within. Each check throws InputError.
#pragma once

#include "mpm/setup.h"
#include "pliant/scene.h"

namespace pl {

/// A particle body in its place, before it is filled.
struct PlacedBody {
    PlacedShape shape;        ///< For a cloud, a box around it.
    std::vector<Vec3> points; ///< A cloud's.
    double volume = 0;
    double particles = 0; ///< About how many there will be.
};

// Without mpm.cell, the cell is the least of these over the bodies and emitters.
inline double default_cell_for(double volume) {
    return std::cbrt(volume) / 20;
}
inline double default_cell_for(const EmitterDef& emitter) {
    return emitter.radius / 3;
}

/// Returns the bytes that the scene needs.
double check_size(const Scene& scene, std::span<const PlacedBody> bodies, double cell, Executor& executor);

/// Particles work in single precision, so the ratios that they use must be well within its range.
void check_range(const Scene& scene, std::span<const PlacedBody> bodies, double cell);

void check_step_count(const Scene& scene, const mpm::Setup& setup);

} // namespace pl
