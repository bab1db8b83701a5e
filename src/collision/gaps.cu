#include "collision/gaps.h"

#include "collision/fold_by_parts.cuh"
#include "exec/atomic.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>
#include <map>

namespace pl::collision {
namespace {

/// The moment of an impact is known only to within a time step, so this much of one step's approach is a small error.
constexpr double share_of_approach = 0.1;
/// What is left of an impact's gap after each time step.
constexpr double decay = 0.5;
/// Parts that cannot deform have no other room for the errors of Newton's method, and one impact follows another.
constexpr double hard_share_of_approach = 0.3, hard_decay = 0.9;

constexpr Index edges_in_run = 32;

/// Over a run of one body's edges, the sums of the squares of their changes of length, and of their lengths at rest.
struct EdgeStretch {
    CollisionMeshView mesh;
    const Vec3* positions;
    const std::array<Index, 2>* runs;
    Vec3* sums;

    PL_HD void operator()(Index run) const {
        Vec3 sum;
        for (Index e = runs[run][0]; e < runs[run][1]; ++e) {
            const Edge edge = mesh.edges[e];
            const double rest = length(mesh.vertices[edge[1]].rest - mesh.vertices[edge[0]].rest);
            const double change = length(positions[edge[1]] - positions[edge[0]]) - rest;
            sum += Vec3{change * change, rest * rest, 0};
        }
        sums[run] = sum;
    }
};

/// The root mean square of the strain, over the edges of a body's surface, is about half of the greatest.
struct BodyDeformation {
    const Vec3* sums;
    const Index* first_runs;
    const double* sizes;
    double* deformations;

    PL_HD void operator()(Index body) const {
        Vec3 sum;
        for (Index run = first_runs[body]; run < first_runs[body + 1]; ++run) {
            sum += sums[run];
        }
        deformations[body] = sum.y > 0 ? sizes[body] * (2 * sqrt(sum.x / sum.y)) : 0;
    }
};

/// Finds the furthest that each body travels against another part.
struct RelativeTravel {
    const Pair* pairs;
    CollisionMeshView mesh;
    const Vec3* travel;
    double* furthest;

    PL_HD void operator()(Index p) const {
        const double distance = length(pairs[p].sum_in(travel) - pairs[p].carried(mesh.parts));
        for (const Index part : pairs[p].parts) {
            if (part < mesh.bodies) {
                atomic_raise(furthest + part, distance);
            }
        }
    }
};

struct GapForImpact {
    Index bodies;
    double widest;
    const double *travels, *deformations; ///< Of the bodies. Without them, any depth counts.

    PL_HD double deepest(Index part) const { return part < bodies ? max(travels[part], deformations[part] / 10) : 0; }
    PL_HD bool takes(const Pair& pair) const { return (*this)(pair) > 1.5 * pair.reach; }
    PL_HD double operator()(const Pair& pair) const {
        const double depth =
            travels != nullptr ? min(-pair.gap(), max(deepest(pair.parts[0]), deepest(pair.parts[1]))) : -pair.gap();
        return min((pair.hard ? +hard_share_of_approach : +share_of_approach) * depth, widest);
    }
};

struct StoreImpact {
    ImpactGap* impacts;

    PL_HD bool operator()(Index place, const TwoParts& parts, double gap) const {
        impacts[place] = {key_of_parts(parts.lower, parts.higher), gap};
        return true;
    }
};

struct PackImpact {
    const ImpactGap* from;
    const Index* places;
    ImpactGap* to;

    PL_HD void operator()(Index i) const { to[i] = from[places[i]]; }
};

} // namespace

Gaps::Gaps(const Setup& setup, const CollisionMesh& mesh, Scratch& scratch)
    : mesh_(&mesh), scratch_(&scratch), share_of_deformation_(setup.is_dynamic() ? 0.01 : 0.005), bodies_(setup.bodies),
      device_sizes_(scratch.executor()), deformations_(scratch.executor(), setup.bodies),
      first_runs_(scratch.executor()), runs_(scratch.executor()), of_parts_(scratch.executor()),
      impacts_(scratch.executor()) {
    const CollisionMeshView& host = mesh.on_host();
    const auto first_edge = [&](Index body) {
        return first_where(host.edge_count, [&](Index e) { return host.vertices[host.edges[e][0]].part >= body; });
    };
    std::vector<std::array<Index, 2>> runs;
    std::vector<Index> first_runs{0};
    for (Index body = 0; body < setup.bodies; ++body) {
        const Index end = setup.parts[body].size > 0 ? first_edge(body + 1) : 0;
        for (Index first = first_edge(body); first < end; first += edges_in_run) {
            runs.push_back({first, min(first + edges_in_run, end)});
        }
        first_runs.push_back(static_cast<Index>(runs.size()));
        sizes_.push_back(setup.parts[body].size);
    }
    runs_.upload(runs);
    first_runs_.upload(first_runs);
    device_sizes_.upload(sizes_);
    accepted_.of_parts.resize(setup.parts.size());
    for (Index body = 0; body < setup.bodies; ++body) {
        accepted_.of_parts[body] = setup.first_gap;
    }
    rewind();
}

void Gaps::find_deformations(const Vec3* positions) {
    const auto sums = scratch_->borrow<Vec3>(runs_.size());
    for_each<Grain::heavy>(scratch_->executor(), static_cast<Index>(runs_.size()),
                           EdgeStretch{mesh_->view(), positions, runs_.data(), sums.data()});
    for_each(scratch_->executor(), bodies_,
             BodyDeformation{sums.data(), first_runs_.data(), device_sizes_.data(), deformations_.data()});
}

std::vector<double> Gaps::wanted(const Vec3* positions) {
    const double widest = mesh_->view().gap;
    const bool may_grow =
        runs_.size() > 0 && std::any_of(accepted_.of_parts.data(), accepted_.of_parts.data() + bodies_,
                                        [&](double gap) { return gap < widest; });
    std::vector<double> gaps = sizes_;
    if (may_grow) {
        find_deformations(positions);
        gaps = deformations_.download();
    }
    for (Index body = 0; body < bodies_; ++body) {
        const double so_far = accepted_.of_parts[body];
        gaps[body] = so_far >= widest ? widest : min(max(share_of_deformation_ * gaps[body], so_far), widest);
    }
    return gaps;
}

bool Gaps::follow_deformation(const Vec3* positions, int cutbacks) {
    State next = present_;
    const std::vector<double> gaps = wanted(positions);
    for (Index body = 0; body < bodies_; ++body) {
        const double so_far = accepted_.of_parts[body], now = present_.of_parts[body];
        const double gap = min(so_far + std::ldexp(gaps[body] - so_far, cutbacks), mesh_->view().gap);
        next.of_parts[body] = gap > 2 * now || gap < now / 2 ? gap : now;
    }
    return set(next);
}

std::vector<ImpactGap> Gaps::impacts_in(const PairList& pairs, const Vec3* positions, const Buffer<Vec3>* travel) {
    Executor& executor = scratch_->executor();
    const auto travels = scratch_->borrow<double>(bodies_);
    if (travel != nullptr) {
        executor.zero(travels.data(), bodies_ * sizeof(double));
        for_each(executor, pairs.count, RelativeTravel{pairs.pairs, mesh_->view(), travel->data(), travels.data()});
        find_deformations(positions);
    }
    const GapForImpact gap_for{bodies_, mesh_->view().gap, travel != nullptr ? travels.data() : nullptr,
                               deformations_.data()};
    const auto impacts = scratch_->borrow<ImpactGap>(2 * std::size_t{pairs.count});
    const auto flags = scratch_->borrow<std::uint8_t>(pairs.count);
    fold_by_parts(*scratch_, pairs, static_cast<Index>(present_.of_parts.size()), gap_for, Greatest{},
                  StoreImpact{impacts.data()}, flags.data());
    const auto places = scratch_->borrow<Index>(pairs.count);
    const Index count = executor.select(flags.data(), pairs.count, places.data(), *scratch_);
    ImpactGap* const packed = impacts.data() + pairs.count;
    for_each(executor, count, PackImpact{impacts.data(), places.data(), packed});
    std::vector<ImpactGap> found(count);
    executor.download(found.data(), packed, count * sizeof(ImpactGap));
    return found;
}

bool Gaps::follow_impacts(const Buffer<Pair>& pairs, const Vec3* positions, const Buffer<Vec3>* travel) {
    std::map<std::uint64_t, double> gaps;
    for (const auto& [parts, gap] : present_.impacts) {
        gaps[parts] = gap;
    }
    for (const auto& [parts, gap] : impacts_in(list_of(pairs), positions, travel)) {
        gaps[parts] = max(gaps[parts], gap);
    }
    State next{present_.of_parts, {}};
    for (const auto& [parts, gap] : gaps) {
        next.impacts.push_back({parts, gap});
    }
    return set(next);
}

bool Gaps::accept(const Vec3* positions, double most_growth) {
    bool doubled = false;
    const std::vector<double> gaps = most_growth > 0 ? wanted(positions) : std::vector<double>{};
    for (Index body = 0; body < bodies_; ++body) {
        const double now = present_.of_parts[body];
        const double next = most_growth > 0 ? min(gaps[body], now + most_growth) : now;
        accepted_.of_parts[body] = max(accepted_.of_parts[body], next);
        doubled = doubled || next > 2 * now;
    }
    accepted_.impacts.clear();
    const GapsView steady{mesh_->on_host().parts, accepted_.of_parts.data(), nullptr, 0};
    for (const auto& [parts, gap] : present_.impacts) {
        const auto one = static_cast<Index>(parts >> 32), other = static_cast<Index>(parts);
        if (const double left = (mesh_->on_host().is_hard(one, other) ? hard_decay : decay) * gap;
            left > steady.steady(one, other)) {
            accepted_.impacts.push_back({parts, left});
        }
    }
    rewind();
    return doubled;
}

bool Gaps::set(const State& state) {
    if (state == present_) {
        return false;
    }
    if (state.of_parts != present_.of_parts) {
        of_parts_.upload(state.of_parts);
    }
    if (state.impacts != present_.impacts) {
        impacts_.upload(state.impacts);
    }
    present_ = state;
    return true;
}

void Gaps::serialize(const Archive& archive) {
    archive.list("of_parts", accepted_.of_parts);
    const auto describe = [](ImpactGap& impact, Columns& column) {
        column("parts", impact.parts);
        column("gap", impact.gap);
    };
    archive.table("impacts", accepted_.impacts, describe, Archive::any);
    rewind();
}

} // namespace pl::collision
