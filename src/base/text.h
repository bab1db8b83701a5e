// Small helpers for reading what users typed and for telling them what is wrong with it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pl {

/// ASCII letters in lower case; other bytes unchanged.
std::string lower_case(std::string_view text);

/// Empty unless all of `word` is a number. An exponent may start with Fortran's D.
std::optional<double> to_real(std::string_view word);
std::optional<std::int64_t> to_integer(std::string_view word);

/// `text` in quotes, cut short and with control characters hidden, fit for a one-line message.
std::string quote(std::string_view text);

/// How to fix an unknown `word`: "did you mean X?" if a choice is close to it, else the list of choices.
std::string suggest(std::string_view word, std::span<const std::string> choices);

/// A size such as "1.5 GB".
std::string format_bytes(double bytes);

/// To six digits.
std::string format_number(double number);

/// "[1, 2.5, 3]"
std::string format_point(double x, double y, double z);
template <class Point>
std::string format_point(const Point& point) {
    return format_point(point.x, point.y, point.z);
}

} // namespace pl
