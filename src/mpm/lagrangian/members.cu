// Lists the members of LagrangianForces and their neighbours, and finds them among the particles.
#include "mpm/lagrangian/neighbourhood.h"
#include "mpm/particles/rest_neighbours.cuh"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

/// The numbers that a particle has in the entries of LagrangianView.
constexpr std::size_t entry_numbers = 1 + 9 + 3 + 1;

PL_HD bool is_member(const Particles& particles, Index i) {
    const std::uint8_t formulation = particles.formulation.load(i);
    return formulation == Formulation::neighbour || formulation == Formulation::lagrangian;
}

/// Calls visit(other) for the members that member `m` exchanges forces with. That relation is symmetric.
struct FindNeighbours {
    LagrangianForces::Lists lists;
    RestNeighbours near;

    template <class Visit>
    PL_HD void operator()(Index m, const Visit& visit) const {
        const Particles& particles = near.particles;
        const Index i = lists.members[m].particle;
        const float radius = near.radius(i);
        const bool is_lagrangian = particles.formulation.load(i) == Formulation::lagrangian;
        near.for_each_near(i, [&](Index other) {
            const Index j = lists.members[other].particle;
            if ((is_lagrangian || particles.formulation.load(j) == Formulation::lagrangian) &&
                are_neighbours(particles, i, j, lists.motions[other].rest - lists.motions[m].rest, radius)) {
                visit(other);
            }
        });
    }
};

Index select_members(const Particles& particles, Index particle_count, Index* listed, Scratch& scratch) {
    const auto loan = scratch.borrow<std::uint8_t>(particle_count);
    std::uint8_t* flags = loan.data();
    for_each(scratch.executor(), particle_count, [=] PL_KERNEL(Index i) { flags[i] = is_member(particles, i); });
    return scratch.executor().select(flags, particle_count, listed, scratch);
}

/// In the order of their ids, which no sort changes.
void start_members(const LagrangianForces::Lists& all, Index* listed, Buffer<std::uint64_t>& id_list,
                   Scratch& scratch) {
    Executor& executor = scratch.executor();
    const auto count = static_cast<Index>(id_list.size());
    std::uint64_t* ids = id_list.data();
    for_each(executor, count, [=] PL_KERNEL(Index m) { ids[m] = all.context.particles.id.load(listed[m]); });
    executor.sort_pairs(ids, listed, count, 32, scratch);
    for_each(executor, count, [=] PL_KERNEL(Index m) {
        all.members[m] = {};
        all.members[m].particle = listed[m];
        all.members[m].bin = all.context.grid.bin_of(listed[m]);
        all.motions[m] = {};
        all.stresses[m] = {};
    });
}

void list_neighbours(LagrangianForces::Lists all, Index count, Buffer<Index>& firsts, Buffer<Index>& list,
                     Scratch& scratch) {
    Executor& executor = scratch.executor();
    const Member* members = all.members;
    const auto particle_of = [=] PL_KERNEL(Index m) { return members[m].particle; };
    const RestOrder order(all.context.particles, all.context.bodies, count, scratch, particle_of);
    const RestNeighbours near = order.neighbours();
    for_each(executor, count, [=] PL_KERNEL(Index m) {
        Member& member = all.members[m];
        member.origin = near.first_in_body(member.particle);
        all.motions[m].rest =
            cast<float>(near.rest_place(member.particle) - near.rest_place(members[member.origin].particle));
    });

    const FindNeighbours find{all, near};
    firsts.reset(count + 1);
    Index* first = firsts.data();
    for_each<Grain::medium>(executor, count + 1, [=] PL_KERNEL(Index m) {
        first[m] = 0;
        if (m < count) {
            find(m, [&](Index) { ++first[m]; });
        }
    });
    const std::uint64_t total =
        reduce(scratch, count, std::uint64_t{0}, [=] PL_KERNEL(Index m) { return std::uint64_t{first[m]}; });
    if (total > max_items) {
        throw std::bad_alloc();
    }
    executor.exclusive_sum(first, count + 1, scratch);
    list.reset(total);

    Index* neighbours = list.data();
    all.first_neighbour = first;
    all.neighbours = neighbours;
    for_each<Grain::medium>(executor, count, [=] PL_KERNEL(Index m) {
        Index k = first[m];
        find(m, [&](Index other) { neighbours[k++] = other; });
        Mat3f spread;
        all.for_each_neighbour(
            m, [&](Index, float weight, const Vec3f& apart) { spread = spread + outer(weight * apart, apart); });
        Member& member = all.members[m];
        if (near.particles.formulation.load(member.particle) == Formulation::lagrangian && spans_space(spread)) {
            member.is_lagrangian = true;
            member.lever_deformation = Mat3f::diagonal(1);
            member.inverse_spread = inverse(spread);
        }
    });
}

struct LocateMember {
    Particles particles;
    GridView grid;
    LagrangianView all;
    const std::uint64_t* ids;
    Index count;
    bool* bins;

    PL_HD void operator()(Index i) const {
        if (is_member(particles, i)) {
            const Index m = lower_bound(ids, count, std::uint64_t{particles.id.load(i)});
            all.members[m].particle = i;
            all.members[m].bin = grid.bin_of(i);
            all.member.store(i, m);
            all.is_lagrangian.store(i, all.members[m].is_lagrangian ? 1.0F : 0.0F);
            atomic_set(bins + all.members[m].bin);
        }
    }
};

} // namespace

LagrangianForces::LagrangianForces(Executor& executor)
    : executor_(&executor), ids_(executor), members_(executor), motions_(executor), stresses_(executor),
      first_neighbour_(executor), neighbours_(executor), bins_(executor), entries_(executor) {}

LagrangianView LagrangianForces::view() const {
    if (empty()) {
        return {};
    }
    const auto entry = [&](std::size_t first_number) {
        return Strides{reinterpret_cast<std::byte*>(entries_.data() + first_number * particle_tile),
                       entry_numbers * particle_tile * sizeof(float), particle_tile,
                       static_cast<Index>(std::countr_zero(particle_tile))};
    };
    return {members_.data(),       bins_.data(),           View<float>(entry(0)),
            View<Mat3f>(entry(1)), View<Vec3f>(entry(10)), View<Index>(entry(13))};
}

LagrangianForces::Lists LagrangianForces::lists(const StepContext& context) const {
    Lists all{context, members_.data(), motions_.data(), stresses_.data(), first_neighbour_.data(), neighbours_.data()};
    all.context.lagrangian = view();
    return all;
}

void LagrangianForces::rebuild(const StepContext& context, Index particle_count, Scratch& scratch) {
    list_members(context, particle_count, scratch);
    if (!empty()) {
        list_neighbours(lists(context), static_cast<Index>(members_.size()), first_neighbour_, neighbours_, scratch);
        locate(context, particle_count);
        find_forces(context, true);
    }
}

void LagrangianForces::attach(const StepContext& context, Index particle_count, Scratch& scratch) {
    if (empty()) {
        return;
    }
    const Particles particles = context.particles;
    if (reduce(scratch, particle_count, Index{0}, [=] PL_KERNEL(Index i) { return Index{is_member(particles, i)}; }) ==
        members_.size()) {
        locate(context, particle_count);
    } else { // A sink has taken some.
        rebuild(context, particle_count, scratch);
    }
}

void LagrangianForces::list_members(const StepContext& context, Index particle_count, Scratch& scratch) {
    const auto listed = scratch.borrow<Index>(particle_count);
    const Index count = select_members(context.particles, particle_count, listed.data(), scratch);
    ids_.reset(count);
    members_.reset(count);
    motions_.reset(count);
    stresses_.reset(count);
    start_members(lists(context), listed.data(), ids_, scratch);
}

void LagrangianForces::locate(const StepContext& context, Index particle_count) {
    bins_.reset(context.grid.bin_count);
    bins_.zero();
    entries_.reset(entry_numbers * round_up(particle_count, particle_tile));
    entries_.zero();
    for_each(*executor_, particle_count,
             LocateMember{context.particles, context.grid, view(), ids_.data(), static_cast<Index>(ids_.size()),
                          bins_.data()});
}

void LagrangianForces::serialize(const Archive& archive, const StepContext& context, Index particle_count,
                                 Scratch& scratch) {
    if (archive.reading()) {
        rebuild(context, particle_count, scratch);
    }
    archive.table("members", members_, [](Member& member, Columns& column) {
        column("has_torn", member.has_torn);
        column("displacement", member.displacement);
        column("gradient", member.gradient);
        column("lever_deformation", member.lever_deformation);
        column("lever_gradient", member.lever_gradient);
        column("has_moment", member.has_moment);
        column("lever_moment", member.lever_moment);
        column("force", member.force);
        column("rate", member.rate);
    });
}

} // namespace pl::mpm
