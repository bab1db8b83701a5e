// How an automatic Device becomes the CPU or a GPU. docs/performance.md has the reasoning.
#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/device.h"
#include "pliant/scene.h"

#include <optional>
#include <string>

namespace pl {

/// The fewest particles for which a GPU is chosen.
constexpr double least_gpu_particles = 200'000;

/// About how many particles the scene has, on average over its time. No body is filled, so this is quick.
double estimate_particles(const Scene& scene);

/// Calls `set_up` with the device on which to simulate the scene. If that is a GPU that was chosen automatically, and
/// `set_up` throws, calls it again with the CPU. Returns a warning if a GPU was passed over because it failed.
std::optional<std::string> set_up_on_device(const Scene& scene, const Device& device,
                                            FunctionRef<void(const Device&)> set_up);

} // namespace pl
