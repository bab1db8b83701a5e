// The kinds of work that pliant-bench times. Each returns the members of a JSON object, with `seconds` among them.
#pragma once

#include <pliant/device.h>

#include <chrono>
#include <string>

namespace bench {

struct Options {
    pl::Device device = pl::Device::cpu(1);
    int edge = 50, steps = 100;
    std::string material = "rubber";
    bool flowing = false;
    unsigned tile = 32;
    std::string folder = "results/bench";
};

std::string cube(const Options& options);
std::string seeding(const Options& options);
std::string frame(const Options& options);
std::string cinv(const Options& options);
std::string compaction(const Options& options);

/// The bytes read and written in a second by a plain copy, of far more than any cache holds.
double copy_bandwidth(const pl::Device& device);

template <class Work>
double seconds_for(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace bench
