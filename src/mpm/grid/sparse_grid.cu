#include "mpm/grid/sparse_grid.h"

#include "base/prefetch.h"
#include "pliant/exec/reduce.cuh"

#include <bit>

namespace pl::mpm {
namespace {

constexpr int cell_bits = 6; // 4 x 4 x 4 cells in a bin

/// The same as floor, which is a library call on a processor without SSE4.
PL_HD Cell whole_below(const Vec3f& v) {
    const Cell near = cast<std::int32_t>(v);
    return near -
           Cell{v.x < static_cast<float>(near.x), v.y < static_cast<float>(near.y), v.z < static_cast<float>(near.z)};
}

/// One less than the first node of a particle's stencil: the tile starts at the multiple of 4 at or below it.
PL_HD Cell base_node_of(const Cell& cell, const Vec3f& within) {
    return cell + whole_below(within - splat(1.5F));
}

PL_HD Cell block_of(const Cell& node) {
    return {node.x >> 2, node.y >> 2, node.z >> 2};
}

/// The blocks that the particles span.
struct Span {
    Cell low{INT32_MAX, INT32_MAX, INT32_MAX}, high{INT32_MIN, INT32_MIN, INT32_MIN};

    PL_HD friend Span operator+(const Span& a, const Span& b) { return {min(a.low, b.low), max(a.high, b.high)}; }
};

/// Packs a block's coordinates into as few bits as the span allows, since a radix sort pays for each bit.
struct BlockKeys {
    Cell low;
    Cell bits;

    explicit BlockKeys(const Span& span) : low(span.low) {
        for (int axis = 0; axis < 3; ++axis) { // Tiles reach one block beyond the span.
            bits[axis] = static_cast<int>(std::bit_width(static_cast<Index>(span.high[axis] - span.low[axis] + 1)));
        }
    }

    PL_HD int total_bits() const { return bits.x + bits.y + bits.z; }

    PL_HD std::uint64_t operator()(const Cell& block) const {
        const auto from_low = cast<std::uint64_t>(block - low);
        return (from_low.x << bits.y | from_low.y) << bits.z | from_low.z;
    }

    /// The reverse, from the low bits of `key`.
    PL_HD Cell block(std::uint64_t key) const {
        const auto part = [=](int from, int count) {
            return static_cast<std::int32_t>(key >> from & ((std::uint64_t{1} << count) - 1));
        };
        return low + Cell{part(bits.y + bits.z, bits.x), part(bits.z, bits.y), part(0, bits.z)};
    }
};

/// Moves whole cells from the offset to the cell, which is exact. The bins will have new colliders near them, so the
/// clearance is reset.
struct FindBaseNode {
    Particles particles;
    const Body* bodies;
    float lead_time;
    Cell* base_nodes;

    PL_HD void operator()(Index i) const {
        // The velocity, the cell and the two offsets are contiguous, and each particle prefetches its share of a later
        // tile's.
        const Index lane = i % particle_tile, later = i - lane + 4 * particle_tile;
        prefetch(particles.velocity.address(later), lane * (sizeof(Cell) + 3 * sizeof(Vec3f)));
        prefetch(particles.clearance.address(later + lane), 0);
        prefetch(particles.body.address(later), 0);
        const Vec3f offset = particles.offset.load_strided(i, particle_tile);
        const Cell whole = whole_below(offset + splat(0.5F));
        const Cell cell = particles.cell.load_strided(i, particle_tile) + whole;
        const Vec3f rest = offset - cast<float>(whole);
        Vec3f within = particles.initial_offset.load_strided(i, particle_tile) + rest;
        // The search for surfaces that face each other needs particles in the bins of their places.
        if (const Body& body = bodies[particles.body.load(i)]; lead_time > 0 && body.flows && !body.meets_itself) {
            const Vec3f most = splat(float{SparseGrid::longest_lead});
            within += min(max(lead_time * particles.velocity.load_strided(i, particle_tile), -most), most);
        }
        base_nodes[i] = base_node_of(cell, within);
        particles.offset.store_strided(i, particle_tile, rest);
        particles.cell.store_strided(i, particle_tile, cell);
        particles.clearance.store(i, 0);
    }
};

struct SpanOf {
    const Cell* base_nodes;

    PL_HD Span operator()(Index i) const { return {block_of(base_nodes[i]), block_of(base_nodes[i])}; }
};

struct WriteKey {
    const Cell* base_nodes;
    View<std::uint16_t> body;
    View<std::uint8_t> side;
    int side_bits;
    BlockKeys block_keys;
    std::uint64_t* keys;
    Index* order;

    PL_HD void operator()(Index i) const {
        prefetch(body.address(i + 4 * particle_tile), 0);
        const std::uint64_t bin =
            std::uint64_t{body.load(i)} << block_keys.total_bits() | block_keys(block_of(base_nodes[i]));
        keys[i] = (bin << side_bits | (side_bits > 0 ? side.load(i) : 0)) << cell_bits |
                  static_cast<Index>(block_index(base_nodes[i]));
        order[i] = i;
    }
};

/// The body that reaches furthest from the origin.
Index furthest_body(const Cell* base_nodes, View<std::uint16_t> body, Index count, Scratch& scratch) {
    const auto distance_and_body = [=] PL_KERNEL(Index i) {
        return static_cast<std::uint64_t>(max_norm(base_nodes[i])) << 16 | body.load(i);
    };
    return reduce(scratch, count, std::uint64_t{0}, distance_and_body, Greatest{}) & 0xffff;
}

/// Marks each key that, without its low `shift` bits, differs from the one before.
struct MarkRun {
    const std::uint64_t* keys;
    int shift;
    std::uint8_t* starts;

    PL_HD void operator()(Index i) const { starts[i] = i == 0 || keys[i] >> shift != keys[i - 1] >> shift; }
};

void make_bins(const Particles& particles, Index count, const Body* bodies, const std::uint8_t* starts_bin,
               const std::uint64_t* keys, const BlockKeys& block_keys, bool has_sides, Buffer<Bin>& bin_buffer,
               Scratch& scratch) {
    const auto loan = scratch.borrow<Index>(count);
    const Index* firsts = loan.data();
    const Index bin_count = scratch.executor().select(starts_bin, count, loan.data(), scratch);
    if (bin_count >= max_items / 8) { // Their links would overflow an Index.
        throw std::bad_alloc();
    }
    bin_buffer.reset(bin_count);
    Bin* bins = bin_buffer.data();
    for_each(scratch.executor(), bin_count, [=] PL_KERNEL(Index b) {
        const Index begin = firsts[b], end = b + 1 < bin_count ? firsts[b + 1] : count;
        const Index body = particles.body.load(begin);
        bins[b] = {block_side * block_keys.block(keys[begin] >> (cell_bits + (has_sides ? Side::bits : 0))),
                   body,
                   bodies[body].field,
                   begin,
                   end,
                   {},
                   {has_sides ? particles.side.load(begin) : std::uint8_t{0}}};
    });
}

/// Each bin requests eight blocks. Sorting brings the requests for one block together, and compaction keeps the first
/// of each: these are the active blocks. One more item marks the end of the last block's links.
void find_blocks(Bin* bins, Index link_count, Index* links, const BlockKeys& block_keys, int field_bits,
                 Subfield& blocks, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const auto key_loan = scratch.borrow<std::uint64_t>(link_count + 1);
    std::uint64_t* keys = key_loan.data();
    blocks.resize(link_count + 1);
    const auto position = blocks.view<Index>("first_link");
    for_each(executor, link_count + 1, [=] PL_KERNEL(Index link) {
        position.store(link, link);
        if (link == link_count) {
            keys[link] = UINT64_MAX;
            return;
        }
        const Bin& bin = bins[link / 8];
        const std::uint64_t place = block_keys(block_of(bin.origin + octant_offset(static_cast<int>(link % 8))));
        keys[link] = (place << field_bits | bin.field) << Side::bits | bin.side.code;
        links[link] = link;
    });
    executor.sort_pairs(keys, links, link_count, block_keys.total_bits() + field_bits + Side::bits, scratch);
    const auto starts_block = scratch.borrow<std::uint8_t>(link_count + 1);
    for_each(executor, link_count + 1, MarkRun{keys, 0, starts_block.data()});
    blocks.compact(starts_block.data(), scratch);

    const auto first_link = blocks.view<Index>("first_link");
    for_each(executor, blocks.size() - 1, [=] PL_KERNEL(Index block) {
        for (Index l = first_link.load(block); l < first_link.load(block + 1); ++l) {
            bins[links[l] / 8].blocks[links[l] % 8] = block;
        }
    });
}

} // namespace

SparseGrid::SparseGrid(Field& field, Executor& executor)
    : blocks_(&field.add("blocks", {entry<Index>("first_link")}, {.tile = Layout::soa})), bins_(executor),
      links_(executor), nodes_(executor) {}

std::optional<Index> SparseGrid::rebuild(Subfield& particles, const Buffer<Body>& bodies, bool has_sides,
                                         float lead_time, Scratch& scratch) {
    const Index count = particles.size();
    const Particles before = Particles::of(particles);
    Executor& executor = scratch.executor();
    const auto starts_bin = scratch.borrow<std::uint8_t>(count);
    const auto order = scratch.borrow<Index>(count);
    const auto keys = scratch.borrow<std::uint64_t>(count);
    Span span;
    int key_bits = 0;
    {
        const auto base_nodes = scratch.borrow<Cell>(count);
        for_each(executor, count, FindBaseNode{before, bodies.data(), lead_time, base_nodes.data()});
        span = reduce(scratch, count, Span{}, SpanOf{base_nodes.data()});
        const BlockKeys block_keys(span);
        key_bits = static_cast<int>(std::bit_width(bodies.size() - 1)) + block_keys.total_bits() + cell_bits;
        if (key_bits > 64 || max(max_norm(span.low), max_norm(span.high)) > max_cell / block_side) {
            return furthest_body(base_nodes.data(), before.body, count, scratch);
        }
        has_sides = has_sides && key_bits + Side::bits <= 64; // That takes a scene of a million cells each way.
        key_bits += has_sides ? Side::bits : 0;
        for_each(executor, count,
                 WriteKey{base_nodes.data(), before.body, before.side, has_sides ? Side::bits : 0, block_keys,
                          keys.data(), order.data()});
    }
    executor.sort_pairs(keys.data(), order.data(), count, key_bits, scratch);
    for_each(executor, count, MarkRun{keys.data(), cell_bits, starts_bin.data()});
    particles.gather(order.data(), count, scratch);
    make_bins(Particles::of(particles), count, bodies.data(), starts_bin.data(), keys.data(), BlockKeys(span),
              has_sides, bins_, scratch);
    bounds_ = {cast<double>(block_side * span.low), cast<double>(block_side * span.high + splat(tile_side))};
    link(bodies, scratch);
    return std::nullopt;
}

/// Finds the blocks of the bins, which are within the bounds.
void SparseGrid::link(const Buffer<Body>& bodies, Scratch& scratch) {
    const Span span{block_of(cast<std::int32_t>(bounds_.min)),
                    block_of(cast<std::int32_t>(bounds_.max) - splat(tile_side))};
    links_.reset(8 * bins_.size());
    find_blocks(bins_.data(), static_cast<Index>(links_.size()), links_.data(), BlockKeys(span),
                static_cast<int>(std::bit_width(bodies.size() - 1)), *blocks_, scratch);
    if (blocks_->size() > max_items / block_nodes) { // Their nodes would overflow an Index.
        throw std::bad_alloc();
    }
    nodes_.reset(2 * std::size_t{blocks_->size() - 1} * block_nodes);
}

void SparseGrid::serialize(const Archive& archive, const Buffer<Body>& bodies, Scratch& scratch) {
    const auto describe = [](Bin& bin, Columns& column) {
        column("origin", bin.origin);
        column("body", bin.body);
        column("field", bin.field);
        column("side", bin.side.code);
        column("begin", bin.begin);
        column("end", bin.end);
    };
    archive.table("bins", bins_, describe, Archive::any);
    archive.record("bounds", [&](Columns& column) {
        column("min", bounds_.min);
        column("max", bounds_.max);
    });
    if (archive.reading()) {
        link(bodies, scratch);
    }
}

GridView SparseGrid::view() const {
    return {static_cast<Index>(bins_.size()),
            blocks_->size() - 1,
            bins_.data(),
            blocks_->view<Index>("first_link").address(0),
            links_.data(),
            nodes_.data(),
            nodes_.data() + nodes_.size() / 2};
}

} // namespace pl::mpm
