// Pressures, tractions, forces and torques on a body: Neumann boundary conditions.
#pragma once

#include "fem/boundary/total_load.h"
#include "linalg/block_matrix.h"

#include <optional>

namespace pl::fem {

class SurfaceLoads {
public:
    struct Face {
        FaceNodes nodes;
        FaceWeights weights;
        Index load;
        bool follows; ///< Whether pressure is a follower load. On a small-strain material it acts on the rest shape.
    };

    struct Value {
        double pressure;
        Vec3 traction;

        bool operator==(const Value&) const = default;
    };

    /// The numbering must outlive it.
    SurfaceLoads(const BodySetup& body, const Numbering& numbering, const Nodes& nodes, Scratch& scratch);

    void move_to(const LoadPoint& load_point);
    void set_curves(std::size_t load, const LoadCurves& curves);
    bool empty() const { return loads_.empty(); }
    /// Whether the forces now depend on the displacement.
    bool follows() const;

    void add_forces(const linalg::Vector& displacement, linalg::Vector& to);
    /// Adds the load stiffness times x: minus the derivative of the forces along x.
    void add_product(const linalg::Vector& displacement, const linalg::Vector& x, linalg::Vector& to);
    /// Adds the symmetric part of the stiffness of pressure to a matrix over the corner nodes, treating the faces as
    /// flat.
    void add_stiffness(const linalg::Vector& displacement, linalg::BlockMatrix& to) const;

private:
    struct Load {
        LoadSetup setup;
        bool turns;                       ///< Whether it is on a finite-strain material.
        std::optional<TotalLoad> total{}; ///< Once it has a force or a torque.
    };

    void add_shares(const linalg::Vector& displacement, const Vec3* x, linalg::Vector& to);

    int order_;
    const Numbering* numbering_;
    Nodes nodes_;
    Scratch* scratch_;
    std::vector<Load> loads_;
    bool any_follows_ = false;
    std::vector<Value> host_values_;
    Buffer<Value> values_;
    Buffer<Face> faces_;
    Buffer<Vec3> shares_;  ///< Each face's contributions to its six nodes.
    Buffer<Index> loaded_; ///< The nodes of the faces, ascending.
    DeviceLists around_;   ///< For each of those nodes, its indices in `shares_`.
};

} // namespace pl::fem
