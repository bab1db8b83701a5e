// Values that change faster than a time step. The momentum that they give is the area under their curve.
#include "collision/blocks.h"

#include <algorithm>

using namespace pl;

namespace {

constexpr NeoHookean soft_gel{
    .density = 1000, .young = 1e3, .poisson = 0}; // Its stable time step is some milliseconds.
constexpr Box small_cube{{0, 0, 0}, {0.02, 0.02, 0.02}};

/// A triangle whose area is `peak` times 1e-4.
template <class T>
Keyed<T> pulse(const T& peak, double time_of_peak = 0.0132) {
    return Keyed<T>::from_keys({{0.0131, T{}}, {time_of_peak, peak}, {0.0133, T{}}});
}

/// The times at which a simulation pauses on its way to `end`. A time step ends at each.
std::vector<double> pauses_until(double end, Simulation& simulation) {
    std::vector<double> times;
    simulation.advance_to(end, [&] {
        times.push_back(simulation.time());
        return true;
    });
    return times;
}

} // namespace

TEST_CASE("particles feel a pulse of gravity that is shorter than their time step", "[keys][device]") {
    const Scene scene = block_scene({.gravity = pulse(Vec3{100, 0, 0}, GENERATE(0.0132, 0.01329))},
                                    {.shape = small_cube, .material = soft_gel});
    const Totals totals = run_to(0.03, scene, EACH_DEVICE()).totals(first_body);
    CHECK_WITHIN(totals.momentum.x, 0.01 * totals.mass, 1e-5);
}

TEST_CASE("a solid feels a pulse of gravity or traction that is shorter than its time step", "[keys][device]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::backward_euler, Integrator::explicit_steps);
    const std::optional<double> step = GENERATE(as<std::optional<double>>{}, std::nullopt, 0.01);
    const bool symmetric = GENERATE(true, false);
    CAPTURE(integrator, step.has_value(), symmetric);
    const double time_of_peak = symmetric ? 0.0132 : 0.013101;
    Scene scene =
        solid_scene({.time = {.step = step}, .gravity = pulse(Vec3{100, 0, 0}, time_of_peak), .fem = {integrator}},
                    bar(small_cube.max, 0.02, 1), soft_gel);
    scene.add_load({.body = first_body, .where = Set{"y_min"}, .traction = pulse(Vec3{0, 500, 0}, time_of_peak)});
    const Totals totals = run_to(0.03, scene, EACH_DEVICE()).totals(first_body);
    // Backward Euler takes the load at the end of each of ten steps, so it is a tenth out on a sawtooth.
    const double error = integrator == Integrator::bdf2                           ? 0.03
                         : integrator == Integrator::backward_euler && !symmetric ? 0.1
                                                                                  : 1e-5;
    CHECK_WITHIN(totals.momentum.x, 0.01 * totals.mass, error);
    CHECK_WITHIN(totals.momentum.y, 0.05 * 0.02 * 0.02, error);
}

TEST_CASE("a solid feels a blast of two keys that is shorter than its time step", "[keys][device]") {
    const auto [integrator, error] =
        GENERATE(table<Integrator, double>({{Integrator::bdf2, 0.03}, {Integrator::backward_euler, 0.101}}));
    CAPTURE(integrator);
    Scene scene = solid_scene({.time = {.step = 0.01}, .fem = {integrator}}, bar(small_cube.max, 0.02, 1), soft_gel);
    scene.add_load(
        {.body = first_body, .where = Set{"y_min"}, .pressure = Keyed<double>::from_keys({{0, 100}, {2e-4, 0}})});
    CHECK_WITHIN(run_to(0.03, scene, EACH_DEVICE()).totals(first_body).momentum.y, 0.01 * 0.02 * 0.02, error);
}

TEST_CASE("particles feel a tap of a collider that is shorter than their time step", "[keys][device]") {
    const Device device = EACH_DEVICE();
    const auto momentum = [&](std::optional<double> step) {
        Scene scene = block_scene({.time = {.step = step}}, {.shape = small_cube, .material = jelly});
        scene.add_collider(
            {.name = "hammer",
             .shape = Plane{{0, -0.001, 0}, {0, 1, 0}},
             .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {2e-4, {0, 0.003, 0}}, {4e-4, {}}})}});
        return run_to(4e-4, scene, device).totals(first_body).momentum.y;
    };
    CHECK_WITHIN(momentum({}), momentum(2e-6), 0.15);
}

TEST_CASE("particles feel a twitch of a formula's parameter", "[keys][device]") {
    const Hyperelastic muscle{
        1000, "mu/2 * (I1 - 3) - mu * log(J) + tension * E11", {{"mu", 500.0}, {"tension", pulse(1e3)}}};
    const Scene scene = block_scene({}, {.shape = Box{{-0.08, 0, 0}, {0.08, 0.02, 0.02}}, .material = muscle});
    const BodySnapshot bar = run_to(0.015, scene, EACH_DEVICE()).snapshot().bodies[0];
    // Until waves from the ends reach the middle, each half has the impulse of the tension on the cross-section there.
    double left = 0;
    for (std::size_t i = 0; i < bar.points.size(); ++i) {
        left += bar.points[i].x < 0 ? array_of(bar, "velocity")[3 * i] : 0;
    }
    CHECK_WITHIN(left * bar.totals.mass / static_cast<double>(bar.points.size()), 0.1 * 0.02 * 0.02, 0.01);
}

TEST_CASE("a force that is steered onto particles arrives within a time step", "[keys][device]") {
    Simulation simulation(block_scene({}, {.shape = small_cube, .material = soft_gel}), EACH_DEVICE());
    simulation.apply_force(first_body, {1e-3, 0, 0}, 1e-3);
    simulation.advance_to(0.004);
    CHECK_WITHIN(simulation.totals(first_body).momentum.x, 1e-3 * (0.004 - 1e-3 / 2), 1e-5);
}

TEST_CASE("a pulse of gravity acts on what has been poured before it, and on nothing later", "[keys][device]") {
    Scene scene({.gravity = pulse(Vec3{100, 0, 0}), .mpm = {0.01}});
    scene.add_emitter(
        {.name = "tap", .material = soft_gel, .radius = 0.02, .velocity = {0, 1, 0}, .start = 0.0017, .stop = 0.0219});
    Simulation simulation(scene, EACH_DEVICE());
    const std::vector<double> pauses = pauses_until(0.03, simulation);
    const Totals totals = simulation.totals(first_body);
    CHECK_WITHIN(totals.momentum.x, 0.01 * totals.mass * (0.0132 - 0.0017) / (0.0219 - 0.0017), 0.01);
    CHECK(std::ranges::count(pauses, 0.0219) > 0);
}

TEST_CASE("in a coupled scene, particles and solids both end a time step at every key", "[keys][device]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    Scene scene = solid_scene({.gravity = Keyed<Vec3>::from_keys({{0.005, {}}, {0.0051, {100, 0, 0}}, {0.0052, {}}}),
                               .mpm = {0.01},
                               .fem = {integrator}},
                              bar(small_cube.max, 0.02, 1), soft_gel);
    const BodyId grains = scene.add_particles(
        {.name = "grains", .shape = {small_cube, {.translate = {0, 0.02, 0}}}, .material = soft_gel});
    const LoadId load = scene.add_load({.body = first_body, .where = Set{"y_min"}, .traction = pulse(Vec3{0, 500, 0})});
    Simulation simulation(scene, EACH_DEVICE());
    std::vector<double> pauses = pauses_until(0.02, simulation);
    const Totals a = simulation.totals(first_body), b = simulation.totals(grains);
    const double error = integrator == Integrator::bdf2 ? 0.03 : 1e-4;
    CHECK_WITHIN(a.momentum.x + b.momentum.x, 0.01 * (a.mass + b.mass), error);
    CHECK_WITHIN(a.momentum.y + b.momentum.y, 0.05 * 0.02 * 0.02, error);

    simulation.steer(load, {.pressure = 1}, 0.0203);
    std::ranges::copy(pauses_until(0.025, simulation), std::back_inserter(pauses));
    for (const double key : {0.005, 0.0051, 0.0052, 0.0131, 0.0132, 0.0133, 0.0203}) {
        CAPTURE(key);
        CHECK(std::ranges::count(pauses, key) > 0);
    }
}

TEST_CASE("a table of keys costs particles a time step for each, and a restore may come among them", "[keys]") {
    Random random;
    std::vector<Key<Vec3>> keys{{0, {}}};
    double area = 0;
    for (int k = 0; k < 3000; ++k) {
        const Key<Vec3> last = keys.back();
        keys.push_back({last.time + random.uniform(1e-6, 2e-5), {random.uniform(0, 10), 0, 0}});
        area += (keys.back().time - last.time) * (keys.back().value.x + last.value.x) / 2;
    }
    const double end = keys.back().time;
    Simulation simulation = run_to(keys[1000].time, block_scene({.gravity = Keyed<Vec3>::from_keys(keys)},
                                                                {.shape = small_cube, .material = soft_gel}));
    const SavedState saved = simulation.save();
    simulation.advance_to(end);
    const Totals totals = simulation.totals(first_body);
    CHECK(simulation.statistics().steps == 3000);
    CHECK_WITHIN(totals.momentum.x, area * totals.mass, 1e-3);
    simulation.restore(saved);
    simulation.advance_to(end);
    CHECK(simulation.totals(first_body).momentum == totals.momentum);
}

TEST_CASE("a support that does not start from rest keeps the keys of its first time step", "[keys]") {
    Scene scene = solid_scene({.time = {.step = 0.05}}, bar(small_cube.max, 0.02, 1), soft_gel);
    const Vec3 offset{1e-4, 0, 0}, lift{0, 1e-3, 0};
    constrain(scene, "surface", "xyz",
              {.translate = Keyed<Vec3>::from_keys({{0.01, offset}, {0.02, offset + lift}, {0.03, offset}})});
    Simulation simulation = run_to(0.02, scene);
    CHECK_WITHIN(simulation.totals(first_body).center.y, 0.011, 1e-12);
    simulation.advance_to(0.05);
    CHECK(distance(simulation.totals(first_body).center, splat(0.01) + offset) < 1e-12);
}
