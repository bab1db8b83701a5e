// A chart in SVG. Its marks are styled by classes in the page's style sheet.
#pragma once

#include "io/html/page.h"

#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace pl::html {

struct Point {
    double x, y;
};

struct Axis {
    std::string title;
    double low = HUGE_VAL, high = -HUGE_VAL;
    bool logarithmic = false;

    /// Widens it to show a value, if that is finite.
    void include(double value);
};

class Plot {
public:
    Plot(Axis x, Axis y);

    // Points that are not finite are left out.
    void line(std::span<const Point> points, const char* style);
    /// The area between two lines.
    void band(std::span<const Point> lower, std::span<const Point> upper, const char* style);
    void dots(std::span<const Point> points, const char* style);
    void box(const Point& corner, const Point& opposite, const char* style);
    /// Ticks along the bottom.
    void rug(std::span<const double> places, const char* style);

    std::string figure(const std::string& caption) const;

private:
    std::string path_through(std::span<const Point> points, const char* first, const char* others,
                             const char* after) const;
    void add_path(const std::string& steps, const char* style);

    Axis x_, y_;
    std::string marks_;
};

} // namespace pl::html
