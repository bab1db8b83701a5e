#include "io/mesh/number_reader.h"

#include "io/mesh/byte_reader.h"
#include "pliant/base/integers.h"

#include <fmt/core.h>

namespace pl {

double NumberReader::next_real(const char* what, Scalar type) {
    if (!order_) {
        return real(word_anywhere(), what);
    }
    ByteReader in(bytes_, rest(), *order_);
    const double value = in.number(type);
    resume_at(in.rest());
    return value;
}

std::int64_t NumberReader::next_integer(const char* what, Scalar type) {
    if (!order_) {
        return integer(word_anywhere(), what);
    }
    const std::optional<std::int64_t> value = whole(next_real(what, type));
    if (!value) {
        fail(fmt::format("{} is out of range; the file is damaged, so export it again", what));
    }
    return *value;
}

std::int64_t NumberReader::next_count(Scalar type) {
    return checked_count(next_integer("a count", type));
}

Vec3 NumberReader::next_point(Scalar type) {
    return {next_real("a coordinate", type), next_real("a coordinate", type), next_real("a coordinate", type)};
}

void NumberReader::skip(std::int64_t count, Scalar type) {
    for (; count > 0; --count) {
        next_real("a number", type);
    }
}

std::int64_t NumberReader::count_in_heading() {
    return checked_count(integer(word_anywhere(), "a count"));
}

/// The bound lets callers multiply two counts.
std::int64_t NumberReader::checked_count(std::int64_t count) const {
    if (count < 0 || count > max_items) {
        fail(fmt::format("a count must be from 0 to {}, not {}; correct it, or export the file again", max_items,
                         count));
    }
    return count;
}

std::optional<std::int64_t> whole(double value) {
    const bool exact = std::abs(value) <= 0x1p53 && value == std::floor(value);
    return exact ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
}

} // namespace pl
