#include "collision/contacts.h"

#include "base/text.h"
#include "collision/dual_solver.h"
#include "collision/impacts.h"
#include "collision/narrow.h"
#include "collision/tangent.h"
#include "dynamics/settings.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>
#include <bit>
#include <chrono>

namespace pl::collision {
namespace {

/// The penalty stiffness starts at this many times that of the elements under it, so it adds little compliance.
constexpr double min_penalty_factor = 20, max_penalty_factor = 1e7;
/// A collider is swept along the chords of its turn, which then miss a thousandth of the radius.
constexpr double most_collider_degrees = 5;

template <class T>
void copy(Buffer<T>& to, const Buffer<T>& from) {
    to.reset(from.size());
    to.executor().copy(to.data(), from.data(), from.size() * sizeof(T));
}

struct PlaceVertex {
    CollisionMeshView mesh;
    const Vec3* x;
    Vec3* positions;

    PL_HD void operator()(Index v) const {
        const Vertex& vertex = mesh.vertices[v];
        positions[v] = vertex.rest + (v < mesh.body_vertices ? x[vertex.point]
                                                             : mesh.parts[vertex.part].now.displacement(vertex.rest));
    }
};

struct ListEnds {
    const Pair* pairs;
    Index vertices;
    std::uint64_t* keys;
    Index* items;

    PL_HD void operator()(Index item) const {
        const Pair& pair = pairs[item / 4];
        keys[item] = pair.weights[item % 4] != 0 ? pair.vertices[item % 4] : vertices;
        items[item] = item;
    }
};

struct FindStart {
    const std::uint64_t* keys;
    Index count;
    Index* starts;

    PL_HD void operator()(Index v) const { starts[v] = lower_bound(keys, count, std::uint64_t{v}); }
};

struct GatherNormalForce {
    IncidenceView incidence;
    Vec3* normal_forces;

    PL_HD void operator()(Index v) const {
        incidence.for_each_at(v, [&](Index p, double weight) {
            normal_forces[v] += weight * incidence.pairs[p].normal_force * incidence.pairs[p].normal;
        });
    }
};

struct ColliderWork {
    const Pair* pairs;
    const Part* parts;

    PL_HD double operator()(Index p) const { return dot(pairs[p].force, pairs[p].carried(parts)); }
};

struct FrictionWork {
    const Pair* pairs;
    const Part* parts;
    const Vec3* start_positions;

    PL_HD double operator()(Index p) const {
        const Pair& pair = pairs[p];
        const Vec3 slide = pair.sum + pair.roll - pair.sum_in(start_positions) - pair.carried(parts);
        return dot(pair.force - pair.normal_force * pair.normal, slide);
    }
};

/// Counts the pairs that have stopped two parts which cannot deform: those that were apart at the start of the time
/// step, or that the initial guess drove together.
struct InelasticImpact {
    const Pair* pairs;
    CollisionMeshView mesh;
    GapsView gaps;
    const Vec3 *start_positions, *guessed_travel;

    PL_HD Index operator()(Index p) const {
        const Pair& pair = pairs[p];
        if (pair.normal_force <= 0 || !pair.hard) {
            return 0;
        }
        const Corners corners = mesh.corners(pair.key);
        const double distance = corners.analytic != max_items
                                    ? mesh.distance_to(corners.analytic, start_positions[pair.vertices[0]],
                                                       mesh.parts[pair.parts[1]].before)
                                          .value
                                    : closest_of(corners.in(start_positions)).distance();
        const Vec3 travel = pair.sum_in(guessed_travel) - pair.carried(mesh.parts);
        const double gap = gaps.steady(pair.parts[0], pair.parts[1]);
        return distance - mesh.radius_of(corners) > 2 * gap ||
                       -dot(pair.normal, travel) > max(gap, 0.2 * length(travel))
                   ? 1
                   : 0;
    }
};

struct AcceptPair {
    Pair* pairs;
    CollisionMeshView mesh;

    PL_HD void operator()(Index p) const {
        Pair& pair = pairs[p];
        pair.roll = {};
        const bool touches = pair.active || pair.gap() < (1 + 1e-6) * pair.reach;
        pair.bonded = touches && mesh.sticks(pair.parts[0], pair.parts[1]);
        pair.blocked = false; // Its plane holds only for the colliders' poses in this step.
        pair.age = 0;
        pair.limit = {.value = pair.normal_force > 0 ? pair.limit.value : 0};
    }
};

/// The members of a pair that the next time step needs.
void describe_accepted(Pair& pair, Columns& column) {
    column("key", pair.key);
    column("vertices", pair.vertices);
    column("weights", pair.weights);
    column("normal", pair.normal);
    column("friction_normal", pair.friction_normal);
    column("offset", pair.offset);
    column("sum", pair.sum);
    column("reach", pair.reach);
    column("multiplier", pair.multiplier);
    column("stiffness", pair.stiffness);
    column("slip", pair.slip);
    column("bonded", pair.bonded);
    column("active", pair.active);
    column("normal_force", pair.normal_force);
    column("limit", pair.limit.value);
    column("force", pair.force);
    column("friction_tangent", pair.friction_tangent);
}

} // namespace

void Incidence::list(const PairList& pairs, Index vertices, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const auto keys = scratch.borrow<std::uint64_t>(4 * std::size_t{pairs.count});
    items_.reset(4 * std::size_t{pairs.count});
    starts_.reset(vertices + 1);
    for_each(executor, 4 * pairs.count, ListEnds{pairs.pairs, vertices, keys.data(), items_.data()});
    executor.sort_pairs(keys.data(), items_.data(), 4 * pairs.count, static_cast<int>(std::bit_width(vertices)),
                        scratch);
    for_each(executor, vertices + 1, FindStart{keys.data(), 4 * pairs.count, starts_.data()});
}

Contacts::Contacts(const Setup& setup, Index points, bool penalty, Scratch& scratch)
    : scratch_(&scratch), penalty_(penalty), dynamic_(setup.is_dynamic()), explicit_(setup.is_explicit),
      mesh_(setup, scratch.executor()), candidates_(mesh_, scratch), gaps_(setup, mesh_, scratch),
      gauss_seidel_(mesh_, scratch), start_positions_(scratch.executor(), setup.vertices.size()),
      safe_positions_(scratch.executor()), trial_positions_(scratch.executor(), setup.vertices.size()),
      accepted_(scratch.executor()), last_(scratch.executor()), pairs_(scratch.executor()),
      incidence_(scratch.executor()), products_(scratch.executor()), guessed_travel_(scratch.executor()),
      normal_forces_(scratch.executor(), mesh_.view().body_vertices), load_factor_(setup.first_load_factor),
      penalty_factor_(min_penalty_factor), accepted_penalty_factor_(min_penalty_factor),
      accumulator_(setup.bodies, static_cast<Index>(setup.parts.size()), scratch) {
    for (const PartSetup& part : setup.parts) {
        labels_.push_back(part.label);
    }
    // In a time step, the inertia of a body that cannot deform far outweighs that stiffness.
    rocks_ = mesh_.has_sphere() &&
             (!dynamic_ || std::ranges::any_of(setup.parts, [](const PartSetup& part) { return part.size > 0; }));
    linalg::Vector at_rest(scratch.executor(), points);
    at_rest.zero();
    for_each(scratch.executor(), mesh_.view().vertex_count,
             PlaceVertex{mesh_.view(), at_rest.data(), start_positions_.data()});
    copy(safe_positions_, start_positions_);
    detect(at_rest, 0);
    take_iterate();
    accept({{}, 1});
    accumulator_.clear();
}

double Contacts::longest_share(const dynamics::LoadPoint& from, const dynamics::LoadPoint& to) const {
    const double turn = dynamics::turn_between(mesh_.motions(), from, to);
    return turn > 0 ? most_collider_degrees / turn : HUGE_VAL;
}

void Contacts::begin(const dynamics::Step& step) {
    const auto [time, load_factor] = step.to;
    inertia_ = step.inertia();
    first_ = inertia_ > 0;
    keeps_forces_ = dual_ = may_reuse_pairs_ = false;
    cutbacks_ = step.cutbacks;
    attempts_ += time != time_ ? 1 : 0;
    time_ = time;
    load_factor_ = load_factor;
    mesh_.move_to(time, load_factor);
    if (penalty_) { // An explicit step is never retried, and its safe state may lag behind.
        copy(safe_positions_, start_positions_);
        copy(last_, accepted_);
        penalty_factor_ = accepted_penalty_factor_;
        gaps_.rewind();
    }
}

dynamics::ConstraintStatus Contacts::detect(const linalg::Vector& x, double step_fraction) {
    const auto start = std::chrono::steady_clock::now();
    const CollisionMeshView& mesh = mesh_.view();
    const std::uint8_t* moved = keeps_forces_ && may_reuse_pairs_ ? gauss_seidel_.moved() : nullptr;
    for_each(scratch_->executor(), mesh.vertex_count, PlaceVertex{mesh, x.data(), trial_positions_.data()});
    const Sweep sweep{safe_positions_.data(), trial_positions_.data()};
    const NarrowPhaseResult found =
        find_pairs({mesh, gaps_.view(), x.data(), start_positions_.data(), sweep, list_of(accepted_), list_of(last_),
                    penalty_factor_, inertia_, step_fraction, penalty_, dynamic_ && attempts_ < 2, first_,
                    keeps_forces_, dual_, moved},
                   candidates_.along(sweep), mesh_.key_bits(), pairs_, *scratch_);
    status_ = found.status;
    if (dual_) {
        status_.scaled_law_error = scaled_law_error({pairs_.data(), pairs_.size()}, mesh.bodies, penalty_factor_);
    }
    may_reuse_pairs_ = keeps_forces_ && found.lists_all_impacts && status_.free_fraction > 0;
    if (pairs_.size() > 0) {
        incidence_.list(list_of(pairs_), mesh.body_vertices, *scratch_);
    }
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return status_;
}

void Contacts::take_iterate() {
    if (status_.free_fraction == 1) {
        copy(safe_positions_, trial_positions_);
    } else if (penalty_ && status_.free_fraction == 0) { // It has crept to within rounding error of a collision.
        copy(safe_positions_, start_positions_);
    } else if (!penalty_ || status_.free_fraction > 0.01) {
        // Stop short of the impact, so that the blocking pair keeps some distance.
        linalg::combine(safe_positions_, 1 - 0.8 * status_.free_fraction, safe_positions_, 0.8 * status_.free_fraction,
                        trial_positions_);
    }
    copy(last_, pairs_);
}

void Contacts::record() {
    if (!std::exchange(recorded_, true)) {
        normal_forces_.zero();
    }
    if (pairs_.size() > 0) {
        accumulator_.add(list_of(pairs_), mesh_.view());
        for_each(scratch_->executor(), mesh_.view().body_vertices,
                 GatherNormalForce{incidence_.view(list_of(pairs_)), normal_forces_.data()});
    }
}

double Contacts::collider_work(const dynamics::Rate& rate) {
    if (time_ <= accepted_time_ || !mesh_.has_motion()) {
        return 0;
    }
    const double work = reduce(*scratch_, list_of(pairs_).count, 0.0, ColliderWork{pairs_.data(), mesh_.view().parts});
    return rate.time / (time_ - accepted_time_) * work + rate.carry * collider_work_;
}

dynamics::EnergyChange Contacts::energy_change(const dynamics::Step& step) {
    return {.work = collider_work(step.rate),
            .friction_work = reduce(*scratch_, list_of(pairs_).count, 0.0,
                                    FrictionWork{pairs_.data(), mesh_.view().parts, start_positions_.data()})};
}

bool Contacts::has_inelastic_impact() {
    return reduce(*scratch_, list_of(pairs_).count, Index{0},
                  InelasticImpact{pairs_.data(), mesh_.view(), gaps_.view(), start_positions_.data(),
                                  guessed_travel_.data()}) > 0;
}

void Contacts::accept(const dynamics::Step& step) {
    const double duration = step.length > 0 ? step.rate.time : 0, carry = step.rate.carry;
    collider_work_ = penalty_ ? collider_work({duration, carry}) : 0;
    accepted_time_ = time_;
    if (!recorded_) {
        record();
    }
    recorded_ = false;
    attempts_ = 0;
    accumulator_.end_step(duration, carry);
    for_each(scratch_->executor(), list_of(pairs_).count, AcceptPair{pairs_.data(), mesh_.view()});
    copy(accepted_, pairs_);
    copy(last_, pairs_);
    copy(start_positions_, trial_positions_);
    mesh_.end_step();
    // A static step has followed the deformation already. An explicit one would open a wider gap at once, so that must
    // grow more slowly than the surfaces approach.
    const double most_growth = !dynamic_ ? 0 : !explicit_ ? HUGE_VAL : 0.1 * std::exchange(depth_, 0);
    const bool widened = gaps_.accept(start_positions_.data(), most_growth);
    accepted_status_ = status_;
    accepted_penalty_factor_ = widened                 ? min_penalty_factor
                               : status_.min_gap > 0.8 ? max(penalty_factor_ / 2, min_penalty_factor)
                                                       : penalty_factor_;
}

void Contacts::add_forces(linalg::Vector& to) {
    if (pairs_.size() > 0) {
        for_each(scratch_->executor(), mesh_.view().body_vertices,
                 Gather{incidence_.view(list_of(pairs_)), mesh_.view().vertices, nullptr, to.data()});
    }
}

void Contacts::add_product(const linalg::Vector& x, linalg::Vector& to) {
    first_ = keeps_forces_ = false;
    if (pairs_.size() > 0) {
        const CollisionMeshView& mesh = mesh_.view();
        products_.reset(pairs_.size());
        for_each<Grain::medium>(
            scratch_->executor(), list_of(pairs_).count,
            PairProduct{pairs_.data(), mesh.vertices, x.data(), mesh_.has_sphere(), products_.data()});
        for_each(scratch_->executor(), mesh.body_vertices,
                 Gather{incidence_.view(list_of(pairs_)), mesh.vertices, products_.data(), to.data()});
        if (rocks_) {
            for_each(
                scratch_->executor(), mesh.body_vertices,
                GatherRocking{incidence_.view(list_of(pairs_)), mesh, trial_positions_.data(), x.data(), to.data()});
        }
    }
}

void Contacts::add_blocks(const dynamics::Blocks& blocks) {
    if (pairs_.size() > 0) {
        for_each(scratch_->executor(), mesh_.view().body_vertices,
                 GatherDiagonal{incidence_.view(list_of(pairs_)), mesh_.view().vertices, blocks});
        for_each<Grain::medium>(scratch_->executor(), blocks.carried_count > 0 ? mesh_.view().bodies : 0,
                                GatherFrameBlock{incidence_.view(list_of(pairs_)), mesh_.view(), blocks});
    }
}

dynamics::Sweeps Contacts::relax(const dynamics::Blocks& frames, const linalg::Vector& residual,
                                 linalg::Vector& increment, int most_sweeps) {
    first_ = false;
    keeps_forces_ = true;
    return gauss_seidel_.solve(last_, gaps_.view(), frames, residual, increment, most_sweeps);
}

bool Contacts::solve_dual(dynamics::Compliance& compliance, linalg::Vector& increment) {
    return collision::solve_dual({last_.data(), last_.size()}, mesh_.view(), penalty_factor_, compliance,
                                 {increment.data(), increment.size()});
}

bool Contacts::adapt_gaps(int iteration) {
    if (!dynamic_) {
        return iteration > 0 && gaps_.follow_deformation(trial_positions_.data(), cutbacks_);
    }
    if (iteration == 0) {
        depth_ = max(status_.depth - Pair::max_gap_use * status_.depth / max(1 - status_.min_gap, 1e-9), 0.0);
        guessed_travel_.reset(trial_positions_.size());
        linalg::combine(guessed_travel_, 1, trial_positions_, -1, start_positions_);
    }
    // An iterate that goes deeper than the bodies move shows only its own error. That counts only if the solve is
    // stuck.
    const Buffer<Vec3>* travel = iteration == 0 || iteration > 20 ? nullptr : &guessed_travel_;
    const bool widened = status_.min_gap < -10 && gaps_.follow_impacts(pairs_, trial_positions_.data(), travel);
    penalty_factor_ = widened ? min_penalty_factor : penalty_factor_;
    return widened;
}

void Contacts::stiffen() {
    penalty_factor_ =
        min(penalty_factor_ * std::clamp((1 - status_.min_loaded_gap) / 0.4, 2.0, 8.0), max_penalty_factor);
}

void Contacts::find_impacts(const linalg::Vector& inverse_mass, double scale, linalg::Vector& to) {
    if (!recorded_) {
        depth_ = status_.depth;
    } else if (!status_.is_safe()) { // The last impulses were too inexact for the gap.
        gaps_.follow_impacts(pairs_, trial_positions_.data(), nullptr);
    }
    if (pairs_.size() > 0) {
        resolve_impacts(pairs_, incidence_.view(list_of(pairs_)), mesh_.view(), inverse_mass.data(), scale, *scratch_);
    }
    record();
    to.zero();
    add_forces(to);
}

std::optional<dynamics::Culprit> Contacts::culprit() const {
    const std::vector<Pair> pairs = pairs_.download();
    if (!status_.touching || pairs.empty()) {
        return {};
    }
    const Pair& tightest = *std::min_element(
        pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) { return a.gap() / a.reach < b.gap() / b.reach; });
    const auto [body, other] = std::minmax(tightest.parts[0], tightest.parts[1]);
    return dynamics::Culprit{body,
                             (body == other ? "itself" : labels_[other]) + " near " + format_point(tightest.point)};
}

void Contacts::serialize(const Archive& archive) {
    archive.record("state", [&](Columns& column) {
        column("time", time_);
        column("load_factor", load_factor_);
        column("penalty_factor", accepted_penalty_factor_);
        column("collider_work", collider_work_);
        column("touching", accepted_status_.touching);
    });
    gaps_.serialize(archive.within("gaps"));
    archive.list("positions", start_positions_);
    archive.list("safe_positions", safe_positions_);
    archive.table("pairs", accepted_, describe_accepted, Archive::any);
    accumulator_.serialize(archive.within("impulses"));
    if (archive.reading()) {
        accepted_time_ = time_;
        copy(last_, accepted_);
        mesh_.move_to(time_, load_factor_);
        mesh_.end_step();
    }
}

} // namespace pl::collision
