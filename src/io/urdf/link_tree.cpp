#include "io/urdf/link_tree.h"

#include "base/text.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace pl::urdf {
namespace {

class NameIndex {
public:
    template <class Part>
    NameIndex(const std::vector<Part>& parts, const char* kind) : kind_(kind) {
        for (const Part& part : parts) {
            if (const auto [first, is_new] = places_.emplace(part.name, names_.size()); !is_new) {
                fail_at_line(part.line, fmt::format("the {} on line {} is named {} too; give each its own name", kind,
                                                    parts[first->second].line, quote(part.name)));
            }
            names_.push_back(part.name);
        }
    }

    std::size_t at(const std::string& name, const Joint& user) const {
        if (const auto found = places_.find(name); found != places_.end()) {
            return found->second;
        }
        fail_at_line(user.line, fmt::format("joint {}: no {} is named {}; {}", quote(user.name), kind_, quote(name),
                                            suggest(name, names_)));
    }

private:
    const char* kind_;
    std::map<std::string, std::size_t> places_;
    std::vector<std::string> names_;
};

/// Each part after the one that it depends on, and otherwise as they are. Fails on a cycle.
template <class Part>
std::vector<std::size_t> in_dependent_order(const std::vector<Part>& parts,
                                            const std::vector<std::optional<std::size_t>>& depends_on,
                                            const char* cycle) {
    std::vector<std::size_t> order;
    std::vector<std::optional<std::size_t>> reached_from(parts.size());
    for (std::size_t start = 0; start < parts.size(); ++start) {
        const std::ptrdiff_t first = std::ssize(order);
        std::optional<std::size_t> part = start;
        for (; part && !reached_from[*part]; part = depends_on[*part]) {
            reached_from[*part] = start;
            order.push_back(*part);
        }
        if (part && reached_from[*part] == start) {
            fail_at_line(parts[*part].line, fmt::format(fmt::runtime(cycle), quote(parts[*part].name)));
        }
        std::reverse(order.begin() + first, order.end());
    }
    return order;
}

} // namespace

LinkTree::LinkTree(const Description& robot) : joint_above(robot.links.size()) {
    const NameIndex link_names(robot.links, "link"), joint_names(robot.joints, "joint");
    std::vector<std::optional<std::size_t>> link_above(robot.links.size());
    for (const Joint& joint : robot.joints) {
        parent.push_back(link_names.at(joint.parent, joint));
        child.push_back(link_names.at(joint.child, joint));
        if (const std::optional<std::size_t> other = joint_above[child.back()]) {
            fail_at_line(joint.line,
                         fmt::format("link {} is the child of both {} and {}; remove one, and close the "
                                     "loop with a joint of the scene",
                                     quote(joint.child), quote(robot.joints[*other].name), quote(joint.name)));
        }
        joint_above[child.back()] = child.size() - 1;
        link_above[child.back()] = parent.back();
        mimicked.emplace_back();
        if (joint.mimic) {
            const std::size_t leader = mimicked.back().emplace(joint_names.at(joint.mimic->joint, joint));
            if (robot.joints[leader].type != JointType::hinge && robot.joints[leader].type != JointType::slider) {
                fail_at_line(joint.line, fmt::format("joint {} mimics {}, which has no position; name a revolute, "
                                                     "continuous or prismatic joint",
                                                     quote(joint.name), quote(joint.mimic->joint)));
            }
        }
    }
    links = in_dependent_order(robot.links, link_above,
                               "link {} is its own ancestor; remove a joint, and close the loop in the scene");
    joints = in_dependent_order(robot.joints, mimicked, "joint {} comes to mimic itself; remove a <mimic>");
    for (const std::size_t link : links) {
        if (link != links.front() && !joint_above[link]) {
            fail_at_line(robot.links[link].line,
                         fmt::format("both {} and {} are the child of no joint, and a robot has one root; join them",
                                     quote(robot.links[links.front()].name), quote(robot.links[link].name)));
        }
    }
}

} // namespace pl::urdf
