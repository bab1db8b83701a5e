// cuRAND's host generator needs no GPU.
#include "pliant/sampling/directions.h"
#include "pliant/sampling/sobol.h"
#include "support/testing.h"

#include <curand.h>

#include <cstring>

using namespace pl;

TEST_CASE("the direction numbers are cuRAND's") {
    curandDirectionVectors32_t* theirs = nullptr;
    REQUIRE(curandGetDirectionVectors32(&theirs, CURAND_DIRECTION_VECTORS_32_JOEKUO6) == CURAND_STATUS_SUCCESS);
    const std::vector<std::uint32_t> ours = sobol_directions(max_sobol_dimensions);
    CHECK(std::memcmp(ours.data(), theirs, ours.size() * sizeof(std::uint32_t)) == 0);
}

TEST_CASE("with cuRAND's constants, the scrambled sequence is cuRAND's bit for bit") {
    curandDirectionVectors32_t* directions = nullptr;
    unsigned* constants = nullptr;
    REQUIRE(curandGetDirectionVectors32(&directions, CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6) ==
            CURAND_STATUS_SUCCESS);
    REQUIRE(curandGetScrambleConstants32(&constants) == CURAND_STATUS_SUCCESS);
    constexpr std::size_t count = 70;
    for (const std::uint64_t offset : {0ULL, 12345ULL, 4'000'000'000ULL}) {
        curandGenerator_t generator = nullptr;
        std::vector<unsigned> theirs(count * max_sobol_dimensions), ours;
        REQUIRE(curandCreateGeneratorHost(&generator, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32) == CURAND_STATUS_SUCCESS);
        curandSetQuasiRandomGeneratorDimensions(generator, max_sobol_dimensions);
        curandSetGeneratorOffset(generator, offset);
        REQUIRE(curandGenerate(generator, theirs.data(), theirs.size()) == CURAND_STATUS_SUCCESS);
        curandDestroyGenerator(generator);

        for (std::size_t d = 0; d < max_sobol_dimensions; ++d) {
            Sobol sobol(directions[d], Scramble::digital_shift(constants[d]));
            sobol.skip(offset);
            for (std::size_t i = 0; i < count; ++i) {
                ours.push_back(sobol.next());
            }
        }
        CHECK((ours == theirs));
    }
}
