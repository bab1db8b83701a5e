// Wavefront OBJ. Only vertices and faces matter; groups, normals, textures and lines are skipped.
#include "base/text.h"
#include "io/mesh/surface_formats.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>

#include <cctype>

namespace pl {
namespace {

bool starts_like_number(std::string_view word) {
    return word.find_first_of("0123456789+-.") == 0;
}

class ObjReader {
public:
    explicit ObjReader(std::string_view bytes) : text_(bytes, '#') {}

    Mesh read() && {
        for (bool after_geometry = false; text_.next_line();) {
            const std::string keyword = lower_case(next_argument());
            if (after_geometry && starts_like_number(keyword)) {
                text_.fail("the line starts with a number; if it continues the line above, end that with a backslash");
            }
            after_geometry = read_statement(keyword);
        }
        if (highest_ > std::ssize(polygons_.vertices)) {
            fail_at_line(line_of_highest_, fmt::format("a face uses vertex {}, but the file has only {}", highest_,
                                                       polygons_.vertices.size()));
        }
        return polygons_.to_mesh();
    }

private:
    /// Returns false for one that is skipped.
    bool read_statement(const std::string& keyword) {
        if (keyword == "v") {
            read_vertex();
            return true;
        }
        if (keyword == "f" || keyword == "fo") {
            read_face();
            return true;
        }
        if (keyword == "surf" || keyword == "bsp" || keyword == "bzp" || keyword == "cdp") {
            text_.fail("a free-form surface cannot be read; export the model as polygons");
        }
        if (keyword == "call" && lower_case(text_.word()).ends_with(".obj")) {
            text_.fail("\"call\" includes another file, which is not read; export the model as one file");
        }
        if (keyword.size() > 1 && keyword.find_first_of("vf") == 0 &&
            std::isalnum(static_cast<unsigned char>(keyword[1])) == 0) {
            text_.fail(fmt::format("found {}; put plain spaces between a keyword and its numbers", quote(keyword)));
        }
        return false;
    }

    /// Empty at the end of the statement. A backslash at the end of a line continues it in the next.
    std::string_view next_argument() {
        for (;;) {
            std::string_view word = text_.word();
            if (!word.ends_with('\\') || !TextReader(text_).word().empty()) {
                return word;
            }
            word.remove_suffix(1);
            // The backslash may be followed by a blank line, which ends the statement.
            if (const std::string_view next = TextReader(text_).word_anywhere();
                starts_like_number(next) || next == "\\") {
                text_.next_line();
            }
            if (!word.empty()) {
                return word;
            }
        }
    }

    void read_vertex() {
        Vec3& vertex = polygons_.vertices.emplace_back();
        for (int axis = 0; axis < 3; ++axis) {
            vertex[axis] = text_.finite(next_argument(), "a coordinate");
        }
        while (!next_argument().empty()) { // A weight or a colour.
        }
    }

    void read_face() {
        for (std::string_view corner = next_argument(); !corner.empty(); corner = next_argument()) {
            const std::int64_t given = text_.integer(corner.substr(0, corner.find('/')), "a vertex number");
            const std::int64_t number = given < 0 ? std::ssize(polygons_.vertices) + 1 + given : given;
            if (number < 1) {
                text_.fail(fmt::format("there is no vertex {}; they are numbered from 1, or back from -1", given));
            }
            if (number > highest_) {
                highest_ = number;
                line_of_highest_ = text_.line_number();
            }
            polygons_.corners.push_back(static_cast<std::uint32_t>(number - 1));
        }
        if (const std::string problem = polygons_.close(); !problem.empty()) {
            text_.fail(problem);
        }
    }

    TextReader text_;
    Polygons polygons_;
    std::int64_t highest_ = 0; ///< The greatest vertex number in any face, which may come before its vertex.
    std::size_t line_of_highest_ = 0;
};

} // namespace

Mesh parse_obj(std::string_view bytes) {
    return ObjReader(bytes).read();
}

} // namespace pl
