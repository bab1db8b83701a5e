#pragma once

#include "pliant/math.h"

namespace pl {

/// A time step that stays within the stability limit and seldom changes. The limit rises and falls as the material
/// vibrates, and a step that followed it would amplify the vibration by parametric resonance.
class SteadyStep {
public:
    PL_HD double within(double limit) const { return limit < step_ ? margin * limit : step_; }

    /// Called once a step. The step shortens at once, but lengthens only when the limit has been well above it for a
    /// whole window of steps.
    PL_HD void observe(double limit) {
        step_ = within(limit);
        lowest_ = min(lowest_, limit);
        if (++observed_ == window) {
            step_ = lowest_ > 1.1 * step_ ? margin * lowest_ : step_;
            lowest_ = HUGE_VAL;
            observed_ = 0;
        }
    }

    /// Lists the members that a checkpoint stores: see Columns.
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
