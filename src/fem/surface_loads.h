// Pressure and traction on a body's faces: Neumann boundary conditions.
#pragma once

#include "fem/nodes.h"
#include "fem/numbering.h"
#include "solve/block_matrix.h"

namespace pl::fem {

class SurfaceLoads {
public:
    struct Face {
        FaceNodes nodes;
        Index load;
        bool follows; ///< Whether pressure is a follower load. On a small-strain material it acts on the rest shape.
    };

    struct Value {
        double pressure;
        Vec3 traction;

        bool operator==(const Value&) const = default;
    };

    SurfaceLoads(const BodySetup& body, const Numbering& numbering, const Nodes& nodes, Scratch& scratch);

    void move_to(const LoadPoint& load_point);
    void set_curves(std::size_t load, const Keyed<double>& pressure, const Keyed<Vec3>& traction) {
        curves_[load] = {pressure, traction};
    }
    bool empty() const { return faces_.size() == 0; }
    /// Whether the forces now depend on the displacement.
    bool follows() const;

    void add_forces(const solve::Vector& displacement, solve::Vector& to);
    /// Adds the load stiffness times x: minus the derivative of the forces along x.
    void add_product(const solve::Vector& displacement, const solve::Vector& x, solve::Vector& to);
    /// Adds the symmetric part of the load stiffness to a matrix over the corner nodes, treating the faces as flat.
    void add_stiffness(const solve::Vector& displacement, solve::BlockMatrix& to) const;

private:
    void add_shares(const solve::Vector& displacement, const Vec3* x, solve::Vector& to);

    int order_;
    View<Vec3> rest_;
    std::vector<std::pair<Keyed<double>, Keyed<Vec3>>> curves_;
    bool any_follows_ = false;
    std::vector<Value> host_values_;
    Buffer<Value> values_;
    Buffer<Face> faces_;
    Buffer<Vec3> shares_;  ///< Each face's contributions to its six nodes.
    Buffer<Index> loaded_; ///< The nodes of the faces, ascending.
    DeviceLists around_;   ///< For each of those nodes, its indices in `shares_`.
};

} // namespace pl::fem
