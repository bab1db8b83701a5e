#pragma once

#include "fem/balance.h"

#include <deque>

namespace pl::fem {

/// The balance of all the bodies at once, when they touch. Its vectors are theirs, end to end.
class JointBalance final : private solve::Problem {
public:
    /// The balances and the obstacles must outlive it.
    JointBalance(std::deque<Balance>& balances, solve::Obstacles& obstacles, Scratch& scratch);

    /// Whether the balances that the bodies have just found, each alone, touch nothing.
    bool are_apart(const Step& step);
    /// Searches from the bodies' states, and leaves those as they are. Each Balance can then accept its part.
    solve::Outcome search(const Step& step);
    /// If the static balance just found is unstable, searches on from beside it.
    std::optional<solve::Outcome> topple();

    const solve::Newton& newton() const { return newton_; }
    solve::Newton& newton() { return newton_; }

private:
    /// One body's part of the work.
    struct Share {
        Balance* balance;
        Index first; ///< The place of its first node.
        Vector in, out;
        State state{};
    };

    /// On a CPU, several at once: a small body has too little work for more than a thread.
    void for_each_share(FunctionRef<void(Share&)> visit);

    State evaluate(const Vector& x, Vector& force) override;
    double work(const Vector& /*from*/, const Vector& /*to*/) override;
    void linearise(const Vector& x, bool exact) override;
    void brace(double share) override;
    void multiply(const Vector& x, Vector& y) override;
    void precondition(const Vector& b, Vector& x) override;
    int patience() const override;
    bool strengthen() override;
    bool conservative() const override;
    double extent() const override { return extent_; }

    std::vector<Share> shares_;
    solve::Obstacles* obstacles_;
    double extent_ = 0;
    Buffer<AxisBits> held_;
    solve::Newton newton_;
    Vector x_, shift_;
    Buffer<Mat3> springs_;
};

} // namespace pl::fem
