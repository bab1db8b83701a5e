#include "linalg/aggregation.h"

#include <algorithm>

namespace pl::linalg {
namespace {

/// Each node's strong connections, the strongest first.
Lists strong_connections(const Lists& pattern, std::span<const Mat3> blocks, Index rows_per_node) {
    // Relative to a node's strongest connection. Weaker ones cross from soft material to stiff, or run along thin
    // elements.
    constexpr double least_share = 0.25;
    std::vector<double> diagonals(pattern.size());
    for (Index row = 0; row < pattern.size(); ++row) {
        const std::span<const Index> columns = pattern[row];
        diagonals[row] = norm(blocks[pattern.starts[row] + (std::ranges::lower_bound(columns, row) - columns.begin())]);
    }
    Lists connections;
    std::vector<std::pair<double, Index>> found;
    for (Index row = 0; row < pattern.size(); row += rows_per_node) {
        found.clear();
        for (Index k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k) {
            const Index column = pattern.items[k];
            if (column != row && column % rows_per_node == 0 && norm(blocks[k]) > 0) {
                found.emplace_back(norm(blocks[k]) / sqrt(diagonals[column]), column / rows_per_node);
            }
        }
        std::ranges::sort(found, std::greater{});
        for (const auto& [strength, node] : found) {
            if (strength >= least_share * found.front().first) {
                connections.items.push_back(node);
            }
        }
        connections.close();
    }
    return connections;
}

} // namespace

Aggregates aggregate(const Lists& pattern, std::span<const Mat3> blocks, Index rows_per_node) {
    const Lists connections = strong_connections(pattern, blocks, rows_per_node);
    std::vector<Index> founded(connections.size(), max_items);
    const auto taken = [&](Index node) { return founded[node] != max_items; };
    Index count = 0;
    for (Index node = 0; node < connections.size(); ++node) {
        if (!taken(node) && !connections[node].empty() && std::ranges::none_of(connections[node], taken)) {
            founded[node] = count;
            std::ranges::for_each(connections[node], [&](Index other) { founded[other] = count; });
            ++count;
        }
    }
    // Each remaining node has a neighbour in an aggregate, and joins that of its strongest such neighbour.
    std::vector<Index> joined = founded;
    for (Index node = 0; node < connections.size(); ++node) {
        if (!taken(node) && !connections[node].empty()) {
            joined[node] = founded[*std::ranges::find_if(connections[node], taken)];
        }
    }
    return {count, std::move(joined)};
}

} // namespace pl::linalg
