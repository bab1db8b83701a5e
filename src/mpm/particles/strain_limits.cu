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

std::optional<Index> find_overstretched(const Particles& particles, Index count, const Body* bodies, Scratch& scratch) {
    const auto number_from_one = [=] PL_KERNEL(Index i) {
        const Index body = particles.body.load(i);
        const float limit = tearing_spacing / bodies[body].spacing;
        return bodies[body].has_rest_shape &&
                       detail::most_stretch_squared(particles.strain.load(i)) > max(limit * limit, 2.0F)
                   ? body + 1
                   : 0;
    };
    const Index found = reduce(scratch, count, Index{0}, number_from_one, Greatest{});
    return found > 0 ? std::optional{found - 1} : std::nullopt;
}

} // namespace pl::mpm
