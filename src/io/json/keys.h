// Every key of a scene file, once. The parser takes from here what it allows, and the JSON Schema is made from it.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace pl {

struct KeyInfo {
    std::string name;
    /// A section's name or one of the schema's own kinds; `[kind]` for a list, `{kind}` for an object of any names,
    /// `one|other`, or "word" for one of `words`.
    std::string kind;
    std::string about;
    bool required = false;
    std::vector<std::string> words{};
};

/// The kinds of object. Those named `family.member` are told apart by their first key that is a single word.
const std::map<std::string, std::vector<KeyInfo>>& sections();

std::vector<std::string> keys_of(const std::string& section);
const std::vector<std::string>& words_of(const std::string& section, const std::string& key);

} // namespace pl
