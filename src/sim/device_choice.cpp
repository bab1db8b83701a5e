#include "sim/device_choice.h"

#include "exec/back_ends.h"
#include "geometry/affine.h"
#include "geometry/placed_shape.h"
#include "pliant/error.h"
#include "sim/gpu_self_check.h"
#include "sim/particle_limits.h"

#include <fmt/core.h>

namespace pl {
namespace {

double volume_of_shape(const Shape& shape, Executor& host) {
    if (const auto* mesh = std::get_if<Mesh>(&shape.form)) { // Placing it would build its tree.
        return abs(determinant(Affine::from(shape.transform).linear) * mesh->volume());
    }
    return PlacedShape(host, shape).volume();
}

double mean_volume_poured(const EmitterDef& emitter, double end) {
    const double stop = min(emitter.stop.value_or(end), end), duration = max(stop - emitter.start, 0.0);
    const double rate = std::numbers::pi * emitter.radius * emitter.radius * length(emitter.velocity);
    return rate * duration * (duration / 2 + end - stop) / end;
}

/// Nothing, if the scene suits a GPU.
std::optional<std::string> why_cpu_is_faster(const Scene& scene) {
    if (!scene.solids().empty()) {
        return "the scene has finite elements, for which a GPU is not expected to be faster";
    }
    if (!scene.rigid_bodies().empty()) {
        return "the scene has rigid bodies, for which a GPU is not expected to be faster";
    }
    if (!(estimate_particles(scene) >= least_gpu_particles)) {
        return fmt::format("a GPU is not expected to be faster for fewer than {:.0f} particles", least_gpu_particles);
    }
    return {};
}

} // namespace

double estimate_particles(const Scene& scene) {
    const std::unique_ptr<Executor> host = make_executor(Device::cpu(1));
    double points = 0, weighted_volume = 0, default_cell = HUGE_VAL;
    for (const ParticlesDef& def : scene.particle_bodies()) {
        if (def.cloud) {
            points += static_cast<double>(def.cloud->points.size());
        } else {
            const double volume = volume_of_shape(def.shape, *host);
            weighted_volume += def.particles_per_cell * volume;
            default_cell = min(default_cell, default_cell_for(volume));
        }
    }
    for (const EmitterDef& def : scene.emitters()) {
        if (scene.sinks().empty()) { // A sink may remove nearly all that is poured.
            weighted_volume += def.particles_per_cell * mean_volume_poured(def, scene.def().time.end);
        }
        default_cell = min(default_cell, default_cell_for(def));
    }
    return points + weighted_volume / std::pow(scene.def().mpm.cell.value_or(default_cell), 3);
}

std::optional<std::string> set_up_on_device(const Scene& scene, const Device& device,
                                            FunctionRef<void(const Device&)> set_up) {
    Device chosen = device;
    chosen.automatic = false;
    if (!device.automatic || device.backend == Backend::cuda) {
        set_up(chosen);
        return {};
    }
    const std::optional<std::string> unsuitable = why_cpu_is_faster(scene);
    const std::vector<Gpu> gpus = unsuitable ? std::vector<Gpu>{} : find_gpus(chosen.reason);
    if (gpus.empty()) {
        chosen.reason = unsuitable.value_or(chosen.reason);
        set_up(chosen);
        return {};
    }

    const Device gpu{.backend = Backend::cuda,
                     .threads = device.threads,
                     .gpu = gpus.front().index,
                     .reason = fmt::format("the scene has over {:.0f} particles", least_gpu_particles)};
    std::string failure;
    try {
        chosen.reason = fmt::format("GPU {} ({}) failed its self-check", gpu.gpu, gpus.front().name);
        require_working_gpu(gpu.gpu);
        chosen.reason = fmt::format("GPU {} ({}) could not set up the scene", gpu.gpu, gpus.front().name);
        set_up(gpu);
        return {};
    } catch (const InputError& error) { // Too little memory. If the scene itself is wrong, the CPU finds that too.
        failure = error.problem();
    } catch (const std::exception& error) {
        failure = error.what();
    }
    set_up(chosen);
    return fmt::format("the CPU is used, since {}: {}", chosen.reason, failure);
}

} // namespace pl
