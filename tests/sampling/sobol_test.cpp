#include "pliant/sampling/directions.h"
#include "pliant/sampling/points.h"
#include "pliant/sampling/sobol.h"
#include "support/testing.h"

#include <boost/random/sobol.hpp>

#include <set>

using namespace pl;

namespace {

/// From the definition: XOR the direction numbers that the index's Gray code picks.
std::uint32_t plain_sobol(const std::uint32_t* directions, std::uint32_t index) {
    std::uint32_t value = 0;
    for (int bit = 0; bit < sobol_bits; ++bit) {
        value ^= ((index ^ index >> 1) >> bit & 1) * directions[bit];
    }
    return value;
}

} // namespace

TEST_CASE("every dimension equals Boost's generator") {
    const std::vector<std::uint32_t> directions = sobol_directions(max_sobol_dimensions);
    boost::random::sobol_engine<std::uint32_t, 32> boost(max_sobol_dimensions);
    int wrong = 0;
    for (const std::uint32_t index : {1U, 2U, 3U, 1000U, 0x12345678U, 0xfedcba98U}) {
        boost.seed(index - 1); // Boost leaves out the point at the origin.
        for (std::size_t d = 0; d < max_sobol_dimensions; ++d) {
            Sobol sobol(&directions[d * sobol_bits], Scramble::digital_shift(0));
            sobol.skip(index);
            wrong += sobol.current() == boost() ? 0 : 1;
        }
    }
    CHECK(wrong == 0);
    CHECK_THROWS_AS(sobol_directions(max_sobol_dimensions + 1), InputError);
}

TEST_CASE("next, skip and leapfrog reach the same values, past 2^32 too") {
    const std::vector<std::uint32_t> all = sobol_directions(40);
    const std::uint32_t* directions = &all[std::size_t{39} * sobol_bits];
    const Scramble scramble = Scramble::owen(7, 39);
    Sobol sobol(directions, scramble);
    Random random;
    std::uint32_t index = 0xfffffff0;
    sobol.skip(index);
    for (int trial = 0; trial < 600; ++trial) {
        const int log2_stride = trial < 40 ? 0 : trial % 32;
        const std::uint32_t expected = scramble(plain_sobol(directions, index));
        REQUIRE(sobol.current() == expected);
        REQUIRE((log2_stride == 0 ? sobol.next() : sobol.leapfrog(log2_stride)) == expected);
        const std::uint64_t jump = trial < 40 ? 0 : random.engine();
        sobol.skip(jump);
        index += (1U << log2_stride) + static_cast<std::uint32_t>(jump);
        REQUIRE(sobol.index() == index);
    }
}

TEST_CASE("threads that leapfrog give the points of one generator", "[device]") {
    const auto executor = make_executor(EACH_DEVICE());
    constexpr Index count = 1001, dimensions = 5;
    const std::vector<std::uint32_t> directions = sobol_directions(dimensions);
    std::vector<double> expected;
    for (Index d = 0; d < dimensions; ++d) {
        Sobol sobol(&directions[std::size_t{d} * sobol_bits], Scramble::owen(3, d));
        for (Index i = 0; i < count; ++i) {
            expected.push_back(to_unit_interval(sobol.next()));
        }
    }
    CHECK((sobol_points(*executor, count, dimensions, 3).download() == expected));
}

TEST_CASE("scrambled points are still a net: one in every box of area 1/256") {
    const auto executor = make_executor(Device::cpu(1));
    const std::vector<double> points = sobol_points(*executor, 256, 2, 11).download();
    for (int columns = 1; columns <= 256; columns *= 2) {
        const int rows = 256 / columns;
        std::set<std::pair<int, int>> boxes;
        for (std::size_t i = 0; i < 256; ++i) {
            boxes.emplace(static_cast<int>(points[i] * columns), static_cast<int>(points[256 + i] * rows));
        }
        CHECK(boxes.size() == 256);
    }
}

TEST_CASE("the scramble has the error of Owen's, which a digital shift does not") {
    // For the mean of x over n points, Owen's scramble is stratified sampling, with a variance of 1 / (12 n^3).
    const std::vector<std::uint32_t> directions = sobol_directions(1);
    constexpr int n = 256, seeds = 400;
    double squared_error = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        Sobol sobol(directions.data(), Scramble::owen(seed, 0));
        double mean = 0;
        for (int i = 0; i < n; ++i) {
            mean += to_unit_interval(sobol.next()) / n;
        }
        squared_error += (mean - 0.5) * (mean - 0.5) / seeds;
    }
    CHECK(squared_error * 12 * n * n * n == Approx(1).margin(0.25));
}

TEST_CASE("a pattern of eight has one point in each octant, well apart, whatever the seed") {
    const auto executor = make_executor(Device::cpu(1));
    std::set<double> firsts;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const std::vector<Vec3> pattern = even_pattern(*executor, 8, seed);
        std::set<double> octants;
        double closest = 1;
        for (const Vec3& a : pattern) {
            octants.insert(dot(floor(2 * a), {4, 2, 1}));
            for (const Vec3& b : pattern) {
                closest = &a == &b ? closest : min(closest, length(a - b - floor(a - b + splat(0.5))));
            }
        }
        CHECK(octants.size() == 8);
        CHECK(closest > 0.33); // A cubic lattice has 0.5, and random points about 0.18.
        firsts.insert(pattern[0].x);
    }
    CHECK(firsts.size() == 20);
}
