// What the verbs that simulate share.
#pragma once

#include "commands.h"

#include <span>

namespace cli {

std::filesystem::path folder_for(const SceneOptions& options, const std::string& suffix);

void print_warnings(std::span<const std::string> warnings);

/// From now on the first SIGINT or SIGTERM is only noted, and a second ends the program.
void catch_signals();
/// Its number, or 0.
int caught_signal();

} // namespace cli
