#pragma once

#include "fem/contact_diagonal.h"
#include "fem/elements.h"
#include "fem/supports.h"
#include "fem/surface_loads.h"

namespace pl::fem {

/// One mesh, with all that acts on it. Its parts point to each other, so it cannot move.
struct Body {
    Body(const BodySetup& setup, const Settings& settings, Scratch& working_memory);
    Body(const Body&) = delete;
    Body& operator=(const Body&) = delete;

    /// Sets the supports, the loads, the materials and gravity.
    void move_to(const LoadPoint& load_point);

    /// Where an element lies at rest.
    Vec3 place_of(Index slot) const;

    void serialize(const Archive& archive);
    /// A vector of its nodes, or an empty one.
    void serialize(const Archive& archive, const std::string& name, Vector& values) const;

    std::string name;
    Scratch* scratch;
    double extent; ///< Its greatest length at rest.
    bool lumped, floating;
    bool small_strain; ///< Whether all its materials ignore rotation, which makes it a linear problem.
    Keyed<Vec3> gravity_curve;
    Keyed<Vec3> thrust; ///< An acceleration that a program has added to that.
    Vec3 gravity;       ///< Both together, now.
    Numbering numbering;
    Field field;
    Nodes nodes;
    Elements elements;
    Supports supports;
    SurfaceLoads loads;
    ContactDiagonal contact_diagonal;
    Vector particle_forces;   ///< A force on each node that holds until it is set again. It may be empty.
    Buffer<MeshPlace> probes; ///< By slot.
};

} // namespace pl::fem
