#include "base/text.h"
#include "io/disk.h"
#include "io/json/document.h"
#include "io/json/parts.h"
#include "pliant/error.h"
#include "pliant/files.h"
#include "scene/validate.h"

#include <fmt/core.h>

namespace pl {
namespace {

constexpr std::uintmax_t max_scene_bytes = 64'000'000;

using Materials = std::map<std::string, Material>;

TimeDef read_time(const Value& value) {
    value.allow({"end", "frames", "step"});
    TimeDef time{.end = value.at("end").number(), .frames = value.at("frames").integer()};
    value.maybe("step", time.step, &Value::number);
    return time;
}

MpmDef read_mpm(const Value& value) {
    value.allow({"cell"});
    MpmDef mpm;
    value.maybe("cell", mpm.cell, &Value::number);
    return mpm;
}

ContactDef read_contact(const Value& value) {
    value.allow({"friction", "gap", "enabled"});
    ContactDef contact;
    value.maybe("friction", contact.friction, &Value::number);
    // These two concern finite elements alone.
    if (const auto gap = value.find("gap")) {
        validate_positive(gap->number(), gap->path());
    }
    if (const auto enabled = value.find("enabled")) {
        enabled->boolean();
    }
    return contact;
}

OutputDef read_output(const Value& value) {
    value.allow({"fields"});
    OutputDef output;
    if (const auto fields = value.find("fields")) {
        std::vector<std::string>& names = output.fields.emplace();
        for (const Value& field : fields->items()) {
            names.push_back(field.choice(output_fields(), "field"));
        }
    }
    return output;
}

std::vector<Value> list(const Value& root, const std::string& key) {
    const auto found = root.find(key);
    return found ? found->items() : std::vector<Value>{};
}

/// A section that no body needs is allowed, but one that asks for what cannot be simulated is never passed over.
void check_unused_sections(const Value& root) {
    if (const auto fem = root.find("fem")) {
        fem->allow({"integrator"});
        if (const auto integrator = fem->find("integrator")) {
            integrator->choice({"bdf2", "backward_euler", "explicit", "static"}, "integrator");
        }
    }
    for (const char* key : {"supports", "loads", "emitters", "sinks"}) {
        if (!list(root, key).empty()) {
            root.at(key).fail(fmt::format("this version of pliant has no {}; remove them", key));
        }
    }
}

SceneDef read_settings(const Value& root) {
    if (const auto version = root.find("version"); version && version->number() != 1) {
        version->fail("this pliant reads version 1; a later version needs a newer pliant");
    }
    root.allow({"version", "$schema", "time", "gravity", "seed", "materials", "bodies", "colliders", "supports",
                "loads", "probes", "emitters", "sinks", "mpm", "fem", "contact", "output", "study"});
    check_unused_sections(root);
    SceneDef def{.time = read_time(root.at("time"))};
    root.maybe("gravity", def.gravity, read_keyed_vector);
    root.maybe("seed", def.seed, &Value::natural);
    root.maybe("mpm", def.mpm, read_mpm);
    root.maybe("contact", def.contact, read_contact);
    root.maybe("output", def.output, read_output);
    return def;
}

const Material& material_named(const Value& name, const Materials& materials) {
    if (const auto found = materials.find(name.text()); found != materials.end()) {
        return found->second;
    }
    std::vector<std::string> names;
    for (const auto& entry : materials) {
        names.push_back(entry.first);
    }
    name.fail(fmt::format("no material is named {}; add it to \"materials\", or {}", quote(name.text()),
                          suggest(name.text(), names)));
}

void read_body(const Value& value, const Materials& materials, ShapeReader& shapes, Scene& scene) {
    if (const auto method = value.find("method"); method && method->choice({"mpm", "fem"}, "method") == "fem") {
        method->fail("this version of pliant has no finite elements; use \"mpm\"");
    }
    value.allow({"name", "method", "material", "shape", "velocity", "angular_velocity", "particles_per_cell"});
    value.at("method");
    ParticlesDef def{.name = value.at("name").text(),
                     .shape = shapes.read(value.at("shape")),
                     .material = material_named(value.at("material"), materials)};
    value.maybe("velocity", def.velocity, &Value::vector);
    value.maybe("angular_velocity", def.angular_velocity, &Value::vector);
    value.maybe("particles_per_cell", def.particles_per_cell, &Value::integer);
    if (!scene.def().mpm.cell) {
        throw InputError(
            "mpm.cell",
            "particles need a grid spacing; add \"mpm\": {\"cell\": ...}, about a tenth of the thinnest body");
    }
    scene.add_particles(std::move(def));
}

ColliderDef read_collider(const Value& value, ShapeReader& shapes) {
    if (const auto motion = value.find("motion")) {
        motion->fail("in this version of pliant colliders stand still; remove it");
    }
    value.allow({"name", "shape", "friction", "stick", "inside_out"});
    ColliderDef def{.name = value.at("name").text(), .shape = shapes.read(value.at("shape"))};
    value.maybe("friction", def.friction, &Value::number);
    value.maybe("stick", def.stick, &Value::boolean);
    value.maybe("inside_out", def.inside_out, &Value::boolean);
    return def;
}

BodyId body_named(const Value& name, const Scene& scene) {
    const std::string text = name.text();
    try {
        return scene.body(text);
    } catch (const InputError& error) {
        name.fail(error.problem());
    }
}

ProbeDef read_probe(const Value& value, const Scene& scene) {
    value.allow({"name", "body", "point"});
    return {.name = value.at("name").text(),
            .body = body_named(value.at("body"), scene),
            .point = value.at("point").vector()};
}

Scene read_root(const Value& root, const std::filesystem::path& folder) {
    Scene scene(read_settings(root));
    Materials materials;
    for (const auto& [name, value] : root.at("materials").members()) {
        materials.emplace(name, read_material(value));
    }
    ShapeReader shapes(folder);
    for (const Value& body : list(root, "bodies")) {
        read_body(body, materials, shapes, scene);
    }
    for (const Value& collider : list(root, "colliders")) {
        scene.add_collider(read_collider(collider, shapes));
    }
    for (const Value& probe : list(root, "probes")) {
        scene.add_probe(read_probe(probe, scene));
    }
    return scene;
}

} // namespace

Scene read_scene(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
    try {
        nlohmann::json root = parse_json(read_file(file, max_scene_bytes));
        for (const std::string& assignment : overrides) {
            apply_override(root, assignment);
        }
        return read_root(Value(root, ""), file.parent_path());
    } catch (const InputError& error) {
        throw error.in_file(file.string());
    }
}

} // namespace pl
