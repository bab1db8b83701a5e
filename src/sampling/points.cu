#include "pliant/sampling/points.h"

#include "pliant/exec/for_each.cuh"
#include "pliant/sampling/directions.h"
#include "pliant/sampling/sobol.h"

#include <algorithm>
#include <bit>

namespace pl {
namespace {

/// The least distance between two points of the repeated pattern, less a penalty for being off centre.
double evenness(const std::vector<Vec3>& pattern) {
    double closest = 1;
    Vec3 sum;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        sum += pattern[i];
        for (std::size_t j = 0; j < i; ++j) {
            const Vec3 apart = pattern[i] - pattern[j];
            closest = min(closest, length(apart - floor(apart + splat(0.5))));
        }
    }
    return closest - 2 * length(sum / static_cast<double>(pattern.size()) - splat(0.5));
}

} // namespace

Buffer<double> sobol_points(Executor& executor, Index count, std::uint32_t dimensions, std::uint64_t seed) {
    const Buffer<std::uint32_t> table(executor, sobol_directions(dimensions));
    Buffer<double> points(executor, std::size_t{count} * dimensions);
    const std::uint32_t* directions = table.data();
    double* out = points.data();
    constexpr int log2_strands = 8; // Neighbouring threads leapfrog, so that they write side by side.
    constexpr Index strands = 1 << log2_strands;
    for_each<Grain::heavy>(executor, strands * dimensions, [=] PL_KERNEL(Index thread) {
        const Index dimension = thread / strands;
        Sobol sobol(directions + std::size_t{dimension} * sobol_bits, Scramble::owen(seed, dimension));
        sobol.skip(thread % strands);
        for (Index i = thread % strands; i < count; i += strands) {
            out[std::size_t{dimension} * count + i] = to_unit_interval(sobol.leapfrog(log2_strands));
        }
    });
    return points;
}

std::vector<Vec3> even_pattern(Executor& executor, Index count, std::uint64_t seed) {
    // A run that starts at a multiple of a power of two is stratified: eight points take one octant each.
    const Index run = std::bit_ceil(count);
    const Index pool = std::max(run, Index{8192});
    const std::vector<double> points = sobol_points(executor, pool, 3, seed).download();
    std::vector<Vec3> best, pattern(count);
    double best_evenness = 0;
    for (Index start = 0; start < pool; start += run) {
        for (Index i = 0; i < count; ++i) {
            pattern[i] = {points[start + i], points[pool + start + i], points[2 * pool + start + i]};
        }
        if (const double found = evenness(pattern); best.empty() || found > best_evenness) {
            best_evenness = found;
            best = pattern;
        }
    }
    return best;
}

} // namespace pl
