#pragma once

#include "pliant/exec/reduce.cuh"

namespace pl {
namespace reduce_tree {

template <class T, class Use>
struct FinishSum {
    const T* partials;
    Index count;
    Use use;

    PL_HD void operator()(Index /*only*/) const {
        T sum{};
        for (Index i = 0; i < count; ++i) {
            sum = sum + partials[i];
        }
        use(sum);
    }
};

} // namespace reduce_tree

inline namespace PLIANT_LOOPS {

/// Adds term(i) for each i below `count`, in a fixed order, and calls use(sum) where the executor's loops run. The host
/// does not wait. It takes three launches for up to 131,072 terms, and one more for each further factor of 64.
template <class Term, class Use>
void sum_on_device(Scratch& scratch, Index count, const Term& term, const Use& use) {
    using namespace reduce_tree;
    using T = decltype(term(0));
    constexpr Index term_chunk = width * term_depth, chunk = width * partial_depth, most_for_one_thread = 256;
    Executor& executor = scratch.executor();
    Index strands = partial_count(count, term_chunk);
    const auto loan = scratch.borrow<T>(strands + partial_count(strands, chunk));
    T *from = loan.data(), *to = from + strands;
    for_each<Grain::medium>(executor, strands, FoldStrand<T, Term, Add>{count, term_chunk, term, {}, from});
    do {
        count = std::exchange(strands, partial_count(strands, chunk));
        for_each<Grain::medium>(executor, strands, FoldStrand<T, Read<T>, Add>{count, chunk, {from}, {}, to});
        std::swap(from, to);
    } while (strands > most_for_one_thread);
    for_each(executor, 1, FinishSum<T, Use>{from, strands, use});
}

} // namespace PLIANT_LOOPS
} // namespace pl
