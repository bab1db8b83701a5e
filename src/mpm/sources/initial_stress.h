// Strains particles so that they start with a given stress.
#pragma once

#include "geometry/solid.h"
#include "mpm/particles/particles.h"
#include "pliant/exec/scratch.h"

#include <optional>

namespace pl::mpm {

/// A body that may weigh on those under it.
struct Overburden {
    Solid solid;
    Bounds bounds;
    double weight = 0; ///< Of a unit of its volume.
};

/// A pressure, and with `k0` also the weight of what is above. It is in the scene's units.
struct InitialStressField {
    double pressure = 0;
    std::optional<double> k0{};
    Vec3 up{};
    std::vector<Overburden> layers{};

    bool any() const { return pressure != 0 || k0; }
};

/// The worst among a body's particles.
struct InitialStressFit {
    double strain = 0;    ///< The size of F - I. It is infinite if that is not a number.
    double shortfall = 0; ///< The share of the stress that the material cannot carry.

    PL_HD friend InitialStressFit operator+(const InitialStressFit& a, const InitialStressFit& b) {
        return {max(a.strain, b.strain), max(a.shortfall, b.shortfall)};
    }
};

/// For the particles of one body, which have not moved. A law whose pressure is not linear in the strain takes their
/// mean pressure as that of no strain, so that their volume is the shape's.
InitialStressFit set_initial_stress(const InitialStressField& field, const Particles& particles, Body& body,
                                    double cell_size, Scratch& scratch);

} // namespace pl::mpm
