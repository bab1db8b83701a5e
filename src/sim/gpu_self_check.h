#pragma once

namespace pl {

enum class SelfCheck { particles, dynamics };

/// Simulates a small scene on this GPU and on the CPU, and throws unless the results agree. Success is
/// remembered in the user's cache folder, for this card, driver and build. The runs of a study share their launches,
/// through kernels of their own, so `for_study` also simulates the scene twice at once.
void require_working_gpu(int gpu, SelfCheck kind, bool for_study = false);

} // namespace pl
