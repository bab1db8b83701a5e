// Fills shapes with particles.
#pragma once

#include "geometry/placed_shape.h"
#include "geometry/pose.h"
#include "mpm/particles/particles.h"
#include "pliant/field/subfield.h"

namespace pl::mpm {

/// Where one body's particles start.
struct Seeds {
    Subfield places; ///< With some of the entries of Particles.
    /// In cells. It is the shape's exact volume where that is known, and is otherwise counted from the particles.
    double volume = 0;
    Vec3 center; ///< The mean of the places, in cells.
};

/// Every cell gets the same `pattern`, and keeps those of its points that are in the shape. A repeated pattern gives
/// each inner node exactly the same mass, and no force under a uniform stress; fresh points in each cell would not.
/// The work follows the shape's volume and area, not its bounding box.
Seeds seed(const PlacedShape& shape, double cell_size, std::span<const Vec3> pattern, Scratch& scratch);

/// A seed at each point, for a body of this volume. Both are in the scene's units.
Seeds seed(std::span<const Vec3> points, double volume, double cell_size, Scratch& scratch);

/// Those of some of the seeds.
Subfield chosen_places(const Seeds& seeds, std::span<const Index> chosen);

/// In the scene's units.
std::vector<Vec3> positions_of(const Seeds& seeds, double cell_size);

/// The fraction of the seeds that lie within `solid` in that pose, estimated from a few thousand of them.
double share_inside(const Seeds& seeds, const Solid& solid, const Pose& pose, double cell_size, Scratch& scratch);

/// Sets particles `first` onward from the seeds, unstrained and moving as a rigid body. Velocity is in cells.
void place_particles(const Seeds& seeds, const Particles& particles, Index first, std::uint16_t body,
                     const Vec3& velocity, const Vec3& angular_velocity);

/// See Particles::radius.
struct Capsule {
    float radius;
    Vec3f tip;
    Vector3<std::int8_t> normal;
};

/// Those of particles that are as they were seeded, by id.
Buffer<Capsule> take_capsules(Subfield& particles);
/// For a checkpoint that has none: gives each particle its own from that list, or else that of a deep one.
void restore_capsules(const Buffer<Capsule>& capsules, const Buffer<Body>& bodies, Subfield& particles);

} // namespace pl::mpm
