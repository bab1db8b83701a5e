// Contact pairs and ties that have particles on either side.
#include "support/scenes.h"
#include "support/testing.h"

using namespace pl;

namespace {

constexpr Box bed_shape{{-0.02, -0.03, -0.02}, {0.24, 0, 0.14}};

Vec3 mean_velocity(const Simulation& simulation, BodyId body) {
    return simulation.totals(body).momentum / simulation.totals(body).mass;
}

BodyId add_bed(Scene& scene, bool is_solid) {
    const BodyId bed =
        is_solid
            ? scene.add_solid({.name = "bed", .shape = bed_shape, .material = rubber, .order = 1, .element_size = 0.04})
            : scene.add_particles({"bed", bed_shape, rubber});
    scene.add_support({.name = "floor", .body = bed, .where = face_at(1, -0.03)});
    return bed;
}

/// A block of jelly under a plate of elements, whose top is fixed.
Scene block_under_plate(const Vec3& gravity, double damping) {
    Scene scene = block_scene({.gravity = gravity, .mpm = {.damping = damping}});
    const BodyId plate = scene.add_solid({.name = "plate",
                                          .shape = Box{{-0.013, 0.04, -0.013}, {0.06, 0.06, 0.06}},
                                          .material = rubber,
                                          .order = 1,
                                          .element_size = 0.025});
    scene.add_support({.name = "ceiling", .body = plate, .where = face_at(1, 0.06)});
    return scene;
}

} // namespace

TEST_CASE("each of two blocks of particles slides on a bed with its pair's friction") {
    const bool is_solid = GENERATE(false, true);
    CAPTURE(is_solid);
    const Box shape{{}, {0.08, 0.03, 0.04}};
    Scene scene = block_scene({.gravity = Vec3{0, -g, 0}, .contact = {0.1}},
                              {.shape = shape, .material = rubber, .velocity = {1, 0, 0}});
    const BodyId rough = scene.add_particles({"rough", {shape, {.translate = {0, 0, 0.08}}}, rubber, {1, 0, 0}});
    scene.add_contact_pair({.body = add_bed(scene, is_solid), .other = rough, .friction = 0.4});
    Simulation simulation(scene);
    simulation.advance_to(0.1);
    CHECK((1 - mean_velocity(simulation, first_body).x) / (g * 0.1) == Approx(0.1).margin(0.04));
    CHECK((1 - mean_velocity(simulation, rough).x) / (g * 0.1) == Approx(0.4).margin(0.04));
}

TEST_CASE("particles fall freely through a body that their pair disables", "[device]") {
    const bool is_solid = GENERATE(false, true), stick = GENERATE(false, true);
    CAPTURE(is_solid, stick);
    Scene scene = block_scene({.contact = {.stick = stick}},
                              {.shape = Box{{0, -0.01, 0}, {0.02, 0.01, 0.02}}, .velocity = {0, -2, 0}});
    const Box slab{{-0.01, -0.02, -0.01}, {0.03, 0, 0.03}};
    const BodyId bed =
        is_solid ? scene.add_solid({.name = "bed", .shape = slab, .material = jelly, .order = 1, .element_size = 0.02})
                 : scene.add_particles({"bed", slab, jelly});
    scene.add_contact_pair({.body = first_body, .other = bed, .enabled = false});
    Simulation simulation(scene, EACH_DEVICE());
    simulation.advance_to(0.01);
    CHECK(distance(mean_velocity(simulation, first_body), {0, -2, 0}) < 1e-4);
    CHECK(length(mean_velocity(simulation, bed)) < 1e-6);
    for (const std::string& warning : simulation.warnings()) {
        CHECK_THAT(warning, !Mentions("starts inside"));
    }
}

TEST_CASE("a body in a pair still sticks to the bodies that are not in it") {
    Scene scene = block_scene({.contact = {.stick = true}}, {.velocity = {-0.3, 0, 0}});
    const BodyId middle =
        scene.add_particles({"middle", {block_shape, {.translate = {0.04, 0, 0}}}, jelly, {0.3, 0, 0}});
    const BodyId last = scene.add_particles({"last", {block_shape, {.translate = {0.08, 0, 0}}}, jelly, {0.9, 0, 0}});
    scene.add_contact_pair({.body = middle, .other = last, .friction = 0.5});
    Simulation simulation(scene);
    simulation.advance_to(0.1);
    CHECK(simulation.totals(first_body).center.x == Approx(0.02).margin(2e-3));
    CHECK(simulation.totals(middle).center.x == Approx(0.06).margin(2e-3));
    CHECK(mean_velocity(simulation, last).x == Approx(0.9).margin(1e-2));
}

TEST_CASE("a tie carries the weight of particles, and its moment") {
    const bool on_particles = GENERATE(true, false);
    const Vec3 gravity = GENERATE(Vec3{0, -g, 0}, Vec3{0, g, 0}, Vec3{g, 0, 0});
    CAPTURE(on_particles, gravity.x, gravity.y);
    Scene scene = block_under_plate(gravity, 200);
    const BodyId plate = scene.body("plate");
    scene.add_tie(on_particles ? TieDef{"glue", first_body, face_at(1, 0.04), plate}
                               : TieDef{"glue", plate, Set{"y_min"}, first_body});
    const Simulation simulation = settled(scene, 0.15);
    const Totals block = simulation.totals(first_body);
    const Vec3 weight = (on_particles ? 1 : -1) * 0.064 * gravity;
    const Reaction tie = simulation.reaction(TieId{0});
    CHECK(distance(tie.force, -weight) < 0.01 * length(weight));
    CHECK(distance(tie.torque, -cross(block.center, weight)) < 0.02 * 0.02 * length(weight));
    CHECK(distance(block.center, splat(0.02)) < 1e-3);
}

TEST_CASE("a rigid weight that is tied under particles stretches them by its weight over their stiffness") {
    Scene scene = block_scene({.gravity = Vec3{0, -g, 0}, .mpm = {.damping = 600}},
                              {.material = NeoHookean{.density = 1000, .young = 1e5, .poisson = 0}});
    scene.add_support({.name = "hook", .body = first_body, .where = face_at(1, 0.04)});
    const BodyId bob = scene.add_rigid({"bob", {Box{{-0.005, -0.02, -0.005}, {0.045, 0, 0.045}}}, 4000});
    scene.add_tie({.name = "glue", .body = bob, .other = first_body});
    const ProbeId end = scene.add_probe({"end", first_body, {0.02, 0, 0.02}});
    const Simulation simulation = settled(scene, 0.4);
    CHECK(distance(simulation.reaction(TieId{0}).force, {0, 0.2 * g, 0}) < 0.02 * 0.2 * g);
    const double stiffness = 1e5 * 0.04; // E A / L
    CHECK(-simulation.displacement(end).y == Approx((0.2 + 0.064 / 2) * g / stiffness).epsilon(0.04));
    // Under load, a proxy surface lags behind its body by a small part of a cell.
    CHECK(simulation.totals(bob).center.y + 0.01 == Approx(simulation.displacement(end).y).margin(0.02 * 0.01));
}

TEST_CASE("a tie between particles and a free solid conserves their momentum", "[device]") {
    Scene scene = block_scene({}, {.velocity = {0, -0.2, 0}});
    const BodyId lid = scene.add_solid({.name = "lid",
                                        .shape = Box{{0, 0.04, 0}, {0.04, 0.06, 0.04}},
                                        .material = jelly,
                                        .order = 1,
                                        .element_size = 0.02});
    scene.add_tie({.name = "glue", .body = lid, .other = first_body});
    Simulation simulation(scene, EACH_DEVICE());
    simulation.advance_to(0.03);
    const Totals block = simulation.totals(first_body), top = simulation.totals(lid);
    CHECK((block.momentum + top.momentum).y == Approx(-0.2 * 0.064).epsilon(1e-3));
    CHECK(top.center.y - block.center.y == Approx(0.03).margin(1e-3)); // Untied, they would part by 0.006.
}

TEST_CASE("tied particles go on from a saved state with the same bits") {
    Scene scene = block_under_plate({g, -g, 0}, 0);
    scene.add_tie({.name = "glue", .body = first_body, .other = scene.body("plate")});
    Simulation simulation(scene);
    simulation.advance_to(0.02);
    const SavedState saved = simulation.save();
    simulation.advance_to(0.04);
    const Totals first = simulation.totals(first_body);
    simulation.restore(saved);
    simulation.advance_to(0.04);
    CHECK(simulation.totals(first_body).momentum == first.momentum);
    CHECK(first.center.y == Approx(0.02).margin(1e-3));
}

TEST_CASE("a tie or a pair that particles cannot follow is refused") {
    const auto refusal = [](const auto& add) {
        Scene scene = block_under_plate({}, 0);
        return message_of([&] {
            add(scene, scene.body("plate"));
            const Simulation simulation(scene);
        });
    };
    const Shape beside{block_shape, {.translate = {0.04, 0, 0}}};
    CHECK_THAT(refusal([](Scene& scene, BodyId plate) { scene.add_tie({"glue", first_body, face_at(1, 0), plate}); }),
               Mentions("ties.glue") && Mentions("is within"));
    CHECK_THAT(
        refusal([](Scene& scene, BodyId plate) { scene.add_tie({"glue", plate, face_at(1, 0.06), first_body}); }),
        Mentions("ties.glue") && Mentions("is within"));
    CHECK_THAT(refusal([&](Scene& scene, BodyId) {
                   scene.add_tie({"glue", first_body, {}, scene.add_particles({"other", beside, jelly})});
               }),
               Mentions("ties.glue") && Mentions("contact.stick"));
    CHECK_THAT(refusal([&](Scene& scene, BodyId plate) {
                   scene.add_tie({"glue", plate, {}, scene.add_particles({"pool", beside, water})});
               }),
               Mentions("ties.glue") && Mentions("liquid"));
    CHECK_THAT(refusal([](Scene& scene, BodyId) { scene.add_contact_pair({first_body, first_body, {}, false}); }),
               Mentions("contact.pairs.0") && Mentions("their own body"));
}
