#include "coupling/exchange.h"

#include "material/stress.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::coupling {
namespace {

/// Under a load a skin lags behind its solid, by the square of the spell. Spells are kept short enough for this many
/// cells. It is jerked back once a spell, and with ten times the lag that shakes a heap of sand flat.
constexpr double wanted_lag = 0.005;
/// In a spell, a particle and a solid come no more than this many cells nearer.
constexpr double most_travel = 0.5;
constexpr int spells_per_waypoint = 16;

/// Half of each mass is left to the bends that need less of it: a skin that is heavier than its solid is unstable.
void add_ties(const fem::BodySetup& setup, const fem::Body& body, const Hide& hide, std::vector<Tie>& ties) {
    const std::vector<double> masses = hide.masses_behind(setup);
    const std::vector<detail::Lame> lames = lames_at_rest(setup.materials);
    const std::vector<fem::AxisBits> held = body.supports.held_axes();
    for (std::size_t v = 0; v < hide.nodes.size(); ++v) {
        const Material& material = setup.materials[hide.materials[v]];
        const double density = density_of(material), area = hide.areas[v];
        const Index node = body.numbering.nodes[hide.nodes[v]];
        ties.push_back(held[node] == 7 ? Tie{node, HUGE_VAL, HUGE_VAL, 0}
                                       : Tie{node, 0.1 * density * area * sqrt(area), 0.6 * masses[v],
                                             0.7 * area * sqrt(density * lames[hide.materials[v]].mu)});
    }
}

struct Gauge {
    double lag = 0, speed = 0;

    PL_HD friend Gauge operator+(const Gauge& a, const Gauge& b) { return {max(a.lag, b.lag), max(a.speed, b.speed)}; }
};

/// One solid's nodes, and the vertices of its skin.
struct Tied {
    fem::Nodes nodes;
    const Tie* ties;
    mpm::SkinVertex* vertices;
};

struct ReadGauge : Tied {
    PL_HD Gauge operator()(Index v) const {
        return {length(nodes.position(ties[v].node) - vertices[v].position), length(nodes.velocity.load(ties[v].node))};
    }
};

struct Aim : Tied {
    double spell, cell_size, unit_mass;

    PL_HD void operator()(Index v) const {
        const Tie tie = ties[v];
        mpm::SkinVertex& vertex = vertices[v];
        vertex.velocity = nodes.velocity.load(tie.node) / cell_size;
        vertex.acceleration = (nodes.position(tie.node) - vertex.position) / (spell * spell * cell_size);
        vertex.mobility = unit_mass / min(tie.least_mass + tie.impedance * spell, tie.most_mass);
        vertex.impulse = {};
    }
};

struct Load : Tied {
    double to_force;
    Vec3* pelting;

    PL_HD void operator()(Index v) const { pelting[ties[v].node] = to_force * vertices[v].impulse; }
};

} // namespace

Exchange::Exchange(mpm::Solver& particles, fem::Solver& solids, std::span<const fem::BodySetup> bodies,
                   std::span<const Hide> hides, Scratch& scratch)
    : particles_(&particles), solids_(&solids), scratch_(&scratch), ties_(scratch.executor()) {
    std::vector<Tie> ties;
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        fem::Body& body = solids.body(b);
        add_ties(bodies[b], body, hides[b], ties);
        starts_.push_back(static_cast<Index>(ties.size()));
        body.pelting.reset(body.nodes.count);
        body.pelting.zero();
    }
    ties_.upload(ties);
    choose_spell();
}

void Exchange::choose_spell() {
    Gauge gauge;
    for (std::size_t b = 0; b + 1 < starts_.size(); ++b) {
        const Tied tied{solids_->body(b).nodes, ties_.data() + starts_[b],
                        particles_->skins().view().vertices + starts_[b]};
        gauge = reduce(*scratch_, starts_[b + 1] - starts_[b], gauge, ReadGauge{tied});
    }
    const double lag = gauge.lag / particles_->cell_size();
    skin_speed_ = gauge.speed / particles_->cell_size();
    const double step = particles_->step();
    if (!solids_->settings().has_inertia()) { // Its lag is its own motion, which a shorter spell would not lessen.
        spell_ = 16 * step;
        return;
    }
    // The lag takes some spells to answer, and a sudden change would jolt the particles.
    const double factor = std::clamp(sqrt(wanted_lag / (lag + 1e-30)), lag > last_lag_ ? 0.8 : 0.97, 1.05);
    last_lag_ = lag;
    spell_ = min(std::isfinite(spell_) ? factor * spell_ : 16 * step,
                 most_travel / (skin_speed_ + particles_->speed() + 1e-300));
    // Explicit steps damp nothing, so a mode that turned far within a spell would be pushed at the wrong moment, and
    // grow.
    const bool undamped = solids_->settings().integrator == Integrator::explicit_steps;
    spell_ = min(max(spell_, step), undamped ? solids_->step() : solids_->settings().longest_step);
}

void Exchange::aim_skins() {
    for (std::size_t b = 0; b + 1 < starts_.size(); ++b) {
        const Tied tied{solids_->body(b).nodes, ties_.data() + starts_[b],
                        particles_->skins().view().vertices + starts_[b]};
        for_each(ties_.executor(), starts_[b + 1] - starts_[b],
                 Aim{tied, spell_, particles_->cell_size(), particles_->unit_mass()});
    }
    particles_->expect_skin_speed(skin_speed_);
}

void Exchange::load_solids(double duration) {
    for (std::size_t b = 0; b + 1 < starts_.size(); ++b) {
        fem::Body& body = solids_->body(b);
        const Tied tied{body.nodes, ties_.data() + starts_[b], particles_->skins().view().vertices + starts_[b]};
        for_each(ties_.executor(), starts_[b + 1] - starts_[b],
                 Load{tied, particles_->unit_mass() * particles_->cell_size() / duration, body.pelting.data()});
    }
}

void Exchange::advance_to(double time, FunctionRef<bool()> keep_going) {
    bool wanted = true;
    while (particles_->time() < time && wanted) {
        const double start = particles_->time(), count = std::ceil((time - start) / spell_ * (1 - 1e-9));
        aim_skins();
        // A spell is always finished: one that was cut short would have the solids take a needless, tiny step.
        particles_->step_to(count > 1 ? start + (time - start) / count : time, [&] {
            wanted = wanted && keep_going();
            return true;
        });
        load_solids(particles_->time() - start);
        solids_->advance_to(particles_->time(), [] { return true; });
        choose_spell();
        if (++spells_ % spells_per_waypoint == 0 && on_waypoint_ && particles_->time() < time) {
            on_waypoint_();
        }
        wanted = wanted && keep_going();
    }
    particles_->settle();
}

void Exchange::keep(const Archive& archive) {
    archive.record("exchange", [&](Columns& column) {
        column("spells", spells_);
        column("spell", spell_);
        column("lag", last_lag_);
        column("skin_speed", skin_speed_);
    });
}

} // namespace pl::coupling
