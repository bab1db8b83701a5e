#include "sim/particle_method.h"

#include "base/text.h"
#include "pliant/error.h"
#include "sim/particle_pairs.h"
#include "sim/particle_ties.h"

#include <fmt/core.h>

namespace pl {
namespace {

Totals joined(const Totals& a, const Totals& b) {
    const double mass = a.mass + b.mass;
    const Vec3 center = mass > 0 ? a.center + b.mass / mass * (b.center - a.center) : Vec3{};
    return {.mass = mass,
            .volume = a.volume + b.volume,
            .kinetic_energy = a.kinetic_energy + b.kinetic_energy,
            .strain_energy = a.strain_energy + b.strain_energy,
            .center = center,
            .momentum = a.momentum + b.momentum,
            .angular_momentum = a.angular_momentum + cross(a.center - center, a.momentum) + b.angular_momentum +
                                cross(b.center - center, b.momentum)};
}

void append(BodySnapshot& to, const BodySnapshot& more) {
    to.points.insert(to.points.end(), more.points.begin(), more.points.end());
    for (std::size_t a = 0; a < to.point_arrays.size(); ++a) {
        const auto extend = [&]<class List>(List& values) {
            std::ranges::copy(std::get<List>(more.point_arrays[a].values), std::back_inserter(values));
        };
        std::visit(extend, to.point_arrays[a].values);
    }
}

} // namespace

ParticleMethod::ParticleMethod(const Scene& scene, std::span<const mpm::ProxySetup> proxies,
                               std::vector<BodyId> proxy_ids, std::span<const double> solid_key_times, Scratch& scratch)
    : scene_(&scene), proxy_ids_(std::move(proxy_ids)) {
    for (const ColliderDef& collider : scene.colliders()) {
        colliders_.emplace_back(scratch.executor(), collider.shape, collider.inside_out);
    }
    for (const SinkDef& sink : scene.sinks()) {
        sinks_.emplace_back(scratch.executor(), sink.shape);
    }
    ParticlePlan plan = plan_particles(scene, colliders_, sinks_, scratch);
    plan.setup.proxies = proxies;
    add_contact_pairs(scene, proxy_ids_, plan);
    add_particle_ties(scene, proxy_ids_, plan);
    ties_ = plan.ties;
    starts_ = plan.starts;
    for (std::size_t b = 0; const BodyId id : ids_of(scene, BodyPlace::Method::mpm)) {
        ids_.resize(starts_[++b], id);
    }
    for (const BodyId id : ids_of(scene, BodyPlace::Method::emitter)) {
        ids_.push_back(id);
        starts_.push_back(static_cast<Index>(ids_.size()));
    }
    std::ranges::transform(plan.setup.bodies, std::back_inserter(materials_), &mpm::BodySetup::material);
    supports_ = plan.supports;
    loads_ = plan.loads;
    load_areas_ = plan.load_areas;
    field_means_ = plan.field_means;
    memory_ = plan.memory;
    warnings_ = std::move(plan.warnings);
    tracers_ = std::move(plan.tracers);
    plan.setup.solid_key_times = solid_key_times;
    try {
        solver_ = std::make_unique<mpm::Solver>(std::move(plan.setup), scratch);
    } catch (const SimulationError& error) {
        throw InputError("bodies." + error.body(), error.what());
    }
    if (const auto penetration = solver_->find_penetration()) {
        refuse_overlap(solver_->info()[penetration->body].name,
                       "body " + quote(scene.body_names()[proxy_ids_[penetration->proxy].index]), penetration->point,
                       "move them apart");
    }
    bind_probes();
    check_initial_stresses();
}

void ParticleMethod::follow(const Steering& steering) {
    solver_->set_steered_keys(steering.key_times());
    for (const auto& [collider, motion] : steering.colliders) {
        solver_->set_motion(collider, motion);
    }
    for (std::size_t s = 0; s < supports_.size(); ++s) {
        if (const auto found = steering.supports.find(supports_[s]); found != steering.supports.end()) {
            solver_->set_motion(colliders_.size() + s, found->second);
        }
    }
    for (std::size_t l = 0; l < loads_.size(); ++l) {
        if (const auto found = steering.loads.find(loads_[l]); found != steering.loads.end()) {
            const fem::LoadCurves& curves = found->second;
            solver_->set_load(l, {curves.pressure, curves.traction, curves.force, curves.torque});
        }
    }
    for (Index grade = 0; grade < ids_.size(); ++grade) {
        if (const auto found = steering.thrusts.find(ids_[grade].index); found != steering.thrusts.end()) {
            const Key<Vec3>&from = found->second.keys().front(), &to = found->second.keys().back();
            solver_->set_thrust(grade, from.value, to.value, from.time, to.time);
        }
    }
}

double ParticleMethod::mass(BodyId body) {
    double sum = 0;
    for (auto [grade, end] = grades_of(body); grade < end; ++grade) {
        sum += solver_->info()[grade].mass * solver_->bodies()[grade].count / solver_->info()[grade].particles;
    }
    return sum;
}

std::pair<Index, Index> ParticleMethod::range_of(BodyId body) const {
    const auto [first, end] = grades_of(body);
    const mpm::Body &front = solver_->bodies()[first], &back = solver_->bodies()[end - 1];
    return {front.first, back.first + back.count - front.first};
}

PointView ParticleMethod::points(BodyId body) {
    const auto [first, count] = range_of(body);
    const mpm::Particles all = solver_->particles();
    return {count, detail::StoredParticles{first, solver_->cell_size(), all.first_cell, all.cell, all.initial_offset,
                                           all.offset, all.velocity, all.id}};
}

void ParticleMethod::find_stresses(BodyId body, Buffer<Mat3>& stresses) {
    const auto [first, count] = range_of(body);
    stresses.reset(count);
    for (auto [grade, end] = grades_of(body); grade < end; ++grade) {
        const mpm::Body& own = solver_->bodies()[grade];
        solver_->readout().find_stresses(own, stresses.data() + (own.first - first));
    }
}

PeakStress ParticleMethod::peak_stress(BodyId body) {
    PeakStress peak;
    for (auto [grade, end] = grades_of(body); grade < end; ++grade) {
        const mpm::StressPeak own = solver_->readout().peak_stress(solver_->bodies()[grade]);
        peak = own.von_mises < peak.von_mises ? peak : PeakStress{own.von_mises, own.start};
    }
    return peak;
}

Totals ParticleMethod::totals(BodyId body) {
    const auto [first, end] = grades_of(body);
    Totals sum = totals_of_grade(first);
    for (Index grade = first + 1; grade < end; ++grade) {
        sum = joined(sum, totals_of_grade(grade));
    }
    return sum;
}

Totals ParticleMethod::totals_of_grade(Index grade) const {
    const mpm::Body& particles = solver_->bodies()[grade];
    const mpm::Means means = solver_->readout().means(particles);
    const mpm::BodyInfo& info = solver_->info()[grade];
    const double share = particles.count / info.particles;
    const double mass = share * info.mass, rest_volume = share * info.rest_volume;
    return {.mass = mass,
            .volume = rest_volume * means.volume_ratio / info.first_volume_ratio,
            .kinetic_energy = 0.5 * mass * means.squared_speed,
            .strain_energy = rest_volume * means.energy,
            .center = means.position,
            .momentum = mass * means.velocity,
            .angular_momentum = mass * means.moment};
}

void ParticleMethod::add_arrays(BodyId body, const OutputDef& output, BodySnapshot& snapshot) {
    const auto [first, end] = grades_of(body);
    add_grade(first, body, output, snapshot);
    for (Index grade = first + 1; grade < end; ++grade) {
        BodySnapshot more;
        add_grade(grade, body, output, more);
        append(snapshot, more);
    }
}

void ParticleMethod::add_grade(Index grade, BodyId body, const OutputDef& output, BodySnapshot& snapshot) const {
    const mpm::Readout readout = solver_->readout();
    const mpm::Readout::Listing particles = readout.list(solver_->bodies()[grade]);
    snapshot.points = readout.positions(particles);

    using enum mpm::Quantity;
    for (const auto& [name, quantity] : {std::pair{"displacement", displacement},
                                         {"velocity", velocity},
                                         {"stress", stress},
                                         {"von_mises", von_mises},
                                         {"J", volume_ratio}}) {
        if (wants(output, name)) {
            snapshot.point_arrays.push_back({name, components_of(quantity), readout.values(particles, quantity)});
        }
    }
    if (is_plastic(particles.body.law) ? wants(output, "plastic_strain") : lists(output, "plastic_strain")) {
        snapshot.point_arrays.push_back({"plastic_strain", 1, readout.values(particles, plastic_strain)});
    }
    if (wants(output, "id")) {
        snapshot.point_arrays.push_back({"id", 1, readout.ids(particles)});
    }
    for (std::size_t a = 0; const auto& [name, components] : scene_->def().attributes) {
        snapshot.point_arrays.push_back(
            {name, components, readout.floats(particles, solver_->attribute(a++), components)});
    }
    if (const auto [method, index] = scene_->bodies()[body.index]; method == BodyPlace::Method::mpm) {
        for (const std::string& name : varied_parameters(scene_->particle_bodies()[index].variations)) {
            snapshot.point_arrays.push_back(
                {name, 1, std::vector(snapshot.points.size(), value_in(materials_[grade], name))});
        }
    }
}

void ParticleMethod::find_displacements(std::span<Vec3> probes) {
    solver_->readout().follow(tracers_, solver_->particle_count());
    for (std::size_t t = 0; t < tracers_.size(); ++t) {
        probes[probes_[t]] = tracers_[t].displacement;
    }
}

void ParticleMethod::find_probe_stresses(std::span<Mat3> probes) {
    solver_->readout().follow(tracers_, solver_->particle_count());
    for (std::size_t t = 0; t < tracers_.size(); ++t) {
        if (const mpm::Tracer& tracer = tracers_[t]; tracer.place != max_items) {
            probes[probes_[t]] = solver_->readout().stress_of(tracer.place, solver_->bodies()[tracer.body].law);
        }
    }
}

void ParticleMethod::check_initial_stresses() {
    for (const BodyId body : ids_of(*scene_, BodyPlace::Method::mpm)) {
        double shortfall = 0;
        for (auto [grade, end] = grades_of(body); grade < end; ++grade) {
            shortfall = max(shortfall, solver_->info()[grade].stress_shortfall);
        }
        if (shortfall > 0.01) {
            warnings_.push_back(
                fmt::format("the initial_stress of body {} is beyond its strength, so it falls by up to {:.0f}% at "
                            "once and the body is not at rest; use a k0 nearer to 1, or check the material's strength "
                            "and its units",
                            quote(scene_->body_names()[body.index]), 100 * shortfall));
        }
    }
}

void ParticleMethod::check_strains() {
    for (Index grade = 0; grade < ids_.size(); ++grade) {
        if (const std::size_t body = ids_[grade].index;
            !overstrained_.contains(body) && solver_->exceeds_small_strain(grade)) {
            overstrained_.insert(body);
            warnings_.push_back(fmt::format("body {} turns or stretches too far for the \"linear\" model, so its "
                                            "results are not real; use \"neo_hookean\" or \"corotated\"",
                                            quote(scene_->body_names()[body])));
        }
        if (solver_->info()[grade].has_torn && overstrained_.insert(ids_[grade].index).second) {
            warnings_.push_back(
                fmt::format("body {} has torn where it was stretched to about 12 times its length; its material has no "
                            "fracture model, so the forces after that are not real; check the loads and the units",
                            quote(scene_->body_names()[ids_[grade].index])));
        }
    }
}

void ParticleMethod::check_crushing() {
    for (const Index c : solver_->crushing()) {
        if (crushing_.insert(c).second) {
            const bool is_solid = c >= colliders_.size();
            warnings_.push_back(
                fmt::format("particles were crushed against {} {}, and some went into it or through another; leave "
                            "them room, or use a smaller mpm.cell",
                            is_solid ? "body" : "collider",
                            quote(is_solid ? scene_->body_names()[proxy_ids_[c - first_proxy()].index]
                                           : scene_->colliders()[c].name)));
        }
    }
}

void ParticleMethod::drop_caches() {
    solver_->drop_caches();
    check_strains(); // A body may turn and come back between two frames.
    check_crushing();
}

void ParticleMethod::find_reactions(double elapsed, Reactions& reactions) {
    check_strains();
    check_crushing();
    const std::vector<mpm::Impulse> impulses = solver_->take_impulses();
    for (std::size_t c = 0; c < impulses.size(); ++c) {
        const ForceReading reaction{impulses[c].linear / elapsed, impulses[c].angular / elapsed,
                                    impulses[c].peak_force};
        if (c < colliders_.size()) {
            reactions.add_collider(c, reaction);
        } else if (c < colliders_.size() + supports_.size()) {
            reactions.add_support(supports_[c - colliders_.size()], reaction);
        } else if (c < first_proxy()) {
            const std::size_t tie = ties_[c - colliders_.size() - supports_.size()];
            const double sign = is_particles(*scene_, scene_->ties()[tie].body) ? 1 : -1;
            reactions.ties[tie] = {sign * reaction.force, sign * reaction.torque};
        } else if (const std::size_t pair = c - first_proxy(); impulses[c].linear != Vec3{}) {
            reactions.add_contact(ids_[pair % ids_.size()], proxy_ids_[pair / ids_.size()], reaction);
        }
    }
    for (const auto& [body, other, impulse, peak_force] : solver_->take_exchanges()) {
        reactions.add_contact(ids_[body], ids_[other], {impulse / elapsed, {}, peak_force});
    }
}

Statistics ParticleMethod::statistics() const {
    return {.particles = solver_->particle_count(),
            .steps = solver_->steps(),
            .sorts = solver_->sorts(),
            .step = solver_->step(),
            .memory = memory_};
}

void ParticleMethod::serialize(const Archive& archive) {
    solver_->serialize(archive.within("particles"));
    archive.table("particles.probes", tracers_, [](mpm::Tracer& tracer, Columns& column) {
        column("id", tracer.id);
        column("displacement", tracer.displacement);
    });
}

std::pair<Index, Index> ParticleMethod::grades_of(BodyId body) const {
    const auto [method, index] = scene_->bodies()[body.index];
    const std::size_t own = index + (method == BodyPlace::Method::emitter ? scene_->particle_bodies().size() : 0);
    return {starts_[own], starts_[own + 1]};
}

void ParticleMethod::bind_probes() {
    solver_->readout().bind(tracers_, solver_->grid());
    for (std::size_t p = 0; p < scene_->probes().size(); ++p) {
        const ProbeDef& probe = scene_->probes()[p];
        if (scene_->bodies()[probe.body.index].method == BodyPlace::Method::mpm) {
            if (tracers_[probes_.size()].id == max_items) {
                refuse_probe(probe, scene_->body_names()[probe.body.index]);
            }
            probes_.push_back(p);
        }
    }
}

} // namespace pl
