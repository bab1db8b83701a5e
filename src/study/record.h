// What is kept of a run.
#pragma once

#include "study/design.h"

namespace pl::study {

struct Record {
    Run run{};
    bool failed = false;
    std::string cause{}; ///< Of its failure.
    std::vector<std::string> warnings{};
    std::vector<double> inputs{}; ///< For a field, its mean over the material.
    std::vector<double> outputs{};
    /// For each output, its column at equal intervals from the start to the end. Only a study's first runs have them.
    std::vector<std::vector<float>> histories{};
};

/// As JSON, which keeps every digit.
std::string to_text(const Record& record);
std::optional<Record> record_from(std::string_view text);

} // namespace pl::study
