#include "fem/elements/elements.h"

#include "fem/cpu/kernels.h"
#include "material/stress.h"
#include "math/one_lane.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

template <class Pass>
struct ElementPerThread {
    Index begin;
    Pass pass;

    PL_HD void operator()(Index i) const { pass(ElementLanes<OneLane, gpu_tile>{begin + i}); }
};

/// Over whole groups.
template <class Pass>
void run(Executor& executor, const Patches& patches, const Pass& pass, Index begin, Index end) {
#if PLIANT_CUDA
    if (executor.on_gpu()) {
        for_each_on_gpu(executor, end - begin, ElementPerThread<Pass>{begin, pass});
        return;
    }
#endif
    const auto chosen = std::get<CpuKernel<Pass>>(fem_kernels_for(executor.device().instruction_set).passes);
    const auto patch_at = [&](Index slot) {
        return static_cast<Index>(std::ranges::lower_bound(patches.first_slots, slot) - patches.first_slots.begin());
    };
    const Index first = patch_at(begin);
    parallel_ranges(executor, patch_at(end) - first, 1, [&](Index from, Index until) {
        for (Index p = first + from; p < first + until; ++p) {
            std::fill(patches.sums.data() + patches.first_sums[p], patches.sums.data() + patches.first_sums[p + 1],
                      Vec3{});
            chosen(pass, patches.first_slots[p], patches.first_slots[p + 1]);
        }
    });
}

struct SumShares {
    NodeSums sums;
    double factor;
    Vec3* to;

    PL_HD void operator()(Index node) const { to[node] = factor * sums(node); }
};

struct ReadSummary {
    View<double> energy, least_volume;

    PL_HD ElementSummary operator()(Index slot) const { return {energy.load(slot), least_volume.load(slot), slot}; }
};

struct MergeSummaries {
    PL_HD ElementSummary operator()(const ElementSummary& a, const ElementSummary& b) const {
        const ElementSummary& worse = b.least_volume < a.least_volume ? b : a;
        return {a.energy + b.energy, worse.least_volume, worse.least_volume_slot};
    }
};

struct StrainChange {
    View<Mat3> now, before;

    PL_HD double operator()(Index point) const {
        const Mat3 change = now.load(point) - before.load(point);
        return dot(change, change);
    }
};

struct NodeFrequency {
    ElementData data;
    ListsView links;
    View<double> mass;

    PL_HD double operator()(Index node) const {
        double stiffness = 0;
        for (Index k = links.starts[node]; k < links.starts[node + 1]; ++k) {
            const Index slot = data.slot_of(links.items[k]);
            stiffness += data.laplacian_bound.load(slot) * data.stiffness.load(slot);
        }
        return stiffness * lumped_share(data.basis, data.place_of(links.items[links.starts[node]])) / mass.load(node);
    }
};

} // namespace

MaterialPass Elements::pass_for(const Group& group) const {
    if (damping_time_ == 0) {
        return {data_of(group), {}};
    }
    const auto [mu, lambda] = lame_at_rest(group.law);
    return {data_of(group),
            {damping_time_ / rate_.time, rate_.carry, mu, lambda + 2 * mu / 3,
             domain_of(group.law) == detail::Domain::small_strain}};
}

NodeSums Elements::node_sums() const {
    return {data_.share, data_.patch_sums, data_.patch_sums != nullptr ? patches_.of_nodes.view() : links()};
}

void Elements::sum_shares(double factor, Vector& to) const {
    for_each(to.executor(), linalg::size_of(to), SumShares{node_sums(), factor, to.data()});
}

void Elements::find_forces(const Vector& displacement, Vector& force, Wanted wanted) {
    for (const Group& group : numbering_->groups) {
        const auto with = [&]<class Pass>(std::type_identity<Pass>) {
            run(scratch_->executor(), patches_,
                Pass{pass_for(group), displacement.data(), wanted != Wanted::forces,
                     wanted == Wanted::summary_and_stiffness},
                group.begin, group.end);
        };
        visit_basis(data_.basis, [&]<class Basis>(Basis) {
            is_interpreted(group.law) ? with(std::type_identity<ForcePass<Basis, true>>{})
                                      : with(std::type_identity<ForcePass<Basis, false>>{});
        });
    }
    sum_shares(-1, force);
}

ElementSummary Elements::summary() const {
    return reduce(*scratch_, slot_count(), ElementSummary{}, ReadSummary{data_.energy, data_.least_volume},
                  MergeSummaries{});
}

double Elements::highest_frequency_squared(View<double> node_mass) const {
    const auto nodes = static_cast<Index>(numbering_->nodes.size());
    return reduce(*scratch_, nodes, 0.0, NodeFrequency{data_, links(), node_mass}, Greatest{});
}

double Elements::drift() const {
    return sqrt(reduce(*scratch_, slot_count() * point_count(data_.basis), 0.0,
                       StrainChange{data_.strain, data_.tangent_strain}, Greatest{}));
}

double Elements::linearise(bool predict_stress, double regularisation) {
    const double change = drift();
    for (const Group& group : numbering_->groups) {
        const bool turns = domain_of(group.law) != detail::Domain::small_strain;
        const auto with = [&]<class Pass>(std::type_identity<Pass>) {
            run(scratch_->executor(), patches_,
                Pass{pass_for(group), predict_stress && turns && !has_history(group.law), turns ? regularisation : 0,
                     0.01 * lame_at_rest(group.law).mu},
                group.begin, group.end);
        };
        is_interpreted(group.law) ? with(std::type_identity<TangentPass<true>>{})
                                  : with(std::type_identity<TangentPass<false>>{});
    }
    return change;
}

NodeSums Elements::multiply(double stiffness, double inertia, const Vec3* x) {
    visit_basis(data_.basis, [&]<class Basis>(Basis) {
        run(scratch_->executor(), patches_, ProductPass<Basis>{data_, x, stiffness, inertia}, 0, slot_count());
    });
    return node_sums();
}

void Elements::multiply(double stiffness, double inertia, const Vector& x, Vector& y) {
    multiply(stiffness, inertia, x.data());
    sum_shares(1, y);
}

NodeSums Elements::find_diagonal(double inertia, bool beside) {
    visit_basis(data_.basis, [&]<class Basis>(Basis) {
        run(scratch_->executor(), patches_, DiagonalPass<Basis>{data_, inertia, beside}, 0, slot_count());
    });
    return node_sums();
}

void Elements::end_step() {
    history_.commit();
    if (damping_time_ == 0) {
        return;
    }
    const Index points = point_count(data_.basis);
    for (const Group& group : numbering_->groups) {
        const Viscosity viscosity = pass_for(group).viscosity;
        const View<Mat3> strain = data_.strain, last = data_.measure, earlier = data_.earlier_measure;
        const Index first = group.begin * points;
        for_each(scratch_->executor(), (group.end - group.begin) * points, [=] PL_KERNEL(Index i) {
            earlier.store(first + i, last.load(first + i));
            last.store(first + i, viscosity.measure(strain.load(first + i)));
        });
    }
}

} // namespace pl::fem
