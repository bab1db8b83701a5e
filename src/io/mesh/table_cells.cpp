#include "io/mesh/table_cells.h"

#include "base/text.h"
#include "io/mesh/text_reader.h"

#include <algorithm>
#include <map>

namespace pl {
namespace {

TableRow split_at_blanks(std::string_view line) {
    TableRow cells;
    for (line = trimmed(line); !line.empty(); line = trimmed(line)) {
        const std::size_t quote_end = line.starts_with('"') ? line.find('"', 1) : std::string_view::npos;
        const std::string_view cell =
            line.substr(0, line.find_first_of(" \t", quote_end == std::string_view::npos ? 0 : quote_end));
        line.remove_prefix(cell.size());
        if (!cells.empty() && cell.find_first_of("([") == 0 && !number_in_cell(cells.back())) {
            cells.back() = {cells.back().begin(), cell.end()};
        } else {
            cells.push_back(cell);
        }
    }
    return cells;
}

/// Runs of letters and digits, in lower case.
std::vector<std::string> words_in(std::string_view heading) {
    std::vector<std::string> words(1);
    for (const char c : lower_case(heading)) {
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
            words.back() += c;
        } else if (!words.back().empty()) {
            words.emplace_back();
        }
    }
    std::erase(words, "");
    return words;
}

/// A heading's letters and digits, without its unit and without words such as "coordinate".
std::string bare_heading(std::string_view heading) {
    heading = heading.substr(0, heading.find_first_of("(["));
    std::vector<std::string> words = words_in(heading);
    if (!unit_of(heading).empty()) {
        words.pop_back();
        std::erase(words, "in");
    }
    std::string bare;
    std::ranges::for_each(words, [&](const std::string& word) { bare += word; });
    for (const std::string_view filler :
         {"coordinates", "coordinate", "coords", "coord", "position", "pos", "location"}) {
        if (bare.starts_with(filler)) {
            return bare.substr(filler.size());
        }
        if (bare.ends_with(filler)) {
            return bare.substr(0, bare.size() - filler.size());
        }
    }
    return bare;
}

} // namespace

void TableLine::fail(const std::string& problem) const {
    fail_at_line(number, problem);
}

TableRow split_row(std::string_view line, char separator) {
    TableRow cells = separator == ' ' ? split_at_blanks(line) : fields_of(line, separator);
    for (std::string_view& cell : cells) {
        if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
            cell = trimmed(cell.substr(1, cell.size() - 2));
        }
    }
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return cells;
}

std::optional<double> number_in_cell(std::string_view cell) {
    if (cell.find(',') == std::string_view::npos) {
        return to_real(cell);
    }
    std::string plain(cell);
    std::ranges::replace(plain, ',', '.');
    return to_real(plain);
}

std::size_t count_numbers(const TableRow& cells) {
    return std::ranges::count_if(cells, [](std::string_view cell) { return number_in_cell(cell).has_value(); });
}

bool is_comment(std::string_view line) {
    if (!line.starts_with('#')) {
        return line.starts_with("//") || line.starts_with('%');
    }
    return std::ranges::none_of(table_separators, [&](char separator) {
        const TableRow cells = split_row(line, separator);
        return cells.size() >= 3 && is_spreadsheet_error(cells[0]) &&
               (count_numbers(cells) >= 2 || cells[0].back() != '#');
    });
}

bool is_spreadsheet_error(std::string_view cell) {
    const auto is_text = [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); };
    if (cell.size() < 3 || !cell.starts_with('#') || std::ranges::any_of(cell, is_text)) {
        return false;
    }
    const bool too_wide = cell.find_first_not_of('#') == std::string_view::npos;
    return too_wide || cell.ends_with('!') || cell.ends_with('?') || cell.starts_with("#N/") || cell == "#NV";
}

std::array<std::optional<std::size_t>, 3> find_axes(const TableRow& headings) {
    // The surest names come first: a column "n" is a northing only if no other is.
    static const std::array<std::vector<std::string_view>, 3> names{
        {{"x", "points0", "pointx", "easting", "east", "e"},
         {"y", "points1", "pointy", "northing", "north", "n"},
         {"z", "points2", "pointz", "elevation", "elev", "height", "altitude", "alt", "h"}}};
    std::array<std::optional<std::size_t>, 3> columns;
    std::array<std::size_t, 3> ranks{names[0].size(), names[1].size(), names[2].size()};
    for (std::size_t column = 0; column < headings.size(); ++column) {
        const std::string bare = bare_heading(headings[column]);
        for (int axis = 0; axis < 3; ++axis) {
            if (const std::size_t rank = std::ranges::find(names[axis], bare) - names[axis].begin();
                rank < ranks[axis]) {
                ranks[axis] = rank;
                columns[axis] = column;
            }
        }
    }
    return columns;
}

std::string unit_of(std::string_view heading) {
    static const std::map<std::string, std::string> units{
        {"m", "m"},       {"meter", "m"},    {"meters", "m"}, {"metre", "m"},    {"metres", "m"},
        {"mm", "mm"},     {"cm", "cm"},      {"km", "km"},    {"um", "um"},      {"ft", "ft"},
        {"feet", "ft"},   {"in", "in"},      {"inch", "in"},  {"inches", "in"},  {"nm", "nm"},
        {"micron", "um"}, {"microns", "um"}, {"deg", "deg"},  {"degrees", "deg"}};
    const std::vector<std::string> words = words_in(heading);
    const auto found = words.size() > 1 ? units.find(words.back()) : units.end();
    return found == units.end() ? "" : found->second;
}

bool names_an_angle(std::string_view heading) {
    const std::string bare = bare_heading(heading);
    return bare == "lat" || bare == "latitude" || bare == "lon" || bare == "long" || bare == "longitude" ||
           unit_of(heading) == "deg";
}

} // namespace pl
