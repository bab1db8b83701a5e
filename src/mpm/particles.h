// What a particle stores. In this layer lengths are in grid cells, so that node (i, j, k) is at (i, j, k).
#pragma once

#include "field/view.h"
#include "material/law.h"

#include <cstdint>

namespace pl {
class Field;
class Subfield;
} // namespace pl

namespace pl::mpm {

using Vec3f = Vector3<float>;
using Mat3f = Matrix3<float>;
using Cell = Vector3<std::int32_t>;

/// Particles stay within this many cells of the origin, so that differences of cells cannot overflow.
constexpr std::int32_t max_cell = 1'000'000'000;

/// The hot kernels are compiled for this tile size.
constexpr Index particle_tile = 32;

/// A particle is at cell + seat + offset. The seat never changes and the offset starts from zero, so the smallest
/// motion keeps all its digits, wherever the particle is. Each sort carries whole cells from the offset to the cell.
struct Particles {
    // Every step reads these four, and writes the last two.
    View<Cell> cell;
    View<Vec3f> seat;
    View<Vec3f> offset;
    View<Mat3f> strain; ///< H = F - I
    // Between one step and the next these two live on the grid. They are stored when a run of steps ends.
    View<Vec3f> velocity;
    View<Mat3f> velocity_gradient; ///< APIC's C
    View<Cell> first_cell;
    View<Index> id;
    View<std::uint16_t> body;

    /// Adds the subfield to `field`.
    static Subfield& declare(Field& field);
    static Particles of(const Subfield& subfield);

    PL_HD Vec3 start(Index i) const { return cast<double>(first_cell.load(i)) + cast<double>(seat.load(i)); }
    PL_HD Vec3 displacement(Index i) const {
        return cast<double>(cell.load(i) - first_cell.load(i)) + cast<double>(offset.load(i));
    }
    PL_HD Vec3 position(Index i) const { return start(i) + displacement(i); }
};

/// What the particles of one body have in common.
struct Body {
    Law law;
    float mass;            ///< Of a particle, relative to a cell full of the scene's densest material.
    float stress_to_force; ///< 1 / (density cell^2): makes a stress into an acceleration, in cells.
    float max_rate;        ///< A squared signal speed beyond which the material is taken to be torn.
    Index first, count;    ///< Its range among the particles, which is also its range of ids.
};

} // namespace pl::mpm
