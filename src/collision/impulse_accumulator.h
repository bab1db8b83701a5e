// Sums the contact impulses between each two parts, in the executor's memory.
#pragma once

#include "collision/pair.h"
#include "field/archive.h"
#include "math/peak_force.h"
#include "pliant/exec/scratch.h"

#include <map>

namespace pl::collision {

class ImpulseAccumulator {
public:
    /// The lower index first.
    using Parts = std::pair<Index, Index>;

    /// What the part with the higher index exerts on the other, and its moment about the higher one's pivot.
    struct Entry {
        Vec3 linear, angular;

        PL_HD friend Entry operator+(const Entry& a, const Entry& b) {
            return {a.linear + b.linear, a.angular + b.angular};
        }
        PL_HD friend Entry operator*(double factor, const Entry& a) { return {factor * a.linear, factor * a.angular}; }
    };

    /// Rows are sorted by the higher part, and then by the lower. Each collider has one with itself, for its peak.
    struct Row {
        Index lower, higher;
        Entry force{}, latest{}, sum{}; ///< In this time step; the impulse of the last; and that since `take`.
        PeakForce peak{};
        std::uint16_t has_force = 0, has_latest = 0, has_sum = 0, has_peak = 0; ///< They leave no padding unwritten.
    };

    /// The bodies are the first of the parts.
    ImpulseAccumulator(Index bodies, Index parts, Scratch& scratch);

    /// Adds to the forces of the current time step.
    void add(const PairList& pairs, const CollisionMeshView& mesh);
    /// See dynamics::Term::accept.
    void end_step(double duration, double carry);

    /// The impulses since the last call or, after a static step, the forces.
    std::map<Parts, Entry> take();

    /// A collider's force, on all the bodies together, is reported under its own index twice.
    Parts reported_as(const Parts& parts) const {
        return parts.second < bodies_ ? parts : Parts{parts.second, parts.second};
    }

    /// The peaks are of the mean forces between these calls.
    void sample_forces(double since, double time);
    /// Since the last call, by `reported_as`.
    std::map<Parts, Vec3> take_peak_forces();

    /// Forgets all.
    void clear();
    void serialize(const Archive& archive);

private:
    /// Leaves out the rows that hold nothing.
    void upload(std::vector<Row> rows);

    Scratch* scratch_;
    Index bodies_, parts_;
    Buffer<Row> rows_, merged_;
    Buffer<Index> missing_;   ///< The number of rows that an `add` has not found.
    Buffer<double> greatest_; ///< The largest impulse so far.
};

} // namespace pl::collision
