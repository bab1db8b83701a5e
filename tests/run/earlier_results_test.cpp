#include "pliant/files.h"
#include "pliant/run.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <map>

using namespace pl;
namespace fs = std::filesystem;

namespace {

using Contents = std::map<std::string, std::string>;

/// It writes every kind of result.
Scene two_blocks(double gravity = 9.81) {
    Scene scene = block_scene({.time = {0.004, 4}, .gravity = Vec3{0, -gravity, 0}});
    scene.add_particles({.name = "lid", .shape = Box{{0, 0.05, 0}, {0.04, 0.09, 0.04}}, .material = jelly});
    scene.add_collider({.name = "floor", .shape = Plane{}});
    return scene;
}

/// The files whose paths start so, by the rest of their paths. Hidden files and previous/ are left out.
Contents contents_of(const TemporaryFolder& folder, const std::string& start = "") {
    Contents files;
    for (const std::string& name : folder.files()) {
        if (name.starts_with(start) && name[start.size()] != '.' &&
            !name.substr(start.size()).starts_with("previous/")) {
            files[name.substr(start.size())] = folder.read(name);
        }
    }
    return files;
}

RunDef in_folder(const fs::path& folder) {
    return {.folder = folder, .device = Device::cpu(1)};
}

} // namespace

TEST_CASE("a run refuses to replace a file that pliant did not write, and names it", "[folder]") {
    const std::string name = GENERATE("history.csv", "contacts.csv", "report.html", "summary.json", "scene.pvd",
                                      "checkpoint.pliant", "history.csv.partial", "frames", "frames/1-lid.0003.vtu",
                                      "scenery", "scenery/scene.pvd", "scenery/frames/0-floor.0000.vtu");
    const std::string text = GENERATE("time,force\n0,1\n", "{\n  \"status\": \"mine\"\n}\n",
                                      "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\"></VTKFile>\n");
    CAPTURE(name, text);
    const TemporaryFolder folder;
    folder.write(name, text);
    RunDef def = in_folder(folder.path());
    def.overwrite = GENERATE(false, true);
    CHECK_THAT(message_of([&] { run(two_blocks(), def); }), Mentions(name + ": pliant did not write this"));
    CHECK_THAT(message_of([&] { check(two_blocks(), def); }), Mentions(name));
    CHECK(contents_of(folder) == Contents{{name, text}});
}

TEST_CASE("earlier results are set aside whole for one generation, and resume there", "[folder]") {
    const TemporaryFolder folder, unbroken;
    RunDef def = in_folder(folder.path());
    def.on_progress = [](const Progress& now) { return now.time < 0.0015; };
    REQUIRE(run(two_blocks(), def).status == Summary::Status::interrupted);
    const Contents first = contents_of(folder);
    folder.write("notes.txt", "mine");
    folder.write("frames/0-clip.0001.vtu", first.at("frames/0-block.0001.vtu"));

    std::vector<fs::path> told;
    def = in_folder(folder.path());
    def.on_set_aside = [&](const fs::path& previous) { told.push_back(previous); };
    run(two_blocks(1), def);
    REQUIRE(told == std::vector{folder.path() / "previous"});
    CHECK((contents_of(folder, "previous/") == first));
    Contents second = contents_of(folder);
    CHECK(second.erase("notes.txt") + second.erase("frames/0-clip.0001.vtu") == 2);

    RunDef resumed = in_folder(told[0]);
    resumed.resume = true;
    CHECK(run(two_blocks(), resumed).resumed_at > 0.001);
    run(two_blocks(), in_folder(unbroken.path()));
    CHECK(folder.read("previous/history.csv") == unbroken.read("history.csv"));

    folder.write("previous/notes.txt", "mine too");
    run(block_scene({.time = {0.001, 1}}), def);
    second["notes.txt"] = "mine too";
    CHECK((contents_of(folder, "previous/") == second));
    CHECK(!fs::exists(folder.path() / "scenery"));

    def.overwrite = true;
    run(two_blocks(), def);
    CHECK(told.size() == 2);
    CHECK((contents_of(folder, "previous/") == second));
    CHECK(folder.read("history.csv") == unbroken.read("history.csv"));
}

TEST_CASE("results with no checkpoint are set aside by a run that asks to resume", "[folder]") {
    const TemporaryFolder folder;
    RunDef def = in_folder(folder.path());
    def.checkpoints = false;
    def.resume = true;
    run(two_blocks(), def);
    const Contents first = contents_of(folder);
    run(two_blocks(1), def);
    CHECK((contents_of(folder, "previous/") == first));
}

TEST_CASE("a run that asks to resume deletes no checkpoint that was set aside", "[folder]") {
    const TemporaryFolder folder;
    RunDef def = in_folder(folder.path());
    run(two_blocks(), def);
    const Contents first = contents_of(folder);
    def.checkpoints = false;
    run(two_blocks(1), def);
    def.resume = true;
    CHECK_THAT(message_of([&] { run(two_blocks(), def); }), Mentions("--out " + (folder.path() / "previous").string()));
    CHECK((contents_of(folder, "previous/") == first));
}

TEST_CASE("a move that was cut short is finished by the next run", "[folder]") {
    const TemporaryFolder folder;
    run(two_blocks(), in_folder(folder.path()));
    const Contents first = contents_of(folder);
    folder.write("previous/.pliant-set-aside", "");
    folder.write("previous/.pliant-moving", "");
    for (const char* name : {"checkpoint.pliant", "history.csv"}) {
        fs::rename(folder.path() / name, folder.path() / "previous" / name);
    }
    run(two_blocks(1), in_folder(folder.path()));
    CHECK((contents_of(folder, "previous/") == first));
    const Contents second = contents_of(folder);
    run(two_blocks(2), in_folder(folder.path()));
    CHECK((contents_of(folder, "previous/") == second));
}

TEST_CASE("a run that failed or was killed at its start does not take the place of the results set aside", "[folder]") {
    const TemporaryFolder folder;
    run(two_blocks(), in_folder(folder.path()));
    const Contents first = contents_of(folder);
    run(two_blocks(1), in_folder(folder.path()));
    const std::string history = folder.read("history.csv");
    folder.write("history.csv", history.substr(0, history.find("\n0.001,") + 1));
    fs::remove(folder.path() / "checkpoint.pliant");
    if (GENERATE(false, true)) { // One that is killed writes no summary.
        fs::remove(folder.path() / "summary.json");
    }
    run(two_blocks(1), in_folder(folder.path()));
    CHECK((contents_of(folder, "previous/") == first));
}

TEST_CASE("results that a user has put in a folder named previous are kept", "[folder]") {
    const TemporaryFolder folder;
    run(two_blocks(), in_folder(folder.path() / "previous"));
    run(two_blocks(1), in_folder(folder.path()));
    const Contents kept = contents_of(folder, "previous/"), latest = contents_of(folder);
    CHECK_THAT(message_of([&] { run(two_blocks(2), in_folder(folder.path())); }),
               Mentions("previous: ") && Mentions("--overwrite"));
    CHECK((contents_of(folder, "previous/") == kept && contents_of(folder) == latest));
}

TEST_CASE("a run refuses to replace a frame that its scene starts from", "[folder]") {
    const TemporaryFolder folder;
    RunDef def = in_folder(folder.path() / "out");
    run(two_blocks(), def);
    run(two_blocks(), def);
    const std::string frame = GENERATE("out/frames/0-block.0004.vtu", "out/previous/frames/0-block.0004.vtu");
    fs::create_symlink(folder.path() / frame, folder.path() / "link.vtu");
    const std::string file = GENERATE(false, true) ? "link.vtu" : frame;
    const Scene scene =
        read_scene(folder.write("next.json", R"({"time": {"end": 1e-4, "frames": 1}, "mpm": {"cell": 0.01},
        "materials": {"m": {"model": "neo_hookean", "density": 1000, "young": 1e4, "poisson": 0.3}},
        "bodies": [{"name": "a", "method": "mpm", "material": "m", "shape": {"type": "points", "file": ")" +
                                                 file + "\"}}]}"));
    const Contents before = contents_of(folder);
    CHECK_THAT(message_of([&] { run(scene, def); }), Mentions(frame + ": the scene reads this file"));
    CHECK((contents_of(folder) == before));
}
