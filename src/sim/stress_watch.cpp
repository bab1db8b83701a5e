#include "sim/stress_watch.h"

namespace pl {

bool StressWatch::is_due(double strain_energy, bool is_static) {
    const double rise = strain_energy - std::exchange(energy_, strain_energy), last_rise = std::exchange(rise_, rise);
    const bool is_turning = last_rise > 0 && rise < 0.8 * last_rise;
    if (!(is_turning || is_static) || !(strain_energy > threshold_)) {
        return false;
    }
    threshold_ = 1.01 * strain_energy;
    greatest_energy_ = max(greatest_energy_, strain_energy);
    return true;
}

void StressWatch::record(const PeakStress& peak, double time) {
    if (peak.von_mises > von_mises_) {
        von_mises_ = peak.von_mises;
        point_ = peak.point;
        error_ = peak.error.value_or(StressError{});
        time_ = time;
    }
}

void StressWatch::describe(Columns& column) {
    column("energy", energy_);
    column("rise", rise_);
    column("threshold", threshold_);
    column("greatest_energy", greatest_energy_);
    column("von_mises", von_mises_);
    column("time", time_);
    column("point", point_);
    column("peak_error", error_.at_peak);
    column("energy_error", error_.in_energy);
    column("singular", error_.singular);
}

} // namespace pl
