#pragma once

#include "fem/equilibrium.h"

#include <deque>

namespace pl::fem {

/// The balance of all the bodies at once, when they touch. Its vectors are theirs, end to end.
class GlobalSystem final : private solve::Problem {
public:
    /// The balances and the obstacles must outlive it.
    GlobalSystem(std::deque<Equilibrium>& equilibria, solve::Obstacles& obstacles, Scratch& scratch);

    /// Whether the balances that the bodies have just found, each alone, touch nothing.
    bool are_apart(const Step& step);
    /// Searches from the bodies' states, and leaves those as they are. Each Equilibrium can then accept its part.
    solve::Outcome search(const Step& step);
    /// If the static balance just found is unstable, searches on from beside it.
    std::optional<solve::Outcome> perturb_if_unstable();

    const solve::Newton& newton() const { return newton_; }
    solve::Newton& newton() { return newton_; }

private:
    /// One body's part of the work.
    struct BodyBlock {
        Equilibrium* equilibrium;
        Index first; ///< The place of its first node.
        Vector in, out;
        State state{};
    };

    /// On a CPU, several at once: a small body has too little work for more than a thread.
    void for_each_block(FunctionRef<void(BodyBlock&)> visit);

    State evaluate(const Vector& x, Vector& force) override;
    double work(const Vector& /*from*/, const Vector& /*to*/) override;
    void linearise(const Vector& x, bool exact) override;
    void regularise(double share) override;
    void multiply(const Vector& x, Vector& y) override;
    void precondition(const Vector& b, Vector& x) override;
    int max_linear_iterations() const override;
    bool improve_preconditioner() override;
    bool conservative() const override;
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
