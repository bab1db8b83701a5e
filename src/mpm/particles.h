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

/// A particle is at cell + initial_offset + offset. The initial offset never changes and the offset starts from zero,
/// so the smallest motion keeps its precision wherever the particle is. Each sort moves whole cells from the offset to
/// the cell.
struct Particles {
    // A time step reads a contiguous range of these entries, which depends on the material.
    View<Mat3f> strain; ///< H = F - I, of the elastic part of F. A liquid has none.
    View<Cell> cell;
    View<Vec3f> initial_offset;
    View<Vec3f> offset;
    View<float> volume, plastic_strain; ///< As in a plastic model's Past. For a liquid, `volume` is J - 1.
    /// A lower bound on the distance to any collider. It is negative once the particle has entered a sink.
    View<float> clearance;
    View<Vec3f> spring_stretch; ///< The stretch of its spring against a collider: see ParticleContact.
    // During a run of steps these two are only on the grid. They are stored here when the run ends.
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

/// A particle comes no nearer to a collider than this, so that rounding error cannot put it through a thin sheet.
constexpr float contact_offset = 0.04F;
/// The outermost particles of a solid lie within the first of these distances from its surface, and its whole outer
/// layer within the second. In material that flows, particles change places, so that whole layer must touch a collider.
constexpr float outermost = 0.125F, outer_layer = 0.55F;

/// A particle's motion in one time step, after contact with colliders.
template <class T>
struct ContactResult {
    Vector3<T> travel;
    Vector3<T> kick; ///< The velocity that contact adds in the next step.
    T clearance;
};

/// A material whose wave speed has grown by this factor is taken to be torn. Its stable time step would be too short to
/// go on.
constexpr float max_stiffening = 300;

/// An acceleration of one body, which ramps linearly from one value to another and then stays constant.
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
    float stress_to_force; ///< 1 / (density cell^2): converts a stress to an acceleration, in cells.
    float rest_rate;       ///< The square of its wave speed at rest, in cells.
    float touch;           ///< A particle touches a collider from this distance.
    float packed;          ///< A cell with less mass than this has voids. It is 0 for material that does not flow.
    Index field;           ///< Its velocity field. Bodies in one field mix, and those in different fields have contact.
    Index first, count;    ///< Its range among the particles.
    Thrust thrust{};
};

} // namespace pl::mpm
