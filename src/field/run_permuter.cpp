#include "field/run_permuter.h"

#include "base/prefetch.h"

#include <bit>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace pl {

RunPermuter::RunPermuter(const Numbers& numbers, std::span<const Index> sources)
    : numbers_(numbers), sources_(sources) {
    recent_.fill(max_items);
}

bool RunPermuter::takes(const Numbers& numbers, std::string_view instruction_set) {
    return instruction_set == "avx512" && numbers.number_size == sizeof(float) &&
           numbers.strides.tile_items >= run_items;
}

#ifdef __x86_64__
namespace {

constexpr Index width = 16, every_lane = 0xFFFF;

/// A bit for each of the sources that is in the same group of items as `source`. The group's size is a power of two.
PL_WITH_AVX512 __mmask16 in_group_of(__m512i sources, Index source, Index group_items) {
    return _mm512_cmplt_epu32_mask(_mm512_xor_si512(sources, _mm512_set1_epi32(static_cast<int>(source))),
                                   _mm512_set1_epi32(static_cast<int>(group_items)));
}

} // namespace

PL_WITH_AVX512 void RunPermuter::queue_sources_of(Index first) {
    for (Index half = first; half < first + run_items && half + width <= sources_.size(); half += width) {
        const __m512i sources = _mm512_loadu_si512(&sources_[half]);
        for (unsigned left = every_lane; left != 0;) {
            const Index source = sources_[half + std::countr_zero(left)], run = source / run_items;
            left &= ~unsigned{in_group_of(sources, source, run_items)};
            const bool is_new = std::exchange(recent_[run % recent_.size()], run) != run;
            queue_[queued_ % queue_.size()] = run;
            queued_ += is_new && queued_ - taken_ < queue_.size() - 1 ? 1 : 0;
        }
    }
}

PL_WITH_AVX512 void RunPermuter::read(Index first, std::byte* stage) {
    constexpr std::size_t at_once = 3; // Most registers need no more lines than this, so the loop is predictable.
    queue_sources_of(first + runs_ahead * run_items);
    const Strides strides = numbers_.strides;
    const std::size_t stride = strides.tile_items, end = numbers_.components * stride;
    for (Index half = 0; half < run_items; half += width) {
        const Index* own = &sources_[first + half];
        const __m512i sources = _mm512_loadu_si512(own);
        for (unsigned left = every_lane; left != 0;) {
            const bool is_begun = left != every_lane;
            __mmask16 takers[at_once];
            const float* lines[at_once];
            PL_UNROLL
            for (std::size_t k = 0; k < at_once; ++k) {
                const Index source = own[std::countr_zero(left | 1U << (width - 1))];
                takers[k] = in_group_of(sources, source, width);
                lines[k] = strides.address<float>(source / width * width);
                left &= ~unsigned{takers[k]};
            }
            const float* later =
                taken_ != queued_ ? strides.address<float>(queue_[taken_++ % queue_.size()] * run_items) : nullptr;
            float* to = reinterpret_cast<float*>(stage) + half;
            for (std::size_t at = 0; at < end; at += stride, to += run_items) {
                if (later != nullptr) {
                    prefetch(later + at, 0);
                    prefetch(later + at + width, 0);
                }
                __m512 found = is_begun ? _mm512_loadu_ps(to) : _mm512_setzero_ps();
                PL_UNROLL
                for (std::size_t k = 0; k < at_once; ++k) {
                    found = _mm512_mask_permutexvar_ps(found, takers[k], sources, _mm512_loadu_ps(lines[k] + at));
                }
                _mm512_storeu_ps(to, found);
            }
        }
    }
}
#else
void RunPermuter::read(Index first, std::byte* stage) {
    read_run(numbers_, Places(numbers_.strides, run_items, [&](Index i) { return sources_[first + i]; }), stage);
}
#endif

} // namespace pl
