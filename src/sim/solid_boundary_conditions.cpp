#include "sim/solid_boundary_conditions.h"

#include "base/disjoint_sets.h"
#include "base/text.h"
#include "fem/implicit/neutral_modes.h"
#include "geometry/pose.h"
#include "linalg/dense.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace pl {
namespace {

/// An axis of a node.
struct DegreeOfFreedom {
    Index node;
    int axis;
};

/// Between keys a motion is a smooth arc, so a few times in each stretch stand for all.
std::vector<double> sample_times(const Motion& a, const Motion& b, double end) {
    std::vector<double> times{0, end};
    const auto add = [&](const auto& keyed) {
        for (const auto& key : keyed.keys()) {
            times.push_back(std::clamp(key.time, 0.0, end));
        }
    };
    for (const Motion* motion : {&a, &b}) {
        add(motion->rotate.degrees);
        add(motion->translate);
    }
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    for (std::size_t k = times.size() - 1; k > 0; --k) {
        times.push_back(std::lerp(times[k - 1], times[k], 0.382));
    }
    return times;
}

void require_agreement(const SupportDef& first, const SupportDef& second, std::span<const DegreeOfFreedom> shared,
                       const Selector& selector, double end) {
    for (const double time : sample_times(first.motion, second.motion, end)) {
        const Pose a = Pose::of(first.motion, time), b = Pose::of(second.motion, time);
        for (const auto& [node, axis] : shared.first(a == b ? 0 : shared.size())) {
            const Vec3& rest = selector.mesh().nodes[node];
            const double one = a.displacement(rest)[axis], other = b.displacement(rest)[axis];
            if (abs(one - other) >
                1e-6 * max(abs(one), abs(other)) + selector.tolerance() * (1e-6 + norm(a.turn - b.turn))) {
                throw InputError(
                    "supports." + second.name,
                    fmt::format("it and support {} both constrain the node at {} along {}, and at time {:.6g} "
                                "they move it by {:.6g} and {:.6g}; leave the node or the axis out of one",
                                quote(first.name), format_point(rest), "xyz"[axis], time, other, one));
            }
        }
    }
}

/// The nodes of one piece that are constrained along one axis.
struct ConstrainedNodes {
    double count = 0;
    Vec3 mean;
    Mat3 squares; ///< Of the levers from that mean, by Welford's update.

    void add(const Vec3& lever) {
        const Vec3 before = lever - mean;
        mean += before / ++count;
        squares = squares + outer(before, lever - mean);
    }
};

/// What a piece can still do, in words, or nothing.
std::string freedom_of(const std::array<ConstrainedNodes, 3>& spreads, double size) {
    std::string free_axes;
    for (int axis = 0; axis < 3; ++axis) {
        free_axes += spreads[axis].count > 0 ? "" : fmt::format("{}{}", free_axes.empty() ? "" : " and ", "xyz"[axis]);
    }
    if (!free_axes.empty()) {
        return free_axes.size() > 7 ? "move in any direction" : "slide along " + free_axes;
    }
    const auto [value, axis] = linalg::least_eigenpair(spreads[0].squares + spreads[1].squares + spreads[2].squares);
    if (value > 1e-12 * size * size * (spreads[0].count + spreads[1].count + spreads[2].count)) {
        return "";
    }
    const auto rounded = [](double x) { return std::round(1000 * x) / 1000 + 0.0; };
    return "turn about an axis along " + format_point(rounded(axis.x), rounded(axis.y), rounded(axis.z));
}

} // namespace

std::vector<fem::SupportSetup> place_supports(const Scene& scene, std::span<const std::size_t> supports,
                                              const Selector& selector) {
    std::vector<fem::SupportSetup> setups;
    std::vector<std::array<const SupportDef*, 3>> holders(selector.mesh().nodes.size());
    for (const std::size_t s : supports) {
        const SupportDef& def = scene.supports()[s];
        const std::string axes = lower_case(def.axes);
        fem::SupportSetup& setup = setups.emplace_back(fem::SupportSetup{def.motion});
        std::map<const SupportDef*, std::vector<DegreeOfFreedom>> shared;
        for (const Index node : selector.nodes(def.where, "supports." + def.name + ".select")) {
            fem::AxisBits own = 0;
            for (const char letter : axes) {
                const int axis = letter - 'x';
                if (const SupportDef*& holder = holders[node][axis]; holder != nullptr) {
                    shared[holder].push_back({node, axis});
                } else {
                    holder = &def;
                    own |= 1 << axis;
                }
            }
            if (own != 0) {
                setup.nodes.push_back({node, own});
            }
        }
        for (const auto& [other, freedoms] : shared) {
            require_agreement(*other, def, freedoms, selector, scene.def().time.end);
        }
    }
    return setups;
}

std::vector<Index> tied_pieces_of(const fem::BodySetup& body) {
    std::vector<Index> pieces = pieces_of(body.mesh);
    std::vector<Index> numbers(std::ranges::max(pieces) + 1);
    DisjointSets tied(numbers.size());
    for (const auto& [one, other] : body.tied_nodes) {
        tied.join(pieces[one], pieces[other]);
    }
    for (Index piece = 0, count = 0; piece < numbers.size(); ++piece) {
        numbers[piece] = tied.find(piece) == piece ? count++ : numbers[tied.find(piece)];
    }
    std::ranges::transform(pieces, pieces.begin(), [&](Index piece) { return numbers[piece]; });
    return pieces;
}

std::optional<InputError> why_floating(const fem::BodySetup& body) {
    const std::vector<Index> pieces = tied_pieces_of(body);
    std::vector<std::array<ConstrainedNodes, 3>> spreads(std::ranges::max(pieces) + 1);
    for (const fem::SupportSetup& support : body.supports) {
        for (const auto& [node, axes] : support.nodes) {
            for (int axis = 0; axis < 3; ++axis) {
                if ((axes >> axis & 1) != 0) {
                    spreads[pieces[node]][axis].add(cross(body.mesh.nodes[node], Mat3::diagonal(1)[axis]));
                }
            }
        }
    }
    const double size = max_norm(bounds_of(body.mesh).size());
    for (Index piece = 0; piece < spreads.size(); ++piece) {
        if (const std::string freedom = freedom_of(spreads[piece], size); !freedom.empty()) {
            const Vec3& place = body.mesh.nodes[std::ranges::find(pieces, piece) - pieces.begin()];
            return InputError(
                "supports",
                fmt::format("{}body {} is free to {}{}, so it has no static equilibrium; add a support that "
                            "constrains it, or use the \"bdf2\" integrator",
                            spreads.size() > 1 ? "the piece at " + format_point(place) + " of " : "", quote(body.name),
                            freedom, spreads.size() > 1 ? "" : ", and its loads do not balance"));
        }
    }
    return {};
}

void require_equilibrium(const Scene& scene, const fem::BodySetup& setup, std::span<const double> keys,
                         fem::Body& body) {
    if (!setup.floating || setup.may_rest) {
        return;
    }
    // Loads are linear between their keys. A long list of those is only sampled, since the run itself would find out.
    const double end = scene.def().time.end;
    bool balanced = setup.in_one_piece && fem::loads_balance(body, end);
    for (std::size_t k = 0; k < keys.size(); k += 1 + keys.size() / 32) {
        balanced = balanced && fem::loads_balance(body, std::clamp(keys[k], 0.0, end));
    }
    body.move_to({0, 0});
    if (const std::optional<InputError> complaint = why_floating(setup); complaint && !balanced) {
        throw InputError(*complaint);
    }
}

} // namespace pl
