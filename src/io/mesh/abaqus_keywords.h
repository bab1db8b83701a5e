// The names of Abaqus's keywords and parameters, which may be shortened. Here all are in lower case and without blanks.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pl {

enum class KeywordKind : std::uint8_t {
    mesh,      ///< It is read.
    generator, ///< It makes or moves nodes or elements by rule, and is refused.
    output,    ///< It cannot change a result: a title, or a request for output.
    material,
    constraint,
    contact,
    load,
    step,
    unknown,
};

struct Keyword {
    std::string name;
    std::string title; ///< As the manual spells it: "*SOLID SECTION".
    KeywordKind kind = KeywordKind::unknown;
};

/// `word` in lower case and without blanks.
std::string without_case_or_blanks(std::string_view word);

/// The keyword that `typed` is, or is short for. Null if it is unknown or ambiguous.
const Keyword* find_keyword(std::string_view typed);

/// The keyword of the mesh that `typed` seems to be a mistake for, or null.
const Keyword* mistyped_keyword(std::string_view typed);

/// Empty for a keyword whose parameters are not read.
std::span<const std::string> parameters_of(const std::string& keyword);

/// The one of `names` that `typed` is, or is the start of. Null if there is none, or more than one.
const std::string* find_name(std::string_view typed, std::span<const std::string> names);

/// Whether one letter added, removed or changed, or two neighbours swapped, turns `a` into `b`.
bool differ_by_a_typo(std::string_view a, std::string_view b);

} // namespace pl
