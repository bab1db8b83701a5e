// What a body's state means to a user. Lists are in the order of the mesh.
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
    Mat3 stress; ///< Cauchy's.
    double volume_ratio = 1;
    double plastic_strain = 0;
};

Mass mass_of(const Body& body);
/// With the mass that the integrator uses, so that these are what it conserves.
Movement movement_of(Body& body, const Vec3& center);
Deformation deformation_of(const Body& body);

/// The largest displacement gradient in a material that is meant for small ones.
double greatest_small_strain(const Body& body);

std::vector<Vec3> node_values(Body& body, const char* entry);
Buffer<ElementState> element_states(const Body& body);
void find_stresses(const Body& body, Buffer<Mat3>& stresses);
std::vector<Vec3> probe_displacements(const Body& body);

} // namespace pl::fem
