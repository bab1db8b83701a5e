#include "collision/colouring.h"

#include <bit>

namespace pl::collision {

/// Each pair takes the first colour that is free at both its frames. Past 64 colours, it takes the next beyond theirs.
Lists colour_pairs(std::span<const FramePair> pairs, Index frame_count) {
    constexpr Index mask_bits = 64;
    struct Taken {
        std::uint64_t mask = 0;
        Index next_beyond = mask_bits;
    };
    std::vector<Taken> taken(frame_count);
    std::vector<Index> colours;
    Index count = 0;
    for (const auto& [one, other] : pairs) {
        Taken &a = taken[min(one, other)], &b = taken[max(one, other) == max_items ? min(one, other) : max(one, other)];
        auto colour = static_cast<Index>(std::countr_one(a.mask | b.mask));
        if (colour < mask_bits) {
            a.mask |= std::uint64_t{1} << colour;
            b.mask |= std::uint64_t{1} << colour;
        } else {
            colour = max(a.next_beyond, b.next_beyond);
            a.next_beyond = b.next_beyond = colour + 1;
        }
        colours.push_back(colour);
        count = max(count, colour + 1);
    }
    return Lists::group(count, colours, [](Index p) { return p; });
}

} // namespace pl::collision
