// Total Lagrangian forces for solids that are stretched far, which the grid would let tear (numerical fracture).
//
// The grid joins only what is within a cell or two now. So a stretched particle takes its deformation gradient from the
// neighbours that it began with, by least squares, and its stress acts on them: a correspondence model (Silling et al.
// 2007). Springs resist what that fit leaves over, the hourglass modes. The grid still carries mass, momentum and
// contact, and takes these as forces on particles (Jiang et al. 2015).
#pragma once

#include "field/archive.h"
#include "mpm/step_context.h"

namespace pl::mpm {

/// What the neighbours of a member read of it. Lengths are in cells.
struct MemberMotion {
    Vec3f rest, place, velocity;
};

/// The force on a member from a neighbour, but for their weight, is the sum of both `stress` times the vector between
/// them at rest, of both `stiffness` times that vector now, and of both `viscosity` times its rate.
struct MemberStress {
    Mat3f stress;
    float stiffness = 0, viscosity = 0;
};

/// The members and their neighbours. They follow from each particle's Formulation, so only their forces are state.
class LagrangianForces {
public:
    explicit LagrangianForces(Executor& executor);

    LagrangianView view() const;
    bool empty() const { return members_.size() == 0; }

    /// After formulations have changed. The context's own view of this is then out of date.
    void rebuild(const StepContext& context, Index particle_count, Scratch& scratch);
    /// After each sort. Likewise.
    void attach(const StepContext& context, Index particle_count, Scratch& scratch);

    /// Before each particle pass.
    void find_forces(const StepContext& context) const;

    /// After a rebuild, gives each elastic Lagrangian particle the shape of its neighbourhood. It keeps its volume.
    void fit_strains(const StepContext& context) const;
    /// Between runs of steps, marks those that have torn, and takes their stress. Returns whether there are any.
    bool mark_torn(const StepContext& context, Scratch& scratch) const;

    /// When reading, the particles and the grid are read first.
    void serialize(const Archive& archive, const StepContext& context, Index particle_count, Scratch& scratch);

    /// Kernels take this by value.
    struct Lists;

private:
    Lists lists(const StepContext& context) const;
    void list_members(const StepContext& context, Index particle_count, Scratch& scratch);
    void locate(const StepContext& context, Index particle_count);
    void find_forces(const StepContext& context, bool is_fresh) const;

    Executor* executor_;
    Buffer<std::uint64_t> ids_; ///< Of the members, which are in ascending order of them.
    Buffer<Member> members_;
    Buffer<MemberMotion> motions_;
    Buffer<MemberStress> stresses_;
    Buffer<Index> first_neighbour_, neighbours_;
    Buffer<bool> bins_;
    Buffer<float> entries_; ///< See LagrangianView.
};

} // namespace pl::mpm
