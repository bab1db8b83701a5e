#include "field/move.h"

#include "pliant/exec/for_each.cuh"

namespace pl {
namespace {

template <class Word>
struct MoveItem {
    Move move;

    PL_HD Word* to(Index i) const { return move.to.address<Word>(move.first + i); }
    PL_HD const Word* from(Index i) const {
        return move.from.address<Word>(move.sources != nullptr ? move.sources[i] : i);
    }

    PL_HD void operator()(Index i) const {
        for (std::size_t c = 0; c < move.components; ++c) {
            to(i)[c * move.to.tile_items] = move.from.base == nullptr ? Word{0} : from(i)[c * move.from.tile_items];
        }
    }
};

/// The CPU moves a run of items at a time. It computes each address once and prefetches a later run, because an entry's
/// parts of successive tiles are too far apart for the hardware prefetcher.
template <class Word>
void move_runs(const MoveItem<Word>& item, Index begin, Index end) {
    constexpr Index run = 16, ahead = 8 * run;
    const Move& move = item.move;
    for (Index first = begin; first < end; first += run) {
        Word* to[run];
        const Word* from[run];
        for (Index i = 0; i < run; ++i) { // A short run repeats its last item.
            to[i] = item.to(min(first + i, end - 1));
            from[i] = item.from(min(first + i, end - 1));
        }
        const Index later = min(first + ahead, end - 1);
        for (std::size_t c = 0; c < move.components; ++c) {
            const std::size_t to_step = c * move.to.tile_items, from_step = c * move.from.tile_items;
            __builtin_prefetch(item.to(later) + to_step, 1);
            __builtin_prefetch(item.from(later) + from_step);
            for (Index i = 0; i < run; ++i) {
                to[i][to_step] = from[i][from_step];
            }
        }
    }
}

template <class Word>
void move_words(Executor& executor, const Move& move) {
    const MoveItem<Word> item{move};
    if (executor.on_gpu() || move.from.base == nullptr) {
        for_each(executor, move.count, item);
    } else {
        parallel_ranges(executor, move.count, 1 << 13, [&](Index begin, Index end) { move_runs(item, begin, end); });
    }
}

} // namespace

void move_numbers(Executor& executor, const Move& move) {
    switch (move.number_size) {
    case 1:
        move_words<std::uint8_t>(executor, move);
        break;
    case 2:
        move_words<std::uint16_t>(executor, move);
        break;
    case 4:
        move_words<std::uint32_t>(executor, move);
        break;
    default:
        move_words<std::uint64_t>(executor, move);
    }
}

} // namespace pl
