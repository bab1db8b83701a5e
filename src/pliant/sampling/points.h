// Sets of Sobol points.
#pragma once

#include "pliant/exec/buffer.h"
#include "pliant/math.h"

#include <vector>

namespace pl {

/// The first `count` points of the sequence that `seed` scrambles, in (0, 1): all of dimension 0, then dimension 1...
Buffer<double> sobol_points(Executor& executor, Index count, std::uint32_t dimensions, std::uint64_t seed);

/// `count` points in the unit cube that lie evenly when the cube is repeated in every direction. They are
/// consecutive Sobol points: of many such runs, the one that is most widely spaced and best centred.
std::vector<Vec3> even_pattern(Executor& executor, Index count, std::uint64_t seed);

} // namespace pl
