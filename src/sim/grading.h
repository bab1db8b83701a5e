// Kernels take one law for many elements or particles, so material that varies in space is sorted into grades.
#pragma once

#include "fem/setup.h"
#include "mpm/setup.h"
#include "pliant/scene.h"

#include <map>

namespace pl {

/// Of each random field by its name, over the elements and particles that it is given to.
class FieldMeans {
public:
    void add(const std::string& name, double sum, double count);
    void add(const FieldMeans& other);
    /// NaN for one that nothing has.
    double of(const std::string& name) const;

private:
    std::map<std::string, std::pair<double, double>> sums_;
};

// These throw InputError if a value is not one that the model allows.

/// Replaces the materials of a body that has just been meshed.
void grade(const SolidDef& def, fem::BodySetup& body, FieldMeans& means);
/// A body for each grade, which the solver takes for parts of one.
std::vector<mpm::BodySetup> grade(const ParticlesDef& def, mpm::BodySetup body, double cell_size, FieldMeans& means);

/// The names of the parameters that vary, each once.
std::vector<std::string> varied_parameters(std::span<const Variation> variations);
/// Zero if the model has no such parameter.
float value_in(const Material& material, const std::string& parameter);

} // namespace pl
