// Motion that can be worked out by hand.
#include "support/scenes.h"
#include "support/testing.h"

using namespace pl;

TEST_CASE("a body follows keyed gravity", "[device]") {
    // Gravity rises to 100 by time 0.02 and stays: the speed is then 1 + 100 (t - 0.02).
    Simulation simulation(block_scene({.gravity = Keyed<Vec3>::from_keys({{0, {}}, {0.02, {0, 0, 100}}})}),
                          EACH_DEVICE());
    const Totals start = simulation.totals(first_body);
    simulation.advance_to(0.05);
    const Totals end = simulation.totals(first_body);
    CHECK(simulation.time() == 0.05);
    CHECK(end.mass == Approx(1000 * 0.04 * 0.04 * 0.04));
    CHECK(distance(end.momentum / end.mass, {0, 0, 4}) < 1e-3);
    CHECK(end.kinetic_energy == Approx(8 * end.mass).epsilon(1e-3));
    CHECK(end.center.z - start.center.z == Approx(0.02 / 3 + 0.03 + 0.045).epsilon(0.01));
}

TEST_CASE("a collision keeps momentum and angular momentum, and gains no energy", "[device]") {
    Scene scene = block_scene({}, {.velocity = {1, 0, 0}, .angular_velocity = {0, 4, 0}});
    scene.add_particles({"ball", Sphere{{0.09, 0.035, 0.02}, 0.025}, NeoHookean{4000, 5e5, 0.45}, {-0.5, 0, 0}});
    Simulation simulation(scene, EACH_DEVICE());
    const auto sum = [&] {
        Totals all;
        for (const Totals& body : {simulation.totals({0}), simulation.totals({1})}) {
            all.momentum += body.momentum;
            all.angular_momentum += body.angular_momentum + cross(body.center, body.momentum);
            all.kinetic_energy += body.kinetic_energy + body.strain_energy;
        }
        return all;
    };
    const Totals start = sum();
    simulation.advance_to(0.03);
    CHECK(simulation.totals(first_body).momentum.x < 0); // It has bounced.
    CHECK(distance(sum().momentum, start.momentum) < 1e-5 * length(start.momentum));
    CHECK(distance(sum().angular_momentum, start.angular_momentum) < 0.03 * length(start.angular_momentum));
    CHECK(sum().kinetic_energy < start.kinetic_energy);
}

TEST_CASE("a hanging steel bar rings at its pitch, though it stretches by a millionth") {
    constexpr double length = 0.5, young = 2e11, density = 8000;
    const double period = 4 * length / std::sqrt(young / density), sag = density * g * length * length / (2 * young);
    Scene scene = block_scene({.gravity = {0, g, 0}}, {.shape = Box{{0, 0, 0}, {0.03, length, 0.03}},
                                                       .material = NeoHookean{density, young, 0}});
    scene.add_collider({.name = "ceiling", .shape = Plane{}, .stick = true});
    const ProbeId tip = scene.add_probe({"tip", first_body, {0.03, length, 0}});
    Simulation simulation(scene);
    simulation.advance_to(period / 4);
    CHECK(simulation.displacement(tip).y == Approx(sag).epsilon(0.03));
    simulation.advance_to(period / 2);
    CHECK(simulation.displacement(tip).y == Approx(2 * sag).epsilon(0.03));
    simulation.advance_to(period);
    simulation.advance_to(2 * period);
    CHECK(simulation.reaction(first_collider).force.y == Approx(-g * simulation.totals(first_body).mass).epsilon(0.01));
    CHECK(abs(simulation.displacement(tip).y) < 0.05 * sag);
}

TEST_CASE("a probe follows its point as the body turns", "[device]") {
    Scene scene = block_scene({}, {.material = NeoHookean{1000, 1e6, 0.3}, .angular_velocity = {0, 0, 20}});
    const ProbeId corner = scene.add_probe({"corner", first_body, block_shape.max});
    const ProbeId twin = scene.add_probe({"twin", first_body, block_shape.max});
    Simulation simulation(scene, EACH_DEVICE());
    const Vec3 arm = block_shape.max - simulation.totals(first_body).center;
    simulation.advance_to(0.025);
    const Vec3 turned{arm.x * std::cos(0.5) - arm.y * std::sin(0.5), arm.x * std::sin(0.5) + arm.y * std::cos(0.5),
                      arm.z};
    CHECK(distance(simulation.displacement(corner), turned - arm) < 3e-5);
    CHECK(simulation.snapshot().probes[twin.index].displacement == simulation.displacement(corner));
}

TEST_CASE("the step found is stable for any Poisson's ratio, for a lone particle, and in a hard landing") {
    for (const auto& [poisson, size, speed] :
         {std::tuple{-0.3, 0.04, 1.0}, {0.0, 0.04, 1.0}, {0.499, 0.04, 1.0}, {0.45, 0.005, 1.0}, {0.3, 0.04, 15.0}}) {
        CAPTURE(poisson, size, speed);
        Scene scene = block_scene({}, {.shape = Box{splat(0.0), splat(size)},
                                       .material = NeoHookean{1000, 1e5, poisson},
                                       .velocity = {0, -speed, 0}});
        scene.add_collider({.name = "floor", .shape = Plane{{0, -0.01, 0}}, .friction = 0.3});
        Simulation simulation(scene);
        const double energy = simulation.totals(first_body).kinetic_energy;
        for (int frame = 1; frame <= 10; ++frame) {
            simulation.advance_to(0.05 * frame);
            const Totals now = simulation.totals(first_body);
            CHECK(now.kinetic_energy + now.strain_energy < 1.01 * energy);
        }
    }
}

TEST_CASE("any consistent units give the same motion") {
    const auto sink = [](double metre, double kilogram, double second) {
        const NeoHookean material{1000 * kilogram / std::pow(metre, 3), 1e4 * kilogram / (metre * second * second),
                                  0.3};
        Scene scene = block_scene(
            {.time = {.end = second}, .gravity = {0, -g * metre / (second * second), 0}, .mpm = {0.01 * metre}},
            {.shape = {block_shape, {.scale = splat(metre)}}, .material = material});
        scene.add_collider({.name = "floor", .shape = Plane{}, .friction = 0.5});
        Simulation simulation(scene);
        const double start = simulation.totals(first_body).center.y;
        simulation.advance_to(0.02 * second);
        return (simulation.totals(first_body).center.y - start) / metre;
    };
    REQUIRE(sink(1, 1, 1) < -1e-4);
    CHECK(sink(1e3, 1e-3, 1) == Approx(sink(1, 1, 1)).epsilon(1e-4));
    CHECK(sink(1e-6, 1e-15, 1e-8) == Approx(sink(1, 1, 1)).epsilon(1e-4));
    CHECK(sink(1e6, 1e9, 1e6) == Approx(sink(1, 1, 1)).epsilon(1e-4));
}
