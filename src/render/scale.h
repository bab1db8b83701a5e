// A colour scale for the values of an array.
#pragma once

#include "render/canvas.h"

#include <optional>

namespace pl::rendering {

class Scale {
public:
    /// Widens the range to cover these values from the 1st to the 99th percentile.
    void include(std::vector<float> values);
    /// Rounds the ends of the range. It starts from zero unless the values are negative, or all far from zero.
    void round_range(std::optional<double> top);

    bool empty() const { return low_ > high_; }
    Color color_of(float value) const;
    void draw(Canvas& canvas, const std::string& title, double right) const;

private:
    double low_ = HUGE_VAL, high_ = -HUGE_VAL;
};

} // namespace pl::rendering
