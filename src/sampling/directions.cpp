#include "pliant/sampling/directions.h"

#include "pliant/error.h"
#include "pliant/sampling/sobol.h"

#include <boost/random/sobol.hpp>
#include <fmt/core.h>

#include <bit>

namespace pl {

std::vector<std::uint32_t> sobol_directions(std::uint32_t dimensions) {
    using Table = boost::random::default_sobol_table;
    static_assert(Table::max_dimension >= max_sobol_dimensions);
    if (dimensions > max_sobol_dimensions) {
        throw InputError("dimensions", fmt::format("a Sobol sequence has at most {}; asked for {}",
                                                   max_sobol_dimensions, dimensions));
    }
    std::vector<std::uint32_t> directions(std::size_t{dimensions} * sobol_bits);
    for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
        std::uint32_t* v = &directions[dimension * sobol_bits];
        // The first dimension is van der Corput's sequence, and has no polynomial.
        const unsigned polynomial = dimension == 0 ? 0 : Table::polynomial(dimension - 1);
        const int degree = dimension == 0 ? sobol_bits : static_cast<int>(std::bit_width(polynomial)) - 1;
        for (int k = 0; k < degree; ++k) {
            const std::uint32_t initial = dimension == 0 ? 1 : Table::minit(dimension - 1, k);
            v[k] = initial << (sobol_bits - 1 - k);
        }
        for (int k = degree; k < sobol_bits; ++k) { // Sobol's recurrence, on binary fractions
            v[k] = v[k - degree] >> degree;
            for (int back = 1; back <= degree; ++back) {
                v[k] ^= (polynomial >> (degree - back) & 1U) * v[k - back];
            }
        }
    }
    return directions;
}

} // namespace pl
