#pragma once

#include "pliant/scene.h"

namespace pl {

/// Throws InputError, at `place`, if the model has no such parameter.
double& parameter_of(Material& material, const std::string& name, const std::string& place = {});

/// Throws InputError unless each one fits a material.
void validate(std::span<const Variation> variations, std::span<const SetMaterial> materials, const std::string& place);

} // namespace pl
