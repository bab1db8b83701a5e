// A colour buffer with a depth buffer. Positions are in pixels: x to the right, y down and z toward the camera.
#pragma once

#include "io/png.h"
#include "pliant/math.h"

#include <array>

namespace pl::rendering {

using Color = Vector3<float>;

struct Corner {
    Vec3 place;
    Color color;
};

class Canvas {
public:
    Canvas(int width, int height);

    void ball(const Vec3& center, double radius, const Color& color);
    void triangle(const std::array<Corner, 3>& corners);
    /// Screen-space ambient occlusion, which shows the shape of a heap. Call it after drawing the balls and triangles.
    void add_ambient_occlusion();
    void translucent_triangle(const std::array<Vec3, 3>& corners);

    // These are drawn on top of everything else.
    void rectangle(double left, double top, double right, double bottom, const Color& color);
    /// `anchor` is the fraction of the text that is left of x.
    void text(std::string words, double x, double top, double anchor);

    Image image() const;

private:
    static constexpr int supersampling = 2; ///< Samples along the side of a pixel.

    template <class Visit>
    void for_samples(const Vec3& low, const Vec3& high, const Visit& visit);
    template <class Visit>
    void for_samples(const std::array<Vec3, 3>& corners, const Visit& visit);

    int width_, height_; ///< In samples.
    std::vector<Color> colors_;
    std::vector<float> depths_;
};

} // namespace pl::rendering
