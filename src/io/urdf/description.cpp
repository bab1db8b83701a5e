#include "io/urdf/description.h"

#include "base/text.h"
#include "io/mesh/text_reader.h"
#include "scene/validate.h"

#include <fmt/core.h>
#include <vtk_pugixml.h>

#include <algorithm>
#include <map>
#include <set>

namespace pl::urdf {
namespace {

using Node = pugi::xml_node;
using Names = std::initializer_list<std::string_view>;

constexpr const char* expand_xacro = "this is a xacro file; expand it first, with `xacro FILE > robot.urdf`";

bool is_among(std::string_view name, Names names) {
    return std::ranges::find(names, name) != names.end();
}

bool has_unreadable_mesh(const std::vector<Geometry>& geometries) {
    return std::ranges::any_of(geometries, [](const Geometry& geometry) {
        const auto* mesh = std::get_if<MeshFile>(&geometry.form);
        return mesh != nullptr && !is_readable(*mesh);
    });
}

class Parser {
public:
    explicit Parser(std::string_view text) {
        if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
            throw InputError("", "the file is UTF-16 text; save it as UTF-8");
        }
        for (std::size_t at = 0; at < text.size(); ++at) {
            if (text[at] == '\n' || (text[at] == '\r' && text.substr(at + 1, 1) != "\n")) {
                line_ends_.push_back(static_cast<std::ptrdiff_t>(at));
            }
        }
        if (const auto result = xml_.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
            !result) {
            fail_at_line(line_at(result.offset),
                         fmt::format("the XML is cut short or damaged ({}); correct it, or export the file again",
                                     lower_case(result.description())));
        }
    }

    Description read() && {
        const Node robot = xml_.document_element();
        if (std::string_view(robot.name()) != "robot") {
            fail(robot, fmt::format("a URDF file starts with <robot>, and this one with {}; convert it to URDF",
                                    quote(robot.name())));
        }
        allow(robot, {"name", "version"}, {}, {"link", "joint"});
        for (const Node link : robot.children("link")) {
            found_.links.push_back(read_link(link));
        }
        for (const Node joint : robot.children("joint")) {
            found_.joints.push_back(read_joint(joint));
        }
        if (found_.links.empty()) {
            fail(robot, "the robot has no <link>; name the file that has them");
        }
        if (std::ranges::count(found_.links, world, &Link::name) == 0 &&
            std::ranges::count(found_.joints, world, &Joint::parent) > 0) {
            found_.links.push_back({.name = std::string(world), .line = line_of(robot)});
        }
        return std::move(found_);
    }

private:
    std::size_t line_at(std::ptrdiff_t offset) const {
        return 1 + (std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin());
    }
    std::size_t line_of(Node node) const { return line_at(node.offset_debug()); }

    [[noreturn]] void fail(Node node, const std::string& problem) const {
        fail_at_line(line_of(node), owner_.empty() ? problem : owner_ + ": " + problem);
    }

    void note(Node node, const std::string& what) {
        if (noted_.insert(what).second) {
            found_.unused.push_back(fmt::format("{} (line {})", what, line_of(node)));
        }
    }

    /// Notes all else that the element has as unused.
    void allow(Node node, Names attributes, Names once = {}, Names repeated = {}) {
        for (const pugi::xml_attribute attribute : node.attributes()) {
            const std::string_view name = attribute.name();
            if (!is_among(name, attributes) && !name.starts_with("xmlns")) {
                note(node, fmt::format("{} of <{}>", quote(name), node.name()));
            }
        }
        for (const Node child : node) {
            const std::string_view name = child.name();
            if (name.starts_with("xacro:")) {
                fail(child, expand_xacro);
            }
            if (is_among(name, once) && child != node.child(child.name())) {
                note(child, fmt::format("a second <{}> in <{}>", name, node.name()));
            } else if (!name.empty() && !is_among(name, once) && !is_among(name, repeated)) {
                note(child, fmt::format("<{:.80}>", name));
            }
        }
    }

    Node required(Node node, const char* name) const {
        if (node.child(name).empty()) {
            fail(node, fmt::format("<{}> needs a <{}>; add it", node.name(), name));
        }
        return node.child(name);
    }

    std::string text(Node node, const char* name) const {
        const std::string_view value = trimmed(node.attribute(name).value());
        if (value.empty()) {
            fail(node, fmt::format("<{}> needs {}=\"...\"; add it", node.name(), name));
        }
        if (value.find("${") != std::string_view::npos || value.find("$(") != std::string_view::npos) {
            fail(node, expand_xacro);
        }
        return std::string(value);
    }

    std::vector<double> numbers(Node node, const char* name, std::size_t count) const {
        const std::string value = text(node, name);
        std::vector<double> found;
        TextReader words(value);
        for (std::string_view word = words.word_anywhere(); !word.empty(); word = words.word_anywhere()) {
            found.push_back(to_real(word).value_or(NAN));
        }
        const bool may_be_infinite = std::string_view(node.name()) == "limit";
        const auto is_valid = [&](double x) { return may_be_infinite ? !std::isnan(x) : abs(x) <= largest_number; };
        if (found.size() != count || !std::ranges::all_of(found, is_valid)) {
            fail(node, fmt::format("{} of <{}> must be {}; found {}", name, node.name(),
                                   count == 1 ? "a number" : "three numbers with blanks between", quote(value)));
        }
        return found;
    }

    double number(Node node, const char* name, std::optional<double> fallback = {}) const {
        return fallback && node.attribute(name).empty() ? *fallback : numbers(node, name, 1)[0];
    }

    double not_negative(Node node, const char* name, std::optional<double> fallback = {}) const {
        const double value = number(node, name, fallback);
        if (value < 0) {
            fail(node, fmt::format("{} of <{}> must be 0 or more; found {}", name, node.name(), value));
        }
        return value;
    }

    Vec3 vector(Node node, const char* name, std::optional<Vec3> fallback = {}) const {
        if (fallback && node.attribute(name).empty()) {
            return *fallback;
        }
        const std::vector<double> found = numbers(node, name, 3);
        return {found[0], found[1], found[2]};
    }

    /// Roll, pitch and yaw are about the fixed axes x, y and z, in that order.
    Affine origin_in(Node parent) {
        const Node origin = parent.child("origin");
        allow(origin, {"xyz", "rpy"});
        const Vec3 degrees = (180 / std::numbers::pi) * vector(origin, "rpy", Vec3{});
        return {rotation_matrix({0, 0, 1}, degrees.z) * rotation_matrix({0, 1, 0}, degrees.y) *
                    rotation_matrix({1, 0, 0}, degrees.x),
                vector(origin, "xyz", Vec3{})};
    }

    /// A capsule gives three forms, and one with no volume gives none.
    std::vector<decltype(Geometry::form)> read_forms(Node form) {
        const std::string_view kind = form.name();
        if (kind == "mesh") {
            allow(form, {"filename", "scale"});
            const std::optional<double> even = to_real(trimmed(form.attribute("scale").value()));
            const Vec3 scale = even ? splat(number(form, "scale")) : vector(form, "scale", splat(1.0));
            if (scale.x != 0 && scale.y != 0 && scale.z != 0) {
                return {MeshFile{text(form, "filename"), scale}};
            }
        } else if (kind == "box") {
            allow(form, {"size"});
            const Vec3 half = 0.5 * vector(form, "size");
            if (half.x != 0 && half.y != 0 && half.z != 0) {
                return {Box{min(half, -half), max(half, -half)}};
            }
        } else if (kind == "sphere") {
            allow(form, {"radius"});
            if (const double radius = not_negative(form, "radius"); radius > 0) {
                return {Sphere{{}, radius}};
            }
        } else if (kind == "cylinder" || kind == "capsule") {
            allow(form, {"radius", "length"});
            const double radius = not_negative(form, "radius");
            const Vec3 end{0, 0, not_negative(form, "length") / 2};
            if (radius > 0 && end.z > 0) {
                const Cylinder shaft{-end, end, radius};
                if (kind == "capsule") {
                    return {shaft, Sphere{-end, radius}, Sphere{end, radius}};
                }
                return {shaft};
            }
            if (radius > 0 && kind == "capsule") {
                return {Sphere{{}, radius}};
            }
        } else {
            fail(form, fmt::format("there is no geometry {}; use a box, a cylinder, a sphere, a capsule or a mesh",
                                   quote(kind)));
        }
        note(form, fmt::format("a <{}> with no volume", kind));
        return {};
    }

    std::vector<Geometry> read_geometries(Node link, const char* role) {
        std::vector<Geometry> found;
        for (const Node node : link.children(role)) {
            allow(node, {"name"}, {"origin", "geometry"});
            const Affine origin = origin_in(node);
            const Node geometry = required(node, "geometry");
            const Node form = geometry.find_child([](Node child) { return child.type() == pugi::node_element; });
            if (form.empty()) {
                note(geometry, "an empty <geometry>");
                continue;
            }
            allow(geometry, {"name"}, {form.name()});
            for (auto& part : read_forms(form)) {
                found.push_back({line_of(form), origin, std::move(part)});
            }
        }
        return found;
    }

    double moment(Node inertia, const char* name) const {
        constexpr double rounding = 1e-15; // What an exporter's arithmetic leaves of a moment of zero.
        const double value = number(inertia, name);
        return value < 0 && value > -rounding ? 0 : not_negative(inertia, name);
    }

    void read_inertial(Node node, Link& link) {
        allow(node, {}, {"origin", "mass", "inertia"});
        link.inertial_origin = origin_in(node);
        allow(required(node, "mass"), {"value"});
        link.mass = not_negative(node.child("mass"), "value");
        if (link.mass > 0) {
            const Node inertia = required(node, "inertia");
            allow(inertia, {"ixx", "ixy", "ixz", "iyy", "iyz", "izz"});
            const double xy = number(inertia, "ixy", 0), xz = number(inertia, "ixz", 0), yz = number(inertia, "iyz", 0);
            link.inertia = {
                {moment(inertia, "ixx"), xy, xz}, {xy, moment(inertia, "iyy"), yz}, {xz, yz, moment(inertia, "izz")}};
        }
    }

    Link read_link(Node node) {
        owner_.clear();
        Link link{.name = text(node, "name"), .line = line_of(node)};
        owner_ = "link " + quote(link.name);
        allow(node, {"name"}, {"inertial"}, {"collision"});
        if (const Node inertial = node.child("inertial")) {
            read_inertial(inertial, link);
        }
        link.collisions = read_geometries(node, "collision");
        if (has_unreadable_mesh(link.collisions)) {
            if (auto visuals = read_geometries(node, "visual"); !visuals.empty() && !has_unreadable_mesh(visuals)) {
                link.collisions = std::move(visuals);
                link.uses_visuals = true;
            }
        }
        return link;
    }

    void read_limit(Node node, bool is_continuous, Joint& joint) {
        const Node limit = node.child("limit");
        allow(limit, {"lower", "upper", "effort"});
        const double effort = number(limit, "effort", 0);
        joint.effort = effort > 0 && effort <= largest_number ? effort : 0;
        if (is_continuous) {
            return;
        }
        // CAD exporters write zeros for a range that was never filled in, and Bullet reverses it to mean none.
        const double lower = number(limit, "lower", 0), upper = number(limit, "upper", 0);
        const bool is_given = !limit.attribute("lower").empty() || !limit.attribute("upper").empty();
        joint.lacks_limits = !is_given || lower > upper || (lower == 0 && upper == 0 && effort == 0);
        constexpr double far = 1e16; // What SDFormat writes for no limit.
        if (!joint.lacks_limits && (lower > -far || upper < far)) {
            joint.limits = {max(lower, -far), min(upper, far)};
        }
    }

    void read_motion(Node node, bool is_continuous, Joint& joint) {
        const Node dynamics = node.child("dynamics"), axis = node.child("axis");
        allow(dynamics, {"damping", "friction"});
        joint.damping = not_negative(dynamics, "damping", 0);
        joint.friction = not_negative(dynamics, "friction", 0);
        allow(axis, {"xyz"});
        joint.axis = vector(axis, "xyz", joint.axis);
        if (max_norm(joint.axis) < 1 / largest_number) {
            fail(axis, "the axis cannot be zero; give its direction");
        }
        read_limit(node, is_continuous, joint);
        if (const Node mimic = node.child("mimic")) {
            allow(mimic, {"joint", "multiplier", "offset"});
            joint.mimic = {text(mimic, "joint"), number(mimic, "multiplier", 1), number(mimic, "offset", 0)};
        }
    }

    std::optional<JointType> type_of(Node node) const {
        static const std::map<std::string, std::optional<JointType>> types{
            {"revolute", JointType::hinge}, {"continuous", JointType::hinge}, {"prismatic", JointType::slider},
            {"fixed", JointType::fixed},    {"spherical", JointType::ball},   {"floating", std::nullopt}};
        const std::string type = lower_case(text(node, "type"));
        if (const auto found = types.find(type); found != types.end()) {
            return found->second;
        }
        if (type == "planar") {
            fail(node, "a planar joint cannot be read; replace it with two prismatic joints and a continuous one, "
                       "with empty links between");
        }
        std::vector<std::string> names(types.size());
        std::ranges::transform(types, names.begin(), [](const auto& entry) { return entry.first; });
        fail(node, fmt::format("there is no type {}; {}", quote(type), suggest(type, names)));
    }

    Joint read_joint(Node node) {
        owner_.clear();
        Joint joint{.name = text(node, "name"), .line = line_of(node)};
        owner_ = "joint " + quote(joint.name);
        joint.type = type_of(node);
        joint.parent = text(required(node, "parent"), "link");
        joint.child = text(required(node, "child"), "link");
        joint.origin = origin_in(node);
        if (joint.type == JointType::hinge || joint.type == JointType::slider) {
            allow(node, {"name", "type"}, {"parent", "child", "origin", "axis", "limit", "dynamics", "mimic"});
            read_motion(node, lower_case(text(node, "type")) == "continuous", joint);
        } else if (joint.type == JointType::ball) {
            allow(node, {"name", "type"}, {"parent", "child", "origin", "dynamics"});
            allow(node.child("dynamics"), {"damping"});
            joint.damping = not_negative(node.child("dynamics"), "damping", 0);
        } else { // Exporters give these to fixed joints too, where they mean nothing.
            allow(node, {"name", "type"}, {"parent", "child", "origin"}, {"axis", "limit", "dynamics"});
        }
        return joint;
    }

    pugi::xml_document xml_;
    std::vector<std::ptrdiff_t> line_ends_;
    std::string owner_; ///< The link or joint that is being read.
    std::set<std::string> noted_;
    Description found_;
};

} // namespace

Description parse(std::string_view text) {
    return Parser(text).read();
}

bool is_readable(const MeshFile& mesh) {
    const std::string name = lower_case(mesh.uri);
    return name.ends_with(".stl") || name.ends_with(".obj") || name.ends_with(".ply") || name.ends_with(".dae");
}

} // namespace pl::urdf
