// The warnings and failures of a study's runs, counted.
#pragma once

#include "study/record.h"

namespace pl::study {

/// Messages that differ only in their numbers.
struct MessageKind {
    std::string text;      ///< As the first run that has it gave it.
    std::size_t first_run; ///< Its number.
    std::size_t runs = 0;
};

// The records are in order, and so are the kinds, by their first runs.
std::vector<MessageKind> kinds_of_failures(std::span<const Record> records);
/// A line for each kind, as "in 3 of 32 runs, such as run 5: ...". Before them come the `others` of no such kind.
std::vector<std::string> counted_warnings(std::span<const Record> records, std::vector<std::string> others);

} // namespace pl::study
