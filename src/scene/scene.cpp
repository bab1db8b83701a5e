#include "pliant/scene.h"

#include "base/text.h"
#include "material/law.h"
#include "pliant/error.h"
#include "scene/connections.h"
#include "scene/validate.h"
#include "scene/variation.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

/// Lists whose parts have the same columns in the history, or files of the same kind, and so cannot share a name.
const std::vector<std::map<std::string, const char*>> lists_that_share_names{
    {{"bodies", "a body"}, {"sinks", "a sink"}},
    {{"supports", "a support"}, {"colliders", "a collider"}, {"joints", "a joint"}, {"ties", "a tie"}}};

void require_room(std::size_t count, const std::string& list) {
    if (count >= Scene::max_parts) {
        throw InputError(list, fmt::format("a scene can have at most {}; merge some into one", Scene::max_parts));
    }
}

void validate_name(const std::string& name, bool is_taken, const std::string& place) {
    if (name.empty() || name.size() > Scene::max_name_bytes) {
        throw InputError(place, fmt::format("must have from 1 to {} bytes", Scene::max_name_bytes));
    }
    // XML has no way to write most control characters, nor U+FFFE and U+FFFF.
    if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }) ||
        name.find("\uFFFE") != std::string::npos || name.find("\uFFFF") != std::string::npos) {
        throw InputError(place, "cannot hold a line break, a tab or another control character");
    }
    if (is_taken) {
        throw InputError(place, fmt::format("{} is used twice; give each its own name", quote(name)));
    }
}

[[noreturn]] void refuse_shared_name(const std::string& name, const std::string& place, const std::string& kinds) {
    throw InputError(place + ".name", fmt::format("{} are both named {}; give each its own name", kinds, quote(name)));
}

void validate_filled(const Shape& shape, const std::string& place) {
    validate(shape, place);
    if (std::holds_alternative<Plane>(shape.form)) {
        throw InputError(place, "a plane has no end, so it cannot be filled; use a box");
    }
}

template <class Def>
void validate_speeds(const Def& def, const std::string& place) {
    validate(def.velocity, place + ".velocity");
    validate(def.angular_velocity, place + ".angular_velocity");
}

void validate_solid(const Material& material, const std::string& place) {
    validate(material, place);
    if (is_for_particles_only(material)) {
        const char* model = std::visit([](const auto& own) { return own.name; }, material);
        throw InputError(place, fmt::format("finite elements cannot follow a {}; give the body the method \"mpm\"",
                                            std::holds_alternative<Fluid>(material) ? model : quote(model) + " soil"));
    }
}

void validate_axes(const std::string& axes, const std::string& place) {
    std::string sorted = lower_case(axes);
    std::ranges::sort(sorted);
    if (sorted.empty() || !std::ranges::includes(std::string_view("xyz"), sorted)) {
        throw InputError(place,
                         fmt::format("must name each constrained axis once, as \"xyz\", \"xz\" or \"y\" does; found {}",
                                     quote(axes)));
    }
}

void validate_attributes(const std::vector<AttributeDef>& attributes) {
    if (attributes.size() > Scene::max_attributes) {
        throw InputError("attributes", fmt::format("a scene can have at most {}; join some, as components of one",
                                                   Scene::max_attributes));
    }
    std::set<std::string> seen;
    for (const AttributeDef& attribute : attributes) {
        validate_name(attribute.name, seen.contains(attribute.name), fmt::format("attributes.{}.name", seen.size()));
        const std::string place = "attributes." + attribute.name;
        if (std::ranges::count(output_fields(), attribute.name) > std::ranges::count(solid_fields(), attribute.name)) {
            throw InputError(place, "one of pliant's own arrays has this name; choose another");
        }
        validate_count(attribute.components, AttributeDef::max_components, place + ".components");
        seen.insert(attribute.name);
    }
}

void validate_fields(const std::vector<std::string>& fields) {
    for (const std::string& field : fields) {
        if (std::ranges::find(output_fields(), field) == output_fields().end()) {
            throw InputError("output.fields",
                             fmt::format("unknown field {}; {}", quote(field), suggest(field, output_fields())));
        }
    }
}

} // namespace

Scene::Scene(const SceneDef& def) : def_(def) {
    validate_positive(def.time.end, "time.end");
    validate_count(def.time.frames, max_frames, "time.frames");
    validate_positive(def.time.step.value_or(1), "time.step");
    validate(def.gravity, "gravity");
    validate_positive(def.mpm.cell.value_or(1), "mpm.cell");
    validate_not_negative(def.mpm.damping, "mpm.damping");
    validate_not_negative(def.fem.damping.mass, "fem.damping.mass");
    validate_not_negative(def.fem.damping.stiffness, "fem.damping.stiffness");
    validate_not_negative(def.contact.friction.value_or(0), "contact.friction");
    validate_positive(def.contact.gap.value_or(1), "contact.gap");
    validate_fields(def.output.fields.value_or(output_fields()));
    validate_attributes(def.attributes);
}

std::string Scene::admit(const std::string& name, const std::string& list) const {
    const auto has = [&](const std::string& own) { return indices_.contains(own) && indices_.at(own).contains(name); };
    const std::size_t count = indices_.contains(list) ? indices_.at(list).size() : 0;
    const std::string joins = list == "emitters" ? "bodies" : list, place = fmt::format("{}.{}", list, name);
    require_room(joins == "bodies" ? bodies_.size() : count, joins);
    validate_name(name, has(list), fmt::format("{}.{}.name", list, count));
    for (const auto& group : lists_that_share_names) {
        for (const auto& [other, kind] : group) {
            if (group.contains(joins) && has(other)) {
                refuse_shared_name(name, place,
                                   fmt::format("{} and {}", kind, list == joins ? group.at(list) : "an emitter"));
            }
        }
    }
    return place;
}

std::size_t Scene::index_of(const std::string& name, const std::string& list, const char* kind) const {
    std::vector<std::string> names;
    if (const auto parts = indices_.find(list); parts != indices_.end()) {
        if (const auto found = parts->second.find(name); found != parts->second.end()) {
            return found->second;
        }
        names.resize(parts->second.size());
        for (const auto& [other, index] : parts->second) {
            names[index] = other;
        }
    }
    throw InputError("", fmt::format("no {} is named {}; {}", kind, quote(name), suggest(name, names)));
}

template <class Def>
std::size_t Scene::append(Def def, std::vector<Def>& parts, const std::string& list) {
    indices_[list][def.name] = parts.size();
    parts.push_back(std::move(def));
    return parts.size() - 1;
}

template <class Def>
BodyId Scene::append_body(Def def, std::vector<Def>& parts, BodyPlace::Method method) {
    indices_["bodies"][def.name] = bodies_.size();
    body_names_.push_back(def.name);
    bodies_.push_back({method, parts.size()});
    parts.push_back(std::move(def));
    return {bodies_.size() - 1};
}

BodyId Scene::add_particles(ParticlesDef def) {
    const std::string place = admit(def.name, "bodies");
    for (const Variation& variation : def.variations) {
        if (std::ranges::count(def_.attributes, variation.parameter, &AttributeDef::name) > 0) {
            refuse_shared_name(variation.parameter, place + ".variations", "a parameter that varies and an attribute");
        }
    }
    if (def.cloud) {
        validate(*def.cloud, place + ".shape");
        validate(def.shape.transform, place + ".shape");
    } else {
        validate_filled(def.shape, place + ".shape");
    }
    validate_speeds(def, place);
    validate(def.material, place + ".material");
    validate(def.variations, std::array{SetMaterial{"", def.material}}, place + ".variations");
    validate_count(def.particles_per_cell, max_particles_per_cell, place + ".particles_per_cell");
    validate_finite(def.initial_stress.pressure, place + ".initial_stress.pressure");
    validate_not_negative(def.initial_stress.k0.value_or(0), place + ".initial_stress.k0");
    return append_body(std::move(def), particle_bodies_, BodyPlace::Method::mpm);
}

BodyId Scene::add_solid(SolidDef def) {
    const std::string place = admit(def.name, "bodies");
    validate_filled(def.shape, place + ".shape");
    validate_speeds(def, place);
    if (const auto* by_set = std::get_if<std::vector<SetMaterial>>(&def.material)) {
        for (const auto& [set, material] : *by_set) {
            validate_solid(material, fmt::format("{}.material.{}", place, set));
        }
        validate(def.variations, *by_set, place + ".variations");
    } else {
        validate_solid(std::get<Material>(def.material), place + ".material");
        validate(def.variations, std::array{SetMaterial{"", std::get<Material>(def.material)}}, place + ".variations");
    }
    validate_count(def.order.value_or(1), 2, place + ".order");
    validate_positive(def.element_size.value_or(1), place + ".element_size");
    if (const Mesh* mesh = std::get_if<Mesh>(&def.shape.form);
        !def.element_size && (mesh == nullptr || mesh->tetrahedra() == nullptr)) {
        throw InputError(
            place + ".element_size",
            "the shape has no tetrahedra, so it needs this to be meshed; try a third of its least thickness");
    }
    return append_body(std::move(def), solids_, BodyPlace::Method::fem);
}

BodyId Scene::add_rigid(RigidDef def) {
    const std::string place = admit(def.name, "bodies");
    require_room(max(def.shapes.size(), std::size_t{1}) - 1, place + ".shape");
    for (std::size_t s = 0; s < def.shapes.size(); ++s) {
        validate_filled(def.shapes[s],
                        def.shapes.size() == 1 ? place + ".shape" : fmt::format("{}.shape.{}", place, s));
    }
    validate_speeds(def, place);
    if (def.inertial) {
        validate_not_negative(def.density, place + ".density");
        validate(*def.inertial, place + ".inertial");
    } else if (def.shapes.empty()) {
        throw InputError(place + ".shape", "a rigid body needs a shape, or an \"inertial\" that gives its mass");
    } else {
        validate_positive(def.density, place + ".density");
    }
    return append_body(std::move(def), rigid_bodies_, BodyPlace::Method::rigid);
}

BodyId Scene::add_emitter(EmitterDef def) {
    const std::string place = admit(def.name, "emitters");
    validate(def.material, place + ".material");
    validate(def.center, place + ".center");
    validate_positive(def.radius, place + ".radius");
    validate_direction(def.velocity, place + ".velocity");
    validate_not_negative(def.start, place + ".start");
    validate_finite(def.stop.value_or(0), place + ".stop");
    if (def.stop && *def.stop <= def.start) {
        throw InputError(place + ".stop",
                         fmt::format("must be later than start, which is {}; found {}", def.start, *def.stop));
    }
    validate_count(def.particles_per_cell, max_particles_per_cell, place + ".particles_per_cell");
    indices_["emitters"][def.name] = emitters_.size();
    return append_body(std::move(def), emitters_, BodyPlace::Method::emitter);
}

SinkId Scene::add_sink(SinkDef def) {
    const std::string place = admit(def.name, "sinks");
    validate(def.shape, place + ".shape");
    return {append(std::move(def), sinks_, "sinks")};
}

SupportId Scene::add_support(SupportDef def) {
    const std::string place = admit(def.name, "supports");
    validate_connection(*this, def, place);
    validate(def.where, place + ".select");
    validate_axes(def.axes, place + ".axes");
    validate(def.motion, place + ".motion");
    return {append(std::move(def), supports_, "supports")};
}

LoadId Scene::add_load(LoadDef def) {
    const std::string place = fmt::format("loads.{}", loads_.size());
    require_room(loads_.size(), "loads");
    validate_connection(*this, def, place);
    validate(def.where, place + ".select");
    validate(def.pressure, place + ".pressure");
    validate(def.traction, place + ".traction");
    validate(def.force, place + ".force");
    validate(def.torque, place + ".torque");
    loads_.push_back(std::move(def));
    return {loads_.size() - 1};
}

ColliderId Scene::add_collider(ColliderDef def) {
    const std::string place = admit(def.name, "colliders");
    validate(def.shape, place + ".shape");
    validate_not_negative(def.friction, place + ".friction");
    validate(def.motion, place + ".motion");
    if (def.symmetry && (!std::holds_alternative<Plane>(def.shape.form) || def.friction != 0 || def.stick)) {
        throw InputError(place + ".symmetry", "it is for a plane that has no friction and does not stick");
    }
    return {append(std::move(def), colliders_, "colliders")};
}

ProbeId Scene::add_probe(ProbeDef def) {
    const std::string place = admit(def.name, "probes");
    if (method_of(*this, def.body, place + ".body") == BodyPlace::Method::emitter) {
        throw InputError(place + ".body", "an emitter has no material at the start to follow; probe another body");
    }
    validate(def.point, place + ".point");
    return {append(std::move(def), probes_, "probes")};
}

JointId Scene::add_joint(JointDef def) {
    const std::string place = admit(def.name, "joints");
    validate(def.point.value_or(Vec3{}), place + ".point");
    validate_direction(def.axis.value_or(Vec3{1, 0, 0}), place + ".axis");
    for (const double limit : def.limits.value_or(std::array{0.0, 0.0})) {
        validate_finite(limit, place + ".limits");
    }
    validate_not_negative(def.damping, place + ".damping");
    validate_not_negative(def.friction, place + ".friction");
    if (def.drive) {
        validate(def.drive->value, place + ".drive." + key_of(def.drive->kind));
        validate_positive(def.drive->max_force.value_or(1), place + ".drive.max_force");
    }
    if (def.mimic) {
        validate_finite(def.mimic->multiplier, place + ".mimic.multiplier");
        validate_finite(def.mimic->offset, place + ".mimic.offset");
    }
    validate_connection(*this, def, place);
    return {append(std::move(def), joints_, "joints")};
}

TieId Scene::add_tie(TieDef def) {
    const std::string place = admit(def.name, "ties");
    validate_connection(*this, def, place);
    validate(def.where.value_or(Set{}), place + ".select");
    return {append(std::move(def), ties_, "ties")};
}

void Scene::add_contact_pair(ContactPairDef def) {
    const std::string place = fmt::format("contact.pairs.{}", contact_pairs_.size());
    require_room(contact_pairs_.size(), "contact.pairs");
    method_of(*this, def.body, place + ".body");
    method_of(*this, def.other, place + ".other");
    validate_not_negative(def.friction.value_or(0), place + ".friction");
    const auto [low, high] = std::minmax(def.body.index, def.other.index);
    const auto [earlier, is_new] =
        indices_["contact.pairs"].emplace(fmt::format("{} {}", low, high), contact_pairs_.size());
    if (!is_new) {
        throw InputError(place, fmt::format("contact.pairs.{} is also of {} and {}; keep one of them", earlier->second,
                                            quote(body_names_[low]), quote(body_names_[high])));
    }
    contact_pairs_.push_back(def);
}

BodyId Scene::body(const std::string& name) const {
    return {index_of(name, "bodies", "body")};
}
SinkId Scene::sink(const std::string& name) const {
    return {index_of(name, "sinks", "sink")};
}
SupportId Scene::support(const std::string& name) const {
    return {index_of(name, "supports", "support")};
}
ColliderId Scene::collider(const std::string& name) const {
    return {index_of(name, "colliders", "collider")};
}
ProbeId Scene::probe(const std::string& name) const {
    return {index_of(name, "probes", "probe")};
}
JointId Scene::joint(const std::string& name) const {
    return {index_of(name, "joints", "joint")};
}
TieId Scene::tie(const std::string& name) const {
    return {index_of(name, "ties", "tie")};
}

} // namespace pl
