#include "pliant/scene.h"

#include "base/text.h"
#include "pliant/error.h"
#include "scene/connections.h"
#include "scene/ranges.h"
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

/// Returns `place`.
template <class Def>
std::string validate_part(const Scene& scene, const Def& def, const std::string& place) {
    const tables::RangeCheck check(&scene);
    check(def, place);
    if constexpr (requires { validate_connection(scene, def, place); }) {
        validate_connection(scene, def, place);
    }
    return place;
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
        seen.insert(attribute.name);
    }
}

} // namespace

Scene::Scene(const SceneDef& def) : def_(def) {
    validate_attributes(def.attributes);
    tables::RangeCheck()(def, "");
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
    const std::string place = validate_part(*this, def, admit(def.name, "bodies")) + ".variations";
    for (const Variation& variation : def.variations) {
        if (std::ranges::count(def_.attributes, variation.parameter, &AttributeDef::name) > 0) {
            refuse_shared_name(variation.parameter, place, "a parameter that varies and an attribute");
        }
    }
    validate(def.variations, std::array{SetMaterial{"", def.material}}, place);
    return append_body(std::move(def), particle_bodies_, BodyPlace::Method::mpm);
}

BodyId Scene::add_solid(SolidDef def) {
    const std::string place = validate_part(*this, def, admit(def.name, "bodies")) + ".variations";
    if (const auto* by_set = std::get_if<std::vector<SetMaterial>>(&def.material)) {
        validate(def.variations, *by_set, place);
    } else {
        validate(def.variations, std::array{SetMaterial{"", std::get<Material>(def.material)}}, place);
    }
    return append_body(std::move(def), solids_, BodyPlace::Method::fem);
}

BodyId Scene::add_rigid(RigidDef def) {
    validate_part(*this, def, admit(def.name, "bodies"));
    return append_body(std::move(def), rigid_bodies_, BodyPlace::Method::rigid);
}

BodyId Scene::add_emitter(EmitterDef def) {
    validate_part(*this, def, admit(def.name, "emitters"));
    indices_["emitters"][def.name] = emitters_.size();
    return append_body(std::move(def), emitters_, BodyPlace::Method::emitter);
}

SinkId Scene::add_sink(SinkDef def) {
    validate_part(*this, def, admit(def.name, "sinks"));
    return {append(std::move(def), sinks_, "sinks")};
}

SupportId Scene::add_support(SupportDef def) {
    validate_part(*this, def, admit(def.name, "supports"));
    return {append(std::move(def), supports_, "supports")};
}

ColliderId Scene::add_collider(ColliderDef def) {
    validate_part(*this, def, admit(def.name, "colliders"));
    return {append(std::move(def), colliders_, "colliders")};
}

ProbeId Scene::add_probe(ProbeDef def) {
    validate_part(*this, def, admit(def.name, "probes"));
    return {append(std::move(def), probes_, "probes")};
}

JointId Scene::add_joint(JointDef def) {
    validate_part(*this, def, admit(def.name, "joints"));
    return {append(std::move(def), joints_, "joints")};
}

TieId Scene::add_tie(TieDef def) {
    validate_part(*this, def, admit(def.name, "ties"));
    return {append(std::move(def), ties_, "ties")};
}

LoadId Scene::add_load(LoadDef def) {
    require_room(loads_.size(), "loads");
    validate_part(*this, def, fmt::format("loads.{}", loads_.size()));
    loads_.push_back(std::move(def));
    return {loads_.size() - 1};
}

void Scene::add_contact_pair(ContactPairDef def) {
    require_room(contact_pairs_.size(), "contact.pairs");
    const std::string place = validate_part(*this, def, fmt::format("contact.pairs.{}", contact_pairs_.size()));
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
