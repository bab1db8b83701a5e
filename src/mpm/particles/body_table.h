// The table of particle bodies, in the grid's units.
#pragma once

#include "exec/uploads.h"
#include "mpm/setup.h"
#include "mpm/sources/emitters.h"

namespace pl::mpm {

/// The mass and the rest volume of this number of a body's particles, in the scene's units.
struct BodyInfo {
    std::string name;
    double particles = 1, mass = 0, rest_volume = 0;
    double first_volume_ratio = 1; ///< The mean J under its initial stress, at which it has the volume of its shape.
    double stress_shortfall = 0;   ///< See InitialStressFit.
    bool has_torn = false;         ///< Much of it has been stretched until it tore.
};

struct BodyTable {
    std::vector<Body> bodies; ///< The setup's, and then one for each emitter.
    std::vector<BodyInfo> info;
    std::vector<Nozzle> nozzles;
    std::vector<float> normal_weights; ///< For each velocity field: see MultiFieldContact.
    std::vector<Index> groups;         ///< Likewise: see MultiFieldView.
    double unit_mass = 0;              ///< The mass of a cell full of the densest material.
    float highest_rate = 0;            ///< The largest `rest_rate` of any body.
    bool has_formula = false;
    Uploads programs; ///< The compiled formulas of the bodies' materials.

    BodyTable(const Setup& setup, Executor& executor);
};

} // namespace pl::mpm
