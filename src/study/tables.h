// The results of a study that programs read. Both throw OutputError.
#pragma once

#include "study/statistics.h"

namespace pl::study {

/// All that a finished study knows.
struct StudyData {
    const Design& design;
    std::span<const Record> records; ///< In order.
    const StudyResult& result;
    double end; ///< The median sample's time.end.
};

void write_samples(const StudyData& data, const std::filesystem::path& file);
void write_figures(const StudyData& data, const std::filesystem::path& file);

} // namespace pl::study
