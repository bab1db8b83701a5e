#include "io/base64.h"

#include <vtkBase64Utilities.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace pl {
namespace {

#ifdef __x86_64__
/// Encodes 24 bytes at a time (Muła and Lemire 2018), and returns how many it has taken.
__attribute__((target("avx2"))) std::size_t encode_with_avx2(std::span<const std::byte> bytes, char* letters) {
    const __m256i spread =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
    // What is added to a value to give its letter: for the capitals, the small letters, each digit, '+' and '/'.
    const __m256i offsets =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(65, 71, -4, -4, -4, -4, -4, -4, -4, -4, -4, -4, -19, -16, 0, 0));
    std::size_t done = 0;
    for (; done + 28 <= bytes.size(); done += 24, letters += 32) {
        const __m256i triples =
            _mm256_shuffle_epi8(_mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(&bytes[done + 12]),
                                                    reinterpret_cast<const __m128i*>(&bytes[done])),
                                spread);
        // The multiplications shift each six bits into a byte of their own.
        const __m256i values =
            _mm256_mulhi_epu16(triples & _mm256_set1_epi32(0x0fc0fc00), _mm256_set1_epi32(0x04000040)) |
            _mm256_mullo_epi16(triples & _mm256_set1_epi32(0x003f03f0), _mm256_set1_epi32(0x01000010));
        const __m256i kinds = _mm256_subs_epi8(_mm256_subs_epu8(values, _mm256_set1_epi8(51)),
                                               _mm256_cmpgt_epi8(values, _mm256_set1_epi8(25)));
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(letters),
                            _mm256_adds_epi8(values, _mm256_shuffle_epi8(offsets, kinds)));
    }
    return done;
}
#endif

} // namespace

void encode_base64(std::span<const std::byte> bytes, char* letters) {
    std::size_t done = 0;
#ifdef __x86_64__
    done = __builtin_cpu_supports("avx2") ? encode_with_avx2(bytes, letters) : 0;
#endif
    if (done < bytes.size()) {
        vtkBase64Utilities::Encode(reinterpret_cast<const unsigned char*>(&bytes[done]), bytes.size() - done,
                                   reinterpret_cast<unsigned char*>(letters + base64_size(done)));
    }
}

} // namespace pl
