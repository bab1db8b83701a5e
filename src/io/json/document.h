// JSON text to a tree, and changes to the tree from the command line.
#pragma once

#include <nlohmann/json.hpp>

#include <string_view>

namespace pl {

constexpr std::size_t max_json_depth = 64;

/// Allows comments and a byte-order mark. Throws InputError for bad syntax, a repeated key or too deep a nesting.
nlohmann::json parse_json(std::string_view text);

/// Applies `PATH=JSON`. A path is keys joined by dots; in a list, an item's name or index. Missing keys are added.
/// A bare word stands for a string, since shells take the quotes away.
void apply_override(nlohmann::json& root, const std::string& assignment);

/// What a path names, as for that. If it is missing, it is added as null. Errors are blamed on `place`.
nlohmann::json& value_at(nlohmann::json& root, std::string_view path, const std::string& place);

} // namespace pl
