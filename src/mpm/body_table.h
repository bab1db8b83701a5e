// The bodies of a setup, in the grid's units.
#pragma once

#include "exec/uploads.h"
#include "mpm/emitters.h"
#include "mpm/setup.h"

namespace pl::mpm {

/// `particles` of a body's particles have this mass and this volume at rest, in the scene's units.
struct BodyInfo {
    std::string name;
    double particles = 1, mass = 0, rest_volume = 0;
};

struct BodyTable {
    std::vector<Body> bodies; ///< The setup's, and then one for each emitter.
    std::vector<BodyInfo> info;
    std::vector<Nozzle> nozzles;
    std::vector<float> normal_weights; ///< Of each field.
    double unit_mass = 0;              ///< Of a cell full of the densest material.
    float highest_rate = 0;            ///< Of the bodies' `rest_rate`.
    bool has_liquid = false, has_soil = false, has_formula = false;
    Uploads programs; ///< Of the bodies' laws.

    BodyTable(const Setup& setup, Executor& executor);
};

} // namespace pl::mpm
