#include "fem/elements/patches.h"

namespace pl::fem {

Patches::Patches(const Numbering& numbering, const ElementData& data, std::span<const Index> nodes, Field& field,
                 Executor& executor)
    : sums(executor), of_nodes(executor) {
    if (executor.on_gpu()) {
        return;
    }
    constexpr Index most_slots = 64 * cpu_tile;
    const auto padding = static_cast<Index>(numbering.nodes.size());
    const Index per_element = node_count(data.basis);
    std::vector<Index> places(nodes.size()), owners, latest(padding + 1, max_items);
    for (const Group& group : numbering.groups) {
        for (Index slot = group.begin; slot < group.end; slot += most_slots) {
            first_slots.push_back(slot);
            first_sums.push_back(static_cast<Index>(owners.size()));
            for (Index link = slot * per_element; link < min(slot + most_slots, group.end) * per_element; ++link) {
                const Index node = min(nodes[link], padding);
                if (latest[node] == max_items || latest[node] < first_sums.back()) {
                    latest[node] = static_cast<Index>(owners.size());
                    owners.push_back(node);
                }
                places[link] = latest[node];
            }
        }
    }
    first_slots.push_back(numbering.groups.back().end);
    first_sums.push_back(static_cast<Index>(owners.size()));
    sums.reset(owners.size());
    of_nodes = DeviceLists(executor, Lists::group(padding, owners, [](Index place) { return place; }));
    field.at("patch_place").upload<Index>("patch_place", places);
}

} // namespace pl::fem
