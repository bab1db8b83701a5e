#include "fem/solids.h"

#include <future>

using namespace pl;

namespace {

/// A solid on a support, with a load on top, under a lid. Beside it, particles on a floor.
struct Rig {
    Scene scene;
    SupportId base;
    LoadId load;
    ColliderId lid;

    Rig(const Motion& lifting, const Keyed<double>& pressure, const Motion& closing,
        Integrator integrator = Integrator::bdf2, const Material& material = jelly)
        : scene(solid_scene({.time = {.step = 1e-3},
                             .mpm = {0.01},
                             .contact = {.gap = 1e-5},
                             .fem = {integrator, {.stiffness = 1e-5}}},
                            bar({0.04, 0.02, 0.02}, 0.02, 1), material)),
          base(constrain(scene, "y_min", "xyz", lifting)),
          load(scene.add_load({.body = first_body, .where = Set{"x_max"}, .pressure = pressure})),
          lid(scene.add_collider({.name = "lid", .shape = Plane{{0, 0.0205, 0}, {0, -1, 0}}, .motion = closing})) {
        scene.add_particles({.name = "grains", .shape = Box{{0.1, 0, 0}, {0.12, 0.02, 0.02}}, .material = jelly});
    }
};

template <class T>
Keyed<T> late_ramp(const T& value) {
    return Keyed<T>::from_keys({{0.002, T{}}, {0.008, value}});
}

std::vector<double> readings_of(const Simulation& simulation) {
    return {simulation.totals(first_body).strain_energy, simulation.totals({1}).momentum.y,
            simulation.reaction(first_collider).force.y, simulation.reaction(first_support).force.x};
}

} // namespace

TEST_CASE("what is steered moves as keys in the scene would move it", "[steering][device]") {
    const Device device = EACH_DEVICE();
    const Vec3 up{0, 0.001, 0}, down{0, -0.003, 0};
    Simulation keyed =
        run_to(0.002, Rig({.translate = late_ramp(up)}, late_ramp(2e3), {.translate = late_ramp(down)}).scene, device);
    keyed.advance_to(0.01);

    const Rig rig({}, 0, {});
    Simulation steered = run_to(0.002, rig.scene, device);
    steered.steer(rig.base, {up}, 0.008);
    steered.steer(rig.load, {.pressure = 2e3}, 0.008);
    steered.steer(rig.lid, {down}, 0.008);
    steered.advance_to(0.01);

    const std::vector<double> found = readings_of(steered), expected = readings_of(keyed);
    for (std::size_t k = 0; k < found.size(); ++k) {
        CHECK_WITHIN(found[k], expected[k], 1e-3);
    }
    CHECK(steered.snapshot().colliders[0].points.at(0).y == Approx(0.0175));
}

TEST_CASE("a restored simulation goes on as the saved one did, to the bit", "[steering][device]") {
    const Rig rig({}, 0, {}, GENERATE(Integrator::bdf2, Integrator::explicit_steps),
                  GENERATE(as<Material>{}, jelly, VonMises{1000, 1e5, 0.3, 2e3, 1e4}));
    Simulation simulation(rig.scene, EACH_DEVICE());
    const Executor* executor = &simulation.executor();
    simulation.apply_force({1}, {0, 0.1, 0}, 0.005);
    simulation.steer(rig.lid, {{0, -0.003, 0}}, 0.006);
    simulation.advance_to(0.004);
    const SavedState saved = simulation.save();
    const std::vector<double> then = readings_of(simulation);
    simulation.advance_to(0.008);
    const std::vector<double> first = readings_of(simulation);

    simulation.steer(rig.lid, {}, 0.01);
    simulation.advance_to(0.009);
    simulation.restore(saved);
    CHECK((simulation.time() == 0.004 && &simulation.executor() == executor));
    CHECK(readings_of(simulation) == then);
    simulation.advance_to(0.008);
    CHECK(readings_of(simulation) == first);
    CHECK(first != then);
}

TEST_CASE("a force gives its impulse to the body that it is applied to", "[steering][device]") {
    Scene scene = solid_scene({.time = {.step = 1e-4}, .mpm = {0.01}}, bar({0.04, 0.02, 0.02}, 0.02, 1), jelly);
    const BodyId pushed =
        scene.add_particles({.name = "pushed", .shape = Box{{1, 0, 0}, {1.02, 0.02, 0.02}}, .material = jelly});
    const BodyId left =
        scene.add_particles({.name = "left", .shape = Box{{2, 0, 0}, {2.02, 0.02, 0.02}}, .material = jelly});
    Simulation simulation = run_to(0.001, scene, EACH_DEVICE());
    simulation.apply_force(first_body, {0, 2, 0}, 0.003);
    simulation.apply_force(pushed, {0, 0, 3}, 0.003);
    simulation.advance_to(0.005);
    const double span = 0.002 / 2 + 0.002;
    CHECK_WITHIN(simulation.totals(first_body).momentum.y, 2 * span, 0.01);
    CHECK_WITHIN(simulation.totals(pushed).momentum.z, 3 * span, 1e-4);
    CHECK(simulation.totals(left).momentum == Vec3{});
}

TEST_CASE("two simulations on two threads give what they give in turn", "[steering]") {
    const Rig rig({}, late_ramp(2e3), {.translate = late_ramp(Vec3{0, -0.003, 0})});
    const auto simulate = [&] { return readings_of(run_to(0.01, rig.scene, Device::cpu(2))); };
    const std::vector<double> alone = simulate();
    std::future<std::vector<double>> other = std::async(std::launch::async, simulate);
    CHECK(simulate() == alone);
    CHECK(other.get() == alone);
}

TEST_CASE("wrong steering is refused, and changes nothing", "[steering]") {
    const Rig rig({}, 0, {});
    Simulation simulation(rig.scene, Device::cpu(1)), other(rig.scene, Device::cpu(1));
    CHECK_THAT(message_of([&] { simulation.steer(rig.lid, {}, 0); }), Mentions("later than 0"));
    CHECK_THAT(message_of([&] { simulation.steer(rig.base, {{NAN, 0, 0}}, 1); }), Mentions("translate"));
    CHECK_THAT(message_of([&] { simulation.steer(LoadId{7}, {}, 1); }), Mentions("load"));
    CHECK_THAT(message_of([&] { simulation.restore(other.save()); }), Mentions("this simulation saved"));
    CHECK(simulation.snapshot().colliders[0].points.empty());
}
