#include "mpm/cpu/kernels.h"

#include "math/lanes.h"
#include "mpm/transfer.h"

namespace pl {
inline namespace PLIANT_ISA {
namespace {

using namespace mpm;

static_assert(particle_tile % lane_count == 0, "a pack of lanes never straddles two tiles");

/// A stencil for each lane, laid out for loops that take one particle at a time.
struct LaneStencils {
    alignas(64) float weights[3][3][lane_count];
    alignas(64) float first[lane_count];

    PL_HD explicit LaneStencils(const Stencil<Lanes>& stencil) {
        store_lanes(first, stencil.tile_index());
        for (int axis = 0; axis < 3; ++axis) {
            for (int node = 0; node < 3; ++node) {
                store_lanes(weights[axis][node], spline_weight(node, stencil.fraction[axis]));
            }
        }
    }
};

/// The particles of one bin that share a pack of lanes. At the two ends of a bin, the other lanes belong to other
/// threads and are neither read nor written: they carry copies of a lane of our own.
template <bool Whole>
struct Pack {
    const Quad* tile;
    Cell origin;
    Index first;    ///< The particle in lane 0.
    int begin, end; ///< Our lanes.

    PL_HD int own(int lane) const { return Whole ? lane : min(max(lane, begin), end - 1); }

    template <class Number, class Load>
    PL_HD Lanes read(const Number* from, const Load& load_all) const {
        if constexpr (Whole) {
            return load_all(from);
        } else {
            Number copies[lane_count];
            for (int lane = 0; lane < lane_count; ++lane) {
                copies[lane] = from[own(lane)];
            }
            return load_all(copies);
        }
    }

    PL_HD void write(float* to, const Lanes& lanes) const {
        if constexpr (Whole) {
            store_lanes(to, lanes);
        } else {
            float values[lane_count];
            store_lanes(values, lanes);
            for (int lane = 0; lane < lane_count; ++lane) {
                to[own(lane)] = values[own(lane)];
            }
        }
    }

    template <template <class> class Shape>
    PL_HD Shape<Lanes> load(const View<Shape<float>>& view) const {
        Shape<Lanes> value;
        const float* from = view.address(first);
        for (int c = 0; c < Components<Shape<float>>::count; ++c) {
            component(value, c) = read(from + c * particle_tile, [](const float* all) { return load_lanes(all); });
        }
        return value;
    }

    template <template <class> class Shape>
    PL_HD void store(const View<Shape<float>>& view, Shape<Lanes> value) const {
        float* to = view.address(first);
        for (int c = 0; c < Components<Shape<float>>::count; ++c) {
            write(to + c * particle_tile, component(value, c));
        }
    }

    PL_HD Vector3<Lanes> cell_in_tile(const View<Cell>& view) const {
        const auto on = [&](int axis) {
            return read(view.address(first) + axis * particle_tile,
                        [&](const std::int32_t* all) { return load_difference(all, origin[axis]); });
        };
        return {on(0), on(1), on(2)};
    }

    /// Each particle reads whole nodes, four channels at a time, which is far cheaper than a SIMD gather.
    PL_HD Moments<Sample<Lanes>> gather(const Stencil<Lanes>& stencil) const {
        const LaneStencils stencils(stencil);
        Quad sums[4][lane_count];
        for (int lane = 0; lane < lane_count; ++lane) {
            const Moments<Quad> found =
                gather_moments(tile + static_cast<int>(stencils.first[lane]),
                               [&](int axis, int node) { return stencils.weights[axis][node][lane]; });
            sums[0][lane] = found.sum;
            sums[1][lane] = found.x;
            sums[2][lane] = found.y;
            sums[3][lane] = found.z;
        }
        Moments<Sample<Lanes>> moments;
        quads_to_lanes(sums[0], moments.sum.xyz, moments.sum.w);
        quads_to_lanes(sums[1], moments.x.xyz, moments.x.w);
        quads_to_lanes(sums[2], moments.y.xyz, moments.y.w);
        quads_to_lanes(sums[3], moments.z.xyz, moments.z.w);
        return moments;
    }

    PL_HD static bool any(const LaneMask& mask) { return any_lane(mask); }

private:
    PL_HD static Lanes& component(Vector3<Lanes>& vector, int c) { return vector[c]; }
    PL_HD static Lanes& component(Matrix3<Lanes>& matrix, int c) { return matrix[c / 3][c % 3]; }
};

PL_HD void mark_touched(Tile& tile, int first_node) {
    constexpr std::uint64_t three_by_three = 0x070707;
    for (int x = 0; x < 3; ++x) {
        tile.touched[first_node / 64 + x] |= three_by_three << first_node % 64;
    }
}

PL_HD void scatter(const Deposit<Lanes>& deposit, float mass, int begin, int end, Tile& tile) {
    const LaneStencils stencils(deposit.stencil);
    Quad base[lane_count], along_x[lane_count], along_y[lane_count], along_z[lane_count];
    lanes_to_quads(deposit.momentum, Lanes(mass), base);
    lanes_to_quads(deposit.slope.x, Lanes(0.0F), along_x);
    lanes_to_quads(deposit.slope.y, Lanes(0.0F), along_y);
    lanes_to_quads(deposit.slope.z, Lanes(0.0F), along_z);
    for (int lane = begin; lane < end; ++lane) {
        const auto weight = [&](int axis, int node) { return stencils.weights[axis][node][lane]; };
        Quad* first = reinterpret_cast<Quad*>(tile.nodes) + static_cast<int>(stencils.first[lane]);
        const Quad dx = along_x[lane], dy = along_y[lane], dz = along_z[lane];
        const float wz[3] = {weight(2, 0), weight(2, 1), weight(2, 2)};
        const float wy[3] = {weight(1, 0), weight(1, 1), weight(1, 2)};
        Quad sheet = base[lane];
        for (int i = 0; i < 3; ++i, sheet += dx) {
            const float wx = weight(0, i);
            Quad row = wx * sheet;
            const Quad next_row = wx * dy, next_node = wx * dz;
            for (int j = 0; j < 3; ++j, row += next_row) {
                Quad* nodes = first + (i * tile_side + j) * tile_side;
                const Quad a = wy[j] * row, b = a + wy[j] * next_node, c = b + wy[j] * next_node;
                nodes[0] += wz[0] * a;
                nodes[1] += wz[1] * b;
                nodes[2] += wz[2] * c;
            }
        }
    }
    if (any_lane(deposit.touching > Lanes(0.0F))) {
        float touching[lane_count];
        store_lanes(touching, deposit.touching);
        for (int lane = begin; lane < end; ++lane) {
            if (touching[lane] > 0) {
                mark_touched(tile, static_cast<int>(stencils.first[lane]));
            }
        }
    }
}

/// Calls visit(node of the block, node of the tile) for the first of each row of four nodes in an octant.
template <class Visit>
PL_HD void for_each_row(int octant, const Visit& visit) {
    for (int n = 0; n < block_nodes; n += block_side) {
        visit(n, tile_index(octant_offset(octant) + block_offset(n)));
    }
}

template <class AnyLaw>
PL_HD void pass_bin(const Round& round, const Bin& bin, const AnyLaw& law, Tile& out, Watch<Lanes>& watch) {
    // Local copies: the compiler must assume that stores to particles and tiles change anything else.
    const Particles particles = round.particles;
    const Body body = round.bodies[bin.body];
    const Pass pass = round.clock->pass;

    alignas(64) Quad in[tile_nodes];
    for (int octant = 0; octant < 8; ++octant) {
        const Node* block = round.grid.nodes + std::size_t{bin.blocks[octant]} * block_nodes;
        for_each_row(octant, [&](int n, int t) { __builtin_memcpy(in + t, block + n, block_side * sizeof(Node)); });
    }
    __builtin_memset(static_cast<void*>(&out), 0, sizeof(Tile));

    for (Index first = bin.begin / lane_count * lane_count; first < bin.end; first += lane_count) {
        const auto begin = static_cast<int>(max(first, bin.begin) - first);
        const auto end = static_cast<int>(min(first + lane_count, bin.end) - first);
        const Deposit<Lanes> deposit =
            end - begin == lane_count
                ? pass_particles(Pack<true>{in, bin.origin, first, begin, end}, particles, body, law, pass, watch)
                : pass_particles(Pack<false>{in, bin.origin, first, begin, end}, particles, body, law, pass, watch);
        if (pass.beginning != 0) {
            scatter(deposit, body.mass, begin, end, out);
        }
    }
}

__attribute__((flatten)) Extremes pass_bins(const Round& round, Tile* tiles, Index begin, Index end) {
    [[maybe_unused]] const FlushSubnormals flush;
    Extremes extremes;
    for (Index b = begin; b < end; ++b) {
        const Bin bin = round.grid.bins[b];
        Watch<Lanes> watch;
        visit_law(round.bodies[bin.body].law, [&](const auto law) { pass_bin(round, bin, law, tiles[b], watch); });
        extremes =
            merge(extremes, {largest_lane(watch.rate), 0, largest_lane(watch.reach),
                             failure_code(bin.body, largest_lane(watch.crushed) > 0, largest_lane(watch.torn) > 0)});
    }
    return extremes;
}

__attribute__((flatten)) Extremes pass_blocks(const Round& round, const Tile* tiles, Index begin, Index end) {
    [[maybe_unused]] const FlushSubnormals flush;
    const GridView grid = round.grid;
    const Pass pass = round.clock->pass;
    Extremes extremes;
    for (Index block = begin; block < end; ++block) {
        Quad sums[block_nodes] = {};
        std::uint64_t touched = 0;
        for (Index l = grid.first_link[block]; l < grid.first_link[block + 1]; ++l) {
            const Tile& tile = tiles[grid.links[l] / 8];
            for_each_row(static_cast<int>(grid.links[l] % 8), [&](int n, int t) {
                for (int z = 0; z < block_side; ++z) {
                    sums[n + z] += reinterpret_cast<const Quad*>(tile.nodes)[t + z];
                }
                touched |= (tile.touched[t / 64] >> t % 64 & 0xf) << n;
            });
        }
        for (Index n = 0; n < block_nodes; ++n) {
            const Index node = block * block_nodes + n;
            const Node sum{{sums[n][0], sums[n][1], sums[n][2]}, sums[n][3]};
            const Vec3f velocity = update_node(sum, (touched >> n & 1) != 0, node, pass, round.contacts);
            grid.nodes[node].xyz = velocity;
            extremes.speed = max(extremes.speed, dot(velocity, velocity));
        }
    }
    return extremes;
}

} // namespace

extern const CpuKernels mpm_kernels{pass_bins, pass_blocks};

} // namespace PLIANT_ISA
} // namespace pl
