#include "coupling/exchange.h"

#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::coupling {

/// The system's points, and the vertices of the proxy surfaces.
struct LinkedVertices {
    const Vec3 *displacements, *velocities;
    const PointLink* links;
    mpm::ProxyVertex* vertices;
    Vec3* deferred_lags;

    PL_HD Vec3 lag(Index v) const {
        return links[v].rest + displacements[links[v].point] - vertices[v].position - deferred_lags[v];
    }
    PL_HD double mass(Index v, double coupling_step) const {
        return min(links[v].least_mass + links[v].impedance * coupling_step, links[v].most_mass);
    }
};

namespace {

/// Under load a proxy lags behind its solid, in proportion to the square of the coupling step. The step is chosen to
/// keep the lag at this many cells. The lag is corrected once a step, and at twice this value the corrections shake a
/// heap of sand.
constexpr double wanted_lag = 0.002;
/// In one coupling step, a particle and a solid approach each other by at most this many cells.
constexpr double most_travel = 0.5;
/// It is an impact when particles change a vertex's velocity by this many times as much as the recent load would in a
/// whole coupling step. That load counts for less with each coupling step.
constexpr double impact_factor = 2, kept_acceleration = 0.8;
/// A vertex that yields by less than this share of the speed of approach is as good as fixed, and needs no short step.
constexpr double negligible_yield = 0.01;
/// Of a deferred lag, in each coupling step.
constexpr double kept_deferred_lag = 0.98;
constexpr int coupling_steps_per_restart_point = 16;

struct VertexMaxima {
    double lag = 0, speed = 0, velocity_change = 0;

    PL_HD friend VertexMaxima operator+(const VertexMaxima& a, const VertexMaxima& b) {
        return {max(a.lag, b.lag), max(a.speed, b.speed), max(a.velocity_change, b.velocity_change)};
    }
};

/// The correction of the lag is a spring, which is the stiffer the shorter the coupling step is. To stiffen it while it
/// is stretched would add energy, so its force is kept, and the rest of the lag is corrected slowly.
struct DeferLag : LinkedVertices {
    double old_step, new_step;

    PL_HD void operator()(Index v) const {
        const double mass_ratio = links[v].impedance > 0 ? mass(v, old_step) / mass(v, new_step) : 1;
        deferred_lags[v] += (1 - mass_ratio * new_step * new_step / (old_step * old_step)) * lag(v);
    }
};

struct ReadMaxima : LinkedVertices {
    PL_HD VertexMaxima operator()(Index v) const {
        return {length(lag(v)), length(velocities[links[v].point]),
                vertices[v].inverse_mass * length(vertices[v].impulse)};
    }
};

struct SyncVertex : LinkedVertices {
    double coupling_step, cell_size, unit_mass;

    PL_HD void operator()(Index v) const {
        deferred_lags[v] = kept_deferred_lag * deferred_lags[v];
        mpm::ProxyVertex& vertex = vertices[v];
        vertex.velocity = velocities[links[v].point] / cell_size;
        vertex.acceleration = lag(v) / (coupling_step * coupling_step * cell_size);
        vertex.inverse_mass = unit_mass / mass(v, coupling_step);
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
      forces_(scratch.executor(), solids.system().point_count()), deferred_lags_(scratch.executor(), links.size()) {
    deferred_lags_.zero();
    forces_.zero();
    solids.system().set_particle_forces(forces_);
    choose_coupling_step(HUGE_VAL, false);
}

LinkedVertices Exchange::linked_vertices() const {
    return {displacements_.data(), velocities_.data(), links_.data(), particles_->proxies().view().vertices,
            deferred_lags_.data()};
}

void Exchange::read_points() {
    solids_->system().read_points(displacements_, velocities_);
    points_are_read_ = true;
}

void Exchange::choose_coupling_step(double duration, bool at_impact) {
    read_points();
    const VertexMaxima largest = reduce(*scratch_, link_count(), VertexMaxima{}, ReadMaxima{linked_vertices()});
    const double lag = largest.lag / particles_->cell_size();
    proxy_speed_ = largest.speed / particles_->cell_size();
    recent_acceleration_ = max(kept_acceleration * recent_acceleration_, largest.velocity_change / duration);
    const double step = particles_->step();
    // The step changes slowly: the lag takes several steps to respond, and a sudden change would shake the particles.
    const double factor = std::clamp(sqrt(wanted_lag / (lag + 1e-30)), lag > last_lag_ ? 0.8 : 0.97, 1.05);
    last_lag_ = lag;
    const double last_step = coupling_step_;
    coupling_step_ = min(std::isfinite(coupling_step_) ? factor * coupling_step_ : 16 * step,
                         most_travel / (proxy_speed_ + particles_->speed() + 1e-300));
    // Explicit steps have no numerical damping. A mode whose period is short beside the coupling step would be forced
    // out of phase, and grow.
    const bool undamped = solids_->settings().integrator == Integrator::explicit_steps;
    coupling_step_ = min(max(coupling_step_, step), undamped ? solids_->step() : solids_->settings().longest_step);
    if (!solids_->settings().has_inertia()) { // Such solids may have no time step of their own.
        coupling_step_ = min(coupling_step_, 16 * step);
    }
    // The lag would shorten the step only after the impact had stretched the correction, which would add energy.
    if (at_impact && coupling_step_ > step) {
        coupling_step_ = step;
        for_each(links_.executor(), link_count(), DeferLag{linked_vertices(), max(last_step, step), step});
    }
}

void Exchange::sync_proxies() {
    for_each(links_.executor(), link_count(),
             SyncVertex{linked_vertices(), coupling_step_, particles_->cell_size(), particles_->unit_mass()});
    particles_->expect_proxy_speed(proxy_speed_);
    const double of_impact = max(impact_factor * recent_acceleration_ * coupling_step_,
                                 negligible_yield * (proxy_speed_ + particles_->speed()));
    particles_->limit_proxy_velocity_change(coupling_step_ > particles_->step() ? of_impact : HUGE_VAL);
}

void Exchange::load_solids(double duration) {
    for_each(links_.executor(), link_count(),
             TakeImpulse{links_.data(), particles_->proxies().view().vertices,
                         particles_->unit_mass() * particles_->cell_size() / duration, forces_.data()});
    solids_->system().set_particle_forces(forces_);
}

void Exchange::advance_to(double time, FunctionRef<bool()> keep_going) {
    particles_->expect_frame(time);
    if (!points_are_read_) {
        read_points();
    }
    bool wanted = true;
    while (particles_->time() < time && wanted) {
        const double start = particles_->time(), count = std::ceil((time - start) / coupling_step_ * (1 - 1e-9));
        sync_proxies();
        // The caller cannot cut a coupling step short, which would make the solids take a needlessly small time step.
        const bool at_impact = !particles_->step_to(count > 1 ? start + (time - start) / count : time, [&] {
            wanted = wanted && keep_going();
            return true;
        });
        load_solids(particles_->time() - start);
        solids_->advance_to(particles_->time(), [] { return true; });
        choose_coupling_step(particles_->time() - start, at_impact);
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
        column("recent_acceleration", recent_acceleration_);
    });
    archive.list("deferred_lags", deferred_lags_);
    points_are_read_ = points_are_read_ && !archive.reading();
}

} // namespace pl::coupling
