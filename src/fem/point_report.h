#pragma once

#include "fem/element_data.h"
#include "material/plastic_point.h"
#include "material/stress.h"

namespace pl::fem {

/// Of a Gauss point, at the end of the last step. Its volume includes any voids that have opened in its material.
PL_HD PointReport report_at(const ElementData& data, const Law& law, Index point) {
    const Mat3 h = data.strain.load(point);
    if (!is_plastic(law)) {
        return report_point(law, h);
    }
    const PlasticState<double> state{data.history.plastic_inverse.load(point),
                                     {data.history.plastic_strain.load(point), data.history.volume.load(point)}};
    PointReport report = report_point(law, state.elastic_part(h), state.past);
    report.growth = detail::volume_change(h);
    return report;
}

} // namespace pl::fem
