#include "fem/joint_balance.h"

#include "exec/for_each.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

using solve::copy_into;
using solve::copy_part;

std::vector<AxisBits> held_axes(const std::deque<Balance>& balances) {
    std::vector<AxisBits> all;
    for (const Balance& balance : balances) {
        std::ranges::copy(balance.body().supports.held_axes(), std::back_inserter(all));
    }
    return all;
}

struct ClearHeld {
    const AxisBits* held;
    Vec3* values;

    PL_HD void operator()(Index node) const { values[node] = along(static_cast<AxisBits>(~held[node]), values[node]); }
};

} // namespace

JointBalance::JointBalance(std::deque<Balance>& balances, solve::Obstacles& obstacles, Scratch& scratch)
    : balances_(&balances), obstacles_(&obstacles), scratch_(&scratch), held_(scratch.executor(), held_axes(balances)),
      newton_(*this, scratch, static_cast<Index>(held_.size())), x_(scratch.executor(), held_.size()),
      shift_(scratch.executor(), held_.size()), in_(scratch.executor()), out_(scratch.executor()),
      springs_(scratch.executor(), held_.size()) {
    for (const Balance& balance : balances) {
        extent_ = max(extent_, balance.body().extent);
    }
}

void JointBalance::for_each_body(FunctionRef<void(Balance&, Index)> visit) {
    Index first = 0;
    for (Balance& balance : *balances_) {
        in_.reset(balance.body().nodes.count);
        out_.reset(in_.size());
        visit(balance, first);
        first += balance.body().nodes.count;
    }
}

bool JointBalance::are_apart(const Step& step) {
    for_each_body([&](Balance& balance, Index first) { copy_into(x_, first, balance.guess()); });
    obstacles_->move_to(step.to.time, step.to.share);
    const solve::Encounter& encounter = obstacles_->sense(x_, 0);
    return !encounter.touching && encounter.is_safe();
}

solve::Outcome JointBalance::search(const Step& step) {
    double travel = 0;
    for_each_body([&](Balance& balance, Index first) {
        balance.begin_among_others(step);
        copy_into(x_, first, balance.guess());
        copy_into(shift_, first, balance.shift());
        travel = max(travel, balance.expected_travel());
    });
    obstacles_->move_to(step.to.time, step.to.share);
    return newton_.skirt(x_, shift_, *obstacles_, extent_ + 2 * travel);
}

std::optional<solve::Outcome> JointBalance::topple() {
    if (!newton_.topple(x_)) {
        return {};
    }
    shift_.zero();
    return newton_.skirt(x_, shift_, *obstacles_, extent_);
}

solve::Problem::State JointBalance::evaluate(const Vector& x, Vector& force) {
    obstacles_->find_forces(force);
    State all{0, 0};
    for_each_body([&](Balance& balance, Index first) {
        copy_part(balance.guess(), x, first);
        balance.feel(force, first, newton_.encounter().noise);
        const State own = balance.problem().evaluate(balance.guess(), out_);
        copy_into(force, first, out_);
        all = {all.energy + own.energy, max(all.imbalance, own.imbalance)};
    });
    return all;
}

double JointBalance::work(const Vector& from, const Vector& to) {
    double sum = 0;
    for_each_body([&](Balance& balance, Index first) {
        copy_part(in_, from, first);
        copy_part(out_, to, first);
        sum += balance.problem().work(in_, out_);
    });
    return sum;
}

void JointBalance::linearise(const Vector& /*x*/, bool exact) {
    obstacles_->find_diagonal(springs_);
    for_each_body([&](Balance& balance, Index first) {
        balance.lean_on(springs_.data() + first);
        balance.problem().linearise(balance.guess(), exact);
    });
}

void JointBalance::brace(double share) {
    for_each_body([&](Balance& balance, Index /*first*/) { balance.problem().brace(share); });
}

void JointBalance::multiply(const Vector& x, Vector& y) {
    for_each_body([&](Balance& balance, Index first) {
        copy_part(in_, x, first);
        balance.problem().multiply(in_, out_);
        copy_into(y, first, out_);
    });
    obstacles_->add_product(x, y);
    for_each(y.executor(), solve::size_of(y), ClearHeld{held_.data(), y.data()});
}

/// Each body takes what it touches for fixed. The iterations then need only find how they move together.
void JointBalance::precondition(const Vector& b, Vector& x) {
    for_each_body([&](Balance& balance, Index first) {
        copy_part(in_, b, first);
        balance.problem().precondition(in_, out_);
        copy_into(x, first, out_);
    });
}

int JointBalance::patience() const {
    int most = 0;
    for (Balance& balance : *balances_) {
        most = max(most, balance.problem().patience());
    }
    return balances_->size() > 1 ? 4 * most : most;
}

bool JointBalance::strengthen() {
    bool any = false;
    for_each_body([&](Balance& balance, Index /*first*/) { any = balance.problem().strengthen() || any; });
    return any;
}

bool JointBalance::conservative() const {
    return std::ranges::all_of(*balances_, [](Balance& balance) { return balance.problem().conservative(); });
}

} // namespace pl::fem
