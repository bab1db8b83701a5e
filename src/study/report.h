#pragma once

#include "study/tables.h"

namespace pl::study {

/// One page of HTML, with no script and nothing to fetch. Throws OutputError.
void write_report(const StudyData& data, const std::filesystem::path& file);

} // namespace pl::study
