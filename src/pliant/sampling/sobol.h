// One dimension of a scrambled 32-bit Sobol sequence, for host and device.
#pragma once

#include "pliant/portable.h"

#include <cstdint>

namespace pl {

constexpr int sobol_bits = 32;

/// A bijection in which every bit of the input affects every bit of the output (SplitMix64's finaliser).
PL_HD std::uint64_t mix_bits(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

PL_HD std::uint32_t reverse_bits(std::uint32_t x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff);
    return x << 16 | x >> 16;
}

class Scramble {
public:
    /// XOR with a constant, which is how cuRAND scrambles. Zero leaves the sequence as it is.
    PL_HD static Scramble digital_shift(std::uint32_t constant) { return {false, constant}; }

    /// Owen's nested scramble, independent for each seed and dimension.
    PL_HD static Scramble owen(std::uint64_t seed, std::uint32_t dimension) {
        return {true, mix_bits(mix_bits(seed) + 0x9e3779b97f4a7c15 * (dimension + std::uint64_t{1}))};
    }

    PL_HD std::uint32_t operator()(std::uint32_t x) const {
        if (!nested_) {
            return x ^ static_cast<std::uint32_t>(key_);
        }
        // Owen flips each digit by a coin that depends on the digits before it. With the bits reversed, adding a
        // constant, multiplying by an odd one and XOR with an even multiple all do that (Burley 2020, "Practical
        // hash-based Owen scrambling"). Each round draws its own constants from the key.
        x = reverse_bits(x);
        std::uint64_t constants = key_;
        for (int round = 0; round < 4; ++round) {
            constants = mix_bits(constants + 0x9e3779b97f4a7c15);
            x += static_cast<std::uint32_t>(constants);
            x ^= x * (static_cast<std::uint32_t>(constants >> 32) & ~1U);
            x *= static_cast<std::uint32_t>(constants >> 16) | 1U;
        }
        return reverse_bits(x);
    }

private:
    PL_HD Scramble(bool nested, std::uint64_t key) : nested_(nested), key_(key) {}

    bool nested_;
    std::uint64_t key_;
};

/// Points come in Gray-code order, as in cuRAND, and repeat after 2^32. Every way of reaching an index gives the same
/// value, so a sequence can be split among threads in any manner.
class Sobol {
public:
    /// `directions` points to the dimension's 32 direction numbers, which must outlive the generator.
    PL_HD Sobol(const std::uint32_t* directions, Scramble scramble) : directions_(directions), scramble_(scramble) {}

    PL_HD std::uint32_t index() const { return index_; }
    PL_HD std::uint32_t current() const { return scramble_(unscrambled_); }

    /// Returns the current value and moves to the next.
    PL_HD std::uint32_t next() { return leapfrog(0); }

    /// Returns the current value and moves on by 2^log2_stride (below 2^32), in constant time.
    PL_HD std::uint32_t leapfrog(int log2_stride) {
        const std::uint32_t value = current();
        skip(std::uint32_t{1} << log2_stride); // This changes at most two bits of the Gray code.
        return value;
    }

    /// Moves on by `count`, with one XOR for each bit of the index's Gray code that changes.
    PL_HD void skip(std::uint64_t count) {
        const std::uint32_t target = index_ + static_cast<std::uint32_t>(count);
        const std::uint32_t changed = index_ ^ target;
        for (std::uint32_t flips = changed ^ (changed >> 1); flips != 0; flips &= flips - 1) {
            unscrambled_ ^= directions_[lowest_bit(flips)];
        }
        index_ = target;
    }

private:
    PL_HD static int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
        return __ffs(static_cast<int>(bits)) - 1;
#else
        return __builtin_ctz(bits);
#endif
    }

    const std::uint32_t* directions_;
    Scramble scramble_;
    std::uint32_t index_ = 0, unscrambled_ = 0;
};

/// The middle of the interval that `bits` stands for: never 0 or 1.
PL_HD double to_unit_interval(std::uint32_t bits) {
    return (bits + 0.5) * 0x1p-32;
}

} // namespace pl
