#include "collision/blocks.h"
#include "io/history.h"
#include "pliant/files.h"
#include "pliant/run.h"
#include "run/checkpoint.h"
#include "scene/materials.h"

#include <csignal>
#include <map>
#include <sys/resource.h>

using namespace pl;
namespace fs = std::filesystem;

namespace {

constexpr VonMises putty{.density = 1000, .young = 1e6, .poisson = 0.3, .yield = 3e3, .hardening = 5e4};

Scene poured() {
    Scene scene({.time = {0.3, 3, 2e-4}, .gravity = Vec3{0, -g, 0}, .mpm = {0.01}, .contact = {.friction = 0.3}});
    const BodyId heap = scene.add_particles({.name = "heap", .shape = block_shape, .material = sand});
    scene.add_particles({.name = "lid", .shape = Box{{0, 0.04, 0}, {0.03, 0.06, 0.03}}, .material = jelly});
    scene.add_emitter({.name = "tap",
                       .material = water,
                       .center = {0.07, 0.04, 0},
                       .radius = 0.015,
                       .velocity = {0, -0.5, 0},
                       .start = 0.05});
    scene.add_sink({.name = "drain", .shape = Box{{0.05, -1, -1}, {1, 0.01, 1}}});
    scene.add_probe({.name = "corner", .body = heap, .point = {0.038, 0.002, 0.02}});
    ColliderDef belt = floor_with(0.6);
    belt.motion = {.rotate = {{0, 1, 0}, ramp(40.0)}, .translate = ramp(Vec3{0.2, 0, 0})};
    scene.add_collider(belt);
    return scene;
}

Scene dropped(Integrator integrator, TimeDef time = {0.09, 3, 0.001}) {
    Scene scene(
        {.time = time, .gravity = Vec3{2, -g, 0}, .contact = {.friction = 0.3}, .fem = {integrator, {1, 1e-5}}});
    SolidDef lower = block("lower"), upper = block("upper", {0.02, 0.102, 0.01});
    lower.material = putty;
    upper.velocity = {0, -0.5, 0.2};
    scene.add_solid(lower);
    scene.add_solid(upper);
    scene.add_support({.name = "guide",
                       .body = first_body,
                       .where = Set{"z_min"},
                       .axes = "z",
                       .motion = {.translate = ramp(Vec3{0, 0, 0.02})}});
    ColliderDef belt = floor_with(0.4);
    belt.motion.translate = ramp(Vec3{-0.1, 0.01, 0});
    scene.add_collider(belt);
    return scene;
}

/// It is thin enough to need a factor.
Scene bent() {
    Scene scene =
        solid_scene({.time = {1, 3, 0.1}, .gravity = Vec3{0, -1, 0}, .fem = {Integrator::statics}},
                    mapped(bar({0.2, 0.025, 0.1}, 0.025, 2), [](const Vec3& p) { return Vec3{p.x, p.y / 10, p.z}; }),
                    NeoHookean{.density = 1000, .young = 1e7, .poisson = 0.49});
    constrain(scene, "x_min");
    scene.add_load({.body = first_body, .where = Set{"y_min"}, .pressure = ramp(20.0)});
    return scene;
}

/// Its mesh is made from a surface, so a resumed run takes it from the checkpoint.
Scene hollow() {
    Scene scene({.time = {1, 3, 0.1}, .gravity = Vec3{0, -g, 0}, .fem = {Integrator::statics}});
    const Mesh surface = box_soup({splat(0.0), splat(0.3)}).add(box_soup({splat(0.1), splat(0.2)})).mesh();
    scene.add_solid({.name = "shell", .shape = surface, .material = rubber, .order = 2, .element_size = 0.1});
    scene.add_support({.name = "base", .body = first_body, .where = Shape{Plane{}}});
    scene.add_load({.body = first_body, .where = Set{"cavity"}, .pressure = ramp(1e4)});
    return scene;
}

Scene buried(Integrator integrator, bool touching) {
    Scene scene({.time = {0.06, 3, 2e-4},
                 .gravity = Vec3{0, -g, 0},
                 .mpm = {0.01},
                 .contact = {.friction = 0.5, .enabled = touching},
                 .fem = {integrator}});
    scene.add_particles({.name = "bed", .shape = block_shape, .material = sand});
    scene.add_solid({.name = "slab",
                     .shape = Box{{0.01, 0.04, 0.01}, {0.03, 0.05, 0.03}},
                     .material = jelly,
                     .velocity = {0.1, -0.2, 0},
                     .element_size = 0.01});
    scene.add_collider(floor_with(0.5));
    return scene;
}

std::map<std::string, std::string> results_in(const TemporaryFolder& folder) {
    std::map<std::string, std::string> files;
    for (const std::string& name : folder.files()) {
        if (name != "summary.json" && name != "checkpoint.pliant") {
            files[name] = folder.read(name);
        }
    }
    return files;
}

Summary run_until(double time, const Scene& scene, const TemporaryFolder& folder,
                  const Device& device = Device::cpu(1)) {
    return run(scene, {.folder = folder.path(),
                       .device = device,
                       .on_progress = [=](const Progress& now) { return now.time < time; },
                       .resume = true});
}

Scene falling(TimeDef time = {0.02, 2}, double gravity = g) {
    return block_scene({.time = time, .gravity = Vec3{0, -gravity, 0}});
}

} // namespace

TEST_CASE("a run that is stopped again and again ends with the bytes of an unbroken one", "[checkpoint]") {
    const int kind = GENERATE(range(0, 8));
    CAPTURE(kind);
    const Scene scene = kind == 0  ? poured()
                        : kind < 3 ? dropped(kind == 1 ? Integrator::bdf2 : Integrator::explicit_steps,
                                             {0.09, 3, kind == 1 ? 1e-3 : 5e-5})
                        : kind == 3 ? bent()
                        : kind == 7 ? hollow()
                                    : buried(kind == 5 ? Integrator::explicit_steps : Integrator::bdf2, kind < 6);
    const TemporaryFolder whole, broken;
    const Summary unbroken = run(scene, {.folder = whole.path(), .device = Device::cpu(1), .checkpoints = false});
    CAPTURE(unbroken.error);
    REQUIRE(unbroken.error.empty());
    CHECK(!fs::exists(whole.path() / "checkpoint.pliant"));
    for (int stop = 1; stop < 8; ++stop) {
        run_until(scene.def().time.end * stop / 8, scene, broken, Device::cpu(1 + stop % 3));
    }
    const Summary last = run_until(HUGE_VAL, scene, broken);
    CHECK(last.resumed_at > scene.def().time.end / 2);
    CHECK(last.frames == 4);
    CHECK(last.warnings == unbroken.warnings);
    CHECK(last.statistics.steps == unbroken.statistics.steps);
    CHECK(last.statistics.linear_iterations == unbroken.statistics.linear_iterations);
    CHECK(broken.read("history.csv") == whole.read("history.csv"));
    CHECK((results_in(broken) == results_in(whole)));
}

TEST_CASE("frames that are later than the checkpoint are computed again", "[checkpoint]") {
    const TemporaryFolder folder;
    const Scene scene = dropped(Integrator::bdf2);
    run_until(0.04, scene, folder);
    const std::string early = folder.read("checkpoint.pliant");
    run_until(HUGE_VAL, scene, folder);
    const auto whole = results_in(folder);
    folder.write("checkpoint.pliant", early);
    folder.write("history.csv", whole.at("history.csv") + "0.12,1,torn");
    CHECK(run_until(HUGE_VAL, scene, folder).resumed_at < 0.05);
    CHECK((results_in(folder) == whole));
}

TEST_CASE("a finished run goes on to a later end", "[checkpoint]") {
    const TemporaryFolder folder, whole;
    run_until(HUGE_VAL, dropped(Integrator::bdf2, {0.03125, 2, 0.002}), folder);
    const Scene longer = dropped(Integrator::bdf2, {0.0625, 4, 0.002});
    CHECK(run_until(HUGE_VAL, longer, folder).resumed_at == 0.03125);
    CHECK(!run_until(HUGE_VAL, longer, whole).resumed_at);
    CHECK((results_in(folder) == results_in(whole)));
    CHECK(run_until(HUGE_VAL, longer, folder).frames == 5);
    CHECK((results_in(folder) == results_in(whole)));
}

TEST_CASE("a checkpoint passes between back ends", "[checkpoint][device]") {
    const Device device = EACH_DEVICE();
    Scene scene({.time = {0.003, 3}, .gravity = Vec3{0, -g, 0}, .mpm = {0.01}, .contact = {.friction = 0.5}});
    scene.add_particles({.name = "heap",
                         .shape = Box{{0, 0.02, 0}, splat(0.02) + Vec3{0, 0.02, 0}},
                         .material = sand,
                         .velocity = {0, -1, 0}});
    scene.add_solid(
        {.name = "base", .shape = Box{{}, splat(0.02)}, .material = putty, .order = 1, .element_size = 0.01});
    scene.add_collider(floor_with(0.5));
    const TemporaryFolder whole, relayed, own, own_whole;
    const auto energy = [](const TemporaryFolder& folder) {
        const std::string history = folder.read("history.csv");
        std::istringstream row(history.substr(history.rfind('\n', history.size() - 2)));
        std::string cell;
        for (int column = 0; column < 4; ++column) {
            std::getline(row, cell, ',');
        }
        return std::stod(cell);
    };
    run_until(HUGE_VAL, scene, whole);
    run_until(0.0005, scene, relayed);
    run_until(0.0015, scene, relayed, device);
    CHECK(run_until(HUGE_VAL, scene, relayed).resumed_at > 0.0014);
    CHECK_WITHIN(energy(relayed), energy(whole), 1e-3);

    run_until(HUGE_VAL, scene, own_whole, device);
    run_until(0.0005, scene, own, device);
    run_until(HUGE_VAL, scene, own, device);
    CHECK((results_in(own) == results_in(own_whole)));
}

TEST_CASE("a checkpoint that does not fit is refused with the reason, and nothing changes", "[checkpoint]") {
    const TemporaryFolder folder;
    run_until(HUGE_VAL, falling(), folder);
    std::string bytes = folder.read("checkpoint.pliant"), reason;
    Scene scene = falling();
    SECTION("a bit is flipped") {
        bytes[bytes.size() / 2] ^= 4;
        reason = "checksum";
    }
    SECTION("it is cut short") {
        bytes.resize(GENERATE(0, 10, 1000));
        reason = "damaged";
    }
    SECTION("it is newer") {
        bytes[8] = 99;
        reason = "version 99";
    }
    SECTION("the scene is another") {
        scene = falling({0.02, 2}, 9.8);
        reason = "gravity is not the same";
    }
    SECTION("it has another part") {
        scene.add_collider(floor_with(0));
        reason = "colliders.floor is not the same";
    }
    SECTION("the frames are otherwise apart") {
        scene = falling({0.04, 2});
        reason = "0.01 apart";
    }
    SECTION("the end is past") {
        scene = falling({0.01, 1});
        reason = "beyond time.end";
    }
    SECTION("a frame is gone") {
        fs::remove(folder.path() / "frames/0-block.0001.vtu");
        reason = "0-block.0001.vtu";
    }
    SECTION("a frame is cut short") {
        fs::resize_file(folder.path() / "frames/0-block.0001.vtu", GENERATE(0, 1000));
        reason = "0-block.0001.vtu";
    }
    SECTION("the index is cut short") {
        const std::string index = folder.read("scene.pvd");
        folder.write("scene.pvd",
                     index.substr(0, GENERATE(true, false) ? index.find("<DataSet") : index.rfind(".vtu")));
        reason = "scene.pvd";
    }
    SECTION("the history is cut short") {
        fs::resize_file(folder.path() / "history.csv", fs::file_size(folder.path() / "history.csv") - 1);
        reason = "history.csv";
    }
    SECTION("the history goes on beyond the end") {
        folder.write("history.csv", folder.read("history.csv") + "0.03,1\n");
        reason = "would be lost";
    }
    SECTION("a row of the history is gone, or zeroed") {
        std::string history = folder.read("history.csv");
        const std::size_t start = history.find("\n0.01,"), end = history.find("\n0.02,");
        folder.write("history.csv", GENERATE(true, false) ? history.erase(start, end - start) + "0.03,1\n"
                                                          : history.replace(start + 9, 4, 4, '\0'));
        reason = "history.csv";
    }
    folder.write("checkpoint.pliant", bytes);
    const auto before = results_in(folder);
    CHECK_THAT(message_of([&] { run_until(HUGE_VAL, scene, folder); }), Mentions(reason) && Mentions("--resume"));
    CHECK((results_in(folder) == before && folder.read("checkpoint.pliant") == bytes));
    CHECK(fs::exists(folder.path() / "summary.json"));
}

TEST_CASE("a frame that lacks one of its blocks, and scenery that is cut short, are found", "[checkpoint]") {
    const TemporaryFolder folder;
    const Scene scene = buried(Integrator::bdf2, false);
    run_until(0.01, scene, folder);
    const std::string index = folder.read("scene.pvd");
    folder.write("scene.pvd", index.substr(0, index.rfind("    <DataSet")));
    CHECK_THAT(message_of([&] { run_until(0.01, scene, folder); }), Mentions("scene.pvd") && Mentions("cut short"));
    folder.write("scene.pvd", index);
    fs::resize_file(folder.path() / "scenery/frames/0-floor.0000.vtu", 300);
    CHECK_THAT(message_of([&] { run_until(0.01, scene, folder); }), Mentions("0-floor.0000.vtu"));
}

TEST_CASE("rows of contacts that are gone are found, and scenery that is gone is written again", "[checkpoint]") {
    const TemporaryFolder folder;
    const Scene scene = buried(Integrator::bdf2, true);
    run_until(0.03, scene, folder);
    const std::string contacts = folder.read("contacts.csv");
    REQUIRE(std::ranges::count(contacts, '\n') > 1);
    folder.write("contacts.csv", contacts.substr(0, contacts.find('\n') + 1));
    CHECK_THAT(message_of([&] { check(scene, {.folder = folder.path(), .resume = true}); }), Mentions("contacts.csv"));
    folder.write("contacts.csv", contacts);
    fs::remove_all(folder.path() / "scenery");
    run_until(0.045, scene, folder);
    CHECK(fs::exists(folder.path() / "scenery/frames/0-floor.0000.vtu"));
}

TEST_CASE("histories that a spreadsheet has saved resume, or are refused with the cause", "[checkpoint]") {
    const TemporaryFolder folder, whole;
    const Scene scene = dropped(Integrator::bdf2);
    run_until(0.04, scene, folder);
    const std::string history = folder.read("history.csv");
    folder.write("history.csv", replaced(history, ",", ";"));
    CHECK_THAT(message_of([&] { check(scene, {.folder = folder.path(), .resume = true}); }), Mentions("with commas"));
    for (const auto& [name, text] :
         {std::pair{"history.csv", history}, {"contacts.csv", folder.read("contacts.csv")}}) {
        folder.write(name, "\xEF\xBB\xBF" + replaced(replaced(text, "\n", "\r\n"), "time", "\"time\""));
    }
    CHECK(run_until(HUGE_VAL, scene, folder).resumed_at > 0.03);
    run_until(HUGE_VAL, scene, whole);
    CHECK(folder.read("history.csv") == whole.read("history.csv"));
    CHECK(std::ranges::count(folder.read("contacts.csv"), '\n') ==
          std::ranges::count(whole.read("contacts.csv"), '\n'));
}

TEST_CASE("a run of version 1 keeps its fibres in the scene's axes", "[checkpoint]") {
    const Hyperelastic muscle{
        .density = 1000, .energy = "1e4 * (I1 - 3 - 2 * log(J)) + 1e3 * E11^2", .fibre = {1, 0, 0}};
    const Shape shape{block_shape, {.rotate = {{0, 0, 1}, 60}}};
    Scene scene;
    scene.add_particles({.name = "a", .shape = shape, .material = muscle});
    scene.add_solid({.name = "b", .shape = shape, .material = muscle, .element_size = 0.02});
    for (const auto& [version, fibre] : {std::pair{1, Vec3{1, 0, 0}}, {2, Vec3{0.5, std::sqrt(0.75), 0}}}) {
        const Scene begun = scene.with_defaults_of(version);
        for (const BodyMaterial& own : materials_of(begun)) {
            CHECK(distance(std::get<Hyperelastic>(oriented(*own.material, shape.transform)).fibre, fibre) < 1e-12);
        }
    }
}

TEST_CASE("particles in crossing shells keep the cell and the mass that version 1 gave them", "[checkpoint]") {
    Scene scene;
    const Mesh crossing = box_soup({splat(0.0), splat(1.0)}).add(box_soup({splat(0.3), splat(1.3)})).mesh();
    scene.add_particles({.name = "a", .shape = crossing, .material = jelly});
    const Simulation simulation(scene.with_defaults_of(1));
    const double cell = std::cbrt(2.0) / 20, particles = static_cast<double>(simulation.statistics().particles);
    CHECK_WITHIN(simulation.totals(first_body).mass, 1000 * particles * std::pow(cell, 3) / 8, 1e-9);
    CHECK_WITHIN(Simulation(scene).totals(first_body).mass, 1000 * (2 - std::pow(0.7, 3)), 1e-6);
}

// The release that wrote it took one shell of the body for a cavity, and the collider, whose boxes share a face, for a
// sheet.
TEST_CASE("a run of version 1 keeps the shells that it began with, and says so", "[checkpoint]") {
    const TemporaryFolder folder;
    fs::copy(fs::path(PLIANT_TESTS_FOLDER) / "run/version1/shells", folder.path());
    for (const int frames : {2, 3}) { // The second time, from a checkpoint of today's format.
        const Scene scene = read_scene(folder.path() / "scene.json", {"time.end=0.0" + std::to_string(frames),
                                                                      "time.frames=" + std::to_string(frames)});
        const Summary summary = run_until(HUGE_VAL, scene, folder);
        CHECK(summary.resumed_at == Approx(0.01 * (frames - 1)));
        CHECK_THAT(summary.warnings.at(0), Mentions("body \"a\"") && Mentions("earlier release"));
        CHECK_THAT(summary.warnings.at(1), Mentions("collider \"c\"") && Mentions("earlier release"));
    }
    const auto history = read_history(folder.path() / "history.csv", 4);
    CHECK_WITHIN(history.at("a.mass")[3], history.at("a.mass")[0], 1e-12);
    CHECK_WITHIN(history.at("a.momentum.y")[3], -10 * 0.03 * history.at("a.mass")[0], 1e-4);
}

// The release that wrote it left out the face of "seats" that has its own copies of the nodes.
TEST_CASE("a run of version 1 resumes on a mesh whose sets are now read otherwise", "[checkpoint]") {
    const TemporaryFolder folder;
    fs::copy(fs::path(PLIANT_TESTS_FOLDER) / "run/version1/sets", folder.path());
    const auto scene_with = [&](const std::string& more) {
        return read_scene(folder.path() / "scene.json", {"time.end=0.02", "time.frames=2", more});
    };
    CHECK_THAT(message_of([&] { run_until(HUGE_VAL, scene_with("bodies.a.shape.scale=1.001"), folder); }),
               Mentions("bodies.a.shape is not the same"));
    const Summary summary = run_until(HUGE_VAL, scene_with("bodies.a.shape.scale=1"), folder);
    CHECK(summary.resumed_at == 0.01);
    CHECK_THAT(summary.warnings.at(0), Mentions("the sets in the mesh of body \"a\""));
    CHECK_WITHIN(read_history(folder.path() / "history.csv", 3).at("a.momentum.y")[2], -10 * 0.02 * 1000 / 3, 1e-4);
}

// The release that wrote it read no *TIE, so it would have written the same for each of these decks.
TEST_CASE("a run of version 1 goes on without its deck's ties, and says so", "[checkpoint]") {
    const std::string tie = GENERATE("Points, Up.Base", "Points, Up.Typo", "Points", "Up.Base, Up.Base");
    CAPTURE(tie);
    const TemporaryFolder folder;
    fs::copy(fs::path(PLIANT_TESTS_FOLDER) / "run/version1/tied", folder.path());
    folder.write("pair.inp", replaced(folder.read("pair.inp"), "Points, Up.Base", tie));
    for (const int frames : {2, 3}) { // The second time, from a checkpoint of today's format.
        const Scene scene = read_scene(folder.path() / "scene.json", {"time.end=0.0" + std::to_string(frames),
                                                                      "time.frames=" + std::to_string(frames)});
        const Summary summary = run_until(HUGE_VAL, scene, folder);
        CHECK(summary.resumed_at == Approx(0.01 * (frames - 1)));
        CHECK(std::ranges::any_of(summary.warnings, [](const std::string& warning) {
            return warning.find("*TIE is left out, as the earlier release") != std::string::npos;
        }));
    }
    // The lower piece falls freely from the upper one, which is held.
    CHECK_WITHIN(read_history(folder.path() / "history.csv", 4).at("a.momentum.y")[3], -10 * 0.03 * 1000 / 6, 1e-3);
}

TEST_CASE("a full disk ends the run, and the last checkpoint serves", "[checkpoint]") {
    const TemporaryFolder folder, whole;
    const Scene scene =
        block_scene({.time = {0.03, 3}, .gravity = Vec3{0, -g, 0}, .output = {std::vector<std::string>{}}});
    run_until(0.005, scene, folder);
    const std::string good = folder.read("checkpoint.pliant");

    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small{good.size() / 2, limit.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const Summary failed = run_until(HUGE_VAL, scene, folder);
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, handler);

    CHECK_THAT(failed.error, Mentions("cannot write") && Mentions("checkpoint.pliant"));
    CHECK((folder.read("checkpoint.pliant") == good));
    run_until(HUGE_VAL, scene, folder);
    run_until(HUGE_VAL, scene, whole);
    CHECK((results_in(folder) == results_in(whole)));
}

TEST_CASE("two runs cannot share a folder", "[checkpoint]") {
    const TemporaryFolder folder;
    std::string refusal;
    const auto intrude = [&](const Simulation&) {
        refusal = message_of([&] { run_until(HUGE_VAL, falling(), folder); });
    };
    CHECK(run(falling(), {.folder = folder.path(), .on_start = intrude}).status == Summary::Status::finished);
    CHECK_THAT(refusal, Mentions("another run"));
}

// The release that wrote it meshed these two touching boxes otherwise.
TEST_CASE("a resumed run keeps the mesh that it began with", "[checkpoint]") {
    const TemporaryFolder folder;
    fs::copy(fs::path(PLIANT_TESTS_FOLDER) / "run/version1/crossing", folder.path());
    const Scene scene = read_scene(folder.path() / "scene.json", {"time.end=0.02", "time.frames=2"});
    const Summary summary = run_until(HUGE_VAL, scene, folder);
    CHECK(summary.resumed_at == 0.01);
    CHECK(summary.statistics.nodes != Simulation(scene).statistics().nodes);
    const auto history = read_history(folder.path() / "history.csv", 3);
    CHECK(history.at("a.mass")[2] == history.at("a.mass")[0]);
    CHECK_WITHIN(history.at("a.momentum.y")[2], -10 * 0.02 * history.at("a.mass")[0], 1e-4);
}

// These files stay as they are for good. The scene has every kind of state, and was run to its first frame.
TEST_CASE("a checkpoint of version 1 resumes", "[checkpoint]") {
    const std::string name = GENERATE("implicit", "explicit");
    const fs::path stored = fs::path(PLIANT_TESTS_FOLDER) / "run/version1";
    const Scene scene =
        read_scene(stored / "scene.json", {name == "explicit" ? "fem.integrator=explicit" : "fem.integrator=bdf2"});
    const TemporaryFolder folder, fresh;
    fs::copy(stored / name, folder.path());
    const Summary summary = run_until(HUGE_VAL, scene, folder);
    CHECK(summary.status == Summary::Status::finished);
    CHECK(summary.resumed_at == 0.01);
    CHECK(Checkpoint(folder.path(), scene, true).first_version() == 1);
    CHECK(scene.with_defaults_of(1).solids().front().order == 1);

    run_until(HUGE_VAL, scene.with_defaults_of(1), fresh);
    CHECK(Checkpoint(fresh.path(), scene.with_defaults_of(1), true).first_version() == format_version);
    // Its first half was computed by another method than the fresh run's, so the two differ in their details.
    const auto found = read_history(folder.path() / "history.csv", 3),
               expected = read_history(fresh.path() / "history.csv", 3);
    const auto sum = [](const auto& history, const char* one, const char* other, int row) {
        return history.at(one)[row] + history.at(other)[row];
    };
    CHECK_WITHIN(found.at("heap.center.y")[2], expected.at("heap.center.y")[2], 0.02);
    CHECK_WITHIN(sum(found, "tap.mass", "drain.mass", 2), sum(expected, "tap.mass", "drain.mass", 2), 1e-9);
    const double weight = 9.81 * sum(found, "heap.mass", "base.mass", 2);
    CHECK_WITHIN(sum(found, "heap.momentum.y", "base.momentum.y", 2) -
                     sum(found, "heap.momentum.y", "base.momentum.y", 1),
                 0.01 * (found.at("floor.force.y")[2] - weight), 0.02);
}
