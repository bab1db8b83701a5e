#include "io/urdf/robot.h"

#include "base/text.h"
#include "io/disk.h"
#include "io/mesh/text_reader.h"
#include "io/urdf/link_tree.h"
#include "io/urdf/mesh_finder.h"
#include "pliant/files.h"
#include "scene/ranges.h"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace pl {
namespace {

constexpr std::uintmax_t max_urdf_bytes = 64'000'000;
constexpr double degrees_per_radian = 180 / std::numbers::pi;
constexpr double default_density = 1000; // URDF's units are SI.

Affine composed(const Affine& outer, const Affine& inner) {
    return {outer.linear * inner.linear, outer(inner.offset)};
}

Eigen::Matrix3d to_eigen(const Mat3& m) {
    return Eigen::Matrix3d{{m.x.x, m.x.y, m.x.z}, {m.y.x, m.y.y, m.y.z}, {m.z.x, m.z.y, m.z.z}};
}

Transform transform_of(const Affine& pose, const Vec3& scale) {
    const Eigen::AngleAxisd turn(to_eigen(pose.linear));
    return {
        scale, {{turn.axis().x(), turn.axis().y(), turn.axis().z()}, degrees_per_radian * turn.angle()}, pose.offset};
}

/// A scene's unit of position, for one of URDF's.
double unit_of(const urdf::Joint& joint) {
    return joint.type == JointType::hinge ? degrees_per_radian : 1;
}

std::string listed(std::span<const std::string> items) {
    constexpr std::size_t most = 30;
    return items.size() <= most
               ? fmt::format("{}", fmt::join(items, ", "))
               : fmt::format("{} and {} more", fmt::join(items.first(most), ", "), items.size() - most);
}

class RobotBuilder {
public:
    RobotBuilder(Scene& scene, const RobotDef& def, FunctionRef<Mesh(const std::filesystem::path&)> mesh_in)
        : scene_(&scene), def_(&def), mesh_in_(mesh_in), robot_(urdf::parse(read_file(def.file, max_urdf_bytes))),
          tree_(robot_), finder_(def.file), links_(robot_.links.size()), joint_ids_(robot_.joints.size()) {
        const urdf::Link& root = robot_.links[tree_.links.front()];
        root_is_world_ = root.name == urdf::world && root.collisions.empty() && robot_.links.size() > 1;
    }

    /// What is wrong with the RobotDef, given its file.
    void validate_def(const std::string& place) const {
        std::vector<std::string> movable;
        for (const urdf::Joint& joint : robot_.joints) {
            if ((joint.type == JointType::hinge || joint.type == JointType::slider) && !joint.mimic) {
                movable.push_back(joint.name);
            }
        }
        for (const auto& [name, drive] : def_->drives) {
            const std::string own_place = fmt::format("{}.drives.{}", place, name);
            const auto joint = std::ranges::find(robot_.joints, name, &urdf::Joint::name);
            if (joint == robot_.joints.end()) {
                throw InputError(own_place,
                                 fmt::format("the robot has no joint {}; {}", quote(name), suggest(name, movable)));
            }
            if (std::ranges::count(movable, name) == 0) {
                throw InputError(own_place,
                                 joint->mimic
                                     ? fmt::format("this joint mimics {}; drive that one", quote(joint->mimic->joint))
                                     : "only a revolute, continuous or prismatic joint can be driven");
            }
            tables::RangeCheck()(drive, own_place);
        }
        const auto frees = [&](std::size_t joint) { return is_on_world(joint) && !type_of(joint); };
        if (def_->floating && root_is_world_ && std::ranges::none_of(tree_.joints, frees)) {
            throw InputError(place + ".floating", "the file joins the robot to the world by a joint that moves; "
                                                  "remove that joint, or leave this out");
        }
    }

    void add() {
        place_links();
        for (std::size_t link = 0; link < links_.size(); ++link) {
            if (!root_is_world_ || link != tree_.links.front()) {
                blame("link", robot_.links[link], [&] { links_[link].id = scene_->add_rigid(body_for(link)); });
            }
        }
        if (!root_is_world_ && !def_->floating) {
            blame("link", robot_.links[tree_.links.front()], [&] { scene_->add_joint(root_joint()); });
        }
        for (const std::size_t joint : tree_.joints) {
            if (const std::optional<JointType> type = type_of(joint)) {
                blame("joint", robot_.joints[joint],
                      [&] { joint_ids_[joint] = scene_->add_joint(joint_for(joint, *type)); });
            }
        }
        scene_->add_input_file(def_->file);
        for (const std::filesystem::path& file : files_) {
            scene_->add_input_file(file);
        }
        warn("these parts of its file are not used: {}", robot_.unused);
        for (const auto& [text, names] : remarks_) {
            warn(text, names);
        }
    }

private:
    struct PlacedLink {
        Affine pose;
        bool moves = false;
        std::size_t top = 0;   ///< The highest link that it is fixed to, or itself.
        double mass_below = 0; ///< Its own, and that of all that hangs from it.
        bool has_shapes_below = false;
        BodyId id;
    };

    template <class Part, class Work>
    static void blame(const char* kind, const Part& part, const Work& work) {
        try {
            work();
        } catch (const InputError& error) {
            fail_at_line(part.line, fmt::format("{} {}: {}", kind, quote(part.name), error.what()));
        }
    }

    void warn(const std::string& text, std::span<const std::string> items) {
        if (!items.empty()) {
            scene_->add_warning(
                fmt::format("robot {}: {}", quote(def_->name), fmt::format(fmt::runtime(text), listed(items))));
        }
    }

    /// Parts with the same remark share a warning.
    void remark(const char* text, const std::string& name) { remarks_[text].push_back(quote(name)); }

    bool is_on_world(std::size_t joint) const { return root_is_world_ && tree_.parent[joint] == tree_.links.front(); }

    /// None if it leaves its child free.
    std::optional<JointType> type_of(std::size_t joint) const {
        const std::optional<JointType> type = robot_.joints[joint].type;
        return def_->floating && is_on_world(joint) && type == JointType::fixed ? std::nullopt : type;
    }

    void place_links() {
        for (const std::size_t link : tree_.links) {
            PlacedLink& own = links_[link];
            own.top = link;
            if (const std::optional<std::size_t> joint = tree_.joint_above[link]) {
                const PlacedLink& parent = links_[tree_.parent[*joint]];
                const bool is_fixed = type_of(*joint) == JointType::fixed;
                own.pose = composed(parent.pose, robot_.joints[*joint].origin);
                own.moves = parent.moves || !is_fixed;
                own.top = is_fixed ? parent.top : link;
            } else {
                own.pose = Affine::from({.rotate = def_->rotate, .translate = def_->translate});
                own.moves = def_->floating && !root_is_world_;
            }
        }
        for (const std::size_t link : std::views::reverse(tree_.links)) {
            PlacedLink& own = links_[link];
            own.mass_below += robot_.links[link].mass;
            own.has_shapes_below = own.has_shapes_below || !robot_.links[link].collisions.empty();
            if (const std::optional<std::size_t> joint = tree_.joint_above[link]; joint && type_of(*joint)) {
                PlacedLink& parent = links_[tree_.parent[*joint]];
                parent.mass_below += own.mass_below;
                parent.has_shapes_below = parent.has_shapes_below || own.has_shapes_below;
            } else if (own.moves && own.mass_below == 0 && !own.has_shapes_below) {
                fail_at_line(robot_.links[link].line,
                             fmt::format("link {} is free, and has no mass or shape; give it an <inertial>",
                                         quote(robot_.links[link].name)));
            }
        }
    }

    Shape shape_for(const urdf::Geometry& geometry, const Affine& link_pose) {
        const Affine pose = composed(link_pose, geometry.origin);
        return std::visit(
            [&]<class Form>(const Form& form) -> Shape {
                if constexpr (std::is_same_v<Form, urdf::MeshFile>) {
                    if (!is_readable(form)) {
                        throw InputError(
                            "", fmt::format("the collision mesh \"{}\" is not an .stl, .obj, .ply or .dae file; "
                                            "convert it, as `assimp export FILE mesh.stl` does",
                                            form.uri));
                    }
                    return {mesh_in_(*files_.insert(finder_.find(form.uri)).first), transform_of(pose, form.scale)};
                } else {
                    return {form, transform_of(pose, splat(1.0))};
                }
            },
            geometry.form);
    }

    Inertial inertial_for(const urdf::Link& link, const Affine& link_pose) {
        const Affine frame = composed(link_pose, link.inertial_origin);
        Mat3 inertia = link.inertia;
        // Makers ship files whose products of inertia are too large for their moments.
        const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> principal(to_eigen(inertia));
        for (int k = 0; k < 2 && principal.eigenvalues()[k] < 0; ++k) {
            const Eigen::Vector3d axis = principal.eigenvectors().col(k);
            const Vec3 along{axis.x(), axis.y(), axis.z()};
            inertia = inertia - principal.eigenvalues()[k] * outer(along, along);
        }
        if (principal.eigenvalues()[0] < -1e-4 * principal.eigenvalues()[2]) {
            remark("these links have a negative principal moment of inertia, which is taken as zero: {}; correct "
                   "their <inertia>",
                   link.name);
        } else if (principal.eigenvalues().sum() <
                   1.99 * principal.eigenvalues()[2]) { // Beyond rounding to three digits.
            remark("these links have a principal moment of inertia that is above the sum of the other two, as no body "
                   "has: {}; it is used as it is, so correct their <inertia>",
                   link.name);
        }
        const Mat3 turned = frame.linear * inertia * transpose(frame.linear);
        return {link.mass, frame.offset, 0.5 * (turned + transpose(turned))};
    }

    RigidDef body_for(std::size_t index) {
        const urdf::Link& link = robot_.links[index];
        const PlacedLink& own = links_[index];
        RigidDef body{.name = def_->name + "/" + link.name};
        for (const urdf::Geometry& geometry : link.collisions) {
            body.shapes.push_back(shape_for(geometry, own.pose));
        }
        if (link.uses_visuals) {
            remark("these links collide with their <visual> geometry, since their collision meshes are not .stl, .obj, "
                   ".ply or .dae files: {}",
                   link.name);
        }
        if (own.moves && links_[own.top].mass_below == 0 && !body.shapes.empty()) {
            body.density = default_density;
            remark("these links move and carry no mass, so they get a density of 1000: {}; give each an <inertial>",
                   link.name);
        } else {
            body.inertial = inertial_for(link, own.pose);
        }
        return body;
    }

    JointDef root_joint() const {
        const std::size_t root = tree_.links.front();
        std::string name = robot_.links[root].name;
        while (std::ranges::count(robot_.joints, name, &urdf::Joint::name) > 0) {
            name += "_fixed";
        }
        return {.name = def_->name + "/" + name, .body = links_[root].id, .point = links_[root].pose.offset};
    }

    Drive drive_for(const urdf::Joint& joint, Drive drive) {
        const auto exceeds = [&](const Key<double>& key) { return abs(key.value) > joint.effort; };
        if (joint.effort > 0 && drive.kind != Drive::Kind::force) {
            drive.max_force = drive.max_force.value_or(joint.effort);
        } else if (joint.effort > 0 && std::ranges::any_of(drive.value.keys(), exceeds)) {
            remark("these joints are driven with more force than their effort limit, which only bounds a position or "
                   "velocity drive: {}",
                   joint.name);
        }
        return drive;
    }

    JointDef joint_for(std::size_t index, JointType type) {
        const urdf::Joint& joint = robot_.joints[index];
        const PlacedLink& child = links_[tree_.child[index]];
        JointDef def{.name = def_->name + "/" + joint.name,
                     .type = type,
                     .body = child.id,
                     .other = is_on_world(index) ? std::nullopt : std::optional(links_[tree_.parent[index]].id),
                     .point = child.pose.offset,
                     .damping = joint.damping,
                     .friction = joint.friction};
        if (type == JointType::hinge || type == JointType::slider) {
            def.axis = child.pose.linear * normalized(joint.axis);
        }
        if (joint.limits) {
            def.limits = {unit_of(joint) * (*joint.limits)[0], unit_of(joint) * (*joint.limits)[1]};
        }
        if (joint.lacks_limits) {
            remark("these joints move without limits, since their <limit> has no range: {}", joint.name);
        }
        if (const auto drive = def_->drives.find(joint.name); drive != def_->drives.end()) {
            def.drive = drive_for(joint, drive->second);
        }
        if (const std::optional<std::size_t> leader = tree_.mimicked[index]; leader && joint.mimic) {
            def.mimic = {joint_ids_[*leader],
                         joint.mimic->multiplier * (unit_of(joint) / unit_of(robot_.joints[*leader])),
                         joint.mimic->offset * unit_of(joint)};
        }
        return def;
    }

    Scene* scene_;
    const RobotDef* def_;
    FunctionRef<Mesh(const std::filesystem::path&)> mesh_in_;
    urdf::Description robot_;
    urdf::LinkTree tree_;
    urdf::MeshFinder finder_;
    bool root_is_world_ = false;
    std::vector<PlacedLink> links_;
    std::vector<JointId> joint_ids_;
    std::set<std::filesystem::path> files_;
    std::map<std::string, std::vector<std::string>> remarks_;
};

template <class Work>
auto within_file(const std::filesystem::path& file, const Work& work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw error.in_file(file.string());
    }
}

} // namespace

void add_robot(Scene& scene, const RobotDef& def, FunctionRef<Mesh(const std::filesystem::path&)> mesh_in) {
    if (def.name.empty()) {
        throw InputError("robots", "a robot needs a name");
    }
    const std::string place = "robots." + def.name;
    tables::RangeCheck()(Transform{.rotate = def.rotate, .translate = def.translate}, place);
    RobotBuilder builder = within_file(def.file, [&] { return RobotBuilder(scene, def, mesh_in); });
    builder.validate_def(place);
    within_file(def.file, [&] { builder.add(); });
}

void add_robot(Scene& scene, const RobotDef& def) {
    std::map<std::filesystem::path, Mesh> meshes;
    Scene larger = scene;
    add_robot(larger, def, [&](const std::filesystem::path& file) {
        const auto known = meshes.find(file);
        return (known != meshes.end() ? known : meshes.emplace(file, read_mesh(file)).first)->second;
    });
    scene = std::move(larger);
}

} // namespace pl
