#include "io/html/plot.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::html {
namespace {

constexpr double width = 380, height = 260, left = 72, right = 362, top = 10, bottom = 214;

double scaled(const Axis& axis, double value) {
    return axis.logarithmic ? std::log10(value) : value;
}

/// With a margin, and some width even if all its values are the same.
Axis padded(Axis axis) {
    if (!(axis.low <= axis.high)) {
        axis.low = axis.high = 1;
    }
    if (axis.logarithmic) {
        return {axis.title, axis.low / 1.3, axis.high * 1.3, true};
    }
    const double size = std::max(std::abs(axis.low), std::abs(axis.high));
    const double margin = axis.high - axis.low > 1e-13 * size ? 0.03 * (axis.high - axis.low)
                          : size > 0                          ? 0.1 * size
                                                              : 1;
    return {axis.title, axis.low == 0 && size > 0 ? 0 : axis.low - margin, axis.high + margin};
}

double place(const Axis& axis, double value, double from, double to) {
    const double low = scaled(axis, axis.low); // std::lerp would make a number of a NaN.
    return from + (to - from) * (scaled(axis, value) - low) / (scaled(axis, axis.high) - low);
}

/// Round values, and their labels.
std::vector<std::pair<double, std::string>> ticks_of(const Axis& axis) {
    std::vector<std::pair<double, std::string>> ticks;
    if (axis.logarithmic) {
        const double decades = std::log10(axis.high / axis.low);
        for (auto power = static_cast<int>(std::floor(std::log10(axis.low))); std::pow(10, power) <= axis.high;
             ++power) {
            for (const double digit : {1, 2, 5}) {
                const double value = digit * std::pow(10, power);
                if (value >= axis.low && value <= axis.high && (digit == 1 || decades < 2) &&
                    power % (1 + static_cast<int>(decades / 8)) == 0) {
                    ticks.emplace_back(value, fmt::format("{:g}", value));
                }
            }
        }
        return ticks;
    }
    const double rough = (axis.high - axis.low) / 5.5, unit = std::pow(10, std::floor(std::log10(rough)));
    const double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : 2);
    const double size = std::max(std::abs(axis.low), std::abs(axis.high));
    const int digits = std::max(size < 1e6 ? 6 : 1, 2 + static_cast<int>(std::log10(size / step)));
    for (auto k = static_cast<long long>(std::ceil(axis.low / step)); static_cast<double>(k) * step <= axis.high; ++k) {
        ticks.emplace_back(static_cast<double>(k) * step,
                           fmt::format("{:.{}g}", static_cast<double>(k) * step, digits));
    }
    return ticks;
}

} // namespace

void Axis::include(double value) {
    if (std::isfinite(scaled(*this, value))) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
}

Plot::Plot(Axis x, Axis y) : x_(padded(std::move(x))), y_(padded(std::move(y))) {
    for (const auto& [value, label] : ticks_of(x_)) {
        const double at = place(x_, value, left, right);
        add_path(fmt::format("M{:.1f} {}V{}", at, top, bottom), "grid");
        marks_ += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", at, bottom + 15, label);
    }
    for (const auto& [value, label] : ticks_of(y_)) {
        const double at = place(y_, value, bottom, top);
        add_path(fmt::format("M{} {:.1f}H{}", left, at, right), "grid");
        marks_ += fmt::format(R"(<text class="end" x="{}" y="{:.1f}">{}</text>)", left - 5, at + 4, label);
    }
}

std::string Plot::path_through(std::span<const Point> points, const char* first, const char* others,
                               const char* after) const {
    std::string steps;
    for (const Point& point : points) {
        const double x = place(x_, point.x, left, right), y = place(y_, point.y, bottom, top);
        if (std::isfinite(x + y)) {
            steps += fmt::format("{}{:.1f} {:.1f}{}", steps.empty() ? first : others, x, y, after);
        }
    }
    return steps;
}

void Plot::add_path(const std::string& steps, const char* style) {
    if (steps.starts_with('M')) {
        marks_ += fmt::format(R"(<path class="{}" d="{}"/>)", style, steps);
    }
}

void Plot::line(std::span<const Point> points, const char* style) {
    add_path(path_through(points, "M", "L", ""), style);
}

void Plot::band(std::span<const Point> lower, std::span<const Point> upper, const char* style) {
    const std::vector<Point> back(upper.rbegin(), upper.rend());
    add_path(path_through(lower, "M", "L", "") + path_through(back, "L", "L", "") + "Z", style);
}

void Plot::dots(std::span<const Point> points, const char* style) {
    add_path(path_through(points, "M", "M", "h0"), style);
}

void Plot::box(const Point& corner, const Point& opposite, const char* style) {
    const std::vector<Point> corners{corner, {corner.x, opposite.y}, opposite, {opposite.x, corner.y}};
    add_path(path_through(corners, "M", "L", "") + "Z", style);
}

void Plot::rug(std::span<const double> places, const char* style) {
    std::vector<Point> feet;
    for (const double x : places) {
        feet.push_back({x, y_.low});
    }
    add_path(path_through(feet, "M", "M", "v-9"), style);
}

std::string Plot::figure(const std::string& caption) const {
    return fmt::format(
        R"svg(<figure><svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}<path class="frame" d="M{} {}V{}H{}"/><text x="{}" y="{}">{}</text><text transform="translate(11 {}) rotate(-90)">{}</text></svg><figcaption>{}</figcaption></figure>
)svg",
        width, height, escaped(caption), marks_, left, top, bottom, right, (left + right) / 2, height - 10,
        escaped(x_.title), (top + bottom) / 2, escaped(y_.title), escaped(caption));
}

} // namespace pl::html
