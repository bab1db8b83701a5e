// A jaw closes on a soft ball until its force reaches a target: a controller in the loop.
#include <pliant/pliant.h>

#include <iostream>

int main() try {
    pl::Scene scene{{.fem = {pl::Integrator::statics}}};
    scene.add_solid({
        .name = "ball",
        .shape = pl::Sphere{.center = {0, 0, 0}, .radius = 0.02},
        .material = pl::NeoHookean{.density = 1000, .young = 1e5, .poisson = 0.4},
        .order = 1,
        .element_size = 0.008,
    });
    scene.add_collider({.name = "palm", .shape = pl::Plane{{-0.02, 0, 0}, {1, 0, 0}}, .friction = 0.8});
    const pl::ColliderId jaw =
        scene.add_collider({.name = "jaw", .shape = pl::Plane{{0.02, 0, 0}, {-1, 0, 0}}, .friction = 0.8});

    pl::Simulation simulation{scene};
    const double target = 3, gain = 5e-4, tick = 0.01;
    double travel = 0, force = 0;
    while (std::abs(force - target) > 0.01 * target && simulation.time() < 1) {
        travel += gain * (target - force);
        simulation.steer(jaw, {.translate = {-travel, 0, 0}}, simulation.time() + tick);
        simulation.advance_to(simulation.time() + tick);
        force = -simulation.reaction(jaw).force.x;
    }

    std::cout << "The jaw grips with " << force << " N after " << 1e3 * travel << " mm.\n";
    return simulation.time() < 1 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
