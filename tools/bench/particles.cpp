// Whole steps of particles, sorting included, and their seeding.
#include "bench.h"

#include <pliant/pliant.h>

#include <fmt/core.h>

#include <numbers>

namespace bench {
namespace {

constexpr double cell = 0.01, step = 2e-4, floor_height = 0.04;

pl::Material material_named(const std::string& name) {
    if (name == "sand") {
        return pl::DruckerPrager{.density = 1500, .young = 1.5e5, .poisson = 0.3, .friction_angle = 31};
    }
    if (name == "water") {
        return pl::Fluid{.density = 1000, .bulk = 1e5, .viscosity = 1e-3};
    }
    return pl::NeoHookean{.density = 1000, .young = 1e5, .poisson = 0.3};
}

pl::Scene thrown(const pl::Shape& shape, const Options& options) {
    pl::Scene scene{{.time = {.step = step}, .gravity = {0, -9.81, 0}, .mpm = {.cell = cell}}};
    scene.add_particles({.name = "body",
                         .shape = shape,
                         .material = material_named(options.material),
                         .velocity = options.flowing ? pl::Vec3{2, -2, 0} : pl::Vec3{0, -1, 0}});
    scene.add_collider({.name = "floor", .shape = pl::Plane{.point = {0, floor_height, 0}}});
    return scene;
}

/// A ring with ripples, which lies just over the floor. It holds 10 million particles.
pl::Mesh rippled_ring() {
    constexpr std::uint32_t along = 1000, around = 500;
    constexpr double turn = 2 * std::numbers::pi, ring = 0.71, tube = 0.3;
    std::vector<pl::Vec3> vertices;
    std::vector<pl::Triangle> triangles;
    const auto vertex = [](std::uint32_t i, std::uint32_t j) { return i % along * around + j % around; };
    for (std::uint32_t i = 0; i < along; ++i) {
        for (std::uint32_t j = 0; j < around; ++j) {
            const double u = turn * i / along, v = turn * j / around;
            const double radius = tube * (1 + 0.1 * std::sin(20 * u) * std::sin(8 * v));
            const double out = ring + radius * std::cos(v);
            vertices.push_back(
                {out * std::cos(u), floor_height + 1.1 * tube + radius * std::sin(v), out * std::sin(u)});
            triangles.push_back({vertex(i, j), vertex(i, j + 1), vertex(i + 1, j)});
            triangles.push_back({vertex(i + 1, j), vertex(i, j + 1), vertex(i + 1, j + 1)});
        }
    }
    return {vertices, triangles};
}

} // namespace

std::string cube(const Options& options) {
    const pl::Vec3 corner{0.1, floor_height, 0.1};
    const pl::Scene scene = thrown(pl::Box{corner, corner + pl::splat(options.edge * cell)}, options);
    pl::Simulation simulation(scene, options.device);
    const int warm_up_steps = options.flowing ? 40 : 2;
    simulation.advance_to(warm_up_steps * step);
    const pl::Statistics before = simulation.statistics();
    const double seconds = seconds_for([&] { simulation.advance_to((warm_up_steps + options.steps) * step); });
    const pl::Statistics after = simulation.statistics();

    const double rate = static_cast<double>(after.particles) * options.steps / seconds;
    const pl::Totals totals = simulation.totals(scene.body("body"));
    std::string record = fmt::format(R"("seconds": {:.4g}, "particles": {}, "steps": {}, "sorts": {}, )"
                                     R"("million_particle_steps_per_second": {:.2f}, "mean_velocity": {:.4f})",
                                     seconds, after.particles, after.steps - before.steps, after.sorts - before.sorts,
                                     rate / 1e6, totals.momentum.y / totals.mass);
    if (options.device.backend == pl::Backend::cuda && options.material == "rubber") {
        constexpr double bytes_each =
            84 + 60; // A step reads a particle's strain, velocity and place, and writes what changes.
        record += fmt::format(R"(, "share_of_bandwidth": {:.3f})", rate * bytes_each / copy_bandwidth(options.device));
    }
    return record;
}

/// From bare triangles to the first step: welding, the tree, the inside tests and the first sort.
std::string seeding(const Options& options) {
    std::unique_ptr<pl::Simulation> seeded;
    std::size_t triangles = 0;
    const double seconds = seconds_for([&] {
        const pl::Mesh mesh = rippled_ring();
        triangles = mesh.triangles().size();
        seeded = std::make_unique<pl::Simulation>(thrown(mesh, options), options.device);
    });
    const double stepping = seconds_for([&] { seeded->advance_to(50 * step); });
    return fmt::format(R"("seconds": {:.4g}, "triangles": {}, "particles": {}, "seconds_for_50_steps": {:.4g})",
                       seconds, triangles, seeded->statistics().particles, stepping);
}

} // namespace bench
