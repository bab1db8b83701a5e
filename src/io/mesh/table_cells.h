// The cells of one line of a point table, and what its headings mean.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pl {

struct TableLine {
    std::string_view text;     ///< Without blanks at its ends.
    std::string_view indented; ///< With those at its start, which may be tabs after empty cells.
    std::size_t number = 0;

    [[noreturn]] void fail(const std::string& problem) const;
};

using TableRow = std::vector<std::string_view>;

/// In order of preference. After any of the first three a comma is a decimal mark. A space stands for any run of
/// blanks.
inline constexpr std::array table_separators{';', '\t', '|', ',', ' '};

/// Cells lose their quotation marks, and empty ones at the end are left out. Between blanks, a unit in brackets stays
/// with the heading before it.
TableRow split_row(std::string_view line, char separator);

/// With a decimal point or a decimal comma.
std::optional<double> number_in_cell(std::string_view cell);

std::size_t count_numbers(const TableRow& cells);

/// One that starts with #, // or %. A row can start with "#REF!", and is none.
bool is_comment(std::string_view line);

/// Whether it is what a spreadsheet shows for a failed formula, such as #REF! or #N/A.
bool is_spreadsheet_error(std::string_view cell);

/// For x, y and z, the column whose heading names it best, such as "X (m)", "Points:0" or "Easting".
std::array<std::optional<std::size_t>, 3> find_axes(const TableRow& headings);

/// The unit of length in a heading, or an empty string.
std::string unit_of(std::string_view heading);

/// Whether it names a latitude or a longitude, or is in degrees.
bool names_an_angle(std::string_view heading);

} // namespace pl
