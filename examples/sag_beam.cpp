// Lets a beam sag, and checks its clamp's force against its weight.
#include <pliant/pliant.h>

#include <iostream>

int main() try {
    pl::Scene scene{{.gravity = {0, -9.81, 0}, .fem = {pl::Integrator::statics}}};
    const pl::BodyId beam = scene.add_solid({
        .name = "beam",
        .shape = pl::Box{.min = {0, 0, 0}, .max = {1, 0.1, 0.1}},
        .material = pl::NeoHookean{.density = 1000, .young = 3.5e6, .poisson = 0.45},
        .element_size = 0.05,
    });
    const pl::SupportId wall = scene.add_support({.name = "wall", .body = beam, .where = pl::Set{"x_min"}});

    pl::Simulation simulation{scene};
    simulation.advance_to(1);
    const pl::Vec3 force = simulation.reaction(wall).force;

    std::cout << "The wall holds " << force.y << " N of a weight of 98.1 N.\n";
    return std::abs(force.y / 98.1 - 1) < 1e-6 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
