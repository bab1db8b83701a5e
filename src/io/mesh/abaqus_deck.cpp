#include "io/mesh/abaqus_deck.h"

#include "base/text.h"
#include "io/mesh/text_reader.h"
#include "pliant/base/integers.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

namespace fs = std::filesystem;

constexpr int max_depth = 16, max_includes = 1000;
constexpr std::size_t longest_value = 255; // An instance's name is copied into that of each of its sets.

/// Moves to the next line that is not a comment, and returns it without any comment at its end. Empty if there is none.
std::string_view next_deck_line(TextReader& text) {
    while (text.next_line()) {
        std::string_view line = text.words();
        bool quoted = false;
        for (std::size_t at = 0; at + 1 < line.size(); ++at) {
            quoted = quoted != (line[at] == '"');
            if (!quoted && line[at] == '*' && line[at + 1] == '*') {
                line = trimmed(line.substr(0, at));
            }
        }
        if (!line.empty()) {
            return line;
        }
    }
    return {};
}

void add_parameters(Card& card, std::span<const std::string_view> fields) {
    for (const std::string_view field : fields) {
        const std::size_t equals = std::min(field.find('='), field.size());
        const std::string typed = without_case_or_blanks(field.substr(0, equals));
        const std::string_view value = trimmed(field.substr(std::min(equals + 1, field.size())));
        const std::string* name = find_name(typed, parameters_of(card.keyword));
        if (name != nullptr && *name != "input" && !value.starts_with('"') &&
            value.find('=') != std::string_view::npos) {
            card.head.fail(fmt::format("found {}; put a comma between parameters", quote(field)));
        }
        if (!typed.empty()) {
            card.parameters[name != nullptr ? *name : typed] = unquoted(value);
        }
    }
}

/// A keyword line that ends in a comma continues in the next, but people also leave a comma there before data.
bool holds_parameters(const Card& card, std::string_view line) {
    const std::string first = without_case_or_blanks(line.substr(0, line.find(',')));
    const std::string* name = first.size() >= 3 ? find_name(first, parameters_of(card.keyword)) : nullptr;
    const bool is_flag = name != nullptr && (*name == "generate" || *name == "internal" || *name == "unsorted");
    return !line.starts_with('*') && (is_flag || line.find('=') != std::string_view::npos);
}

/// `text` has just given `head`.
Card read_card(const DeckLine& head, TextReader& text) {
    const std::vector<std::string_view> fields = head.fields();
    Card card{.head = head, .keyword = without_case_or_blanks(fields[0].substr(1)), .bytes = head.text.size()};
    if (const Keyword* known = find_keyword(card.keyword)) {
        card.is_shortened = card.keyword != known->name;
        card.keyword = known->name;
        card.title = known->title;
        card.kind = known->kind;
    } else {
        card.title = quote(fields[0]);
    }
    add_parameters(card, std::span(fields).subspan(1));
    TextReader ahead = text;
    for (DeckLine line = head; line.text.ends_with(','); text = ahead) {
        line.text = next_deck_line(ahead);
        if (!holds_parameters(card, line.text)) {
            break;
        }
        add_parameters(card, line.fields());
        card.bytes += line.text.size();
    }
    return card;
}

} // namespace

std::vector<std::string_view> DeckLine::fields() const {
    return fields_of(text, ',');
}

std::string DeckLine::place() const {
    return is_included ? fmt::format("line {} of {}", number, fs::path(*file).filename().string())
                       : fmt::format("line {}", number);
}

void DeckLine::fail(const std::string& problem) const {
    throw InputError(fmt::format("line {}", number), problem, *file);
}

std::string Card::value(const std::string& parameter) const {
    return has(parameter) ? parameters.at(parameter) : "";
}

std::string Card::required(const std::string& parameter) const {
    std::string found = value(parameter);
    if (found.empty() || found.size() > longest_value) {
        head.fail(
            fmt::format("{} needs {}= and a value of up to {} letters; correct it", title, parameter, longest_value));
    }
    return found;
}

Deck::Deck(const fs::path& file, const FileSource& source, ExpansionLimit& expansion)
    : source_(&source), expansion_(&expansion), folder_(file.parent_path()) {
    read(file, 0);
}

void Deck::read(const fs::path& file, int depth) {
    const auto [entry, fresh] = files_.try_emplace(file.string());
    auto& [name, bytes] = *entry;
    if (fresh) {
        bytes = source_->read(file);
        expansion_->raise_for(bytes.size());
    }
    expansion_->count(bytes.size());
    TextReader text(bytes);
    for (std::string_view words = next_deck_line(text); !words.empty(); words = next_deck_line(text)) {
        const bool lacks_line_break = text.rest().empty() && bytes.back() != '\n' && bytes.back() != '\r';
        const DeckLine line{words, &name, text.line_number(), lacks_line_break, depth > 0};
        if (!words.starts_with('*')) {
            add_data(line);
            continue;
        }
        const Card card = read_card(line, text);
        if (card.keyword != "include") {
            cards_.push_back(card);
        }
        if (card.keyword == "include" || (card.kind == KeywordKind::mesh && card.has("input"))) {
            include(line, card.required("input"), depth + 1);
        }
    }
}

void Deck::add_data(const DeckLine& line) {
    if (cards_.empty()) { // It is a title.
        return;
    }
    // A line of empty fields is a zero translation for an instance, and the whole model for a surface.
    Card& card = cards_.back();
    const bool is_empty = line.text.find_first_not_of(", \t\f\v") == std::string_view::npos;
    if (!is_empty || (card.data.empty() && (card.keyword == "instance" || card.keyword == "surface"))) {
        card.data.push_back(line);
        card.bytes += line.text.size();
    }
}

void Deck::include(const DeckLine& line, std::string name, int depth) {
    if (depth > max_depth || ++includes_ > max_includes) {
        line.fail(fmt::format("files are included more than {} deep or {} times; see that none includes itself",
                              max_depth, max_includes));
    }
    std::ranges::replace(name, '\\', '/');
    // Solvers look from the folder that they run in, which is the main file's; people also expect the including file's.
    for (const fs::path& folder : {folder_, fs::path(*line.file).parent_path()}) {
        if (const fs::path file = (folder / name).lexically_normal(); source_->has(file)) {
            with_position(line, [&] { read(file, depth); });
            return;
        }
    }
    line.fail(fmt::format("there is no file {} to include; put it beside this one, or correct the name", quote(name)));
}

std::string unquoted(std::string_view name) {
    std::string bare(name);
    std::erase(bare, '"');
    return bare;
}

std::int64_t label_in(std::string_view field) {
    const std::int64_t number = to_integer(field).value_or(-1);
    if (number < 0 || number > max_items) {
        throw InputError("", fmt::format("expected a whole number from 0 to {}, found {}; put commas between numbers",
                                         max_items, quote(field)));
    }
    return number;
}

Vec3 vector_in(std::span<const std::string_view> fields, std::size_t first) {
    Vec3 vector;
    for (int axis = 0; axis < 3 && first + axis < fields.size(); ++axis) {
        const std::string_view field = fields[first + axis];
        vector[axis] = field.empty() ? 0 : to_real(field).value_or(NAN);
        if (!std::isfinite(vector[axis])) {
            throw InputError("", fmt::format("expected a finite number, found {}; correct it", quote(field)));
        }
    }
    return vector;
}

} // namespace pl
