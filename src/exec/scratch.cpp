#include "pliant/exec/scratch.h"

namespace pl {

std::size_t Scratch::bytes() const {
    std::size_t total = 0;
    for (const Slot& slot : slots_) {
        total += slot.memory.capacity();
    }
    return total;
}

void Scratch::release() {
    slots_.remove_if([](const Slot& slot) { return !slot.lent; });
}

Scratch::Slot& Scratch::lend(std::size_t bytes) {
    // Take the smallest idle slot that fits, or else grow the largest.
    const auto better = [bytes](std::size_t a, std::size_t b) { return a >= bytes && b >= bytes ? a < b : a > b; };
    Slot* best = nullptr;
    for (Slot& slot : slots_) {
        if (!slot.lent && (best == nullptr || better(slot.memory.capacity(), best->memory.capacity()))) {
            best = &slot;
        }
    }
    if (best == nullptr) {
        best = &slots_.emplace_back(Slot{Buffer<std::byte>(*executor_)});
    }
    best->memory.reset(bytes);
    best->lent = true;
    return *best;
}

} // namespace pl
