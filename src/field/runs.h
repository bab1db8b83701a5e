// On the CPU, copies runs of items between a subfield in any layout and a staging buffer, where each component's
// numbers are contiguous.
#pragma once

#include "pliant/field/view.h"

namespace pl {

constexpr Index run_shift = 5, run_items = 1 << run_shift;

/// Some components of every item.
struct Numbers {
    Strides strides;
    std::size_t number_size = 0;
    Index components = 0;

    template <class T>
    static Numbers of(const View<T>& view) {
        return {view.strides(), sizeof(typename View<T>::Number), Components<T>::count};
    }

    Numbers part(Index first, Index count) const {
        Strides shifted = strides;
        shifted.base += number_size * first * strides.tile_items;
        return {shifted, number_size, count};
    }

    std::size_t item_bytes() const { return number_size * components; }

    /// The prefetch distance in bytes. The hardware prefetcher does not follow the access pattern within a tile.
    std::size_t ahead() const {
        constexpr std::size_t items = 2 * run_items;
        return strides.tile_items > items ? items * number_size : items / strides.tile_items * strides.tile_bytes;
    }
};

/// Where the items of a run are, in any entry of one subfield.
struct Places {
    std::size_t tile_offset[run_items];
    Index lane[run_items];

    /// A short run repeats its last item.
    template <class ItemAt>
    Places(const Strides& strides, Index count, const ItemAt& item_at) {
        for (Index i = 0; i < run_items; ++i) {
            const Index item = item_at(min(i, count - 1)), tile = item >> strides.tile_shift;
            tile_offset[i] = tile * strides.tile_bytes;
            lane[i] = item - (tile << strides.tile_shift);
        }
    }
};

void read_run(const Numbers& numbers, const Places& places, void* stage);

/// Writes runs back. If the total is more than a cache holds, it uses non-temporal stores, which need no fetch first.
class RunWriter {
public:
    explicit RunWriter(std::size_t total_bytes) : past_cache_(total_bytes > std::size_t{32} << 20) {}
    RunWriter(const RunWriter&) = delete;
    RunWriter& operator=(const RunWriter&) = delete;
    ~RunWriter();

    /// `first` is a multiple of run_items.
    void write(const Numbers& numbers, Index first, Index count, const void* stage) const;

private:
    bool past_cache_;
};

} // namespace pl
