#include "collision/gaps.h"

#include "pliant/exec/for_each.cuh"

#include <algorithm>
#include <map>
#include <numeric>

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

/// For each part that is a body, the furthest that it travels against another part, at any of these pairs.
std::vector<double> relative_travels(std::span<const Pair> pairs, std::span<const Vec3> travel,
                                     const CollisionMeshView& mesh, std::size_t parts) {
    std::vector<double> furthest(parts);
    for (const Pair& pair : pairs) {
        const double distance = length(pair.sum_in(travel.data()) - pair.carried(mesh.parts));
        for (const Index part : pair.parts) {
            furthest[part] = part < mesh.bodies ? max(furthest[part], distance) : 0;
        }
    }
    return furthest;
}

} // namespace

Gaps::Gaps(const Setup& setup, const CollisionMesh& mesh, Scratch& scratch)
    : mesh_(&mesh), scratch_(&scratch), share_of_deformation_(setup.is_dynamic() ? 0.01 : 0.005),
      runs_(scratch.executor()), of_parts_(scratch.executor()), impacts_(scratch.executor()) {
    const CollisionMeshView& host = mesh.on_host();
    const auto first_edge = [&](Index body) {
        return first_where(host.edge_count, [&](Index e) { return host.vertices[host.edges[e][0]].part >= body; });
    };
    std::vector<std::array<Index, 2>> runs;
    for (Index body = 0; body < setup.bodies; ++body) {
        const Index end = setup.parts[body].size > 0 ? first_edge(body + 1) : 0;
        for (Index first = first_edge(body); first < end; first += edges_in_run) {
            runs.push_back({first, min(first + edges_in_run, end)});
        }
        first_runs_.push_back(static_cast<Index>(runs.size()));
    }
    runs_.upload(runs);
    accepted_.of_parts.resize(setup.parts.size());
    for (Index body = 0; body < setup.bodies; ++body) {
        sizes_.push_back(setup.parts[body].size);
        accepted_.of_parts[body] = setup.first_gap;
    }
    rewind();
}

/// The root mean square of the strain, over the edges of the body's surface, is about half of the greatest.
std::vector<double> Gaps::deformations(const Vec3* positions) const {
    std::vector<Vec3> sums(first_runs_.back());
    const auto loan = scratch_->borrow<Vec3>(sums.size());
    for_each<Grain::heavy>(scratch_->executor(), first_runs_.back(),
                           EdgeStretch{mesh_->view(), positions, runs_.data(), loan.data()});
    scratch_->executor().download(sums.data(), loan.data(), sums.size() * sizeof(Vec3));
    std::vector<double> found = sizes_;
    for (Index body = 0; body < sizes_.size(); ++body) {
        const Vec3 sum =
            std::accumulate(sums.begin() + first_runs_[body], sums.begin() + first_runs_[body + 1], Vec3{});
        found[body] *= sum.y > 0 ? 2 * sqrt(sum.x / sum.y) : 0;
    }
    return found;
}

std::vector<double> Gaps::wanted(const Vec3* positions) const {
    const double widest = mesh_->view().gap;
    const bool may_grow =
        runs_.size() > 0 && std::any_of(accepted_.of_parts.data(), accepted_.of_parts.data() + sizes_.size(),
                                        [&](double gap) { return gap < widest; });
    std::vector<double> gaps = may_grow ? deformations(positions) : sizes_;
    for (Index body = 0; body < sizes_.size(); ++body) {
        const double so_far = accepted_.of_parts[body];
        gaps[body] = so_far >= widest ? widest : min(max(share_of_deformation_ * gaps[body], so_far), widest);
    }
    return gaps;
}

bool Gaps::follow_deformation(const Vec3* positions, int cutbacks) {
    State next = present_;
    const std::vector<double> gaps = wanted(positions);
    for (Index body = 0; body < sizes_.size(); ++body) {
        const double so_far = accepted_.of_parts[body], now = present_.of_parts[body];
        const double gap = min(so_far + std::ldexp(gaps[body] - so_far, cutbacks), mesh_->view().gap);
        next.of_parts[body] = gap > 2 * now || gap < now / 2 ? gap : now;
    }
    return set(next);
}

bool Gaps::follow_impacts(const Buffer<Pair>& pairs, const Vec3* positions, const Buffer<Vec3>* travel) {
    const std::vector<Pair> all = pairs.download();
    std::vector<double> deepest =
        travel != nullptr ? relative_travels(all, travel->download(), mesh_->on_host(), present_.of_parts.size())
                          : std::vector<double>(present_.of_parts.size(), HUGE_VAL);
    const std::vector<double> deformed = travel != nullptr ? deformations(positions) : std::vector<double>{};
    for (Index body = 0; body < deformed.size(); ++body) {
        deepest[body] = max(deepest[body], deformed[body] / 10);
    }
    std::map<std::uint64_t, double> gaps;
    for (const auto& [parts, gap] : present_.impacts) {
        gaps[parts] = gap;
    }
    for (const Pair& pair : all) {
        const double depth = min(-pair.gap(), max(deepest[pair.parts[0]], deepest[pair.parts[1]]));
        const double gap = min((pair.hard ? hard_share_of_approach : share_of_approach) * depth, mesh_->view().gap);
        const std::uint64_t parts = key_of_parts(pair.parts[0], pair.parts[1]);
        if (gap > 1.5 * pair.reach && pair.parts[0] != pair.parts[1]) {
            gaps[parts] = max(gaps[parts], gap);
        }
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
    for (Index body = 0; body < sizes_.size(); ++body) {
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
    present_ = state;
    of_parts_.upload(present_.of_parts);
    impacts_.upload(present_.impacts);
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
