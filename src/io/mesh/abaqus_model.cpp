#include "io/mesh/abaqus_model.h"

#include "base/text.h"
#include "geometry/tet_topology.h"
#include "io/mesh/abaqus_review.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace pl {
namespace {

/// The fields of the element that starts at `line`, which moves past it. A long one goes on in the lines that follow.
std::vector<std::string_view> element_fields(const Card& card, CellType type, std::size_t& line) {
    const DeckLine& first = card.data[line++];
    std::vector<std::string_view> fields = first.fields();
    while (fields.size() <= type.nodes && line < card.data.size()) {
        const std::vector<std::string_view> more = card.data[line++].fields();
        fields.insert(fields.end(), more.begin(), more.end());
    }
    if (fields.size() <= type.nodes) {
        first.fail(fmt::format("an element of this type needs its number and {} nodes, with commas between; correct "
                               "it, or export the file again if it is cut short",
                               type.nodes));
    }
    // Other elements may have a node to spare: one that orients a beam, say. Gmsh calls its cubic tetrahedra C3D4.
    if (fields.size() > 1 + type.nodes && type.shape == CellShape::tetrahedron) {
        first.fail(fmt::format("an element of this type has {} nodes, and this one has another number; correct it or, "
                               "if it is a cubic tetrahedron, mesh the part with order 1 or 2",
                               type.nodes));
    }
    fields.resize(1 + type.nodes);
    return fields;
}

/// Three more fields may give the direction cosines of a shell's normal. Decimal commas give more fields too.
bool is_node_line(const DeckLine& line, std::span<const std::string_view> fields) {
    if (fields.size() <= 4) {
        return true;
    }
    const bool has_points = line.text.find('.') != std::string_view::npos;
    return fields.size() <= 7 && (has_points || (fields.size() == 7 && length(vector_in(fields, 4)) <= 1));
}

Triangle face_of(std::span<const Index> nodes, int opposite) {
    const auto [a, b, c] = face_corners(opposite);
    return {nodes[a], nodes[b], nodes[c]};
}

} // namespace

void AbaqusModel::add(const Instance& instance) {
    // Nodes, then elements, then sets: a card may use numbers that a later one defines.
    using Read = void (AbaqusModel::*)(const Instance&, const Card&);
    const std::array<std::map<std::string, Read>, 4> passes{
        {{{"node", &AbaqusModel::read_nodes}},
         {{"element", &AbaqusModel::read_elements}},
         {{"nset", &AbaqusModel::read_node_set}, {"elset", &AbaqusModel::read_element_set}},
         {{"surface", &AbaqusModel::read_surface},
          {"solidsection", &AbaqusModel::read_section},
          {"tie", &AbaqusModel::keep_tie}}}};
    nodes_.numbers(instance.name);
    elements_.numbers(instance.name);
    for (const std::map<std::string, Read>& pass : passes) {
        for (const Card* card : instance.cards) {
            if (const auto read = pass.find(card->keyword); read != pass.end()) {
                with_position(card->head, [&] { (this->*read->second)(instance, *card); });
            }
        }
    }
}

void AbaqusModel::read_nodes(const Instance& instance, const Card& card) {
    if (!std::string_view("rectangular").starts_with(without_case_or_blanks(card.value("system")))) {
        card.head.fail("only rectangular coordinates can be read; export the mesh without SYSTEM=");
    }
    Numbering& numbers = nodes_.numbers(instance.name);
    LabelTable::Set* set = card.has("nset") ? &nodes_.set(instance.name, card.required("nset")) : nullptr;
    for (const DeckLine& line : card.data) {
        with_position(line, [&] {
            const std::vector<std::string_view> fields = line.fields();
            const std::int64_t number = label_in(fields[0]);
            if (!is_node_line(line, fields)) {
                line.fail("a node needs its number and three coordinates, with decimal points; correct it");
            }
            const Index node = mesh_.add_node(instance.place(vector_in(fields, 1)));
            numbers.add(number, node);
            if (set != nullptr) {
                set->members.push_back(node);
            }
        });
    }
}

void AbaqusModel::read_elements(const Instance& instance, const Card& card) {
    const std::string type_name = without_case_or_blanks(card.required("type"));
    const CellType type = abaqus_cell_type(card.required("type"));
    const std::size_t first = cells_.size();
    if (!card.data.empty()) {
        require_usable(type);
    }
    const Numbering& node_numbers = nodes_.numbers(instance.name);
    Numbering& numbers = elements_.numbers(instance.name);
    LabelTable::Set* set = card.has("elset") ? &elements_.set(instance.name, card.required("elset")) : nullptr;
    std::vector<Index> nodes;
    for (std::size_t line = 0; line < card.data.size();) {
        with_position(card.data[line], [&] {
            const std::vector<std::string_view> fields = element_fields(card, type, line);
            if (card.data[line - 1].lacks_line_break) {
                last_line_element_ = &card.data[line - 1];
            }
            nodes.clear();
            for (const std::string_view field : std::span(fields).subspan(1)) {
                const std::optional<std::int64_t> number = to_integer(field); // Else it is an instance's node.
                nodes.push_back(number ? node_numbers.at(*number) : nodes_.of_instance(field));
            }
            const auto index = static_cast<Index>(cells_.size());
            numbers.add(label_in(fields[0]), index);
            cells_.push_back(mesh_.add_cell(type.shape, nodes));
            if (set != nullptr) {
                set->members.push_back(index);
            }
        });
    }
    has_section_.resize(cells_.size());
    if (type.shape != CellShape::tetrahedron && cells_.size() > first) {
        other_elements_.push_back({&card, type_name, first, cells_.size()});
    } else if (type_name.starts_with("ac") && cells_.size() > first) {
        acoustic_elements_ = &card;
    }
}

void AbaqusModel::read_node_set(const Instance& instance, const Card& card) {
    nodes_.read_set(instance.name, card);
    if (card.has("elset")) {
        std::vector<Index>& members = nodes_.set(instance.name, card.required("nset")).members;
        const std::string owner = card.has("instance") ? card.required("instance") : instance.name;
        for (const Index cell : elements_.members(owner, card.required("elset"))) {
            const std::span<const Index> nodes = mesh_.nodes_of(cells_[cell]);
            expansion_->count(nodes.size());
            members.insert(members.end(), nodes.begin(), nodes.end());
        }
    }
}

void AbaqusModel::read_element_set(const Instance& instance, const Card& card) {
    elements_.read_set(instance.name, card);
}

void AbaqusModel::read_surface(const Instance& instance, const Card& card) {
    const std::string type = without_case_or_blanks(card.value("type"));
    const bool of_elements = std::string_view("element").starts_with(type);
    const auto is_interior = [](const DeckLine& line) {
        return lower_case(line.text).ends_with("interior") && line.fields().size() > 1;
    };
    if ((!of_elements && !std::string_view("node").starts_with(type)) || card.has("combine") || card.has("crop") ||
        std::ranges::any_of(card.data, is_interior)) {
        unread_surfaces_.emplace(lower_case(qualified(instance.name, card.value("name"))), &card);
        return;
    }
    MeshSet& surface = result(qualified(instance.name, card.required("name")));
    for (const DeckLine& line : card.data) {
        with_position(line, [&] {
            const std::vector<std::string_view> fields = line.fields();
            if (fields.empty() || fields[0].empty()) { // All the outer faces of the model.
                expansion_->count(cells_.size());
                std::ranges::for_each(cells_, [&](Cell cell) { add_side(surface, cell, ""); });
                return;
            }
            if (!of_elements) {
                const std::vector<Index> nodes = nodes_.members(instance.name, fields[0]);
                surface.nodes.insert(surface.nodes.end(), nodes.begin(), nodes.end());
                return;
            }
            if (LabelTable::Set* set = elements_.find_set(instance.name, fields[0])) {
                set->in_surface = true;
            }
            for (const Index cell : elements_.members(instance.name, fields[0])) {
                add_side(surface, cells_[cell], fields.size() > 1 ? fields[1] : "");
            }
        });
    }
}

void AbaqusModel::read_section(const Instance& instance, const Card& card) {
    if (const LabelTable::Set* set = elements_.find_set(instance.name, card.value("elset"))) {
        expansion_->count(set->members.size());
        std::ranges::for_each(set->members, [&](Index cell) { has_section_[cell] = true; });
    }
}

std::string AbaqusModel::add_tie(const std::string& instance, const Card& card, const DeckLine& pair) {
    if (card.has("cyclicsymmetry") || card.has("multistage")) {
        return "is one of cyclic symmetry";
    }
    const std::vector<std::string_view> fields = pair.fields();
    if (fields.size() != 2) {
        pair.fail("a line of a *TIE names its secondary surface and its main one, with a comma between; correct it");
    }
    std::array<std::string, 2> names;
    for (int side = 0; side < 2; ++side) {
        const std::string key = lower_case(qualified(instance, unquoted(fields[side])));
        if (unread_surfaces_.contains(key)) {
            return fmt::format("has the surface {}, which is not read", quote(fields[side]));
        }
        if (!results_.contains(key)) {
            pair.fail(fmt::format("there is no surface {}; define it with *SURFACE, or correct the name",
                                  quote(fields[side])));
        }
        names[side] = results_.at(key).name;
    }
    const std::optional<double> tolerance =
        card.has("positiontolerance") ? to_real(card.value("positiontolerance")) : 0;
    if (!tolerance || !(*tolerance >= 0 && *tolerance < 1e30)) {
        card.head.fail("the POSITION TOLERANCE must be a distance; correct it");
    }
    mesh_.add_tie({qualified(instance, card.has("name") ? card.required("name") : "at " + card.head.place()), names[0],
                   names[1], *tolerance > 0 ? tolerance : std::nullopt});
    return {};
}

void AbaqusModel::add_ties() {
    std::vector<std::string> unread;
    for (const auto& [instance, card] : ties_) {
        std::string problem = card->data.empty() ? "names no surfaces" : "";
        try {
            refuse_mistyped_parameters(*card);
            for (const DeckLine& pair : card->data) {
                const std::string own = add_tie(instance, *card, pair);
                problem = problem.empty() ? own : problem;
            }
        } catch (const InputError& error) { // A run of format version 1 resumes without its ties, so it needs the mesh.
            mesh_.note_tie_error(error.what());
            const std::string place = error.place().empty() ? "" : error.place() + ": ";
            problem = fmt::format("cannot be read ({}{})", place, error.problem());
        }
        if (!problem.empty()) {
            unread.push_back(fmt::format("*TIE ({}) {}", card->head.place(), problem));
        } else if (card->has("tiednset")) {
            mesh_.warn(fmt::format("the TIED NSET of *TIE ({}) is not read, so the surfaces are bonded wherever they "
                                   "touch; make the secondary surface no larger than that set",
                                   card->head.place()));
        }
    }
    if (!unread.empty()) {
        mesh_.warn(fmt::format("some ties are not read, so what they join is free: {}", fmt::join(unread, "; ")));
    }
}

void AbaqusModel::add_side(MeshSet& surface, Cell cell, std::string_view side) {
    static const std::map<std::string, int> opposite_corners{{"s1", 3}, {"s2", 2}, {"s3", 0}, {"s4", 1}};
    if (cell.shape != CellShape::tetrahedron) {
        mesh_.add_to(surface, cell);
    } else if (side.empty()) {
        free_sides_.emplace_back(&surface, cell.index);
    } else if (const auto found = opposite_corners.find(lower_case(side)); found != opposite_corners.end()) {
        surface.faces.push_back(face_of(mesh_.nodes_of(cell), found->second));
    } else {
        throw InputError("", fmt::format("a tetrahedron has no face {}; use S1, S2, S3 or S4", quote(side)));
    }
}

void AbaqusModel::add_free_sides() {
    const Tetrahedra& mesh = mesh_.tetrahedra();
    const std::vector<ElementFace> faces = free_sides_.empty() ? std::vector<ElementFace>{} : faces_of(mesh);
    for (const auto& [surface, element] : free_sides_) {
        for (int opposite = 0; opposite < 4; ++opposite) {
            if (const ElementFace* face = find_face(faces, face_of(mesh.element(element), opposite)); face->outer) {
                surface->faces.push_back(face->key);
            }
        }
    }
}

/// Gmsh marks the faces and edges of its groups with plane stress and truss elements. Those are no structure, so they
/// bring no warning if they lie on the solid and have no section.
void AbaqusModel::warn_of_other_elements() {
    if (other_elements_.empty()) {
        return;
    }
    const SolidIndex solid(mesh_.tetrahedra());
    std::map<std::string, std::pair<std::size_t, const Card*>> by_type;
    for (const auto& [card, type, begin, end] : other_elements_) {
        const bool may_mark = type.starts_with("cps") || type.starts_with("t3d");
        for (std::size_t cell = begin; cell < end; ++cell) {
            mesh_.mark_reported(cells_[cell]);
            if (!may_mark || has_section_[cell] || !mesh_.lies_on(solid, cells_[cell])) {
                ++by_type.try_emplace(type, 0, card).first->second.first;
            }
        }
    }
    std::vector<std::string> kinds;
    for (const auto& entry : by_type) {
        const auto [count, card] = entry.second;
        kinds.push_back(fmt::format("{} of type {} ({})", count, quote(card->value("type")), card->head.place()));
    }
    if (!kinds.empty()) {
        mesh_.warn(fmt::format("elements that are not tetrahedra are left out, with their stiffness and mass: {}; mesh "
                               "those parts as solids",
                               fmt::join(kinds, ", ")));
    }
}

MeshSet& AbaqusModel::result(const std::string& name) {
    return results_.try_emplace(lower_case(name), MeshSet{name}).first->second;
}

/// Abaqus keeps the names of node sets and of surfaces apart, so two of one name need not be the same region.
void AbaqusModel::add_node_set(const LabelTable::Set& set) {
    MeshSet& target = result(set.name);
    std::vector<Index> listed = set.members;
    std::ranges::sort(listed);
    const auto is_listed = [&](Index node) { return std::ranges::binary_search(listed, node); };
    if (!std::ranges::all_of(target.nodes, is_listed) || !std::ranges::all_of(target.faces, [&](const Triangle& face) {
            return face[0] == MeshBuilder::unsplit_face || std::ranges::all_of(face, is_listed);
        })) {
        mesh_.warn(fmt::format("a node set and a surface are both named {} and are not the same region, so a support "
                               "on that name constrains both; rename one",
                               quote(set.name)));
    }
    target.nodes.insert(target.nodes.end(), listed.begin(), listed.end());
}

Mesh AbaqusModel::finish(std::vector<std::string> warnings) && {
    warn_of_other_elements();
    if (acoustic_elements_ != nullptr) {
        mesh_.warn(fmt::format("acoustic elements are read as solid ones: type {} ({})",
                               quote(acoustic_elements_->value("type")), acoustic_elements_->head.place()));
    }
    std::vector<std::string> surfaces;
    surfaces.reserve(unread_surfaces_.size());
    for (const auto& [name, card] : unread_surfaces_) {
        surfaces.push_back(fmt::format("{} ({})", quote(card->value("name")), card->head.place()));
    }
    if (!surfaces.empty()) {
        mesh_.warn(fmt::format("analytical, combined, cropped and interior surfaces are not read: {}",
                               fmt::join(surfaces, ", ")));
    }
    for (std::string& warning : warnings) {
        mesh_.warn(std::move(warning));
    }
    add_free_sides();
    add_ties();
    for (const auto& [key, set] : nodes_.sets()) {
        add_node_set(set);
    }
    for (const auto& [key, set] : elements_.sets()) {
        if (!set.internal || !set.in_surface) { // CAE makes such sets only to spell out a surface.
            MeshSet& target = result(set.name);
            std::ranges::for_each(set.members, [&](Index cell) { mesh_.add_to(target, cells_[cell]); });
        }
    }
    for (auto& [key, set] : results_) {
        mesh_.add_set(std::move(set));
    }
    const std::size_t listed_nodes = mesh_.tetrahedra().nodes.size();
    Mesh mesh = std::move(mesh_).finish();
    // The format has no end mark. Unused nodes are normal, and so is a last line with no break, but not both at once.
    constexpr std::size_t most_loose_nodes = 9;
    const std::size_t unused = listed_nodes - mesh.tetrahedra()->nodes.size();
    if (last_line_element_ != nullptr && unused > most_loose_nodes) {
        last_line_element_->fail(fmt::format("the file stops in this element's line, and {} nodes are unused, so it "
                                             "seems to be cut short; export it again or, if it is whole, end the line",
                                             unused));
    }
    return mesh;
}

} // namespace pl
