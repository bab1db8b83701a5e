// Nozzles that add particles at an exact rate.
//
// Particle k of a nozzle is emitted at start + (k + 1/2) / rate, at the kth Sobol point of its disc. Adding particles
// needs a sort, so they are added in batches, each at the position that it would have reached by then.
#pragma once

#include "field/archive.h"
#include "mpm/boundary/colliders.h"

namespace pl::mpm {

/// In cells.
struct Nozzle {
    Vec3 center, velocity;
    double radius = 0, start = 0, stop = 0;
    double rate = 0; ///< Particles in a unit of time.
    std::uint16_t body = 0;
    float spacing = 0; ///< As in Body.

    double emitted_by(double time) const { return floor(rate * max(min(time, stop) - start, 0.0) + 0.5); }
};

class Emitters {
public:
    Emitters(Executor& executor, std::vector<Nozzle> nozzles, std::uint64_t seed);

    const std::vector<Nozzle>& nozzles() const { return nozzles_; }

    /// The number of particles that a nozzle has emitted by `time`, and that have not yet been added.
    double pending(std::size_t nozzle, double time) const { return nozzles_[nozzle].emitted_by(time) - added_[nozzle]; }

    /// Appends them, with ids from `first_id` on. One that would have hit a collider by now stops short of it.
    void add(std::size_t nozzle, double time, const Vec3& gravity, const BoundaryView& boundary, Index first_id,
             bool is_solid, Subfield& particles);

    /// When the next batch is due, after one at `time`: once a jet has gone about a cell.
    double next_batch(double time, double strongest_gravity) const;

    /// The speed of the fastest nozzle that has more to emit.
    double speed() const;

    void serialize(const Archive& archive) { archive.list("added", added_); }

private:
    std::vector<Nozzle> nozzles_;
    std::vector<double> added_;
    std::uint64_t seed_;
    Buffer<std::uint32_t> directions_;
};

} // namespace pl::mpm
