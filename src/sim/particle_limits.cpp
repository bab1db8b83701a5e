#include "sim/particle_limits.h"

#include "base/text.h"
#include "exec/cpu/processor.h"
#include "mpm/solver.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

/// Positions, the usual arrays, and VTK's cells.
constexpr double snapshot_bytes_per_particle = 97;

/// The volume that an emitter has in the scene at once. With a sink, that is unknown, but for a jet's first cells.
double volume_poured(const Scene& scene, const EmitterDef& emitter, double cell) {
    const double time = max(min(emitter.stop.value_or(HUGE_VAL), scene.def().time.end) - emitter.start, 0.0);
    const double reach = length(emitter.velocity) * time;
    return std::numbers::pi * emitter.radius * emitter.radius * (scene.sinks().empty() ? reach : min(reach, 8 * cell));
}

void check_place(const std::string& place, double furthest, double cell) {
    if (furthest / cell > mpm::max_cell) {
        throw InputError(place, fmt::format("it is {:.3g} cells from the origin, and the limit is {:.0e}; move it "
                                            "closer, or use a larger mpm.cell",
                                            furthest / cell, 1.0 * mpm::max_cell));
    }
}

void check_material(const std::string& place, const Material& material, double cell) {
    const double inertia = density_of(material) * cell * cell, rate = signal_rate(material, cell);
    if (!(abs(std::log10(inertia)) < 30 && abs(std::log10(rate)) < 15 && abs(std::log10(inertia * rate * rate)) < 31)) {
        throw InputError(place + ".material", "its stiffness, its density and mpm.cell are too far apart in size; "
                                              "check that they are in consistent units");
    }
}

/// How far a value goes in all, up to `end`.
template <class T, class Size>
double path_of(const Keyed<T>& keyed, double end, const Size& size) {
    double path = 0;
    T last = keyed.at(0);
    for (const Key<T>& key : keyed.keys()) {
        const T next = keyed.at(std::clamp(key.time, 0.0, end));
        path += size(next - last);
        last = next;
    }
    return path;
}

/// The time steps between two keys must not be lost in the rounding of the time.
template <class T>
void check_keys(const Keyed<T>& keyed, const std::string& place) {
    for (std::size_t k = 1; k < keyed.keys().size(); ++k) {
        const Key<T>&before = keyed.keys()[k - 1], &key = keyed.keys()[k];
        if (key.value != before.value && key.time - before.time < 1e-10 * key.time) {
            throw InputError(fmt::format("{}.keys.{}", place, k),
                             fmt::format("it is too soon after the key before for a collider to get there; put "
                                         "them at least {:.1g} apart",
                                         2e-10 * key.time));
        }
    }
}

} // namespace

double check_size(const Scene& scene, std::span<const PlacedBody> bodies, double cell, Executor& executor) {
    const double cell_volume = cell * cell * cell;
    double particles = 0, working = 0;
    for (const PlacedBody& body : bodies) {
        const double volume = min(body.volume / cell_volume, 64 * body.particles);
        particles += body.particles;
        working += mpm::bytes_needed(body.particles, volume,
                                     body.points.empty() ? body.shape.area() / (cell * cell) : volume / 4);
    }
    for (const EmitterDef& emitter : scene.emitters()) {
        const double volume = volume_poured(scene, emitter, cell) / cell_volume;
        particles += emitter.particles_per_cell * volume;
        working += mpm::bytes_needed(emitter.particles_per_cell * volume, volume, volume / 4);
    }
    if (!scene.emitters().empty()) { // To make room for more particles, all are copied.
        working += 1.25 * mpm::particle_bytes * particles;
    }
    double own = 0;
    for (const AttributeDef& attribute : scene.def().attributes) {
        own += 4 * particles * attribute.components;
    }
    working += own;
    const auto& fields = scene.def().output.fields;
    const double output = fields && fields->empty() ? 0 : snapshot_bytes_per_particle * particles + own;
    const auto require_room = [&](double needed, double limit, const char* holder) {
        if (!(needed <= limit)) {
            throw InputError("mpm.cell",
                             fmt::format("a cell of {} makes {:.3g} particles, which need {} of memory, and {} {}; "
                                         "use a cell of {:.2g} or more, or check the units of the shapes",
                                         cell, particles, format_bytes(needed), holder, format_bytes(limit),
                                         1.1 * cell * std::cbrt(needed / limit)));
        }
    };
    if (executor.on_gpu()) {
        require_room(working, static_cast<double>(executor.memory_limit()), "the GPU has only");
    }
    require_room(output + (executor.on_gpu() ? 0 : working), static_cast<double>(host_memory()),
                 "this process can have only");
    if (particles > 0.9 * max_items) {
        throw InputError("mpm.cell",
                         fmt::format("a cell of {} makes {:.3g} particles, and the limit is 1.9e9; use a larger cell",
                                     cell, particles));
    }
    return working + output;
}

void check_range(const Scene& scene, std::span<const PlacedBody> bodies, double cell) {
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        const ParticlesDef& def = scene.particle_bodies()[b];
        const Bounds& bounds = bodies[b].shape.bounds();
        check_place("bodies." + def.name + ".shape", max(max_norm(bounds.min), max_norm(bounds.max)), cell);
        check_material("bodies." + def.name, def.material, cell);
    }
    for (const EmitterDef& def : scene.emitters()) {
        check_place("emitters." + def.name + ".center", max_norm(def.center) + def.radius, cell);
        check_material("emitters." + def.name, def.material, cell);
    }
}

void check_step_count(const Scene& scene, const mpm::Setup& setup) {
    const double end = scene.def().time.end;
    const auto require_few = [&](double step, const std::string& place) {
        if (!(end / step < mpm::StepControl::max_steps / 100)) {
            throw InputError(
                place,
                fmt::format("it limits the time step to {:.3g}, so time.end would take {:.3g} steps, and the limit "
                            "is 1e10; check the units",
                            step, end / step));
        }
    };
    require_few(setup.longest_step, "time.step");
    for (const Key<Vec3>& key : setup.gravity.keys()) {
        require_few(sqrt(setup.cell_size / length(key.value)), "gravity");
    }
    for (const mpm::BodySetup& body : setup.bodies) {
        require_few(1 / signal_rate(body.material, setup.cell_size), "bodies." + body.name + ".material");
        require_few(setup.cell_size / length(body.velocity), "bodies." + body.name + ".velocity");
        require_few(setup.cell_size / (body.radius * length(body.angular_velocity)),
                    "bodies." + body.name + ".angular_velocity");
    }
    for (const mpm::EmitterSetup& emitter : setup.emitters) {
        require_few(1 / signal_rate(emitter.material, setup.cell_size), "emitters." + emitter.name + ".material");
        require_few(setup.cell_size / length(emitter.velocity), "emitters." + emitter.name + ".velocity");
    }
    for (const ColliderDef& collider : scene.colliders()) {
        check_keys(collider.motion.translate, "colliders." + collider.name + ".motion.translate");
        check_keys(collider.motion.rotate.degrees, "colliders." + collider.name + ".motion.rotate.degrees");
        const double cells =
            path_of(collider.motion.translate, end, [](const Vec3& v) { return length(v); }) / setup.cell_size +
            path_of(collider.motion.rotate.degrees, end, [](double degrees) { return abs(degrees) / 60; });
        require_few(end / cells, "colliders." + collider.name + ".motion");
    }
}

} // namespace pl
