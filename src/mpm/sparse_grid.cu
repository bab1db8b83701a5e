#include "mpm/sparse_grid.h"

#include "exec/reduce.cuh"

#include <bit>

namespace pl::mpm {
namespace {

constexpr int cell_bits = 6; // 4 x 4 x 4 cells in a bin

/// One less than the first node of the particle's stencil: the tile starts at the multiple of 4 at or below it.
PL_HD Cell home_of(const Particles& particles, Index i) {
    const Vec3f within = particles.seat.load(i) + particles.offset.load(i);
    return particles.cell.load(i) + cast<std::int32_t>(floor(within - splat(1.5F)));
}

PL_HD Cell block_of(const Cell& node) {
    return {node.x >> 2, node.y >> 2, node.z >> 2};
}

/// The blocks that the particles span, and the body that reaches furthest from the origin.
struct Span {
    Cell low{INT32_MAX, INT32_MAX, INT32_MAX}, high{INT32_MIN, INT32_MIN, INT32_MIN};
    std::uint64_t furthest = 0; ///< The distance in cells, above 16 bits for the body.

    PL_HD friend Span operator+(const Span& a, const Span& b) {
        return {min(a.low, b.low), max(a.high, b.high), max(a.furthest, b.furthest)};
    }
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
};

/// Carries whole cells out of the offsets, which is exact, and measures the span. Each bin will have new walls
/// near it, so the slack is forgotten.
Span carry_offsets(const Particles& particles, Index count, Scratch& scratch) {
    return reduce(scratch, count, Span{}, [=] PL_KERNEL(Index i) {
        const Vec3f offset = particles.offset.load(i), whole = floor(offset + splat(0.5F));
        particles.offset.store(i, offset - whole);
        particles.slack.store(i, 0);
        particles.cell.store(i, particles.cell.load(i) + cast<std::int32_t>(whole));
        const Cell home = home_of(particles, i);
        return Span{block_of(home), block_of(home),
                    static_cast<std::uint64_t>(max_norm(home)) << 16 | particles.body.load(i)};
    });
}

/// Marks each key that, without its low `shift` bits, differs from the one before.
void mark_runs(Executor& executor, const std::uint64_t* keys, Index count, int shift, std::uint8_t* starts) {
    for_each(executor, count,
             [=] PL_KERNEL(Index i) { starts[i] = i == 0 || keys[i] >> shift != keys[i - 1] >> shift; });
}

/// Finds the order in which the particles belong, and marks the first of each bin.
void order_particles(const Particles& particles, Index count, const BlockKeys& block_keys, int key_bits, Index* order,
                     std::uint8_t* starts_bin, Scratch& scratch) {
    const auto loan = scratch.borrow<std::uint64_t>(count);
    std::uint64_t* keys = loan.data();
    for_each(scratch.executor(), count, [=] PL_KERNEL(Index i) {
        const Cell home = home_of(particles, i);
        const std::uint64_t bin =
            std::uint64_t{particles.body.load(i)} << block_keys.total_bits() | block_keys(block_of(home));
        keys[i] = bin << cell_bits | static_cast<Index>(block_index(home));
        order[i] = i;
    });
    scratch.executor().sort_pairs(keys, order, count, key_bits, scratch);
    mark_runs(scratch.executor(), keys, count, cell_bits, starts_bin);
}

void make_bins(const Particles& particles, Index count, const Body* bodies, const std::uint8_t* starts_bin,
               Buffer<Bin>& bin_buffer, Scratch& scratch) {
    const auto loan = scratch.borrow<Index>(count);
    const Index* firsts = loan.data();
    const Index bin_count = scratch.executor().select(starts_bin, count, loan.data(), scratch);
    if (bin_count >= max_items / 8) { // Their links could not be numbered.
        throw std::bad_alloc();
    }
    bin_buffer.reset(bin_count);
    Bin* bins = bin_buffer.data();
    for_each(scratch.executor(), bin_count, [=] PL_KERNEL(Index b) {
        const Index begin = firsts[b], end = b + 1 < bin_count ? firsts[b + 1] : count;
        const Index body = particles.body.load(begin);
        bins[b] = {block_side * block_of(home_of(particles, begin)), body, bodies[body].field, begin, end, {}};
    });
}

/// Each bin asks for eight blocks. Sorting the requests brings those for one block together, and compaction keeps the
/// first of each: the active blocks. One more item ends the last block's links.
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
        keys[link] =
            block_keys(block_of(bin.origin + octant_offset(static_cast<int>(link % 8)))) << field_bits | bin.field;
        links[link] = link;
    });
    executor.sort_pairs(keys, links, link_count, block_keys.total_bits() + field_bits, scratch);
    const auto starts_block = scratch.borrow<std::uint8_t>(link_count + 1);
    mark_runs(executor, keys, link_count + 1, 0, starts_block.data());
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

std::optional<Index> SparseGrid::rebuild(Subfield& particles, const Buffer<Body>& bodies, Scratch& scratch) {
    const Index count = particles.size();
    const Span span = carry_offsets(Particles::of(particles), count, scratch);
    const BlockKeys block_keys(span);
    const auto body_bits = static_cast<int>(std::bit_width(bodies.size() - 1)); // There are no more fields.
    const int key_bits = body_bits + block_keys.total_bits() + cell_bits;
    if (key_bits > 64 || span.furthest >> 16 > max_cell) {
        return static_cast<Index>(span.furthest & 0xffff);
    }
    {
        const auto starts_bin = scratch.borrow<std::uint8_t>(count);
        const auto order = scratch.borrow<Index>(count);
        order_particles(Particles::of(particles), count, block_keys, key_bits, order.data(), starts_bin.data(),
                        scratch);
        particles.gather(order.data(), count, scratch);
        make_bins(Particles::of(particles), count, bodies.data(), starts_bin.data(), bins_, scratch);
    }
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
    if (blocks_->size() > max_items / block_nodes) { // Their nodes could not be numbered.
        throw std::bad_alloc();
    }
    nodes_.reset(std::size_t{blocks_->size() - 1} * block_nodes);
}

void SparseGrid::keep(const Archive& archive, const Buffer<Body>& bodies, Scratch& scratch) {
    const auto describe = [](Bin& bin, Columns& column) {
        column("origin", bin.origin);
        column("body", bin.body);
        column("field", bin.field);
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
            nodes_.data()};
}

} // namespace pl::mpm
