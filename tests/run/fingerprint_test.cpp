#include "io/disk.h"
#include "pliant/files.h"
#include "run/fingerprint.h"
#include "support/testing.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

using namespace pl;

namespace {

/// Its fingerprint.txt is of format version 1, and stays as it is for good. Newer keys are added below.
const std::filesystem::path every_key = std::filesystem::path(PLIANT_TESTS_FOLDER) / "run/version1/every_key";

/// With the other keys that the fixed lines cover. Its fingerprint stays as it is too.
nlohmann::json scene_with_fixed_keys() {
    nlohmann::json scene = nlohmann::json::parse(read_file(every_key / "scene.json", 1 << 20));
    scene["loads"][0]["force"] = {1.0, 2.0, 3.0};
    scene["loads"][0]["torque"] = {4.0, 5.0, 6.0};
    scene["mpm"]["damping"] = 0.5;
    scene["bodies"][0]["initial_stress"] = {{"pressure", 1.5}, {"k0", 0.5}};
    scene["colliders"].push_back(R"({"name": "mirror", "symmetry": true,
        "shape": {"type": "plane", "point": [0, -1, 0], "normal": [0.1, 1, 0.2]}})"_json);
    const nlohmann::json soils = R"({
        "rock": {"model": "mohr_coulomb", "density": 2000, "young": 1e8, "poisson": 0.3, "friction_angle": 35,
                 "cohesion": 1e4, "dilation_angle": 5, "tension": 1e3},
        "clay": {"model": "cam_clay", "density": 1800, "shear": 3e6, "lambda": 0.2, "kappa": 0.04, "void_ratio": 1,
                 "critical_slope": 1.1, "preconsolidation": 1e5},
        "beads": {"model": "mu_i", "density": 1500, "young": 1e6, "poisson": 0.3, "static_friction": 0.38,
                  "limit_friction": 0.64, "i0": 0.28, "grain_diameter": 0.001, "grain_density": 2500}})"_json;
    for (const auto& [name, material] : soils.items()) {
        scene["materials"][name] = material;
        scene["bodies"].push_back(
            {{"name", name + "s"}, {"method", "mpm"}, {"material", name}, {"shape", scene["bodies"][1]["shape"]}});
    }
    return scene;
}

nlohmann::json scene_with_every_key() {
    nlohmann::json scene = scene_with_fixed_keys();
    const nlohmann::json rigid = R"({
        "bodies": [
            {"name": "crank", "method": "rigid", "material": "iron", "velocity": [1, 2, 3], "angular_velocity": [4, 5, 6],
             "shape": [{"type": "sphere", "center": [1, 2, 3], "radius": 1}, {"type": "box", "min": [0, 0, 0], "max": [2, 2, 2]}]},
            {"name": "link", "method": "rigid", "inertial": {"mass": 2, "center": [1, 2, 3], "inertia": [7, 8, 9, 1, 2, 3]}},
            {"name": "lever", "method": "rigid", "material": "iron", "shape": {"type": "sphere", "center": [4, 2, 3], "radius": 1}}],
        "joints": [
            {"name": "rail", "type": "slider", "body": "link", "axis": [1, 2, 3], "drive": {"force": 1.5},
             "mimic": {"joint": "pivot", "multiplier": 2.5, "offset": 0.5}},
            {"name": "pivot", "type": "hinge", "body": "crank", "other": "link", "point": [1, 2, 3], "axis": [3, 2, 1],
             "limits": [-10, 20], "damping": 0.5, "friction": 0.25, "drive": {"position": 5, "max_force": 100}},
            {"name": "spindle", "type": "slider", "body": "crank", "axis": [1, 1, 1], "drive": {"velocity": {"keys": [[0, 1], [2, 3]]}}}],
        "robots": [{"name": "arm", "file": "arm.urdf", "floating": true, "translate": [1, 2, 3],
                    "rotate": {"axis": [1, 2, 3], "degrees": 30, "about": [3, 2, 1]}, "drives": {"elbow": {"position": 5}}}],
        "ties": [{"name": "weld", "body": "block", "other": "crank",
                  "select": {"shape": {"type": "sphere", "center": [1, 2, 3], "radius": 1}}}]})"_json;
    scene["materials"]["iron"] = {{"model", "rigid"}, {"density", 7800}};
    scene["contact"]["pairs"] = R"([{"body": "block", "other": "crank", "friction": 0.5, "enabled": false}])"_json;
    for (const auto& [list, parts] : rigid.items()) {
        for (const nlohmann::json& part : parts) {
            scene[list].push_back(part);
        }
    }
    return scene;
}

/// Scenes that differ from `scene` at `place`. Some may not be valid.
std::vector<nlohmann::json> changes_at(const nlohmann::json& scene, const nlohmann::json::json_pointer& place) {
    const nlohmann::json& value = scene[place];
    nlohmann::json others;
    if (place.back() == "name") {
        return {nlohmann::json::parse(replaced(scene.dump(), ":" + value.dump(), R"(:"another")"))};
    }
    if (value.is_boolean()) {
        others = {!value.get<bool>()};
    } else if (value.is_number_integer()) {
        others = {value.get<long>() + 1, value.get<long>() - 1, value.get<double>() + 0.001};
    } else if (value.is_number()) {
        others = {value.get<double>() * 1.001};
    } else {
        const std::string text = value;
        others = {"rubber", "jelly", "weight", "lever",         "spindle",
                  "x",      "bdf2",  "J",      "other-" + text, text + " + E22^2"};
    }
    std::vector<nlohmann::json> scenes;
    for (const nlohmann::json& other : others) {
        if (other != value) {
            scenes.emplace_back(scene)[place] = other;
        }
    }
    return scenes;
}

std::vector<std::string> lines_in(const std::filesystem::path& file) {
    std::vector<std::string> stored;
    std::istringstream lines(read_file(file, 1 << 20));
    for (std::string line; std::getline(lines, line);) {
        stored.push_back(line);
    }
    return stored;
}

} // namespace

TEST_CASE("a scene with every key has the fingerprint that format version 1 gave it", "[checkpoint]") {
    CHECK(fingerprint_of(read_scene(every_key / "scene.json")) ==
          migrated(lines_in(every_key / "fingerprint.txt"), Migrations(1)));
}

TEST_CASE("a scene with every fixed key has the fingerprint that format version 4 gave it", "[checkpoint]") {
    const TemporaryFolder folder;
    std::filesystem::copy(every_key, folder.path());
    CHECK(fingerprint_of(read_scene(folder.write("fixed.json", scene_with_fixed_keys().dump()))) ==
          migrated(lines_in(PLIANT_TESTS_FOLDER "/run/version4/fingerprint.txt"), Migrations(4)));
}

TEST_CASE("a newer key has a line in the fingerprint only when it is not at its default", "[checkpoint]") {
    const auto with = [](const JointDef& joint) {
        Scene scene;
        scene.add_rigid({.name = "a", .shapes = {Sphere{.radius = 1}}, .density = 1});
        scene.add_joint(joint);
        return fingerprint_of(scene);
    };
    JointDef joint{.name = "j", .type = JointType::slider, .body = {0}, .axis = Vec3{1, 0, 0}};
    const std::vector<std::string> plain = with(joint);
    joint.damping = 1;
    CHECK(with(joint).size() == plain.size() + 1);
    CHECK(first_difference(plain, with(joint)) == "joints.j.damping");
    joint.damping = 0;
    joint.drive = Drive{}; // It holds the joint still, though all its members are at their defaults.
    CHECK(first_difference(plain, with(joint)) == "joints.j.drive");
}

TEST_CASE("every value of a scene is in its fingerprint, but for its end and its frames", "[checkpoint]") {
    const nlohmann::json scene = scene_with_every_key();
    nlohmann::json schema = nlohmann::json::parse(scene_schema());
    schema["properties"].erase("study");
    const std::string written = scene.dump();
    const nlohmann::json described = schema.flatten();
    for (const auto& entry : described.items()) {
        if (const nlohmann::json::json_pointer place(entry.key()); place.back() == "description") {
            CAPTURE(entry.key());
            CHECK(written.find('"' + place.parent_pointer().back() + "\":") != std::string::npos);
        }
    }

    const TemporaryFolder folder;
    std::filesystem::copy(every_key, folder.path());
    for (const char* file : {"wedge.obj", "pair.inp", "points.csv"}) { // One corner is moved.
        const std::string text = folder.read(file), from = file[0] == 'w' ? "0 0 1" : "0,0,1";
        folder.write(fmt::format("other-{}", file), replaced(text, from, from + ".5"));
    }
    const std::string arm = R"(<robot><link name="a"/>
        <link name="b"><inertial><mass value="1"/><inertia ixx="1" iyy="2" izz="2"/></inertial></link>
        <joint name="elbow" type="continuous"><parent link="a"/><child link="b"/></joint></robot>)";
    folder.write("arm.urdf", arm);
    folder.write("other-arm.urdf", replaced(arm, "\"2\"", "\"3\""));
    const auto fingerprint = [&](const nlohmann::json& json) {
        return fingerprint_of(read_scene(folder.write("changed.json", json.dump())));
    };
    const std::vector<std::string> original = fingerprint(scene);
    const std::set<std::string> free{"/time/end", "/time/frames", "/$schema"};
    const nlohmann::json values = scene.flatten();
    for (const auto& [path, value] : values.items()) {
        const nlohmann::json::json_pointer place(path);
        if (std::set<std::string>{"version", "method", "type", "model"}.contains(place.back())) {
            continue; // Other keys would have to change with these.
        }
        int tried = 0;
        for (const nlohmann::json& changed : changes_at(scene, place)) {
            try {
                const bool same = fingerprint(changed) == original;
                CAPTURE(path, changed[place]);
                CHECK(same == free.contains(path));
                ++tried;
                break;
            } catch (const InputError&) {
                continue;
            }
        }
        CAPTURE(path);
        CHECK(tried == 1);
    }
    nlohmann::json other_model = scene;
    other_model["materials"]["rubber"]["model"] = "corotated";
    CHECK(first_difference(fingerprint(other_model), original) == "bodies.block.material");
}

TEST_CASE("a stored fingerprint follows keys that are renamed or dropped", "[checkpoint]") {
    const Migration changes[] = {{2, Migration::scene_key, "sinks.*", "drains.*"},
                                 {3, Migration::scene_key, "output", ""},
                                 {3, Migration::entry, "gravity", "weight"}};
    const std::vector<std::string> stored{"00000001 gravity", "00000002 output", "00000003 sinks.plug"};
    CHECK(migrated(stored, Migrations(1, changes)) ==
          std::vector<std::string>{"00000001 gravity", "00000003 drains.plug"});
    CHECK(migrated(stored, Migrations(3, changes)) == stored);
}
