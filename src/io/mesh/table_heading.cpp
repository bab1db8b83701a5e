#include "io/mesh/table_heading.h"

#include "base/text.h"

#include <algorithm>
#include <set>

namespace pl {
namespace {

using AxisColumns = std::array<std::optional<std::size_t>, 3>;

/// Whether it introduces a list of columns, as in "Columns: x y z".
bool is_label(std::string_view cell) {
    static const std::set<std::string> words{"columns", "coordinates", "fields", "format", "variables"};
    return cell.ends_with(':') || cell.ends_with('=') || words.contains(lower_case(cell));
}

/// Without the mark of a comment, and without a label that comes before the axes.
TableRow names_in(const TableLine& line, char separator) {
    const std::size_t text_start = std::min(line.text.find_first_not_of("#/% \t"), line.text.size());
    TableRow cells = split_row(is_comment(line.text) ? line.text.substr(text_start) : line.indented, separator);
    const auto [x, y, z] = find_axes(cells);
    const std::size_t first_axis = std::min({x.value_or(0), y.value_or(0), z.value_or(0)});
    for (std::size_t count = first_axis; separator == ' ' && count > 0; --count) {
        if (is_label(cells[count - 1])) {
            return {cells.begin() + static_cast<std::ptrdiff_t>(count), cells.end()};
        }
    }
    return cells;
}

bool may_be_prose(const TableLine& line, char separator) {
    return separator == ' ' || is_comment(line.text);
}

bool names_no_length(std::string_view cell) {
    const std::string word = lower_case(cell.substr(0, cell.find_first_of(" ([_")));
    return std::set<std::string>{"theta", "phi", "angle", "azimuth", "id", "node", "label"}.contains(word);
}

/// Of headings such as pz, py and px, which differ only in that letter.
AxisColumns axes_by_last_letter(const TableRow& cells) {
    AxisColumns columns;
    for (std::size_t column = 0; column < cells.size(); ++column) {
        const std::string word = lower_case(cells[column]);
        const std::size_t axis = word.empty() ? word.npos : std::string_view("xyz").find(word.back());
        if (axis == word.npos || word.size() != cells[0].size()) {
            return {};
        }
        columns[axis] = column;
    }
    return columns;
}

void require_no_angle(const TableLine& line, std::span<const std::string_view> names) {
    if (std::ranges::any_of(names, names_an_angle)) {
        line.fail("latitude, longitude and other angles are not lengths; project the points to eastings and northings");
    }
}

/// `prefix` makes a heading of a cell that is only a unit.
void require_one_unit(const TableLine& line, const TableRow& cells, const TableHeading& heading, const char* prefix) {
    std::set<std::string> units;
    for (const std::size_t column : heading.columns) {
        const std::string name = prefix + std::string(column < cells.size() ? cells[column] : "");
        require_no_angle(line, TableRow{name});
        units.insert(unit_of(name));
    }
    if (units.erase(""); units.size() > 1) {
        line.fail("the coordinates are in different units; convert them to one");
    }
}

void check_three_names(const TableLine& line, const TableRow& cells, bool is_prose_likely) {
    AxisColumns named = find_axes(cells);
    if (!named[0] && !named[1] && !named[2]) {
        named = axes_by_last_letter(cells);
    }
    const auto known = std::ranges::count_if(cells, names_an_angle) + std::ranges::count_if(cells, names_no_length) +
                       3 - std::ranges::count(named, std::optional<std::size_t>());
    if (is_prose_likely && known < 2) { // One such word is common in a title: "Node positions only".
        return;
    }
    if (std::ranges::any_of(cells, names_no_length)) {
        line.fail("the heading names a column that is not a Cartesian coordinate; give x, y and z");
    }
    require_no_angle(line, cells);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (named[axis].value_or(axis) != axis) {
            line.fail("the heading does not name all three coordinates, and they are not in the order x, y, z; name "
                      "the columns x, y and z");
        }
    }
}

} // namespace

std::optional<TableHeading> heading_in(const TableLine& line, bool is_first) {
    for (const char separator : table_separators) {
        const TableRow cells = names_in(line, separator);
        // pandas heads unnamed columns with 0, 1 and 2, after its index.
        if (is_first && cells == TableRow{"", "0", "1", "2"} && separator != '\t') {
            return TableHeading{line, separator, cells, {1, 2, 3}};
        }
        if (const auto [x, y, z] = find_axes(cells); x && y && z) {
            return TableHeading{line, separator, cells, {*x, *y, *z}};
        }
    }
    return std::nullopt;
}

std::optional<TableHeading> choose_heading(std::span<const TableHeading> candidates, std::size_t width) {
    if (candidates.empty()) {
        return std::nullopt;
    }
    const auto fits = [&](const TableHeading& own) {
        return own.cells.size() == width || !may_be_prose(own.line, own.separator);
    };
    const TableHeading best = std::ranges::max(candidates, {}, [&](const TableHeading& own) {
        return std::tuple{fits(own), !is_comment(own.line.text), own.line.number};
    });
    require_one_unit(best.line, best.cells, best, "");
    if (fits(best) || width != 3) {
        return best;
    }
    if (!std::ranges::is_sorted(best.columns)) {
        best.line.fail("the line names the axes in another order than x, y, z, and may be a title or the heading; put "
                       "a heading of three words, such as \"x y z\", above the first row");
    }
    return std::nullopt;
}

void check_row_of_units(const TableLine& line, const TableHeading& heading) {
    require_one_unit(line, names_in(line, heading.separator), heading, "x ");
}

void check_partial_heading(const TableLine& line, char separator) {
    for (const char own : table_separators) {
        if (const TableRow cells = names_in(line, own); cells.size() == 3) {
            check_three_names(line, cells, own != separator || may_be_prose(line, own));
        }
    }
}

} // namespace pl
