// Particles of soil, against the classical solutions of soil mechanics.
#include "support/scenes.h"
#include "support/testing.h"

#include <numbers>

using namespace pl;

namespace {

constexpr MohrCoulomb dry_sand{.density = 1500, .young = 1e6, .poisson = 0.3, .friction_angle = 30};

Vec3 mean_normal_stress(const BodySnapshot& body) {
    const std::vector<float>& stress = array_of(body, "stress");
    Vec3 sum;
    for (std::size_t i = 0; i < stress.size(); i += 6) {
        sum += Vec3{stress[i], stress[i + 1], stress[i + 2]};
    }
    return sum / static_cast<double>(body.points.size());
}

/// The block is an eighth of a sample, whose faces move by these travels until time `end`. One with none is free.
void strain_evenly(Scene& scene, const Vec3& travels, double end) {
    for (int axis = 0; axis < 3; ++axis) {
        const std::string name(1, "xyz"[axis]);
        Vec3 along;
        along[axis] = 1;
        scene.add_collider({.name = "mirror_" + name, .shape = Plane{{}, along}, .symmetry = true});
        if (travels[axis] != 0) {
            scene.add_support({name,
                               first_body,
                               face_at(axis, 0.04),
                               name,
                               {.translate = Keyed<Vec3>::from_keys({{0, {}}, {end, travels[axis] * along}})}});
        }
    }
}

} // namespace

TEST_CASE("a wall feels Rankine's active and passive thrust") {
    const auto [travel, coefficient] = GENERATE(std::pair{-0.0012, 1.0 / 3}, std::pair{0.0024, 3.0});
    Scene scene =
        block_scene({.gravity = {0, -g, 0}},
                    {.shape = Box{{}, {0.06, 0.08, 0.02}}, .material = dry_sand, .initial_stress = {.k0 = 0.5}});
    scene.add_collider({.name = "wall",
                        .shape = Plane{{}, {1, 0, 0}},
                        .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.3, {travel, 0, 0}}})}});
    scene.add_collider({.name = "box", .shape = Box{{-1, 0, 0}, {0.06, 1, 0.02}}, .inside_out = true});
    Simulation simulation(scene);
    simulation.advance_to(0.25);
    simulation.advance_to(0.3);
    const double height = 0.08 * 0.06 / (0.06 - 0.275 / 0.3 * travel);
    CHECK(simulation.reaction(first_collider).force.x ==
          Approx(coefficient * 0.5 * 1500 * g * height * height * 0.02).epsilon(0.05));
}

TEST_CASE("soil that is sheared slowly never lets go of the wall that pushes it") {
    Scene scene = block_scene({.gravity = {0, -g, 0}}, {.shape = Box{{}, {0.06, 0.1, 0.01}},
                                                        .material = MohrCoulomb{1500, 1e6, 0.3, 30, 0, 30},
                                                        .initial_stress = {.k0 = 1}});
    scene.add_collider({.name = "wall",
                        .shape = Plane{{}, {1, 0, 0}},
                        .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {1, {0.006, 0, 0}}})}});
    scene.add_collider({.name = "box", .shape = Box{{-1, 0, 0}, {0.06, 1, 0.01}}, .inside_out = true});
    Simulation simulation(scene);
    simulation.advance_to(0.2);
    for (int frame = 5; frame <= 20; ++frame) {
        simulation.advance_to(0.05 * frame);
        const Totals soil = simulation.totals(first_body);
        CHECK(simulation.reaction(first_collider).force.x ==
              Approx(3 * g * soil.mass * soil.center.y / (0.06 - 0.0003 * frame)).epsilon(0.1));
    }
    REQUIRE(simulation.statistics().sorts > 1);
}

TEST_CASE("ground starts at rest under the weight of the layers above it", "[device]") {
    Scene scene =
        block_scene({.gravity = {0, -g, 0}},
                    {.shape = Box{{}, {0.04, 0.04, 0.04}}, .material = dry_sand, .initial_stress = {.k0 = 0.6}});
    scene.add_particles({.name = "fill",
                         .shape = Box{{0, 0.04, 0}, {0.04, 0.07, 0.04}},
                         .material = MohrCoulomb{2000, 1e6, 0.3, 35},
                         .initial_stress = {.k0 = 0.5}});
    scene.add_collider({.name = "box", .shape = Box{{}, {0.04, 1, 0.04}}, .inside_out = true});
    Simulation simulation(scene, EACH_DEVICE());
    const double weight = g * (2000 * 0.03 + 1500 * 0.02);
    CHECK(distance(mean_normal_stress(simulation.snapshot().bodies[0]), -weight * Vec3{0.6, 1, 0.6}) < 5e-3 * weight);
    simulation.advance_to(0.01);
    CHECK(distance(mean_normal_stress(simulation.snapshot().bodies[0]), -weight * Vec3{0.6, 1, 0.6}) < 0.05 * weight);
}

// The sample forms a shear band, as it must where the dilation angle is below the friction angle. So only its peak is
// Mohr and Coulomb's, and its volume is no longer that of a box around it.
TEST_CASE("a triaxial test has the strength and the dilation of its angles") {
    constexpr double cell_pressure = 1e5, width = 0.04;
    Scene scene = block_scene({}, {.shape = Box{{}, {width, 0.08, width}},
                                   .material = MohrCoulomb{1500, 2e7, 0.3, 30, 0, 10},
                                   .initial_stress = {.pressure = cell_pressure}});
    scene.add_collider({.name = "piston",
                        .shape = Plane{{0, 0.08, 0}, {0, -1, 0}},
                        .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {1, {0, -0.02, 0}}})}});
    scene.add_collider({.name = "corner", .shape = Box{{}, splat(1.0)}, .inside_out = true});
    scene.add_load({first_body, Shape{Box{{width, 0, 0}, {width, 1, 1}}}, cell_pressure});
    scene.add_load({first_body, Shape{Box{{0, 0, width}, {1, 1, width}}}, cell_pressure});
    Simulation simulation(scene);
    simulation.advance_to(0.06);
    const double before = simulation.totals(first_body).volume;
    simulation.advance_to(0.08);
    const double area = simulation.totals(first_body).volume / (0.08 - 0.02 * 0.08);
    CHECK(-simulation.reaction(first_collider).force.y / area == Approx(3 * cell_pressure).epsilon(0.04));
    simulation.advance_to(0.16);
    const double sine = std::sin(std::numbers::pi / 18),
                 shortening = std::log((0.08 - 0.02 * 0.06) / (0.08 - 0.02 * 0.16));
    CHECK(std::log(simulation.totals(first_body).volume / before) / shortening ==
          Approx(2 * sine / (1 - sine)).epsilon(0.06));
}

TEST_CASE("particles of Cam-Clay follow the normal compression line") {
    Scene scene =
        block_scene({}, {.material = CamClay{1800, 3e6, 0.2, 0.04, 1, 1.1, 1e5}, .initial_stress = {.pressure = 1e5}});
    scene.add_collider({.name = "box", .shape = Box{{}, splat(1.0)}, .inside_out = true});
    for (int axis = 0; axis < 3; ++axis) {
        Vec3 along;
        along[axis] = 1;
        scene.add_collider({.name = std::string(1, static_cast<char>('x' + axis)),
                            .shape = Plane{0.04 * along, -along},
                            .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.16, -0.001 * along}})}});
    }
    Simulation simulation(scene);
    REQUIRE(simulation.totals(first_body).volume == Approx(6.4e-5).epsilon(1e-4));
    simulation.advance_to(0.16);
    const Vec3 stress = -mean_normal_stress(simulation.snapshot().bodies[0]);
    const double ratio = simulation.totals(first_body).volume / 6.4e-5;
    CHECK(ratio == Approx(std::pow(0.975, 3)).epsilon(0.01));
    CHECK(ratio * (stress.x + stress.y + stress.z) / 3 == Approx(1e5 * std::pow(ratio, -2 / 0.2)).epsilon(0.04));
}

TEST_CASE("particles of Cam-Clay that are sheared at constant volume reach the critical state") {
    Scene scene = block_scene({.mpm = {0.005}}, {.material = CamClay{1800, 3e6, 0.2, 0.04, 1, 1.1, 1e5},
                                                 .initial_stress = {.pressure = 1e5}});
    const double sideways = 0.04 * (1 / std::sqrt(0.9) - 1), pressure = 1e5 * std::pow(0.5, 1 - 0.04 / 0.2);
    strain_evenly(scene, {sideways, -0.004, sideways}, 0.1);
    const Vec3 stress = -mean_normal_stress(settled(scene, 0.1).snapshot().bodies[0]);
    CHECK((stress.x + stress.y + stress.z) / 3 == Approx(pressure).epsilon(0.03));
    CHECK(stress.y - stress.x == Approx(1.1 * pressure).epsilon(0.03));
}

TEST_CASE("soil that is pulled far beyond its cut-off holds that tension, and does not swell") {
    Scene scene = block_scene({.mpm = {0.01, 500}}, {.material = MohrCoulomb{1800, 2e7, 0.3, 30, 1e4, 10, 3e3}});
    strain_evenly(scene, {0, 2e-4, 0}, 0.16);
    scene.add_probe({"side", first_body, {0.04, 0.02, 0.02}});
    Simulation simulation = settled(scene, 0.16);
    CHECK(simulation.reaction(SupportId{0}).force.y == Approx(3e3 * 0.04 * 0.04).epsilon(0.03));
    CHECK(std::abs(simulation.snapshot().probes[0].displacement.x) < 2e-5);
}

TEST_CASE("an initial stress or a parameter that a soil is unlikely to mean is reported") {
    const auto start = [](const Material& material, const InitialStress& stress) {
        return Simulation(block_scene({.gravity = Vec3{0, -g, 0}}, {.material = material, .initial_stress = stress}))
            .warnings();
    };
    const CamClay clay{1800, 3e6, 0.2, 0.04, 1, 1.1, 1e5};
    CHECK(start(dry_sand, {.k0 = 0.34}).empty()); // Rankine's active state is at a third.
    CHECK_THAT(start(dry_sand, {.k0 = 0.3}).at(0), Mentions("beyond its strength"));
    CHECK(start(clay, {.pressure = 1e5}).empty());
    CHECK_THAT(start(clay, {.pressure = 2e5}).at(0), Mentions("beyond its strength"));
    CHECK_THAT(start(clay, {}).at(0), Mentions("no initial_stress"));
    CHECK_THAT(start(MohrCoulomb{1500, 1e6, 0.3, 0.52}, {}).at(0), Mentions("radians, give 29.8"));
    CHECK_THROWS_WITH(start(MohrCoulomb{1500, 20, 0.3, 30}, {.pressure = 1e5}), Mentions("greater than its stiffness"));
    CHECK_THROWS_WITH(start(MuI{1500, 1e6, 0.3, 0.38, 0.64, 0.28, 1e-3, 2.5}, {}), Mentions("grain_density"));
}

TEST_CASE("a layer of mu(I) grains flows down a rough slope at Bagnold's speed") {
    constexpr MuI beads{1500, 3e5, 0.3, 0.38, 0.64, 0.28, 0.004, 2500};
    constexpr double depth = 0.03, length = 0.9, slope = 0.45;
    const double angle = std::atan(slope);
    Scene scene =
        block_scene({.gravity = g * Vec3{std::sin(angle), -std::cos(angle), 0}, .mpm = {0.005}},
                    {.shape = Box{{}, {length, depth, 0.005}}, .material = beads, .initial_stress = {.k0 = 1}});
    scene.add_collider({.name = "bed", .shape = Plane{}, .stick = true});
    scene.add_collider({.name = "back", .shape = Plane{{}, {0, 0, 1}}, .symmetry = true});
    scene.add_collider({.name = "front", .shape = Plane{{0, 0, 0.005}, {0, 0, -1}}, .symmetry = true});
    scene.add_probe({"top", first_body, {0.35, 0.95 * depth, 0.0025}});
    Simulation simulation(scene);
    simulation.advance_to(0.8);
    const double before = simulation.snapshot().probes[0].displacement.x;
    simulation.advance_to(0.9);
    const double inertial = 0.28 * (slope - 0.38) / (0.64 - slope);
    const double speed = 2.0 / 3 * inertial / 0.004 * std::sqrt(0.6 * g * std::cos(angle)) * std::pow(depth, 1.5);
    CHECK((simulation.snapshot().probes[0].displacement.x - before) / 0.1 == Approx(speed).epsilon(0.15));
}

TEST_CASE("damping gives a falling body its terminal speed") {
    Simulation simulation(block_scene({.gravity = {0, -g, 0}, .mpm = {0.01, 200}}));
    simulation.advance_to(0.06);
    CHECK(simulation.totals(first_body).momentum.y / simulation.totals(first_body).mass ==
          Approx(-g / 200).epsilon(1e-3));
}

TEST_CASE("tumbled water comes back to its level") {
    std::vector<Key<Vec3>> turns;
    for (int k = 0; k <= 8; ++k) {
        turns.push_back(
            {0.15 * k, g * Vec3{std::sin(k * std::numbers::pi / 2), -std::cos(k * std::numbers::pi / 2), 0}});
    }
    Scene scene = block_scene({.gravity = Keyed<Vec3>::from_keys(turns)},
                              {.shape = Box{{}, {0.1, 0.05, 0.04}}, .material = Fluid{1000, 1e5, 0.5}});
    scene.add_collider({.name = "tank", .shape = Box{{}, {0.1, 0.12, 0.04}}, .inside_out = true});
    Simulation simulation(scene);
    simulation.advance_to(2.5);
    const Totals pool = simulation.totals(first_body);
    CHECK(2 * pool.center.y == Approx(0.05).epsilon(0.02));
    CHECK(pool.volume == Approx(2 * pool.center.y * 0.1 * 0.04).epsilon(0.02));
}
