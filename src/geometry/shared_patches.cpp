#include "geometry/shared_patches.h"

#include "base/disjoint_sets.h"
#include "geometry/edge_uses.h"

namespace pl {
namespace {

constexpr int max_copies = 16;

/// A surface is closed if each edge is used equally often in both directions. Where one direction falls short and a
/// single patch runs that way, that patch must make up the difference. Returns the shortfall that is left.
int balance_edge(std::span<const EdgeUse> uses, DisjointSets& patches, std::vector<int>& copies, bool& changed) {
    int excess = 0;
    for (const EdgeUse& use : uses) {
        excess += (use.ascending ? 1 : -1) * copies[patches.find(use.triangle)];
    }
    if (excess == 0 || std::ranges::count(uses, excess < 0, &EdgeUse::ascending) != 1) {
        return std::abs(excess);
    }
    int& count = copies[patches.find(std::ranges::find(uses, excess < 0, &EdgeUse::ascending)->triangle)];
    if (count + std::abs(excess) > max_copies) {
        return std::abs(excess);
    }
    count += std::abs(excess);
    changed = true;
    return 0;
}

} // namespace

bool restore_shared_patches(std::vector<Triangle>& triangles) {
    const std::vector<EdgeUse> edges = edge_uses(triangles);
    DisjointSets patches(triangles.size());
    std::vector<std::span<const EdgeUse>> borders;
    for_each_edge(edges, [&](std::span<const EdgeUse> uses) {
        if (uses.size() == 2 && uses[0].ascending != uses[1].ascending) {
            patches.join(uses[0].triangle, uses[1].triangle);
        } else {
            borders.push_back(uses);
        }
    });
    std::vector<int> copies(triangles.size(), 1);
    bool changed = true, closed = false;
    for (int sweep = 0; changed && sweep < 4 * max_copies; ++sweep) {
        changed = false;
        closed = true;
        for (const std::span<const EdgeUse> uses : borders) {
            closed = balance_edge(uses, patches, copies, changed) == 0 && closed;
        }
    }
    if (changed || !closed) {
        return false;
    }
    for (Index t = 0; t < copies.size(); ++t) {
        const Triangle triangle = triangles[t];
        triangles.insert(triangles.end(), copies[patches.find(t)] - 1, triangle);
    }
    return true;
}

} // namespace pl
