#include "exec/cuda/batched_primitives.h"

#include "pliant/exec/cuda/batched_loop.cuh"
#include "pliant/math.h"

#include <cmath>

namespace pl::batched_primitives {
namespace {

template <class Body>
void record(Scratch& scratch, Index count, const Body& body) {
    add_to_batch(scratch.executor(), batched_kernel<Body>, count, &body, sizeof(Body));
}

/// A scan has about as many chunks as each has items, and a thread for each.
struct Chunks {
    Index items, size;

    explicit Chunks(Index count) : items(count), size(static_cast<Index>(std::sqrt(count)) + 1) {}
    Index count() const { return divide_up(items, size); }
    PL_HD Index end_of(Index chunk) const { return min((chunk + 1) * size, items); }
};

PL_HD Index sum_of(const Index* values, Index begin, Index end) {
    Index sum = 0;
    for (Index i = begin; i < end; ++i) {
        sum += values[i];
    }
    return sum;
}

struct SumChunk {
    Chunks chunks;
    const Index* values;
    Index* sums;

    PL_HD void operator()(Index chunk) const {
        sums[chunk] = sum_of(values, chunk * chunks.size, chunks.end_of(chunk));
    }
};

struct ScanChunk {
    Chunks chunks;
    Index* values;
    const Index* sums;

    PL_HD void operator()(Index chunk) const {
        Index before = sum_of(sums, 0, chunk);
        for (Index i = chunk * chunks.size; i < chunks.end_of(chunk); ++i) {
            const Index own = values[i];
            values[i] = before;
            before += own;
        }
    }
};

struct CountChunk {
    Chunks chunks;
    const std::uint8_t* keep;
    Index* counts;

    PL_HD void operator()(Index chunk) const {
        Index count = 0;
        for (Index i = chunk * chunks.size; i < chunks.end_of(chunk); ++i) {
            count += keep[i] != 0 ? 1 : 0;
        }
        counts[chunk] = count;
    }
};

struct ListChunk {
    Chunks chunks;
    const std::uint8_t* keep;
    const Index* counts;
    Index *kept, *total;

    PL_HD void operator()(Index chunk) const {
        Index next = sum_of(counts, 0, chunk);
        for (Index i = chunk * chunks.size; i < chunks.end_of(chunk); ++i) {
            if (keep[i] != 0) {
                kept[next++] = i;
            }
        }
        if (chunks.end_of(chunk) == chunks.items) {
            *total = next;
        }
    }
};

struct Items {
    std::uint64_t* keys;
    Index* values;
};

/// Merges sorted runs, `ways` at a time. An item's place is the number of those that go before it.
struct MergeRuns {
    static constexpr Index ways = 16;

    Items from, to;
    Index count, run;

    PL_HD void operator()(Index i) const {
        const std::uint64_t key = from.keys[i];
        const Index first = i - i % (ways * run), own = i - i % run;
        Index place = first + i - own;
        for (Index other = first; other < min(first + ways * run, count); other += run) {
            const std::uint64_t* keys = from.keys + other;
            place += first_where(other != own ? min(run, count - other) : 0,
                                 [&](Index k) { return other < own ? keys[k] > key : keys[k] >= key; });
        }
        to.keys[place] = key;
        to.values[place] = from.values[i];
    }
};

} // namespace

void exclusive_sum(Index* values, Index count, Scratch& scratch) {
    const Chunks chunks(count);
    const auto sums = scratch.borrow<Index>(chunks.count());
    record(scratch, chunks.count(), SumChunk{chunks, values, sums.data()});
    record(scratch, chunks.count(), ScanChunk{chunks, values, sums.data()});
}

Index select(const std::uint8_t* keep, Index count, Index* kept, Scratch& scratch) {
    const Chunks chunks(count);
    const auto counts = scratch.borrow<Index>(chunks.count() + 1);
    Index* const total = counts.data() + chunks.count();
    record(scratch, chunks.count(), CountChunk{chunks, keep, counts.data()});
    record(scratch, chunks.count(), ListChunk{chunks, keep, counts.data(), kept, total});
    return count > 0 ? scratch.executor().read(total) : 0;
}

void sort_pairs(std::uint64_t* keys, Index* values, Index count, Scratch& scratch) {
    const auto spare = scratch.borrow<std::uint64_t>(count + divide_up(count, Index{2}));
    Items from{keys, values}, to{spare.data(), reinterpret_cast<Index*>(spare.data() + count)};
    for (Index run = 1; run < count || from.keys != keys; run *= MergeRuns::ways) {
        record(scratch, count, MergeRuns{from, to, count, run});
        std::swap(from, to);
    }
}

} // namespace pl::batched_primitives
