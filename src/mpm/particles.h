// What a particle stores. In this layer lengths are in grid cells, so that node (i, j, k) is at (i, j, k).
#pragma once

#include "material/law.h"
#include "pliant/field/view.h"

#include <cstdint>
#include <span>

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
    // A step reads a run of these, which depends on the material.
    View<Mat3f> strain; ///< H = F - I, of the elastic part of F. A liquid has none.
    View<Cell> cell;
    View<Vec3f> initial_offset;
    View<Vec3f> offset;
    View<float> volume, plastic_strain; ///< As in a plastic law's Past. A liquid's volume is its growth.
    /// No wall is nearer than this. It is negative once a sink has caught it.
    View<float> clearance;
    View<Vec3f> spring_stretch; ///< The stretch of its spring against a collider: see ParticleContact.
    // Between one step and the next these two live on the grid. They are stored when a run of steps ends.
    View<Vec3f> velocity;
    View<Mat3f> velocity_gradient; ///< APIC's C
    View<Cell> first_cell;
    View<Index> id;
    View<std::uint16_t> body;
    View<std::uint8_t> stuck; ///< To a sticky collider.

    /// Adds the subfield to `field`, with an entry of so many floats for each of a user's attributes.
    static Subfield& declare(Field& field, std::span<const Index> attributes = {});
    static Strides attribute_of(const Subfield& subfield, std::size_t attribute);
    static Particles of(const Subfield& subfield);

    PL_HD Vec3 start(Index i) const { return cast<double>(first_cell.load(i)) + cast<double>(initial_offset.load(i)); }
    PL_HD Vec3 displacement(Index i) const {
        return cast<double>(cell.load(i) - first_cell.load(i)) + cast<double>(offset.load(i));
    }
    PL_HD Vec3 position(Index i) const { return start(i) + displacement(i); }
};

PL_HD float caught_by(Index sink) {
    return -1 - static_cast<float>(sink);
}
PL_HD Index sink_of(float clearance) {
    return static_cast<Index>(-1 - clearance);
}

/// A particle comes no nearer to a collider than this, so that rounding cannot put it through a sheet.
constexpr float contact_offset = 0.04F;
/// The outermost particles of a solid lie within the first of these distances from its surface, and the whole of its
/// outer layer within the second. Material that flows keeps no order, so all of that layer must bear on a collider.
constexpr float outermost = 0.125F, outer_layer = 0.55F;

/// A particle's step, as the walls leave it.
template <class T>
struct ContactResult {
    Vector3<T> travel;
    Vector3<T> kick; ///< The velocity that they add in the next step.
    T clearance;
};

/// A material whose signal speed has grown this many times over is taken to be torn. Going on would take for ever.
constexpr float max_stiffening = 300;

/// An acceleration of one body, which goes evenly from one value to another and stays there.
struct Thrust {
    Vec3f from, to;
    double start = 0, end = 1;

    /// The velocity that it adds in a step that begins at `time`.
    PL_HD Vec3f gain(double time, float step) const {
        const float share = min(static_cast<float>(time + step / 2 - start) / static_cast<float>(end - start), 1.0F);
        return step * (from + share * (to - from));
    }
};

/// What the particles of one body have in common.
struct Body {
    Law law;
    float mass;            ///< Of a particle, relative to a cell full of the scene's densest material.
    float stress_to_force; ///< 1 / (density cell^2): makes a stress into an acceleration, in cells.
    float rest_rate;       ///< The square of its signal speed at rest, in cells.
    float touch;           ///< A particle touches a collider from this distance.
    float packed;          ///< A cell with less mass than this has voids. It is 0 for material that keeps its order.
    Index field;           ///< Bodies of one field mingle, and those of two meet.
    Index first, count;    ///< Its range among the particles.
    Thrust thrust{};
};

} // namespace pl::mpm
