// Results from a body's state. Lists are in the order of the mesh.
#pragma once

#include "fem/body.h"

namespace pl::fem {

struct Mass {
    double total = 0;
    Vec3 center;
};

struct Movement {
    double kinetic_energy = 0;
    Vec3 momentum, angular_momentum;
};

struct Deformation {
    double volume = 0, strain_energy = 0;
};

/// The mean over an element.
struct ElementState {
    Mat3 stress; ///< Cauchy stress.
    double volume_ratio = 1;
    double plastic_strain = 0;
};

Mass mass_of(const Body& body);
/// It uses the integrator's own mass matrix, so these are the quantities that the integrator conserves.
Movement movement_of(Body& body, const Vec3& center);
Deformation deformation_of(const Body& body);

/// The largest displacement gradient in a small-strain material.
double greatest_small_strain(const Body& body);

std::vector<Vec3> node_values(Body& body, const char* entry);
Buffer<ElementState> element_states(const Body& body);
void find_stresses(const Body& body, Buffer<Mat3>& stresses);
std::vector<Vec3> probe_displacements(const Body& body);

} // namespace pl::fem
