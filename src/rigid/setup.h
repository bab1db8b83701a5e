// What rigid bodies are made from. Positions and axes are the scene's, at the start.
#pragma once

#include "base/lists.h"
#include "dynamics/settings.h"

#include <string>

namespace pl::rigid {

/// Where a load acts, by its resultants.
struct LoadSetup {
    dynamics::LoadCurves curves{};
    Vec3 point{}; ///< The centroid.
    double area = 0;
    Vec3 area_vector{}, area_moment{}; ///< The integral of the normal, and of its moment about the centre of mass.
};

/// A point for terms to act on. The displacement of a `rotation` is the body's rotation vector in this time step.
struct PointSetup {
    Vec3 position{};
    bool rotation = false;
};

struct BodySetup {
    std::string name{};
    double mass = 0;
    Vec3 center{};
    Mat3 inertia{};
    double size = 1;
    double most_degrees = 0; ///< That it may turn in one time step.
    bool is_loose = false;   ///< Whether it has no joint and no tie.
    Vec3 velocity{}, angular_velocity{};
    std::vector<LoadSetup> loads{};
    std::vector<PointSetup> points{};
};

struct Setup {
    std::vector<BodySetup> bodies{};
    /// For each body, itself and those that joints couple it to, ascending. The preconditioner is exact among these.
    Lists neighbours{};
    double typical_force = 0; ///< The greatest of the weights and loads.
};

/// The pattern of a matrix that has two rows of blocks for each body: its translation and its rotation.
inline Lists pattern_of(const Lists& neighbours) {
    Lists pattern;
    for (Index row = 0; row < 2 * neighbours.size(); ++row) {
        for (const Index body : neighbours[row / 2]) {
            pattern.items.insert(pattern.items.end(), {2 * body, 2 * body + 1});
        }
        pattern.close();
    }
    return pattern;
}

} // namespace pl::rigid
