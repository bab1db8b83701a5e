#include "constraints/ties.h"

#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::constraints {

struct Ties::View {
    /// The penalty stiffness, relative to that of the material. More would make the multipliers converge faster, and
    /// the linear solves more slowly.
    static constexpr double penalty_factor = 50;

    const TieRow* rows;
    const TieEntry* entries;
    const Index* points;
    ListsView entries_of_points;
    TieState* states;
    TieIterate* iterates;
    double inertia;

    PL_HD double stiffness(Index row) const {
        return penalty_factor * (rows[row].stiffness + inertia * rows[row].mass);
    }

    PL_HD Vec3 sum(Index begin, Index end, const Vec3* x) const {
        Vec3 total;
        for (Index k = begin; k < end; ++k) {
            total += entries[k].weight * x[entries[k].point];
        }
        return total;
    }
};

namespace {

/// Returns the square of the force's rounding error.
struct TieForce {
    /// An error within this share of the displacement counts as rounding, so bodies that move with no force converge.
    static constexpr double precision = 1e-11;

    Ties::View view;
    const Vec3* x;

    PL_HD double operator()(Index r) const {
        const TieRow& row = view.rows[r];
        TieIterate& own = view.iterates[r];
        const Vec3 first = view.sum(row.begin, row.split, x);
        own.moment = row.moment + first;
        own.force = own.multiplier - view.stiffness(r) * (first + view.sum(row.split, row.end, x));
        const double noise = precision * view.stiffness(r) * max_norm(first);
        return noise * noise;
    }
};

struct SetMultiplier {
    Ties::View view;
    bool from_iterate; ///< Otherwise from the last time step.

    PL_HD void operator()(Index r) const {
        view.iterates[r].multiplier = from_iterate ? view.iterates[r].force : view.states[r].multiplier;
    }
};

struct TieProduct {
    Ties::View view;
    const Vec3* x;
    Vec3* products;

    PL_HD void operator()(Index r) const {
        products[r] = view.stiffness(r) * view.sum(view.rows[r].begin, view.rows[r].end, x);
    }
};

/// Sums the rows' `products` at a point or, if that is null, their forces.
struct GatherTies {
    Ties::View view;
    const Vec3* products;
    Vec3* to;

    PL_HD void operator()(Index i) const {
        Vec3 sum;
        for (Index k = view.entries_of_points.starts[i]; k < view.entries_of_points.starts[i + 1]; ++k) {
            const TieEntry& entry = view.entries[view.entries_of_points.items[k]];
            sum += entry.weight * (products != nullptr ? products[entry.row] : view.iterates[entry.row].force);
        }
        to[view.points[i]] += sum;
    }
};

struct TieDiagonal {
    Ties::View view;
    Mat3* diagonal;

    PL_HD void operator()(Index i) const {
        double sum = 0;
        for (Index k = view.entries_of_points.starts[i]; k < view.entries_of_points.starts[i + 1]; ++k) {
            const TieEntry& entry = view.entries[view.entries_of_points.items[k]];
            sum += entry.weight * entry.weight * view.stiffness(entry.row);
        }
        diagonal[view.points[i]] = add_diagonal(diagonal[view.points[i]], sum);
    }
};

struct TieFrameBlock {
    Ties::View view;
    ListsView rows_of_bodies;
    dynamics::Blocks blocks;

    PL_HD void operator()(Index body) const {
        for (Index k = rows_of_bodies.starts[body]; k < rows_of_bodies.starts[body + 1]; ++k) {
            const TieRow& row = view.rows[rows_of_bodies.items[k]];
            if (!blocks.is_carried(view.entries[row.split].point)) {
                return;
            }
            dynamics::Jacobian sum;
            for (Index e = row.split; e < row.end; ++e) {
                sum = sum + view.entries[e].weight * blocks.of(view.entries[e].point).jacobian();
            }
            const Index frame = blocks.of(view.entries[row.split].point).frame;
            blocks.add(frame, frame, sum, view.stiffness(rows_of_bodies.items[k]) * sum);
        }
    }
};

struct AcceptTie {
    Ties::View view;
    dynamics::ImpulseRule rule;

    PL_HD void operator()(Index r) const {
        const TieIterate& own = view.iterates[r];
        TieState& state = view.states[r];
        double weight = 0;
        for (Index k = view.rows[r].begin; k < view.rows[r].split; ++k) {
            weight += view.entries[k].weight;
        }
        const Wrench wrench{weight * own.force, cross(own.moment, own.force)};
        state.multiplier = own.force;
        rule.add(wrench, state.impulse, state.impulse_sum);
    }
};

} // namespace

Ties::Ties(const TieSetup& setup, bool takes_means, Scratch& scratch)
    : scratch_(&scratch), ties_(setup.ties), takes_means_(takes_means), bodies_(setup.rows_of_bodies.size()),
      rows_(scratch.executor(), setup.rows), entries_(scratch.executor(), setup.entries), points_(scratch.executor()),
      entries_of_points_(scratch.executor()), rows_of_bodies_(scratch.executor(), setup.rows_of_bodies),
      states_(scratch.executor(), std::vector<TieState>(count())), iterates_(scratch.executor(), count()),
      products_(scratch.executor(), count()) {
    std::vector<Index> owners;
    owners.reserve(setup.entries.size());
    for (const TieEntry& entry : setup.entries) {
        owners.push_back(entry.point);
    }
    Lists lists = Lists::group(std::ranges::max(owners) + 1, owners, [](Index entry) { return entry; });
    lists.starts.erase(std::unique(lists.starts.begin(), lists.starts.end()), lists.starts.end());
    std::ranges::sort(owners);
    owners.erase(std::unique(owners.begin(), owners.end()), owners.end());
    points_.upload(owners);
    entries_of_points_ = DeviceLists(scratch.executor(), lists);
}

Ties::View Ties::view() const {
    return {rows_.data(),   entries_.data(),  points_.data(), entries_of_points_.view(),
            states_.data(), iterates_.data(), inertia_};
}

void Ties::begin(const dynamics::Step& step) {
    inertia_ = step.inertia();
    updates_left_ = step.length > 0 ? 0 : 2; // From one time step to the next, the forces change little.
    for_each(scratch_->executor(), count(), SetMultiplier{view(), false});
}

dynamics::ConstraintStatus Ties::detect(const linalg::Vector& x, double /*step_fraction*/) {
    return {.noise = sqrt(reduce(*scratch_, count(), 0.0, TieForce{view(), x.data()}))};
}

bool Ties::refine() {
    if (updates_left_ == 0) {
        return false;
    }
    --updates_left_;
    for_each(scratch_->executor(), count(), SetMultiplier{view(), true});
    return true;
}

void Ties::add_forces(linalg::Vector& to) {
    for_each<Grain::medium>(to.executor(), static_cast<Index>(points_.size()), GatherTies{view(), nullptr, to.data()});
}

void Ties::add_product(const linalg::Vector& x, linalg::Vector& to) {
    for_each<Grain::medium>(to.executor(), count(), TieProduct{view(), x.data(), products_.data()});
    for_each<Grain::medium>(to.executor(), static_cast<Index>(points_.size()),
                            GatherTies{view(), products_.data(), to.data()});
}

void Ties::add_blocks(const dynamics::Blocks& blocks) {
    for_each<Grain::medium>(scratch_->executor(), static_cast<Index>(points_.size()),
                            TieDiagonal{view(), blocks.diagonal});
    for_each<Grain::heavy>(scratch_->executor(), bodies_, TieFrameBlock{view(), rows_of_bodies_.view(), blocks});
}

void Ties::accept(const dynamics::Step& step) {
    for_each<Grain::medium>(scratch_->executor(), count(),
                            AcceptTie{view(), dynamics::ImpulseRule(step, takes_means_)});
}

std::vector<Wrench> Ties::take_impulses() {
    std::vector<TieState> all = states_.download();
    std::vector<Wrench> sums(ties_);
    for (std::size_t r = 0; const TieRow& row : rows_.download()) {
        sums[row.tie] = sums[row.tie] + std::exchange(all[r++].impulse_sum, {});
    }
    states_.upload(all);
    return sums;
}

void Ties::serialize(const Archive& archive) {
    archive.table("rows", states_, [](TieState& state, Columns& column) {
        column("multiplier", state.multiplier);
        column("impulse", state.impulse.linear);
        column("moment", state.impulse.angular);
        column("impulse_sum", state.impulse_sum.linear);
        column("moment_sum", state.impulse_sum.angular);
    });
}

} // namespace pl::constraints
