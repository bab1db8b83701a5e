#pragma once

#include "fem/body.h"
#include "sim/body_surface.h"
#include "sim/solid_setup.h"

namespace pl {

/// Of the plan's solid `b`, whose nodes are the system's points from `first_point` on.
BodySurface surface_of_solid(const SolidPlan& plan, std::size_t b, const fem::Body& body, Index first_point,
                             bool meets_particles);

} // namespace pl
