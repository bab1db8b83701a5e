#pragma once

namespace pl {

/// What a scan tells one item of a group (a warp, a block, or a run on the CPU). With `carry` standing for all that
/// came before the group, and * for the operation:
template <class T>
struct Scanned {
    T inclusive; ///< carry * v[0] * ... * v[i]
    T exclusive; ///< carry * v[0] * ... * v[i - 1]
    T first;     ///< The inclusive value of the group's first item.
    T last;      ///< The inclusive value of its last item: the carry for the next group.
};

} // namespace pl
