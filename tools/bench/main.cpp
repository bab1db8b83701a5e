// Times one kind of work through the library, and prints one line of JSON.
#include "bench.h"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <map>

int main(int argc, char** argv) try {
    const std::map<std::string, std::string (*)(const bench::Options&)> kinds{{"cube", bench::cube},
                                                                              {"seeding", bench::seeding},
                                                                              {"frame", bench::frame},
                                                                              {"cinv", bench::cinv},
                                                                              {"compaction", bench::compaction}};
    CLI::App app("Times pliant's kernels. tools/benchmark.py runs it beside other programs.");
    bench::Options options;
    std::string work = "cube", backend = "cpu";
    app.add_option("work", work, "A cube thrown at a floor, by default")->check(CLI::IsMember(kinds));
    app.add_option("--edge", options.edge, "Cells on the cube's edge: 50 gives 1M particles, 108 gives 10M")
        ->check(CLI::PositiveNumber);
    app.add_option("--steps", options.steps, "Steps of the cube to time")->check(CLI::PositiveNumber);
    app.add_option("--material", options.material, "Of the cube")->check(CLI::IsMember({"rubber", "sand", "water"}));
    app.add_flag("--flowing", options.flowing, "Throw it hard and aslant, and time it as it spreads");
    app.add_option("--tile", options.tile, "Items in a tile, for cinv and compaction: 1 is AoS, and 0 is SoA");
    app.add_option("--folder", options.folder, "Where a frame is written");
    app.add_option("--backend", backend)->check(CLI::IsMember({"cpu", "cuda"}));
    app.add_option("--threads", options.device.threads, "CPU threads: 1 by default, and 0 for all cores");
    app.add_option("--instruction-set", options.device.instruction_set, "scalar, sse2, avx2 or avx512");
    CLI11_PARSE(app, argc, argv);
    options.device = backend == "cuda" ? pl::Device::cuda() : options.device;
    std::printf("{%s}\n", kinds.at(work)(options).c_str());
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "pliant-bench: %s\n", error.what());
    return 1;
}
