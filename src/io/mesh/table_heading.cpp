#include "io/mesh/table_heading.h"

#include "base/text.h"
#include "io/mesh/text_reader.h"

#include <algorithm>
#include <set>

namespace pl {
namespace {

using AxisColumns = std::array<std::optional<std::size_t>, 3>;

/// Whether it introduces the list of columns, as in "Columns: x y z".
bool is_label(std::string_view cell) {
    static const std::set<std::string> words{"", "columns", "coordinates", "fields", "format", "header", "variables"};
    return words.contains(lower_case(cell.substr(0, cell.find_first_of(":="))));
}

/// Without the mark of a comment, and without a label.
TableRow names_in(const TableLine& line, char separator) {
    const std::size_t text_start = std::min(line.text.find_first_not_of("#/% \t"), line.text.size());
    TableRow cells = split_row(is_comment(line.text) ? line.text.substr(text_start) : line.indented, separator);
    if (separator == ' ' && cells.size() > 3) {
        const auto is_whole_label = [](std::string_view cell) { return !cell.empty() && is_label(cell); };
        cells.erase(cells.begin(), std::ranges::find_if_not(cells, is_whole_label));
    }
    return cells;
}

/// Whether it gives a value, as "run 2" and "origin: gate" do.
bool states_a_value(std::string_view cell) {
    return cell.find_first_of("0123456789:=") != std::string_view::npos;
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

void require_one_unit(const TableLine& line, const std::array<std::string, 3>& names) {
    require_no_angle(line, TableRow(names.begin(), names.end()));
    std::set<std::string> units;
    std::ranges::transform(names, std::inserter(units, units.end()), unit_of);
    if (units.erase(""); units.size() > 1) {
        line.fail("the coordinates are in different units; convert them to one");
    }
}

/// The cells in the columns of the coordinates, each after `prefix`.
std::array<std::string, 3> cells_of_axes(const TableRow& cells, const TableHeading& heading, const char* prefix) {
    std::array<std::string, 3> names;
    std::ranges::transform(heading.columns, names.begin(), [&](std::size_t column) {
        return prefix + std::string(column < cells.size() ? cells[column] : "");
    });
    return names;
}

/// Whether it names the columns of rows of that width one by one, where prose might only mention the axes.
bool fits(const TableHeading& heading, std::size_t width) {
    const auto before_axes = std::span(heading.cells).first(std::ranges::min(heading.columns));
    const bool has_other_label = std::ranges::any_of(before_axes, [](auto cell) { return cell.ends_with(':'); });
    // Unless blanks separate them, the last cells of a row may be empty.
    const bool has_width = heading.separator == ' ' ? heading.cells.size() == width : heading.cells.size() >= width;
    return !may_be_prose(heading.line, heading.separator) || (has_width && !has_other_label);
}

void check_three_names(const TableLine& line, const TableRow& cells, bool is_prose_likely) {
    AxisColumns named = find_axes(cells);
    if (!named[0] && !named[1] && !named[2]) {
        named = axes_by_last_letter(cells);
    }
    if (auto& z = named[2]; is_prose_likely && z && cells[*z] == "h") { // It is as often a step or a size.
        z.reset();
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
    const auto rank = [&](const TableHeading& own) { return std::pair{fits(own, width), !is_comment(own.line.text)}; };
    TableHeading best = std::ranges::max(
        candidates, {}, [&](const TableHeading& own) { return std::pair{rank(own), own.line.number}; });
    const auto disagrees = [&](const TableHeading& own) {
        return rank(own) == rank(best) && own.columns != best.columns;
    };
    const bool leads_with_axes = std::ranges::max(best.columns) == 2; // As in "y x z in mm".
    if (fits(best, width) ? std::ranges::none_of(candidates, disagrees) : leads_with_axes || width == 0) {
        require_one_unit(best.line, cells_of_axes(best.cells, best, ""));
        return best;
    }
    const auto [first, last] = std::ranges::minmax(best.columns);
    const bool is_sentence = last - first > 2 && best.line.text.find(", ") != std::string_view::npos; // "z up, x east"
    if (!fits(best, width) && width == 3 && (is_sentence || std::ranges::is_sorted(best.columns))) {
        return std::nullopt;
    }
    best.line.fail("the line names x, y and z, and it is not clear that it is the heading; leave one line above the "
                   "rows that has a word for each column, such as \"x y z\"");
}

void check_row_of_units(const TableLine& line, const TableHeading& heading) {
    const std::array<std::string, 3> names = cells_of_axes(names_in(line, heading.separator), heading, "x ");
    if (std::ranges::all_of(names, [](const std::string& name) { return !unit_of(name).empty(); })) {
        require_one_unit(line, names);
    }
}

void check_partial_heading(const TableLine& line, char separator) {
    const auto has_two_words = [](std::string_view cell) {
        return trimmed(cell.substr(0, cell.find_first_of("(["))).find(' ') != std::string_view::npos;
    };
    for (const char own : table_separators) {
        const TableRow cells = names_in(line, own);
        const bool is_prose_likely =
            own != separator || may_be_prose(line, own) || std::ranges::any_of(cells, has_two_words);
        if (cells.size() == 3) {
            if (!is_prose_likely || std::ranges::none_of(cells, states_a_value)) {
                check_three_names(line, cells, is_prose_likely);
            }
            return;
        }
    }
}

} // namespace pl
