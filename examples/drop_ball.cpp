// Drops a ball, writes it to the folder given, and checks the floor's force against the ball's momentum.
#include <pliant/pliant.h>

#include <iostream>

int main(int argc, char** argv) try {
    const std::filesystem::path folder = argc > 1 ? argv[1] : "results/ball";

    pl::Scene scene{{.gravity = {0, -9.81, 0}, .mpm = {.cell = 0.01}}};
    const pl::BodyId ball = scene.add_particles({
        .name = "ball",
        .shape = pl::Sphere{.center = {0, 0.1, 0}, .radius = 0.05},
        .material = pl::NeoHookean{.density = 1000, .young = 5e4, .poisson = 0.4},
    });
    const pl::ColliderId floor = scene.add_collider({.name = "floor", .shape = pl::Plane{}, .friction = 0.5});

    pl::Simulation simulation{scene, pl::Device::best()};
    simulation.advance_to(0.15);
    pl::VtkSeries{folder}.write(simulation.snapshot());
    const pl::Vec3 force = simulation.reaction(floor).force;
    const pl::Totals totals = simulation.totals(ball);

    const double expected = 9.81 * totals.mass + totals.momentum.y / simulation.time();
    std::cout << "The floor pushed with " << force.y << " N on average; momentum says " << expected << " N.\n";
    return std::abs(force.y / expected - 1) < 1e-3 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
