// Points in a table of text, as spreadsheets, pandas, ParaView, CloudCompare and survey instruments save it.
#include "base/text.h"
#include "io/mesh/point_formats.h"
#include "io/mesh/table_heading.h"
#include "io/mesh/text_reader.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

/// That of a line with three numbers or more, unless it is a title whose words outnumber them.
std::optional<char> separator_of_row(std::string_view line) {
    for (const char separator : table_separators) {
        const TableRow cells = split_row(line, separator);
        if (const std::size_t numbers = count_numbers(cells);
            numbers >= 3 && (separator != ' ' || 2 * numbers >= cells.size())) {
            return separator;
        }
    }
    return std::nullopt;
}

/// Finds a number such as 1,250 in a table whose other numbers show that its mark may be for thousands.
class DecimalMarks {
public:
    void note(std::string_view cell, const TableLine& line) {
        const std::string_view digits = cell.substr(cell.find_first_of("+-") == 0 ? 1 : 0);
        const std::size_t at = digits.find_first_of(".,");
        if (at == std::string_view::npos) {
            has_hundreds_ = has_hundreds_ || digits.size() == 3;
            integers_ += to_integer(cell) ? 1 : 0;
            return;
        }
        Mark& mark = digits[at] == ',' ? comma_ : point_;
        if (at == 0 || at > 3 || digits[0] == '0' || digits.size() != at + 4 || !to_integer(digits.substr(at + 1))) {
            mark.is_decimal = true;
        } else if (mark.doubtful.empty()) {
            mark.doubtful = cell;
            mark.line = line;
        }
    }

    std::size_t integers() const { return integers_; }

    void check() const {
        const auto refuse_if = [](const Mark& mark, bool contradicted) {
            if (!mark.is_decimal && !mark.doubtful.empty() && contradicted) {
                mark.line.fail(fmt::format("{} may have a thousands separator; save all numbers without one, and with "
                                           "the same decimal mark",
                                           quote(mark.doubtful)));
            }
        };
        refuse_if(comma_, point_.is_decimal || !point_.doubtful.empty() || has_hundreds_);
        refuse_if(point_, comma_.is_decimal);
    }

private:
    struct Mark {
        bool is_decimal = false;
        std::string_view doubtful{};
        TableLine line{};
    };

    Mark point_, comma_;
    bool has_hundreds_ = false;
    std::size_t integers_ = 0;
};

class PointTableReader {
public:
    explicit PointTableReader(std::string_view bytes) : bytes_(bytes), text_(bytes) {}

    PointFile read() && {
        const TableLine first = find_first_row();
        choose_columns(split_row(first.text, separator_).size());
        std::ranges::for_each(preamble_, [&](const TableLine& line) { check_is_not_a_row(line); });
        const bool may_be_pandas = !heading_ && split_row(first.text, separator_) == TableRow{"0", "1", "2"};
        for (std::optional<TableLine> line = first; line; line = next_line()) {
            if (!is_comment(line->text) && !(heading_ && line->text == heading_->line.text)) {
                read_row(*line);
            }
        }
        marks_.check();
        if (may_be_pandas) {
            if (marks_.integers() > 3 || file_.points.size() == 1) {
                first.fail(
                    "0, 1, 2 may be a point, or the heading that pandas writes; if it is a heading, change it to "
                    "x, y, z, and if it is a point, put that heading above it");
            }
            file_.points.erase(file_.points.begin()); // All other numbers have decimals, so it was written as text.
        }
        return std::move(file_);
    }

private:
    std::optional<TableLine> next_line() {
        if (!text_.next_line()) {
            return std::nullopt;
        }
        const std::string_view text = text_.words();
        const std::size_t start = text.data() - bytes_.data();
        const std::size_t indent_start = bytes_.substr(0, start).find_last_not_of(" \t") + 1;
        return TableLine{text, bytes_.substr(indent_start, start + text.size() - indent_start), text_.line_number()};
    }

    /// Titles, comments, headings, units and a count may come before it.
    TableLine find_first_row() {
        while (const std::optional<TableLine> line = next_line()) {
            const bool commented = is_comment(line->text);
            if (std::optional<TableHeading> heading = heading_in(*line, candidates_.empty())) {
                candidates_.push_back(std::move(*heading));
            } else if (const std::optional<char> separator = commented ? std::nullopt : separator_of_row(line->text)) {
                separator_ = *separator;
                return *line;
            } else {
                (commented ? comments_ : preamble_).push_back(*line);
            }
        }
        fail_without_rows();
    }

    [[noreturn]] void fail_without_rows() {
        constexpr const char* problem = "no row has three numbers; a point needs x, y and z in columns of their own, "
                                        "with no thousands separators or units, and any minus sign in front";
        heading_ = choose_heading(candidates_, 0);
        if (preamble_.empty() || (heading_ && preamble_.back().number < heading_->line.number)) {
            throw InputError("", problem);
        }
        const TableLine& last = preamble_.back();
        if (heading_) { // Name the cell at fault.
            columns_ = heading_->columns;
            point_in(split_row(last.text, heading_->separator), last);
        }
        last.fail(fmt::format("found {}, and {}", quote(last.text), problem));
    }

    void choose_columns(std::size_t width) {
        heading_ = choose_heading(candidates_, width);
        if (heading_) {
            columns_ = heading_->columns;
            width_ = heading_->cells.size();
        }
        for (const std::vector<TableLine>* lines : {&preamble_, &comments_}) {
            for (const TableLine& line : *lines) {
                if (!heading_) {
                    check_partial_heading(line, separator_);
                } else if (line.number == heading_->line.number + 1) {
                    check_row_of_units(line, *heading_);
                }
            }
        }
    }

    /// A damaged first row must not pass for a title.
    void check_is_not_a_row(const TableLine& line) const {
        const TableRow cells = split_row(line.text, separator_);
        const std::size_t numbers = count_numbers(cells), empty = std::ranges::count(cells, "");
        const bool is_count = to_integer(line.text).has_value();
        const bool below_heading = heading_ && !is_comment(heading_->line.text) && line.number > heading_->line.number;
        const bool looks_like_row =
            numbers >= 2 ? 2 * numbers >= cells.size() : numbers == 1 && empty + 1 == cells.size();
        const bool has_error = cells.size() >= 3 && std::ranges::any_of(cells, is_spreadsheet_error);
        const bool above_heading = heading_ && line.number < heading_->line.number;
        if (!is_count && !above_heading && (has_error || (below_heading ? numbers > 0 : looks_like_row))) {
            point_in(cells, line);
            line.fail("the line is neither a heading nor a row like those below; correct it, or remove it");
        }
    }

    void read_row(const TableLine& line) {
        TableRow cells = split_row(separator_ == '\t' && heading_ ? line.indented : line.text, separator_);
        if (cells.size() > width_ && line.indented.starts_with('\t')) { // The tabs only indent it.
            cells = split_row(line.text, separator_);
        }
        if (cells.empty()) {
            return;
        }
        if (!heading_ && cells.size() > 3) {
            line.fail(fmt::format("there are {} columns, and no heading says which are the coordinates; put a line "
                                  "such as \"x,y,z,intensity\" or \"id,x,y,z\" above them",
                                  cells.size()));
        }
        if (cells.size() > width_) {
            line.fail(fmt::format("the row has {} columns and the headings {}; give each column a heading{}",
                                  cells.size(), width_,
                                  separator_ == ',' ? " or, if commas are decimal marks too, separate the columns "
                                                      "with semicolons"
                                                    : ""));
        }
        // Between blanks, an empty cell or a heading of two words would move the columns that follow it.
        const bool may_shift =
            heading_ && (separator_ == ' ' || heading_->separator == ' ') && std::ranges::max(columns_) > 2;
        if (may_shift && cells.size() < width_) {
            line.fail(fmt::format("the row has {} columns and the headings {}; give each column a heading of one word "
                                  "and a value, or separate them with commas",
                                  cells.size(), width_));
        }
        file_.points.push_back(point_in(cells, line));
        std::ranges::for_each(columns_, [&](std::size_t column) { marks_.note(cells[column], line); });
    }

    Vec3 point_in(const TableRow& cells, const TableLine& line) const {
        Vec3 point;
        for (int axis = 0; axis < 3; ++axis) {
            const std::string_view cell = columns_[axis] < cells.size() ? cells[columns_[axis]] : "";
            const std::optional<double> value = number_in_cell(cell);
            if (!value || !std::isfinite(*value)) {
                line.fail(fmt::format("{} should be a number in column {}; found {}; correct the row, or remove it",
                                      "xyz"[axis], columns_[axis] + 1, cell.empty() ? "nothing" : quote(cell)));
            }
            point[axis] = *value;
        }
        return point;
    }

    std::string_view bytes_;
    TextReader text_;
    // The lines before the first row: those that name all three axes, other comments, and the rest.
    std::vector<TableHeading> candidates_;
    std::vector<TableLine> comments_, preamble_;
    std::optional<TableHeading> heading_;
    char separator_ = 0;
    std::array<std::size_t, 3> columns_{0, 1, 2};
    std::size_t width_ = 3;
    DecimalMarks marks_;
    PointFile file_;
};

} // namespace

PointFile parse_point_table(std::string_view bytes) {
    // Word processors and spreadsheets write the minus sign U+2212, the en dash and the no-break space.
    std::string text(bytes);
    boost::replace_all(text, "\u2212", "-");
    boost::replace_all(text, "\u2013", "-");
    boost::replace_all(text, "\u00a0", " ");
    boost::replace_all(text, "\u00b5", "u"); // The micro sign, and the Greek letter.
    boost::replace_all(text, "\u03bc", "u");
    return PointTableReader(text).read();
}

} // namespace pl
