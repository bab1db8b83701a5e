#include "io/json/read_scene.h"

#include "io/disk.h"
#include "io/json/document.h"
#include "io/json/key_reader.h"
#include "io/json/unused_keys.h"
#include "io/urdf/robot.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace pl {
namespace {

constexpr std::uintmax_t max_scene_bytes = 64'000'000;

/// The indices of the joints in the order of the file, but each after the one that it mimics.
std::vector<std::size_t> in_order_of_mimics(const std::vector<Value>& joints) {
    std::map<std::string, std::size_t> by_name;
    for (std::size_t j = 0; j < joints.size(); ++j) {
        if (const auto name = joints[j].find("name")) {
            by_name.emplace(name->text(), j);
        }
    }
    std::vector<std::size_t> ordered;
    std::vector<std::size_t> reached_from(joints.size(), SIZE_MAX);
    for (std::size_t first = 0; first < joints.size(); ++first) {
        const auto done = std::ssize(ordered);
        for (std::size_t j = first; j < joints.size() && reached_from[j] >= first;) {
            const auto mimic = joints[j].find("mimic");
            if (reached_from[j] == first) {
                joints[j].at("mimic").fail("the joint would follow itself; remove one \"mimic\" from the loop");
            }
            reached_from[j] = first;
            ordered.push_back(j);
            const auto name = mimic ? mimic->find("joint") : std::nullopt;
            j = name && by_name.contains(name->text()) ? by_name.at(name->text()) : SIZE_MAX;
        }
        std::reverse(ordered.begin() + done, ordered.end());
    }
    return ordered;
}

SceneDef read_settings(const Value& root) {
    if (const auto version = root.find("version"); version && version->number() != 1) {
        version->fail("this pliant reads version 1; a later version needs a newer pliant");
    }
    root.allow(tables::names_of<tables::FileRoot>());
    SceneDef def;
    tables::KeyReader{}.read_members(root, def);
    return def;
}

/// Adds the parts in a file to its scene.
class PartReader {
public:
    PartReader(Scene& scene, ShapeFiles& files, const Variations& variations)
        : scene_(&scene), variations_(&variations), keys_{&files, &scene} {}

    void read(const Value& root) {
        for (const auto& [name, value] : root.members("materials")) {
            keys_.materials.emplace(name, keys_.read_material(value));
        }
        for (const Value& body : root.items("bodies")) {
            if (!body.find("method")) { // It may be misspelt.
                body.allow(keys_of_any(tables::AnyBody{}));
            }
            tables::choose(tables::AnyBody{}, body.at("method"), "method",
                           [&]<class Def>(tables::Of<Def> /*def*/) { add_body(read_part<Def>(body)); });
        }
        for (const Value& robot : root.items("robots")) {
            add_robot(*scene_, keys_.read<RobotDef>(robot),
                      [&](const std::filesystem::path& file) { return keys_.files->mesh_in(file); });
        }
        for_keys(tables::Of<Scene>{},
                 [&](const char* name, auto parts, const tables::Rule& /*rule*/) { add_all(root, name, parts); });
        if (const auto contact = root.find("contact")) {
            add_all(*contact, "pairs", tables::parts(&Scene::contact_pairs, &Scene::add_contact_pair));
        }
    }

private:
    template <class... Defs>
    static std::vector<std::string> keys_of_any(tables::Tagged<Defs...> /*defs*/) {
        const std::vector<std::string>& all = tables::names_of<tables::Joined<Defs...>>();
        const std::set<std::string> distinct(all.begin(), all.end());
        return {distinct.begin(), distinct.end()};
    }

    void add_body(ParticlesDef def) { scene_->add_particles(std::move(def)); }
    void add_body(SolidDef def) { scene_->add_solid(std::move(def)); }
    void add_body(RigidDef def) { scene_->add_rigid(std::move(def)); }

    template <class Def, class Result>
    void add_all(const Value& parent, const char* list, tables::Parts<Def, Result> parts) {
        const std::vector<Value> items = parent.items(list);
        std::vector<std::size_t> order(items.size());
        std::iota(order.begin(), order.end(), 0);
        for (const std::size_t i : std::same_as<Def, JointDef> ? in_order_of_mimics(items) : order) {
            Def def = read_part<Def>(items[i]);
            try {
                (scene_->*parts.add)(std::move(def));
            } catch (const InputError& error) { // A bad name goes by its index, which is another in the file.
                if (error.place() == fmt::format("{}.{}.name", list, (scene_->*parts.all)().size())) {
                    throw InputError(fmt::format("{}.{}.name", list, i), error.problem());
                }
                throw;
            }
        }
    }

    template <class Def>
    Def read_part(const Value& value) const {
        auto def = keys_.read<Def>(value);
        complete(value, def);
        return def;
    }

    /// What the table of a Def leaves to the reader.
    void complete(const Value& /*value*/, auto& /*def*/) const {}

    void complete(const Value& value, ParticlesDef& def) const {
        require_cell();
        def.variations = variations_of(value.at("material"));
    }

    void complete(const Value& value, SolidDef& def) const { def.variations = variations_of(value.at("material")); }

    void complete(const Value& value, RigidDef& def) const {
        if (!def.inertial || value.find("material")) {
            def.density = keys_.material_named(value.at("material")).density;
            require_uniform(value.at("material"), "a rigid body cannot have a random field; give it");
        }
    }

    void complete(const Value& value, EmitterDef& /*def*/) const {
        require_cell();
        require_uniform(value.at("material"), "what is poured cannot have a random field; give the emitter");
    }

    void complete(const Value& value, LoadDef& def) const {
        if (!value.find("pressure") && !value.find("traction") && !value.find("force") && !value.find("torque")) {
            value.fail(R"(a load needs a "pressure", a "traction", a "force" or a "torque")");
        }
        if (scene_->bodies()[def.body.index].method != BodyPlace::Method::rigid) {
            value.at("select");
        }
    }

    void require_cell() const {
        if (!scene_->def().mpm.cell) {
            throw InputError(
                "mpm.cell",
                "particles need a grid spacing; add \"mpm\": {\"cell\": ...}, about a tenth of the thinnest body");
        }
    }

    void require_uniform(const Value& material, const std::string& problem) const {
        if (variations_->contains(material.text())) {
            material.fail(problem + " a material of its own");
        }
    }

    /// Those of the materials that a body names.
    std::vector<Variation> variations_of(const Value& material) const {
        std::vector<Variation> own;
        using Uses = std::vector<std::pair<std::string, Value>>;
        for (const auto& [set, name] : material.is_object() ? material.members() : Uses{{"", material}}) {
            for (auto [found, end] = variations_->equal_range(name.text()); found != end; ++found) {
                own.push_back({found->second.parameter, found->second.field, set});
            }
        }
        return own;
    }

    Scene* scene_;
    const Variations* variations_;
    tables::KeyReader keys_;
};

} // namespace

Scene read_root(const Value& root, ShapeFiles& files, const Variations& variations) {
    Scene scene(read_settings(root));
    PartReader(scene, files, variations).read(root);
    for (std::filesystem::path& file : files.all()) {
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
        ShapeFiles files(file.parent_path());
        Scene scene = read_root(Value(root, ""), files);
        warn_of_unused_seed(Value(root, ""), scene);
        return scene;
    } catch (const InputError& error) {
        throw error.in_file(file.string());
    }
}

} // namespace pl
