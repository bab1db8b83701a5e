#pragma once

#include "pliant/tetrahedra.h"

namespace pl {

/// Where closed shells have triangles in common, welding leaves one copy, and so a surface that is not closed. This
/// appends the copies that close it. If no copies would, it changes nothing and returns false.
bool restore_shared_patches(std::vector<Triangle>& triangles);

} // namespace pl
