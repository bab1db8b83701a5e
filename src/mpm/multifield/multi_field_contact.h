// Multi-field contact between particle bodies (Bardenhagen et al. 2000). Each velocity field has its own grid blocks,
// so bodies in different fields move independently. Where two fields have mass at one node, touch and approach, they
// exchange an impulse by Coulomb's law.
#pragma once

#include "field/archive.h"
#include "mpm/boundary/peak_forces.h"
#include "mpm/particles/body_table.h"
#include "mpm/step_context.h"

namespace pl::mpm {

class MultiFieldContact {
public:
    MultiFieldContact(Executor& executor, const Setup& setup, const BodyTable& table, double typical_speed);

    /// With more bodies than this, the impulses between them are not reported.
    static constexpr std::size_t max_reported_bodies = 1024;

    /// The impulse of `other` on `body`, in the grid's units. Where several bodies share a field, it is credited to one
    /// that has particles in the block.
    struct Exchange {
        Index body, other;
        Vec3 impulse, peak_force;
    };
    /// Since the last call.
    std::vector<Exchange> take_impulses();

    /// Finds the blocks that fields share in a new grid.
    void attach(const GridView& grid, bool has_sides, Scratch& scratch);

    /// After `attach`, if the particles have just been sorted. A checkpoint keeps the result.
    void find_jumps(const StepContext& context, std::span<const Body> bodies, Scratch& scratch);

    MultiFieldView view() const;

    /// Converts the fixed-point sums to doubles and clears them, since they could overflow in a long frame.
    void collect();
    /// Call `collect` first.
    void serialize(const Archive& archive) {
        archive.list("impulses", impulses_);
        archive.list("beyond_jump", beyond_jump_, Archive::any);
        peaks_.serialize(archive);
    }

private:
    Buffer<float> normal_weights_; ///< Of each field, in the contact normal. Liquids and cohesionless soils have less.
    float friction_;
    Buffer<FieldPair> field_pairs_;
    Buffer<Index> groups_;
    Buffer<SharedBlock> blocks_;
    Buffer<BlockSide> sides_;
    Buffer<SideSet> splits_, beyond_jump_;
    Buffer<Word> impulse_sums_;
    double impulse_scale_;
    std::vector<Vec3> impulses_; ///< Of each pair of bodies.
    PeakForces peaks_;
};

/// Also parts or joins the sides of each node: see Side.
void apply_multi_field_contact(Executor& executor, const StepContext& context);

/// Joins those sides again, after each has had impulses of its own.
void join_sides(Executor& executor, const StepContext& context);

} // namespace pl::mpm
