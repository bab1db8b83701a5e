#include "field/move.h"

#include "exec/for_each.cuh"

namespace pl {
namespace {

template <class Word>
struct MoveItem {
    Move move;

    PL_HD void operator()(Index i) const {
        Word* to = move.to.address<Word>(move.first + i);
        const bool zeros = move.from.base == nullptr;
        const Word* from = zeros ? nullptr : move.from.address<Word>(move.sources != nullptr ? move.sources[i] : i);
        for (std::size_t c = 0; c < move.components; ++c) {
            to[c * move.to.tile_items] = zeros ? Word{0} : from[c * move.from.tile_items];
        }
    }
};

} // namespace

void move_numbers(Executor& executor, const Move& move) {
    switch (move.number_size) {
    case 1:
        for_each(executor, move.count, MoveItem<std::uint8_t>{move});
        break;
    case 2:
        for_each(executor, move.count, MoveItem<std::uint16_t>{move});
        break;
    case 4:
        for_each(executor, move.count, MoveItem<std::uint32_t>{move});
        break;
    default:
        for_each(executor, move.count, MoveItem<std::uint64_t>{move});
    }
}

} // namespace pl
