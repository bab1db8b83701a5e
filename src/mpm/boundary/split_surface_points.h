// Keeps supports and loads with particles that are split, and whose strains and positions are then corrected often.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/buffer.h"
#include "pliant/exec/scratch.h"

#include <vector>

namespace pl::mpm {

/// All the surface points, with those on split particles shared among the three. The two children of parents[k] are the
/// particles from first_child + 2 k on, and the rest have not been sorted since the points were located.
std::vector<SurfacePoint> share_surface_points(const StepContext& context, const Buffer<Index>& parents,
                                               Index first_child, Scratch& scratch);

enum class SurfaceMap { to_rest, from_rest };

/// Levers and areas deform with their particles' F. So they are taken to rest before that is corrected, and back after.
void map_surface_points(Executor& executor, const StepContext& context, SurfaceMap direction);

/// A support gives its points only their velocity, so it would not undo a correction. This moves each split particle
/// that it holds by the mean error of its points.
void return_to_supports(const StepContext& context, Scratch& scratch);

} // namespace pl::mpm
