// Finds the particles of a body that began near each other.
#pragma once

#include "mpm/particles/particles.h"

namespace pl::mpm {

/// The particles, sorted by where they began: by body, by column along z, and by height in the column.
struct RestNeighbours {
    /// Columns are as wide as the radius, and heights are in eighths of it.
    static constexpr int column_bits = 14, height_bits = 20, heights = 8;
    static constexpr int key_bits = 16 + 2 * column_bits + height_bits;

    Particles particles;
    const Body* bodies;
    const std::uint64_t* keys; ///< In ascending order.
    const Index* order;        ///< The particle of each.
    Index count;

    /// It takes in about 45 particles.
    PL_HD float radius(Index i) const { return 2.2F * bodies[particles.body.load(i)].spacing; }
    PL_HD std::uint64_t key_of(Index i) const { return key_at(body_of(i), place_of(i)); }

    /// Calls visit(other) for the particles that began within the radius, itself included, and for some others.
    template <class Visit>
    PL_HD void for_each_near(Index i, const Visit& visit) const {
        const Index body = body_of(i);
        const Vec3 own = place_of(i), to_middle = floor(own) + splat(0.5) - own;
        for (int column = 0; column < 9; ++column) {
            const Vec3 step = cast<double>(Cell{column / 3 - 1, column % 3 - 1, 0});
            const double x = max(abs(to_middle.x + step.x) - 0.5, 0.0), y = max(abs(to_middle.y + step.y) - 0.5, 0.0);
            if (x * x + y * y < 1) {
                const Vec3 rise{0, 0, sqrt(1 - x * x - y * y)};
                const std::uint64_t first = key_at(body, own + step - rise), last = key_at(body, own + step + rise);
                for (Index k = lower_bound(keys, count, first); k < count && keys[k] <= last; ++k) {
                    visit(order[k]);
                }
            }
        }
    }

    PL_HD Index body_of(Index i) const { return bodies[particles.body.load(i)].first_grade; }
    /// In radii.
    PL_HD Vec3 place_of(Index i) const { return particles.start(i) / double{radius(i)}; }

    /// The numbers wrap around far from the origin, which at worst loses a few neighbours.
    PL_HD static std::uint64_t key_at(std::uint64_t body, const Vec3& place) {
        const auto append = [](std::uint64_t key, double x, int bits) {
            const auto whole = static_cast<std::int64_t>(floor(x)) + (1 << bits) / 2;
            return key << bits | static_cast<std::uint64_t>(whole) % (1U << bits);
        };
        return append(append(append(body, place.x, column_bits), place.y, column_bits), heights * place.z, height_bits);
    }
};

} // namespace pl::mpm
