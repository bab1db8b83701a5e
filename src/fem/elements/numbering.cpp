#include "fem/elements/numbering.h"

#include <algorithm>
#include <tuple>

namespace pl::fem {
namespace {

/// The position along a Z-order curve of a point in the unit cube.
std::uint64_t morton_code(const Vec3& point) {
    std::uint64_t code = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const auto cell = static_cast<std::uint64_t>(point[axis] * 0xfffff);
        for (int bit = 0; bit < 20; ++bit) {
            code |= (cell >> bit & 1) << (3 * bit + axis);
        }
    }
    return code;
}

} // namespace

Numbering::Numbering(const BodySetup& body, Index tile, Executor& executor)
    : programs(executor), nodes(body.mesh.nodes.size(), max_items) {
    const Tetrahedra& mesh = body.mesh;
    const int corners = pl::corner_count(basis_of(mesh.order));
    const Bounds bounds = bounds_of(mesh);
    std::vector<std::tuple<Index, std::uint64_t, Index>> keys;
    keys.reserve(mesh.size());
    for (Index e = 0; e < mesh.size(); ++e) {
        Vec3 sum;
        for (const Index corner : mesh.element(e).first(corners)) {
            sum += mesh.nodes[corner] - bounds.min;
        }
        keys.emplace_back(body.material_of[e], morton_code(sum / (corners * max_norm(bounds.size()))), e);
    }
    std::ranges::sort(keys);

    for (std::size_t k = 0; k < keys.size(); ++k) {
        const auto [material, code, element] = keys[k];
        elements.push_back(element);
        if (k + 1 == keys.size() || std::get<0>(keys[k + 1]) != material) {
            elements.resize(round_up<std::size_t>(elements.size(), tile), max_items);
            groups.push_back({groups.empty() ? 0 : groups.back().end, static_cast<Index>(elements.size()),
                              runnable_law_of(body.materials[material], std::ref(programs)),
                              density_of(body.materials[material])});
        }
    }

    Index count = 0;
    const auto number_nodes = [&](std::size_t per_element) {
        for (const auto& [material, code, element] : keys) {
            for (const Index node : mesh.element(element).first(per_element)) {
                nodes[node] = nodes[node] == max_items ? count++ : nodes[node];
            }
        }
    };
    number_nodes(corners);
    corner_count = count;
    number_nodes(mesh.nodes_per_element());
}

} // namespace pl::fem
