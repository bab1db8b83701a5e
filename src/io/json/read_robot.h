#pragma once

#include "io/json/parts.h"

namespace pl {

/// Adds the links and joints of an item of "robots".
void read_robot(const Value& value, ShapeReader& shapes, Scene& scene);

} // namespace pl
