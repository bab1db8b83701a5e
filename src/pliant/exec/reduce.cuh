// Sums that give the same bits on every run and thread count, because the order of the additions is fixed.
#pragma once

#include "pliant/exec/for_each.cuh"
#include "pliant/exec/scratch.h"
#include "pliant/math.h"

#include <array>

namespace pl {
namespace reduce_tree {

// Each chunk of items is folded by `width` neighbouring threads, which read side by side, `depth` items each.
// Terms may be costly, so their level is shallow, which gives a GPU enough threads.
constexpr Index width = 32, term_depth = 8, partial_depth = 64;

PL_HD Index partial_count(Index count, Index chunk) {
    return count / chunk * width + min(count % chunk, Index{width});
}

template <class T, class Term, class Combine>
struct FoldStrand {
    Index count, chunk;
    Term term;
    Combine combine;
    T* partials;

    PL_HD void operator()(Index strand) const {
        const Index first = strand / width * chunk + strand % width;
        T sum = term(first);
        for (Index i = first + width; i < min(first + chunk, count); i += width) {
            sum = combine(sum, term(i));
        }
        partials[strand] = sum;
    }
};

template <class T>
struct Read {
    const T* values;
    PL_HD T operator()(Index i) const { return values[i]; }
};

} // namespace reduce_tree

struct Add {
    template <class T>
    PL_HD T operator()(const T& a, const T& b) const {
        return a + b;
    }
};

struct Greatest {
    template <class T>
    PL_HD T operator()(const T& a, const T& b) const {
        return a < b ? b : a;
    }
};

inline namespace PLIANT_LOOPS {

/// Combines `start` and term(i) for each i below `count`. The operation must be associative and commutative.
template <class T, class Term, class Combine = Add>
T reduce(Scratch& scratch, Index count, T start, const Term& term, Combine combine = {}) {
    using namespace reduce_tree;
    constexpr Index chunk = width * (std::is_same_v<Term, Read<T>> ? partial_depth : term_depth);
    const Index strands = partial_count(count, chunk);
    const auto partials = scratch.borrow<T>(strands);
    for_each<Grain::medium>(scratch.executor(), strands,
                            FoldStrand<T, Term, Combine>{count, chunk, term, combine, partials.data()});
    if (strands > width) {
        return reduce(scratch, strands, start, Read<T>{partials.data()}, combine);
    }
    std::array<T, width> host;
    scratch.executor().download(host.data(), partials.data(), strands * sizeof(T));
    for (Index i = 0; i < strands; ++i) {
        start = combine(start, host[i]);
    }
    return start;
}

} // namespace PLIANT_LOOPS
} // namespace pl
