#pragma once

#include "pliant/math.h"

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace pl {

/// A value in a JSON tree, which knows its path. Asking it for what it is not throws an InputError that names the path.
class Value {
public:
    Value(const nlohmann::json& json, std::string path) : json_(&json), path_(std::move(path)) {}

    const std::string& path() const { return path_; }
    bool is_object() const;
    bool is_number() const;
    bool is_list() const;
    bool is_list_of_lists() const;

    double number() const;
    /// 4.0 and 1e3 count as whole.
    int integer() const;
    std::uint64_t natural() const;
    bool boolean() const;
    std::string text() const;
    Vec3 vector() const;
    /// Which of `choices` the text is. Letter case does not matter, and a space or a hyphen stands for an underscore.
    std::string choice(const std::vector<std::string>& choices, const char* kind) const;

    /// A list's items. In their paths, those with a "name" go by it.
    std::vector<Value> items() const;
    std::vector<std::pair<std::string, Value>> members() const;
    /// Those of the member `key`, or none if there is no such member.
    std::vector<Value> items(const std::string& key) const;
    std::vector<std::pair<std::string, Value>> members(const std::string& key) const;
    /// A list of exactly `count` numbers. `form` describes it for a message.
    std::vector<double> numbers(std::size_t count, const char* form) const;

    /// Requires an object with no other keys than these.
    void allow(const std::vector<std::string>& keys) const;
    Value at(const std::string& key) const;
    std::optional<Value> find(const std::string& key) const;

    [[noreturn]] void fail(const std::string& problem) const;

private:
    void expect(bool holds, const char* what) const;

    const nlohmann::json* json_;
    std::string path_;
};

} // namespace pl
