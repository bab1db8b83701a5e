#pragma once

#include "pliant/materials/cam_clay.h"
#include "pliant/materials/corotated.h"
#include "pliant/materials/drucker_prager.h"
#include "pliant/materials/fluid.h"
#include "pliant/materials/hyperelastic.h"
#include "pliant/materials/linear.h"
#include "pliant/materials/mohr_coulomb.h"
#include "pliant/materials/mooney_rivlin.h"
#include "pliant/materials/mu_i.h"
#include "pliant/materials/neo_hookean.h"
#include "pliant/materials/snow.h"
#include "pliant/materials/stable_neo_hookean.h"
#include "pliant/materials/stvk.h"
#include "pliant/materials/von_mises.h"

#include <variant>

namespace pl {

/// The list of models. Scene files, validation and both back ends all follow from it.
using Material = std::variant<NeoHookean, Linear, StVenantKirchhoff, Corotated, StableNeoHookean, MooneyRivlin,
                              VonMises, DruckerPrager, Snow, Fluid, Hyperelastic, MohrCoulomb, CamClay, MuI>;

} // namespace pl
