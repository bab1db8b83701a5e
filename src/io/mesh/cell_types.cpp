#include "io/mesh/cell_types.h"

#include "base/text.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <optional>

namespace pl {
namespace {

using enum CellShape;

[[noreturn]] void refuse_element(const std::string& element) {
    throw InputError(
        "", fmt::format("{} cannot be simulated; mesh the part with tetrahedra of 4 or 10 nodes alone", element));
}

CellType look_up(const std::map<std::int64_t, CellType>& types, std::int64_t code) {
    const auto found = types.find(code);
    if (found == types.end()) {
        refuse_element(fmt::format("an element of type {}", code));
    }
    return found->second;
}

/// The number that follows one of `families` at the start of an Abaqus type. Letters after it choose a formulation.
std::optional<std::size_t> number_after(std::string_view name, std::initializer_list<std::string_view> families) {
    for (const std::string_view family : families) {
        std::size_t number = 0;
        if (name.starts_with(family) &&
            std::from_chars(name.data() + family.size(), name.data() + name.size(), number).ec == std::errc{}) {
            return number;
        }
    }
    return std::nullopt;
}

CellShape solid_with(std::size_t nodes) {
    switch (nodes) {
    case 4:
    case 10:
        return tetrahedron;
    case 5:
    case 13:
        return pyramid;
    case 6:
    case 15:
        return wedge;
    case 8:
    case 20:
    case 27:
        return hexahedron;
    default:
        return polyhedron;
    }
}

} // namespace

void require_usable(CellType type) {
    static const std::map<CellShape, const char*> refused{
        {hexahedron, "a hexahedron"}, {wedge, "a wedge (prism)"}, {pyramid, "a pyramid"}, {polyhedron, "a polyhedron"}};
    if (type.shape == tetrahedron && type.nodes != 4 && type.nodes != 10) {
        refuse_element(fmt::format("a {}tetrahedron of {} nodes", type.nodes == 20 ? "cubic " : "", type.nodes));
    }
    if (type.shape > tetrahedron) {
        refuse_element(refused.at(type.shape));
    }
}

CellType gmsh_cell_type(std::int64_t code) {
    // Lines and faces of high order are here so that a reader gets past them, to the volume element that it can name.
    static const std::map<std::int64_t, CellType> types{{1, {line, 2}},
                                                        {2, {triangle, 3}},
                                                        {3, {quadrilateral, 4}},
                                                        {4, {tetrahedron, 4}},
                                                        {5, {hexahedron, 8}},
                                                        {6, {wedge, 6}},
                                                        {7, {pyramid, 5}},
                                                        {8, {line, 3}},
                                                        {9, {triangle, 6}},
                                                        {10, {quadrilateral, 9}},
                                                        {11, {tetrahedron, 10}},
                                                        {12, {hexahedron, 27}},
                                                        {13, {wedge, 18}},
                                                        {14, {pyramid, 14}},
                                                        {15, {point, 1}},
                                                        {16, {quadrilateral, 8}},
                                                        {17, {hexahedron, 20}},
                                                        {18, {wedge, 15}},
                                                        {19, {pyramid, 13}},
                                                        {20, {triangle, 9}},
                                                        {21, {triangle, 10}},
                                                        {22, {triangle, 12}},
                                                        {23, {triangle, 15}},
                                                        {24, {triangle, 15}},
                                                        {25, {triangle, 21}},
                                                        {26, {line, 4}},
                                                        {27, {line, 5}},
                                                        {28, {line, 6}},
                                                        {29, {tetrahedron, 20}},
                                                        {30, {tetrahedron, 35}},
                                                        {31, {tetrahedron, 56}},
                                                        {36, {quadrilateral, 16}},
                                                        {37, {quadrilateral, 25}},
                                                        {90, {wedge, 40}},
                                                        {92, {hexahedron, 64}},
                                                        {93, {hexahedron, 125}},
                                                        {118, {pyramid, 30}},
                                                        {137, {tetrahedron, 16}}};
    return look_up(types, code);
}

CellType vtk_cell_type(std::int64_t code) {
    static const std::map<std::int64_t, CellType> types{{0, {lumped}},
                                                        {1, {point, 1}},
                                                        {2, {point}},
                                                        {3, {line, 2}},
                                                        {4, {line}},
                                                        {5, {triangle, 3}},
                                                        {6, {polygon}},
                                                        {7, {polygon}},
                                                        {8, {polygon}},
                                                        {9, {quadrilateral}},
                                                        {10, {tetrahedron, 4}},
                                                        {11, {hexahedron}},
                                                        {12, {hexahedron}},
                                                        {13, {wedge}},
                                                        {14, {pyramid}},
                                                        {15, {wedge}},
                                                        {16, {wedge}},
                                                        {21, {line, 3}},
                                                        {22, {triangle, 6}},
                                                        {23, {quadrilateral}},
                                                        {24, {tetrahedron, 10}},
                                                        {25, {hexahedron}},
                                                        {26, {wedge}},
                                                        {27, {pyramid}},
                                                        {28, {quadrilateral}},
                                                        {29, {hexahedron}},
                                                        {30, {quadrilateral}},
                                                        {31, {wedge}},
                                                        {32, {wedge}},
                                                        {33, {hexahedron}},
                                                        {34, {triangle, 7}},
                                                        {35, {line, 4}},
                                                        {36, {quadrilateral}},
                                                        {37, {pyramid}},
                                                        {41, {polyhedron}},
                                                        {42, {polyhedron}},
                                                        {68, {line}},
                                                        {69, {triangle}},
                                                        {70, {quadrilateral}},
                                                        {71, {tetrahedron}},
                                                        {72, {hexahedron}},
                                                        {73, {wedge}},
                                                        {74, {pyramid}}};
    return look_up(types, code);
}

CellType abaqus_cell_type(std::string_view name) {
    std::string type = lower_case(name);
    std::erase(type, ' ');
    if (const auto nodes = number_after(type, {"c3d", "dc3d", "ac3d", "ec3d", "sc", "css", "coh3d"})) {
        return {solid_with(*nodes), *nodes};
    }
    if (const auto nodes = number_after(type, {"cps", "cpe", "cax", "dc2d", "s", "ds", "m3d", "r3d", "sfm3d"})) {
        return {*nodes == 3 || *nodes == 6 ? triangle : quadrilateral, *nodes};
    }
    if (const auto code = number_after(type, {"stri"})) {
        return {triangle, *code == 3 ? 3U : 6U};
    }
    if (type.starts_with("frame")) {
        return {line, 2};
    }
    if (const auto code = number_after(type, {"t2d", "t3d", "rb3d"})) {
        return {line, *code == 3 ? 3U : 2U};
    }
    if (const auto code = number_after(type, {"b", "pipe", "elbow"})) { // The second digit is the order.
        return {line, *code % 10 == 2 ? 3U : 2U};
    }
    for (const std::string_view family :
         {"mass", "rotaryi", "spring", "dashpot", "conn", "dcoup", "gap", "joint", "heatcap"}) {
        if (type.starts_with(family)) {
            return {lumped};
        }
    }
    refuse_element("an element of type " + quote(name));
}

} // namespace pl
