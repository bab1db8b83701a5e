// Results from the particles of one body, in the scene's units.
#pragma once

#include "mpm/grid/blocks.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Means over the particles.
struct Means {
    Vec3 position, velocity;
    Vec3 moment; ///< The moment of velocity about the mean position.
    double squared_speed = 0;
    double energy = 0; ///< Per rest volume.
    double volume_ratio = 0;

    PL_HD friend Means operator+(const Means& a, const Means& b) {
        return {a.position + b.position,           a.velocity + b.velocity, a.moment + b.moment,
                a.squared_speed + b.squared_speed, a.energy + b.energy,     a.volume_ratio + b.volume_ratio};
    }
};

enum class Quantity { displacement, velocity, stress, von_mises, volume_ratio, plastic_strain };

constexpr int components_of(Quantity quantity) {
    return quantity == Quantity::stress ? 6 : quantity <= Quantity::velocity ? 3 : 1;
}

/// A material point that follows the particle that started nearest to it.
struct Tracer {
    Index first_body = 0, last_body = 0; ///< The particle belongs to one of these bodies.
    Index id = max_items;                ///< Of the particle; max_items if there is none within two cells.
    Vec3 start;                          ///< In cells.
    Vec3 lever{};                        ///< From the particle to there.
    Vec3 displacement{};
    Index place = max_items, body = 0; ///< Of the particle in storage, at the last `follow`. It may have been removed.
};

/// The greatest von Mises stress, and where its particle started.
struct StressPeak {
    double von_mises = 0;
    Vec3 start{};

    PL_HD friend bool operator<(const StressPeak& a, const StressPeak& b) { return a.von_mises < b.von_mises; }
};

class Readout {
public:
    /// With a `fixed_population` no particle is added or removed, so a body's ids span the same range as its particles.
    Readout(const Particles& particles, double cell_size, bool fixed_population, Scratch& scratch)
        : particles_(particles), cell_size_(cell_size), fixed_population_(fixed_population), scratch_(&scratch) {}

    /// All zero for a body with no particles.
    Means means(const Body& body) const;
    StressPeak peak_stress(const Body& body) const;

    /// A body's particles in order of id, whatever order they are stored in.
    struct Listing {
        Body body;
        Scratch::Loan<Index> order;
    };
    Listing list(const Body& body) const;

    std::vector<Vec3> positions(const Listing& listing) const;
    std::vector<std::uint32_t> ids(const Listing& listing) const;
    std::vector<float> values(const Listing& listing, Quantity quantity) const;
    std::vector<float> floats(const Listing& listing, const Strides& entry, int components) const;

    /// Cauchy stresses, in the order of storage. `out` is in the executor's memory.
    void find_stresses(const Body& body, Mat3* out) const;

    /// Finds each tracer's particle. The particles must not have moved yet.
    void bind(std::vector<Tracer>& tracers, const GridView& grid) const;

    /// Updates each tracer's displacement from its particle's, extrapolated to the point by the particle's strain. A
    /// tracer whose particle has been removed stays where it is.
    void follow(std::span<Tracer> tracers, Index particle_count) const;
    /// The Cauchy stress of the particle at this place in storage.
    Mat3 stress_of(Index place, const Law& law) const;

private:
    Particles particles_;
    double cell_size_;
    bool fixed_population_;
    Scratch* scratch_;
};

} // namespace pl::mpm
