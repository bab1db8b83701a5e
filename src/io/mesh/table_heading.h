// Which columns of a point table are x, y and z, by the lines above its first row.
#pragma once

#include "io/mesh/table_cells.h"

#include <span>

namespace pl {

struct TableHeading {
    TableLine line;
    char separator = 0;
    TableRow cells{};
    std::array<std::size_t, 3> columns{};
};

/// Nothing, unless the line names all three axes. A title or a comment may do that too: see `choose_heading`.
std::optional<TableHeading> heading_in(const TableLine& line, bool is_first);

/// The one of `candidates` that fits rows of `width` cells best. A width of 0 is for a table with no row. Nothing if
/// there is none, or if it is prose that does not list the columns in another order than x, y, z. Throws InputError if
/// it is ambiguous, or if its coordinates are not lengths in one unit.
std::optional<TableHeading> choose_heading(std::span<const TableHeading> candidates, std::size_t width);

/// Throws InputError if `line`, below the heading, gives the coordinates different units.
void check_row_of_units(const TableLine& line, const TableHeading& heading);

/// Three columns with no heading are x, y and z in that order. Throws InputError if `line` says otherwise of any.
void check_partial_heading(const TableLine& line, char separator);

} // namespace pl
