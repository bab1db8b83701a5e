#pragma once

#include "fem/equilibrium.h"

#include <deque>

namespace pl::fem {

/// The equilibrium of all the bodies together, for when they are in contact. Its vectors are theirs, concatenated.
class GlobalSystem final : private solve::Problem {
public:
    /// The equilibria and the obstacles must outlive it.
    GlobalSystem(std::deque<Equilibrium>& equilibria, solve::Obstacles& obstacles, Scratch& scratch);

    /// Whether the solutions that the bodies have just found separately are free of contact.
    bool are_apart(const Step& step);
    /// Solves from the bodies' states, and does not change them. Each Equilibrium can then accept its part.
    solve::Outcome search(const Step& step);
    /// If the static equilibrium just found is unstable, perturbs it and solves again.
    std::optional<solve::Outcome> perturb_if_unstable();

    const solve::Newton& newton() const { return newton_; }
    solve::Newton& newton() { return newton_; }

private:
    /// One body's part of the system.
    struct BodyBlock {
        Equilibrium* equilibrium;
        Index first; ///< The index of its first node in the global vectors.
        Vector in, out;
        State state{};
    };

    /// On a CPU the bodies are visited in parallel, since a small one has work for only one thread.
    void for_each_block(FunctionRef<void(BodyBlock&)> visit);

    State evaluate(const Vector& x, Vector& force) override;
    double work(const Vector& /*from*/, const Vector& /*to*/) override;
    void linearise(const Vector& x, bool exact) override;
    void regularise(double share) override;
    void multiply(const Vector& x, Vector& y) override;
    void precondition(const Vector& b, Vector& x) override;
    void find_curvature(const Vector& step, Vector& to) override;
    int max_linear_iterations() const override;
    bool improve_preconditioner() override;
    bool conservative() const override;
    bool yields() const override;
    double extent() const override { return extent_; }

    std::vector<BodyBlock> blocks_;
    solve::Obstacles* obstacles_;
    double extent_ = 0;
    Buffer<AxisBits> constrained_;
    solve::Newton newton_;
    Vector x_, prescribed_;
    Buffer<Mat3> contact_diagonal_;
};

} // namespace pl::fem
