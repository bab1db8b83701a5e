// Small impacts at random, over seven decades of stiffness, four of time step and three of size.
#include "collision/blocks.h"

using namespace pl;

namespace {

constexpr int sweep_steps = 16;

struct RandomImpact {
    Scene scene;
    double step, gravity;
};

/// A cube, a tilted cube or a ball falls on a plane, a box, a sphere, a pad on a floor, or a free pad.
RandomImpact random_impact(int seed) {
    Random random;
    random.engine.seed(seed);
    const auto decades = [&](double low, double high) { return std::pow(10, random.uniform(low, high)); };
    const int target = seed % 5, form = seed % 3, order = 1 + seed % 2;
    const double young = decades(4, 11), size = decades(-3, 0),
                 friction = 0.4 * static_cast<double>(random.engine() % 3);
    const double speed = min(0.2 * std::sqrt(young / 1000), decades(-0.5, 0.7));
    const double gravity = target == 4 ? 0 : min(g, min(2e-5 * young, 3 * speed * speed) / size);
    const double step = 0.1 * size / speed * decades(seed % 7 < 3 ? -4 : -1.5, 0);
    Scene scene({.time = {.step = step}, .gravity = Vec3{0, -gravity, 0}, .contact = {.friction = friction}});

    const double tilt = form == 1 ? random.uniform(0, 0.7) : 0, half = size / 2;
    const Vec3 place{random.uniform(-0.1, 0.1) * size,
                     half * (std::cos(tilt) + std::sin(tilt)) + random.uniform(0, 3) * speed * step,
                     random.uniform(-0.1, 0.1) * size};
    const double heading = random.uniform(0, 3);
    Shape shape{Box{splat(-half), splat(half)}, {.translate = place}};
    if (form == 2) {
        shape.form = Sphere{{}, half};
    } else if (form == 1) { // About any level axis, no corner gets lower than by this.
        shape.transform.rotate = {{std::cos(heading), 0, std::sin(heading)}, tilt * 180 / std::numbers::pi};
        shape.transform.translate.y += half * std::sin(tilt) * (abs(std::cos(heading)) + std::sin(heading) - 1);
    }
    scene.add_solid({.name = "falling",
                     .shape = shape,
                     .material = NeoHookean{1000, young, random.uniform(0.2, 0.45)},
                     .velocity = {random.uniform(-0.5, 0.5) * speed, -speed, 0},
                     .order = order,
                     .element_size = size / (4 - order)});
    if (target >= 3) {
        scene.add_solid({.name = "pad",
                         .shape = Box{{-size, -half, -size}, {size, 0, size}},
                         .material = NeoHookean{1000, max(young * decades(-1, 1), 1e4), 0.3},
                         .order = order,
                         .element_size = order == 2 ? size : 0.7 * size});
    }
    const Shape colliders[]{Plane{}, Box{{-3 * size, -size, -3 * size}, {3 * size, 0, 3 * size}},
                            Sphere{{0, -2 * size, 0}, 2 * size}, Plane{{0, -half, 0}}};
    if (target < 4) {
        scene.add_collider({.name = "floor", .shape = colliders[target], .friction = friction});
    }
    return {scene, step, gravity};
}

void check_impact(int seed) {
    CAPTURE(seed);
    const auto [scene, step, gravity] = random_impact(seed);
    Simulation simulation(scene, Device::cpu(1));
    const auto energy = [&, gravity = gravity] {
        double sum = 0;
        for (std::size_t b = 0; b < scene.bodies().size(); ++b) {
            const Totals totals = simulation.totals({b});
            sum += totals.kinetic_energy + totals.strain_energy + totals.mass * gravity * totals.center.y;
        }
        return sum;
    };
    const double first = energy(), kinetic = simulation.totals(first_body).kinetic_energy;
    double gain = 0;
    for (int n = 1; n <= sweep_steps; ++n) {
        simulation.advance_to(n * step);
        gain = max(gain, (energy() - first) / kinetic);
    }
    CHECK(gain < 0.005);
    CHECK(crossings(simulation.snapshot()) == 0);
}

} // namespace

TEST_CASE("impacts of every stiffness, time step and size are solved, and gain no energy", "[contact]") {
    check_impact(GENERATE(range(0, 30)));
}

TEST_CASE("so are 200 of them", "[.sweep]") {
    check_impact(GENERATE(range(0, 200)));
}
