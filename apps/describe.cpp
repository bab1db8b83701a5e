// pliant info and pliant devices.
#include "commands.h"

#include <pliant/pliant.h>

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace cli {

int info(const std::filesystem::path& file, bool as_json) {
    const pl::Mesh mesh = pl::read_mesh(file);
    const auto list = [](const pl::Vec3& v) { return std::array{v.x, v.y, v.z}; };
    const pl::Bounds& bounds = mesh.bounds();
    if (as_json) {
        const nlohmann::ordered_json facts{{"kind", "surface"},
                                           {"vertices", mesh.vertices().size()},
                                           {"triangles", mesh.triangles().size()},
                                           {"order", 1},
                                           {"closed", mesh.closed()},
                                           {"volume", mesh.volume()},
                                           {"min", list(bounds.min)},
                                           {"max", list(bounds.max)},
                                           {"sets", nlohmann::ordered_json::array()}};
        fmt::print("{}\n", facts.dump(2));
        return done;
    }
    fmt::print("kind       surface\nvertices   {}\ntriangles  {}\n", mesh.vertices().size(), mesh.triangles().size());
    fmt::print("closed     {}\nvolume     {}{:.6g}\n", mesh.closed() ? "yes" : "no", mesh.closed() ? "" : "about ",
               mesh.volume());
    for (const auto& [name, corner] : {std::pair{"min", bounds.min}, {"max", bounds.max}, {"size", bounds.size()}}) {
        fmt::print("{:<10} {:.6g}\n", name, fmt::join(list(corner), " "));
    }
    return done;
}

int devices() {
    const pl::Machine machine = pl::survey_machine();
    fmt::print("cpu   {} cores, {:.1f} GB, {}\n", machine.cores, static_cast<double>(machine.memory) / 1e9,
               machine.instruction_sets.front());
    for (const pl::Gpu& gpu : machine.gpus) {
        fmt::print("cuda  GPU {}: {}, {:.1f} GB, compute capability {}.{}\n", gpu.index, gpu.name,
                   static_cast<double>(gpu.memory) / 1e9, gpu.capability / 10, gpu.capability % 10);
    }
    if (machine.gpus.empty()) {
        fmt::print("cuda  none: {}\n", machine.why_no_gpu);
    }
    return done;
}

} // namespace cli
