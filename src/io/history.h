// The cells and columns of CSV results.
#pragma once

#include "pliant/scene.h"
#include "pliant/snapshot.h"

#include <filesystem>
#include <map>

namespace pl {

/// RFC 4180 quoting. A spreadsheet would run a cell that starts like a formula, so that gets an apostrophe.
std::string csv_cell(std::string text);

/// The names and values in a snapshot's row of history.csv.
std::vector<std::pair<std::string, double>> history_row(const Snapshot& snapshot);

/// The columns of the history.csv of a scene, by name. Of many `rows` it takes some evenly, and the last.
std::map<std::string, std::vector<double>> read_history(const Scene& scene, int rows,
                                                        const std::filesystem::path& file);

} // namespace pl
