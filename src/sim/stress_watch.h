// Keeps a solid's greatest stress between frames. Recovering the stress at every time step would be slow, so that is
// done where the strain energy is near a peak.
#pragma once

#include "field/archive.h"
#include "pliant/snapshot.h"

namespace pl {

class StressWatch {
public:
    /// After a time step: whether the stress is worth finding. Static steps may be too long to show a peak coming.
    bool is_due(double strain_energy, bool is_static);
    void record(const PeakStress& peak, double time);
    /// After results have been read: a lower peak of energy is worth a look again.
    void start_interval() { threshold_ = greatest_energy_ / 4; }

    TimedPeak greatest(const std::string& body) const { return {body, time_, {von_mises_, point_, error_}}; }

    void describe(Columns& column);

private:
    double energy_ = 0, rise_ = 0; ///< In the last step.
    double threshold_ = 0, greatest_energy_ = 0;
    double von_mises_ = 0, time_ = 0;
    Vec3 point_;
    StressError error_;
};

} // namespace pl
