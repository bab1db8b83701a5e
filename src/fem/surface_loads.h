// Pressure and traction on a body's faces.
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
        bool follows; ///< Pressure on a material of small strains acts on the rest shape.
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
    /// Adds minus the derivative of the forces along x.
    void add_product(const solve::Vector& displacement, const solve::Vector& x, solve::Vector& to);
    /// Adds the symmetric part of that derivative, for flat faces, to a matrix over the corners.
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
    Buffer<Vec3> shares_;  ///< Six for each face.
    Buffer<Index> loaded_; ///< The nodes of the faces, ascending.
    DeviceLists around_;   ///< The shares of each of those.
};

} // namespace pl::fem
