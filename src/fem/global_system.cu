#include "fem/global_system.h"

#include "pliant/exec/for_each.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

using solve::copy_into;
using solve::copy_part;

std::vector<AxisBits> constrained_axes(const std::deque<Equilibrium>& equilibria) {
    std::vector<AxisBits> all;
    for (const Equilibrium& equilibrium : equilibria) {
        std::ranges::copy(equilibrium.body().supports.constrained_axes(), std::back_inserter(all));
    }
    return all;
}

struct ClearConstrained {
    const AxisBits* constrained;
    Vec3* values;

    PL_HD void operator()(Index node) const {
        values[node] = along(static_cast<AxisBits>(~constrained[node]), values[node]);
    }
};

} // namespace

GlobalSystem::GlobalSystem(std::deque<Equilibrium>& equilibria, solve::Obstacles& obstacles, Scratch& scratch)
    : obstacles_(&obstacles), constrained_(scratch.executor(), constrained_axes(equilibria)),
      newton_(*this, scratch, static_cast<Index>(constrained_.size())), x_(scratch.executor(), constrained_.size()),
      prescribed_(scratch.executor(), constrained_.size()), contact_diagonal_(scratch.executor(), constrained_.size()) {
    Index first = 0;
    for (Equilibrium& equilibrium : equilibria) {
        const Index count = equilibrium.body().nodes.count;
        blocks_.push_back({&equilibrium, first, Vector(scratch.executor(), count), Vector(scratch.executor(), count)});
        first += count;
        extent_ = max(extent_, equilibrium.body().extent);
    }
}

void GlobalSystem::for_each_block(FunctionRef<void(BodyBlock&)> visit) {
    const auto visit_range = [&](Index begin, Index end) {
        std::for_each(blocks_.begin() + begin, blocks_.begin() + end, visit);
    };
    if (const auto count = static_cast<Index>(blocks_.size()); x_.executor().on_gpu()) {
        visit_range(0, count);
    } else {
        parallel_ranges(x_.executor(), count, 1, visit_range);
    }
}

bool GlobalSystem::are_apart(const Step& step) {
    for (const BodyBlock& own : blocks_) {
        copy_into(x_, own.first, own.equilibrium->guess());
    }
    obstacles_->move_to(step.to.time, step.to.load_factor);
    const solve::ContactStatus& status = obstacles_->detect(x_, 0);
    return !status.touching && status.is_safe();
}

solve::Outcome GlobalSystem::search(const Step& step) {
    double travel = 0;
    bool floating = false;
    for (const BodyBlock& own : blocks_) {
        own.equilibrium->begin_coupled(step);
        copy_into(x_, own.first, own.equilibrium->guess());
        copy_into(prescribed_, own.first, own.equilibrium->prescribed());
        travel = max(travel, own.equilibrium->expected_travel());
        floating = floating || own.equilibrium->body().floating;
    }
    obstacles_->move_to(step.to.time, step.to.load_factor, step.length > 0 ? 1 / (step.rate.time * step.rate.time) : 0);
    return newton_.solve_with_contact(x_, prescribed_, *obstacles_, extent_ + 2 * travel, floating);
}

std::optional<solve::Outcome> GlobalSystem::perturb_if_unstable() {
    if (!newton_.perturb_if_unstable(x_)) {
        return {};
    }
    prescribed_.zero();
    return newton_.solve_with_contact(x_, prescribed_, *obstacles_, extent_);
}

solve::Problem::State GlobalSystem::evaluate(const Vector& x, Vector& force) {
    obstacles_->find_forces(force);
    for_each_block([&](BodyBlock& own) {
        copy_part(own.equilibrium->guess(), x, own.first);
        own.equilibrium->set_contact_forces(force, own.first, newton_.status().noise);
        own.state = own.equilibrium->problem().evaluate(own.equilibrium->guess(), own.out);
        copy_into(force, own.first, own.out);
    });
    State all{0, 0};
    for (const BodyBlock& own : blocks_) {
        all = {std::isnan(own.state.scaled_residual) ? NAN : all.energy + own.state.energy,
               max(all.scaled_residual, own.state.scaled_residual)};
    }
    return all;
}

double GlobalSystem::work(const Vector& from, const Vector& to) {
    double sum = 0;
    for (BodyBlock& own : blocks_) {
        copy_part(own.in, from, own.first);
        copy_part(own.out, to, own.first);
        sum += own.equilibrium->problem().work(own.in, own.out);
    }
    return sum;
}

void GlobalSystem::linearise(const Vector& /*x*/, bool exact) {
    obstacles_->find_diagonal(contact_diagonal_);
    double strain = 0;
    for (const BodyBlock& own : blocks_) {
        strain = max(strain, own.equilibrium->strain());
    }
    for_each_block([&](BodyBlock& own) {
        own.equilibrium->set_contact_diagonal(contact_diagonal_.data() + own.first, strain);
        own.equilibrium->problem().linearise(own.equilibrium->guess(), exact);
    });
}

void GlobalSystem::regularise(double share) {
    for (const BodyBlock& own : blocks_) {
        own.equilibrium->problem().regularise(share);
    }
}

void GlobalSystem::multiply(const Vector& x, Vector& y) {
    for_each_block([&](BodyBlock& own) {
        copy_part(own.in, x, own.first);
        own.equilibrium->problem().multiply(own.in, own.out);
        copy_into(y, own.first, own.out);
    });
    obstacles_->add_product(x, y);
    for_each(y.executor(), solve::size_of(y), ClearConstrained{constrained_.data(), y.data()});
}

/// Block Jacobi over the bodies: each treats what it touches as fixed, and the Krylov iterations find how they move
/// together.
void GlobalSystem::precondition(const Vector& b, Vector& x) {
    blocks_.front().equilibrium->on_iteration();
    for_each_block([&](BodyBlock& own) {
        copy_part(own.in, b, own.first);
        own.equilibrium->problem().precondition(own.in, own.out);
        copy_into(x, own.first, own.out);
    });
}

void GlobalSystem::find_curvature(const Vector& step, Vector& to) {
    for_each_block([&](BodyBlock& own) {
        copy_part(own.in, step, own.first);
        own.equilibrium->problem().find_curvature(own.in, own.out);
        copy_into(to, own.first, own.out);
    });
}

int GlobalSystem::max_linear_iterations() const {
    int most = 0;
    for (const BodyBlock& own : blocks_) {
        most = max(most, own.equilibrium->problem().max_linear_iterations());
    }
    return blocks_.size() > 1 ? 4 * most : most;
}

bool GlobalSystem::improve_preconditioner() {
    bool any = false;
    for (const BodyBlock& own : blocks_) {
        any = own.equilibrium->problem().improve_preconditioner() || any;
    }
    return any;
}

bool GlobalSystem::yields() const {
    return std::ranges::any_of(blocks_, [](const BodyBlock& own) { return own.equilibrium->problem().yields(); });
}

bool GlobalSystem::conservative() const {
    return std::ranges::all_of(blocks_, [](const BodyBlock& own) { return own.equilibrium->problem().conservative(); });
}

} // namespace pl::fem
