// Dynamics against closed-form solutions.
#include "fem/solids.h"

#include <numbers>

using namespace pl;

namespace {

/// One tetrahedron with a fixed base, whose apex is a mass on a spring when gravity is switched on.
struct Oscillator {
    explicit Oscillator(const FemDef& def) : fem(def) {}

    FemDef fem;
    /// Per volume. The apex has a quarter of the lumped mass, and a tenth of the consistent one.
    double mass = fem.integrator == Integrator::explicit_steps ? 1000.0 / 4 : 1000.0 / 10;
    double stiffness = 1e6, frequency = std::sqrt(stiffness / mass), sag = -1000 * g / 4 / stiffness;

    double exact(double time) const {
        const double decay = (fem.damping.mass + fem.damping.stiffness * frequency * frequency) / 2;
        const double damped = std::sqrt(frequency * frequency - decay * decay);
        return sag *
               (1 - std::exp(-decay * time) * (std::cos(damped * time) + decay / damped * std::sin(damped * time)));
    }

    /// After a period and a quarter, as a fraction of the sag.
    double error(int steps, const Device& device = Device::cpu(1)) const {
        const double end = 2.5 * std::numbers::pi / frequency;
        const Tetrahedra mesh{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 1, {0, 1, 2, 3}, {{"base", {0, 1, 2}}}};
        Scene scene = solid_scene({.time = {.end = end, .step = end / steps}, .gravity = {0, 0, -g}, .fem = fem}, mesh,
                                  Linear{1000, stiffness, 0});
        constrain(scene, "base");
        scene.add_probe({"apex", first_body, {0, 0, 1}});
        return std::abs((run_to(end, scene, device).displacement(first_probe).z - exact(end)) / sag);
    }
};

Scene tumbling(const FemDef& fem, int order, double step) {
    Scene scene({.time = {.step = step}, .fem = fem});
    scene.add_solid({.name = "solid",
                     .shape = Box{{0, 0, 0}, {0.2, 0.1, 0.1}},
                     .material = rubber,
                     .velocity = {1, 0, 0},
                     .angular_velocity = {3, 5, 12},
                     .order = order,
                     .element_size = 0.1});
    return scene;
}

} // namespace

TEST_CASE("each integrator converges at the rate of its order", "[fem]") {
    const auto [integrator, order] = GENERATE(std::pair{Integrator::backward_euler, 1}, std::pair{Integrator::bdf2, 2},
                                              std::pair{Integrator::explicit_steps, 2});
    const Oscillator oscillator({integrator, {.mass = integrator == Integrator::backward_euler ? 40.0 : 0}});
    const double coarse = oscillator.error(400), fine = oscillator.error(800);
    CAPTURE(order, fine);
    CHECK(std::log2(coarse / fine) == Approx(order).margin(0.1));
}

TEST_CASE("Rayleigh damping gives the decay that its formula promises", "[fem]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    const Damping damping = GENERATE(Damping{.mass = 20}, Damping{.stiffness = 0.003}, Damping{10, 0.001});
    CHECK(Oscillator({integrator, damping}).error(2000) < 1e-3);
}

TEST_CASE("a damped vibration is the same on each device", "[fem][device]") {
    const Device device = EACH_DEVICE();
    const Oscillator oscillator({GENERATE(Integrator::bdf2, Integrator::explicit_steps), {10, 0.001}});
    CHECK(oscillator.error(40, device) == Approx(oscillator.error(40)).margin(1e-6));
    CHECK(oscillator.error(40) < 0.06);
}

TEST_CASE("a cantilever vibrates at its first natural frequency, with the default time step", "[fem]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    const double depth = 0.05, period = 2 * std::numbers::pi / (3.51602 * depth * std::sqrt(1e8 / 1000 / 12));
    Scene scene = solid_scene({.time = {.end = period}, .gravity = {0, -1, 0}, .fem = {integrator}},
                              bar({1, depth, depth}, depth, 2), NeoHookean{1000, 1e8, 0});
    constrain(scene, "x_min");
    Simulation simulation(scene, Device::cpu(1));
    // It swings about its static sag, and the centre of mass passes through that once each half period.
    const double level = depth / 2 - 1000 * 12 / (20 * 1e8 * depth * depth);
    std::vector<double> crossings;
    double last = depth / 2;
    for (int frame = 1; frame <= 70; ++frame) {
        simulation.advance_to(frame * period / 50);
        const double now = simulation.totals(first_body).center.y;
        if ((now < level) != (last < level)) {
            crossings.push_back(simulation.time() - period / 50 * (now - level) / (now - last));
        }
        last = now;
    }
    REQUIRE(crossings.size() == 3);
    CHECK_WITHIN(crossings[2] - crossings[0], period, 0.01);
}

TEST_CASE("a tumbling body conserves linear and angular momentum, even with stiffness damping", "[fem]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    Simulation simulation(tumbling({integrator, {.stiffness = 1e-3}}, GENERATE(1, 2), 1e-3), Device::cpu(1));
    const Totals before = simulation.totals(first_body);
    simulation.advance_to(0.5);
    const Totals after = simulation.totals(first_body);
    CHECK(distance(after.momentum, {2, 0, 0}) < 1e-6);
    CHECK(distance(after.center, {0.6, 0.05, 0.05}) < 1e-6);
    CHECK(distance(after.angular_momentum, before.angular_momentum) <
          (integrator == Integrator::bdf2 ? 1e-3 : 1e-12) * length(before.angular_momentum));
}

TEST_CASE("the supports' impulse is the change of momentum", "[fem][device]") {
    const Device device = EACH_DEVICE();
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::backward_euler, Integrator::explicit_steps);
    Scene scene = solid_scene({.time = {.step = 0.004}, .gravity = {0, -g, 0}, .fem = {integrator}},
                              bar({0.2, 0.1, 0.1}, 0.1, GENERATE(1, 2)), rubber);
    constrain(scene, "x_min", "xyz",
              {.rotate = {.degrees = ramp(10.0, 0.02)}, .translate = ramp(Vec3{0, 0, 0.01}, 0.013)});
    Simulation simulation(scene, device);
    Vec3 momentum;
    for (const double time : {0.01, 0.02, 0.03}) {
        simulation.advance_to(time);
        momentum += 0.01 * (simulation.reaction(first_support).force + Vec3{0, -2 * g, 0});
        CHECK(distance(simulation.totals(first_body).momentum, momentum) < 1e-5 * length(momentum));
    }
}

TEST_CASE("a tap far shorter than the default step gives its whole impulse", "[fem]") {
    Scene scene = solid_scene({.fem = {GENERATE(Integrator::bdf2, Integrator::backward_euler)}},
                              bar({0.2, 0.1, 0.1}, 0.1, 1), rubber);
    const auto tap = Keyed<Vec3>::from_keys({{0.1, {}}, {0.1001, {1e6, 0, 0}}, {0.1002, {}}});
    scene.add_load({.body = first_body, .where = Set{"x_min"}, .traction = tap});
    CHECK_WITHIN(run_to(0.2, scene).totals(first_body).momentum.x, 1, 0.005);
}

TEST_CASE("explicit steps conserve the energy of a clamped body with an initial velocity", "[fem]") {
    Scene scene({.fem = {Integrator::explicit_steps}});
    scene.add_solid({.name = "solid",
                     .shape = Box{{0, 0, 0}, {0.4, 0.1, 0.1}},
                     .material = NeoHookean{1000, 1e6, GENERATE(0.0, 0.49)},
                     .velocity = {-5, 1, 0},
                     .order = GENERATE(1, 2),
                     .element_size = 0.05});
    constrain(scene, "x_min");
    Simulation simulation(scene, Device::cpu(1));
    const auto energy_at = [&](double time) {
        simulation.advance_to(time);
        return simulation.totals(first_body).kinetic_energy + simulation.totals(first_body).strain_energy;
    };
    const double early = energy_at(0.01);
    CHECK_WITHIN(energy_at(0.5), early, 0.01);
}

TEST_CASE("an implicit step that is too long is cut back, and the run still finishes", "[fem]") {
    Scene scene =
        solid_scene({.time = {.end = 20, .step = 10}, .gravity = {0, -g, 0}, .fem = {Integrator::backward_euler}},
                    bar({1, 0.05, 0.05}, 0.05, 2), NeoHookean{1000, 2e5, 0.3});
    constrain(scene, "x_min");
    scene.add_probe({"tip", first_body, {1, 0, 0}});
    const Simulation simulation = run_to(20, scene);
    CHECK(simulation.statistics().steps > 2);
    CHECK(simulation.displacement(first_probe).y < -0.9);
}
