// Supports and loads on particles. Each acts at points of a body's surface, which ride on the nearest particles.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/scratch.h"

#include <vector>

namespace pl::mpm {

/// Leaves a support one point on each particle for each face: the first if that is straight above the particle, or else
/// their centre of area. More would hold the particle's strain too, and so lock rubber.
std::vector<SurfacePoint> merge_supports(std::span<const SurfacePoint> points);

/// Finds where the points of ties are on their proxy surfaces, which are the last of the boundary's pieces.
void anchor_surface_points(Executor& executor, const BoundaryView& boundary, Index proxy_count);

/// Before the first time step. The particles are given by their places in storage, each once.
void mark_tied(Executor& executor, const Particles& particles, std::span<const Index> places);

/// After a sort, finds each surface point's particle and bin.
void locate_surface_points(const Particles& particles, Index count, const GridView& grid, const BoundaryView& boundary,
                           Scratch& scratch);

/// Before the contact solver, writes their contact points.
void place_surface_points(Executor& executor, const StepContext& context);

/// After it, keeps their impulses, and deforms their levers and areas over the time step.
void advance_surface_points(Executor& executor, const StepContext& context);

} // namespace pl::mpm
