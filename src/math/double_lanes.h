// SIMD lanes of doubles, for the units that are compiled once for each instruction set. PLIANT_ISA names the set.
#pragma once

#include "math/one_lane.h"

#ifndef PLIANT_ISA_SCALAR
#include <xsimd/xsimd.hpp>
#endif

namespace pl {
inline namespace PLIANT_ISA {

/// Moves neighbouring numbers between memory and lanes.
#ifdef PLIANT_ISA_SCALAR
struct DoubleLanes : OneLane {};
#else
struct DoubleLanes {
    using Real = xsimd::simd_type<double>;
    static constexpr Index width = Real::size;

    PL_HD static Real load(const double* from) { return xsimd::load_unaligned(from); }
    PL_HD static void store(double* to, const Real& lanes) { lanes.store_unaligned(to); }

    PL_HD static Real load(const float* from) {
        Doubles wide;
        PL_UNROLL
        for (Index lane = 0; lane < width; ++lane) {
            wide[lane] = from[lane];
        }
        return lanes_of(wide);
    }

    PL_HD static void store(float* to, const Real& lanes) {
        double wide[width];
        lanes.store_unaligned(wide);
        for (Index lane = 0; lane < width; ++lane) {
            to[lane] = static_cast<float>(wide[lane]);
        }
        // Without this barrier, GCC 12 may forward the unrounded doubles to a load that follows at once.
        asm("" : "+m"(*reinterpret_cast<float(*)[width]>(to)));
    }

    /// values[indices[lane]]
    PL_HD static Vector3<Real> gather(const Vec3* values, const Index* indices) {
        Doubles x, y, z;
        PL_UNROLL
        for (Index lane = 0; lane < width; ++lane) {
            const Vec3& value = values[indices[lane]];
            x[lane] = value.x;
            y[lane] = value.y;
            z[lane] = value.z;
        }
        return {lanes_of(x), lanes_of(y), lanes_of(z)};
    }

    /// Adds each lane to sums[indices[lane]], in order.
    PL_HD static void scatter_add(Vec3* sums, const Index* indices, const Vector3<Real>& values) {
        double parts[3][width];
        store(parts[0], values.x);
        store(parts[1], values.y);
        store(parts[2], values.z);
        asm("" : "+m"(parts)); // Loads from memory are cheaper than taking lanes out of a register.
        PL_UNROLL
        for (Index lane = 0; lane < width; ++lane) {
            sums[indices[lane]] += Vec3{parts[0][lane], parts[1][lane], parts[2][lane]};
        }
    }

private:
    // The compiler's vector types are filled in registers. An array would be written by halves and read whole, which
    // stalls store forwarding.
    using Doubles = double __attribute__((vector_size(sizeof(double) * width)));

    PL_HD static Real lanes_of(const Doubles& values) { return load(reinterpret_cast<const double*>(&values)); }
};
#endif

} // namespace PLIANT_ISA
} // namespace pl
