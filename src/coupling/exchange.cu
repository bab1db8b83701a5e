#include "coupling/exchange.h"

#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::coupling {
namespace {

/// Under load a proxy lags behind its solid, in proportion to the square of the coupling step. The step is chosen to
/// keep the lag at this many cells. The lag is corrected once a step, and at twice this value the corrections shake a
/// heap of sand.
constexpr double wanted_lag = 0.002;
/// In one coupling step, a particle and a solid approach each other by at most this many cells.
constexpr double most_travel = 0.5;
/// A rigid body has no time step that resolves an impact. If one ends within a few coupling steps, the correction of
/// the lag adds energy, in the same proportion at any speed. An impact lasts at least as long as a wave takes to cross
/// a few cells, so the coupling step is at most this many of the particles' steps.
constexpr double most_steps_at_rigid_bodies = 3;
constexpr int coupling_steps_per_restart_point = 16;

struct LagAndSpeed {
    double lag = 0, speed = 0;

    PL_HD friend LagAndSpeed operator+(const LagAndSpeed& a, const LagAndSpeed& b) {
        return {max(a.lag, b.lag), max(a.speed, b.speed)};
    }
};

/// The system's points, and the vertices of the proxy surfaces.
struct LinkedVertices {
    const Vec3 *displacements, *velocities;
    const PointLink* links;
    mpm::ProxyVertex* vertices;

    PL_HD Vec3 lag(Index v) const { return links[v].rest + displacements[links[v].point] - vertices[v].position; }
};

struct ReadLagAndSpeed : LinkedVertices {
    PL_HD LagAndSpeed operator()(Index v) const { return {length(lag(v)), length(velocities[links[v].point])}; }
};

struct SyncVertex : LinkedVertices {
    double coupling_step, cell_size, unit_mass;

    PL_HD void operator()(Index v) const {
        const PointLink link = links[v];
        mpm::ProxyVertex& vertex = vertices[v];
        vertex.velocity = velocities[link.point] / cell_size;
        vertex.acceleration = lag(v) / (coupling_step * coupling_step * cell_size);
        vertex.inverse_mass = unit_mass / min(link.least_mass + link.impedance * coupling_step, link.most_mass);
        vertex.impulse = {};
    }
};

struct TakeImpulse {
    const PointLink* links;
    const mpm::ProxyVertex* vertices;
    double to_force;
    Vec3* forces;

    PL_HD void operator()(Index v) const { forces[links[v].point] = to_force * vertices[v].impulse; }
};

} // namespace

Exchange::Exchange(mpm::Solver& particles, dynamics::TimeStepper& solids, std::span<const PointLink> links,
                   Scratch& scratch)
    : particles_(&particles), solids_(&solids), scratch_(&scratch), links_(scratch.executor(), links),
      displacements_(scratch.executor()), velocities_(scratch.executor()),
      forces_(scratch.executor(), solids.system().point_count()),
      has_rigid_bodies_(std::ranges::any_of(links, &PointLink::is_on_free_rigid_body)) {
    forces_.zero();
    solids.system().set_particle_forces(forces_);
    choose_coupling_step();
}

void Exchange::choose_coupling_step() {
    solids_->system().read_points(displacements_, velocities_);
    const LagAndSpeed largest = reduce(*scratch_, link_count(), LagAndSpeed{},
                                       ReadLagAndSpeed{{displacements_.data(), velocities_.data(), links_.data(),
                                                        particles_->proxies().view().vertices}});
    const double lag = largest.lag / particles_->cell_size();
    proxy_speed_ = largest.speed / particles_->cell_size();
    const double step = particles_->step();
    // The step changes slowly: the lag takes several steps to respond, and a sudden change would shake the particles.
    const double factor = std::clamp(sqrt(wanted_lag / (lag + 1e-30)), lag > last_lag_ ? 0.8 : 0.97, 1.05);
    last_lag_ = lag;
    coupling_step_ = min(std::isfinite(coupling_step_) ? factor * coupling_step_ : 16 * step,
                         most_travel / (proxy_speed_ + particles_->speed() + 1e-300));
    // Explicit steps have no numerical damping. A mode whose period is short beside the coupling step would be forced
    // out of phase, and grow.
    const bool undamped = solids_->settings().integrator == Integrator::explicit_steps;
    coupling_step_ = min(max(coupling_step_, step), undamped ? solids_->step() : solids_->settings().longest_step);
    if (!solids_->settings().has_inertia()) { // Such solids may have no time step of their own.
        coupling_step_ = min(coupling_step_, 16 * step);
    } else if (has_rigid_bodies_) {
        coupling_step_ = min(coupling_step_, most_steps_at_rigid_bodies * step);
    }
}

void Exchange::sync_proxies() {
    for_each(
        links_.executor(), link_count(),
        SyncVertex{{displacements_.data(), velocities_.data(), links_.data(), particles_->proxies().view().vertices},
                   coupling_step_,
                   particles_->cell_size(),
                   particles_->unit_mass()});
    particles_->expect_proxy_speed(proxy_speed_);
}

void Exchange::load_solids(double duration) {
    for_each(links_.executor(), link_count(),
             TakeImpulse{links_.data(), particles_->proxies().view().vertices,
                         particles_->unit_mass() * particles_->cell_size() / duration, forces_.data()});
    solids_->system().set_particle_forces(forces_);
}

void Exchange::advance_to(double time, FunctionRef<bool()> keep_going) {
    particles_->expect_frame(time);
    solids_->system().read_points(displacements_, velocities_); // They may have been restored.
    bool wanted = true;
    while (particles_->time() < time && wanted) {
        const double start = particles_->time(), count = std::ceil((time - start) / coupling_step_ * (1 - 1e-9));
        sync_proxies();
        // A coupling step is always finished. Cutting it short would make the solids take a needlessly small time step.
        particles_->step_to(count > 1 ? start + (time - start) / count : time, [&] {
            wanted = wanted && keep_going();
            return true;
        });
        load_solids(particles_->time() - start);
        solids_->advance_to(particles_->time(), [] { return true; });
        choose_coupling_step();
        if (++coupling_step_count_ % coupling_steps_per_restart_point == 0 && on_restart_point_ &&
            particles_->time() < time) {
            on_restart_point_();
        }
        wanted = wanted && keep_going();
    }
    particles_->synchronise();
}

void Exchange::serialize(const Archive& archive) {
    archive.record("exchange", [&](Columns& column) {
        column("coupling_steps", coupling_step_count_);
        column("coupling_step", coupling_step_);
        column("lag", last_lag_);
        column("proxy_speed", proxy_speed_);
    });
}

} // namespace pl::coupling
