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
    bool keeps_forces; ///< Whether the last pairs have the forces that Gauss-Seidel found for this trial state.
    bool dual;         ///< Whether the forces are unknowns, which stay as they were in the last pairs.
    /// Whether each vertex has moved since the last pairs were found. If this is given, the sweep of the others must be
    /// a part of the last one, and the pairs among them are left as they are.
    const std::uint8_t* moved;

    PL_HD bool has_moved(const Corners& corners) const {
        const Index(&v)[4] = corners.vertices;
        return moved == nullptr || (moved[v[0]] | moved[v[1]] | moved[v[2]] | moved[v[3]]) != 0;
    }
};

struct NarrowPhaseResult {
    dynamics::ConstraintStatus status;
    bool lists_all_impacts = true; ///< Those that lie deep behind the first may be left out.
};

/// Fills `pairs`, in the order of their keys.
NarrowPhaseResult find_pairs(const NarrowPhaseInput& input, const Buffer<PairKey>& candidates, int key_bits,
                             Buffer<Pair>& pairs, Scratch& scratch);

} // namespace pl::collision
