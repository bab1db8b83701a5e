#include "linalg/smoother.h"

#include "linalg/block_inverse.h"
#include "pliant/exec/for_each.cuh"

namespace pl::linalg {
namespace {

/// Lanczos iteration converges from below.
double with_margin(double radius) {
    return 1.05 * max(radius, 1.0);
}

} // namespace

Smoother::Smoother(Scratch& scratch, Index size)
    : scratch_(&scratch), diagonal_(scratch.executor(), size),
      vectors_{Vector(scratch.executor(), size), Vector(scratch.executor(), size), Vector(scratch.executor(), size),
               Vector(scratch.executor(), size)} {}

void Smoother::update(Operator matrix, int degree) {
    Mat3* blocks = diagonal_.data();
    for_each(diagonal_.executor(), static_cast<Index>(diagonal_.size()),
             [=] PL_KERNEL(Index i) { blocks[i] = definite_inverse(blocks[i]); });
    degree_ = degree;
    radius_ = with_margin(estimate_radius(*scratch_, matrix, blocks, vectors_));
}

void Smoother::update(const BlockMatrix& matrix, int degree) {
    Mat3* blocks = diagonal_.data();
    const BlockRows rows = matrix.rows();
    for_each(diagonal_.executor(), matrix.size(),
             [=] PL_KERNEL(Index i) { blocks[i] = definite_inverse(rows.at(i, i)); });
    degree_ = degree;
    radius_ = with_margin(estimate_radius(*scratch_, matrix, blocks, vectors_));
}

CycleStep Smoother::step(int pass, Vec3* x) const {
    using Kind = CycleStep::Kind;
    const int i = pass < degree_ ? pass : pass - degree_ - 2;
    // A pass reads its neighbours' last changes while it writes its own, so two vectors take turns.
    return {pass == 0             ? Kind::start
            : pass == degree_     ? Kind::residual
            : pass == degree_ + 1 ? Kind::correct
                                  : Kind::smooth,
            x,
            vectors_[2].data(),
            diagonal_.data(),
            vectors_[(pass + 1) % 2].data(),
            vectors_[pass % 2].data(),
            (2.0 * i - 1) / (2 * i + 3),
            (8.0 * i + 4) / (2 * i + 3) / radius_};
}

} // namespace pl::linalg
