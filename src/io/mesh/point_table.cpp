// Points in a table of text, as spreadsheets, ParaView, CloudCompare and survey instruments save it.
#include "base/text.h"
#include "io/mesh/point_formats.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace pl {
namespace {

using Cells = std::vector<std::string_view>;
using Columns = std::array<std::size_t, 3>;

constexpr auto npos = std::string_view::npos;

/// A semicolon, a tab or a bar comes before a comma, which is then a decimal mark. With none, blanks separate.
char separator_of(std::string_view line) {
    for (const char mark : {';', '\t', '|', ','}) {
        if (line.find(mark) != npos) {
            return mark;
        }
    }
    return ' ';
}

Cells split(std::string_view line, char separator) {
    Cells cells;
    for (std::string_view cell : fields_of(line, separator)) {
        if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
            cell = trimmed(cell.substr(1, cell.size() - 2));
        }
        if (!cell.empty() || separator != ' ') {
            cells.push_back(cell);
        }
    }
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return cells;
}

std::optional<double> number_in(std::string_view cell) {
    if (cell.find(',') == npos) {
        return to_real(cell);
    }
    std::string plain(cell);
    std::ranges::replace(plain, ',', '.');
    return to_real(plain);
}

/// The axis that a heading such as "X (m)", "Points:0" or "Easting" stands for, or 3.
std::size_t axis_of(std::string_view heading) {
    constexpr std::array<std::array<std::string_view, 7>, 3> names{
        {{"x", "points0", "easting", "east", "e", "posx", "positionx"},
         {"y", "points1", "northing", "north", "n", "posy", "positiony"},
         {"z", "points2", "elevation", "height", "h", "posz", "positionz"}}};
    std::string plain = lower_case(heading.substr(0, heading.find_first_of("([")));
    std::erase_if(plain, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
    const auto names_it = [&](const auto& list) { return std::ranges::count(list, plain) > 0; };
    return static_cast<std::size_t>(std::ranges::find_if(names, names_it) - names.begin());
}

/// Nothing, unless the line names all three axes. A column named x is a better choice than one named e, say.
std::optional<Columns> columns_named(const Cells& headings) {
    std::array<std::size_t, 4> found{npos, npos, npos, npos};
    for (std::size_t column = 0; column < headings.size(); ++column) {
        const std::size_t axis = axis_of(headings[column]);
        if (found[axis] == npos || (axis < 3 && is_keyword(headings[column], std::array{"x", "y", "z"}[axis]))) {
            found[axis] = column;
        }
    }
    const Columns columns{found[0], found[1], found[2]};
    return std::ranges::count(columns, npos) == 0 ? std::optional(columns) : std::nullopt;
}

bool is_row(const Cells& cells) {
    return std::ranges::count_if(cells, [](std::string_view cell) { return number_in(cell).has_value(); }) >= 3;
}

bool is_comment(std::string_view line) {
    return line.starts_with('#') || line.starts_with("//") || line.starts_with('%');
}

Vec3 point_in(const Cells& cells, const Columns& columns, const TextReader& text) {
    Vec3 point;
    for (int axis = 0; axis < 3; ++axis) {
        const std::string_view cell = columns[axis] < cells.size() ? cells[columns[axis]] : "";
        const std::optional<double> value = number_in(cell);
        if (!value || !std::isfinite(*value)) {
            text.fail(fmt::format("{} should be a number in column {}; found {}; correct the row, or remove it",
                                  "xyz"[axis], columns[axis] + 1, cell.empty() ? "nothing" : quote(cell)));
        }
        point[axis] = *value;
    }
    return point;
}

} // namespace

PointFile parse_point_table(std::string_view bytes) {
    TextReader text(bytes);
    PointFile file;
    std::optional<Columns> columns;
    std::size_t width = 0; // Of the headings, or of the first row.
    char separator = 0;
    while (text.next_line()) {
        const std::string_view line = text.words();
        const bool before_rows = file.points.empty();
        separator = before_rows ? separator_of(line) : separator;
        const Cells cells = split(line, separator);
        if (before_rows && (is_comment(line) || !is_row(cells))) { // A title, the headings, or a count.
            const Cells headings = split(line.substr(std::min(line.find_first_not_of("#/% "), line.size())), separator);
            if (const auto named = columns_named(headings)) {
                columns = named;
                width = headings.size();
                continue;
            }
            if (!columns || is_comment(line) || to_integer(line) ||
                std::ranges::none_of(cells, [](auto cell) { return number_in(cell).has_value(); })) {
                continue;
            }
        }
        if (is_comment(line) || cells.empty()) {
            continue;
        }
        if (!columns && cells.size() > 3) {
            text.fail(fmt::format("there are {} columns, and no heading says which are the coordinates; put a line "
                                  "such as \"x,y,z,intensity\" above them",
                                  cells.size()));
        }
        if (columns && cells.size() > width) {
            text.fail(fmt::format("the row has {} columns and the headings {}; if commas are decimal marks too, "
                                  "separate the columns with semicolons",
                                  cells.size(), width));
        }
        file.points.push_back(point_in(cells, columns.value_or(Columns{0, 1, 2}), text));
    }
    if (file.points.empty()) {
        throw InputError("", "no row has three numbers; a point needs x, y and z, in columns of their own");
    }
    return file;
}

} // namespace pl
