// A sweep over the contact points on the CPU. A bin gathers from a copy of its nodes, and scatters to a tile of its
// own.
#include "mpm/boundary/contact_solver.h"
#include "mpm/cpu/lane_transfers.h"

namespace pl {
inline namespace PLIANT_ISA {
namespace {

using namespace mpm;

struct StencilQuads {
    const Quad* first;
    float weights[3][3];

    PL_HD StencilQuads(const Quad* tile, const Stencil<float>& stencil)
        : first(tile + static_cast<int>(stencil.tile_index())) {
        for (int n = 0; n < 9; ++n) {
            weights[n / 3][n % 3] = spline_weight(n % 3, stencil.fraction[n / 3]);
        }
    }

    PL_HD Quad node(int n) const { return first[n]; }
    PL_HD float weight(int axis, int node) const { return weights[axis][node]; }
};

PL_HD Quad quad_of(const Vec3f& xyz, float w) {
    return Quad{xyz.x, xyz.y, xyz.z, w};
}

PL_HD Node node_of(const Quad& quad) {
    return {{quad[0], quad[1], quad[2]}, quad[3]};
}

struct TilePort {
    const Quad* in;
    Quad* out; ///< By tile_index.

    PL_HD Moments<Node> gather(const Stencil<float>& stencil) const {
        const auto [sum, x, y, z] = gather_moments<Quad>(StencilQuads(in, stencil));
        return {node_of(sum), node_of(x), node_of(y), node_of(z)};
    }

    PL_HD void scatter(const Stencil<float>& stencil, const AffineChannels<float>& channels) const {
        const StencilQuads own(out, stencil);
        Quad* first = opaque(out + static_cast<int>(stencil.tile_index()));
        Quad layer = quad_of(channels.xyz, channels.w);
        for (int i = 0; i < 3; ++i, layer += quad_of(channels.slope.x, 0)) {
            Quad row = layer;
            for (int j = 0; j < 3; ++j, row += quad_of(channels.slope.y, 0)) {
                Quad node = own.weight(0, i) * own.weight(1, j) * row;
                const Quad next = own.weight(0, i) * own.weight(1, j) * quad_of(channels.slope.z, 0);
                for (int k = 0; k < 3; ++k, node += next) {
                    first[tile_index({i, j, k})] += own.weight(2, k) * node;
                }
            }
        }
    }
};

__attribute__((flatten)) void relax_bin(const StepContext& context, Sweep sweep, Index listed, Tile* tiles) {
    const ContactView& contacts = context.boundary.contacts;
    const Index b = contacts.bins[listed], count = contacts.counts[b];
    if (count == 0) {
        return;
    }
    [[maybe_unused]] const FlushSubnormals flush;
    alignas(64) Quad in[tile_nodes + 1];
    if (sweep != Sweep::warm_start) {
        load_tile(contacts.nodes, contacts.blocks_of(context.grid.bins[b]), in);
    }
    __builtin_memset(static_cast<void*>(tiles + listed), 0, sizeof(Tile));
    ContactRelaxation relaxation(context, b, sweep, listed);
    for (Index c = 0; c < count; ++c) {
        relaxation.relax(TilePort{in, reinterpret_cast<Quad*>(tiles + listed)}, c);
    }
    relaxation.finish();
}

__attribute__((flatten)) float update_block(const StepContext& context, Index listed, const Tile* tiles) {
    const ContactView& contacts = context.boundary.contacts;
    const GridView& grid = context.grid;
    const Index block = contacts.blocks[listed];
    Quad sums[block_nodes] = {};
    bool any = false;
    for (Index l = grid.first_link[block]; l < grid.first_link[block + 1]; ++l) {
        if (const Index bin = grid.links[l] / 8; contacts.counts[bin] > 0) {
            const Quad* corner = reinterpret_cast<const Quad*>(tiles + contacts.place_of_bin[bin]) +
                                 tile_index(octant_offset(static_cast<int>(grid.links[l] % 8)));
            PL_UNROLL
            for (int row = 0; row < block_nodes / block_side; ++row) {
                const Quad* first = corner + tile_index(block_offset(block_side * row));
                for (int z = 0; z < block_side; ++z) {
                    sums[block_side * row + z] += first[z];
                }
            }
            any = true;
        }
    }
    float speed = 0;
    for (int n = 0; any && n < block_nodes; ++n) {
        speed = max(speed, apply_contact_impulse(node_of(sums[n]), grid.nodes[std::size_t{block} * block_nodes + n],
                                                 contacts.nodes[std::size_t{listed} * block_nodes + n]));
    }
    return speed;
}

} // namespace

extern const CpuContactKernels mpm_contact_kernels{relax_bin, update_block};

} // namespace PLIANT_ISA
} // namespace pl
