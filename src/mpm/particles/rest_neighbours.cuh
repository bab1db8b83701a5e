// Finds the particles of a body that began near each other.
#pragma once

#include "mpm/particles/particles.h"
#include "pliant/exec/for_each.cuh"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// The particles, sorted by where they began: by body, by column along z, and by height in the column.
struct RestNeighbours {
    /// Columns are as wide as the radius, and heights are in eighths of it.
    static constexpr int column_bits = 14, height_bits = 20, heights = 8;
    static constexpr int key_bits = 16 + 2 * column_bits + height_bits;

    Particles particles;
    const Body* bodies;
    const std::uint64_t* keys; ///< In ascending order.
    const Index* order;        ///< The item of each: see RestOrder.
    Index count;

    PL_HD float radius(Index i) const { return bodies[body_of(i)].rest_radius(); }
    PL_HD std::uint64_t key_of(Index i) const { return key_at(body_of(i), place_of(i)); }

    /// Calls visit(other) for the items that began within the radius of a particle, itself included, and for some
    /// others.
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
    /// The first item of a particle's body.
    PL_HD Index first_in_body(Index i) const {
        return order[lower_bound(keys, count, std::uint64_t{body_of(i)} << (key_bits - 16))];
    }
    PL_HD Vec3 rest_place(Index i) const {
        return particles.start(i) - double{particles.volume.load(i)} * cast<double>(bodies[body_of(i)].jet);
    }
    /// In radii.
    PL_HD Vec3 place_of(Index i) const { return rest_place(i) / double{radius(i)}; }

    /// The numbers wrap around far from the origin, which at worst loses a few neighbours.
    PL_HD static std::uint64_t key_at(std::uint64_t body, const Vec3& place) {
        const auto append = [](std::uint64_t key, double x, int bits) {
            const auto whole = static_cast<std::int64_t>(floor(x)) + (1 << bits) / 2;
            return key << bits | static_cast<std::uint64_t>(whole) % (1U << bits);
        };
        return append(append(append(body, place.x, column_bits), place.y, column_bits), heights * place.z, height_bits);
    }
};

/// Sorts items for RestNeighbours. Item k is the particle particle_of(k).
class RestOrder {
public:
    template <class ParticleOf>
    RestOrder(const Particles& particles, const Body* bodies, Index count, Scratch& scratch,
              const ParticleOf& particle_of)
        : keys_(scratch.borrow<std::uint64_t>(count)), order_(scratch.borrow<Index>(count)),
          neighbours_{particles, bodies, keys_.data(), order_.data(), count} {
        for_each(scratch.executor(), count,
                 WriteKey<ParticleOf>{neighbours_, particle_of, keys_.data(), order_.data()});
        scratch.executor().sort_pairs(keys_.data(), order_.data(), count, RestNeighbours::key_bits, scratch);
    }

    const RestNeighbours& neighbours() const { return neighbours_; }

    template <class ParticleOf>
    struct WriteKey {
        RestNeighbours neighbours;
        ParticleOf particle_of;
        std::uint64_t* keys;
        Index* order;

        PL_HD void operator()(Index k) const {
            keys[k] = neighbours.key_of(particle_of(k));
            order[k] = k;
        }
    };

private:
    Scratch::Loan<std::uint64_t> keys_;
    Scratch::Loan<Index> order_;
    RestNeighbours neighbours_;
};

} // namespace pl::mpm
