#include "scene/connections.h"

#include "base/text.h"
#include "math/key_times.h"
#include "pliant/error.h"

#include <fmt/core.h>

namespace pl {
namespace {

using Method = BodyPlace::Method;

Method method_of(const Scene& scene, BodyId body) {
    return scene.bodies()[body.index].method;
}

std::string quoted_name(const Scene& scene, BodyId body) {
    return quote(scene.body_names()[body.index]);
}

void require_surface(const Scene& scene, BodyId body, const std::string& place, const char* advice) {
    const Method method = method_of(scene, body);
    const std::size_t index = scene.bodies()[body.index].index;
    const std::string name = quoted_name(scene, body);
    if (method == Method::emitter) {
        throw InputError(place, name + " is poured, so it has no surface to select; " + advice);
    }
    if (method == Method::mpm && std::holds_alternative<Fluid>(scene.particle_bodies()[index].material)) {
        throw InputError(place, name + " is a liquid, which does not keep its surface; " + advice);
    }
    if (method == Method::rigid && scene.rigid_bodies()[index].shapes.empty()) {
        throw InputError(place, name + " has no surface; give it a \"shape\"");
    }
}

void require_selectable(const Scene& scene, BodyId body, const Selection& where, const std::string& place) {
    if (const Method method = method_of(scene, body); method != Method::fem && std::holds_alternative<Set>(where)) {
        throw InputError(place + ".select",
                         fmt::format("{} is {} no sets; select by a \"shape\"", quoted_name(scene, body),
                                     method == Method::rigid ? "rigid, so it has" : "made of particles, which have"));
    }
}

void require_rigid(const Scene& scene, BodyId body, const std::string& place) {
    if (const Method method = method_of(scene, body); method != Method::rigid) {
        throw InputError(place,
                         fmt::format("a joint connects rigid bodies, and {} is not one{}", quoted_name(scene, body),
                                     method == Method::emitter
                                         ? ""
                                         : "; tie it to a rigid body with \"ties\", and put the joint on that"));
    }
}

bool has_position(const JointDef& joint) {
    return joint.type == JointType::hinge || joint.type == JointType::slider;
}

void validate_mimic(const Scene& scene, const JointDef& def, const Mimic& mimic, const std::string& place) {
    if (const JointDef& followed = scene.joints()[mimic.joint.index]; !has_position(followed)) {
        throw InputError(place + ".joint",
                         quote(followed.name) + " has no position to follow; name a hinge or a slider");
    }
    if (def.drive && def.drive->kind != Drive::Kind::force) {
        throw InputError(place, fmt::format("the drive's {} sets the joint's motion too; keep one of them",
                                            key_of(def.drive->kind)));
    }
}

} // namespace

void validate_connection(const Scene& scene, const SupportDef& def, const std::string& place) {
    if (method_of(scene, def.body) == Method::rigid) {
        throw InputError(place + ".body", quoted_name(scene, def.body) +
                                              " is rigid; constrain or move it with one of \"joints\", such as a "
                                              "fixed joint or a slider with a drive");
    }
    require_surface(scene, def.body, place + ".body", "use a collider");
    require_selectable(scene, def.body, def.where, place);
}

void validate_connection(const Scene& scene, const LoadDef& def, const std::string& place) {
    const Set* set = std::get_if<Set>(&def.where);
    const bool on_all = method_of(scene, def.body) == Method::rigid && set != nullptr && set->name.empty();
    if (!on_all || !is_zero(def.pressure) || !is_zero(def.traction)) {
        require_surface(scene, def.body, place + ".body", "use a collider");
    }
    if (!on_all) {
        require_selectable(scene, def.body, def.where, place);
    }
}

void validate_connection(const Scene& scene, const ProbeDef& def, const std::string& place) {
    if (method_of(scene, def.body) == Method::emitter) {
        throw InputError(place + ".body", "an emitter has no material at the start to follow; probe another body");
    }
}

void validate_connection(const Scene& scene, const JointDef& def, const std::string& place) {
    require_rigid(scene, def.body, place + ".body");
    require_rigid(scene, def.other.value_or(def.body), place + ".other");
    if (def.other == def.body) {
        throw InputError(place + ".other", "it is the same as \"body\"; name another, or leave it out for the world");
    }
    if (has_position(def) && !def.axis) {
        throw InputError(place + ".axis", "a hinge or a slider needs one; add it");
    }
    if ((def.type == JointType::hinge || def.type == JointType::ball) && !def.point) {
        throw InputError(place + ".point", "a hinge or a ball joint needs one to turn about; add it");
    }
    for (const auto& [key, is_given] : {std::pair{".limits", def.limits.has_value()},
                                        {".friction", def.friction != 0},
                                        {".drive", def.drive.has_value()},
                                        {".mimic", def.mimic.has_value()}}) {
        if (is_given && !has_position(def)) {
            throw InputError(place + key, "it is for a hinge or a slider; remove it, or change the joint's type");
        }
    }
    if (def.mimic) {
        validate_mimic(scene, def, *def.mimic, place + ".mimic");
    }
}

void validate_connection(const Scene& scene, const TieDef& def, const std::string& place) {
    require_surface(scene, def.body, place + ".body", "use contact.stick");
    require_surface(scene, def.other, place + ".other", "use contact.stick");
    if (def.other == def.body) {
        throw InputError(place + ".other", "it is the same as \"body\"; a tie bonds two bodies");
    }
    if (def.where) {
        require_selectable(scene, def.body, *def.where, place);
    }
}

const char* key_of(Drive::Kind kind) {
    return std::array{"position", "velocity", "force"}.at(static_cast<std::size_t>(kind));
}

} // namespace pl
