#include "pliant/run.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

using namespace pl;

namespace {

nlohmann::json summary_in(const TemporaryFolder& folder) {
    return nlohmann::json::parse(folder.read("summary.json"));
}

std::ptrdiff_t rows_in(const TemporaryFolder& folder) {
    return std::ranges::count(folder.read("history.csv"), '\n') - 1;
}

} // namespace

TEST_CASE("a run writes every frame, and a shorter one overwrites it", "[device]") {
    const TemporaryFolder folder;
    const RunDef def{.folder = folder.path(), .device = EACH_DEVICE(), .overwrite = true};
    CHECK(run(block_scene({.time = {0.003, 3, 1e-4}}), def).status == Summary::Status::finished);
    const nlohmann::json summary = summary_in(folder);
    CHECK((summary["status"] == "finished" && summary["steps"] == 30 && summary["particles"] == 512 &&
           summary["time"] == 0.003));
    CHECK(summary["backend"] == (def.device.backend == Backend::cuda ? "cuda" : "cpu"));
    CHECK(rows_in(folder) == 4);
    CHECK(folder.files().size() == 4 + 5);

    run(block_scene({.time = {0.001, 1}, .output = {std::vector<std::string>{}}}), def);
    CHECK(rows_in(folder) == 2);
    CHECK(folder.files() ==
          std::vector<std::string>{"checkpoint.pliant", "history.csv", "report.html", "scene.pvd", "summary.json"});
}

TEST_CASE("a run that is refused leaves the folder as it was") {
    const TemporaryFolder folder;
    folder.write("summary.json", "earlier");
    CHECK_THROWS_AS(run(block_scene({.mpm = {5}}), {.folder = folder.path()}), InputError);
    CHECK_THAT(message_of([&] { run(block_scene(), {.folder = folder.path() / "summary.json/below"}); }),
               Mentions("not a folder"));
    CHECK(folder.files() == std::vector<std::string>{"summary.json"});
    CHECK(folder.read("summary.json") == "earlier");
}

TEST_CASE("a run that is interrupted keeps its whole frames") {
    const TemporaryFolder folder;
    RunDef def{.folder = folder.path(), .on_progress = [](const Progress& now) { return now.time < 0.22; }};
    def.checkpoints = GENERATE(false, true);
    run(block_scene({.time = {1, 10}}), def);
    CHECK(summary_in(folder)["status"] == "interrupted");
    CHECK(rows_in(folder) == (def.checkpoints ? 4 : 3)); // The next restart point is the frame at 0.3.
}

TEST_CASE("a run that fails says why, and keeps the frames before") {
    const TemporaryFolder folder;
    Scene scene =
        block_scene({.time = {0.004, 4}, .gravity = Keyed<Vec3>::from_keys({{0.002, {}}, {0.0021, {0, -1e8, 0}}})},
                    {.material = NeoHookean{1000, 10, 0.3}});
    scene.add_collider({.name = "floor", .shape = Plane{}});
    CHECK(run(scene, {.folder = folder.path()}).status == Summary::Status::failed);
    CHECK_THAT(summary_in(folder)["error"].get<std::string>(), Mentions("at time 0.002") && Mentions("\"block\""));
    CHECK(rows_in(folder) == 3);
    CHECK_THAT(folder.read("history.csv"), !Mentions("nan"));
    CHECK_THAT(folder.read("report.html"),
               Mentions("<b>failed</b>") && Mentions("at time 0.002") && Mentions("The last frame"));
}

TEST_CASE("a warning goes once to the log, and as text to the report") {
    const TemporaryFolder folder;
    std::vector<std::string> log;
    Scene scene = block_scene({.time = {0.001, 2}}, {.name = "<thin>", .shape = Box{{0, 0, 0}, {0.04, 0.008, 0.04}}});
    scene.add_collider({.name = "a,\"b\"", .shape = Plane{}});
    const Summary summary =
        run(scene, {.folder = folder.path(), .on_warning = [&](const std::string& text) { log.push_back(text); }});
    CHECK((!log.empty() && log == summary.warnings));
    CHECK_THAT(folder.read("report.html"),
               Mentions("&lt;thin&gt;") && !Mentions("<thin>") && Mentions("a,&quot;b&quot;.force"));
}
