#pragma once

#include "geometry/affine.h"
#include "io/mesh/abaqus_sets.h"
#include "io/mesh/mesh_builder.h"

namespace pl {

/// A part in its place, or, if it has no name, all that is outside the parts.
struct Instance {
    std::string name{};
    Affine place{};
    std::vector<const Card*> cards{};
};

/// Makes one mesh of an Abaqus model's instances.
class AbaqusModel {
public:
    explicit AbaqusModel(ExpansionLimit& expansion) : expansion_(&expansion) {}

    /// Those that it refers to must have been added.
    void add(const Instance& instance);
    /// `warnings` are those of the cards that were not read.
    Mesh finish(std::vector<std::string> warnings) &&;

private:
    /// The elements of an *ELEMENT card, other than solid tetrahedra.
    struct OtherElements {
        const Card* card;
        std::string type;
        std::size_t begin, end; ///< In `cells_`.
    };

    void read_nodes(const Instance& instance, const Card& card);
    void read_elements(const Instance& instance, const Card& card);
    void read_node_set(const Instance& instance, const Card& card);
    void read_element_set(const Instance& instance, const Card& card);
    void read_surface(const Instance& instance, const Card& card);
    void read_section(const Instance& instance, const Card& card);
    void keep_tie(const Instance& instance, const Card& card) { ties_.emplace_back(instance.name, &card); }
    /// Once all surfaces are known. Returns why it cannot be used, or nothing.
    std::string add_tie(const std::string& instance, const Card& card, const DeckLine& pair);
    void add_ties();
    void add_side(MeshSet& surface, Cell cell, std::string_view side);
    void add_free_sides();
    void add_node_set(const LabelTable::Set& set);
    void warn_of_other_elements();
    MeshSet& result(const std::string& name);

    ExpansionLimit* expansion_;
    LabelTable nodes_{"node", *expansion_}, elements_{"element", *expansion_};
    MeshBuilder mesh_;
    std::vector<Cell> cells_;
    std::map<std::string, MeshSet> results_;             ///< By their names in lower case.
    std::vector<std::pair<MeshSet*, Index>> free_sides_; ///< A surface that takes the outer faces of a tetrahedron.
    std::vector<OtherElements> other_elements_;
    std::vector<bool> has_section_; ///< For each of `cells_`.
    std::map<std::string, const Card*> unread_surfaces_;
    std::vector<std::pair<std::string, const Card*>> ties_; ///< Each with the name of its instance.
    const Card* acoustic_elements_ = nullptr;
    const DeckLine* last_line_element_ = nullptr; ///< One in whose line a file stops.
};

} // namespace pl
