// Two or three neighbouring Quads of one item, in as few registers as hold them. A register has one Quad or two.
#pragma once

#include "math/quads.h"

namespace pl {
inline namespace PLIANT_ISA {

/// Registers that are wider than a Quad hold a fourth one, which is unused.
struct QuadRow {
    static constexpr int part_count = (3 + quad_count - 1) / quad_count;

    Quads parts[part_count];

    /// The row whose part p is make(p).
    template <class Make>
    PL_HD static QuadRow of(const Make& make) {
        QuadRow row;
        PL_UNROLL
        for (int p = 0; p < part_count; ++p) {
            row.parts[p] = make(p);
        }
        return row;
    }

    /// It may read the Quad after the three.
    PL_HD static QuadRow load(const Quad* from) {
        using Unaligned [[gnu::aligned(alignof(Quad))]] = Quads; // Clang applies this attribute only on the name.
        return of([=](int p) { return Quads(*reinterpret_cast<const Unaligned*>(from + p * quad_count)); });
    }

    PL_HD static QuadRow repeat(const Quad* quad) {
        return of([all = repeat_quad(quad)](int) { return all; });
    }

    /// Its Quad k is filled with float k of `quad`.
    PL_HD static QuadRow fan_out(const Quad* quad) {
        return fan_out(repeat_quad(quad), std::make_integer_sequence<int, part_count>{});
    }

    PL_HD const Quad& operator[](int k) const { return reinterpret_cast<const Quad*>(parts)[k]; }

    PL_HD friend QuadRow operator+(const QuadRow& a, const QuadRow& b) {
        return of([&](int p) { return a.parts[p] + b.parts[p]; });
    }
    PL_HD friend QuadRow operator*(const QuadRow& a, const QuadRow& b) {
        return of([&](int p) { return a.parts[p] * b.parts[p]; });
    }
    PL_HD friend QuadRow operator*(float s, const QuadRow& a) {
        return of([&](int p) { return s * a.parts[p]; });
    }

private:
    using Floats = std::make_integer_sequence<int, 4 * quad_count>;

    /// GCC makes one load of these only if it is told to.
    PL_HD static Quads repeat_quad(const Quad* quad) {
#if defined(__AVX2__) && !defined(PLIANT_ISA_SCALAR)
        return _mm256_broadcast_ps(quad);
#else
        return *quad;
#endif
    }

    template <int Part, int... I>
    PL_HD static Quads fan_part(Quads all, std::integer_sequence<int, I...> /*floats*/) {
        return __builtin_shufflevector(all, all, (I / 4 * 4 + Part * quad_count + I / 4)...);
    }

    template <int... Part>
    PL_HD static QuadRow fan_out(Quads all, std::integer_sequence<int, Part...> /*parts*/) {
        return {{fan_part<Part>(all, Floats{})...}};
    }
};

/// Two Quads of one item, in one register if that holds them.
struct QuadPair {
    static constexpr int part_count = quad_count > 1 ? 1 : 2;
    using Part = float __attribute__((vector_size(32 / part_count)));

    Part parts[part_count];

    PL_HD static QuadPair of(const Quad& first, const Quad& second) {
#if defined(__AVX2__) && !defined(PLIANT_ISA_SCALAR)
        return {{_mm256_set_m128(second, first)}};
#else
        return {{first, second}};
#endif
    }

    PL_HD const Quad& operator[](int k) const { return reinterpret_cast<const Quad*>(parts)[k]; }

    PL_HD friend QuadPair operator+(QuadPair a, const QuadPair& b) {
        for (int p = 0; p < part_count; ++p) {
            a.parts[p] += b.parts[p];
        }
        return a;
    }
    PL_HD friend QuadPair operator*(float s, QuadPair a) {
        for (Part& part : a.parts) {
            part *= s;
        }
        return a;
    }
    PL_HD friend QuadPair kept_apart(QuadPair product) {
        product.parts[0] = kept_apart(product.parts[0]);
        return product;
    }
};

/// From the rows of the items in one slot, to their first Quads side by side, their second and their third.
template <int Count>
PL_HD void unzip_rows(const QuadRow (&rows)[Count], Quads (&to)[3]) {
    if constexpr (Count == 1) {
        for (int k = 0; k < 3; ++k) {
            to[k] = rows[0].parts[k];
        }
    } else {
        to[0] = alternate_quads<0>(rows[0].parts[0], rows[1].parts[0]);
        to[1] = alternate_quads<1>(rows[0].parts[0], rows[1].parts[0]);
        to[2] = alternate_quads<0>(rows[0].parts[1], rows[1].parts[1]);
    }
}

} // namespace PLIANT_ISA
} // namespace pl
