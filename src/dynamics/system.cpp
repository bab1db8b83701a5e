#include "dynamics/system.h"

#include <algorithm>

namespace pl::dynamics {

System::System(std::vector<Subsystem*> subsystems, std::vector<Term*> terms, Monitor& monitor, Scratch& scratch)
    : subsystems_(std::move(subsystems)), terms_(std::move(terms)), starts_(starts_of(subsystems_)), monitor_(&monitor),
      newton_(*this, scratch, may_solve_together() ? starts_.back().unknown : 0), x_(scratch.executor()),
      prescribed_(scratch.executor()), points_(scratch.executor()), point_forces_(scratch.executor()),
      diagonal_(scratch.executor()) {}

std::vector<System::Start> System::starts_of(std::span<Subsystem* const> subsystems) {
    std::vector<Start> starts(1);
    for (const Subsystem* own : subsystems) {
        const auto [unknown, point, body] = starts.back();
        starts.push_back({unknown + own->size(), point + own->point_count(), body + own->body_count()});
    }
    return starts;
}

bool System::may_solve_together() const {
    return !terms_.empty() || !std::ranges::all_of(subsystems_, &Subsystem::can_solve_alone);
}

void System::for_each_subsystem(FunctionRef<void(Subsystem&, const Start&)> visit) const {
    for (std::size_t s = 0; s < subsystems_.size(); ++s) {
        visit(*subsystems_[s], starts_[s]);
    }
}

std::pair<Subsystem*, std::size_t> System::owner_of(std::size_t body) const {
    const auto s = std::ranges::upper_bound(starts_, body, {}, &Start::body) - starts_.begin() - 1;
    return {subsystems_[s], body - starts_[s].body};
}

const std::string& System::name_of(std::size_t body) const {
    const auto [owner, place] = owner_of(body);
    return owner->name_of(place);
}

Subsystem::Traits System::traits() const {
    Subsystem::Traits all;
    for (const Subsystem* subsystem : subsystems_) {
        const Subsystem::Traits own = subsystem->traits();
        all = {max(all.extent, own.extent),          max(all.max_linear_iterations, own.max_linear_iterations),
               all.conservative && own.conservative, all.yields || own.yields,
               all.floating || own.floating,         all.may_buckle || own.may_buckle,
               all.may_tip || own.may_tip,           all.overshoots || own.overshoots};
    }
    return all;
}

double System::longest_share(const LoadPoint& from, const LoadPoint& to) const {
    double share = HUGE_VAL;
    for (Subsystem* subsystem : subsystems_) {
        share = min(share, subsystem->longest_share(from, to));
    }
    for (const Term* term : terms_) {
        share = min(share, term->longest_share(from, to));
    }
    return share;
}

Result System::solve(const Step& step, Cutbacks& cutbacks) {
    x_.reset(starts_.back().unknown);
    status_ = {};
    together_ = std::ranges::any_of(terms_, [](const Term* term) { return term->joins() || term->was_touching(); }) ||
                !std::ranges::all_of(subsystems_, &Subsystem::can_solve_alone);
    if (!together_) {
        if (const Result alone = solve_alone(step, cutbacks); !alone.converged() || are_apart(step)) {
            return alone;
        }
        together_ = true;
    }
    return solve_together(step);
}

Result System::solve_alone(const Step& step, Cutbacks& cutbacks) {
    Result all;
    for (std::size_t s = 0; s < subsystems_.size() && all.converged(); ++s) {
        const Result own = subsystems_[s]->solve_alone(step, cutbacks, x_.data() + starts_[s].unknown);
        all = {own.outcome, starts_[s].body + own.body, max(all.iterations, own.iterations)};
    }
    return all;
}

/// Whether the solutions that the bodies have just found separately are free of contact.
bool System::are_apart(const Step& step) {
    for (Term* term : terms_) {
        term->begin({step.to});
    }
    return terms_.empty() || (!detect(x_, 0).touching && status_.is_safe());
}

/// For a few bodies Newton's method is quick enough, and its tolerance is tighter.
bool System::may_relax() const {
    constexpr std::size_t least_bodies = 32;
    return subsystems_.size() == 1 && subsystems_[0]->traits().frames_only && terms_.size() == 1 &&
           terms_[0]->can_relax() && starts_.back().body >= least_bodies;
}

/// Returns whether it converged.
bool System::solve_free_frames(const Step& step, double furthest) {
    choice_.begin_solve();
    if (!choice_.relaxes()) {
        return false;
    }
    if (choice_.tries_newton_first()) {
        const bool converged = newton_.solve_constrained(x_, prescribed_, *this, furthest, Caution::line_search,
                                                         SolverChoice::quick_iterations) == Outcome::converged;
        choice_.note_quick_newton(converged);
        if (converged) {
            return true;
        }
    }
    const auto [converged, work] = newton_.solve_by_relaxation(x_, *this, SolverChoice::most_work);
    choice_.note_relaxation(converged, work);
    if (!converged && work >= SolverChoice::most_work) { // Newton's method goes on only from a failure in a few places.
        begin(step);
    }
    return converged;
}

bool System::may_solve_dual() const {
    return subsystems_.size() == 1 && terms_.size() == 1 && terms_[0]->can_relax() &&
           subsystems_[0]->compliance() != nullptr;
}

/// Returns whether it converged. If not, it leaves the initial guess.
bool System::solve_dual(const Step& step, double furthest) {
    dual_.begin_solve();
    if (!dual_.is_ready()) {
        return false;
    }
    terms_[0]->begin_dual();
    const bool converged = newton_.solve_dual(x_, prescribed_, *this, furthest);
    dual_.note(converged);
    if (!converged) {
        begin(step);
    }
    return converged;
}

/// Sets the initial guess. Returns how far one iteration may move an unknown.
double System::begin(const Step& step) {
    prescribed_.reset(x_.size());
    double travel = 0;
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        travel = max(travel, own.begin(step, x_.data() + start.unknown, prescribed_.data() + start.unknown));
    });
    for (Term* term : terms_) {
        term->begin(step);
    }
    return traits().extent + 2 * travel;
}

Result System::solve_together(const Step& step) {
    const double furthest = begin(step);
    // Without inertia, a body that only contact holds has no compliance of its own.
    if (step.length > 0 &&
        (may_relax() ? solve_free_frames(step, furthest) : may_solve_dual() && solve_dual(step, furthest))) {
        return {Outcome::converged, 0, newton_.iterations()};
    }
    const Subsystem::Traits all = traits();
    const Caution caution = all.floating ? Caution::accurate : all.overshoots ? Caution::line_search : Caution::none;
    // An equilibrium that was accepted stays one while its loads are held. If its solve ended at a relaxed tolerance,
    // more iterations would only set smooth bodies sliding.
    const double first_tolerance = step.length == 0 ? max(1.25 * accepted_residual_, 1.0) : 1;
    Outcome outcome = newton_.solve_constrained(x_, prescribed_, *this, furthest, caution, {}, first_tolerance);
    const bool in_doubt = step.length == 0 && all.may_buckle && !all.may_tip && newton_.iterations() > 0;
    if (outcome == Outcome::converged && in_doubt && newton_.perturb_if_unstable(x_)) {
        prescribed_.zero();
        outcome = newton_.solve_constrained(x_, prescribed_, *this, all.extent);
        monitor_->warn_of_buckling(name_of(culprit().body), step.to);
    }
    return {outcome, outcome == Outcome::converged ? 0 : failed_body(outcome), newton_.iterations()};
}

std::size_t System::failed_body(Outcome outcome) const {
    const Culprit of_terms = culprit();
    for (std::size_t s = 0; s < subsystems_.size() && (outcome == Outcome::inadmissible || of_terms.against.empty());
         ++s) {
        if (const std::optional<std::size_t> body = subsystems_[s]->failed_body(outcome)) {
            return starts_[s].body + *body;
        }
    }
    return of_terms.body;
}

Culprit System::culprit() const {
    for (const Term* term : terms_) {
        if (std::optional<Culprit> found = term->culprit()) {
            return *found;
        }
    }
    return {0, ""};
}

std::string System::cause_of(const Result& failure, const LoadPoint& reached) const {
    const auto [owner, body] = owner_of(failure.body);
    return owner->cause_of_failure(body, failure.outcome, reached.load_factor < 1 ? " " + when(reached) : "",
                                   together_ ? culprit().against : "");
}

EnergyChange System::energy_change(const Step& step) {
    EnergyChange sum;
    for (Term* term : terms_) {
        sum = sum + term->energy_change(step);
    }
    for (Subsystem* subsystem : subsystems_) {
        sum = sum + subsystem->energy_change();
    }
    return sum;
}

bool System::has_inelastic_impact() {
    return std::ranges::any_of(terms_, &Term::has_inelastic_impact);
}

void System::accept(const Step& step) {
    if (newton_.iterations() > 0) {
        accepted_residual_ = scaled_residual_;
    }
    for (Subsystem* subsystem : subsystems_) {
        subsystem->accept(step);
    }
    for (Term* term : terms_) {
        term->accept(step);
    }
}

void System::refresh(const LoadPoint& load_point) {
    for (Subsystem* subsystem : subsystems_) {
        subsystem->refresh(load_point);
    }
}

void System::read_points(Vector& displacements, Vector& velocities) {
    displacements.reset(point_count());
    velocities.reset(point_count());
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        own.read_points(displacements.data() + start.point, velocities.data() + start.point);
    });
}

void System::set_particle_forces(const Vector& forces) {
    for_each_subsystem(
        [&](Subsystem& own, const Start& start) { own.set_particle_forces(forces.data() + start.point); });
}

dynamics::ConstraintStatus System::detect(const Vector& x, double step_fraction) {
    points_.reset(point_count());
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        own.place_points(x.data() + start.unknown, points_.data() + start.point);
    });
    status_ = {};
    for (Term* term : terms_) {
        status_ = status_ + term->detect(points_, step_fraction);
    }
    return status_;
}

void System::take_iterate() {
    std::ranges::for_each(terms_, &Term::take_iterate);
}

bool System::adapt_gaps(int iteration) {
    return std::ranges::count_if(terms_, [&](Term* term) { return term->adapt_gaps(iteration); }) > 0;
}

bool System::refine() {
    return std::ranges::count_if(terms_, &Term::refine) > 0;
}

void System::stiffen() {
    std::ranges::for_each(terms_, &Term::stiffen);
}

dynamics::Problem::State System::evaluate(const Vector& x, Vector& force) {
    point_forces_.reset(point_count());
    point_forces_.zero();
    for (Term* term : terms_) {
        term->add_forces(point_forces_);
    }
    State all{0, 0};
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        const State state = own.evaluate(x.data() + start.unknown, point_forces_.data() + start.point, status_.noise,
                                         force.data() + start.unknown);
        all = {std::isnan(state.scaled_residual) ? NAN : all.energy + state.energy,
               max(all.scaled_residual, state.scaled_residual)};
    });
    scaled_residual_ = all.scaled_residual;
    return all;
}

void System::apply_increment(const Vector& x, Vector& increment) {
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        own.apply_increment(x.data() + start.unknown, increment.data() + start.unknown);
    });
}

double System::longest_multiple(const Vector& step) {
    double longest = HUGE_VAL;
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        longest = min(longest, own.longest_multiple(step.data() + start.unknown));
    });
    return longest;
}

Sweeps System::relax(Vector& force, double tolerance, Vector& step, int most_sweeps) {
    monitor_->on_iteration();
    Blocks blocks;
    subsystems_[0]->prepare_relaxation(blocks, tolerance, force.data());
    return terms_[0]->relax(blocks, force, step, most_sweeps);
}

bool System::find_dual_step(const Vector& force, const Vector* prescribed, Vector& step) {
    monitor_->on_iteration();
    Compliance& compliance = *subsystems_[0]->compliance();
    compliance.follow();
    linalg::assign(step, force);
    if (prescribed != nullptr) {
        point_forces_.zero();
        subsystems_[0]->multiply(prescribed->data(), point_forces_.data(), step.data());
        linalg::combine(step, 1, force, -1, step);
    }
    compliance.displace({step.data(), step.size()});
    if (prescribed != nullptr) {
        linalg::combine(step, 1, step, 1, *prescribed);
    }
    return terms_[0]->solve_dual(compliance, step);
}

void System::linearise(const Vector& /*x*/, bool exact) {
    diagonal_.reset(point_count());
    diagonal_.zero();
    Blocks blocks{diagonal_.data()};
    for_each_subsystem([&](Subsystem& own, const Start& start) { own.prepare(blocks, start.point); });
    for (Term* term : terms_) {
        term->add_blocks(blocks);
    }
    for_each_subsystem(
        [&](Subsystem& own, const Start& start) { own.linearise(diagonal_.data() + start.point, exact); });
}

void System::regularise(double share) {
    for (Subsystem* subsystem : subsystems_) {
        subsystem->regularise(share);
    }
}

void System::multiply(const Vector& x, Vector& y) {
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        own.move_points(x.data() + start.unknown, points_.data() + start.point);
    });
    point_forces_.zero();
    for (Term* term : terms_) {
        term->add_product(points_, point_forces_);
    }
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        own.multiply(x.data() + start.unknown, point_forces_.data() + start.point, y.data() + start.unknown);
    });
}

/// Block Jacobi: each subsystem treats what acts on it as fixed, and the Krylov iterations find how they move together.
void System::precondition(const Vector& b, Vector& x) {
    monitor_->on_iteration();
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        own.precondition(b.data() + start.unknown, x.data() + start.unknown);
    });
}

void System::find_curvature(const Vector& step, Vector& to) {
    to.zero();
    for_each_subsystem([&](Subsystem& own, const Start& start) {
        own.find_curvature(step.data() + start.unknown, to.data() + start.unknown);
    });
}

int System::max_linear_iterations() const {
    const bool is_coupled = starts_.back().body > 1 || std::ranges::any_of(terms_, &Term::joins);
    return (is_coupled ? 4 : 1) * traits().max_linear_iterations;
}

bool System::improve_preconditioner() {
    return std::ranges::count_if(subsystems_, [](Subsystem* own) { return own->improve_preconditioner(); }) > 0;
}

WorkCounts System::work_counts() const {
    WorkCounts counts;
    for (const Subsystem* subsystem : subsystems_) {
        subsystem->add_work_counts(counts);
    }
    counts.add(newton_);
    return counts;
}

void System::drop_caches() {
    std::ranges::for_each(subsystems_, &Subsystem::drop_caches);
    std::ranges::for_each(terms_, &Term::drop_caches);
    newton_.drop_caches();
}

void System::describe(Columns& column) {
    if (!terms_.empty()) {
        newton_.describe(column);
        column("accepted_residual", accepted_residual_);
        column("dual_wait", dual_.wait);
        column("dual_next_wait", dual_.next_wait);
    }
    if (may_relax()) {
        choice_.describe(column);
    }
}

} // namespace pl::dynamics
