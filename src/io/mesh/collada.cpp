// The surfaces of a COLLADA scene, in metres. Its up_axis is ignored, as ROS ignores it.
#include "base/text.h"
#include "geometry/affine.h"
#include "io/mesh/expansion_limit.h"
#include "io/mesh/surface_formats.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>
#include <vtk_pugixml.h>

#include <algorithm>
#include <map>

namespace pl {
namespace {

class ColladaReader {
public:
    explicit ColladaReader(std::string_view bytes) : bytes_(bytes) {
        expansion_.raise_for(bytes.size());
        if (const auto result = xml_.load_buffer(bytes.data(), bytes.size(), pugi::parse_default, pugi::encoding_utf8);
            !result) {
            fail_at(result.offset,
                    fmt::format("the XML is cut short or damaged ({})", lower_case(result.description())));
        }
        xml_.find_node([&](Node node) {
            // Exporters give one id to elements of different kinds.
            if (const pugi::xml_attribute id = node.attribute("id")) {
                by_id_.emplace(std::pair{node.name(), id.value()}, node);
            }
            return false;
        });
    }

    Mesh read() {
        const Node root = xml_.child("COLLADA"), shown = root.child("scene").child("instance_visual_scene");
        const Node scene = shown.empty() ? root.child("library_visual_scenes").child("visual_scene")
                                         : target(shown, "url", "visual_scene");
        if (scene.empty()) {
            fail(xml_.document_element(), "the file is not COLLADA, or has no <visual_scene>");
        }
        const Node unit = root.child("asset").child("unit");
        const double metres = to_real(trimmed(unit.attribute("meter").as_string("1"))).value_or(0);
        if (!(metres > 0)) {
            fail(unit, "the unit must be a positive number of metres");
        }
        add_node(scene, {Mat3::diagonal(metres), {}}, 0);
        return polygons_.to_mesh();
    }

private:
    using Node = pugi::xml_node;

    [[noreturn]] void fail_at(std::ptrdiff_t offset, const std::string& problem) const {
        fail_at_line(1 + std::ranges::count(bytes_.substr(0, std::max<std::ptrdiff_t>(offset, 0)), '\n'),
                     problem + "; export the mesh again, or as STL");
    }
    [[noreturn]] void fail(Node node, const std::string& problem) const { fail_at(node.offset_debug(), problem); }

    Node target(Node from, const char* attribute, std::string_view kind) const {
        const std::string_view url = from.attribute(attribute).value();
        const auto found = by_id_.find({kind, url.substr(url.starts_with('#') ? 1 : 0)});
        if (found == by_id_.end()) {
            fail(from, fmt::format("this file has no <{}> {}", kind, quote(url)));
        }
        return found->second;
    }

    std::vector<double> numbers_in(Node node) {
        const std::string_view text = node.child_value();
        expansion_.count(text.size() / 2);
        std::vector<double> numbers;
        TextReader words(text);
        for (std::string_view word = words.word_anywhere(); !word.empty(); word = words.word_anywhere()) {
            if (!std::isfinite(numbers.emplace_back(to_real(word).value_or(NAN)))) {
                fail(node, fmt::format("<{}> holds {}, which is not a number", node.name(), quote(word)));
            }
        }
        return numbers;
    }

    /// Nothing if the element is not a transform.
    std::optional<Affine> transform_in(Node node) {
        static const std::map<std::string_view, std::size_t> sizes{
            {"matrix", 16}, {"translate", 3}, {"rotate", 4}, {"scale", 3}};
        const std::string_view kind = node.name();
        if (!sizes.contains(kind)) {
            return std::nullopt;
        }
        const std::vector<double> n = numbers_in(node);
        if (n.size() != sizes.at(kind)) {
            fail(node, fmt::format("a <{}> must have {} numbers", kind, sizes.at(kind)));
        }
        const Vec3 first{n[0], n[1], n[2]};
        if (kind == "matrix") {
            return Affine{{first, {n[4], n[5], n[6]}, {n[8], n[9], n[10]}}, {n[3], n[7], n[11]}};
        }
        if (kind == "rotate") {
            return first != Vec3{} ? Affine::from({.rotate = {first, n[3]}}) : Affine{};
        }
        return Affine::from(kind == "scale" ? Transform{.scale = first} : Transform{.translate = first});
    }

    void add_node(Node node, Affine place, int depth) {
        constexpr int deepest = 200;
        if (depth > deepest) {
            fail(node, fmt::format("nodes are nested more than {} deep", deepest));
        }
        for (const Node child : node) {
            expansion_.count(1);
            if (const std::optional<Affine> own = transform_in(child)) {
                place = {place.linear * own->linear, place(own->offset)};
            }
        }
        for (const Node child : node) {
            const std::string_view kind = child.name();
            if (kind == "node" || kind == "instance_node") {
                add_node(kind == "node" ? child : target(child, "url", "node"), place, depth + 1);
            } else if (kind == "instance_geometry") {
                add_geometry(target(child, "url", "geometry"), place);
            } else if (kind == "instance_controller" || kind == "skew" || kind == "lookat") {
                fail(child, fmt::format("<{}> cannot be read", kind));
            }
        }
    }

    void add_vertices(Node vertices, const Affine& place) {
        const Node positions = vertices.find_child_by_attribute("input", "semantic", "POSITION");
        const Node source = target(positions.empty() ? vertices : positions, "source", "source");
        const Node accessor = source.child("technique_common").child("accessor");
        const std::size_t stride = accessor.attribute("stride").as_uint(3);
        const std::vector<double> numbers = numbers_in(source.child("float_array"));
        if (stride < 3) {
            fail(accessor, "a position must have three numbers");
        }
        for (std::size_t at = accessor.attribute("offset").as_uint(); at + 3 <= numbers.size(); at += stride) {
            polygons_.vertices.push_back(place({numbers[at], numbers[at + 1], numbers[at + 2]}));
        }
    }

    void add_geometry(Node geometry, const Affine& place) {
        const Node mesh = geometry.child("mesh");
        if (mesh.empty()) {
            fail(geometry, "this geometry is not a <mesh>");
        }
        first_vertex_ = polygons_.vertices.size();
        mirrored_ = determinant(place.linear) < 0;
        if (const Node vertices = mesh.child("vertices")) {
            add_vertices(vertices, place);
        }
        for (const Node primitive : mesh) {
            expansion_.count(1);
            const std::string_view kind = primitive.name();
            if (kind == "triangles" || kind == "polylist" || kind == "polygons" || kind == "trifans" ||
                kind == "tristrips") {
                add_faces(primitive, kind);
            }
        }
    }

    /// Each corner has an index for each input: its normal, its colour and so on.
    std::vector<std::uint32_t> corners_in(Node list, std::size_t offset, std::size_t stride) {
        const std::vector<double> numbers = numbers_in(list);
        const auto count = static_cast<double>(polygons_.vertices.size() - first_vertex_);
        std::vector<std::uint32_t> corners;
        for (std::size_t at = offset; at < numbers.size(); at += stride) {
            if (numbers[at] < 0 || numbers[at] >= count || numbers[at] != floor(numbers[at])) {
                fail(list, fmt::format("there is no vertex {}", numbers[at]));
            }
            corners.push_back(static_cast<std::uint32_t>(first_vertex_ + static_cast<std::size_t>(numbers[at])));
        }
        return corners;
    }

    void add_polygon(Node list, std::span<const std::uint32_t> corners) {
        if (corners.size() < 3) { // A line.
            return;
        }
        const auto first = polygons_.corners.insert(polygons_.corners.end(), corners.begin(), corners.end());
        if (mirrored_) {
            std::reverse(first, polygons_.corners.end());
        }
        if (const std::string problem = polygons_.close(); !problem.empty()) {
            fail(list, problem);
        }
    }

    void add_faces(Node primitive, std::string_view kind) {
        if (const Node holed = primitive.child("ph")) {
            fail(holed, "a polygon with holes cannot be read");
        }
        std::size_t stride = 1;
        for (const Node input : primitive) {
            expansion_.count(1);
            stride = std::max(stride, std::size_t{input.attribute("offset").as_uint()} + 1);
        }
        const std::size_t offset =
            primitive.find_child_by_attribute("input", "semantic", "VERTEX").attribute("offset").as_uint();
        for (const Node list : primitive.children("p")) {
            const std::vector<std::uint32_t> c = corners_in(list, offset, stride);
            if (kind == "trifans" || kind == "tristrips") {
                for (std::size_t k = 2; k < c.size(); ++k) {
                    add_polygon(list, kind == "trifans" ? Triangle{c[0], c[k - 1], c[k]}
                                                        : Triangle{c[k - 2 + k % 2], c[k - 1 - k % 2], c[k]});
                }
                continue;
            }
            const std::vector<double> sizes = kind == "polylist"    ? numbers_in(primitive.child("vcount"))
                                              : kind == "triangles" ? std::vector(c.size() / 3, 3.0)
                                                                    : std::vector{static_cast<double>(c.size())};
            split(list, c, sizes);
        }
    }

    void split(Node list, std::span<const std::uint32_t> corners, std::span<const double> sizes) {
        for (const double size : sizes) {
            if (size < 0 || size > static_cast<double>(corners.size())) {
                fail(list, "the faces have more corners than are listed");
            }
            add_polygon(list, corners.first(static_cast<std::size_t>(size)));
            corners = corners.subspan(static_cast<std::size_t>(size));
        }
        if (!corners.empty()) {
            fail(list, "more corners are listed than the faces have");
        }
    }

    std::string_view bytes_;
    pugi::xml_document xml_;
    std::map<std::pair<std::string_view, std::string_view>, Node> by_id_; ///< And by the element's name, first.
    ExpansionLimit expansion_;
    Polygons polygons_;
    std::size_t first_vertex_ = 0; ///< Of the geometry that is being read.
    bool mirrored_ = false;
};

} // namespace

Mesh parse_collada(std::string_view bytes) {
    return ColladaReader(bytes).read();
}

} // namespace pl
