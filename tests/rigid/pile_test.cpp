// Scenes with enough free rigid bodies for Gauss-Seidel to solve them.
#include "collision/colouring.h"
#include "rigid/linkages.h"

#include <random>
#include <set>

using namespace pl;

namespace {

constexpr double ball_radius = 0.025;

/// Loose layers of 3 by 3, about the y axis.
std::vector<Vec3> heap_of(int count) {
    std::mt19937 random(7);
    const auto jitter = [&] { return 0.004 * (static_cast<double>(random() % 1000) / 500 - 1); };
    std::vector<Vec3> centers;
    for (int n = 0; n < count; ++n) {
        const int layer = n / 9, row = n / 3 % 3;
        centers.push_back({0.07 * (n % 3 - 1) + jitter(), 0.04 + 0.07 * layer, 0.07 * (row - 1) + jitter()});
    }
    return centers;
}

Scene pile_in_a_bin(const std::vector<Vec3>& centers, bool with_cubes, bool stick = false) {
    Scene scene({.time = {.step = 0.004}, .gravity = downward, .contact = {.friction = 0.4, .stick = stick}});
    for (std::size_t n = 0; n < centers.size(); ++n) {
        const Shape small_cube{
            Box{splat(-0.018), splat(0.018)},
            {.rotate = {.axis = {1, 2, 3}, .degrees = 17.0 * static_cast<double>(n)}, .translate = centers[n]}};
        scene.add_rigid(hard("body" + std::to_string(n),
                             with_cubes && n % 2 == 0 ? small_cube : Shape{Sphere{centers[n], ball_radius}}));
    }
    scene.add_collider(
        {.name = "bin", .shape = Box{{-0.105, 0, -0.105}, {0.105, 1, 0.105}}, .friction = 0.4, .inside_out = true});
    return scene;
}

} // namespace

TEST_CASE("pairs of one colour share no frame, even at a frame with hundreds", "[rigid]") {
    std::mt19937 random(3);
    std::vector<collision::FramePair> pairs;
    for (Index n = 0; n < 900; ++n) {
        const auto other = static_cast<Index>(1 + random() % 20);
        pairs.push_back({n % 3 == 0 ? 0 : 21 + static_cast<Index>(random() % 5), n % 7 == 0 ? max_items : other});
    }
    const Lists colours = collision::colour_pairs(pairs, 26);
    CHECK(std::set(colours.items.begin(), colours.items.end()).size() == pairs.size());
    for (Index colour = 0; colour < colours.size(); ++colour) {
        std::set<Index> frames;
        for (Index k = colours.starts[colour]; k < colours.starts[colour + 1]; ++k) {
            for (const Index frame : pairs[colours.items[k]]) {
                REQUIRE((frame == max_items || frames.insert(frame).second));
            }
        }
    }
}

TEST_CASE("among many bodies, balls roll, and boxes slide or hold, by Coulomb's law", "[rigid][device]") {
    const Device device = EACH_DEVICE();
    const double friction = GENERATE(0.3, 0.4);
    const Vec3 gravity = tilted(20);
    Scene scene({.time = {.step = 0.01}, .gravity = gravity});
    std::vector<BodyId> bodies;
    for (int n = 0; n < 32; ++n) {
        const double z = 0.2 * n;
        bodies.push_back(
            scene.add_rigid(hard("body" + std::to_string(n), n % 2 == 0 ? Shape{Sphere{{0, 0.05, z}, 0.05}}
                                                                        : Shape{cube, {.translate = {0, 0, z}}})));
    }
    scene.add_collider(floor_with(friction));
    Simulation simulation = run_to(0.1, scene, device);
    const double ball = simulation.rigid_state(bodies[0]).velocity.x,
                 box = simulation.rigid_state(bodies[1]).velocity.x;
    simulation.advance_to(0.3);
    CHECK_WITHIN((simulation.rigid_state(bodies[0]).velocity.x - ball) / 0.2, 5.0 / 7 * gravity.x, 2e-3);
    const double sliding = max(gravity.x + friction * gravity.y, 0.0);
    CHECK(std::abs((simulation.rigid_state(bodies[1]).velocity.x - box) / 0.2 - sliding) < 1e-3 * gravity.x);
}

TEST_CASE("balls that fall into a bin never cross each other or its walls", "[rigid][device]") {
    const Device device = EACH_DEVICE();
    const std::vector<Vec3> centers = heap_of(36);
    Simulation simulation(pile_in_a_bin(centers, false), device);
    double nearest = HUGE_VAL;
    for (int step = 1; step <= 50; ++step) {
        simulation.advance_to(0.004 * step);
        std::vector<Vec3> now;
        for (Index n = 0; n < centers.size(); ++n) {
            const Vec3 at = simulation.rigid_state(BodyId{n}).center;
            REQUIRE(min(at.y, 0.105 - max(std::abs(at.x), std::abs(at.z))) > ball_radius);
            for (const Vec3& other : now) {
                nearest = min(nearest, length(at - other));
            }
            now.push_back(at);
        }
    }
    CHECK(nearest > 2 * ball_radius);
    CHECK(nearest < 2.01 * ball_radius);
}

TEST_CASE("a pile takes a few iterations a time step, and its bin gives it its momentum", "[rigid]") {
    Simulation simulation = run_to(0.2, pile_in_a_bin(heap_of(54), true));
    const auto momentum = [&] {
        double sum = 0;
        for (Index n = 0; n < 54; ++n) {
            sum += simulation.totals(BodyId{n}).momentum.y;
        }
        return sum;
    };
    const double before = momentum();
    simulation.advance_to(0.7);
    const double volume = 27 * (std::pow(0.036, 3) + 4 * std::numbers::pi / 3 * std::pow(ball_radius, 3));
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, 1000 * volume * g + (momentum() - before) / 0.5, 1e-4);
    CHECK(simulation.statistics().newton_iterations < 6 * simulation.statistics().steps);
}

TEST_CASE("bodies that stick as they land need no shorter time step, whichever method solves them", "[rigid]") {
    const Simulation simulation = run_to(0.4, pile_in_a_bin(heap_of(GENERATE(27, 54)), true, true));
    CHECK(simulation.statistics().steps < 115);
}

TEST_CASE("bodies that crash together in space keep their momentum, and lose energy", "[rigid]") {
    Scene scene({.time = {.step = 0.002}, .gravity = Vec3{}, .contact = {.friction = 0.4}});
    const std::vector<Vec3> centers = heap_of(45);
    for (std::size_t n = 0; n < centers.size(); ++n) {
        RigidDef def = hard("body" + std::to_string(n), Sphere{centers[n], ball_radius});
        def.velocity = -8.0 * centers[n] + cross(Vec3{0, 0, 5}, centers[n]);
        scene.add_rigid(def);
    }
    Simulation simulation(scene, Device::cpu(1));
    struct Sums {
        Vec3 linear, angular;
        double energy = 0;
    };
    const auto per_unit_mass = [&] {
        constexpr double gyration = 0.4 * ball_radius * ball_radius;
        Sums sums;
        for (Index n = 0; n < centers.size(); ++n) {
            const RigidState state = simulation.rigid_state(BodyId{n});
            sums.linear += state.velocity;
            sums.angular += cross(state.center, state.velocity) + gyration * state.angular_velocity;
            sums.energy +=
                dot(state.velocity, state.velocity) + gyration * dot(state.angular_velocity, state.angular_velocity);
        }
        return sums;
    };
    const Sums before = per_unit_mass();
    simulation.advance_to(0.2);
    const Sums after = per_unit_mass();
    CHECK(length(after.linear - before.linear) < 1e-4 * length(before.linear));
    CHECK(length(after.angular - before.angular) < 5e-3 * length(before.angular));
    CHECK(after.energy < 0.9 * before.energy);
}

TEST_CASE("a pile has the same bits on any number of threads, and after a restore", "[rigid]") {
    const Scene scene = pile_in_a_bin(heap_of(54), true);
    Simulation one = run_to(0.15, scene), several = run_to(0.15, scene, Device::cpu(3));
    one.restore(one.save());
    const SavedState same = several.save();
    one.advance_to(0.3);
    several.advance_to(0.2);
    several.restore(same);
    several.advance_to(0.3);
    for (Index n = 0; n < 54; ++n) {
        REQUIRE(one.rigid_state(BodyId{n}).center == several.rigid_state(BodyId{n}).center);
    }
}

TEST_CASE("a tall stack of slabs, which Gauss-Seidel is slow to settle, stands still", "[rigid]") {
    Scene scene({.time = {.step = 0.005}, .gravity = downward, .contact = {.friction = 0.5}});
    BodyId top{};
    for (int n = 0; n < 32; ++n) {
        top = scene.add_rigid(hard("slab" + std::to_string(n), Box{{0, 0.02 * n, 0}, {0.2, 0.02 * (n + 1), 0.2}}));
    }
    scene.add_collider(floor_with(0.5));
    Simulation simulation = run_to(0.2, scene);
    simulation.advance_to(0.3);
    CHECK(length(simulation.rigid_state(top).velocity) < 1e-4);
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, 1000 * 32 * 0.02 * 0.04 * g, 1e-3);
}
