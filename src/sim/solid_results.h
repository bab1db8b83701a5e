// The arrays and the stresses of one solid, as results give them.
#pragma once

#include "fem/results/recovery.h"
#include "pliant/scene.h"
#include "pliant/snapshot.h"

namespace pl {

/// `numbers` gives a std::array for each item.
template <class Item, class Numbers>
DataArray array_of(const char* name, const std::vector<Item>& items, const Numbers& numbers) {
    constexpr std::size_t components = std::tuple_size_v<decltype(numbers(items.front()))>;
    std::vector<float> values;
    values.reserve(components * items.size());
    for (const Item& item : items) {
        for (const double number : numbers(item)) {
            values.push_back(abs(number) < 3e38 ? static_cast<float>(number) : INFINITY);
        }
    }
    return {name, static_cast<int>(components), std::move(values)};
}

void add_element_arrays(const fem::Body& body, const OutputDef& output, std::vector<DataArray>& arrays);

/// Adds the arrays that are recovered. If any is on the nodes, it repeats those between materials in all the arrays.
void add_recovered_arrays(const fem::Recovery& recovery, const OutputDef& output, BodySnapshot& snapshot);

PeakStress peak_of(const fem::Recovery& recovery, const Tetrahedra& mesh, const std::vector<bool>& near_singularities);

} // namespace pl
