// Joints between rigid bodies, as a term. It acts on the bodies' centres and rotations.
#pragma once

#include "constraints/joint.h"
#include "dynamics/term.h"
#include "rigid/bodies.h"

namespace pl::constraints {

/// That a drive may turn a hinge in one step.
constexpr double most_drive_radians = 10 * std::numbers::pi / 180;

struct JointSetup {
    std::string label{}; ///< Its name in messages.
    Joint joint{};
    std::optional<Drive> drive{}; ///< In radians.
};

/// For each of `count` bodies: see rigid::Setup.
Lists neighbours_of(std::span<const JointSetup> joints, Index count);

/// The stiffness that a joint's forces give as their directions and arms turn: a block for each two of the
/// translations and rotations of its sides.
struct GeometricStiffness {
    Mat3 blocks[4][4];
};

struct JointImpulse {
    Wrench whole; ///< On its body, about its point.
    double drive;
};

class Joints final : public dynamics::Term {
public:
    /// The bodies must outlive it. Their points and bodies start at `first_point` and `first_body` of the system's.
    Joints(std::vector<JointSetup> joints, const rigid::Setup& setup, const rigid::Bodies& bodies, Index first_point,
           std::size_t first_body, bool takes_means, Scratch& scratch);

    void set_drive(std::size_t joint, const Drive& drive) { setups_[joint].drive = drive; }
    std::vector<JointState> states() const { return states_.download(); }
    /// Since the last call: see dynamics::ImpulseRule.
    std::vector<JointImpulse> take_impulses();
    void serialize(const Archive& archive);

    bool joins() const override { return true; }
    double longest_share(const dynamics::LoadPoint& from, const dynamics::LoadPoint& to) const override;
    void begin(const dynamics::Step& step) override;
    dynamics::ConstraintStatus detect(const linalg::Vector& x, double step_fraction) override;
    void take_iterate() override;
    void add_forces(linalg::Vector& to) override;
    void add_product(const linalg::Vector& x, linalg::Vector& to) override;
    void add_blocks(const dynamics::Blocks& blocks) override;
    dynamics::EnergyChange energy_change(const dynamics::Step& step) override;
    bool has_inelastic_impact() override;
    std::optional<dynamics::Culprit> culprit() const override;
    void accept(const dynamics::Step& step) override;

    struct View;

private:
    Index count() const { return static_cast<Index>(setups_.size()); }
    View view() const;

    Scratch* scratch_;
    const rigid::Bodies* bodies_;
    std::vector<JointSetup> setups_;
    Index first_point_;
    std::size_t first_body_;
    double typical_force_;
    bool takes_means_;
    Buffer<Joint> joints_;
    Buffer<DriveValue> drives_;
    Buffer<JointState> states_;
    Buffer<JointIterate> iterates_, last_; ///< At the last `detect`, and at the last `take_iterate`.
    Buffer<GeometricStiffness> geometric_;
    DeviceLists sides_of_; ///< For each body. Item 2 j + s is side s of joint j.
    DeviceLists followers_;
    linalg::BlockMatrix tangent_;
    dynamics::Step step_;
    double time_ = 0;   ///< Of the last accepted step.
    bool first_ = true; ///< Until the first `take_iterate` of a time step.
};

} // namespace pl::constraints
