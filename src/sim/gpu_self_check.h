#pragma once

namespace pl {

enum class SelfCheck { particles, dynamics };

/// Simulates a small scene on this GPU and on the CPU, and throws unless the results agree. Success is
/// remembered in the user's cache folder, for this card, driver and build.
void require_working_gpu(int gpu, SelfCheck kind);

} // namespace pl
