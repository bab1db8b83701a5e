// Particles of rubber and metal that stretch or travel far, against closed forms and the conservation of energy.
#include "support/scenes.h"
#include "support/testing.h"

#include <algorithm>
#include <numbers>

using namespace pl;

namespace {

constexpr NeoHookean stiff_in_bulk{.density = 1000, .young = 1e6, .poisson = 0.45};
constexpr double bar_length = 0.06, bar_area = 0.04 * 0.04, plate_side = 0.03, plate_thickness = 0.02;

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

/// It is stretched along x and y by 0.05 s, with no damping.
Scene stretched_plate(double stretch, double cell, int particles_per_cell = 8) {
    Scene scene = block_scene({.mpm = {cell}}, {.shape = Box{{}, {plate_side, plate_side, plate_thickness}},
                                                .material = stiff_in_bulk,
                                                .particles_per_cell = particles_per_cell});
    for (const int axis : {0, 1}) {
        const std::string name(1, "xy"[axis]);
        Vec3 travel;
        travel[axis] = (stretch - 1) * plate_side;
        scene.add_support({"root_" + name, first_body, face_at(axis, 0), name});
        scene.add_support({.name = "grip_" + name,
                           .body = first_body,
                           .where = face_at(axis, plate_side),
                           .axes = name,
                           .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.05, travel}})}});
    }
    return scene;
}

/// Over the true one. The plate must be whole and at rest.
double plate_force(const Scene& scene, double stretch, double time) {
    double thinning = 1; // The stress across the plate is zero, and lambda is 9 mu.
    for (int iteration = 0; iteration < 50; ++iteration) {
        thinning = std::exp((1 - thinning * thinning) / 9) / (stretch * stretch);
    }
    Simulation simulation = settled(scene, time - 0.01);
    simulation.advance_to(time);
    const Totals totals = simulation.totals(first_body);
    CHECK(totals.kinetic_energy < 1e-4 * totals.strain_energy);
    CHECK(simulation.warnings().empty());
    return simulation.reaction(SupportId{1}).force.x /
           (1e6 / 2.9 * (stretch - thinning * thinning / stretch) * plate_side * plate_thickness);
}

} // namespace

TEST_CASE("a rubber bar that is stretched far has its true force, and none when it is back") {
    const auto [stretch, error] = GENERATE(std::pair{1.5, 0.05}, std::pair{2.0, 0.025}, std::pair{8.0, 0.025});
    Simulation simulation(stretched_bar(stretch));
    const auto force_at = [&](double time) {
        simulation.advance_to(time - 0.03);
        simulation.advance_to(time);
        return simulation.reaction(SupportId{1}).force.x;
    };
    CHECK(force_at(0.25) == Approx(true_force(stretch)).epsilon(error));
    CHECK(std::abs(force_at(0.5)) < 0.04 * true_force(stretch));
}

TEST_CASE("at 8 cells, a rubber bar at twice its length has its force to 1%") {
    Simulation simulation = settled(stretched_bar(2, 0.005), 0.18);
    simulation.advance_to(0.19);
    CHECK(simulation.reaction(SupportId{1}).force.x == Approx(true_force(2)).epsilon(0.01));
}

TEST_CASE("a rubber plate at 4.5 times its length and width has its true force") {
    CHECK(plate_force(stretched_plate(4.5, 0.005), 4.5, 0.08) == Approx(1).epsilon(0.03));
}

TEST_CASE("a plate that is drawn to a twentieth of a cell thick comes to rest with no damping") {
    CHECK(plate_force(stretched_plate(6, 0.01), 6, 0.15) == Approx(1).epsilon(0.04));
}

TEST_CASE("a stretched plate is as stable at the short time step that a stiff body brings") {
    Scene scene = stretched_plate(3.5, 0.01);
    scene.add_particles(
        {.name = "stiff", .shape = Box{{-0.12, 0, 0}, {-0.1, 0.02, 0.02}}, .material = NeoHookean{1000, 1e9, 0.3}});
    CHECK(plate_force(scene, 3.5, 0.12) == Approx(1).epsilon(0.03));
}

TEST_CASE("a plate with few particles to a cell does not tear") {
    CHECK(plate_force(stretched_plate(2, 0.005, GENERATE(1, 2, 3)), 2, 0.1) == Approx(1).epsilon(0.02));
}

TEST_CASE("a rubber sheet stays whole on a ball that is pushed into it by five times its radius") {
    Scene scene = block_scene({.mpm = {0.005, 100}},
                              {.shape = Box{{-0.025, -0.025, 0}, {0.025, 0.025, 0.01}}, .material = stiff_in_bulk});
    for (const int edge : {0, 1, 2, 3}) {
        scene.add_support(
            {std::string(1, "abcd"[edge]), first_body, face_at(edge / 2, edge % 2 == 0 ? -0.025 : 0.025)});
    }
    scene.add_collider({.name = "ball",
                        .shape = Sphere{{0, 0, -0.015}, 0.015},
                        .friction = 0.3,
                        .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.04, {0, 0, 0.075}}})}});
    const Simulation simulation = settled(scene, 0.05);
    const double top = std::ranges::max(simulation.snapshot().bodies[0].points, {}, &Vec3::z).z;
    CHECK(top > 0.075);             // That of the ball.
    CHECK(top < 0.075 + 2 * 0.005); // Its particles are by then two cells apart.
    CHECK(simulation.warnings().empty());
}

TEST_CASE("a metal rod that hardens, and lies askew to the grid, is drawn to 2.3 times its length") {
    const Vec3 along{0.8, 0.48, 0.36};
    const double radius = 0.0226, length = 0.12, stretch = 2.29; // In the middle of the last interval.
    const VonMises metal{1000, 1e7, 0.3, 1e4, 2e5};
    Scene scene = block_scene({}, {.shape = Cylinder{{}, length * along, radius}, .material = metal});
    scene.add_support({"root", first_body, Shape{Cylinder{-along, 1e-5 * along, 1}}});
    scene.add_support({.name = "grip",
                       .body = first_body,
                       .where = Shape{Cylinder{(length - 1e-5) * along, along, 1}},
                       .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.26, 1.3 * length * along}})}});
    Simulation simulation = settled(scene, 0.256);
    simulation.advance_to(0.26);
    const double stress = (metal.yield + metal.hardening * std::log(stretch)) / (1 + metal.hardening / metal.young);
    CHECK(dot(simulation.reaction(SupportId{1}).force, along) ==
          Approx(stress * std::numbers::pi * radius * radius / stretch).epsilon(0.025));
}

TEST_CASE("poured rubber that hangs from a pair of jaws stretches to its true length") {
    // A strand flies up, and its top is gripped. Its weight then stretches what is just below nearly threefold.
    constexpr double gravity = 1.5e4;
    Scene scene({.gravity = Keyed<Vec3>::from_keys({{0.14, {}}, {0.2, {0, -gravity, 0}}}), .mpm = {0.01}});
    scene.add_emitter({"strand", stiff_in_bulk, {}, 0.02, {0, 1, 0}, 0, 0.1});
    scene.add_collider({.name = "ceiling", .shape = Box{{-1, 0.12, -1}, {1, 1, 1}}, .stick = true});
    for (const double side : {-1.0, 1.0}) {
        scene.add_collider(
            {.name = side < 0 ? "left" : "right",
             .shape = Box{{0.525 * side - 0.5, 0.085, -1}, {0.525 * side + 0.5, 1, 1}},
             .stick = true,
             .motion = {.translate = Keyed<Vec3>::from_keys({{0.12, {}}, {0.135, {-0.012 * side, 0, 0}}})}});
    }
    const Snapshot snapshot = settled(scene, 0.3).snapshot();
    std::vector<double> heights;
    for (const Vec3& point : snapshot.bodies[0].points) {
        heights.push_back(point.y);
    }
    std::ranges::sort(heights);
    double lower_half = 0;
    for (double below = 0.0005; below < 0.05; below += 0.001) {
        double stretch = 1;
        while (true_force(stretch) < stiff_in_bulk.density * gravity * below * bar_area) {
            stretch += 1e-3;
        }
        lower_half += 0.001 * stretch;
    }
    CHECK(heights[heights.size() / 2] - heights[0] == Approx(lower_half).epsilon(0.05));
    CHECK(heights[0] > -0.1);
}

TEST_CASE("a rubber ball that a dead load draws out comes to rest with no damping") {
    Scene scene = block_scene({}, {.shape = Sphere{{}, 0.0246}, .material = stiff_in_bulk});
    scene.add_support({"root", first_body, Shape{Box{{-1, -1, -1}, {-0.008, 1, 1}}}});
    scene.add_load({.body = first_body,
                    .where = Shape{Box{{0.012, -1, -1}, {1, 1, 1}}},
                    .force = Keyed<Vec3>::from_keys({{0, {}}, {0.1, {1600, 1200, 0}}})});
    const Totals totals = settled(scene, 0.3).totals(first_body);
    CHECK(totals.kinetic_energy < 1e-4 * totals.strain_energy);
}

TEST_CASE("an arm that is stretched far does not pull on the arm beyond a narrow slit") {
    Soup fork = box_soup({{}, {0.02, 0.068, 0.03}});
    fork.add(box_soup({{0.019, 0, 0}, {0.1, 0.03, 0.03}})).add(box_soup({{0.019, 0.038, 0}, {0.1, 0.068, 0.03}}));
    Scene scene = block_scene({.mpm = {0.01, 200}}, {.shape = fork.mesh(), .material = stiff_in_bulk});
    scene.add_support({"root", first_body, face_at(0, 0)});
    scene.add_support({.name = "grip",
                       .body = first_body,
                       .where = Shape{Box{{0.1, -1, -1}, {0.1, 0.031, 1}}},
                       .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.08, {0.15, 0, 0}}})}});
    scene.add_probe({"near", first_body, {0.06, 0.053, 0.015}});
    scene.add_probe({"far", first_body, {0.095, 0.053, 0.015}});
    const Snapshot snapshot = settled(scene, 0.15).snapshot();
    const Vec3 apart = Vec3{0.035, 0, 0} + snapshot.probes[1].displacement - snapshot.probes[0].displacement;
    CHECK(length(apart) == Approx(0.035).epsilon(0.01));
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

TEST_CASE("a rubber rod that lies askew to the grid stays whole between clamps, at five times its length") {
    const Vec3 along{0.8, 0.48, 0.36};
    const double radius = 0.0226, length = 0.1;
    Scene scene =
        block_scene({.mpm = {0.0125, 200}}, {.shape = Cylinder{{}, length * along, radius}, .material = stiff_in_bulk});
    scene.add_collider({.name = "root", .shape = Cylinder{-along, {}, 1}, .stick = true});
    scene.add_collider({.name = "grip",
                        .shape = Cylinder{length * along, along, 1},
                        .stick = true,
                        .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.08, 4 * length * along}})}});
    Simulation simulation = settled(scene, 0.12);
    simulation.advance_to(0.14);
    // The clamps keep its ends from narrowing, which adds a little.
    const double free_ends = true_force(5) / bar_area * std::numbers::pi * radius * radius;
    CHECK(std::abs(dot(simulation.reaction(ColliderId{1}).force, along)) == Approx(free_ends).epsilon(0.03));
    CHECK(simulation.warnings().empty());
}

TEST_CASE("Lagrangian forces conserve momentum, alike on every back end and after a restore", "[device]") {
    // Two equal and opposite loads pull it apart as it flies.
    Scene scene = block_scene({.mpm = {0.02}}, {.material = stiff_in_bulk, .velocity = {0, 1, 0}});
    for (const double side : {0.0, 1.0}) {
        scene.add_load({.body = first_body,
                        .where = face_at(0, 0.04 * side),
                        .force = Keyed<Vec3>::from_keys({{0, {}}, {0.03, {(2 * side - 1) * true_force(3.2), 0, 0}}})});
    }
    Simulation simulation(scene, EACH_DEVICE());
    const Totals before = simulation.totals(first_body);
    const SavedState at_rest = simulation.save();
    simulation.advance_to(0.03);
    const Totals after = simulation.totals(first_body);
    CHECK(length(after.momentum - before.momentum) < 1e-4 * length(before.momentum));
    Simulation reference(scene, Device::cpu());
    reference.advance_to(0.03);
    CHECK(after.strain_energy == Approx(reference.totals(first_body).strain_energy).epsilon(1e-3));
    const auto [left, right] = std::ranges::minmax(simulation.snapshot().bodies[0].points, {}, &Vec3::x);
    REQUIRE(right.x - left.x > 2.5 * 0.04); // Most of it is Lagrangian.

    const SavedState saved = simulation.save();
    simulation.advance_to(0.035);
    const Snapshot later = simulation.snapshot();
    for (const SavedState* state : {&at_rest, &saved}) {
        simulation.restore(*state);
        simulation.advance_to(0.03);
        simulation.advance_to(0.035);
        CHECK(simulation.snapshot().bodies[0].points == later.bodies[0].points);
        simulation.restore(at_rest);
    }
}

TEST_CASE("a sink takes the whole mass of a body that is stretched far") {
    Scene scene = stretched_bar(2, 0.02);
    scene.add_sink({"end", Box{{0.1, -1, -1}, {1, 1, 1}}});
    Simulation simulation = settled(scene, 0.12);
    const double drained = simulation.snapshot().sinks[0].mass;
    CHECK(drained > 0);
    CHECK(drained + simulation.totals(first_body).mass == Approx(1000 * bar_length * bar_area).epsilon(1e-12));
}

TEST_CASE("a body that is stretched until it tears brings one warning") {
    Simulation simulation = settled(stretched_bar(14, 0.02), 0.09);
    CHECK(simulation.warnings().empty());
    simulation.advance_to(0.145);
    REQUIRE(simulation.warnings().size() == 1);
    CHECK_THAT(simulation.warnings()[0], Mentions("has torn") && Mentions("12 times"));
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
