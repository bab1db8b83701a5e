// One run of a study.
#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/simulation.h"
#include "study/record.h"

namespace pl::study {

/// Nothing if keep_going() said no. A fault of the sample is in the record; one of the machine is thrown.
std::optional<Record> run_sample(const Design& design, const Run& run, const Device& device,
                                 const std::function<bool()>& keep_going);

/// What the scene of the median sample shows.
struct DryRun {
    Scene scene;
    Device device; ///< With its defaults filled in.
    std::size_t memory = 0;
    std::vector<std::string> warnings;
};

/// Sets it up, but does not run it. Throws InputError.
DryRun dry_run(const Design& design, const Device& device);

} // namespace pl::study
