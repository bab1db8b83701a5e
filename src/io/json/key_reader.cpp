#include "io/json/key_reader.h"

#include "base/text.h"
#include "pliant/error.h"
#include "scene/connections.h"
#include "scene/ranges.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::tables {
namespace {

template <class Id>
Id id_named(const Value& name, const Scene& scene, Id (Scene::*find)(const std::string&) const) {
    const std::string text = name.text();
    try {
        return (scene.*find)(text);
    } catch (const InputError& error) {
        name.fail(error.problem());
    }
}

/// What to write where the world or a collider is named as a body.
const char* in_place_of_body(const std::string& path, bool is_collider) {
    if (path.starts_with("joints.")) {
        return path.ends_with(".other") ? "leave out \"other\" for a joint to the world"
                                        : "name the body that moves, and leave out \"other\" for a joint to the world";
    }
    if (path.starts_with("ties.")) {
        return is_collider ? "give the collider \"stick\": true, or hold the body with a support or a fixed joint"
                           : "hold the body with a support or a fixed joint";
    }
    if (path.starts_with("contact.pairs.")) {
        return "set a collider's own \"friction\", or make it a rigid body on a fixed joint, which a pair can name";
    }
    return "name one of \"bodies\"";
}

} // namespace

NamedMaterial KeyReader::read_material(const Value& object) const {
    NamedMaterial material;
    choose(AnyModel{}, object.at("model"), "model", [&]<class Model>(Of<Model> /*def*/) {
        auto model = read<Model>(object);
        if constexpr (std::same_as<Model, Hyperelastic>) {
            if (!object.find("sheet") && abs(model.fibre.y) > 0 && model.fibre.x == 0 && model.fibre.z == 0) {
                model.sheet = {1, 0, 0}; // The default would lie along the fibre.
            }
        }
        material.density = model.density;
        if constexpr (std::same_as<Model, RigidMaterial>) {
            RangeCheck()(model, object.path());
        } else {
            validate(material.model.emplace(std::move(model)), object.path());
        }
    });
    return material;
}

const NamedMaterial& KeyReader::material_named(const Value& name) const {
    if (const auto found = materials.find(name.text()); found != materials.end()) {
        return found->second;
    }
    std::vector<std::string> names;
    names.reserve(materials.size());
    for (const auto& entry : materials) {
        names.push_back(entry.first);
    }
    name.fail(fmt::format("no material is named {}; add it to \"materials\", or {}", quote(name.text()),
                          suggest(name.text(), names)));
}

void KeyReader::read_member(const Value& value, const Rule& rule, ParticlesDef& def,
                            Shape ParticlesDef::* member) const {
    choose(AnyForm{}, value.at("type"), "shape", [&]<class Form>(Of<Form> /*def*/) {
        if constexpr (std::same_as<Form, PointCloud> || std::same_as<Form, Mesh>) {
            def.cloud = files->cloud(value.at("file"), std::same_as<Form, Mesh>);
        }
    });
    if (def.cloud) {
        value.allow(names_of<Joined<PointCloud, Transform>>());
        read_members(value, *def.cloud);
        read_members(value, (def.*member).transform);
    } else {
        get(value, rule, def.*member);
    }
}

std::size_t KeyReader::index_of_word(const Value& value, const Rule& rule) {
    return std::ranges::find(rule.words, value.choice(rule.words, rule.noun)) - rule.words.begin();
}

std::vector<std::pair<double, Value>> KeyReader::keys_in(const Value& value) {
    if (value.is_list_of_lists()) {
        value.fail(R"(for a value that changes in time, write {"keys": [[time, value], ...]})");
    }
    if (!value.is_object()) {
        return {{0, value}};
    }
    value.allow({"keys"});
    std::vector<std::pair<double, Value>> keys;
    for (const Value& key : value.at("keys").items()) {
        const std::vector<Value> pair = key.items();
        if (pair.size() != 2) {
            key.fail("a key must be [time, value]");
        }
        keys.emplace_back(pair[0].number(), pair[1]);
    }
    return keys;
}

void KeyReader::get(const Value& value, const Rule& rule, std::string& target) const {
    target = rule.words.empty() ? value.text() : value.choice(rule.words, rule.noun);
}

void KeyReader::get(const Value& value, const Rule& /*rule*/, std::filesystem::path& target) const {
    target = files->path_of(value);
}

void KeyReader::get(const Value& value, const Rule& /*rule*/, std::array<double, 2>& target) const {
    std::ranges::copy(value.numbers(2, "two numbers, [low, high]"), target.begin());
}

void KeyReader::get(const Value& value, const Rule& rule, Vec3& target) const {
    target = rule.range == factors && value.is_number() ? splat(value.number()) : value.vector();
}

void KeyReader::get(const Value& value, const Rule& /*rule*/, Mat3& target) const {
    const std::vector<double> m = value.numbers(6, "six numbers, [xx, yy, zz, xy, yz, xz]");
    target = {{m[0], m[3], m[5]}, {m[3], m[1], m[4]}, {m[5], m[4], m[2]}};
}

void KeyReader::get(const Value& value, const Rule& /*rule*/, BodyId& target) const {
    const std::string name = value.text();
    try {
        target = scene->body(name);
    } catch (const InputError& error) {
        if (std::ranges::count(scene->colliders(), name, &ColliderDef::name) > 0) {
            value.fail(
                fmt::format("{} is a collider, not a body; {}", quote(name), in_place_of_body(value.path(), true)));
        }
        if (lower_case(name) == "world" || lower_case(name) == "ground") {
            value.fail(fmt::format("no body is named {}; {}", quote(name), in_place_of_body(value.path(), false)));
        }
        value.fail(error.problem());
    }
}

void KeyReader::get(const Value& value, const Rule& /*rule*/, JointId& target) const {
    target = id_named(value, *scene, &Scene::joint);
}

void KeyReader::get(const Value& value, const Rule& rule, Drive& target) const {
    target = read<Drive>(value);
    int count = 0;
    for (const auto kind : {Drive::Kind::position, Drive::Kind::velocity, Drive::Kind::force}) {
        if (const auto given = value.find(key_of(kind))) {
            target.kind = kind;
            get(*given, rule, target.value);
            validate(target.value, given->path()); // The scene would call it "value".
            ++count;
        }
    }
    if (count != 1) {
        value.fail(R"(must have one of "position", "velocity" and "force")");
    }
}

void KeyReader::get(const Value& value, const Rule& /*rule*/, Shape& target) const {
    choose(AnyForm{}, value.at("type"), "shape", [&]<class Form>(Of<Form> /*def*/) {
        if constexpr (std::same_as<Form, PointCloud>) {
            value.at("type").fail("points have no surface, so they can only be a body of particles; use a mesh here");
        } else {
            value.allow(names_of<Joined<Form, Transform>>());
            if constexpr (std::same_as<Form, Mesh>) {
                target.form = files->mesh(value.at("file"));
            } else {
                read_members(value, target.form.emplace<Form>());
            }
        }
    });
    read_members(value, target.transform);
}

void KeyReader::get(const Value& value, const Rule& rule, Selection& target) const {
    value.allow(names_of<Selection>());
    const auto set = value.find("set"), shape = value.find("shape");
    if (set && !shape) {
        target = Set{set->text()};
    } else if (shape && !set) {
        get(*shape, rule, target.emplace<Shape>());
    } else {
        value.fail(R"(must have one of "set" and "shape")");
    }
}

void KeyReader::get(const Value& value, const Rule& /*rule*/, Material& target) const {
    const std::optional<Material>& model = material_named(value).model;
    if (!model) {
        value.fail(quote(value.text()) + " has the model \"rigid\", which is for a body of the method \"rigid\"; use "
                                         "that method, or another model");
    }
    target = *model;
}

void KeyReader::get(const Value& value, const Rule& rule, decltype(SolidDef::material)& target) const {
    if (!value.is_object()) {
        get(value, rule, target.emplace<Material>());
        return;
    }
    auto& by_set = target.emplace<std::vector<SetMaterial>>();
    for (const auto& [set, name] : value.members()) {
        get(name, rule, by_set.emplace_back(SetMaterial{set}).material);
    }
}

} // namespace pl::tables
