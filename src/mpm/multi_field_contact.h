// Contact between bodies. Each field has blocks of its own, so that bodies pass each other freely. Where two have mass
// at one node, touch and approach, they exchange a Coulomb impulse (Bardenhagen et al. 2000).
#pragma once

#include "field/archive.h"
#include "mpm/step_context.h"

namespace pl::mpm {

class MultiFieldContact {
public:
    /// A field's `normal_weights` is its say in the normal of a contact. Material with no shape of its own has less.
    MultiFieldContact(Executor& executor, std::span<const float> normal_weights, double friction, std::size_t bodies,
                      double usual_speed);

    /// With more bodies than this, what they give each other is not kept.
    static constexpr std::size_t max_reported_bodies = 1024;

    /// What `other` has given `body`, in the grid's units. Among bodies that mingle, the one that is there takes it.
    struct Exchange {
        Index body, other;
        Vec3 impulse;
    };
    /// Since the last call.
    std::vector<Exchange> take_impulses();

    /// Finds where the fields of a new grid meet.
    void attach(const GridView& grid, Scratch& scratch);

    MultiFieldView view() const;

    /// Empties the tallies, which could overflow in a long frame.
    void collect();
    /// After that.
    void serialize(const Archive& archive) { archive.list("impulses", impulses_); }

private:
    Buffer<float> normal_weights_;
    float friction_;
    Buffer<SharedBlock> blocks_;
    Buffer<Word> impulse_sums_;
    double impulse_scale_;
    std::vector<Vec3> impulses_; ///< Of each pair of bodies.
};

void apply_multi_field_contact(Executor& executor, const StepContext& context);

} // namespace pl::mpm
