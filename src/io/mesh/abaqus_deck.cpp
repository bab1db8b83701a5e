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

std::string plain(std::string_view word) {
    std::string letters = lower_case(word);
    std::erase_if(letters, [](char c) { return c == ' ' || c == '\t'; });
    return letters;
}

void add_parameters(Card& card, std::span<const std::string_view> fields) {
    for (const std::string_view field : fields) {
        const std::size_t equals = std::min(field.find('='), field.size());
        card.parameters[plain(field.substr(0, equals))] =
            unquoted(trimmed(field.substr(std::min(equals + 1, field.size()))));
    }
}

/// A keyword line that ends in a comma goes on in the next, but people also leave a comma there before data.
bool holds_parameters(std::string_view line) {
    const std::string first = plain(line.substr(0, line.find(',')));
    return !line.starts_with('*') && (line.find('=') != std::string_view::npos || first == "generate" ||
                                      first == "internal" || first == "unsorted");
}

/// `text` has just given `head`.
Card read_card(const DeckLine& head, TextReader& text) {
    const std::vector<std::string_view> fields = head.fields();
    Card card{.head = head, .keyword = plain(fields[0].substr(1)), .bytes = head.text.size()};
    add_parameters(card, std::span(fields).subspan(1));
    TextReader ahead = text;
    for (DeckLine line = head; line.text.ends_with(',') && ahead.next_line(); text = ahead) {
        line.text = ahead.words();
        if (!holds_parameters(line.text)) {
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

void DeckLine::fail(const std::string& problem) const {
    throw InputError(fmt::format("line {}", number), problem, *file);
}

std::string Card::value(const std::string& parameter) const {
    return has(parameter) ? parameters.at(parameter) : "";
}

std::string Card::required(const std::string& parameter) const {
    std::string found = value(parameter);
    if (found.empty() || found.size() > longest_value) {
        head.fail(fmt::format("*{} needs {}= and a value of up to {} letters; correct it", keyword, parameter,
                              longest_value));
    }
    return found;
}

Deck::Deck(const fs::path& file, const FileSource& source, Allowance& allowance)
    : source_(&source), allowance_(&allowance), folder_(file.parent_path()) {
    read(file, 0);
}

void Deck::read(const fs::path& file, int depth) {
    const auto [entry, fresh] = files_.try_emplace(file.string());
    auto& [name, bytes] = *entry;
    if (fresh) {
        bytes = source_->read(file);
        allowance_->earn(bytes.size());
    }
    allowance_->spend(bytes.size());
    for (TextReader text(bytes); text.next_line();) {
        const bool is_unended = text.rest().empty() && bytes.back() != '\n' && bytes.back() != '\r';
        const DeckLine line{text.words(), &name, text.line_number(), is_unended};
        if (line.text.starts_with("**") || line.text.find_first_not_of(", \t\f\v") == std::string_view::npos) {
            continue;
        }
        if (!line.text.starts_with('*')) {
            if (!cards_.empty()) { // Else it is a title.
                cards_.back().data.push_back(line);
                cards_.back().bytes += line.text.size();
            }
            continue;
        }
        const Card card = read_card(line, text);
        if (card.keyword != "include") {
            cards_.push_back(card);
        }
        if (card.keyword == "include" || ((card.keyword == "node" || card.keyword == "element") && card.has("input"))) {
            include(line, card.required("input"), depth + 1);
        }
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
            blame(line, [&] { read(file, depth); });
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
