// The list of element types. Code that needs more than their sizes is a template over the basis.
#pragma once

#include "base/visit.h"
#include "geometry/basis/tet10.h"
#include "geometry/basis/tet4.h"

namespace pl {

using AnyBasis = std::variant<Tet4, Tet10>;

/// Of a mesh of tetrahedra.
PL_HD constexpr AnyBasis basis_of(int order) {
    return order == 1 ? AnyBasis(Tet4{}) : AnyBasis(Tet10{});
}

/// On the host, to launch a kernel of the right basis. Kernels themselves use visit_inline.
template <class Visitor>
auto visit_basis(const AnyBasis& basis, const Visitor& visitor) {
    return std::visit(visitor, basis);
}

PL_HD int node_count(const AnyBasis& basis) {
    return visit_inline(basis, []<class Basis>(Basis) { return Basis::nodes; });
}

PL_HD int corner_count(const AnyBasis& basis) {
    return visit_inline(basis, []<class Basis>(Basis) { return Basis::corners; });
}

PL_HD int point_count(const AnyBasis& basis) {
    return visit_inline(basis, []<class Basis>(Basis) { return Basis::gauss_points; });
}

PL_HD double lumped_share(const AnyBasis& basis, int node) {
    return visit_inline(basis, [&]<class Basis>(Basis) { return Basis::lumped_share(node); });
}

} // namespace pl
