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

/// Where a particle's stress acts: see lagrangian_forces.h.
struct Formulation {
    enum : std::uint8_t {
        eulerian,   ///< On the grid.
        neighbour,  ///< Likewise, and the stress of a Lagrangian particle acts on it.
        lagrangian, ///< On the neighbours that it began with.
        torn,       ///< On the grid again, for good.
    };
};

/// The hot kernels are compiled for this tile size.
constexpr Index particle_tile = 32;

/// A particle is at cell + initial_offset + offset. The initial offset never changes and the offset starts from zero,
/// so the smallest motion keeps its precision wherever the particle is. Each sort moves whole cells from the offset to
/// the cell.
struct Particles {
    // A time step reads a contiguous range of these entries, which depends on the material.
    View<Mat3f> strain;   ///< H = F - I, of the elastic part of F. A liquid has none.
    View<Vec3f> velocity; ///< With no share of FLIP, it is stored only when a run of steps ends.
    View<Cell> cell;
    View<Vec3f> initial_offset;
    View<Vec3f> offset;
    /// As in InternalVariables. For a liquid, `volume` is J - 1, and for a poured solid, see Body::jet.
    View<float> volume, plastic_strain;
    /// The elastic volume strain of the last time step, before F-bar averages it. For a liquid, the rate at which it is
    /// to swell: see shifting.h.
    View<float> dilation;
    /// A lower bound on how far it can go before it touches a collider. It is negative once it has entered a sink.
    View<float> clearance;
    /// Colliders meet it as a capsule: a ball of this radius, swept from its centre to the tip. In the outer layer of a
    /// body, the ball just reaches the surface. At an edge, the tip takes it as far as the other faces.
    View<float> radius;
    View<Vec3f> tip;
    View<Vec3f> contact_impulse;   ///< From colliders, in the last time step. The next starts from it.
    View<Mat3f> velocity_gradient; ///< APIC's C. During a run of steps it is only on the grid.
    View<Cell> first_cell;
    View<Index> id;
    View<std::uint16_t> body;
    View<std::uint8_t> stuck; ///< A bit for each kind of collider that holds it, and for ties: see tied_bit.
    View<std::uint8_t> side;  ///< See Side.
    /// In a body's outer layer, the outward normal at rest, times 127. Elsewhere it is zero.
    View<Vector3<std::int8_t>> normal;
    View<std::uint8_t> formulation; ///< See Formulation.

    /// Adds the subfield to `field`, with an entry of so many floats for each of a user's attributes.
    static Subfield& declare(Field& field, std::span<const Index> attributes = {});
    static Strides attribute_of(const Subfield& subfield, std::size_t attribute);
    static Particles of(const Subfield& subfield);

    PL_HD Vec3f place_in_tile(Index i, const Cell& origin) const {
        return cast<float>(cell.load(i) - origin) + initial_offset.load(i) + offset.load(i);
    }
    PL_HD Vec3 start(Index i) const { return cast<double>(first_cell.load(i)) + cast<double>(initial_offset.load(i)); }
    PL_HD Vec3 displacement(Index i) const {
        return cast<double>(cell.load(i) - first_cell.load(i)) + cast<double>(offset.load(i));
    }
    PL_HD Vec3 position(Index i) const { return start(i) + displacement(i); }

    PL_HD Mat3f deformation(Index i) const { return add_diagonal(strain.load(i), 1.0F); }
};

PL_HD float caught_by(Index sink) {
    return -1 - static_cast<float>(sink);
}
PL_HD Index sink_of(float clearance) {
    return static_cast<Index>(-1 - clearance);
}

/// A particle comes no nearer to a collider than this, so that rounding error cannot put it through a thin sheet.
constexpr float contact_offset = 0.04F;

/// The side of a cube as large as a particle, in cells, is its spacing. Those this deep are a body's outer layer.
PL_HD float outer_layer(float spacing) {
    return min(1.1F * spacing, 1.0F);
}

/// A particle's motion in one time step, after contact with colliders.
template <class T>
struct ContactResult {
    Vector3<T> travel;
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
    float shear_rate;      ///< The speed of a shear wave at rest, in cells.
    /// The time in which a particle forgets the part of its velocity that the grid cannot hold. See flip_share.
    float flip_time;
    /// The rate at which a boundary closes an overlap or a gap. Faster than FLIP's damping, it would be unstable.
    float push_rate;
    float dilation_weight; ///< In F-bar's averages. It is 0 for a body that does not lock.
    float averaged_share;  ///< Of a change of volume that F-bar averages, until a particle has yielded.
    float pressure_weight; ///< Its bulk modulus, over the greatest.
    bool has_forces;       ///< Whether forces are scattered apart from momentum, however long the time step is.
    bool flows;            ///< A liquid or a soil without cohesion: its particles change places.
    float spacing;         ///< The side of a cube as large as a particle.
    float packed;          ///< The mass of a cell full of the densest material in its field.
    bool is_shifted;       ///< See shifting.h.
    bool is_uniform;       ///< Whether all in its field is as dense.
    bool meets_itself;     ///< Whether two parts of its surface that come together stay two.
    bool has_rest_shape;   ///< Whether it is elastic, and was not poured: see compatibility.h.
    float shear_over_bulk; ///< The ratio of those moduli.
    Index field;           ///< Its velocity field. Bodies in one field mix, and those in different fields have contact.
    Index first_grade;     ///< The first of the bodies that it is fitted with, as grades of one material that varies.
    Index first, count;    ///< Its range among the particles.
    bool began_uniform = true; ///< Whether all its particles began with one strain, as they do without a k0.
    Mat3f to_unstressed = Mat3f::diagonal(1); ///< The inverse of that F.
    /// The direction in which a solid is poured. At rest, each particle is its `volume` behind the nozzle.
    Vec3f jet{};
    Thrust thrust{};

    /// It takes in about 45 particles at rest.
    PL_HD float rest_radius() const { return 2.2F * spacing; }
    /// It has three particles to a cell, or fewer.
    PL_HD bool is_sparse() const { return spacing > 0.65F; }
    PL_HD bool is_elastic() const { return !is_plastic(law) && !is_liquid(law); }
    /// Soil, snow and liquids come apart in tension.
    PL_HD bool holds_together() const { return is_elastic() || std::holds_alternative<detail::VonMisesLaw>(law); }

    /// The rest is APIC's, so the transfers damp as much in a unit of time whatever the time step. It is the same
    /// throughout a velocity field, which conserves momentum.
    PL_HD static float flip_share(float step, float flip_time) { return max(1 - step / flip_time, 0.0F); }
};

/// The gradient of a particle's position by where it began. It is F, but for the strain of an initial pressure.
PL_HD Mat3f deformation_since_start(const Particles& particles, const Body* bodies, Index i) {
    return particles.deformation(i) * bodies[particles.body.load(i)].to_unstressed;
}

struct ParticleVolume {
    float ratio; ///< J, as results report it.
    float gap;   ///< The room between its drops or grains that it has besides, as a share of that.
    bool has_gaps;
};

/// Of a liquid or a plastic solid.
PL_HD ParticleVolume volume_of(const Particles& particles, const Law& any_law, Index i) {
    const detail::InternalVariables<float> past{particles.plastic_strain.load(i), particles.volume.load(i)};
    if (is_liquid(any_law)) {
        return {1 + min(past.volume, 0.0F), max(past.volume, 0.0F), true};
    }
    const float lasting = visit_plastic(any_law, [&](const auto& law) { return plastic_volume(law, past); });
    const bool has_gaps = visit_plastic(any_law, [](const auto& law) { return !requires { law.compacts; }; });
    return {(1 + detail::volume_change(particles.strain.load(i))) * exp(lasting), has_gaps ? expm1(past.volume) : 0,
            has_gaps};
}

} // namespace pl::mpm
