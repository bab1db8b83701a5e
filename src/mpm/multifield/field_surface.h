// The surface of a velocity field, as the masses on the grid show it.
#pragma once

#include "mpm/multifield/node_part.h"

namespace pl::mpm {

/// The weighted sums of some masses along an axis, and of their first and second differences.
struct AxisSums {
    float value = 0, slope = 0, bend = 0;

    /// The mass at `step`, from -2 to 2.
    PL_HD void add(int step, float mass) {
        value += (step == 0 ? 0.375F : step * step == 1 ? 0.25F : 0.0625F) * mass;
        slope += (step == 0 ? 0 : step * step == 1 ? 0.25F : 0.0625F) * static_cast<float>(step) * mass;
        bend += (step == 0 ? -0.5F : step * step == 1 ? 0 : 0.25F) * mass;
    }
};

/// The surface of one field at a node, estimated from the masses of the nodes around it.
struct FieldSurface {
    Vec3f inward;       ///< The direction in which the mass grows.
    float flatness = 0; ///< From 100 on a plane to about 1 at an edge.
    Vec3f center;       ///< Of the mass at the nearest nodes.

    PL_HD explicit FieldSurface(const NodePart& part) {
        const NodePart::MassesAround masses = part.masses_around();
        AxisSums value, by_y, by_z, by_yy, by_zz, by_yz;
        float near_mass = 0;
        PL_UNROLL
        for (int x = -2; x <= 2; ++x) {
            AxisSums sheet, sheet_by_z, sheet_by_zz;
            PL_UNROLL
            for (int y = -2; y <= 2; ++y) {
                AxisSums row;
                PL_UNROLL
                for (int z = -2; z <= 2; ++z) {
                    const float mass = masses.at(x, y, z);
                    row.add(z, mass);
                    if (max_norm(Cell{x, y, z}) < 2) {
                        // With these weights, the distance between two centres does not depend on where the interface
                        // lies in the cell.
                        const float share =
                            (x == 0 ? 4.0F : 3.0F) * (y == 0 ? 4.0F : 3.0F) * (z == 0 ? 4.0F : 3.0F) * mass;
                        center += share * cast<float>(Cell{x, y, z});
                        near_mass += share;
                    }
                }
                sheet.add(y, row.value);
                sheet_by_z.add(y, row.slope);
                sheet_by_zz.add(y, row.bend);
            }
            value.add(x, sheet.value);
            by_y.add(x, sheet.slope);
            by_yy.add(x, sheet.bend);
            by_z.add(x, sheet_by_z.value);
            by_yz.add(x, sheet_by_z.slope);
            by_zz.add(x, sheet_by_zz.value);
        }
        center = center / near_mass;
        const Vec3f gradient{value.slope, by_y.value, by_z.value};
        if (const float size = length(gradient); size > 1e-3F * value.value) {
            inward = gradient / size;
            const Mat3f across = add_diagonal(outer(inward, -inward), 1.0F);
            const Mat3f bends{{value.bend, by_y.slope, by_z.slope},
                              {by_y.slope, by_yy.value, by_yz.value},
                              {by_z.slope, by_yz.value, by_zz.value}};
            const Mat3f curvature = (1 / size) * (across * bends * across);
            flatness = 1 / (dot(curvature, curvature) + 0.01F);
        }
    }
};

} // namespace pl::mpm
