// What tetrahedra of every order share. A point in one is four barycentric coordinates; the last three are its
// reference coordinates.
#pragma once

#include "pliant/math.h"

#include <array>

namespace pl {

using Barycentric = std::array<double, 4>;

/// The corners of the face that lies opposite a corner, anticlockwise from outside.
PL_HD constexpr std::array<int, 3> face_corners(int opposite) {
    const int a = (opposite + 1) % 4, b = (opposite + 2) % 4, c = (opposite + 3) % 4;
    return opposite % 2 == 0 ? std::array{a, b, c} : std::array{a, c, b};
}

struct QuadraturePoint {
    Barycentric at;
    double weight; ///< A rule's weights add up to the volume of the reference element.
};

struct ReferenceTetrahedron {
    static constexpr int corners = 4, fine_rule_size = 14;

    /// It integrates every polynomial up to degree 5 (Walkington 2000).
    PL_HD static QuadraturePoint fine_rule(int point) {
        if (point < 8) {
            const double near = point < 4 ? 0.31088591926330060980 : 0.092735250310891226402;
            QuadraturePoint found{{near, near, near, near},
                                  point < 4 ? 0.018781320953002641800 : 0.012248840519393658257};
            found.at[point % 4] = 1 - 3 * near;
            return found;
        }
        constexpr double near = 0.045503704125649649492, far = 0.5 - near;
        const double pair = point < 11 ? near : far, rest = 0.5 - pair;
        QuadraturePoint found{{pair, rest, rest, rest}, 0.0070910034628469110730};
        found.at[1 + (point - 8) % 3] = pair;
        return found;
    }
};

} // namespace pl
