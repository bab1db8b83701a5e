#pragma once

#include <cstdint>
#include <vector>

namespace pl {

constexpr std::uint32_t max_sobol_dimensions = 3667;

/// Joe and Kuo's direction numbers (2008), 32 for each of the first `dimensions` dimensions in turn.
std::vector<std::uint32_t> sobol_directions(std::uint32_t dimensions);

} // namespace pl
