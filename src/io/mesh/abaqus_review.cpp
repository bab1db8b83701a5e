#include "io/mesh/abaqus_review.h"

#include "base/text.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

/// Whether `card`'s data look like more lines of `listing`, the keyword of the mesh before it.
bool seems_to_continue(const Card& card, const Card& listing) {
    const auto has_value = [](const auto& parameter) { return !parameter.second.empty(); };
    if (card.data.empty() || std::ranges::any_of(card.parameters, has_value)) {
        return false;
    }
    const std::vector<std::string_view> fields = card.data.front().fields();
    if (listing.keyword == "surface" && fields.size() == 2 && fields[1].size() == 2) {
        return lower_case(fields[1]).starts_with('s');
    }
    return std::ranges::all_of(fields, [](std::string_view field) { return field.empty() || to_real(field); });
}

/// Whether `card`'s first data line is a number and as many different nodes as the tetrahedra of `listing` have.
bool continues_elements(const Card& card, const Card& listing) {
    if (!without_case_or_blanks(listing.value("type")).starts_with("c3d") || listing.data.empty() ||
        card.data.empty()) {
        return false;
    }
    const auto count_nodes = [](const Card& own) -> std::size_t {
        std::vector<std::string_view> fields = own.data.front().fields();
        std::erase(fields, "");
        const bool are_labels =
            std::ranges::all_of(fields, [](std::string_view field) { return to_integer(field) > 0; });
        return are_labels && !fields.empty() ? std::set(fields.begin() + 1, fields.end()).size() : 0;
    };
    return count_nodes(card) >= 4 && count_nodes(card) == count_nodes(listing);
}

/// A comment with one star may also spell the start of a keyword, but it has a blank after the star.
bool may_be_comment(const Card& card) {
    const bool is_spaced = card.head.text.find_first_of(" \t") == 1;
    return card.kind == KeywordKind::unknown || card.kind == KeywordKind::output || (card.is_shortened && is_spaced);
}

void refuse_mistyped(const Card& card) {
    const Keyword* meant = mistyped_keyword(card.keyword);
    if (meant == nullptr && without_case_or_blanks(card.value("type")).starts_with("c3d")) {
        meant = find_keyword("element");
    }
    if (meant != nullptr) {
        card.head.fail(fmt::format("there is no keyword {}; write {}{}, or start a comment with two stars", card.title,
                                   meant->title, card.keyword.find('=') == std::string::npos ? "" : " and a comma"));
    }
}

class CardReview {
public:
    void take(const Card& card) {
        if (card.kind == KeywordKind::mesh) {
            take_mesh_card(card);
            return;
        }
        if (card.kind == KeywordKind::generator && (!card.data.empty() || card.keyword.ends_with("copy"))) {
            card.head.fail(fmt::format("{} makes or moves nodes or elements by rule, which cannot be read; export a "
                                       "file that lists them all in global coordinates",
                                       card.title));
        }
        if (card.kind == KeywordKind::unknown) {
            refuse_mistyped(card);
        }
        if (listing_ != nullptr &&
            (continues_elements(card, *listing_) || (may_be_comment(card) && seems_to_continue(card, *listing_)))) {
            card.head.fail(
                fmt::format("{} cuts off the lines below it from the {} above; correct the keyword, or start "
                            "a comment with two stars",
                            quote(card.head.text), listing_->title));
        }
        if (!may_be_comment(card) || !card.data.empty()) {
            listing_ = nullptr;
        }
        if (card.keyword == "tie") {
            note_unknown_parameters(card);
        } else if (card.kind != KeywordKind::output && card.kind != KeywordKind::generator) {
            note(card.kind, card.title, card);
        }
    }

    std::vector<std::string> warnings() const {
        static const std::map<KeywordKind, const char*> texts{
            {KeywordKind::mesh, "unknown parameters are ignored: {}; check their spelling"},
            {KeywordKind::material, "materials, sections and masses are not read: {}; the scene gives the materials"},
            {KeywordKind::constraint, "constraints are not read, so what they join or restrain is free: {}"},
            {KeywordKind::contact, "contact is not read: {}; the scene sets it"},
            {KeywordKind::load, "boundary conditions, loads and initial conditions are not read: {}; give them in the "
                                "scene, as supports and loads"},
            {KeywordKind::step, "steps and analysis settings are not read: {}; the scene sets the analysis"},
            {KeywordKind::unknown,
             "keywords that pliant does not know are skipped with their data lines: {}; correct any that is misspelt"}};
        constexpr std::size_t most_listed = 100;
        std::vector<std::string> warnings;
        for (const auto& [kind, all] : unread_) {
            const auto listed = std::span(all).first(std::min(all.size(), most_listed));
            const std::string list =
                fmt::format("{}{}", fmt::join(listed, ", "), listed.size() < all.size() ? ", ..." : "");
            warnings.push_back(fmt::format(fmt::runtime(texts.at(kind)), list));
        }
        return warnings;
    }

private:
    void take_mesh_card(const Card& card) {
        const bool is_block = card.keyword == "part" || card.keyword == "assembly" || card.keyword.starts_with("end");
        for (std::size_t line = 0; is_block && line < card.data.size(); ++line) {
            if (to_real(card.data[line].fields().front())) {
                card.data[line].fail(fmt::format("{} takes no data lines; put their keyword above them", card.title));
            }
        }
        listing_ = is_block ? nullptr : &card;
        if (!is_block) {
            refuse_mistyped_parameters(card);
            note_unknown_parameters(card);
        }
    }

    void note_unknown_parameters(const Card& card) {
        for (const auto& [name, value] : card.parameters) {
            if (std::ranges::count(parameters_of(card.keyword), name) == 0) {
                note(KeywordKind::mesh, fmt::format("{} of {}", quote(name), card.title), card);
            }
        }
    }

    /// Each name is listed once, with its first line.
    void note(KeywordKind kind, const std::string& name, const Card& card) {
        if (noted_.insert(name).second) {
            unread_[kind].push_back(fmt::format("{} ({})", name, card.head.place()));
        }
    }

    const Card* listing_ = nullptr; ///< The last list of the mesh, if no other data or certain keyword has followed it.
    std::set<std::string> noted_;
    std::map<KeywordKind, std::vector<std::string>> unread_;
};

} // namespace

void refuse_mistyped_parameters(const Card& card) {
    const std::span<const std::string> known = parameters_of(card.keyword);
    for (const auto& parameter : card.parameters) {
        const std::string& name = parameter.first;
        if (std::ranges::count(known, name) > 0) {
            continue;
        }
        // A set's data mean something else with GENERATE, so no unknown flag is safe to ignore there.
        const auto is_near = [&](const std::string& k) { return differ_by_a_typo(name, k) || k.starts_with(name); };
        if (std::ranges::any_of(known, is_near) || (card.keyword.ends_with("set") && parameter.second.empty())) {
            card.head.fail(fmt::format("{} has no parameter {}; {}", card.title, quote(name), suggest(name, known)));
        }
    }
}

std::vector<std::string> review_cards(const std::vector<Card>& cards) {
    CardReview review;
    for (const Card& card : cards) {
        review.take(card);
    }
    return review.warnings();
}

} // namespace pl
