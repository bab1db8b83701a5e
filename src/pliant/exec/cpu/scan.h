#pragma once

#include "pliant/base/integers.h"
#include "pliant/exec/scanned.h"

namespace pl {

/// The CPU's counterpart of warp_scan and block_scan: one thread scans the run value(begin) ... value(end - 1), which
/// is not empty, and calls emit(i, exclusive, inclusive) for each item. Returns the last item's result.
template <class T, class Value, class Op, class Emit>
Scanned<T> run_scan(Index begin, Index end, const T& carry, Value value, Op op, Emit emit) {
    T exclusive = carry;
    const T first = op(carry, value(begin));
    T inclusive = first;
    emit(begin, exclusive, inclusive);
    for (Index i = begin + 1; i < end; ++i) {
        exclusive = inclusive;
        inclusive = op(exclusive, value(i));
        emit(i, exclusive, inclusive);
    }
    return {inclusive, exclusive, first, inclusive};
}

} // namespace pl
