#pragma once

#include "io/mesh/text_reader.h"
#include "pliant/field/type.h"
#include "pliant/math.h"

#include <bit>

namespace pl {

/// Reads a file whose headings are text, and whose numbers are either text or binary. Binary numbers start on the next
/// line. The type matters only to them: text keeps all its digits, whatever type the file declares.
class NumberReader : public TextReader {
public:
    explicit NumberReader(std::string_view bytes, char comment = 0) : TextReader(bytes, comment), bytes_(bytes) {}

    void set_binary(std::endian order) { order_ = order; }
    bool binary() const { return order_.has_value(); }

    double next_real(const char* what, Scalar type = Scalar::f64);
    std::int64_t next_integer(const char* what, Scalar type = Scalar::i32);
    std::int64_t next_count(Scalar type = Scalar::i32);
    Vec3 next_point(Scalar type = Scalar::f64);
    void skip(std::int64_t count, Scalar type);

    /// A count within a heading, and so in text.
    std::int64_t count_in_heading();

private:
    std::int64_t checked_count(std::int64_t count) const;

    std::string_view bytes_;
    std::optional<std::endian> order_;
};

/// Nothing, unless `value` is a whole number that a double holds exactly.
std::optional<std::int64_t> whole(double value);

} // namespace pl
