#include "render/scale.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::rendering {
namespace {

Color ramp(double share) {
    constexpr std::array<Color, 5> stops{{{0.24F, 0.40F, 0.82F},
                                          {0.45F, 0.74F, 0.94F},
                                          {0.97F, 0.95F, 0.78F},
                                          {0.98F, 0.62F, 0.30F},
                                          {0.80F, 0.14F, 0.16F}}};
    const double place = (share > 0 ? min(share, 0.9999) : 0) * (stops.size() - 1);
    const auto stop = static_cast<std::size_t>(place);
    return stops[stop] + static_cast<float>(place - floor(place)) * (stops[stop + 1] - stops[stop]);
}

} // namespace

void Scale::include(std::vector<float> values) {
    std::erase_if(values, [](float value) { return !std::isfinite(value); });
    if (values.empty()) {
        return;
    }
    const auto ranked = [&](std::size_t rank) {
        std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
        return double{values[rank]};
    };
    low_ = min(low_, ranked(values.size() / 100));
    high_ = max(high_, ranked(values.size() - 1 - values.size() / 100));
}

void Scale::round_range(std::optional<double> top) {
    if (empty()) {
        return;
    }
    high_ = top.value_or(high_);
    low_ = low_ >= 0 && (low_ < high_ / 2 || low_ >= high_) ? 0 : low_;
    if (high_ <= low_) {
        low_ = high_ == 0 ? 0 : 2 * min(high_, 0.0);
        high_ = high_ == 0 ? 1 : high_;
    }
    const double unit = std::pow(10, floor(std::log10(high_ - low_)) - 1);
    low_ = unit * floor(low_ / unit);
    high_ = top.value_or(0) != 0 ? high_ : unit * std::ceil(high_ / unit);
}

Color Scale::color_of(float value) const {
    return ramp((value - low_) / (high_ - low_));
}

void Scale::draw(Canvas& canvas, const std::string& title, double right) const {
    constexpr int length = 180;
    const double left = right - length;
    for (int x = 0; x < length; ++x) {
        canvas.rectangle(left + x, 8, left + x + 1, 18, ramp((x + 0.5) / length));
    }
    canvas.text(title, left - 10, 8, 1);
    canvas.text(fmt::format("{:g}", low_), left, 23, 0);
    canvas.text(fmt::format("{:g}", high_), right, 23, 1);
}

} // namespace pl::rendering
