#pragma once

#include "pliant/run.h"

namespace pl {

/// Makes `report.html` from the other results in the folder. Throws OutputError.
void write_report(const Scene& scene, const Summary& summary, const std::filesystem::path& folder);

} // namespace pl
