// Elements that yield, against formulas.
#include "fem/solids.h"

#include <algorithm>
#include <numeric>

using namespace pl;

namespace {

/// A unit cube on rollers, whose face at x = 1 follows these keys.
Scene pulled_cube(const SceneDef& def, const Material& material, int order, std::vector<Key<Vec3>> keys) {
    Scene scene = solid_scene(def, bar({1, 1, 1}, 0.5, order), material);
    constrain(scene, "x_max", "x", {.translate = Keyed<Vec3>::from_keys(std::move(keys))});
    constrain(scene, "x_min", "x");
    constrain(scene, "y_min", "y");
    constrain(scene, "z_min", "z");
    return scene;
}

double mean_of(const Simulation& simulation, const std::string& name) {
    const Snapshot snapshot = simulation.snapshot();
    const auto array = std::ranges::find(snapshot.bodies[0].element_arrays, name, &DataArray::name);
    REQUIRE(array != snapshot.bodies[0].element_arrays.end());
    const auto& values = std::get<std::vector<float>>(array->values);
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

} // namespace

TEST_CASE("a metal bar yields, hardens and springs back", "[fem][device]") {
    const Device device = EACH_DEVICE();
    const VonMises steel{7800, 200e9, 0.3, 250e6, 2e9};
    const double strain = std::log(1.2), stress = (250e6 + 2e9 * strain) / 1.01, plastic = strain - stress / 200e9;
    Simulation simulation(
        pulled_cube(statics(), steel, GENERATE(1, 2), {{0, {}}, {1, {0.2, 0, 0}}, {2, {std::expm1(plastic), 0, 0}}}),
        device);
    simulation.advance_to(1);
    CHECK_WITHIN(simulation.reaction(first_support).force.x, stress / 1.2, 1e-6);
    simulation.advance_to(2);
    CHECK(abs(simulation.reaction(first_support).force.x) < 1e-5 * stress);
    CHECK_WITHIN(mean_of(simulation, "plastic_strain"), plastic, 1e-6);
}

TEST_CASE("every integrator leaves the same plastic strain", "[fem]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::backward_euler, Integrator::explicit_steps);
    const VonMises soft{1, 1e6, 0.3, 1e4, 1e5};
    const Scene scene =
        pulled_cube({.time = {.step = 0.01}, .fem = {integrator}}, soft, 1, {{0, {}}, {1, {0.1, 0, 0}}});
    const double strain = std::log(1.1);
    CHECK_WITHIN(mean_of(run_to(1, scene), "plastic_strain"), strain - (1e4 + 1e5 * strain) / 1.1e6, 1e-3);
}

TEST_CASE("a confined sample of soil fails at Mohr and Coulomb's load", "[fem]") {
    const double cohesion = GENERATE(0.0, 2e4), sine = 0.5;
    constexpr double confinement = 1e5;
    Scene scene = pulled_cube(statics(), DruckerPrager{1800, 1e8, 0.3, 30, cohesion}, 2, {{0, {}}, {1, {-0.02, 0, 0}}});
    for (const char* side : {"y_max", "z_max"}) {
        scene.add_load({.body = first_body, .where = Set{side}, .pressure = ramp(confinement, 0.1)});
    }
    const Simulation simulation = run_to(1, scene);
    const double strength = (confinement * (1 + sine) + 2 * cohesion * std::sqrt(0.75)) / (1 - sine);
    CHECK_WITHIN(-element_stresses(simulation)[0].x.x, strength, 2e-3);
}

TEST_CASE("in plane strain, elements of Mohr-Coulomb soil fail at Rankine's load and then dilate", "[fem]") {
    constexpr double confinement = 1e5, sine = 0.25;
    const MohrCoulomb soil{1800, 1e8, 0.3, 30, 0, std::asin(sine) * 180 / std::numbers::pi};
    Scene scene = pulled_cube(statics(), soil, 1, {{0, {}}, {1, {-0.02, 0, 0}}});
    constrain(scene, "z_max", "z");
    scene.add_load({.body = first_body, .where = Set{"y_max"}, .pressure = ramp(confinement, 0.1)});
    Simulation simulation = run_to(0.5, scene);
    const double volume = simulation.totals(first_body).volume;
    simulation.advance_to(1);
    CHECK_WITHIN(-element_stresses(simulation)[0].x.x, 3 * confinement, 2e-3);
    CHECK_WITHIN(std::log(simulation.totals(first_body).volume / volume), 2 * sine / (1 - sine) * std::log(0.99 / 0.98),
                 1e-2);
}

TEST_CASE("snow that is pressed in a box hardens as its formula says", "[fem]") {
    Scene scene = pulled_cube(statics(), Snow{400, 2.4e5, 0.2, 0.025, 0.0075, 10}, 1, {{0, {}}, {1, {-0.2, 0, 0}}});
    constrain(scene, "y_max", "y");
    constrain(scene, "z_max", "z");
    const double modulus = (2e5 + 2e5 / 3) * std::exp(10 * (1 - 0.8 / 0.975));
    CHECK_WITHIN(run_to(1, scene).reaction(first_support).force.x, -modulus * 0.025 * 0.975 / 0.8, 1e-6);
}

TEST_CASE("a cantilever collapses at its plastic moment", "[fem]") {
    constexpr double length = 8, yield = 2e8;
    Scene scene = solid_scene(statics(), bar({length, 1, 0.5}, 0.25, 2), VonMises{7800, 200e9, 0.3, yield});
    const SupportId tip = constrain(scene, "x_max", "y", {.translate = ramp(Vec3{0, 0.25, 0})});
    constrain(scene, "x_min");
    const double limit = yield * 0.5 / 4 / length, found = run_to(1, scene).reaction(tip).force.y;
    CHECK((found > limit && found < 1.15 * limit)); // The clamp confines the hinge, which makes it stronger.
}

TEST_CASE("a bar necks in few Newton iterations, and shorter increments need fewer each", "[fem]") {
    const auto tapered = [](const Vec3& p) {
        const double u = p.x / 2, v = p.y / 2, w = p.z / 10, z = 26.667 * (0.3 * w + 0.7 * w * w * w);
        const double radius = 6.413 * (0.982 + 0.018 * z / 26.667);
        return Vec3{radius * u * std::sqrt(1 - v * v / 2), radius * v * std::sqrt(1 - u * u / 2), z};
    };
    const auto iterations = [&](double step, double end) {
        SceneDef def = statics();
        def.time.step = step;
        Scene scene = solid_scene(def, mapped(bar({2, 2, 10}, 1, 2), tapered), VonMises{1, 206900, 0.29, 450, 500});
        for (const std::string set : {"x_min", "y_min", "z_min"}) {
            constrain(scene, set, set.substr(0, 1));
        }
        const SupportId grip = constrain(scene, "z_max", "z", {.translate = ramp(Vec3{0, 0, 6.4})});
        const Simulation simulation = run_to(end, scene);
        // CalculiX has this force on an axisymmetric mesh, and takes 122 iterations on this one.
        CHECK((end < 1 || abs(4 * simulation.reaction(grip).force.z / 45770 - 1) < 0.03));
        return static_cast<double>(simulation.statistics().newton_iterations);
    };
    const double plain = iterations(0.05, 1);
    CHECK(plain < 160);
    CHECK(iterations(0.005, 0.25) / 50 < 0.7 * plain / 20);
}

TEST_CASE("a load beyond the limit load is soon found to have no equilibrium", "[fem]") {
    Scene scene = solid_scene(statics(), bar({12, 1, 1}, 1, 2), VonMises{1, 2e5, 0.3, 250, 0});
    constrain(scene, "x_min");
    scene.add_load({.body = first_body, .where = Set{"x_max"}, .force = ramp(Vec3{500, 0, 0})});
    Simulation simulation(scene, Device::cpu(1));
    CHECK_THAT(message_of<SimulationError>([&] { simulation.advance_to(1); }), Mentions("finds no equilibrium"));
    CHECK_WITHIN(simulation.time(), 0.5, 0.01);
    CHECK(simulation.statistics().newton_iterations < 250);
}
