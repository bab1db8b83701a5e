#include "io/json/read_scene.h"

#include "base/text.h"
#include "io/disk.h"
#include "io/json/document.h"
#include "io/json/keys.h"
#include "io/json/read_robot.h"
#include "io/json/unused_keys.h"
#include "pliant/error.h"
#include "pliant/files.h"
#include "scene/validate.h"

#include <fmt/core.h>

namespace pl {
namespace {

constexpr std::uintmax_t max_scene_bytes = 64'000'000;

struct NamedMaterial {
    std::optional<Material> model; ///< A rigid one has none.
    double density = 0;
};

using Materials = std::map<std::string, NamedMaterial>;

TimeDef read_time(const Value& value) {
    value.allow(keys_of("time"));
    TimeDef time{.end = value.at("end").number(), .frames = value.at("frames").integer()};
    value.maybe("step", time.step, &Value::number);
    return time;
}

MpmDef read_mpm(const Value& value) {
    value.allow(keys_of("mpm"));
    MpmDef mpm;
    value.maybe("cell", mpm.cell, &Value::number);
    value.maybe("damping", mpm.damping, &Value::number);
    return mpm;
}

FemDef read_fem(const Value& value) {
    value.allow(keys_of("fem"));
    FemDef fem;
    if (const auto integrator = value.find("integrator")) {
        const std::vector<std::string>& names = words_of("fem", "integrator");
        fem.integrator =
            static_cast<Integrator>(std::ranges::find(names, integrator->choice(names, "integrator")) - names.begin());
    }
    if (const auto damping = value.find("damping")) {
        damping->allow(keys_of("damping"));
        damping->maybe("mass", fem.damping.mass, &Value::number);
        damping->maybe("stiffness", fem.damping.stiffness, &Value::number);
    }
    return fem;
}

ContactDef read_contact(const Value& value) {
    value.allow(keys_of("contact"));
    ContactDef contact;
    value.maybe("friction", contact.friction, &Value::number);
    value.maybe("enabled", contact.enabled, &Value::boolean);
    value.maybe("stick", contact.stick, &Value::boolean);
    value.maybe("gap", contact.gap, &Value::number);
    return contact;
}

OutputDef read_output(const Value& value) {
    value.allow(keys_of("output"));
    OutputDef output;
    if (const auto fields = value.find("fields")) {
        std::vector<std::string>& names = output.fields.emplace();
        for (const Value& field : fields->items()) {
            names.push_back(field.choice(output_fields(), "field"));
        }
    }
    return output;
}

SceneDef read_settings(const Value& root) {
    if (const auto version = root.find("version"); version && version->number() != 1) {
        version->fail("this pliant reads version 1; a later version needs a newer pliant");
    }
    root.allow(keys_of("scene"));
    SceneDef def{.time = read_time(root.at("time"))};
    root.maybe("gravity", def.gravity, read_keyed_vector);
    root.maybe("seed", def.seed, &Value::natural);
    root.maybe("mpm", def.mpm, read_mpm);
    root.maybe("fem", def.fem, read_fem);
    root.maybe("contact", def.contact, read_contact);
    root.maybe("output", def.output, read_output);
    return def;
}

const NamedMaterial& any_material_named(const Value& name, const Materials& materials) {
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

const Material& material_named(const Value& name, const Materials& materials) {
    const std::optional<Material>& model = any_material_named(name, materials).model;
    if (!model) {
        name.fail(quote(name.text()) + " has the model \"rigid\", which is for a body of the method \"rigid\"; use "
                                       "that method, or another model");
    }
    return *model;
}

/// What bodies of all methods have.
template <class Def>
Def read_body(const Value& value, const char* section) {
    std::vector<std::string> own_keys = keys_of(section);
    if (!value.find("method")) { // A misspelling is then likelier than a key of the other method.
        own_keys.insert(own_keys.end(), {"order", "element_size", "inertial"});
    }
    value.allow(own_keys);
    value.at("method");
    Def def{.name = value.at("name").text()};
    value.maybe("velocity", def.velocity, &Value::vector);
    value.maybe("angular_velocity", def.angular_velocity, &Value::vector);
    return def;
}

void require_cell(const MpmDef& mpm) {
    if (!mpm.cell) {
        throw InputError(
            "mpm.cell",
            "particles need a grid spacing; add \"mpm\": {\"cell\": ...}, about a tenth of the thinnest body");
    }
}

ParticlesDef read_particles(const Value& value, const Materials& materials, ShapeReader& shapes, const MpmDef& mpm) {
    auto def = read_body<ParticlesDef>(value, "body.mpm");
    shapes.read_filling(value.at("shape"), def);
    def.material = material_named(value.at("material"), materials);
    value.maybe("particles_per_cell", def.particles_per_cell, &Value::integer);
    if (const auto stress = value.find("initial_stress")) {
        stress->allow(keys_of("initial_stress"));
        stress->maybe("pressure", def.initial_stress.pressure, &Value::number);
        stress->maybe("k0", def.initial_stress.k0, &Value::number);
    }
    require_cell(mpm);
    return def;
}

EmitterDef read_emitter(const Value& value, const Materials& materials, const MpmDef& mpm) {
    value.allow(keys_of("emitter"));
    EmitterDef def{.name = value.at("name").text(),
                   .material = material_named(value.at("material"), materials),
                   .center = value.at("center").vector(),
                   .radius = value.at("radius").number(),
                   .velocity = value.at("velocity").vector()};
    value.maybe("start", def.start, &Value::number);
    value.maybe("stop", def.stop, &Value::number);
    value.maybe("particles_per_cell", def.particles_per_cell, &Value::integer);
    require_cell(mpm);
    return def;
}

SinkDef read_sink(const Value& value, ShapeReader& shapes) {
    value.allow(keys_of("sink"));
    return {.name = value.at("name").text(), .shape = shapes.read(value.at("shape"))};
}

SolidDef read_solid(const Value& value, const Materials& materials, ShapeReader& shapes) {
    auto def = read_body<SolidDef>(value, "body.fem");
    def.shape = shapes.read(value.at("shape"));
    if (const Value material = value.at("material"); material.is_object()) {
        auto& by_set = def.material.emplace<std::vector<SetMaterial>>();
        for (const auto& [set, name] : material.members()) {
            by_set.push_back({set, material_named(name, materials)});
        }
    } else {
        def.material = material_named(material, materials);
    }
    value.maybe("order", def.order, &Value::integer);
    value.maybe("element_size", def.element_size, &Value::number);
    return def;
}

Inertial read_inertial(const Value& value) {
    value.allow(keys_of("inertial"));
    const std::vector<double> i = value.at("inertia").numbers(6, "six numbers, [xx, yy, zz, xy, yz, xz]");
    return {.mass = value.at("mass").number(),
            .center = value.at("center").vector(),
            .inertia = {{i[0], i[3], i[5]}, {i[3], i[1], i[4]}, {i[5], i[4], i[2]}}};
}

RigidDef read_rigid(const Value& value, const Materials& materials, ShapeReader& shapes, const Variations& variations) {
    auto def = read_body<RigidDef>(value, "body.rigid");
    if (const auto shape = value.find("shape")) {
        for (const Value& part : shape->is_list() ? shape->items() : std::vector{*shape}) {
            def.shapes.push_back(shapes.read(part));
        }
    }
    value.maybe("inertial", def.inertial, read_inertial);
    if (!def.inertial || value.find("material")) {
        const Value material = value.at("material");
        def.density = any_material_named(material, materials).density;
        if (variations.contains(material.text())) {
            material.fail("a rigid body cannot have a random field; give it a material of its own");
        }
    }
    return def;
}

ColliderDef read_collider(const Value& value, ShapeReader& shapes) {
    value.allow(keys_of("collider"));
    ColliderDef def{.name = value.at("name").text(), .shape = shapes.read(value.at("shape"))};
    value.maybe("friction", def.friction, &Value::number);
    value.maybe("stick", def.stick, &Value::boolean);
    value.maybe("inside_out", def.inside_out, &Value::boolean);
    value.maybe("symmetry", def.symmetry, &Value::boolean);
    value.maybe("motion", def.motion, read_motion);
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

SupportDef read_support(const Value& value, ShapeReader& shapes, const Scene& scene) {
    value.allow(keys_of("support"));
    SupportDef def{.name = value.at("name").text(),
                   .body = body_named(value.at("body"), scene),
                   .where = shapes.read_selection(value.at("select"))};
    value.maybe("axes", def.axes, &Value::text);
    value.maybe("motion", def.motion, read_motion);
    return def;
}

LoadDef read_load(const Value& value, ShapeReader& shapes, const Scene& scene) {
    value.allow(keys_of("load"));
    if (!value.find("pressure") && !value.find("traction") && !value.find("force") && !value.find("torque")) {
        value.fail(R"(a load needs a "pressure", a "traction", a "force" or a "torque")");
    }
    LoadDef def{.body = body_named(value.at("body"), scene)};
    if (value.find("select") || scene.bodies()[def.body.index].method != BodyPlace::Method::rigid) {
        def.where = shapes.read_selection(value.at("select"));
    }
    value.maybe("pressure", def.pressure, read_keyed_number);
    value.maybe("traction", def.traction, read_keyed_vector);
    value.maybe("force", def.force, read_keyed_vector);
    value.maybe("torque", def.torque, read_keyed_vector);
    return def;
}

ProbeDef read_probe(const Value& value, const Scene& scene) {
    value.allow(keys_of("probe"));
    return {.name = value.at("name").text(),
            .body = body_named(value.at("body"), scene),
            .point = value.at("point").vector()};
}

Mimic read_mimic(const Value& value, const Scene& scene) {
    value.allow(keys_of("mimic"));
    Mimic mimic;
    const std::string name = value.at("joint").text();
    try {
        mimic.joint = scene.joint(name);
    } catch (const InputError& error) {
        value.at("joint").fail(error.problem());
    }
    value.maybe("multiplier", mimic.multiplier, &Value::number);
    value.maybe("offset", mimic.offset, &Value::number);
    return mimic;
}

JointDef read_joint(const Value& value, const Scene& scene) {
    value.allow(keys_of("joint"));
    const std::vector<std::string>& types = words_of("joint", "type");
    JointDef def{.name = value.at("name").text(),
                 .type = static_cast<JointType>(std::ranges::find(types, value.at("type").choice(types, "type")) -
                                                types.begin()),
                 .body = body_named(value.at("body"), scene)};
    value.maybe("other", def.other, [&](const Value& name) { return body_named(name, scene); });
    value.maybe("point", def.point, &Value::vector);
    value.maybe("axis", def.axis, &Value::vector);
    if (const auto limits = value.find("limits")) {
        std::ranges::copy(limits->numbers(2, "two numbers, [low, high]"), def.limits.emplace().begin());
    }
    value.maybe("damping", def.damping, &Value::number);
    value.maybe("friction", def.friction, &Value::number);
    value.maybe("drive", def.drive, read_drive);
    value.maybe("mimic", def.mimic, [&](const Value& mimic) { return read_mimic(mimic, scene); });
    return def;
}

/// The joints in the order of the file, but each after the one that it mimics.
std::vector<Value> in_order_of_mimics(const std::vector<Value>& joints) {
    std::map<std::string, std::size_t> by_name;
    for (std::size_t j = 0; j < joints.size(); ++j) {
        if (const auto name = joints[j].find("name")) {
            by_name.emplace(name->text(), j);
        }
    }
    std::vector<Value> ordered;
    std::vector<std::size_t> reached_from(joints.size(), SIZE_MAX);
    for (std::size_t first = 0; first < joints.size(); ++first) {
        const auto done = std::ssize(ordered);
        for (std::size_t j = first; j < joints.size() && reached_from[j] >= first;) {
            const auto mimic = joints[j].find("mimic");
            if (reached_from[j] == first) {
                joints[j].at("mimic").fail("the joint would follow itself; remove one \"mimic\" from the loop");
            }
            reached_from[j] = first;
            ordered.push_back(joints[j]);
            const auto name = mimic ? mimic->find("joint") : std::nullopt;
            j = name && by_name.contains(name->text()) ? by_name.at(name->text()) : SIZE_MAX;
        }
        std::reverse(ordered.begin() + done, ordered.end());
    }
    return ordered;
}

TieDef read_tie(const Value& value, ShapeReader& shapes, const Scene& scene) {
    value.allow(keys_of("tie"));
    TieDef def{.name = value.at("name").text(),
               .body = body_named(value.at("body"), scene),
               .other = body_named(value.at("other"), scene)};
    value.maybe("select", def.where, [&](const Value& select) { return shapes.read_selection(select); });
    return def;
}

ContactPairDef read_contact_pair(const Value& value, const Scene& scene) {
    value.allow(keys_of("contact_pair"));
    ContactPairDef def{.body = body_named(value.at("body"), scene), .other = body_named(value.at("other"), scene)};
    value.maybe("friction", def.friction, &Value::number);
    value.maybe("enabled", def.enabled, &Value::boolean);
    return def;
}

/// Gives a body those of the materials that it names.
template <class Def>
Def varied(Def def, const Value& body, const Variations& variations) {
    const Value material = body.at("material");
    using Uses = std::vector<std::pair<std::string, Value>>;
    for (const auto& [set, name] : material.is_object() ? material.members() : Uses{{"", material}}) {
        for (auto [found, end] = variations.equal_range(name.text()); found != end; ++found) {
            def.variations.push_back({found->second.parameter, found->second.field, set});
        }
    }
    return def;
}

} // namespace

Scene read_root(const Value& root, ShapeReader& shapes, const Variations& variations) {
    Scene scene(read_settings(root));
    Materials materials;
    for (const auto& [name, value] : root.members("materials")) {
        materials.emplace(name, NamedMaterial{read_material(value), value.at("density").number()});
    }
    for (const Value& body : root.items("bodies")) {
        const auto given = body.find("method");
        const std::string method = given ? given->choice({"mpm", "fem", "rigid"}, "method") : "mpm";
        if (method == "rigid") {
            scene.add_rigid(read_rigid(body, materials, shapes, variations));
        } else if (method == "fem") {
            scene.add_solid(varied(read_solid(body, materials, shapes), body, variations));
        } else {
            scene.add_particles(varied(read_particles(body, materials, shapes, scene.def().mpm), body, variations));
        }
    }
    for (const Value& emitter : root.items("emitters")) {
        scene.add_emitter(read_emitter(emitter, materials, scene.def().mpm));
        if (variations.contains(emitter.at("material").text())) {
            emitter.at("material")
                .fail("what is poured cannot have a random field; give the emitter a material of its own");
        }
    }
    for (const Value& robot : root.items("robots")) {
        read_robot(robot, shapes, scene);
    }
    for (const Value& sink : root.items("sinks")) {
        scene.add_sink(read_sink(sink, shapes));
    }
    for (const Value& support : root.items("supports")) {
        scene.add_support(read_support(support, shapes, scene));
    }
    for (const Value& load : root.items("loads")) {
        scene.add_load(read_load(load, shapes, scene));
    }
    for (const Value& collider : root.items("colliders")) {
        scene.add_collider(read_collider(collider, shapes));
    }
    for (const Value& probe : root.items("probes")) {
        scene.add_probe(read_probe(probe, scene));
    }
    for (const Value& joint : in_order_of_mimics(root.items("joints"))) {
        scene.add_joint(read_joint(joint, scene));
    }
    for (const Value& tie : root.items("ties")) {
        scene.add_tie(read_tie(tie, shapes, scene));
    }
    if (const auto contact = root.find("contact")) {
        for (const Value& pair : contact->items("pairs")) {
            scene.add_contact_pair(read_contact_pair(pair, scene));
        }
    }
    for (std::filesystem::path& file : shapes.files()) {
        scene.add_input_file(std::move(file));
    }
    warn_of_unused_keys(root, scene);
    return scene;
}

nlohmann::json read_document(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
    nlohmann::json root = parse_json(read_file(file, max_scene_bytes));
    for (const std::string& assignment : overrides) {
        apply_override(root, assignment);
    }
    return root;
}

Scene read_scene(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
    try {
        const nlohmann::json root = read_document(file, overrides);
        ShapeReader shapes(file.parent_path());
        Scene scene = read_root(Value(root, ""), shapes);
        warn_of_unused_seed(Value(root, ""), scene);
        return scene;
    } catch (const InputError& error) {
        throw error.in_file(file.string());
    }
}

} // namespace pl
