// Abaqus's node sets and element sets.
#pragma once

#include "io/mesh/abaqus_deck.h"
#include "io/mesh/numbering.h"

namespace pl {

/// The nodes or the elements of a whole model, as its cards refer to them: by number or by set, within an instance or
/// from outside it. Letter case does not matter in names. The model itself is the instance with no name.
class LabelTable {
public:
    struct Set {
        std::string name; ///< As it was first spelt, after its instance's name and a dot.
        std::vector<Index> members{};
        bool internal = false, in_surface = false;
    };

    LabelTable(const char* kind, ExpansionLimit& expansion) : kind_(kind), expansion_(&expansion) {}

    Numbering& numbers(const std::string& instance);
    /// Makes it if it is new.
    Set& set(const std::string& instance, const std::string& name);
    Set* find_set(const std::string& instance, std::string_view name);
    const std::map<std::string, Set>& sets() const { return sets_; }

    /// What a field stands for: a number, a set's name, or either after an instance's name and a dot.
    std::vector<Index> members(const std::string& instance, std::string_view field);
    /// A field that is an instance's name, a dot and a number.
    Index of_instance(std::string_view field) const;
    /// Reads an *NSET or an *ELSET.
    void read_set(const std::string& instance, const Card& card);

private:
    std::vector<Index> range(const std::string& instance, std::span<const std::string_view> fields);

    const char* kind_;
    ExpansionLimit* expansion_;
    std::map<std::string, Numbering> numbers_;
    std::map<std::string, Set> sets_;
};

/// The name of an instance's set, as the model knows it.
std::string qualified(const std::string& instance, const std::string& name);

} // namespace pl
