#include "fem/joint_balance.h"

#include "pliant/exec/for_each.cuh"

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
    : obstacles_(&obstacles), held_(scratch.executor(), held_axes(balances)),
      newton_(*this, scratch, static_cast<Index>(held_.size())), x_(scratch.executor(), held_.size()),
      shift_(scratch.executor(), held_.size()), springs_(scratch.executor(), held_.size()) {
    Index first = 0;
    for (Balance& balance : balances) {
        const Index count = balance.body().nodes.count;
        shares_.push_back({&balance, first, Vector(scratch.executor(), count), Vector(scratch.executor(), count)});
        first += count;
        extent_ = max(extent_, balance.body().extent);
    }
}

void JointBalance::for_each_share(FunctionRef<void(Share&)> visit) {
    const auto visit_range = [&](Index begin, Index end) {
        std::for_each(shares_.begin() + begin, shares_.begin() + end, visit);
    };
    if (const auto count = static_cast<Index>(shares_.size()); x_.executor().on_gpu()) {
        visit_range(0, count);
    } else {
        parallel_ranges(x_.executor(), count, 1, visit_range);
    }
}

bool JointBalance::are_apart(const Step& step) {
    for (const Share& own : shares_) {
        copy_into(x_, own.first, own.balance->guess());
    }
    obstacles_->move_to(step.to.time, step.to.share);
    const solve::Encounter& encounter = obstacles_->sense(x_, 0);
    return !encounter.touching && encounter.is_safe();
}

solve::Outcome JointBalance::search(const Step& step) {
    double travel = 0;
    bool loose = false;
    for (const Share& own : shares_) {
        own.balance->begin_among_others(step);
        copy_into(x_, own.first, own.balance->guess());
        copy_into(shift_, own.first, own.balance->shift());
        travel = max(travel, own.balance->expected_travel());
        loose = loose || own.balance->body().loose;
    }
    obstacles_->move_to(step.to.time, step.to.share);
    return newton_.skirt(x_, shift_, *obstacles_, extent_ + 2 * travel, loose);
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
    for_each_share([&](Share& own) {
        copy_part(own.balance->guess(), x, own.first);
        own.balance->feel(force, own.first, newton_.encounter().noise);
        own.state = own.balance->problem().evaluate(own.balance->guess(), own.out);
        copy_into(force, own.first, own.out);
    });
    State all{0, 0};
    for (const Share& own : shares_) {
        all = {std::isnan(own.state.imbalance) ? NAN : all.energy + own.state.energy,
               max(all.imbalance, own.state.imbalance)};
    }
    return all;
}

double JointBalance::work(const Vector& from, const Vector& to) {
    double sum = 0;
    for (Share& own : shares_) {
        copy_part(own.in, from, own.first);
        copy_part(own.out, to, own.first);
        sum += own.balance->problem().work(own.in, own.out);
    }
    return sum;
}

void JointBalance::linearise(const Vector& /*x*/, bool exact) {
    obstacles_->find_diagonal(springs_);
    for_each_share([&](Share& own) {
        own.balance->lean_on(springs_.data() + own.first);
        own.balance->problem().linearise(own.balance->guess(), exact);
    });
}

void JointBalance::brace(double share) {
    for (const Share& own : shares_) {
        own.balance->problem().brace(share);
    }
}

void JointBalance::multiply(const Vector& x, Vector& y) {
    for_each_share([&](Share& own) {
        copy_part(own.in, x, own.first);
        own.balance->problem().multiply(own.in, own.out);
        copy_into(y, own.first, own.out);
    });
    obstacles_->add_product(x, y);
    for_each(y.executor(), solve::size_of(y), ClearHeld{held_.data(), y.data()});
}

/// Each body takes what it touches for fixed. The iterations then need only find how they move together.
void JointBalance::precondition(const Vector& b, Vector& x) {
    shares_.front().balance->on_iteration();
    for_each_share([&](Share& own) {
        copy_part(own.in, b, own.first);
        own.balance->problem().precondition(own.in, own.out);
        copy_into(x, own.first, own.out);
    });
}

int JointBalance::patience() const {
    int most = 0;
    for (const Share& own : shares_) {
        most = max(most, own.balance->problem().patience());
    }
    return shares_.size() > 1 ? 4 * most : most;
}

bool JointBalance::strengthen() {
    bool any = false;
    for (const Share& own : shares_) {
        any = own.balance->problem().strengthen() || any;
    }
    return any;
}

bool JointBalance::conservative() const {
    return std::ranges::all_of(shares_, [](const Share& own) { return own.balance->problem().conservative(); });
}

} // namespace pl::fem
