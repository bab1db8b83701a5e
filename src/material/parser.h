#pragma once

#include "material/graph.h"

#include <set>
#include <string>
#include <string_view>

namespace pl {

using Names = std::map<std::string, Graph::Node, std::less<>>;

/// J, I1, I2, C11 to C33, and E11 to E33.
Names names_of_strains(Graph& graph);

/// Whether a formula could use it for a parameter.
bool is_name(std::string_view text);

/// Each run of letters and digits in a formula.
std::set<std::string> words_of(const std::string& text);

/// Throws InputError, with no place, but with the column of the mistake.
Graph::Node parse_formula(std::string_view text, const Names& names, Graph& graph);

} // namespace pl
