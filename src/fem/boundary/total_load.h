// A total force and torque, spread evenly over a part of a body. The force's traction is uniform. The torque's is that
// of a rigid rotation about the part's centre, and is found anew as the part moves, so that the torque stays as given.
#pragma once

#include "exec/device_lists.h"
#include "fem/elements/numbering.h"
#include "fem/nodes.h"
#include "linalg/device_result.h"
#include "linalg/vectors.h"

namespace pl::fem {

/// It is uniform + by_position x position + by_change x change.
struct PartTraction {
    Vec3 uniform, by_position, by_change;
};

class TotalLoad {
public:
    /// `follows` is false for a small-strain material, on which loads act in the rest shape.
    TotalLoad(const LoadedPart& part, int order, bool follows, const Numbering& numbering, const Nodes& nodes,
              Scratch& scratch);

    void set(const Vec3& force, const Vec3& torque) {
        force_ = force;
        torque_ = torque;
    }
    /// Whether the forces now depend on the displacement.
    bool follows() const { return follows_ && torque_ != Vec3{}; }

    /// Adds the forces or, given x, minus their derivative along it.
    void add(const linalg::Vector& displacement, const Vec3* x, linalg::Vector& to) const;

private:
    Scratch* scratch_;
    View<Vec3> rest_;
    bool follows_, has_area_;
    Vec3 force_, torque_;
    double measure_ = 0; ///< The part's area, length or count.
    /// Row i is of node `nodes_[i]`, and has the integrals of its shape function times those of its neighbours.
    Buffer<Index> nodes_;
    DeviceLists neighbours_;
    Buffer<double> overlaps_;
    linalg::DeviceResult<PartTraction> traction_;
};

/// Whether forces on the part can make this torque. On one straight line, they can make none about that.
bool can_carry_torque(const LoadedPart& part, const Tetrahedra& mesh, const Vec3& torque);

} // namespace pl::fem
