// A Monte Carlo study of a bar whose stiffness is uncertain. Its simulations run in parallel, one on each thread.
#include <pliant/pliant.h>

#include <iostream>

namespace {

pl::Scene bar_scene(double young) {
    pl::Scene scene{{.fem = {pl::Integrator::statics}}};
    const pl::BodyId bar = scene.add_solid({.name = "bar",
                                            .shape = pl::Box{{0, 0, 0}, {1, 0.1, 0.1}},
                                            .material = pl::Linear{.density = 1000, .young = young, .poisson = 0},
                                            .element_size = 0.1});
    scene.add_support({.name = "wall", .body = bar, .where = pl::Set{"x_min"}});
    scene.add_support({.name = "grip", .body = bar, .where = pl::Set{"x_max"}, .motion = {.translate = {1e-3, 0, 0}}});
    return scene;
}

} // namespace

int main() try {
    const pl::Study study{
        .inputs = {{"young", pl::Uniform{3e6, 4e6}}},
        .outputs = {{"pull", "grip.force.x", pl::Take::last}},
        .make_scene = [](const pl::Sample& sample) { return bar_scene(sample.values[0]); },
    };
    const pl::StudyResult result = pl::run_study(study, {.folder = "results/bar"});
    const pl::Estimate mean = result.outputs[0].mean;

    std::cout << "It pulls with " << mean.value << " N on average; Hooke's law says 35 N.\n";
    return std::abs(mean.value / 35 - 1) < 1e-3 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
