#include "mpm/particles/strain_limits.h"

#include "pliant/exec/reduce.cuh"

namespace pl::mpm {

double greatest_small_strain(const Particles& particles, const Body& body, Scratch& scratch) {
    if (!std::holds_alternative<detail::LinearLaw>(body.law) || body.count == 0) {
        return 0;
    }
    const View<Mat3f> strain = particles.strain;
    const Index first = body.first;
    return reduce(
        scratch, body.count, 0.0, [=] PL_KERNEL(Index i) { return norm(cast<double>(strain.load(first + i))); },
        Greatest{});
}

} // namespace pl::mpm
