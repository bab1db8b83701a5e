// Solids in static and implicit steps.
#include "fem/implicit/equilibrium.h"
#include "fem/subsystem.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace pl::fem {
namespace {

using dynamics::Cutbacks;
using dynamics::Outcome;
using dynamics::Stability;
using linalg::copy_into;
using linalg::copy_part;

template <class SomeLaw>
bool uses(const Body& body) {
    return std::ranges::any_of(body.numbering.groups,
                               [](const Group& group) { return std::holds_alternative<SomeLaw>(group.law); });
}

class ImplicitSolids final : public Solids, private dynamics::Compliance {
public:
    ImplicitSolids(std::span<const BodySetup> setups, const Settings& settings, dynamics::Monitor& monitor,
                   Scratch& scratch)
        : Solids(setups, settings, monitor, scratch), summaries_(setups.size()) {
        for (Body& body : bodies()) {
            Equilibrium& equilibrium = equilibria_.emplace_back(body, settings, [&monitor] { monitor.on_iteration(); });
            blocks_.push_back({&equilibrium, first_node(blocks_.size()), Vector(executor()), Vector(executor())});
        }
    }

    Traits traits() const override {
        Traits all;
        for (const BodyBlock& own : blocks_) {
            const Body& body = own.equilibrium->body();
            const dynamics::Problem& problem = own.equilibrium->problem();
            all = {max(all.extent, body.extent),
                   max(all.max_linear_iterations, problem.max_linear_iterations()),
                   all.conservative && problem.conservative(),
                   all.yields || problem.yields(),
                   all.floating || body.floating,
                   all.may_buckle || !body.small_strain,
                   all.may_tip || body.floating};
        }
        return all;
    }

    bool can_solve_alone() const override { return std::ranges::none_of(bodies(), &Body::may_rest); }

    dynamics::Result solve_alone(const Step& step, Cutbacks& cutbacks, Vec3* x) override {
        // A GPU takes all the first attempts at once. A CPU could not, since only this thread may call the monitor.
        std::vector<Attempt> attempts;
        if (executor().on_gpu()) {
            attempts = collect<Attempt>([&](Index b) { return try_full_steps(b, step); });
        }
        dynamics::Result result;
        for (std::size_t b = 0; b < blocks_.size() && result.converged(); ++b) {
            result.outcome = settle(b, step, attempts.empty() ? try_full_steps(b, step) : attempts[b], cutbacks);
            result.body = b;
            result.iterations = max(result.iterations, equilibria_[b].newton().iterations());
        }
        if (result.converged()) {
            for_each_block([&](BodyBlock& own) { copy_into(x + own.first, own.equilibrium->guess()); });
        }
        return result;
    }

    double begin(const Step& step, Vec3* x, Vec3* prescribed) override {
        return std::ranges::max(collect<double>([&](Index b) {
            BodyBlock& own = blocks_[b];
            own.in.reset(body(b).nodes.count);
            own.out.reset(own.in.size());
            own.equilibrium->begin_coupled(step);
            copy_into(x + own.first, own.equilibrium->guess());
            copy_into(prescribed + own.first, own.equilibrium->prescribed());
            return own.equilibrium->expected_travel();
        }));
    }

    dynamics::Problem::State evaluate(const Vec3* x, const Vec3* point_forces, double noise, Vec3* force) override {
        for_each_block([&](BodyBlock& own) {
            copy_part(own.equilibrium->guess(), x + own.first);
            own.equilibrium->set_contact_forces(point_forces + own.first, noise);
            own.state = own.equilibrium->problem().evaluate(own.equilibrium->guess(), own.out);
            copy_into(force + own.first, own.out);
        });
        dynamics::Problem::State all{0, 0};
        for (const BodyBlock& own : blocks_) {
            all = {std::isnan(own.state.scaled_residual) ? NAN : all.energy + own.state.energy,
                   max(all.scaled_residual, own.state.scaled_residual)};
        }
        return all;
    }

    void linearise(const Mat3* diagonal, bool exact) override {
        const double strain = std::ranges::max_element(equilibria_, {}, &Equilibrium::strain)->strain();
        for_each_block([&](BodyBlock& own) {
            own.equilibrium->set_contact_diagonal(diagonal + own.first, strain);
            own.equilibrium->problem().linearise(own.equilibrium->guess(), exact);
        });
    }

    dynamics::Compliance* compliance() override {
        return std::ranges::all_of(equilibria_, &Equilibrium::compliance) ? this : nullptr;
    }

    void regularise(double share) override {
        for (Equilibrium& equilibrium : equilibria_) {
            equilibrium.problem().regularise(share);
        }
    }

    void multiply(const Vec3* x, const Vec3* point_products, Vec3* y) override {
        apply(&dynamics::Problem::multiply, x, y);
        add_and_constrain(point_products, y);
    }

    void precondition(const Vec3* b, Vec3* x) override { apply(&dynamics::Problem::precondition, b, x); }
    void find_curvature(const Vec3* step, Vec3* to) override { apply(&dynamics::Problem::find_curvature, step, to); }

    bool improve_preconditioner() override {
        return std::ranges::max(collect<int>(
                   [&](Index b) { return equilibria_[b].problem().improve_preconditioner() ? 1 : 0; })) > 0;
    }

    EnergyChange energy_change() override {
        const auto changes = collect<EnergyChange>([&](Index b) { return equilibria_[b].energy_change(); });
        return std::accumulate(changes.begin(), changes.end(), EnergyChange{});
    }

    void accept(const Step& step) override {
        for_each_body([&](Index b) { equilibria_[b].accept(); });
        for (std::size_t b = 0; b < equilibria_.size(); ++b) {
            summaries_[b] = equilibria_[b].summary();
            warn_if_inverted(body(b), summaries_[b], step.to.time);
        }
    }

    void refresh(const LoadPoint& load_point) override {
        for_each_body([&](Index b) {
            body(b).move_to(load_point);
            equilibria_[b].abandon();
        });
    }

    std::optional<std::size_t> failed_body(Outcome outcome) const override {
        if (outcome != Outcome::inadmissible) {
            return {};
        }
        const auto volume = [](const Equilibrium& own) { return own.summary().least_volume; };
        return static_cast<std::size_t>(std::ranges::min_element(equilibria_, {}, volume) - equilibria_.begin());
    }

    void note_failure(std::size_t b) override { equilibria_[b].use_precise_tangent(); }

    std::string cause_of_failure(std::size_t b, Outcome outcome, const std::string& reached,
                                 const std::string& against) const override {
        const Body& body = bodies()[b];
        const ElementSummary& summary = summaries_[b];
        if (outcome == Outcome::inadmissible || summary.least_volume < 0.1) {
            const bool is_known = std::isfinite(summary.least_volume) && summary.energy != 0;
            return fmt::format("is crushed flat{}, {}; ease the loads or motions, or refine the mesh there", reached,
                               describe_place(body, is_known ? summary : equilibria_[b].summary()));
        }
        if (!against.empty()) {
            return fmt::format("finds no equilibrium{} against {}; {}", reached, against,
                               body.floating
                                   ? "if it or a body on it slips or falls, add friction or a support, or use \"bdf2\""
                                   : "check that no support or collider leaves it without room");
        }
        if (settings().has_inertia()) {
            return "does not converge, even with a time step 4096 times shorter; check the units of its loads and "
                   "material, or try the \"explicit\" integrator";
        }
        return fmt::format("finds no equilibrium{}: it bursts or collapses there, or {}; check the "
                           "units of its loads, density and material, or ease the loads and motions{}",
                           reached,
                           body.floating ? "it is not constrained, and its loads do not balance"
                                         : "a part of it is not constrained",
                           uses<detail::StVenantKirchhoffLaw>(body)
                               ? ". The \"stvk\" model collapses when pressed to 58% of its length"
                               : "");
    }

    void add_work_counts(dynamics::WorkCounts& counts) const override {
        for (const Equilibrium& equilibrium : equilibria_) {
            counts.add(equilibrium.newton());
        }
    }

    double cache_cost() const override {
        return std::ranges::max_element(equilibria_, {}, &Equilibrium::cache_cost)->cache_cost();
    }

    void drop_caches() override { std::ranges::for_each(equilibria_, &Equilibrium::drop_caches); }

    void serialize(const Archive& archive) override {
        Solids::serialize(archive);
        for (std::size_t b = 0; b < equilibria_.size(); ++b) {
            equilibria_[b].serialize(archive.within(std::to_string(b)));
        }
        archive.table("element_summaries", summaries_,
                      [](ElementSummary& summary, Columns& column) { column("least_volume", summary.least_volume); });
    }

private:
    /// One body's part of the system.
    struct BodyBlock {
        Equilibrium* equilibrium;
        Index first; ///< The index of its first node in the subsystem's vectors.
        Vector in, out;
        dynamics::Problem::State state{};
    };

    struct Attempt {
        Outcome outcome;
        Stability stability;
    };

    void follow() override {
        for_each_body([&](Index b) { equilibria_[b].follow_with_compliance(); });
    }

    void displace(std::span<Vec3> forces) override {
        for_each_block(
            [&](BodyBlock& own) { own.equilibrium->compliance()->displace(forces.subspan(own.first, own.in.size())); });
    }

    std::vector<OfBody> among(std::span<const Index> points) override {
        const std::vector<OfBody> found = collect<OfBody>([&](Index b) {
            std::vector<Index> nodes(std::ranges::lower_bound(points, first_node(b)),
                                     std::ranges::lower_bound(points, first_node(b + 1)));
            std::ranges::for_each(nodes, [&](Index& node) { node -= first_node(b); });
            return OfBody{first_node(b), equilibria_[b].compliance()->among(nodes)};
        });
        return std::ranges::all_of(found, &OfBody::matrix) ? found : std::vector<OfBody>{};
    }

    void for_each_block(FunctionRef<void(BodyBlock&)> visit) {
        for_each_body([&](Index b) { visit(blocks_[b]); });
    }

    /// What `find` gives for each body, in order.
    template <class T>
    std::vector<T> collect(FunctionRef<T(Index)> find) {
        std::vector<T> found(blocks_.size());
        for_each_body([&](Index b) { found[b] = find(b); });
        return found;
    }

    void apply(void (dynamics::Problem::*operation)(const Vector&, Vector&), const Vec3* in, Vec3* out) {
        for_each_block([&](BodyBlock& own) {
            copy_part(own.in, in + own.first);
            (own.equilibrium->problem().*operation)(own.in, own.out);
            copy_into(out + own.first, own.out);
        });
    }

    /// Full Newton steps can also converge to a state that is inside out, or to an unstable equilibrium.
    Attempt try_full_steps(std::size_t b, const Step& step) {
        Equilibrium& equilibrium = equilibria_[b];
        Outcome outcome = equilibrium.solve_full_steps(step);
        if (outcome == Outcome::converged && equilibrium.summary().least_volume <= 0 &&
            summaries_[b].least_volume > 0) {
            outcome = Outcome::inadmissible;
        }
        const bool in_doubt = outcome == Outcome::converged && step.length == 0 &&
                              equilibrium.newton().iterations() > 0 && !body(b).small_strain &&
                              !body(b).elements.data().unsymmetric;
        return {outcome, in_doubt ? equilibrium.stability() : Stability::stable};
    }

    /// Accepts the first attempt, or else asks for a shorter step, or tries a line search.
    Outcome settle(std::size_t b, const Step& step, const Attempt& first, Cutbacks& cutbacks) {
        auto [outcome, stability] = first;
        if (outcome == Outcome::converged && stability == Stability::stable) {
            return outcome;
        }
        if (cutbacks.count < cutbacks.line_search_from) {
            return outcome == Outcome::converged ? Outcome::not_converged : outcome;
        }
        if (stability == Stability::doubtful) {
            monitor().warn(body(b).name, "may be in an unstable equilibrium",
                           when(step.to) + "; check it with \"bdf2\"");
            return outcome;
        }
        outcome = equilibria_[b].solve_line_search(step);
        if (outcome != Outcome::converged) {
            cutbacks.line_search_from = outcome == Outcome::runs_away
                                            ? Cutbacks::most + 1
                                            : min(cutbacks.count + Cutbacks::before_line_search, +Cutbacks::most);
        }
        if (outcome == Outcome::converged && stability == Stability::unstable) {
            monitor().warn_of_buckling(body(b).name, step.to);
        }
        return outcome;
    }

    std::deque<Equilibrium> equilibria_;
    std::vector<BodyBlock> blocks_;
    std::vector<ElementSummary> summaries_; ///< After the last step.
};

} // namespace

std::unique_ptr<Solids> make_implicit_solids(std::span<const BodySetup> bodies, const Settings& settings,
                                             dynamics::Monitor& monitor, Scratch& scratch) {
    return std::make_unique<ImplicitSolids>(bodies, settings, monitor, scratch);
}

} // namespace pl::fem
