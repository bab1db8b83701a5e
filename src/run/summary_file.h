#pragma once

#include "pliant/run.h"

namespace pl {

/// Throws OutputError.
void write_summary(const Summary& summary, const std::filesystem::path& file);

} // namespace pl
