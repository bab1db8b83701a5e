// From the flags to a device, and from a device to words.
#pragma once

#include "commands.h"

#include <pliant/device.h>

namespace cli {

/// Throws InputError if a GPU is asked for and there is none.
pl::Device choose_device(const SceneOptions& options);
std::string describe_device(const pl::Device& device);
/// A line that says why the device was chosen. It is empty if the user chose it.
std::string explain_choice(const pl::Device& device);

} // namespace cli
