#include "sim/device_choice.h"

#include "exec/back_ends.h"
#include "geometry/affine.h"
#include "geometry/meshing/fill.h"
#include "geometry/placed_shape.h"
#include "material/law.h"
#include "mpm/step_control.h"
#include "pliant/error.h"
#include "sim/gpu_self_check.h"
#include "sim/particle_limits.h"
#include "sim/solid_mesh.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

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

/// The fewest particles for which any GPU is chosen, and the fewest degrees of freedom for which a fast one is.
constexpr double least_gpu_particles = 200'000, least_gpu_unknowns = 100'000;
/// A fast GPU is chosen for fewer particles too, if their time steps pay for starting CUDA.
constexpr double least_fast_gpu_particles = 20'000, least_particle_steps = 5e7;
/// The host records the loops of each solid, and of each run's particles, in the time that the CPU's threads would take
/// for this many.
constexpr double unknowns_for_recording = 1000, particles_for_recording = 5000;
/// Work that is this many times the least pays for the launches of the other method too.
constexpr double dominant_work = 5;
/// Runs side by side use the CPU's cores better than one does, and share launches only while they do the same.
constexpr double least_study_work = 2;
/// More runs than make this much work gain nothing, and are lost together if the study is stopped.
constexpr double filling_work = 32;
constexpr std::size_t most_runs_at_once = 1024;

/// A scene's work, in multiples of the least for which a GPU is chosen.
struct GpuWork {
    bool has_particles, has_dynamics;
    ParticleEstimate estimate;
    double particles, solids = 0;

    explicit GpuWork(const Scene& scene)
        : has_particles(scene.has_particles()), has_dynamics(!scene.solids().empty() || !scene.rigid_bodies().empty()),
          estimate(has_particles ? estimate_particles(scene) : ParticleEstimate{}),
          particles(estimate.count / least_gpu_particles) {
        for (const SolidDef& def : scene.solids()) {
            solids += (estimate_unknowns(def) - unknowns_for_recording) / least_gpu_unknowns;
        }
    }
};

struct GpuVerdict {
    bool is_faster;
    std::string reason;
    bool needs_fast_gpu = false;
};

GpuVerdict judge_gpu(const Scene& scene, std::size_t runs) {
    const GpuWork work(scene);
    const double least = runs > 1 ? least_study_work : 1;
    const auto together = static_cast<double>(min(runs, most_runs_at_once));
    const double solids = together * work.solids;
    const double all_particles =
        max(work.particles, together * (work.particles - particles_for_recording / least_gpu_particles));
    const std::string particles = fmt::format("{:.0f} particles", least * least_gpu_particles),
                      unknowns = fmt::format("{:.0f} degrees of freedom", least * least_gpu_unknowns);
    const char* const subject = runs > 1 ? "the study's runs have" : "the scene has";
    const bool particles_pay = all_particles >= least, solids_pay = solids >= least;
    if (particles_pay && (!work.has_dynamics || solids_pay || all_particles >= dominant_work * least)) {
        const bool one_run_pays = work.particles >= (work.has_dynamics ? dominant_work : 1) * least;
        return {true, fmt::format("{} over {}", subject, particles), work.solids >= least || !one_run_pays};
    }
    if (solids_pay && (!work.has_particles || solids >= dominant_work * least)) {
        return {true, fmt::format("{} over {}", subject, unknowns), true};
    }
    if (runs == 1 && !work.has_dynamics && work.estimate.count >= least_fast_gpu_particles) {
        const bool is_long = work.estimate.count * work.estimate.steps >= least_particle_steps;
        return {is_long,
                is_long
                    ? fmt::format("the scene has over {:.0f} particles, and many time steps", least_fast_gpu_particles)
                    : "the scene is too short for a GPU to be faster, with fewer than " + particles,
                true};
    }
    if (runs == 1 && !work.has_dynamics) {
        return {false, fmt::format("a GPU is not expected to be faster for fewer than {:.0f} particles",
                                   least_fast_gpu_particles)};
    }
    if (work.has_particles && !particles_pay) {
        return {false, "a GPU is not expected to be faster for fewer than " + particles +
                           (runs > 1 ? fmt::format(" in all the runs of a study, not counting {:.0f} of each",
                                                   particles_for_recording)
                                     : " beside other bodies")};
    }
    if (scene.solids().empty()) {
        return {false, "the scene has rigid bodies, for which a GPU is not expected to be faster"};
    }
    return {false, fmt::format("a GPU is not expected to be faster for finite elements with fewer than {}{}, not "
                               "counting {:.0f} of each solid",
                               unknowns, runs > 1 ? " in all the runs" : "", unknowns_for_recording)};
}

/// The A100, H100, B200 and their like. The others have slower memory, and far slower double precision.
bool is_fast_gpu(const Gpu& gpu) {
    return gpu.capability == 80 || gpu.capability == 90 || gpu.capability == 100;
}

} // namespace

ParticleEstimate estimate_particles(const Scene& scene) {
    const std::unique_ptr<Executor> host = make_executor(Device::cpu(1));
    double points = 0, weighted_volume = 0, sunk_volume = 0, default_cell = HUGE_VAL, speed = 0;
    for (const ParticlesDef& def : scene.particle_bodies()) {
        if (def.cloud) {
            points += static_cast<double>(def.cloud->points.size());
        } else {
            const double volume = volume_of_shape(def.shape, *host);
            weighted_volume += def.particles_per_cell * volume;
            default_cell = min(default_cell, default_cell_for(volume));
        }
        speed = max(speed, signal_speed(def.material));
    }
    for (const EmitterDef& def : scene.emitters()) {
        // A sink may remove nearly all that is poured.
        (scene.sinks().empty() ? weighted_volume : sunk_volume) +=
            def.particles_per_cell * mean_volume_poured(def, scene.def().time.end);
        default_cell = min(default_cell, default_cell_for(def));
        speed = max(speed, signal_speed(def.material));
    }
    const TimeDef& time = scene.def().time;
    const double cell = scene.def().mpm.cell.value_or(default_cell);
    const double step = min(mpm::StepControl::signal_cells * cell / speed, time.step.value_or(HUGE_VAL));
    return {points + weighted_volume / std::pow(cell, 3), sunk_volume / std::pow(cell, 3), time.end / step};
}

double estimate_unknowns(const SolidDef& def) {
    const double for_each_element = order_of(def) == 2 ? 4.8 : 0.7;
    if (const Tetrahedra* given = tetrahedra_of(def.shape)) {
        return given->order == order_of(def) ? 3 * static_cast<double>(given->nodes.size())
                                             : for_each_element * static_cast<double>(given->size());
    }
    try {
        return for_each_element * estimate_elements(def.shape, def.element_size.value_or(1));
    } catch (const InputError&) { // The set-up reports it, with its place.
        return 0;
    }
}

GpuSharing share_gpu(const Scene& scene, std::size_t most_runs, int most_threads) {
    const GpuWork work(scene);
    const double own = work.particles + work.estimate.sunk / least_gpu_particles + max(work.solids, 0.0);
    const double each = max(own, filling_work / most_runs_at_once);
    const int runs = static_cast<int>(std::clamp(filling_work / each, 1.0, max(static_cast<double>(most_runs), 1.0)));
    // Further threads make further launches, but the set-up of runs is the host's work.
    const int threads = std::clamp(static_cast<int>(runs * own), 1, min(runs, most_threads));
    return {threads, divide_up(runs, threads)};
}

std::optional<std::string> set_up_on_device(const Scene& scene, const Device& device,
                                            FunctionRef<void(const Device&)> set_up, std::size_t runs) {
    Device chosen = device;
    chosen.automatic = false;
    if (!device.automatic || device.backend == Backend::cuda) {
        set_up(chosen);
        return {};
    }
    const GpuVerdict verdict = judge_gpu(scene, runs);
    chosen.reason = verdict.reason;
    std::vector<Gpu> gpus = verdict.is_faster ? find_gpus(chosen.reason) : std::vector<Gpu>{};
    if (verdict.needs_fast_gpu && std::erase_if(gpus, std::not_fn(is_fast_gpu)) > 0) {
        chosen.reason = "only a GPU with fast memory and double precision is expected to be faster for this scene";
    }
    if (gpus.empty()) {
        set_up(chosen);
        return {};
    }

    const Device gpu{
        .backend = Backend::cuda, .threads = device.threads, .gpu = gpus.front().index, .reason = verdict.reason};
    std::string failure;
    try {
        chosen.reason = fmt::format("GPU {} ({}) failed its self-check", gpu.gpu, gpus.front().name);
        if (scene.has_particles()) {
            require_working_gpu(gpu.gpu, SelfCheck::particles, runs > 1);
        }
        if (!scene.solids().empty() || !scene.rigid_bodies().empty()) {
            require_working_gpu(gpu.gpu, SelfCheck::dynamics, runs > 1);
        }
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
