// VTK's legacy format, up to version 5.1, as text or binary. Binary data have no end mark, so every array is read
// through, wanted or not.
#include "base/text.h"
#include "io/mesh/number_reader.h"
#include "io/mesh/volume_formats.h"
#include "io/mesh/vtk_grid.h"

#include <fmt/core.h>

#include <map>
#include <utility>

namespace pl {
namespace {

class VtkReader {
public:
    explicit VtkReader(std::string_view bytes) : in_(bytes) {}

    Mesh read() && {
        read_header();
        for (std::string_view word = in_.word_anywhere(); !word.empty(); word = in_.word_anywhere()) {
            if (word.starts_with('#')) {
                in_.words();
            } else {
                read_section(lower_case(word));
            }
        }
        return grid_.to_mesh();
    }

private:
    /// A title of any words, or of none, comes before the line that says ASCII or BINARY.
    void read_header() {
        for (std::string last; in_.next_line(); last = lower_case(in_.word())) {
            if ((last != "ascii" && last != "binary") || !take("dataset")) {
                continue;
            }
            if (const std::string_view kind = in_.word(); !is_keyword(kind, "unstructured_grid")) {
                in_.fail(fmt::format("a {} has no tetrahedra; mesh the volume, and save it as an unstructured grid",
                                     quote(kind)));
            }
            if (last == "binary") {
                in_.set_binary(std::endian::big);
            }
            return;
        }
        throw InputError("", "there is no ASCII or BINARY with a DATASET after it; export it as a legacy VTK file");
    }

    /// Takes the next word only if it is `keyword`.
    bool take(std::string_view keyword) {
        NumberReader ahead = in_;
        const bool found = is_keyword(ahead.word_anywhere(), keyword);
        in_ = found ? ahead : in_;
        return found;
    }

    void read_section(const std::string& keyword) {
        if ((keyword == "points" && !grid_.points.empty()) || (keyword == "cells" && !grid_.ends.empty())) {
            in_.fail(fmt::format("there is a second list of {}; save one grid in each file", keyword));
        }
        if (keyword == "points") {
            const std::int64_t count = in_.count_in_heading();
            grid_.points = read_array(3 * count, in_.word());
        } else if (keyword == "cells") {
            read_cells();
        } else if (keyword == "cell_types") {
            grid_.types = read_array(in_.count_in_heading(), "int");
        } else if (keyword == "point_data" || keyword == "cell_data") {
            of_cells_ = keyword == "cell_data";
            items_ = in_.count_in_heading();
        } else if (keyword == "field") {
            read_field();
        } else {
            read_attribute(keyword);
        }
    }

    void read_cells() {
        const std::int64_t count = in_.count_in_heading(), size = in_.count_in_heading();
        if (take("offsets")) {
            grid_.ends = read_array(count, in_.word());
            if (grid_.ends.empty() || grid_.ends.front() != 0 || !take("connectivity")) {
                in_.fail("OFFSETS must start at 0, and CONNECTIVITY must follow them; export the file again");
            }
            grid_.ends.erase(grid_.ends.begin());
            grid_.connectivity = read_array(size, in_.word());
            return;
        }
        for (std::int64_t cell = 0; cell < count; ++cell) {
            for (std::int64_t left = in_.next_count(); left > 0; --left) {
                grid_.connectivity.push_back(in_.next_real("a point number", Scalar::i32));
            }
            grid_.ends.push_back(static_cast<double>(grid_.connectivity.size()));
        }
        if (const std::int64_t found = count + std::ssize(grid_.connectivity); found != size) {
            in_.fail(fmt::format("CELLS promises {} numbers, and holds {}; correct its counts", size, found));
        }
    }

    void read_field() {
        in_.word();
        for (std::int64_t left = in_.count_in_heading(); left > 0; --left) {
            if (const std::string_view name = in_.word_anywhere(); !is_keyword(name, "null_array")) {
                const std::int64_t width = in_.count_in_heading(), count = in_.count_in_heading();
                offer(name, width, read_array(width * count, in_.word()));
            }
        }
    }

    void read_attribute(const std::string& keyword) {
        static const std::map<std::string, std::int64_t> widths{
            {"vectors", 3},    {"normals", 3},      {"tensors", 9},   {"tensors6", 6},
            {"global_ids", 1}, {"pedigree_ids", 1}, {"edge_flags", 1}};
        const std::string_view name = in_.word();
        if (keyword == "scalars") {
            const std::string_view type = in_.word();
            NumberReader ahead = in_;
            const std::int64_t width = ahead.word().empty() ? 1 : in_.count_in_heading();
            if (take("lookup_table")) {
                in_.word();
            }
            offer(name, width, read_array(width * items_, type));
        } else if (keyword == "color_scalars" || keyword == "lookup_table") {
            read_array(in_.count_in_heading() * (keyword == "lookup_table" ? 4 : items_), "unsigned_char");
        } else if (keyword == "texture_coordinates") {
            const std::int64_t width = in_.count_in_heading();
            read_array(width * items_, in_.word());
        } else if (const auto width = widths.find(keyword); width != widths.end()) {
            read_array(width->second * items_, in_.word());
        } else {
            in_.fail(fmt::format("expected a keyword, found {}; correct it, or any count above that is too small",
                                 quote(keyword)));
        }
    }

    void offer(std::string_view name, std::int64_t width, std::vector<double> values) {
        if (of_cells_ && width == 1 && !values.empty() && grid_.choose_groups(name)) {
            grid_.groups = std::move(values);
        }
    }

    std::vector<double> read_array(std::int64_t count, std::string_view type) {
        std::vector<double> values;
        if (is_keyword(type, "string") || is_keyword(type, "utf8_string")) {
            skip_strings(count);
        } else if (is_keyword(type, "bit")) {
            in_.skip(in_.binary() ? (count + 7) / 8 : count, Scalar::u8);
        } else {
            for (const Scalar scalar = scalar_named(type); count > 0; --count) {
                values.push_back(in_.next_real("a number", scalar));
            }
        }
        if (take("metadata")) {
            skip_metadata();
        }
        return values;
    }

    /// A blank line should end the block, but a component with no name is a blank line too. So lines are told by their
    /// form: names and strings have their spaces escaped, and are one word, which no section's heading is.
    void skip_metadata() {
        bool after_key = false;
        skip_lines_while([&](TextReader line) {
            const std::string first = lower_case(line.word());
            const std::string_view second = line.word(), third = line.word();
            const bool is_key = first == "name" && is_keyword(third, "location");
            const bool is_value = std::exchange(after_key, is_key) && first == "data";
            return is_key || is_value || (first == "information" && third.empty()) ||
                   (second.empty() && first != "null_array");
        });
    }

    /// In text, each is a line, which may be blank. In binary, each follows its length, whose top two bits give its
    /// size.
    void skip_strings(std::int64_t count) {
        if (!in_.binary()) {
            const std::size_t last = in_.line_number() + count;
            skip_lines_while([&](const TextReader& next) { return next.line_number() <= last; });
        }
        for (; in_.binary() && count > 0; --count) {
            const std::int64_t first = in_.next_count(Scalar::u8);
            std::int64_t length = first % 64;
            for (int more = (8 >> (first / 64)) - 1; more > 0; --more) {
                length = 256 * length + in_.next_count(Scalar::u8);
            }
            in_.skip(length, Scalar::u8);
        }
    }

    template <class Predicate>
    void skip_lines_while(const Predicate& holds) {
        for (NumberReader next = in_; next.next_line() && holds(next); in_ = next) {
            next.words();
        }
    }

    Scalar scalar_named(std::string_view word) const {
        using enum Scalar;
        static const std::map<std::string, Scalar> names{
            {"char", i8},           {"signed_char", i8},     {"unsigned_char", u8},
            {"short", i16},         {"unsigned_short", u16}, {"int", i32},
            {"unsigned_int", u32},  {"long", i64},           {"unsigned_long", u64},
            {"float", f32},         {"double", f64},         {"vtkidtype", i32},
            {"vtktypeint8", i8},    {"vtktypeuint8", u8},    {"vtktypeint16", i16},
            {"vtktypeuint16", u16}, {"vtktypeint32", i32},   {"vtktypeuint32", u32},
            {"vtktypeint64", i64},  {"vtktypeuint64", u64},  {"vtktypefloat32", f32},
            {"vtktypefloat64", f64}};
        const auto found = names.find(lower_case(word));
        if (found == names.end()) {
            in_.fail(
                fmt::format("an array of type {} cannot be read; leave it out, or save the file as .vtu", quote(word)));
        }
        return found->second;
    }

    NumberReader in_;
    VtkGrid grid_;
    bool of_cells_ = false;  ///< Whose data the arrays now are,
    std::int64_t items_ = 0; ///< and how many of those there are.
};

} // namespace

Mesh parse_vtk(std::string_view bytes) {
    const std::string_view first = TextReader(bytes).word_anywhere();
    const bool is_xml = first.starts_with("<?xml") || first.starts_with("<VTKFile") || first.starts_with("<!--");
    return is_xml ? parse_vtu(bytes) : VtkReader(bytes).read();
}

} // namespace pl
