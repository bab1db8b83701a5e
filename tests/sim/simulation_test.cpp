// The promises of the API: what is refused, what is warned of, and how a run stops.
#include "support/scenes.h"
#include "support/testing.h"

using namespace pl;

namespace {

std::string refusal(const Scene& scene) {
    return message_of([&] { const Simulation simulation(scene); });
}

std::string warnings(const Scene& scene) {
    const Simulation simulation(scene);
    std::string all;
    for (const std::string& warning : simulation.warnings()) {
        all += warning + "\n";
    }
    return all;
}

} // namespace

TEST_CASE("a scene that cannot be simulated is refused, with the place") {
    CHECK_THAT(refusal(Scene()), Mentions("bodies"));
    CHECK_THAT(refusal(block_scene({.mpm = {1e-7}})), Mentions("mpm.cell") && Mentions("memory"));
    CHECK_THAT(refusal(block_scene({.mpm = {0.1}})), Mentions("mpm.cell") && Mentions("\"block\""));
    CHECK_THAT(refusal(block_scene({.time = {.step = 1e-14}})), Mentions("time.step"));
    CHECK_THAT(refusal(block_scene({}, {.velocity = {1e20, 0, 0}})), Mentions("bodies.block.velocity"));
    CHECK_THAT(refusal(block_scene({}, {.material = NeoHookean{1e-9, 1e20, 0}})), Mentions("bodies.block.material"));
    CHECK_THAT(refusal(block_scene({}, {.shape = {block_shape, {.translate = {1e8, 0, 0}}}})),
               Mentions("from the origin"));
    CHECK_THAT(refusal(block_scene({}, {.shape = Soup{{{}, {1, 0, 0}, {0, 1, 0}}, {{0, 1, 2}}}.mesh()})),
               Mentions("open sheet"));

    Scene scattered = block_scene();
    scattered.add_particles({"far", {block_shape, {.translate = splat(9e6)}}, jelly});
    CHECK_THAT(refusal(scattered), Mentions("bodies.far"));
    Scene probed = block_scene();
    probed.add_probe({"lost", first_body, {0.02, 0.07, 0.02}});
    CHECK_THAT(refusal(probed), Mentions("probes.lost.point"));
}

TEST_CASE("misuse of the API is refused") {
    Scene scene = block_scene();
    CHECK_THAT(message_of([&] { scene.add_particles({.name = "b", .shape = block_shape}); }),
               Mentions("bodies.b.material.density"));
    CHECK_THAT(message_of([&] { scene.add_probe({.name = "p"}); }), Mentions("probes.p.body"));
    CHECK_THAT(message_of([&] { scene.body("blokc"); }), Mentions("did you mean block?"));
    Simulation simulation(scene);
    CHECK_THROWS_AS(simulation.advance_to(-1), InputError);
    CHECK_THROWS_AS(simulation.advance_to(NAN), InputError);
    CHECK_THROWS_AS(simulation.reaction(first_collider), InputError);
    CHECK_THROWS_AS(simulation.advance_to(1, [&] { return simulation.snapshot().time > 0; }), InputError);
    CHECK(simulation.snapshot().time < 1);
}

TEST_CASE("what is doubtful in a scene is warned of") {
    Scene scene = block_scene();
    scene.add_collider({.name = "floor", .shape = Plane{}});
    scene.add_collider({.name = "clamp", .shape = block_shape, .stick = true});
    CHECK(warnings(scene).empty());
    scene.add_collider({.name = "wall", .shape = Plane{{0.01, 0, 0}, {1, 0, 0}}});
    scene.add_collider({.name = "foil", .shape = Box{{0, 1, 0}, {1, 1.001, 1}}});
    scene.add_particles({"film", Box{{0.02, 0.03, 0}, {0.06, 0.04, 0.04}}, jelly});
    CHECK_THAT(warnings(scene), Mentions("25% of body \"block\" starts inside collider \"wall\"") &&
                                    !Mentions("foil") && Mentions("body \"film\" is only") &&
                                    Mentions("50% of body \"film\" starts inside body \"block\""));
}

TEST_CASE("a body wholly inside a collider gets advice that fits") {
    Scene scene = block_scene();
    scene.add_collider({.name = "room", .shape = Sphere{{}, 1}});
    scene.add_collider({.name = "floor", .shape = Plane{{}, {0, -1, 0}}});
    CHECK_THAT(warnings(scene), Mentions("\"room\"; move them apart or, if the collider is a container") &&
                                    Mentions("\"floor\"; a plane is solid behind"));
    scene.add_sink({.name = "sheet", .shape = Soup{{{}, {1, 0, 0}, {0, 1, 0}}, {{0, 1, 2}}}.mesh()});
    CHECK_THAT(refusal(scene), Mentions("sinks.sheet.shape") && Mentions("open sheet"));
}

TEST_CASE("a run that goes wrong stops with the time, the body and the cause", "[device]") {
    Scene scene = block_scene({.gravity = {0, -1e8, 0}},
                              {.name = "bystander", .shape = {block_shape, {.translate = {0, 1e3, 0}}}});
    scene.add_particles({"victim", block_shape, NeoHookean{1000, 10, 0.3}});
    scene.add_collider({.name = "floor", .shape = Plane{}});
    Simulation simulation(scene, EACH_DEVICE());
    const std::string message = message_of<SimulationError>([&] { simulation.advance_to(1e-3); });
    CHECK_THAT(message, Mentions("at time") && Mentions("\"victim\" was crushed"));
    CHECK(simulation.time() > 0);
    CHECK(message_of<SimulationError>([&] { simulation.snapshot(); }) == message);
    CHECK_THROWS_AS(Simulation(block_scene()).advance_to(1e20), SimulationError);
}

TEST_CASE("a run that is stopped early can go on", "[device]") {
    Simulation simulation(block_scene({.time = {.step = 1e-4}, .gravity = {0, -g, 0}}), EACH_DEVICE());
    const auto speed = [&] { return -simulation.totals(first_body).momentum.y / simulation.totals(first_body).mass; };
    simulation.advance_to(0.02, [&] { return simulation.statistics().steps < 10; });
    CHECK(simulation.time() < 0.01);
    CHECK(speed() == Approx(g * simulation.time()));
    simulation.advance_to(0.02);
    CHECK(simulation.statistics().steps == 200);
    CHECK(speed() == Approx(g * 0.02));
}

TEST_CASE("a snapshot holds the arrays that the scene asks for") {
    const auto names = [](const OutputDef& output) {
        const BodySnapshot body = Simulation(block_scene({.output = output})).snapshot().bodies[0];
        std::string list = body.has_points ? "points" : "";
        for (const DataArray& array : body.point_arrays) {
            list += " " + array.name;
        }
        return list;
    };
    CHECK(names({}) == "points displacement velocity stress von_mises J id");
    CHECK(names({std::vector<std::string>{"J", "plastic_strain"}}) == "points J plastic_strain");
    CHECK(names({std::vector<std::string>{}}).empty());
}

TEST_CASE("the seed moves the particles, and the cell has a default") {
    const auto first_point = [](std::uint64_t seed) {
        return Simulation(block_scene({.seed = seed})).snapshot().bodies[0].points[0];
    };
    CHECK(first_point(5) == first_point(5));
    CHECK(distance(first_point(5), first_point(6)) > 0);
    Scene scene;
    scene.add_particles({"block", block_shape, jelly});
    CHECK(Simulation(scene).statistics().particles == 8 * 20 * 20 * 20);
}
