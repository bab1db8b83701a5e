// From the values of an array to colours.
#pragma once

#include "render/canvas.h"

#include <optional>

namespace pl::rendering {

class Scale {
public:
    /// Widens it to all but the furthest hundredth of these.
    void include(std::vector<float> values);
    /// Rounds its ends. It starts from zero unless the values are negative, or all far from it.
    void settle(std::optional<double> top);

    bool empty() const { return low_ > high_; }
    Color color_of(float value) const;
    void draw(Canvas& canvas, const std::string& title, double right) const;

private:
    double low_ = HUGE_VAL, high_ = -HUGE_VAL;
};

} // namespace pl::rendering
