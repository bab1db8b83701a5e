// Elastic particles that stretch or travel far, against closed forms and the conservation of energy.
#include "support/scenes.h"
#include "support/testing.h"

#include <algorithm>
#include <numbers>

using namespace pl;

namespace {

constexpr NeoHookean stiff_in_bulk{.density = 1000, .young = 1e6, .poisson = 0.45};
constexpr double bar_length = 0.06, bar_area = 0.04 * 0.04;

/// Its sides are free, and its ends may contract. It is stretched by 0.15 s, held to 0.25 s, and back by 0.4 s.
Scene stretched_bar(double stretch, double cell = 0.01, const InitialStress& stress = {}) {
    Scene scene =
        block_scene({.gravity = Vec3{stress.k0 ? -9.81 : 0, 0, 0}, .mpm = {cell, 200}},
                    {.shape = Box{{}, {bar_length, 0.04, 0.04}}, .material = stiff_in_bulk, .initial_stress = stress});
    const Vec3 travel{(stretch - 1) * bar_length, 0, 0};
    scene.add_support({"root", first_body, face_at(0, 0), "x"});
    scene.add_support(
        {.name = "grip",
         .body = first_body,
         .where = face_at(0, bar_length),
         .axes = "x",
         .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.15, travel}, {0.25, travel}, {0.4, {}}})}});
    return scene;
}

double true_force(double stretch) {
    const double nu = stiff_in_bulk.poisson, mu = stiff_in_bulk.young / (2 * (1 + nu));
    double section = 1; // Over that at rest. The stress across the bar is zero.
    for (int iteration = 0; iteration < 50; ++iteration) {
        section = std::exp((1 - section) * (1 - 2 * nu) / (2 * nu)) / stretch;
    }
    return mu * (stretch - section / stretch) * bar_area;
}

} // namespace

TEST_CASE("a rubber bar that is stretched far has its true force, and none when it is back") {
    const auto [stretch, error] = GENERATE(std::pair{1.5, 0.05}, std::pair{2.0, 0.01}, std::pair{4.0, 0.01});
    Simulation simulation(stretched_bar(stretch));
    const auto force_at = [&](double time) {
        simulation.advance_to(time - 0.03);
        simulation.advance_to(time);
        return simulation.reaction(SupportId{1}).force.x;
    };
    CHECK(force_at(0.25) == Approx(true_force(stretch)).epsilon(error));
    CHECK(std::abs(force_at(0.5)) < 0.04 * true_force(stretch));
}

TEST_CASE("strains are made compatible alike on every back end, and after a restore", "[device]") {
    const auto stretched = [](const Device& device) {
        Simulation simulation(stretched_bar(1.6, 0.02), device);
        simulation.advance_to(0.06);
        return simulation;
    };
    Simulation own = stretched(EACH_DEVICE()), reference = stretched(Device::cpu());
    const SavedState saved = own.save();
    own.advance_to(0.12);
    reference.advance_to(0.12);
    REQUIRE(own.statistics().steps > 512);
    const double energy = own.totals(first_body).strain_energy;
    CHECK(energy == Approx(reference.totals(first_body).strain_energy).epsilon(1e-3));
    own.restore(saved);
    own.advance_to(0.12);
    CHECK(own.totals(first_body).strain_energy == energy);
}

TEST_CASE("rubber that is let go from a great initial pressure ends with the volume that it has under none") {
    // The Kirchhoff pressure at half the volume. It swells slowly, so that it is corrected on the way.
    const double lambda = 1e6 * 0.3 / (1.3 * 0.4), mu = 1e6 / 2.6;
    const double pressure = lambda * std::log(2) + mu * (1 - std::cbrt(0.25));
    Scene scene = block_scene({.mpm = {0.01, 300}}, {.material = rubber, .initial_stress = {.pressure = pressure}});
    scene.add_load({.body = first_body,
                    .where = Shape{Sphere{{}, 1}},
                    .pressure = Keyed<double>::from_keys({{0, pressure}, {0.25, 0}})});
    scene.add_probe({"left", first_body, {0.01, 0.02, 0.02}});
    scene.add_probe({"right", first_body, {0.03, 0.02, 0.02}});
    const Snapshot snapshot = settled(scene, 0.3).snapshot();
    CHECK((snapshot.probes[1].displacement - snapshot.probes[0].displacement).x ==
          Approx(0.02 * (std::cbrt(2) - 1)).epsilon(0.05));
}

TEST_CASE("rubber that begins under its own weight does not tear either") {
    Simulation simulation = settled(stretched_bar(3, 0.01, {.k0 = 0.8}), 0.22);
    simulation.advance_to(0.25);
    CHECK(simulation.reaction(SupportId{1}).force.x == Approx(true_force(3)).epsilon(0.02));
}

TEST_CASE("a rubber bar that a load stretches threefold has its true length") {
    Scene scene =
        block_scene({.mpm = {0.01, 300}}, {.shape = Box{{}, {bar_length, 0.04, 0.04}}, .material = stiff_in_bulk});
    scene.add_support({"root", first_body, face_at(0, 0), "x"});
    scene.add_load({.body = first_body,
                    .where = face_at(0, bar_length),
                    .force = Keyed<Vec3>::from_keys({{0, {}}, {0.1, {true_force(3), 0, 0}}})});
    scene.add_probe({"tip", first_body, {bar_length, 0.02, 0.02}});
    CHECK(settled(scene, 0.2).snapshot().probes[0].displacement.x == Approx(2 * bar_length).epsilon(0.01));
}

TEST_CASE("a rubber rod that lies askew to the grid stays whole between clamps, at three times its length") {
    const Vec3 along{0.8, 0.48, 0.36};
    const double radius = 0.0226, length = 0.1;
    Scene scene =
        block_scene({.mpm = {0.0125, 200}}, {.shape = Cylinder{{}, length * along, radius}, .material = stiff_in_bulk});
    scene.add_collider({.name = "root", .shape = Cylinder{-along, {}, 1}, .stick = true});
    scene.add_collider({.name = "grip",
                        .shape = Cylinder{length * along, along, 1},
                        .stick = true,
                        .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.08, 2 * length * along}})}});
    Simulation simulation = settled(scene, 0.12);
    simulation.advance_to(0.14);
    // The clamps keep its ends from narrowing, which adds a few percent.
    const double free_ends = true_force(3) / bar_area * std::numbers::pi * radius * radius;
    CHECK(std::abs(dot(simulation.reaction(ColliderId{1}).force, along)) == Approx(1.03 * free_ends).epsilon(0.03));
    CHECK(simulation.warnings().empty());
}

TEST_CASE("splitting keeps a body's mass and momentum, and the particles that results list", "[device]") {
    // Two equal and opposite loads pull it apart as it flies.
    Scene scene = block_scene({.mpm = {0.02}}, {.material = stiff_in_bulk, .velocity = {0, 1, 0}});
    for (const double side : {0.0, 1.0}) {
        scene.add_load({.body = first_body,
                        .where = face_at(0, 0.04 * side),
                        .force = Keyed<Vec3>::from_keys({{0, {}}, {0.03, {(2 * side - 1) * true_force(2.2), 0, 0}}})});
    }
    Simulation simulation(scene, EACH_DEVICE());
    const Totals before = simulation.totals(first_body);
    const Snapshot first = simulation.snapshot();
    const SavedState unsplit = simulation.save();
    simulation.advance_to(0.03);
    const Totals after = simulation.totals(first_body);
    CHECK(after.mass == Approx(before.mass).epsilon(1e-12));
    CHECK(length(after.momentum - before.momentum) < 1e-4 * length(before.momentum));
    const Snapshot last = simulation.snapshot();
    REQUIRE(last.bodies[0].points.size() == first.bodies[0].points.size());
    CHECK(simulation.statistics().particles == first.bodies[0].points.size());
    const auto [left, right] = std::ranges::minmax(last.bodies[0].points, {}, &Vec3::x);
    CHECK(right.x - left.x > 1.7 * 0.04);

    const SavedState saved = simulation.save();
    simulation.advance_to(0.035);
    const Snapshot later = simulation.snapshot();
    for (const SavedState* state : {&unsplit, &saved}) {
        simulation.restore(*state);
        simulation.advance_to(0.03);
        simulation.advance_to(0.035);
        CHECK(simulation.snapshot().bodies[0].points == later.bodies[0].points);
        simulation.restore(unsplit);
    }
}

TEST_CASE("a sink takes the whole mass of a body that has been split") {
    Scene scene = stretched_bar(2, 0.02);
    scene.add_sink({"end", Box{{0.1, -1, -1}, {1, 1, 1}}});
    Simulation simulation = settled(scene, 0.12);
    const double drained = simulation.snapshot().sinks[0].mass;
    CHECK(drained > 0);
    CHECK(drained + simulation.totals(first_body).mass == Approx(1000 * bar_length * bar_area).epsilon(1e-12));
}

TEST_CASE("a body that is stretched beyond what splitting can follow brings one warning") {
    Scene scene = block_scene({.mpm = {0.01, 200}}, {.shape = Box{{}, {0.03, 0.03, 0.02}}, .material = stiff_in_bulk});
    for (const int axis : {0, 1}) {
        const std::string name(1, "xy"[axis]);
        Vec3 travel;
        travel[axis] = 0.09;
        scene.add_support({"root_" + name, first_body, face_at(axis, 0), name});
        scene.add_support({.name = "grip_" + name,
                           .body = first_body,
                           .where = face_at(axis, 0.03),
                           .axes = name,
                           .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.03, travel}})}});
    }
    Simulation simulation = settled(scene, 0.015);
    CHECK(simulation.warnings().empty());
    simulation.advance_to(0.025);
    REQUIRE(simulation.warnings().size() == 1);
    CHECK_THAT(simulation.warnings()[0], Mentions("tear") && Mentions("particles_per_cell"));
}

TEST_CASE("a nearly incompressible body that spins for 50 turns gains no energy") {
    const Material material =
        GENERATE(Material{NeoHookean{1000, 1e5, 0.495}}, Material{VonMises{1000, 1e5, 0.495, 1e6}});
    Simulation simulation(
        block_scene({}, {.shape = Box{{}, {0.08, 0.03, 0.03}}, .material = material, .angular_velocity = {0, 0, 120}}));
    const auto strain_energy_at = [&](double time) {
        simulation.advance_to(time);
        return simulation.totals(first_body).strain_energy;
    };
    const double kinetic = simulation.totals(first_body).kinetic_energy;
    const double early = strain_energy_at(0.7), late = strain_energy_at(2.8);
    CHECK(late < 1.2 * early);
    CHECK(late + simulation.totals(first_body).kinetic_energy < kinetic);
}
