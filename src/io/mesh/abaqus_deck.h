// The syntax of an Abaqus input file: keyword lines, each with the data lines that follow it.
#pragma once

#include "io/mesh/abaqus_keywords.h"
#include "io/mesh/expansion_limit.h"
#include "io/mesh/file_source.h"

#include <map>
#include <string_view>

namespace pl {

struct DeckLine {
    std::string_view text;
    const std::string* file = nullptr;
    std::size_t number = 0;
    bool lacks_line_break = false; ///< Whether its file stops in it.
    bool is_included = false;      ///< Whether its file is not the main one.

    /// What lies between the commas, without blanks at its ends. Empty fields at the end of the line are left out.
    std::vector<std::string_view> fields() const;

    /// "line 7", or "line 7 of parts.inp" in an included file.
    std::string place() const;

    [[noreturn]] void fail(const std::string& problem) const;
};

/// A keyword line, with the data lines that follow it.
struct Card {
    DeckLine head;
    std::string keyword{}; ///< In full, in lower case and without blanks, as are the names of the mesh's parameters.
    std::string title{};   ///< The keyword, for messages.
    KeywordKind kind = KeywordKind::unknown;
    bool is_shortened = false;
    std::map<std::string, std::string> parameters{};
    std::vector<DeckLine> data{};
    std::size_t bytes = 0; ///< Of all its lines.

    bool has(const std::string& parameter) const { return parameters.contains(parameter); }
    /// Empty if it is not there.
    std::string value(const std::string& parameter) const;
    std::string required(const std::string& parameter) const;
};

/// A file's cards, with those that it includes in their places. They point into the deck.
class Deck {
public:
    Deck(const std::filesystem::path& file, const FileSource& source, ExpansionLimit& expansion);
    Deck(const Deck&) = delete;
    Deck& operator=(const Deck&) = delete;

    const std::vector<Card>& cards() const { return cards_; }

private:
    void read(const std::filesystem::path& file, int depth);
    void add_data(const DeckLine& line);
    void include(const DeckLine& line, std::string name, int depth);

    const FileSource* source_;
    ExpansionLimit* expansion_;
    std::filesystem::path folder_;
    int includes_ = 0;
    std::map<std::string, std::string> files_;
    std::vector<Card> cards_;
};

/// A name without its quotation marks.
std::string unquoted(std::string_view name);

/// A field as a node's or an element's number. Throws InputError.
std::int64_t label_in(std::string_view field);

/// Three fields from `first` on. Those that are empty or missing are zero. Throws InputError.
Vec3 vector_in(std::span<const std::string_view> fields, std::size_t first);

} // namespace pl
