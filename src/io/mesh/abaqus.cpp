// Abaqus and CalculiX input. This file sorts the cards into parts and instances.
#include "base/text.h"
#include "io/mesh/abaqus_model.h"
#include "io/mesh/abaqus_review.h"
#include "io/mesh/text_reader.h"
#include "io/mesh/volume_formats.h"

#include <fmt/core.h>

#include <set>

namespace pl {
namespace {

/// The first line translates the part. The second then rotates it about the axis through two points.
Affine place_of(const Card& card) {
    Affine place;
    // A blank first line is not among the data, but a line of more than three fields can only be the rotation.
    std::span<const DeckLine> lines = card.data;
    if (!lines.empty() && lines[0].fields().size() <= 3) {
        with_position(lines[0], [&] { place.offset = vector_in(lines[0].fields(), 0); });
        lines = lines.subspan(1);
    } else if (!lines.empty() && (lines.size() > 1 || lines[0].fields().size() != 7)) {
        lines[0].fail("a translation is three numbers, with decimal points; correct it");
    }
    if (lines.size() > 1) {
        lines[1].fail(
            "an instance has one translation and one rotation; remove this line, or put its keyword above it");
    }
    if (!lines.empty()) {
        with_position(lines[0], [&] {
            const std::vector<std::string_view> fields = lines[0].fields();
            const Vec3 start = vector_in(fields, 0), axis = vector_in(fields, 3) - start;
            const double degrees = vector_in(fields, 6).x;
            if (fields.size() > 7 || (degrees != 0 && !(length(axis) > 0))) {
                throw InputError("", "a rotation needs two different points on its axis, and an angle; correct it");
            }
            if (degrees != 0) {
                place.linear = rotation_matrix(axis, degrees);
                place.offset = start + place.linear * (place.offset - start);
            }
        });
    }
    return place;
}

class Assembler {
public:
    explicit Assembler(ExpansionLimit& expansion) : expansion_(&expansion), model_(expansion) {}

    void take(const Card& card) {
        if (card.keyword == "part" || card.keyword == "instance" || card.keyword == "assembly") {
            open(card);
        } else if (card.keyword == "endpart" || card.keyword == "endinstance" || card.keyword == "endassembly") {
            close(card);
        } else {
            cards_->push_back(&card);
        }
    }

    Mesh finish(std::vector<std::string> warnings) && {
        require_closed();
        Instance whole;
        for (const auto& [name, cards] : parts_) {
            if (placed_.empty()) { // Some tools wrap a flat mesh in a part, and never place it.
                whole.cards.insert(whole.cards.end(), cards.begin(), cards.end());
            }
        }
        whole.cards.insert(whole.cards.end(), outside_.begin(), outside_.end());
        model_.add(whole);
        return std::move(model_).finish(std::move(warnings));
    }

private:
    void require_closed() const {
        if (!open_.empty()) {
            open_.back()->head.fail(
                fmt::format("*{0} has no *END {0}; add it, or export the file again if it is cut short",
                            open_.back()->title.substr(1)));
        }
    }

    void open(const Card& card) {
        if (card.keyword != "instance" || cards_ != &outside_) { // Only an instance goes in another block.
            require_closed();
        }
        open_.push_back(&card);
        if (card.keyword == "part") {
            cards_ = &parts_[lower_case(card.required("name"))];
        } else if (card.keyword == "instance") {
            start_instance(card);
        }
    }

    void start_instance(const Card& card) {
        const auto part = parts_.find(lower_case(card.required("part")));
        if (part == parts_.end()) {
            card.head.fail(
                fmt::format("there is no part {}; define it above, or correct the name", quote(card.value("part"))));
        }
        if (!placed_.insert(lower_case(card.required("name"))).second) {
            card.head.fail(fmt::format("there are two instances named {}; rename one", quote(card.value("name"))));
        }
        for (const Card* copied : part->second) {
            expansion_->count(copied->bytes);
        }
        instance_ = {card.required("name"), place_of(card), part->second};
        cards_ = &instance_.cards;
    }

    void close(const Card& card) {
        if (open_.empty() || "end" + open_.back()->keyword != card.keyword) {
            require_closed();
            card.head.fail("this ends a block that was never begun; remove it");
        }
        if (card.keyword == "endinstance") {
            model_.add(instance_);
        }
        open_.pop_back();
        cards_ = &outside_;
    }

    ExpansionLimit* expansion_;
    AbaqusModel model_;
    std::map<std::string, std::vector<const Card*>> parts_;
    std::set<std::string> placed_;
    Instance instance_;
    std::vector<const Card*> outside_;            ///< The cards of no part or instance.
    std::vector<const Card*> open_;               ///< The cards that began the blocks that have not ended.
    std::vector<const Card*>* cards_ = &outside_; ///< Of the block that is being read.
};

} // namespace

Mesh read_abaqus(const std::filesystem::path& file, const FileSource& source) {
    ExpansionLimit expansion;
    const Deck deck(file, source, expansion);
    std::vector<std::string> warnings = review_cards(deck.cards());
    Assembler assembler(expansion);
    for (const Card& card : deck.cards()) {
        with_position(card.head, [&] { assembler.take(card); });
    }
    return std::move(assembler).finish(std::move(warnings));
}

} // namespace pl
