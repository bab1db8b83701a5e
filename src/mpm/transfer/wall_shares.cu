#include "mpm/transfer/wall_shares.h"

#include "pliant/exec/for_each.cuh"
#include "pliant/exec/scratch.h"

#include <bit>

namespace pl::mpm {
namespace {

/// The cell that is centred on a node, as eight cubes. Each has the share of it that is in a collider, out of 255.
struct Cubes {
    std::uint8_t taken[8];
};

struct SampleColliders {
    GridView grid;
    BoundaryView view;
    Cubes* cubes;

    /// A sheet has no volume, and a plate under half a cell thick is taken to have none.
    PL_HD double share_of_cube(const ColliderPiece& piece, const Vec3& point) const {
        const double side = 0.5 * view.cell_size;
        const Distance found = piece.solid.distance(point, side);
        const bool is_plate = piece.may_be_thin && abs(found.value) < side / 2 &&
                              piece.solid.cover(point - (found.value + side) * found.normal) == 0;
        return is_plate ? 0 : min(max(0.5 - found.value / side, 0.0), 1.0);
    }

    PL_HD void operator()(Index node) const {
        const Index block = node / block_nodes, bin = grid.links[grid.first_link[block]] / 8;
        const Vec3 place = cast<double>(grid.block_origin(block) + block_offset(static_cast<int>(node % block_nodes)));
        Cubes own{};
        for (Index k = view.first_near[bin]; k < view.first_near[bin + 1]; ++k) { // Any of its bins knows them all.
            const ColliderPiece& piece = view.pieces[view.near[k]];
            if (piece.sink || piece.solid.has_holes) {
                continue;
            }
            const Collider& collider = view.colliders[piece.owner];
            const auto at_rest = [&](const Vec3& p) {
                return view.cell_size * (collider.moves ? collider.at_rest(p) : p);
            };
            constexpr double reach = 0.7; // From the node to the middle of a cube, and on to its face.
            const double distance = piece.solid.distance(at_rest(place), view.cell_size).value / view.cell_size;
            for (int cube = 0; cube < 8 && distance < reach; ++cube) {
                const Vec3 step = cast<double>(octant_offset(cube)) / (2.0 * block_side) - splat(0.25);
                const double share = distance < -reach ? 1 : share_of_cube(piece, at_rest(place + step));
                own.taken[cube] += static_cast<std::uint8_t>(floor(share * (255 - own.taken[cube]) + 0.5));
            }
        }
        cubes[node] = own;
    }
};

struct WeighCubes {
    StepContext context;
    const Cubes* cubes;
    float* shares;

    /// The integral of the quadratic B-spline over half cell 0 to 5 of its support.
    PL_HD static float weight_of(int half) {
        return half == 2 || half == 3 ? 1.0F / 3 : half % 5 == 0 ? 1.0F / 48 : 7.0F / 48;
    }

    /// A node next to one of this block, or null if the grid does not have it in any of the block's bins.
    PL_HD const Cubes* neighbour(Index block, const Cell& node) const {
        const GridView& grid = context.grid;
        for (Index l = grid.first_link[block]; l < grid.first_link[block + 1]; ++l) {
            const Cell in_tile = node + octant_offset(static_cast<int>(grid.links[l] % 8));
            if (min(in_tile, splat(tile_side - 1)) == max(in_tile, Cell{})) {
                return cubes + GridView::node_index(grid.bins[grid.links[l] / 8].blocks, in_tile);
            }
        }
        return nullptr;
    }

    PL_HD float in_colliders(Index block, int n) const {
        float sum = 0;
        for (int around = 0; around < 27; ++around) {
            const Cell step{around / 9, around / 3 % 3, around % 3};
            const Cubes* next = neighbour(block, block_offset(n) + step - splat(1));
            const Cubes own = next != nullptr ? *next : cubes[block * block_nodes + n];
            for (int cube = 0; cube < 8 && std::bit_cast<std::uint64_t>(own) != 0; ++cube) {
                const Cell half = 2 * step + octant_offset(cube) / block_side;
                sum += weight_of(half.x) * weight_of(half.y) * weight_of(half.z) * static_cast<float>(own.taken[cube]);
            }
        }
        return sum / 255;
    }

    /// Other fields, and the other sides of its own.
    PL_HD float in_others(Index block, int n) const {
        const GridView& grid = context.grid;
        const Cell origin = grid.block_origin(block);
        float share = 0;
        for (const int step : {-1, 1}) {
            for (Index other = block + step; other < grid.block_count && grid.block_origin(other) == origin;
                 other += step) {
                const Bin& bin = grid.first_bin(other);
                if (context.multi_field.law_between(grid.first_bin(block).field, bin.field).kind !=
                    FieldLaw::disabled) {
                    share += grid.nodes[std::size_t{other} * block_nodes + n].w / context.bodies[bin.body].packed;
                }
            }
        }
        return share;
    }

    PL_HD void operator()(Index node) const {
        const GridView& grid = context.grid;
        const Index block = node / block_nodes;
        const auto n = static_cast<int>(node % block_nodes);
        bool is_near = false;
        for (Index l = grid.first_link[block]; l < grid.first_link[block + 1] && cubes != nullptr; ++l) {
            is_near = is_near || context.boundary.is_near(grid.links[l] / 8);
        }
        shares[node] =
            (is_near ? in_colliders(block, n) : 0) + (context.multi_field.count > 0 ? in_others(block, n) : 0);
    }
};

} // namespace

void find_wall_shares(const StepContext& context, float* shares, Scratch& scratch) {
    const Index nodes = context.grid.block_count * block_nodes, sampled = context.boundary.has_near_bins ? nodes : 0;
    const auto cubes = scratch.borrow<Cubes>(sampled);
    for_each<Grain::medium>(scratch.executor(), sampled, SampleColliders{context.grid, context.boundary, cubes.data()});
    for_each<Grain::medium>(scratch.executor(), nodes,
                            WeighCubes{context, sampled > 0 ? cubes.data() : nullptr, shares});
}

} // namespace pl::mpm
