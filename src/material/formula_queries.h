// What can be learned about a user's energy without running a simulation. The material must be valid.
#pragma once

#include "pliant/material.h"

namespace pl {

/// Whether the energy has a component of C or E, and so depends on the direction of the fibre.
bool uses_fibre(const Hyperelastic& model);
/// Whether it has one other than C11 or E11, and so depends on the direction of the sheet too.
bool uses_sheet(const Hyperelastic& model);

/// The stress of the undeformed material at time 0.
Mat3 stress_at_rest(const Hyperelastic& model);

} // namespace pl
