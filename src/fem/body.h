#pragma once

#include "fem/boundary/supports.h"
#include "fem/boundary/surface_loads.h"
#include "fem/contact_diagonal.h"
#include "fem/elements/elements.h"

namespace pl::fem {

/// One mesh, with its boundary conditions and loads. Its members point to each other, so it cannot be copied or moved.
struct Body {
    Body(const BodySetup& setup, const Settings& settings, Scratch& working_memory);
    Body(const Body&) = delete;
    Body& operator=(const Body&) = delete;

    /// Sets the supports, the loads, the materials and gravity to their values at this point of the load path.
    void move_to(const LoadPoint& load_point);

    /// The centre of an element at rest.
    Vec3 place_of(Index slot) const;

    void serialize(const Archive& archive);
    /// Serializes a vector with a value at each node, or an empty one.
    void serialize(const Archive& archive, const std::string& name, Vector& values) const;

    std::string name;
    Scratch* scratch;
    double extent; ///< Its greatest length at rest.
    bool lumped, floating, in_one_piece, may_rest;
    bool small_strain; ///< Whether all its materials are for small strains, which makes the problem linear.
    bool plastic;      ///< Whether any of them is.
    Keyed<Vec3> gravity_curve;
    Keyed<Vec3> thrust; ///< An acceleration that a program has added to gravity.
    Vec3 gravity;       ///< The present sum of those two.
    Numbering numbering;
    Field field;
    Nodes nodes;
    Elements elements;
    Supports supports;
    SurfaceLoads loads;
    ContactDiagonal contact_diagonal;
    Vector particle_forces;          ///< The particles' force on each node in this coupling step. It may be empty.
    double time_under_particles = 0; ///< Of a static body, since its reactions were read.
    double strain_energy = 0;        ///< After the last step, for a rough guide.
    Buffer<MeshPlace> probes;        ///< Their elements are given by slot.
};

} // namespace pl::fem
