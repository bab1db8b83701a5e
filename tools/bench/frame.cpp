// Writing a frame of particles, beside plain writes of the file's bytes and of the bare numbers.
#include "bench.h"

#include <pliant/pliant.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <span>

namespace bench {
namespace {

double seconds_to_write(const std::filesystem::path& file, std::span<const std::span<const std::byte>> arrays) {
    const double seconds = seconds_for([&] {
        std::ofstream out(file, std::ios::binary);
        out.exceptions(std::ios::failbit | std::ios::badbit);
        for (const std::span<const std::byte> array : arrays) {
            out.write(reinterpret_cast<const char*>(array.data()), std::ssize(array));
        }
    });
    std::filesystem::remove(file);
    return seconds;
}

std::vector<std::byte> bytes_of(const std::filesystem::path& file) {
    std::vector<std::byte> bytes(std::filesystem::file_size(file));
    std::ifstream in(file, std::ios::binary);
    in.exceptions(std::ios::failbit | std::ios::badbit);
    in.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    return bytes;
}

} // namespace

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
    const std::filesystem::path folder = options.folder;
    // None waits for the disk, though the series also starts to flush its file.
    std::vector<double> ours, plain, bare;
    std::vector<std::byte> bytes;
    for (int round = 0; round < 5; ++round) {
        pl::VtkSeries series(folder);
        ours.push_back(seconds_for([&] { series.write(snapshot); }));
        series.flush();
        if (round == 0) {
            bytes = bytes_of(folder / "frames/0-body.0000.vtu");
        }
        plain.push_back(seconds_to_write(folder / "plain", std::array{std::span<const std::byte>(bytes)}));
        bare.push_back(seconds_to_write(folder / "plain", arrays));
    }
    const auto median = [](std::vector<double>& seconds) {
        std::ranges::sort(seconds);
        return seconds[seconds.size() / 2];
    };
    return fmt::format(R"("seconds": {:.4g}, "plain_seconds": {:.4g}, "bare_seconds": {:.4g}, )"
                       R"("snapshot_seconds": {:.4g}, "particles": {}, "bytes": {})",
                       median(ours), median(plain), median(bare), gathering, body.points.size(), bytes.size());
}

} // namespace bench
