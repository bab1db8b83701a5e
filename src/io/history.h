// The cells and columns of CSV results.
#pragma once

#include "io/migrations.h"
#include "pliant/snapshot.h"

#include <filesystem>
#include <map>

namespace pl {

/// RFC 4180 quoting. A spreadsheet would run a cell that starts like a formula, so that gets an apostrophe.
std::string csv_cell(std::string text);

/// The names and values in a snapshot's row of history.csv.
std::vector<std::pair<std::string, double>> history_row(const Snapshot& snapshot);

/// Whether a column is a force or a torque. Those are of an interval of time, so the row at time 0 has none.
bool is_reaction_column(std::string_view column);

/// The columns of a history.csv, by name. Of many `rows` it takes some evenly, and the last. An empty cell is NaN.
std::map<std::string, std::vector<double>> read_history(const std::filesystem::path& file, int rows);

/// The greatest stress of each body in the first `rows` rows. A body that has none there is left out.
std::vector<TimedPeak> read_peaks(const std::filesystem::path& file, std::span<const std::string> bodies, int rows);

/// A history's text with the columns of `header`, and after them any others that it has, under their current names.
/// Cells that it has no value for are empty.
std::string with_columns(std::string_view history, std::string_view header, const Migrations& migrations);

/// For a run that resumes. Throws InputError unless the first `rows` rows are whole and `spacing` apart from time 0,
/// and none is after time `end`.
void check_history(const std::filesystem::path& file, int rows, double spacing, double end);
/// The same for contacts.csv, which must have at least that many rows.
void check_contact_history(const std::filesystem::path& file, std::int64_t rows);

// By the first bytes of a file.
bool starts_as_history(std::string_view start);
bool starts_as_contact_history(std::string_view start);

} // namespace pl
