#pragma once

#include "pliant/materials/neo_hookean.h"

#include <variant>

namespace pl {

/// The list of models. Scene files, validation and both back ends all follow from it.
using Material = std::variant<NeoHookean>;

} // namespace pl
