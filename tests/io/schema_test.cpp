#include "pliant/files.h"
#include "support/testing.h"

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include <fstream>

using nlohmann::json;

namespace {

const std::filesystem::path gallery = PLIANT_TESTS_FOLDER "/../scenes";

class Schema {
public:
    Schema() {
        const json text = json::parse(pl::scene_schema());
        valijson::SchemaParser().populateSchema(valijson::adapters::NlohmannJsonAdapter(text), schema_);
    }

    bool admits(const json& scene) const {
        return valijson::Validator().validate(schema_, valijson::adapters::NlohmannJsonAdapter(scene), nullptr);
    }

private:
    valijson::Schema schema_;
};

json load(const std::filesystem::path& file) {
    return json::parse(std::ifstream(file), nullptr, true, true);
}

} // namespace

TEST_CASE("every scene of the gallery fits the schema", "[schema]") {
    const Schema schema;
    int count = 0;
    for (const auto& entry : std::filesystem::directory_iterator(gallery)) {
        if (entry.path().extension() == ".json") {
            INFO(entry.path());
            CHECK(schema.admits(load(entry.path())));
            ++count;
        }
    }
    CHECK(count >= 16);
}

TEST_CASE("the schema and the parser agree on ranges, and on the forms of a rigid body", "[schema]") {
    const Schema schema;
    const TemporaryFolder folder;
    const json scene = R"({"time": {"end": 1, "frames": 1}, "materials": {"m": {"model": "rigid", "density": 1}},
        "bodies": [{"name": "a", "method": "rigid", "material": "m", "shape": {"type": "sphere", "center": [0, 0, 0], "radius": 1}}],
        "joints": [{"name": "j", "type": "slider", "body": "a", "axis": [1, 0, 0], "drive": {"force": 1}}]})"_json;
    const json shape = scene["bodies"][0]["shape"];
    for (const auto& [path, value, is_good] :
         std::vector<std::tuple<std::string, json, bool>>{{"/time/frames", 0, false},
                                                          {"/time/frames", pl::Scene::max_frames, true},
                                                          {"/time/frames", pl::Scene::max_frames + 1, false},
                                                          {"/materials/m/density", 0, false},
                                                          {"/bodies/0/shape", json::array({shape, shape}), true},
                                                          {"/bodies/0/shape/scale", 2, true},
                                                          {"/bodies/0/density", 1, false},
                                                          {"/joints/0/damping", 0, true},
                                                          {"/joints/0/damping", -1, false},
                                                          {"/joints/0/limits", {1, 2}, true},
                                                          {"/joints/0/limits", {1, 2, 3}, false},
                                                          {"/joints/0/drive/value", 1, false}}) {
        CAPTURE(path, value);
        json changed = scene;
        changed[json::json_pointer(path)] = value;
        CHECK(schema.admits(changed) == is_good);
        if (const std::filesystem::path file = folder.write("scene.json", changed.dump()); is_good) {
            CHECK_NOTHROW(pl::read_scene(file));
        } else {
            CHECK_THROWS_AS(pl::read_scene(file), pl::InputError);
        }
    }
}

TEST_CASE("the schema and the parser both refuse a value of the wrong kind, and an unknown key", "[schema]") {
    const Schema schema;
    const TemporaryFolder folder;
    const json scene = load(gallery / GENERATE("twist.json", "forge.json", "gripper.json", "blade.json"));
    const auto both_refuse = [&](const json& changed) {
        CHECK(!schema.admits(changed));
        CHECK_THROWS_AS(pl::read_scene(folder.write("scene.json", changed.dump())), pl::InputError);
    };
    REQUIRE_NOTHROW(pl::read_scene(folder.write("scene.json", scene.dump())));
    const json leaves = scene.flatten();
    for (const auto& leaf : leaves.items()) {
        INFO(leaf.key());
        const json::json_pointer path(leaf.key());
        json changed = scene;
        changed[path] = leaf.value().is_string() ? json(true) : json("word");
        both_refuse(changed);
        if (json& parent = (changed = scene)[path.parent_pointer()]; parent.is_object()) {
            parent["unknown"] = 1;
            both_refuse(changed);
        }
    }
}
