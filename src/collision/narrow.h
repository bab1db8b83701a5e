// The narrow phase: finds which candidates are in contact, with their normals, gaps and forces.
#pragma once

#include "collision/gaps.h"
#include "collision/tree.h"
#include "dynamics/constraints.h"

namespace pl::collision {

struct NarrowPhaseInput {
    CollisionMeshView mesh;
    GapsView gaps;
    const Vec3* points;          ///< The trial displacements of the system's points.
    const Vec3* start_positions; ///< The vertices at the start of the time step.
    Sweep sweep;                 ///< From the safe state to the trial state.
    PairList accepted;           ///< At the start of the time step.
    PairList last;               ///< At the last advance of the safe state.
    double penalty_factor;       ///< The penalty stiffness, relative to that of the elements under it.
    double inertia;              ///< The stiffness that a unit mass has in this time step.
    double step_fraction;        ///< See dynamics::Constraints::detect.
    bool penalty;                ///< Whether penalty forces are wanted.
    bool augmented;              ///< Whether to use the augmented Lagrangian: see Pair::max_gap_use.
    bool first;                  ///< Whether this is the initial guess of a time step.
};

/// Fills `pairs`, in the order of their keys.
dynamics::ConstraintStatus find_pairs(const NarrowPhaseInput& input, const Buffer<PairKey>& candidates, int key_bits,
                                      Buffer<Pair>& pairs, Scratch& scratch);

} // namespace pl::collision
