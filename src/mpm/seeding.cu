#include "mpm/seeding.h"

#include "pliant/exec/reduce.cuh"
#include "pliant/sampling/sobol.h"

#include <bit>

namespace pl::mpm {
namespace {

/// How much of a cube of cells is in the shape. `empty` is zero, so a compaction drops it.
enum Filling : std::uint8_t { empty, partial, full };

PL_HD Filling filling_of(int cover) {
    return cover == 0 ? empty : full;
}

PL_HD Filling classify(const Solid& solid, const Vec3& center, double radius) {
    if (solid.kind != Solid::Kind::mesh) { // Testing each point of these costs no more than testing the cube.
        return solid.distance(center, radius).value > radius ? empty : partial;
    }
    // At a hole in the mesh the inside ends without any triangle, but the winding number shows that one is near.
    const double clearance = solid.has_holes ? 2 * radius : radius;
    if (solid.tree.nearest(center, clearance).facet != max_items) {
        return partial;
    }
    const double winding = solid.tree.winding_number(center), whole = floor(winding + 0.5);
    return solid.has_holes && abs(winding - whole) > 0.2 ? partial : filling_of(max(0, static_cast<int>(whole)));
}

/// Gives each item `copies` neighbouring copies.
void repeat_items(Subfield& items, Index copies, Scratch& scratch) {
    const std::size_t wanted = std::size_t{items.size()} * copies;
    if (wanted > max_items) {
        throw std::bad_alloc();
    }
    const auto count = static_cast<Index>(wanted);
    const auto loan = scratch.borrow<Index>(count);
    Index* sources = loan.data();
    for_each(items.executor(), count, [=] PL_KERNEL(Index i) { sources[i] = i / copies; });
    items.gather(sources, count, scratch);
}

/// Splits each cube into eight with the given side, and drops those that miss the solid.
void split_cubes(Subfield& cubes, std::int32_t side, const Solid& solid, double cell_size, Scratch& scratch) {
    repeat_items(cubes, 8, scratch);
    const auto corner = cubes.view<Cell>("cell");
    const auto filling = cubes.view<std::uint8_t>("filling");
    const auto loan = scratch.borrow<std::uint8_t>(cubes.size());
    std::uint8_t* keep = loan.data();
    for_each<Grain::heavy>(cubes.executor(), cubes.size(), [=] PL_KERNEL(Index i) {
        const Cell low = corner.load(i) + side * cast<std::int32_t>(Vector3<Index>{i >> 2 & 1, i >> 1 & 1, i & 1});
        corner.store(i, low);
        if (filling.load(i) == partial) {
            const Vec3 center = cell_size * (cast<double>(low) + splat(0.5 * side));
            filling.store(i, classify(solid, center, 0.87 * side * cell_size)); // Half the diagonal, rounded up.
        }
        keep[i] = filling.load(i);
    });
    cubes.compact(keep, scratch);
}

/// Turns each cell into the points of the pattern, and drops those that miss the solid.
void seed_cells(Subfield& cells, std::span<const Vec3> pattern, const Solid& solid, double cell_size,
                Scratch& scratch) {
    const auto per_cell = static_cast<Index>(pattern.size());
    repeat_items(cells, per_cell, scratch);
    const Buffer<Vec3> uploaded(cells.executor(), pattern);
    const Vec3* points = uploaded.data();
    const auto cell = cells.view<Cell>("cell");
    const auto initial_offset = cells.view<Vec3f>("initial_offset");
    const auto filling = cells.view<std::uint8_t>("filling");
    const auto loan = scratch.borrow<std::uint8_t>(cells.size());
    std::uint8_t* keep = loan.data();
    for_each<Grain::heavy>(cells.executor(), cells.size(), [=] PL_KERNEL(Index i) {
        initial_offset.store(i, cast<float>(points[i % per_cell]));
        if (filling.load(i) == partial) {
            const Vec3 point = cell_size * (cast<double>(cell.load(i)) + cast<double>(initial_offset.load(i)));
            filling.store(i, filling_of(solid.cover(point)));
        }
        keep[i] = filling.load(i);
    });
    cells.compact(keep, scratch);
}

struct Places {
    View<Cell> cell;
    View<Vec3f> initial_offset;

    explicit Places(const Subfield& places)
        : cell(places.view<Cell>("cell")), initial_offset(places.view<Vec3f>("initial_offset")) {}
    PL_HD Vec3 operator()(Index i) const { return cast<double>(cell.load(i)) + cast<double>(initial_offset.load(i)); }
};

} // namespace

Seeds seed(const PlacedShape& shape, double cell_size, std::span<const Vec3> pattern, Scratch& scratch) {
    Seeds seeds{Subfield(scratch.executor(),
                         {entry<Cell>("cell"), entry<Vec3f>("initial_offset"), entry<std::uint8_t>("filling")}),
                0,
                {}};
    Subfield& places = seeds.places;
    const Vec3 low = floor(shape.bounds().min / cell_size);
    const double extent = max_norm(floor(shape.bounds().max / cell_size) - low) + 1;
    places.resize(1);
    places.upload<Cell>("cell", std::array{cast<std::int32_t>(low)});
    places.upload<std::uint8_t>("filling", std::array<std::uint8_t, 1>{partial});
    for (Index side = std::bit_ceil(static_cast<Index>(extent)) / 2; side >= 1; side /= 2) {
        split_cubes(places, static_cast<std::int32_t>(side), shape.solid(), cell_size, scratch);
    }
    seed_cells(places, pattern, shape.solid(), cell_size, scratch);

    const Index count = places.size();
    seeds.volume = shape.solid().has_holes ? count / static_cast<double>(pattern.size())
                                           : shape.volume() / (cell_size * cell_size * cell_size);
    seeds.center = reduce(scratch, count, Vec3{}, Places(places)) / max(1.0 * count, 1.0);
    return seeds;
}

Seeds seed(std::span<const Vec3> points, double volume, double cell_size, Scratch& scratch) {
    Seeds seeds{Subfield(scratch.executor(), {entry<Cell>("cell"), entry<Vec3f>("initial_offset")}),
                volume / (cell_size * cell_size * cell_size),
                {}};
    const auto count = static_cast<Index>(points.size());
    seeds.places.resize(count);
    const Buffer<Vec3> uploaded(scratch.executor(), points);
    const Vec3* given = uploaded.data();
    const Places places(seeds.places);
    for_each(scratch.executor(), count, [=] PL_KERNEL(Index i) {
        const Vec3 place = given[i] / cell_size;
        places.cell.store(i, cast<std::int32_t>(floor(place)));
        places.initial_offset.store(i, cast<float>(place - floor(place)));
    });
    seeds.center = reduce(scratch, count, Vec3{}, places) / count;
    return seeds;
}

double share_inside(const Seeds& seeds, const Solid& solid, const Pose& pose, double cell_size, Scratch& scratch) {
    const Index count = seeds.places.size(), samples = min(count, Index{4096});
    const Places place(seeds.places);
    const Index inside = reduce(scratch, samples, Index{0}, [=] PL_KERNEL(Index sample) {
        const Index i = samples == count ? sample : static_cast<Index>(mix_bits(sample) % count);
        return Index{solid.cover(pose.at_rest(cell_size * place(i))) > 0};
    });
    return inside / static_cast<double>(samples);
}

void place_particles(const Seeds& seeds, const Particles& particles, Index first, std::uint16_t body,
                     const Vec3& velocity, const Vec3& angular_velocity) {
    const Places place(seeds.places);
    const Vec3 center = seeds.center;
    for_each(seeds.places.executor(), seeds.places.size(), [=] PL_KERNEL(Index seed_index) {
        const Index i = first + seed_index;
        particles.cell.store(i, place.cell.load(seed_index));
        particles.first_cell.store(i, place.cell.load(seed_index));
        particles.initial_offset.store(i, place.initial_offset.load(seed_index));
        particles.offset.store(i, {});
        particles.strain.store(i, {});
        particles.velocity.store(i, cast<float>(velocity + cross(angular_velocity, place(seed_index) - center)));
        particles.velocity_gradient.store(i, cast<float>(skew(angular_velocity)));
        particles.id.store(i, i);
        particles.body.store(i, body);
    });
}

} // namespace pl::mpm
