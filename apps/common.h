// What the verbs that simulate share.
#pragma once

#include "commands.h"

#include <cstdio>
#include <span>

namespace cli {

std::filesystem::path folder_for(const SceneOptions& options, const std::string& suffix);

/// Writes at once. Unlike fmt::print it does not throw if the terminal is gone, so the work can still be saved.
void say(std::FILE* stream, const std::string& text);
void report_set_aside(const std::filesystem::path& previous);
void print_warnings(std::span<const std::string> warnings);

/// From now on SIGINT, SIGTERM and SIGHUP are only noted. A second SIGINT or SIGTERM ends the program.
void catch_signals();
/// Its number, or 0.
int caught_signal();

} // namespace cli
