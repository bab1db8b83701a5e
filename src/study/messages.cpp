#include "study/messages.h"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <set>

namespace pl::study {
namespace {

/// Digits in a quoted name, or in a path such as loads.0, are no number.
std::string without_numbers(std::string_view message) {
    std::string words;
    bool quoted = false;
    for (const char* at = message.begin(); at != message.end();) {
        double number = 0;
        const bool word_starts = at == message.begin() || at[-1] == ' ' || at[-1] == '[' || at[-1] == '(';
        const char* end = !quoted && word_starts ? std::from_chars(at, message.end(), number).ptr : at;
        quoted = quoted != (*at == '"');
        words += end == at ? *at : '#';
        at = end == at ? at + 1 : end;
    }
    return words;
}

template <class MessagesOf>
std::vector<MessageKind> kinds_of(std::span<const Record> records, const MessagesOf& messages_of) {
    std::vector<MessageKind> kinds;
    std::map<std::string, std::size_t> places;
    for (std::size_t run = 0; run < records.size(); ++run) {
        std::set<std::size_t> counted;
        for (const std::string& message : messages_of(records[run])) {
            const auto [place, is_new] = places.emplace(without_numbers(message), kinds.size());
            if (is_new) {
                kinds.push_back({message, run});
            }
            kinds[place->second].runs += counted.insert(place->second).second ? 1 : 0;
        }
    }
    return kinds;
}

} // namespace

std::vector<MessageKind> kinds_of_failures(std::span<const Record> records) {
    return kinds_of(records, [](const Record& record) { return std::span(&record.cause, record.failed ? 1 : 0); });
}

std::vector<std::string> counted_warnings(std::span<const Record> records, std::vector<std::string> others) {
    std::set<std::string> given;
    std::vector<std::string> lines;
    for (const auto& [text, first, runs] :
         kinds_of(records, [](const Record& record) { return std::span(record.warnings); })) {
        given.insert(without_numbers(text));
        lines.push_back(fmt::format("in {} of {} runs, such as run {}: {}", runs, records.size(), first, text));
    }
    std::erase_if(others, [&](const std::string& other) { return given.contains(without_numbers(other)); });
    lines.insert(lines.begin(), others.begin(), others.end());
    return lines;
}

} // namespace pl::study
