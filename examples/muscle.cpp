// A custom material: rubber with fibres whose tension rises in time. It is fixed at both ends, and pulls on them.
#include <pliant/pliant.h>

#include <iostream>

int main() try {
    const double mu = 2e4, lambda = 2e5;
    const pl::Formula tension = "tension";
    const pl::Hyperelastic muscle{
        .density = 1060,
        .energy =
            [=](const auto& s) {
                return mu / 2 * (s.I1 - 3) - mu * log(s.J) + lambda / 2 * pow(log(s.J), 2) + tension * s.E[0][0];
            },
        .coefficients = {{"tension", pl::Keyed<double>::from_keys({{0, 0}, {1, 3e4}})}},
        .fibre = {0, 0, 1},
    };

    pl::Scene scene{{.fem = {pl::Integrator::statics}}};
    const pl::BodyId strip = scene.add_solid(
        {.name = "strip", .shape = pl::Box{{0, 0, 0}, {0.01, 0.01, 0.05}}, .material = muscle, .element_size = 0.01});
    const pl::SupportId origin = scene.add_support({.name = "origin", .body = strip, .where = pl::Set{"z_min"}});
    scene.add_support({.name = "insertion", .body = strip, .where = pl::Set{"z_max"}});

    pl::Simulation simulation{scene};
    simulation.advance_to(0.5);
    const double pull = -simulation.reaction(origin).force.z;

    std::cout << "At half of its tension it pulls with " << pull << " N; 15 kPa on a square centimetre is 1.5 N.\n";
    return std::abs(pull / 1.5 - 1) < 1e-6 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
