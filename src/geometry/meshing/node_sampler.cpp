#include "geometry/meshing/node_sampler.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace pl {
namespace {

/// Above 1/√2, so that the sphere around each crease edge stays empty, which makes it a Delaunay edge.
constexpr double surface_spacing = 0.8;
constexpr double trial_spacing = 0.2;
constexpr double min_depth = 0.55;
constexpr double turn_per_edge = std::numbers::pi / 6;

/// How many mesh edges the crease needs up to each of its points: more where it bends.
std::vector<double> edges_needed(const Crease& crease) {
    const auto turn_at = [&](std::size_t p) {
        return p == 0 || p + 1 == crease.size() ? 0
                                                : angle_between(crease[p] - crease[p - 1], crease[p + 1] - crease[p]);
    };
    std::vector<double> needed{0};
    for (std::size_t p = 1; p < crease.size(); ++p) {
        const double run = length(crease[p] - crease[p - 1]), turn = (turn_at(p - 1) + turn_at(p)) / 2;
        needed.push_back(needed.back() + std::clamp(turn / turn_per_edge, run, run / (2 * NodeSampler::min_spacing)));
    }
    return needed;
}

} // namespace

NodeSampler::NodeSampler(const TargetSurface& target) : target_(&target) {
    for (const Crease& crease : target.creases()) {
        add(crease.front(), NodeKind::corner, min_spacing);
        add(crease.back(), NodeKind::corner, min_spacing);
    }
    for (const Crease& crease : target.creases()) {
        sample_crease(crease);
    }
    for (const Facet& facet : target.facets()) {
        sample_facet(facet);
    }
    const auto cells = static_cast<int>(std::bit_ceil(static_cast<Index>(max_norm(target.bounds().size()) + 2)));
    sample_interior(target.bounds().center() - splat(lattice_spacing * cells / 2), cells, false);
}

// The sides of a narrow gap get nodes in pairs. Otherwise those of each side would poke through the faces of the other.
std::pair<Index, bool> NodeSampler::add(const Vec3& point, NodeKind kind, double gap, const Vec3& normal) {
    const std::pair<Index, bool> result = add_one(point, kind, gap, normal);
    if (result.second && kind == NodeKind::surface) {
        if (const std::optional<Vec3> twin = target_->across_gap(point, normal)) {
            add_one(*twin, kind, gap / 2, -normal);
        }
    }
    return result;
}

std::pair<Index, bool> NodeSampler::add_one(const Vec3& point, NodeKind kind, double gap, const Vec3& normal) {
    const Index other = grid_.find(point, max(gap, min_spacing), [&](Index node, double distance) {
        const double facing = dot(normal, normals_[node]);
        if (facing < 0 && distance >= min_wall) {
            return false;
        }
        const bool may_face = facing < 0 || (kind >= NodeKind::crease && mesh_.kinds[node] >= NodeKind::crease);
        return !(may_face && distance > min_slit &&
                 target_->is_outside(0.5 * (point + mesh_.nodes[node]), 0.45 * distance));
    });
    if (other != max_items) {
        return {other, false};
    }
    const Index node = mesh_.add_node(point, kind);
    normals_.push_back(normal);
    grid_.add(point, node);
    return {node, true};
}

void NodeSampler::sample_crease(const Crease& crease) {
    const std::vector<double> needed = edges_needed(crease);
    const int count = static_cast<int>(std::ceil(needed.back() - 1e-3));
    Index last = add(crease.front(), NodeKind::corner, min_spacing).first;
    for (int edge = 1, p = 1; edge <= count; ++edge) {
        const double wanted = min(needed.back() * edge / count, needed.back());
        while (needed[p] < wanted) {
            ++p;
        }
        const double share = (wanted - needed[p - 1]) / (needed[p] - needed[p - 1]);
        const Index node =
            add(crease[p - 1] + share * (crease[p] - crease[p - 1]), NodeKind::crease, min_spacing).first;
        if (node != last) {
            mesh_.creases.insert(edge_between(std::exchange(last, node), node));
        }
    }
}

/// Tries points in rows along the longest side, so that a long thin facet costs only its length.
void NodeSampler::sample_facet(Facet facet) {
    auto& [a, b, c] = facet;
    for (int turns = 0; turns < 2 && length(b - a) < max(length(c - b), length(a - c)); ++turns) {
        facet = {b, c, a};
    }
    const double base = length(b - a), area = length(facet.area_vector());
    const int rows = static_cast<int>(std::ceil(2 * area / base / trial_spacing));
    for (int row = 0; row < rows; ++row) {
        const double up = (row + 0.5) / rows;
        const int count = static_cast<int>(std::ceil((1 - up) * base / trial_spacing));
        for (int k = 0; k < count; ++k) {
            add(a + up * (c - a) + (1 - up) * (k + 0.5) / count * (b - a), NodeKind::surface, surface_spacing,
                facet.area_vector() / area);
        }
    }
}

/// Halves a cube of lattice cells, so that empty space costs nothing. `inside` is set once all of it is known to be.
void NodeSampler::sample_interior(const Vec3& low, int cells, bool inside) {
    const double side = cells * lattice_spacing;
    const Vec3 center = low + splat(side / 2);
    if (!inside && !target_->is_within(center, side + min_depth)) {
        if (!target_->contains(center)) {
            return;
        }
        inside = true;
    }
    if (cells > 1) {
        for (int part = 0; part < 8; ++part) {
            sample_interior(low + side / 2 * cast<double>(Vector3<int>{part % 2, part / 2 % 2, part / 4}), cells / 2,
                            inside);
        }
        return;
    }
    for (const Vec3& point : {low, center}) {
        if (inside || (!target_->is_within(point, min_depth) && target_->contains(point))) {
            add(point, NodeKind::interior, min_spacing);
        }
    }
}

} // namespace pl
