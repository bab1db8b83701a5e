// The vectors of a linear system: three numbers for each node, in an executor's memory.
#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/exec/scratch.h"
#include "pliant/math.h"

namespace pl::linalg {

using Vector = Buffer<Vec3>;

/// Sets its second argument to a matrix times its first.
using Operator = FunctionRef<void(const Vector&, Vector&)>;

inline Index size_of(const Vector& x) {
    return static_cast<Index>(x.size());
}

void assign(Vector& to, const Vector& from);

// These copy between a vector and a part of a longer one.
void copy_part(Vector& to, const Vec3* part);
void copy_into(Vec3* part, const Vector& from);

/// to = a x + b y. `to` may be either of them.
void combine(Vector& to, double a, const Vector& x, double b, const Vector& y);

/// Pseudorandom numbers between -1 and 1, which depend only on the seed.
void fill_with_noise(Vector& to, Index seed);

double inner(Scratch& scratch, const Vector& x, const Vector& y);

/// The maximum norm.
double largest(Scratch& scratch, const Vector& x);

} // namespace pl::linalg
