#pragma once

#include "fem/elements/element_data.h"
#include "material/state.h"

namespace pl::fem {

/// For each Gauss point, the first number of its state. The rest follow, as a matrix's components do.
struct StateViews {
    View<double> last, next; ///< At the end of the last step, and at the last evaluation of the forces.
};

/// The view of one Group's elements that kernels use.
struct GroupData {
    ElementData data;
    Law law;
    StateViews states;

    /// Of a Gauss point, at the end of the last step.
    PL_HD PointReport report_at(Index point) const {
        const Mat3 h = data.strain.load(point);
        PointReport found;
        const auto with_history = [&](auto state) {
            Strides at = states.last.strides();
            state.for_each_member([&]<class T>(const char*, T& member) {
                member = View<T>(at).load(point);
                at.base += sizeof(T) * at.tile_items;
            });
            found = state.report(law, h);
        };
        return visit_state<double>(law, with_history) ? found : report_point(law, h);
    }
};

} // namespace pl::fem
