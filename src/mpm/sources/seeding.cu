#include "mpm/sources/seeding.h"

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

/// Whether all of a cell of the solid is deeper than its outer layer.
PL_HD bool is_deep(const Solid& solid, const Cell& cell, double cell_size, float layer) {
    const Vec3 center = cell_size * (cast<double>(cell) + splat(0.5));
    const double reach = (0.87 + layer) * cell_size;
    return solid.kind == Solid::Kind::mesh ? solid.tree.nearest(center, reach).facet == max_items
                                           : solid.form_distance(center).value < -2 * reach;
}

/// The depth of a point that is inside the solid, up to `limit`, and the outward normal.
PL_HD Distance depth_at(const Solid& solid, const Vec3& point, double limit) {
    if (solid.kind != Solid::Kind::mesh) {
        const Distance found = solid.form_distance(point);
        return {min(-found.value, limit), found.normal};
    }
    const Nearest found = solid.tree.nearest(point, limit);
    return found.facet != max_items && found.distance > 0
               ? Distance{found.distance, (found.point - point) / found.distance}
               : Distance{found.facet != max_items ? 0 : limit, {}};
}

/// Each other face is found from a point that has backed away from those before it. The few particles that give the
/// nodes beyond an edge their mass must all carry load, so a tip reaches further than a ball.
PL_HD Capsule capsule_at(const Solid& solid, const Vec3& point, double cell_size, float spacing) {
    const double outer = outer_layer(spacing) * cell_size, layer = outer_layer(2 * spacing) * cell_size;
    const Distance nearest = depth_at(solid, point, outer);
    if (nearest.value >= outer) {
        return {0.5F * spacing, {}, {}};
    }
    Vec3 tip, back = (nearest.value - 1.01 * layer) * nearest.normal, last;
    for (int face = 1; face < 3; ++face) {
        const Distance next = depth_at(solid, point + back, layer);
        const Vec3 along =
            next.normal - dot(next.normal, nearest.normal) * nearest.normal - dot(next.normal, last) * last;
        if (next.value >= layer || dot(along, along) < 0.5) {
            break;
        }
        tip += max(next.value + dot(next.normal, back - tip) - nearest.value, 0.0) / dot(along, along) * along;
        back += (next.value - 1.01 * layer) / dot(along, along) * along;
        last = normalized(along);
    }
    const bool fits = tip == Vec3{} || (length(tip) < 1.5 * layer &&
                                        depth_at(solid, point + tip, layer).value > nearest.value - 0.02 * cell_size);
    return {static_cast<float>(nearest.value / cell_size), fits ? cast<float>(tip / cell_size) : Vec3f{},
            cast<std::int8_t>(127.0 * nearest.normal)};
}

/// Turns each cell into the points of the pattern, and drops those that miss the solid.
void seed_cells(Subfield& cells, std::span<const Vec3> pattern, const Solid& solid, double cell_size,
                Scratch& scratch) {
    const auto per_cell = static_cast<Index>(pattern.size());
    const auto spacing = static_cast<float>(1 / std::cbrt(per_cell));
    const auto corner = cells.view<Cell>("cell");
    const auto deep_radius = cells.view<float>("radius");
    for_each<Grain::heavy>(cells.executor(), cells.size(), [=] PL_KERNEL(Index i) {
        deep_radius.store(i, is_deep(solid, corner.load(i), cell_size, outer_layer(spacing)) ? 0.5F * spacing : 0);
    });
    repeat_items(cells, per_cell, scratch);
    const auto radius = cells.view<float>("radius");
    const auto tip = cells.view<Vec3f>("tip");
    const auto normal = cells.view<Vector3<std::int8_t>>("normal");
    const Buffer<Vec3> uploaded(cells.executor(), pattern);
    const Vec3* points = uploaded.data();
    const auto cell = cells.view<Cell>("cell");
    const auto initial_offset = cells.view<Vec3f>("initial_offset");
    const auto filling = cells.view<std::uint8_t>("filling");
    const auto loan = scratch.borrow<std::uint8_t>(cells.size());
    std::uint8_t* keep = loan.data();
    for_each<Grain::heavy>(cells.executor(), cells.size(), [=] PL_KERNEL(Index i) {
        initial_offset.store(i, cast<float>(points[i % per_cell]));
        const Vec3 point = cell_size * (cast<double>(cell.load(i)) + cast<double>(initial_offset.load(i)));
        if (filling.load(i) == partial) {
            filling.store(i, filling_of(solid.cover(point)));
        }
        if (filling.load(i) != empty && radius.load(i) == 0) {
            const Capsule capsule = capsule_at(solid, point, cell_size, spacing);
            radius.store(i, capsule.radius);
            tip.store(i, capsule.tip);
            normal.store(i, capsule.normal);
        }
        keep[i] = filling.load(i);
    });
    cells.compact(keep, scratch);
}

std::vector<Member> seed_entries() {
    return {entry<Cell>("cell"), entry<Vec3f>("initial_offset"),        entry<float>("radius"),
            entry<Vec3f>("tip"), entry<Vector3<std::int8_t>>("normal"), entry<std::uint8_t>("filling")};
}

template <class T>
struct CopyChosen {
    View<T> from, to;
    const Index* chosen;

    PL_HD void operator()(Index i) const { to.store(i, from.load(chosen[i])); }
};

template <class T>
void copy_chosen(const Subfield& from, const char* name, const Index* chosen, Subfield& to) {
    const View<T> in = from.view<T>(name), out = to.view<T>(name);
    for_each(to.executor(), to.size(), CopyChosen<T>{in, out, chosen});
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
    Seeds seeds{Subfield(scratch.executor(), seed_entries()), 0, {}};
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
    Seeds seeds{Subfield(scratch.executor(), seed_entries()), volume / (cell_size * cell_size * cell_size), {}};
    const auto count = static_cast<Index>(points.size());
    seeds.places.resize(count);
    const Buffer<Vec3> uploaded(scratch.executor(), points);
    const Vec3* given = uploaded.data();
    const Places places(seeds.places);
    const auto radius = seeds.places.view<float>("radius");
    const auto half_spacing = static_cast<float>(min(0.5 * std::cbrt(seeds.volume / count), 1.0));
    for_each(scratch.executor(), count, [=] PL_KERNEL(Index i) {
        const Vec3 place = given[i] / cell_size;
        places.cell.store(i, cast<std::int32_t>(floor(place)));
        places.initial_offset.store(i, cast<float>(place - floor(place)));
        radius.store(i, half_spacing);
    });
    seeds.center = reduce(scratch, count, Vec3{}, places) / count;
    return seeds;
}

Subfield chosen_places(const Seeds& seeds, std::span<const Index> chosen) {
    Subfield places(seeds.places.executor(), seed_entries());
    places.resize(static_cast<Index>(chosen.size()));
    const Buffer<Index> list(places.executor(), chosen);
    copy_chosen<Cell>(seeds.places, "cell", list.data(), places);
    copy_chosen<Vec3f>(seeds.places, "initial_offset", list.data(), places);
    copy_chosen<float>(seeds.places, "radius", list.data(), places);
    copy_chosen<Vec3f>(seeds.places, "tip", list.data(), places);
    copy_chosen<Vector3<std::int8_t>>(seeds.places, "normal", list.data(), places);
    return places;
}

std::vector<Vec3> positions_of(const Seeds& seeds, double cell_size) {
    Buffer<Vec3> positions(seeds.places.executor(), seeds.places.size());
    Vec3* out = positions.data();
    const Places place(seeds.places);
    for_each(seeds.places.executor(), seeds.places.size(), [=] PL_KERNEL(Index i) { out[i] = cell_size * place(i); });
    return positions.download();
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
    const auto radius = seeds.places.view<float>("radius");
    const auto tip = seeds.places.view<Vec3f>("tip");
    const auto normal = seeds.places.view<Vector3<std::int8_t>>("normal");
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
        particles.radius.store(i, radius.load(seed_index));
        particles.tip.store(i, tip.load(seed_index));
        particles.normal.store(i, normal.load(seed_index));
        particles.id.store(i, i);
        particles.body.store(i, body);
    });
}

Buffer<Capsule> take_capsules(Subfield& particles) {
    const Index count = particles.size();
    Buffer<Capsule> capsules(particles.executor(), count);
    capsules.zero();
    Capsule* by_id = capsules.data();
    const Particles all = Particles::of(particles);
    for_each(particles.executor(), count, [=] PL_KERNEL(Index i) {
        if (all.id.load(i) < count) {
            by_id[all.id.load(i)] = {all.radius.load(i), all.tip.load(i), all.normal.load(i)};
        }
    });
    return capsules;
}

void restore_capsules(const Buffer<Capsule>& capsules, const Buffer<Body>& bodies, Subfield& particles) {
    const auto count = static_cast<Index>(capsules.size());
    const Capsule* by_id = capsules.data();
    const Body* table = bodies.data();
    const Particles all = Particles::of(particles);
    for_each(particles.executor(), particles.size(), [=] PL_KERNEL(Index i) {
        const Index id = all.id.load(i);
        const Body& body = table[all.body.load(i)];
        const bool has_turned = is_plastic(body.law); // Those checkpoints have no rotation for it either.
        all.radius.store(i, id < count ? by_id[id].radius : 0.5F * body.spacing);
        all.tip.store(i, id < count && !has_turned ? by_id[id].tip : Vec3f{});
        all.normal.store(i, id < count && !has_turned ? by_id[id].normal : Vector3<std::int8_t>{});
        all.side.store(i, 0);
    });
}

} // namespace pl::mpm
