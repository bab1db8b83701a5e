// A custom attribute, and a kernel over it: a ball warms where it touches the floor. Colour it by "heat". With nvcc
// this runs on either back end. It is also plain C++, for the CPU alone.
#include <pliant/exec/reduce.cuh>
#include <pliant/pliant.h>

#include <iostream>

namespace {

/// Returns the heat of the hottest particle.
float warm(pl::Simulation& simulation, pl::BodyId ball) {
    const pl::PointView points = simulation.points(ball);
    const pl::AttributeView<float> heat = simulation.attribute<float>(ball, "heat");
    pl::for_each(simulation.executor(), points.size(), [=] PL_KERNEL(pl::Index i) {
        heat.store(i, heat.load(i) + (points.position(i).y < 0.01 ? 1.0F : 0.0F));
    });

    pl::Scratch scratch(simulation.executor());
    return pl::reduce(
        scratch, points.size(), 0.0F, [=] PL_KERNEL(pl::Index i) { return heat.load(i); }, pl::Greatest{});
}

} // namespace

int main() try {
    pl::Scene scene{{.gravity = {0, -9.81, 0}, .mpm = {.cell = 0.01}, .attributes = {{"heat"}}}};
    const pl::BodyId ball = scene.add_particles({
        .name = "ball",
        .shape = pl::Sphere{.center = {0, 0.05, 0}, .radius = 0.05},
        .material = pl::NeoHookean{.density = 1000, .young = 5e4, .poisson = 0.4},
    });
    scene.add_collider({.name = "floor", .shape = pl::Plane{}});

#ifdef __CUDACC__
    pl::Simulation simulation{scene, pl::Device::best()};
#else
    pl::Simulation simulation{scene, pl::Device::cpu()};
#endif
    pl::VtkSeries series{"results/hot_floor"};
    float hottest = 0;
    for (int frame = 1; frame <= 5; ++frame) {
        simulation.advance_to(0.01 * frame);
        hottest = warm(simulation, ball);
        series.write(simulation.snapshot());
    }

    std::cout << "The hottest particle was at the floor in " << hottest << " of 5 frames.\n";
    return hottest == 5 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
