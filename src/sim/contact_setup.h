// From the bodies' surfaces and a scene's colliders to what contact needs, with the check that none start in each
// other.
#pragma once

#include "sim/body_surface.h"
#include "sim/dynamics_plan.h"

namespace pl {

/// Its parts are the surfaces and then the colliders, and so are its vertices. Throws InputError.
collision::Setup plan_contact(const Scene& scene, DynamicsPlan& plan, std::span<const BodySurface> surfaces,
                              Scratch& scratch);

} // namespace pl
