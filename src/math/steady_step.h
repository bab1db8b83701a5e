#pragma once

#include "pliant/math.h"

namespace pl {

/// A step within the stable limit that changes seldom. The limit rises and falls as the material vibrates, and a step
/// that followed it would pump the vibration, as a child pumps a swing.
class SteadyStep {
public:
    PL_HD double within(double limit) const { return limit < step_ ? margin * limit : step_; }

    /// Called once a step. The step shortens at once, and lengthens only when a whole window has had room to spare.
    PL_HD void observe(double limit) {
        step_ = within(limit);
        lowest_ = min(lowest_, limit);
        if (++observed_ == window) {
            step_ = lowest_ > 1.1 * step_ ? margin * lowest_ : step_;
            lowest_ = HUGE_VAL;
            observed_ = 0;
        }
    }

    /// See Columns.
    template <class Visit>
    void describe(Visit& column) {
        column("steady_step", step_);
        column("lowest_limit", lowest_);
        column("observed", observed_);
    }

private:
    static constexpr double margin = 0.97;
    static constexpr int window = 64;

    double step_ = HUGE_VAL, lowest_ = HUGE_VAL;
    int observed_ = 0;
};

} // namespace pl
