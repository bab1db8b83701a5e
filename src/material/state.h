// The list of the states that a point of an element may carry from step to step. A state is a struct over the number
// type, whose members are numbers or matrices that start as zeros. After PlasticState, it has:
//   - `for_each_member(visit)`, which gives each member, and its name in checkpoints. No two states share a name;
//   - `step(law, h)`, the point after one step to F = I + h: its stress, its tangent and its next state;
//   - `report(law, h)`, for results.
#pragma once

#include "material/plastic_point.h"

namespace pl {

/// Calls the visitor with a blank state of the law's kind. Returns false if the law has no history.
template <class T, class Visitor>
PL_HD bool visit_state(const Law& law, const Visitor& visitor) {
    if (is_plastic(law)) {
        visitor(PlasticState<T>{});
        return true;
    }
    return false;
}

PL_HD bool has_history(const Law& law) {
    return visit_state<double>(law, [](const auto&) {});
}

} // namespace pl
