#include "collision/blocks.h"

#include <algorithm>

using namespace pl;

namespace {

constexpr Box bed{{-0.04, 0, -0.04}, {0.04, 0.04, 0.04}};

/// A bed of particles in a tank, and a solid on it.
Scene tank_scene(SceneDef def, const Material& filling, const SolidDef& solid) {
    def.mpm.cell = 0.01;
    Scene scene(def);
    scene.add_particles({.name = "bed", .shape = bed, .material = filling});
    scene.add_solid(solid);
    scene.add_collider({.name = "tank", .shape = Box{bed.min, {0.04, 1, 0.04}}, .inside_out = true});
    return scene;
}

/// A plane problem, one cell deep: a raft 0.05 wide and 0.02 thick starts on top of a liquid 0.1 wide.
Scene raft_scene(double density) {
    Scene scene({.gravity = ramp(Vec3{0, -g, 0}, 0.1), .mpm = {0.005}});
    scene.add_particles(
        {"pool", Box{{-0.05, 0, 0}, {0.05, 0.04, 0.005}}, Fluid{.density = 1000, .bulk = 1e5, .viscosity = 2}});
    scene.add_solid({.name = "raft",
                     .shape = Box{{-0.025, 0.04, 1e-5}, {0.025, 0.06, 0.005 - 1e-5}},
                     .material = NeoHookean{.density = density, .young = 1e6, .poisson = 0.3},
                     .element_size = 0.0125});
    scene.add_collider({.name = "tank", .shape = Box{{-0.05, 0, 0}, {0.05, 1, 0.005}}, .inside_out = true});
    return scene;
}

/// Advances to `time`, and checks the raft's height and its buoyancy over the last 0.4.
void check_draught(Simulation& simulation, double draught, double time) {
    simulation.advance_to(time - 0.4);
    simulation.advance_to(time);
    const double level = 0.04 + draught / 2;
    CHECK(simulation.totals(second_body).center.y == Approx(level - draught + 0.01).margin(0.002));
    CHECK_WITHIN(simulation.contact_force(second_body, first_body).y, g * 1000 * draught * 0.05 * 0.005, 0.03);
}

} // namespace

TEST_CASE("particles that hit a solid pass it their momentum", "[coupling][device]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    Scene scene({.mpm = {0.01}, .contact = {.friction = 0.3}, .fem = {integrator}});
    scene.add_particles(
        {.name = "a", .shape = Box{{-0.021, 0, 0}, {-0.001, 0.02, 0.02}}, .material = jelly, .velocity = {1, 0.2, 0}});
    scene.add_solid({.name = "b",
                     .shape = Box{{0, -0.005, -0.005}, {0.01, 0.025, 0.025}},
                     .material = jelly,
                     .element_size = 0.03});
    const Simulation simulation = run_to(0.012, scene, EACH_DEVICE());
    const Totals a = simulation.totals(first_body), b = simulation.totals(second_body);
    CHECK(distance(a.momentum + b.momentum, a.mass * Vec3{1, 0.2, 0}) < 1e-4 * a.mass);
    CHECK(b.momentum.x > 0.5 * a.mass);
    CHECK(b.momentum.y > 0.05 * a.mass);
    CHECK(distance(0.012 * simulation.contact_force(second_body, first_body), b.momentum) < 1e-4 * a.mass);
    CHECK(a.kinetic_energy + a.strain_energy + b.kinetic_energy + b.strain_energy < 0.52 * a.mass);
}

TEST_CASE("a slow impact of particles on a solid adds no energy under a long time step", "[coupling]") {
    const double speed = GENERATE(0.003, 0.03, 0.1), end = 0.1 + 0.0008 / speed;
    const auto [density, young, step] = GENERATE(table<double, double, double>({{1000, 1e7, 0.005}, {100, 1e9, 0.02}}));
    CAPTURE(speed, density);
    const auto after_impact = [&, material = NeoHookean{density, young, 0.3}](double longest) {
        Scene scene = block_scene({.time = {.end = end, .frames = 1, .step = longest}}, {.velocity = {speed, 0, 0}});
        scene.add_solid({.name = "ball",
                         .shape = Sphere{{0.06, 0.03, 0.02}, 0.02},
                         .material = material,
                         .order = 1,
                         .element_size = 0.01});
        const Simulation simulation = run_to(end, scene);
        return std::pair{simulation.totals(first_body), simulation.totals(second_body)};
    };
    const auto [block, ball] = after_impact(step);
    CHECK(block.kinetic_energy + block.strain_energy + ball.kinetic_energy + ball.strain_energy <
          1.015 * block.mass * speed * speed / 2);
    CHECK_WITHIN(ball.momentum.x, after_impact(4e-4).second.momentum.x, 0.15);
}

TEST_CASE("an impact on a solid does not throw up the particles that rest on it", "[coupling]") {
    const NeoHookean stiff{.density = 1000, .young = 4e6, .poisson = 0.3};
    Scene scene({.time = {.step = 0.004}, .gravity = ramp(Vec3{0, -g, 0}, 0.05), .mpm = {.cell = 0.01, .damping = 30}});
    scene.add_particles({"resting", Box{{-0.05, 0, -0.01}, {-0.03, 0.02, 0.01}}, stiff});
    const BodyId lump = scene.add_particles({"lump", Box{{0.03, 0.055, -0.01}, {0.05, 0.075, 0.01}}, stiff});
    const BodyId slab = scene.add_solid({.name = "slab",
                                         .shape = Box{{-0.06, -0.02, -0.06}, {0.06, 0, 0.06}},
                                         .material = NeoHookean{7800, 2e11, 0.3},
                                         .order = 1,
                                         .element_size = 0.03});
    scene.add_support({.name = "base", .body = slab, .where = Set{"y_min"}});
    Simulation simulation = run_to(0.22, scene);
    REQUIRE(simulation.totals(lump).momentum.y < -0.3 * simulation.totals(lump).mass);
    double fastest = 0;
    for (int frame = 1; frame <= 8; ++frame) {
        simulation.advance_to(0.22 + 0.004 * frame);
        const Totals resting = simulation.totals(first_body);
        fastest = max(fastest, abs(resting.momentum.y) / resting.mass);
    }
    REQUIRE(simulation.totals(lump).momentum.y > -0.2 * simulation.totals(lump).mass);
    CHECK(fastest < 0.003);
}

TEST_CASE("a solid shakes a heap of sand little more than a rigid floor does", "[coupling]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    Scene scene({.gravity = {0, -g, 0}, .mpm = {0.008}, .contact = {.friction = 0.6}, .fem = {integrator}});
    scene.add_particles(
        {.name = "heap",
         .shape = Box{{-0.02, 0, -0.02}, {0.02, 0.03, 0.02}},
         .material = DruckerPrager{.density = 1500, .young = 1e5, .poisson = 0.3, .friction_angle = 35}});
    Scene rigid = scene;
    rigid.add_collider({.name = "floor", .shape = Plane{}, .friction = 0.6});
    const BodyId slab = scene.add_solid({.name = "slab",
                                         .shape = Box{{-0.06, -0.01, -0.06}, {0.06, 0, 0.06}},
                                         .material = rubber,
                                         .element_size = 0.03});
    scene.add_support({.name = "base", .body = slab, .where = Set{"y_min"}});
    const Totals found = run_to(0.8, scene).totals(first_body), expected = run_to(0.8, rigid).totals(first_body);
    CHECK(found.kinetic_energy < 5 * expected.kinetic_energy);
    CHECK(found.center.y > 0.9 * expected.center.y);
}

TEST_CASE("a stiff slab rests on sand, with steps far longer than its sound would allow", "[coupling]") {
    const NeoHookean steel{.density = 7800, .young = 2e11, .poisson = 0.3};
    const Scene scene = tank_scene({.gravity = ramp(Vec3{0, -g, 0}, 0.1), .contact = {.friction = 0.5}}, sand,
                                   {.name = "slab",
                                    .shape = Box{{-0.035, 0.04, -0.035}, {0.035, 0.045, 0.035}},
                                    .material = steel,
                                    .element_size = 0.035});
    Simulation simulation = run_to(0.3, scene);
    simulation.advance_to(0.5);
    const Totals slab = simulation.totals(second_body);
    CHECK_WITHIN(simulation.contact_force(second_body, first_body).y, g * slab.mass, 0.02);
    CHECK(slab.center.y == Approx(0.0425).margin(0.004));
    CHECK(length(slab.momentum) < 0.005 * slab.mass);
    CHECK(simulation.statistics().steps < 5000); // Sound crosses the slab 500,000 times.
}

TEST_CASE("a solid floats as Archimedes says", "[coupling]") {
    Simulation simulation(raft_scene(500), Device::cpu(1));
    check_draught(simulation, 0.01, 1);
    const Totals raft = simulation.totals(second_body);
    CHECK(length(raft.momentum) < 0.02 * raft.mass);
}

// Its own draught is a twenty-fifth of a cell, which could not be told from none. So a force pulls it down, adding no
// mass.
TEST_CASE("a solid of a hundredth of the liquid's density floats under a load, and rises without it", "[coupling]") {
    Scene scene = raft_scene(10);
    const double own = 0.0002, loaded = 0.016;
    const LoadId load = scene.add_load(
        {.body = second_body, .where = Set{"y_min"}, .traction = ramp(Vec3{0, -g * 1000 * (loaded - own), 0}, 0.1)});
    Simulation simulation(scene, Device::cpu(1));
    check_draught(simulation, loaded, 0.7);
    simulation.steer(load, {}, 0.8);
    check_draught(simulation, own, 1.5);
    const Totals raft = simulation.totals(second_body);
    CHECK(length(raft.momentum) < 0.02 * raft.mass);
}

TEST_CASE("each of 75 solids feels its own one of 75 bodies of particles", "[coupling]") {
    constexpr Index count = 75;
    Scene scene({.mpm = {0.01}});
    for (Index k = 0; k < count; ++k) {
        const Transform place{.translate = {0, 0.2 * k, 0}};
        scene.add_particles({.name = "drop" + std::to_string(k),
                             .shape = {Box{{-0.021, 0, 0}, {-0.001, 0.02, 0.02}}, place},
                             .material = jelly,
                             .velocity = {1, 0, 0}});
        scene.add_solid({.name = "plate" + std::to_string(k),
                         .shape = {Box{{0, -0.005, -0.005}, {0.01, 0.025, 0.025}}, place},
                         .material = jelly,
                         .order = 1,
                         .element_size = 0.03});
    }
    const Simulation simulation = run_to(0.003, scene);
    const BodyId drop{2 * count - 2}, plate{2 * count - 1};
    REQUIRE(simulation.totals(plate).momentum.x > 0.1 * simulation.totals(drop).mass);
    CHECK_WITHIN(0.003 * simulation.contact_force(plate, drop).x, simulation.totals(plate).momentum.x, 1e-3);
    CHECK(simulation.contact_force(plate, first_body) == Vec3{});
}

TEST_CASE("a sheet a tenth of a cell thick holds sand", "[coupling]") {
    Scene scene({.gravity = ramp(Vec3{0, -g, 0}, 0.05), .mpm = {0.01}, .contact = {.friction = 0.6}});
    scene.add_particles({.name = "sand", .shape = Box{{-0.02, 0.003, -0.02}, {0.02, 0.023, 0.02}}, .material = sand});
    const BodyId sheet = scene.add_solid({.name = "sheet",
                                          .shape = Box{{-0.06, 0.002, -0.06}, {0.06, 0.003, 0.06}},
                                          .material = NeoHookean{.density = 1000, .young = 2e9, .poisson = 0.3},
                                          .order = 2,
                                          .element_size = 0.04});
    scene.add_support({.name = "left", .body = sheet, .where = Set{"x_min"}});
    scene.add_support({.name = "right", .body = sheet, .where = Set{"x_max"}});
    Simulation simulation = run_to(0.3, scene);
    simulation.advance_to(0.4);
    const Snapshot snapshot = simulation.snapshot();
    CHECK(lowest(snapshot.bodies[0]) > 0.0029);
    CHECK_WITHIN(snapshot.supports[0].reaction.force.y + snapshot.supports[1].reaction.force.y,
                 g * (snapshot.bodies[0].totals.mass + snapshot.bodies[1].totals.mass), 0.02);
    CHECK(std::ranges::max(array_of(snapshot.bodies[1], "contact_pressure")) > 50);
}

TEST_CASE("particles slide on a solid by Coulomb's law", "[coupling]") {
    const double friction = GENERATE(0.0, 0.3, 0.8);
    CAPTURE(friction);
    Scene scene({.gravity = Vec3{g * 0.5, -g * std::sqrt(0.75), 0}, .mpm = {0.01}, .contact = {.friction = friction}});
    scene.add_particles({.name = "pad", .shape = Box{{0, 0, 0}, {0.06, 0.02, 0.04}}, .material = jelly});
    const BodyId base = scene.add_solid({.name = "base",
                                         .shape = Box{{-0.03, -0.03, -0.03}, {0.3, 0, 0.07}},
                                         .material = rubber,
                                         .element_size = 0.05});
    scene.add_support({.name = "hold", .body = base, .where = Set{"y_min"}});
    Simulation simulation = run_to(0.1, scene);
    const Totals before = simulation.totals(first_body);
    simulation.advance_to(0.25);
    CHECK((simulation.totals(first_body).momentum.x - before.momentum.x) / (0.15 * before.mass) ==
          Approx(g * max(0.5 - friction * std::sqrt(0.75), 0.0)).margin(0.1));
}

TEST_CASE("heavy particles that stick to a light solid gain no energy", "[coupling]") {
    const auto [order, density, young] =
        GENERATE(table<int, double, double>({{2, 700, 4e5}, {2, 50, 4e5}, {2, 700, 1e7}, {1, 50, 4e5}}));
    Scene scene({.time = {.end = 0.025}, .mpm = {0.008}, .contact = {.stick = true}});
    scene.add_particles({.name = "lump",
                         .shape = Box{{0.005, 0.024, 0.005}, {0.025, 0.054, 0.025}},
                         .material = NeoHookean{2000, 4e5, 0.3},
                         .velocity = {0.4, -1, 0}});
    scene.add_solid({.name = "pad",
                     .shape = Box{{0, 0, 0}, {0.03, 0.02, 0.03}},
                     .material = NeoHookean{density, young, 0.3},
                     .order = order,
                     .element_size = 0.025});
    Simulation simulation(scene, Device::cpu(1));
    const double first = simulation.totals(first_body).kinetic_energy;
    for (int frame = 1; frame <= 20; ++frame) {
        simulation.advance_to(0.00125 * frame);
        const Totals lump = simulation.totals(first_body), pad = simulation.totals(second_body);
        REQUIRE(lump.kinetic_energy + lump.strain_energy + pad.kinetic_energy + pad.strain_energy < 1.001 * first);
    }
    CHECK(simulation.totals(second_body).center.y < 0.01 - 0.5 * 0.021); // They meet at 0.004, and then vibrate.
}

TEST_CASE("a static solid carries sand without letting it in", "[coupling]") {
    const double young = GENERATE(2e6, 2e9);
    Scene scene({.gravity = Vec3{0, -g, 0}, .mpm = {0.01}, .contact = {.friction = 0.6}, .fem = {Integrator::statics}});
    scene.add_particles({.name = "sand", .shape = Box{{0.03, 0, 0.02}, {0.09, 0.03, 0.06}}, .material = sand});
    const BodyId plate = scene.add_solid({.name = "plate",
                                          .shape = Box{{0, -0.02, 0}, {0.12, 0, 0.08}},
                                          .material = NeoHookean{1000, young, 0.3},
                                          .element_size = 0.04});
    scene.add_support({.name = "left", .body = plate, .where = Set{"x_min"}});
    scene.add_support({.name = "right", .body = plate, .where = Set{"x_max"}});
    scene.add_probe({"middle", plate, {0.06, 0, 0.04}});
    const Snapshot snapshot = run_to(0.25, scene).snapshot();
    CHECK(lowest(snapshot.bodies[0]) > snapshot.probes[0].displacement.y);
    CHECK_WITHIN(snapshot.supports[0].reaction.force.y + snapshot.supports[1].reaction.force.y,
                 g * (snapshot.bodies[0].totals.mass + snapshot.bodies[1].totals.mass), 0.02);
}
