#include "pliant/scene.h"

#include "base/text.h"
#include "pliant/error.h"
#include "scene/validate.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

/// Checks the name of a part that is about to join `parts`, and returns the part's place in the scene.
template <class Def>
std::string admit(const std::string& name, const std::vector<Def>& parts, const char* list) {
    const std::string place = fmt::format("{}.{}.name", list, parts.size());
    if (parts.size() >= Scene::max_parts) {
        throw InputError(list, fmt::format("a scene can have at most {}; merge some into one mesh", Scene::max_parts));
    }
    if (name.empty() || name.size() > Scene::max_name_bytes) {
        throw InputError(place, fmt::format("must have from 1 to {} bytes", Scene::max_name_bytes));
    }
    // XML has no way to write most control characters, nor U+FFFE and U+FFFF.
    if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }) ||
        name.find("\uFFFE") != std::string::npos || name.find("\uFFFF") != std::string::npos) {
        throw InputError(place, "cannot hold a line break, a tab or another control character");
    }
    if (std::ranges::find(parts, name, &Def::name) != parts.end()) {
        throw InputError(place, fmt::format("{} is used twice; give each its own name", quote(name)));
    }
    return fmt::format("{}.{}", list, name);
}

template <class Def>
std::size_t index_of(const std::string& name, const std::vector<Def>& parts, const char* kind) {
    if (const auto found = std::ranges::find(parts, name, &Def::name); found != parts.end()) {
        return static_cast<std::size_t>(found - parts.begin());
    }
    std::vector<std::string> names(parts.size());
    std::ranges::transform(parts, names.begin(), &Def::name);
    throw InputError("", fmt::format("no {} is named {}; {}", kind, quote(name), suggest(name, names)));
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
    validate_not_negative(def.contact.friction.value_or(0), "contact.friction");
    validate_fields(def.output.fields.value_or(output_fields()));
}

BodyId Scene::add_particles(ParticlesDef def) {
    const std::string place = admit(def.name, particle_bodies_, "bodies");
    validate(def.shape, place + ".shape");
    if (std::holds_alternative<Plane>(def.shape.form)) {
        throw InputError(place + ".shape", "a plane has no end, so it cannot be filled; use a box");
    }
    validate(def.material, place + ".material");
    validate(def.velocity, place + ".velocity");
    validate(def.angular_velocity, place + ".angular_velocity");
    validate_count(def.particles_per_cell, max_particles_per_cell, place + ".particles_per_cell");
    particle_bodies_.push_back(std::move(def));
    return {particle_bodies_.size() - 1};
}

ColliderId Scene::add_collider(ColliderDef def) {
    const std::string place = admit(def.name, colliders_, "colliders");
    validate(def.shape, place + ".shape");
    validate_not_negative(def.friction, place + ".friction");
    colliders_.push_back(std::move(def));
    return {colliders_.size() - 1};
}

ProbeId Scene::add_probe(ProbeDef def) {
    const std::string place = admit(def.name, probes_, "probes");
    if (def.body.index >= particle_bodies_.size()) {
        throw InputError(place + ".body", "must be an id that this scene gave for a body");
    }
    validate(def.point, place + ".point");
    probes_.push_back(std::move(def));
    return {probes_.size() - 1};
}

BodyId Scene::body(const std::string& name) const {
    return {index_of(name, particle_bodies_, "body")};
}
ColliderId Scene::collider(const std::string& name) const {
    return {index_of(name, colliders_, "collider")};
}
ProbeId Scene::probe(const std::string& name) const {
    return {index_of(name, probes_, "probe")};
}

} // namespace pl
