// Sums, in a fixed order, over the pairs between each two parts.
#pragma once

#include "collision/pair.h"
#include "pliant/exec/for_each.cuh"
#include "pliant/exec/scratch.h"

#include <bit>

namespace pl::collision {

/// They are sorted by the higher index, and then by the lower.
struct TwoParts {
    Index lower, higher;

    PL_HD std::uint64_t key() const { return std::uint64_t{higher} << 32 | lower; }
};

namespace part_folds {

/// One thread folds no more pairs than this.
constexpr Index chunk = 64;

/// The pairs in the order of their parts. Those that are left out come last.
struct Sorted {
    PairList pairs;
    Index parts;
    std::uint64_t* keys;
    Index* order;

    PL_HD std::uint64_t left_out() const { return std::uint64_t{parts} * parts; }
    PL_HD bool is_first(Index i) const { return i == 0 || keys[i] != keys[i - 1]; }
    PL_HD bool goes_on(Index first, Index i) const { return i < pairs.count && keys[i] == keys[first]; }
};

template <class Term>
struct KeyPair {
    Sorted sorted;
    Term term;

    PL_HD void operator()(Index p) const {
        const Pair& pair = sorted.pairs.pairs[p];
        const Index one = pair.parts[0], other = pair.parts[1];
        sorted.keys[p] = one != other && term.takes(pair)
                             ? std::uint64_t{max(one, other)} * sorted.parts + min(one, other)
                             : sorted.left_out();
        sorted.order[p] = p;
    }
};

template <class T, class Term, class Combine>
struct FoldChunk {
    Sorted sorted;
    Term term;
    Combine combine;
    T* partials;

    PL_HD void operator()(Index first) const {
        if (sorted.keys[first] != sorted.left_out() && (first % chunk == 0 || sorted.is_first(first))) {
            T sum = term(sorted.pairs.pairs[sorted.order[first]]);
            for (Index i = first + 1; i % chunk != 0 && sorted.goes_on(first, i); ++i) {
                sum = combine(sum, term(sorted.pairs.pairs[sorted.order[i]]));
            }
            partials[first] = sum;
        }
    }
};

template <class T, class Combine, class Use>
struct FoldPartials {
    Sorted sorted;
    Combine combine;
    const T* partials;
    Use use;
    std::uint8_t* flags;

    PL_HD void operator()(Index first) const {
        const std::uint64_t key = sorted.keys[first];
        flags[first] = 0;
        if (key != sorted.left_out() && sorted.is_first(first)) {
            T sum = partials[first];
            for (Index i = round_up(first + 1, Index{chunk}); sorted.goes_on(first, i); i += chunk) {
                sum = combine(sum, partials[i]);
            }
            const TwoParts parts{static_cast<Index>(key % sorted.parts), static_cast<Index>(key / sorted.parts)};
            flags[first] = use(first, parts, sum) ? 1 : 0;
        }
    }
};

} // namespace part_folds

inline namespace PLIANT_LOOPS {

/// Combines term(pair) over the pairs of each two different parts for which term.takes(pair), and calls use(place,
/// parts, sum) where the executor's loops run. The places are below the number of pairs, and ascend with the parts.
/// Each has a flag, which is set if `use` returned true for it.
template <class Term, class Combine, class Use>
void fold_by_parts(Scratch& scratch, const PairList& pairs, Index parts, const Term& term, Combine combine,
                   const Use& use, std::uint8_t* flags) {
    using namespace part_folds;
    using T = decltype(term(*pairs.pairs));
    Executor& executor = scratch.executor();
    const auto keys = scratch.borrow<std::uint64_t>(pairs.count);
    const auto order = scratch.borrow<Index>(pairs.count);
    const Sorted sorted{pairs, parts, keys.data(), order.data()};
    for_each(executor, pairs.count, KeyPair<Term>{sorted, term});
    executor.sort_pairs(keys.data(), order.data(), pairs.count, static_cast<int>(std::bit_width(sorted.left_out())),
                        scratch);
    const auto partials = scratch.borrow<T>(pairs.count);
    for_each(executor, pairs.count, FoldChunk<T, Term, Combine>{sorted, term, combine, partials.data()});
    for_each(executor, pairs.count, FoldPartials<T, Combine, Use>{sorted, combine, partials.data(), use, flags});
}

} // namespace PLIANT_LOOPS
} // namespace pl::collision
