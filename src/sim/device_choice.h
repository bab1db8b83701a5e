// How an automatic Device becomes the CPU or a GPU. docs/performance.md has the reasoning.
#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/device.h"
#include "pliant/scene.h"

#include <optional>
#include <string>

namespace pl {

struct ParticleEstimate {
    double count = 0; ///< On average over the scene's time.
    double sunk = 0;  ///< As many more would be there if sinks removed nothing that is poured.
    double steps = 0; ///< If no material speeds up or stiffens.
};

/// No body is filled or meshed for these two, so they are quick.
ParticleEstimate estimate_particles(const Scene& scene);
/// About how many degrees of freedom a solid has.
double estimate_unknowns(const SolidDef& def);

/// How the runs of a study share a GPU. Each thread has a stream, on which its runs share their launches.
struct GpuSharing {
    int threads, runs_each;
};

GpuSharing share_gpu(const Scene& scene, std::size_t most_runs, int most_threads);

/// Calls `set_up` with the device on which to simulate this many runs of the scene. If that is a GPU that was chosen
/// automatically, and `set_up` throws, calls it again with the CPU. Returns a warning if a GPU was passed over because
/// it failed.
std::optional<std::string> set_up_on_device(const Scene& scene, const Device& device,
                                            FunctionRef<void(const Device&)> set_up, std::size_t runs = 1);

} // namespace pl
