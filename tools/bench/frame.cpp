// Writing a frame of particles, beside a plain write of the same numbers.
#include "bench.h"

#include <pliant/pliant.h>

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <span>

namespace bench {

std::string frame(const Options& options) {
    constexpr double cell = 0.01;
    pl::Scene scene{{.time = {.step = 2e-4}, .gravity = {0, -9.81, 0}, .mpm = {.cell = cell}}};
    scene.add_particles({.name = "body",
                         .shape = pl::Box{{}, pl::splat(options.edge * cell)},
                         .material = pl::NeoHookean{.density = 1000, .young = 1e5, .poisson = 0.3}});
    pl::Simulation simulation(scene, options.device);
    simulation.advance_to(4e-4);
    pl::Snapshot snapshot;
    const double gathering = seconds_for([&] { snapshot = simulation.snapshot(); });

    const pl::BodySnapshot& body = snapshot.bodies[0];
    std::vector arrays{std::as_bytes(std::span(body.points))};
    for (const pl::DataArray& array : body.point_arrays) {
        arrays.push_back(std::visit([](const auto& values) { return std::as_bytes(std::span(values)); }, array.values));
    }
    const std::filesystem::path folder = options.folder, plain_file = folder / "plain";
    // Neither waits for the disk. Each has the machine to itself, and new pages of the system's cache.
    std::vector<double> plain, ours;
    std::uintmax_t bytes = 0;
    for (int round = 0; round < 5; ++round) {
        pl::VtkSeries series(folder);
        plain.push_back(seconds_for([&] {
            std::ofstream out(plain_file, std::ios::binary);
            out.exceptions(std::ios::failbit | std::ios::badbit);
            for (const std::span<const std::byte> array : arrays) {
                out.write(reinterpret_cast<const char*>(array.data()), std::ssize(array));
            }
        }));
        bytes = std::filesystem::file_size(plain_file);
        std::filesystem::remove(plain_file);
        ours.push_back(seconds_for([&] { series.write(snapshot); }));
        series.flush();
    }
    std::ranges::sort(plain);
    std::ranges::sort(ours);
    return fmt::format(R"("seconds": {:.4g}, "plain_seconds": {:.4g}, "snapshot_seconds": {:.4g}, )"
                       R"("particles": {}, "bytes": {})",
                       ours[2], plain[2], gathering, body.points.size(), bytes);
}

} // namespace bench
