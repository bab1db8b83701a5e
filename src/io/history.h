// The cells and columns of CSV results.
#pragma once

#include "pliant/snapshot.h"

namespace pl {

/// RFC 4180 quoting. A spreadsheet would run a cell that starts like a formula, so that gets an apostrophe.
std::string csv_cell(std::string text);

/// The names and values in a snapshot's row of history.csv.
std::vector<std::pair<std::string, double>> history_row(const Snapshot& snapshot);

} // namespace pl
