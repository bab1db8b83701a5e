#include "mpm/sources/removal.h"

#include "pliant/exec/for_each.cuh"

namespace pl::mpm {

std::vector<Removal> remove_in_sinks(Subfield& particles, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const Particles all = Particles::of(particles);
    const auto flag_loan = scratch.borrow<std::uint8_t>(particles.size());
    std::uint8_t* flags = flag_loan.data();
    std::vector<Removal> removals;
    {
        const auto list_loan = scratch.borrow<Index>(particles.size());
        const Index* caught = list_loan.data();
        for_each(executor, particles.size(), [=] PL_KERNEL(Index i) { flags[i] = all.clearance.load(i) < 0; });
        const Index count = executor.select(flags, particles.size(), list_loan.data(), scratch);
        const auto found_loan = scratch.borrow<Removal>(count);
        Removal* found = found_loan.data();
        for_each(executor, count, [=] PL_KERNEL(Index c) {
            found[c] = {sink_of(all.clearance.load(caught[c])), all.body.load(caught[c])};
        });
        removals.resize(count);
        executor.download(removals.data(), found, count * sizeof(Removal));
    }
    for_each(executor, particles.size(), [=] PL_KERNEL(Index i) { flags[i] ^= 1; });
    particles.compact(flags, scratch);
    return removals;
}

void find_ranges(const Subfield& particles, Buffer<Body>& bodies) {
    const View<std::uint16_t> body_of = Particles::of(particles).body;
    const Index count = particles.size();
    Body* all = bodies.data();
    for_each(particles.executor(), static_cast<Index>(bodies.size()), [=] PL_KERNEL(Index b) {
        const auto first_of = [&](Index body) {
            return first_where(count, [&](Index i) { return body_of.load(i) >= body; });
        };
        all[b].first = first_of(b);
        all[b].count = first_of(b + 1) - all[b].first;
    });
}

} // namespace pl::mpm
