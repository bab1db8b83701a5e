// Elastic particles that stretch or travel far, against closed forms and the conservation of energy.
#include "support/scenes.h"
#include "support/testing.h"

using namespace pl;

namespace {

constexpr NeoHookean stiff_in_bulk{.density = 1000, .young = 1e6, .poisson = 0.45};
constexpr double bar_length = 0.06, bar_area = 0.04 * 0.04;

/// Its sides are free, and its ends may contract. It is stretched by 0.15 s, held to 0.25 s, and back by 0.4 s.
Scene stretched_bar(double stretch, double cell = 0.01) {
    Scene scene =
        block_scene({.mpm = {cell, 200}}, {.shape = Box{{}, {bar_length, 0.04, 0.04}}, .material = stiff_in_bulk});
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
    const auto [stretch, error] = GENERATE(std::pair{1.5, 0.05}, std::pair{2.0, 0.07});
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

TEST_CASE("a body that is stretched until it may tear brings one warning") {
    Simulation simulation(stretched_bar(3));
    simulation.advance_to(0.04);
    CHECK(simulation.warnings().empty());
    for (int frame = 5; frame <= 15; ++frame) {
        simulation.advance_to(0.01 * frame);
    }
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
