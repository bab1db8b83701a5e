#include "pliant/scene.h"

#include "base/text.h"
#include "material/law.h"
#include "pliant/error.h"
#include "scene/validate.h"
#include "scene/variation.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

std::string_view name_of(const std::string& name) {
    return name;
}

template <class Def>
const std::string& name_of(const Def& part) {
    return part.name;
}

template <class Def>
auto find_named(const std::string& name, const std::vector<Def>& parts) {
    return std::ranges::find_if(parts, [&](const Def& part) { return name_of(part) == name; });
}

template <class Def>
void require_room(const std::vector<Def>& parts, const char* list) {
    if (parts.size() >= Scene::max_parts) {
        throw InputError(list, fmt::format("a scene can have at most {}; merge some into one", Scene::max_parts));
    }
}

/// Checks the name of a part that is about to join `parts`, and returns the part's place in the scene.
template <class Def>
std::string admit(const std::string& name, const std::vector<Def>& parts, const char* list) {
    const std::string place = fmt::format("{}.{}.name", list, parts.size());
    require_room(parts, list);
    if (name.empty() || name.size() > Scene::max_name_bytes) {
        throw InputError(place, fmt::format("must have from 1 to {} bytes", Scene::max_name_bytes));
    }
    // XML has no way to write most control characters, nor U+FFFE and U+FFFF.
    if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }) ||
        name.find("\uFFFE") != std::string::npos || name.find("\uFFFF") != std::string::npos) {
        throw InputError(place, "cannot hold a line break, a tab or another control character");
    }
    if (find_named(name, parts) != parts.end()) {
        throw InputError(place, fmt::format("{} is used twice; give each its own name", quote(name)));
    }
    return fmt::format("{}.{}", list, name);
}

template <class Def>
std::size_t index_of(const std::string& name, const std::vector<Def>& parts, const char* kind) {
    if (const auto found = find_named(name, parts); found != parts.end()) {
        return static_cast<std::size_t>(found - parts.begin());
    }
    std::vector<std::string> names(parts.size());
    std::ranges::transform(parts, names.begin(), [](const Def& part) { return std::string(name_of(part)); });
    throw InputError("", fmt::format("no {} is named {}; {}", kind, quote(name), suggest(name, names)));
}

/// Two kinds of part that have the same columns in the history, or files of the same kind, cannot share a name.
template <class Def>
void require_other_name(const std::string& name, const std::vector<Def>& parts, const std::string& place,
                        const char* kinds) {
    if (find_named(name, parts) != parts.end()) {
        throw InputError(place + ".name",
                         fmt::format("{} are both named {}; give each its own name", kinds, quote(name)));
    }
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
    std::vector<AttributeDef> seen;
    for (const AttributeDef& attribute : attributes) {
        const std::string place = admit(attribute.name, seen, "attributes");
        if (std::ranges::count(output_fields(), attribute.name) > std::ranges::count(solid_fields(), attribute.name)) {
            throw InputError(place, "one of pliant's own arrays has this name; choose another");
        }
        validate_count(attribute.components, AttributeDef::max_components, place + ".components");
        seen.push_back(attribute);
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

BodyId Scene::add_particles(ParticlesDef def) {
    const std::string place = admit(def.name, body_names_, "bodies");
    require_other_name(def.name, sinks_, place, "a body and a sink");
    for (const Variation& variation : def.variations) {
        require_other_name(variation.parameter, def_.attributes, place + ".variations",
                           "a parameter that varies and an attribute");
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
    body_names_.push_back(def.name);
    bodies_.push_back({BodyPlace::Method::mpm, particle_bodies_.size()});
    particle_bodies_.push_back(std::move(def));
    return {bodies_.size() - 1};
}

BodyId Scene::add_solid(SolidDef def) {
    const std::string place = admit(def.name, body_names_, "bodies");
    require_other_name(def.name, sinks_, place, "a body and a sink");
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
    body_names_.push_back(def.name);
    bodies_.push_back({BodyPlace::Method::fem, solids_.size()});
    solids_.push_back(std::move(def));
    return {bodies_.size() - 1};
}

BodyId Scene::add_emitter(EmitterDef def) {
    const std::string place = admit(def.name, emitters_, "emitters");
    require_room(body_names_, "bodies");
    require_other_name(def.name, body_names_, place, "a body and an emitter");
    require_other_name(def.name, sinks_, place, "an emitter and a sink");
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
    body_names_.push_back(def.name);
    bodies_.push_back({BodyPlace::Method::emitter, emitters_.size()});
    emitters_.push_back(std::move(def));
    return {bodies_.size() - 1};
}

SinkId Scene::add_sink(SinkDef def) {
    const std::string place = admit(def.name, sinks_, "sinks");
    require_other_name(def.name, body_names_, place, "a body and a sink");
    validate(def.shape, place + ".shape");
    sinks_.push_back(std::move(def));
    return {sinks_.size() - 1};
}

void Scene::require_surface(BodyId body, const Selection& where, const std::string& place) const {
    if (body.index >= bodies_.size()) {
        throw InputError(place + ".body", "must be an id that this scene gave for a body");
    }
    const auto [method, index] = bodies_[body.index];
    const std::string name = quote(body_names_[body.index]);
    if (method == BodyPlace::Method::emitter) {
        throw InputError(place + ".body", name + " is poured, so it has no surface to select; use a collider");
    }
    if (method == BodyPlace::Method::mpm && std::holds_alternative<Fluid>(particle_bodies_[index].material)) {
        throw InputError(place + ".body", name + " is a liquid, which does not keep its surface; use a collider");
    }
    if (method == BodyPlace::Method::mpm && std::holds_alternative<Set>(where)) {
        throw InputError(place + ".select", name + " is made of particles, which have no sets; select by a \"shape\"");
    }
}

SupportId Scene::add_support(SupportDef def) {
    const std::string place = admit(def.name, supports_, "supports");
    require_other_name(def.name, colliders_, place, "a support and a collider");
    require_surface(def.body, def.where, place);
    validate(def.where, place + ".select");
    validate_axes(def.axes, place + ".axes");
    validate(def.motion, place + ".motion");
    supports_.push_back(std::move(def));
    return {supports_.size() - 1};
}

LoadId Scene::add_load(LoadDef def) {
    const std::string place = fmt::format("loads.{}", loads_.size());
    require_room(loads_, "loads");
    require_surface(def.body, def.where, place);
    validate(def.where, place + ".select");
    validate(def.pressure, place + ".pressure");
    validate(def.traction, place + ".traction");
    validate(def.force, place + ".force");
    validate(def.torque, place + ".torque");
    loads_.push_back(std::move(def));
    return {loads_.size() - 1};
}

ColliderId Scene::add_collider(ColliderDef def) {
    const std::string place = admit(def.name, colliders_, "colliders");
    require_other_name(def.name, supports_, place, "a support and a collider");
    validate(def.shape, place + ".shape");
    validate_not_negative(def.friction, place + ".friction");
    validate(def.motion, place + ".motion");
    if (def.symmetry && (!std::holds_alternative<Plane>(def.shape.form) || def.friction != 0 || def.stick)) {
        throw InputError(place + ".symmetry", "it is for a plane that has no friction and does not stick");
    }
    colliders_.push_back(std::move(def));
    return {colliders_.size() - 1};
}

ProbeId Scene::add_probe(ProbeDef def) {
    const std::string place = admit(def.name, probes_, "probes");
    if (def.body.index >= bodies_.size()) {
        throw InputError(place + ".body", "must be an id that this scene gave for a body");
    }
    if (bodies_[def.body.index].method == BodyPlace::Method::emitter) {
        throw InputError(place + ".body", "an emitter has no material at the start to follow; probe another body");
    }
    validate(def.point, place + ".point");
    probes_.push_back(std::move(def));
    return {probes_.size() - 1};
}

BodyId Scene::body(const std::string& name) const {
    return {index_of(name, body_names_, "body")};
}
SinkId Scene::sink(const std::string& name) const {
    return {index_of(name, sinks_, "sink")};
}
SupportId Scene::support(const std::string& name) const {
    return {index_of(name, supports_, "support")};
}
ColliderId Scene::collider(const std::string& name) const {
    return {index_of(name, colliders_, "collider")};
}
ProbeId Scene::probe(const std::string& name) const {
    return {index_of(name, probes_, "probe")};
}

} // namespace pl
