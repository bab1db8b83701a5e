#include "fem/subsystem.h"

#include "base/text.h"
#include "exec/tasks.h"
#include "fem/results/readout.h"
#include "material/small_strain.h"
#include "pliant/exec/for_each.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

/// If a support turned much further in one step, Newton's method could find an equilibrium twisted the other way.
constexpr double most_support_degrees = 30;

struct AddToNode {
    const Vec3* more;
    const AxisBits* constrained; ///< It may be null.
    Vec3* to;

    PL_HD void operator()(Index node) const {
        const Vec3 sum = to[node] + more[node];
        to[node] = constrained != nullptr ? along(static_cast<AxisBits>(~constrained[node]), sum) : sum;
    }
};

struct ReadNode {
    Nodes nodes;
    Vec3 *displacements, *velocities;

    PL_HD void operator()(Index node) const {
        displacements[node] = nodes.displacement.load(node);
        velocities[node] = nodes.velocity.load(node);
    }
};

} // namespace

double bytes_needed(double elements, int order, const Settings& settings, bool loaded, bool plastic) {
    const AnyBasis basis = basis_of(order);
    const double points = point_count(basis), nodes = visit_basis(basis, [](auto own) { return own.nodes_in_mesh; });
    double bytes = 100 + 32 * node_count(basis) + (plastic ? 328 : 152) * points + 200 * nodes;
    bytes += 204 + 8 * node_count(basis) + 52 * nodes; // To recover the stress.
    if (!settings.is_explicit()) {
        bytes += 432 * points + 500 * nodes + 1100 +
                 (settings.has_inertia() || settings.meets_particles ? 8 * packed(node_count(basis), 0) : 0);
        bytes += plastic ? 180 * points : 0;
        bytes +=
            loaded || plastic ? 912 * nodes : 0; // They may make the tangent unsymmetric, and Krylov's memory long.
    }
    return elements * (bytes + (settings.damping.stiffness > 0 ? 144 * points : 0));
}

void add_stops(const BodySetup& body, const Settings& settings, std::vector<double>& times) {
    for (const SupportSetup& support : body.supports) {
        settings.add_stops(support.motion, times);
    }
    for (const LoadSetup& load : body.loads) {
        load.curves.add_stops(settings, times);
    }
    for (const Material& material : body.materials) {
        if (const auto* formula = std::get_if<Hyperelastic>(&material)) {
            for (const auto& named : formula->coefficients) {
                settings.add_stops(named.second, times);
            }
        }
    }
}

std::string describe_place(const Body& body, const ElementSummary& summary) {
    return "near " + format_point(body.place_of(static_cast<Index>(summary.least_volume_slot))) + " of its rest shape";
}

Solids::Solids(std::span<const BodySetup> bodies, const Settings& settings, dynamics::Monitor& monitor,
               Scratch& scratch)
    : settings_(settings), monitor_(&monitor), constrained_(scratch.executor()), reactions_(bodies.size()) {
    std::vector<AxisBits> constrained;
    for (const BodySetup& setup : bodies) {
        const Body& body = bodies_.emplace_back(setup, settings, scratches_.emplace_back(scratch.executor()));
        starts_.push_back(starts_.back() + body.nodes.count);
        std::ranges::copy(body.supports.constrained_axes(), std::back_inserter(constrained));
    }
    constrained_.upload(constrained);
}

void Solids::for_each_body(FunctionRef<void(Index)> visit) const {
    for_each_task(executor(), static_cast<Index>(bodies_.size()), visit);
}

void Solids::update_reactions(double elapsed) {
    for_each_body([&](Index b) {
        Body& body = bodies_[b];
        const double duration = settings_.has_inertia() ? elapsed : std::exchange(body.time_under_particles, 0);
        if (duration == 0) {
            reactions_[b] = {body.supports.impulses(), std::vector<Vec3>(body.supports.motions().size())};
            return;
        }
        std::tie(reactions_[b].means, reactions_[b].peaks) = body.supports.take_impulses();
        for (Wrench& impulse : reactions_[b].means) {
            impulse = (1 / duration) * impulse;
        }
    });
}

void Solids::warn_of_large_strains(double time) {
    std::vector<double> strains(bodies_.size());
    for_each_body([&](Index b) { strains[b] = greatest_small_strain(bodies_[b]); });
    for (std::size_t b = 0; b < bodies_.size(); ++b) {
        if (strains[b] > small_strain_limit) {
            monitor_->warn(bodies_[b].name, "turns or stretches too far for the \"linear\" model",
                           "by time " + format_number(time) +
                               R"(, so its results are not real; use "neo_hookean" or "corotated")");
        }
    }
}

void Solids::warn_if_inverted(const Body& body, const ElementSummary& summary, double time) {
    if (summary.least_volume <= 0) {
        monitor_->warn(body.name, "has elements that are inside out",
                       "at time " + format_number(time) + ", " + describe_place(body, summary) +
                           ". Its model allows that, but the stresses there are not real");
    }
}

double Solids::longest_share(const LoadPoint& from, const LoadPoint& to) {
    double turn = 0;
    for (const Body& body : bodies_) {
        turn = max(turn, dynamics::turn_between(body.supports.motions(), from, to));
    }
    return turn > 0 ? most_support_degrees / turn : HUGE_VAL;
}

void Solids::apply_increment(const Vec3* x, Vec3* increment) {
    for_each(executor(), size(), AddToNode{x, nullptr, increment});
}

void Solids::add_and_constrain(const Vec3* more, Vec3* to) const {
    for_each(executor(), size(), AddToNode{more, constrained_.data(), to});
}

void Solids::move_points(const Vec3* increment, Vec3* points) {
    executor().copy(points, increment, size() * sizeof(Vec3));
}

void Solids::read_points(Vec3* displacements, Vec3* velocities) {
    for_each_body([&](Index b) {
        const Nodes& nodes = bodies_[b].nodes;
        for_each(executor(), nodes.count, ReadNode{nodes, displacements + starts_[b], velocities + starts_[b]});
    });
}

void Solids::set_particle_forces(const Vec3* forces) {
    for_each_body([&](Index b) {
        bodies_[b].particle_forces.reset(bodies_[b].nodes.count);
        linalg::copy_part(bodies_[b].particle_forces, forces + starts_[b]);
    });
}

void Solids::sample_forces(double since, double time) {
    for_each_body([&](Index b) { bodies_[b].supports.sample_forces(since, time); });
}

void Solids::serialize(const Archive& archive) {
    for (std::size_t b = 0; b < bodies_.size(); ++b) {
        bodies_[b].serialize(archive.within(std::to_string(b)));
    }
}

} // namespace pl::fem
