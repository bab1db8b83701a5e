#include "mpm/plain_mpm.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <Eigen/Dense>

using namespace pl;

namespace {

Eigen::Vector3d eigen(const Vec3& v) {
    return {v.x, v.y, v.z};
}

std::vector<PlainParticle> plain_copy(const Scene& scene, const Snapshot& start) {
    std::vector<PlainParticle> particles;
    for (std::size_t b = 0; b < start.bodies.size(); ++b) {
        const ParticlesDef& def = scene.particle_bodies()[b];
        const auto& [density, young, poisson] = std::get<NeoHookean>(def.material);
        const Vec3& w = def.angular_velocity;
        Eigen::Matrix3d spin;
        spin << 0, -w.z, w.y, w.z, 0, -w.x, -w.y, w.x, 0;
        for (const Vec3& point : start.bodies[b].points) {
            particles.push_back(
                {eigen(point), eigen(def.velocity) + spin * eigen(point - start.bodies[b].totals.center), spin,
                 Eigen::Matrix3d::Identity(),
                 start.bodies[b].totals.volume / static_cast<double>(start.bodies[b].points.size()), density,
                 young / (2 + 2 * poisson), young * poisson / ((1 + poisson) * (1 - 2 * poisson))});
        }
    }
    return particles;
}

/// Scalar code, unless the build is for one instruction set alone.
Device narrowest_kernel() {
    return {.threads = 1, .instruction_set = survey_machine().instruction_sets.back()};
}

/// Each instruction set that this processor runs, or the GPU.
std::vector<Device> every_kernel() {
    std::vector<Device> devices;
    for (const Device& device : test_devices()) {
        if (device.backend == Backend::cuda) {
            devices.push_back(device);
        } else if (device.threads > 1) {
            for (const std::string& set : survey_machine().instruction_sets) {
                devices.push_back({.threads = device.threads, .instruction_set = set});
            }
        }
    }
    return devices;
}

/// A mesh and a spinning box that hit each other, a ball and the corner of a container.
Scene busy_scene(const Vec3& shift = {}) {
    const Transform moved{.translate = shift};
    Scene scene = block_scene({.gravity = {0, -g, 0}}, {.shape = {sphere_soup({{0, 0.031, 0}, 0.025}, 8).mesh(), moved},
                                                        .velocity = {-0.8, -1, 1}});
    scene.add_particles({"box",
                         {Box{{0.031, 0.021, -0.011}, {0.061, 0.051, 0.019}}, moved},
                         NeoHookean{2500, 3e5, 0.4},
                         {-2, 0, 0},
                         {3, 0, 9},
                         5});
    scene.add_collider(
        {.name = "tank", .shape = {Box{{-0.033, 0, -1}, {1, 1, 1}}, moved}, .friction = 0.4, .inside_out = true});
    scene.add_collider(
        {.name = "ball", .shape = {sphere_soup({{0, 0.03, 0.058}, 0.03}, 8).mesh(), moved}, .friction = 0.1});
    scene.add_probe({"top", first_body, shift + Vec3{0, 0.054, 0}});
    return scene;
}

Snapshot after(double time, const Scene& scene, const Device& device) {
    Simulation simulation(scene, device);
    simulation.advance_to(time);
    return simulation.snapshot();
}

double largest_gap(const Snapshot& a, const Snapshot& b, const Vec3& shift = {}) {
    double gap = 0;
    for (std::size_t body = 0; body < a.bodies.size(); ++body) {
        REQUIRE(a.bodies[body].points.size() == b.bodies[body].points.size());
        for (std::size_t i = 0; i < a.bodies[body].points.size(); ++i) {
            gap = max(gap, distance(a.bodies[body].points[i] + shift, b.bodies[body].points[i]));
        }
    }
    return gap;
}

} // namespace

TEST_CASE("every kernel matches a plain MLS-MPM, through collisions and sorts", "[device]") {
    constexpr double step = 1e-4;
    constexpr int steps = 120;
    Scene scene =
        block_scene({.time = {.step = step}, .gravity = {1, -g, 2}, .contact = {.stick = true}},
                    {.shape = Sphere{{0, 0.01, 0}, 0.02}, .velocity = {3, -1, 0}, .angular_velocity = {5, 20, -10}});
    scene.add_particles(
        {"other", Box{{0.025, 0, -0.01}, {0.05, 0.03, 0.02}}, NeoHookean{3000, 2e5, 0.1}, {1, -0.5, 0}, {}, 5});
    std::vector<PlainParticle> plain = plain_copy(scene, Simulation(scene, Device::cpu(1)).snapshot());
    const double shear_wave_speed =
        sqrt(max(plain.front().mu / plain.front().density, plain.back().mu / plain.back().density));
    const double flip_time = 40 * 0.01 / shear_wave_speed;
    for (int n = 0; n < steps; ++n) {
        plain_step(plain, 0.01, step, 1 - step / flip_time, {1, -g, 2});
    }

    for (const Device& device : every_kernel()) {
        CAPTURE(device.instruction_set);
        Simulation simulation(scene, device);
        simulation.advance_to(steps * step / 3);
        simulation.advance_to(steps * step);
        REQUIRE(simulation.statistics().steps == steps);
        CHECK(simulation.statistics().sorts > 2);
        double position_error = 0, velocity_error = 0, stress_error = 0, largest_stress = 0;
        auto expected = plain.begin();
        for (const BodySnapshot& body : simulation.snapshot().bodies) {
            const std::vector<float>& velocity = array_of(body, "velocity");
            const std::vector<float>& stress = array_of(body, "stress");
            for (std::size_t i = 0; i < body.points.size(); ++i, ++expected) {
                const Eigen::Matrix3d s = expected->kirchhoff() / expected->f.determinant();
                const Eigen::Vector<double, 6> listed{s(0, 0), s(1, 1), s(2, 2), s(0, 1), s(1, 2), s(0, 2)};
                position_error = max(position_error, (eigen(body.points[i]) - expected->x).norm());
                velocity_error =
                    max(velocity_error, (Eigen::Vector3f(&velocity[3 * i]).cast<double>() - expected->v).norm());
                stress_error =
                    max(stress_error, (Eigen::Vector<float, 6>(&stress[6 * i]).cast<double>() - listed).norm());
                largest_stress = max(largest_stress, listed.norm());
            }
        }
        CHECK(position_error < 1e-7);
        CHECK(velocity_error < 3e-5);
        CHECK(largest_stress > 1e4);
        CHECK(stress_error < 1e-4 * largest_stress);
    }
}

TEST_CASE("a whole scene agrees with the scalar kernel on every back end", "[device]") {
    const Snapshot expected = after(0.03, busy_scene(), narrowest_kernel());
    for (const Device& device : every_kernel()) {
        CAPTURE(device.instruction_set);
        const Snapshot found = after(0.03, busy_scene(), device);
        CHECK(largest_gap(expected, found) < 1e-6); // A ten-thousandth of a cell.
        CHECK(distance(found.probes[0].displacement, expected.probes[0].displacement) < 1e-6);
        for (std::size_t c = 0; c < 2; ++c) {
            const Reaction& reaction = expected.colliders[c].reaction;
            REQUIRE(length(reaction.force) > 0.1);
            CHECK(distance(found.colliders[c].reaction.force, reaction.force) < 1e-3 * length(reaction.force));
            CHECK(distance(found.colliders[c].reaction.torque, reaction.torque) < 1e-3 * length(reaction.torque));
        }
    }
}

TEST_CASE("a spinning cube, whose corners reach both ends of its tile, agrees with the scalar kernel", "[device]") {
    const Scene scene = block_scene({.time = {.step = 1e-4}},
                                    {.shape = Box{splat(0.015), splat(0.055)}, .angular_velocity = {0, 0, 60}});
    const double eighth_of_a_turn = 0.013;
    const Snapshot expected = after(eighth_of_a_turn, scene, narrowest_kernel());
    for (const Device& device : every_kernel()) {
        Simulation simulation(scene, device);
        const std::int64_t sorts = simulation.statistics().sorts;
        simulation.advance_to(eighth_of_a_turn);
        CHECK(simulation.statistics().sorts == sorts);
        CHECK(largest_gap(expected, simulation.snapshot()) < 1e-7);
    }
}

TEST_CASE("a thrown liquid flies straight, and is sorted less often than a solid", "[device]") {
    const Vec3 velocity{5, -3, 0};
    const auto sorts_of = [&](const Material& material) {
        Simulation simulation(block_scene({.time = {.step = 1e-4}}, {.material = material, .velocity = velocity}),
                              test_devices().back());
        const Snapshot start = simulation.snapshot();
        simulation.advance_to(0.02);
        CHECK(largest_gap(start, simulation.snapshot(), 0.02 * velocity) < 1e-6);
        return simulation.statistics().sorts;
    };
    CHECK(sorts_of(water) + 3 <= sorts_of(jelly));
}

TEST_CASE("many waves of bins give the same bits as one") {
    Scene scene =
        block_scene({}, {.shape = Box{{}, {1.6, 0.08, 0.08}}, .velocity = {9, 0, 0}, .angular_velocity = {9, 0, 0}});
    scene.add_particles({.name = "later", .shape = Box{{1.6, 0, 0}, {2.8, 0.08, 0.08}}, .material = jelly});
    const Snapshot one_wave = after(0.003, scene, Device::cpu(8));
    CHECK(largest_gap(after(0.003, scene, Device::cpu(1)), one_wave) == 0);
    CHECK(largest_gap(after(0.003, scene, Device::cpu(2)), one_wave) == 0);
}

TEST_CASE("flowing materials, tools and emitters agree with the scalar kernel, and are deterministic",
          "[device][shared]") {
    Scene scene = block_scene({.gravity = {0, -g, 0}, .contact = {0.3}},
                              {.shape = Box{{}, {0.03, 0.02, 0.02}}, .material = sand});
    scene.add_particles({"metal", Sphere{{0.045, 0.012, 0.01}, 0.012}, VonMises{2000, 2e5, 0.3, 1e3, 1e3}, {-1, 0, 0}});
    scene.add_particles({"snow", Sphere{{0.1, 0.013, 0}, 0.012}, Snow{400, 2e4, 0.2, 0.025, 0.0075, 10}, {0, -1, 0}});
    scene.add_emitter({"tap", water, {0.15, 0.01, 0}, 0.01, {0, -1, 0}});
    scene.add_sink({"drain", Plane{{0.161, 0, 0}, {-1, 0, 0}}});
    scene.add_collider({.name = "floor",
                        .shape = Plane{},
                        .friction = 0.4,
                        .motion = {.rotate = {{1, 0, 0}, Keyed<double>::from_keys({{0, 0}, {1, 300}})}}});
    const Snapshot expected = after(0.025, scene, narrowest_kernel());
    REQUIRE(expected.sinks[0].mass > 0);
    for (Device device : every_kernel()) {
        CAPTURE(device.instruction_set);
        const Snapshot found = after(0.025, scene, device);
        CHECK(largest_gap(expected, found) < 1e-5);
        ++device.threads;
        CHECK(largest_gap(after(0.025, scene, device), found) == 0);
    }
}

TEST_CASE("a run is deterministic, whatever the thread count", "[device][shared]") {
    const Device device = EACH_DEVICE();
    Device other = device;
    other.threads = device.threads + 2;
    const Snapshot a = after(0.02, busy_scene(), device), b = after(0.02, busy_scene(), other);
    CHECK(largest_gap(a, b) == 0);
    CHECK(a.bodies[0].totals.strain_energy == b.bodies[0].totals.strain_energy);
    CHECK(a.colliders[0].reaction.torque == b.colliders[0].reaction.torque);
}

TEST_CASE("ten million cells from the origin, the motion is the same", "[device]") {
    const Device device = EACH_DEVICE();
    const Vec3 shift{1e5, -1e5, 4e4};
    CHECK(largest_gap(after(0.02, busy_scene(), device), after(0.02, busy_scene(shift), device), shift) < 1e-6);
}
