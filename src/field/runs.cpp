#include "field/runs.h"

#include "base/prefetch.h"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace pl {
namespace {

constexpr std::size_t line = 64;

template <std::size_t Size>
struct Number {
    std::byte bytes[Size];
};

/// Calls visit(a number of that size).
template <class Visit>
void with_size(std::size_t size, const Visit& visit) {
    size == 4   ? visit(Number<4>{})
    : size == 8 ? visit(Number<8>{})
    : size == 2 ? visit(Number<2>{})
                : visit(Number<1>{});
}

template <class T>
void read_numbers(const Numbers numbers, const Places& places, T* __restrict stage) {
    const std::size_t stride = numbers.strides.tile_items, components = numbers.components;
    const std::size_t ahead = 2 * numbers.ahead();
    for (Index first = 0; first < run_items; first += 8) { // Eight addresses stay in registers.
        const T* from[8];
        PL_UNROLL
        for (Index i = 0; i < 8; ++i) {
            from[i] = reinterpret_cast<const T*>(numbers.strides.base + places.tile_offset[first + i]) +
                      places.lane[first + i];
        }
        for (std::size_t c = 0; c < components; ++c) {
            prefetch(from[0] + c * stride, ahead);
            prefetch(from[4] + c * stride, ahead); // Where items are left out, the first alone would skip lines.
            PL_UNROLL
            for (Index i = 0; i < 8; ++i) {
                stage[c * run_items + first + i] = from[i][c * stride];
            }
        }
    }
}

template <std::size_t Bytes>
void copy_row(void* to, const void* from, [[maybe_unused]] bool past_cache) {
#ifdef __SSE2__
    if (past_cache && Bytes % line == 0 && reinterpret_cast<std::uintptr_t>(to) % line == 0) {
        PL_UNROLL
        for (std::size_t i = 0; i < Bytes / sizeof(__m128i); ++i) {
            _mm_stream_si128(static_cast<__m128i*>(to) + i, _mm_loadu_si128(static_cast<const __m128i*>(from) + i));
        }
        return;
    }
#endif
    std::memcpy(to, from, Bytes);
}

template <class T>
void write_numbers(const Numbers numbers, Index first, Index count, const T* __restrict stage, bool past_cache) {
    const std::size_t stride = numbers.strides.tile_items;
    if (stride >= run_items && count == run_items) {
        T* to = numbers.strides.address<T>(first);
        for (std::size_t c = 0; c < numbers.components; ++c) {
            copy_row<sizeof(T) * run_items>(to + c * stride, stage + c * run_items, past_cache);
        }
        return;
    }
    for (Index i = 0; i < count; ++i) {
        T* to = numbers.strides.address<T>(first + i);
        for (std::size_t c = 0; c < numbers.components; ++c) {
            to[c * stride] = stage[c * run_items + i];
        }
    }
}

} // namespace

void read_run(const Numbers& numbers, const Places& places, void* stage) {
    with_size(numbers.number_size, [&]<class T>(T) { read_numbers(numbers, places, static_cast<T*>(stage)); });
}

RunWriter::~RunWriter() {
// Otherwise other threads may see non-temporal stores out of order.
#ifdef __SSE2__
    _mm_sfence();
#endif
}

void RunWriter::write(const Numbers& numbers, Index first, Index count, const void* stage) const {
    with_size(numbers.number_size,
              [&]<class T>(T) { write_numbers(numbers, first, count, static_cast<const T*>(stage), past_cache_); });
}

} // namespace pl
