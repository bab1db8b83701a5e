// Two simulations at once, each confined to the one thread that the program gives it.
#include <pliant/pliant.h>

#include <future>
#include <iostream>

namespace {

/// A solid falls on sand.
pl::Vec3 simulate(const pl::Scene& scene, const char* folder) {
    pl::Simulation simulation{scene, pl::Device::cpu(1)};
    simulation.advance_to(0.02);
    pl::VtkSeries{folder}.write(simulation.snapshot());
    return simulation.totals(scene.body("block")).momentum;
}

} // namespace

int main() try {
    pl::Scene scene{{.gravity = {0, -9.81, 0}, .mpm = {.cell = 0.01}}};
    scene.add_particles(
        {.name = "sand",
         .shape = pl::Box{{0, 0, 0}, {0.06, 0.03, 0.06}},
         .material = pl::DruckerPrager{.density = 1500, .young = 2e5, .poisson = 0.3, .friction_angle = 30}});
    scene.add_solid({.name = "block",
                     .shape = pl::Box{{0.02, 0.031, 0.02}, {0.04, 0.05, 0.04}},
                     .material = pl::NeoHookean{.density = 1000, .young = 1e5, .poisson = 0.3},
                     .element_size = 0.01});
    scene.add_collider({.name = "floor", .shape = pl::Plane{}, .friction = 0.5});

    std::future<pl::Vec3> other = std::async(std::launch::async, simulate, std::cref(scene), "results/other");
    const pl::Vec3 own = simulate(scene, "results/one");
    const bool same = own == other.get();

    std::cout << (same ? "Both gave identical results.\n" : "They differ.\n");
    return same ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
