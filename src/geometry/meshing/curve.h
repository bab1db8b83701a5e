#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/base/integers.h"
#include "pliant/tetrahedra.h"

namespace pl {

/// Raises a linear mesh to order 2, and moves the middle of each outer edge to place(one end, the other), or as far
/// toward it as keeps the Jacobians of the elements there well above zero.
Tetrahedra curved(Tetrahedra mesh, FunctionRef<Vec3(Index, Index)> place);

} // namespace pl
