#include "geometry/cloud_normals.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace pl {

std::vector<Vec3> cloud_normals(std::span<const Vec3> points, double spacing) {
    constexpr std::ptrdiff_t most_in_row = 256; // Points that are piled on each other are not all compared.
    const double reach = 2 * spacing;
    struct Binned {
        std::array<double, 3> cube;
        std::size_t point;
    };
    std::vector<Binned> binned;
    binned.reserve(points.size());
    for (const Vec3& point : points) {
        const Vec3 cube = floor(point / reach);
        binned.push_back({{cube.x, cube.y, cube.z}, binned.size()});
    }
    std::ranges::stable_sort(binned, {}, &Binned::cube);

    std::vector<Vec3> normals(points.size());
    std::array<std::vector<Binned>::iterator, 9> rows; // Each only moves on, as the points are taken in order.
    rows.fill(binned.begin());
    for (const auto& [cube, point] : binned) {
        Vec3 sum;
        double weights = 0;
        for (int r = 0; r < 9; ++r) {
            const int x = r / 3 - 1, y = r % 3 - 1;
            const std::array low{cube[0] + x, cube[1] + y, cube[2] - 1}, high{cube[0] + x, cube[1] + y, cube[2] + 1};
            while (rows[r] != binned.end() && rows[r]->cube < low) {
                ++rows[r];
            }
            for (auto other = rows[r]; other != binned.end() && other->cube <= high && other - rows[r] < most_in_row;
                 ++other) {
                const Vec3 away = (points[point] - points[other->point]) / reach;
                const double weight = max(1 - dot(away, away), 0.0);
                sum += weight * away;
                weights += weight;
            }
        }
        // On the flat face of a lattice the ratio is 0.17.
        normals[point] = length(sum) > 0.12 * weights ? normalized(sum) : Vec3{};
    }
    return normals;
}

} // namespace pl
