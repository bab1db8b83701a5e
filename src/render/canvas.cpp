#include "render/canvas.h"

#include <stb_easy_font.h>

#include <algorithm>
#include <utility>

namespace pl::rendering {
namespace {

constexpr float far = -1e30F;
constexpr Color white{1, 1, 1}, ink{0.15F, 0.18F, 0.24F}, glass{0.52F, 0.57F, 0.66F};

/// The light comes from above and to the left of the camera.
float brightness(const Vec3& normal) {
    return static_cast<float>(0.52 + 0.48 * max(dot(normal, Vec3{-0.33, -0.54, 0.77}), 0.0));
}

/// The normal on the side that faces the camera.
Vec3 normal_of(const std::array<Vec3, 3>& corners) {
    const Vec3 area = cross(corners[1] - corners[0], corners[2] - corners[0]);
    return area.z == 0 ? Vec3{1, 0, 0} : area / std::copysign(length(area), area.z);
}

} // namespace

Canvas::Canvas(int width, int height)
    : width_(supersampling * width), height_(supersampling * height),
      colors_(static_cast<std::size_t>(width_) * height_, white), depths_(colors_.size(), far) {}

/// Calls visit(sample, x, y). Samples are just off centre, so that none is on the edge between two triangles.
template <class Visit>
void Canvas::for_samples(const Vec3& low, const Vec3& high, const Visit& visit) {
    const auto first_after = [](double at, int count) {
        return static_cast<int>(std::clamp(std::ceil(supersampling * at - 0.5), 0.0, 1.0 * count));
    };
    const int left = first_after(low.x, width_), right = first_after(high.x, width_),
              end = first_after(high.y, height_);
    for (int row = first_after(low.y, height_); row < end; ++row) {
        for (int column = left; column < right; ++column) {
            visit(static_cast<std::size_t>(row) * width_ + column, (column + 0.50001) / supersampling,
                  (row + 0.500027) / supersampling);
        }
    }
}

/// Calls visit(sample, depth, weights) where the triangle is in front.
template <class Visit>
void Canvas::for_samples(const std::array<Vec3, 3>& corners, const Visit& visit) {
    const Vec3 a = corners[0], u = corners[1] - a, v = corners[2] - a;
    const double inverse_area = 1 / (u.x * v.y - u.y * v.x);
    for_samples(min(a, min(corners[1], corners[2])), max(a, max(corners[1], corners[2])),
                [&](std::size_t sample, double x, double y) {
                    const double s = ((x - a.x) * v.y - (y - a.y) * v.x) * inverse_area;
                    const double t = ((y - a.y) * u.x - (x - a.x) * u.y) * inverse_area;
                    if (const double depth = a.z + s * u.z + t * v.z;
                        s >= 0 && t >= 0 && s + t <= 1 && depth > depths_[sample]) {
                        visit(sample, static_cast<float>(depth), cast<float>(Vec3{1 - s - t, s, t}));
                    }
                });
}

void Canvas::ball(const Vec3& center, double radius, const Color& color) {
    for_samples(center - splat(radius), center + splat(radius), [&](std::size_t sample, double x, double y) {
        if (center.z + radius <= depths_[sample]) {
            return;
        }
        const double across = (x - center.x) / radius, down = (y - center.y) / radius;
        const double rest = 1 - across * across - down * down;
        if (rest > 0 && center.z + radius * sqrt(rest) > depths_[sample]) {
            depths_[sample] = static_cast<float>(center.z + radius * sqrt(rest));
            colors_[sample] = (0.5F + 0.55F * brightness({across, down, sqrt(rest)})) * color;
        }
    });
}

void Canvas::triangle(const std::array<Corner, 3>& corners) {
    const std::array places{corners[0].place, corners[1].place, corners[2].place};
    const float light = brightness(normal_of(places));
    for_samples(places, [&](std::size_t sample, float depth, const Color& share) {
        depths_[sample] = depth;
        colors_[sample] =
            light * (share.x * corners[0].color + share.y * corners[1].color + share.z * corners[2].color);
    });
}

void Canvas::add_ambient_occlusion() {
    const int reach = max(width_ / 160, 1);
    for (int row = reach; row < height_ - reach; ++row) {
        for (int column = reach; column < width_ - reach; ++column) {
            const std::size_t sample = static_cast<std::size_t>(row) * width_ + column;
            if (depths_[sample] == far) {
                continue;
            }
            float hidden = 0;
            for (const int step : {1, width_ - 1, width_, width_ + 1}) {
                const float rise =
                    max(depths_[sample - reach * step], depths_[sample + reach * step]) - depths_[sample];
                hidden += std::clamp(rise * supersampling / static_cast<float>(reach) / 6, 0.0F, 1.0F);
            }
            colors_[sample] = (1.04F - 0.11F * hidden) * colors_[sample];
        }
    }
}

void Canvas::translucent_triangle(const std::array<Vec3, 3>& corners) {
    const Color tint = brightness(normal_of(corners)) * glass;
    for_samples(corners, [&](std::size_t sample, float /*depth*/, const Color& /*share*/) {
        colors_[sample] += 0.13F * (tint - colors_[sample]);
    });
}

void Canvas::rectangle(double left, double top, double right, double bottom, const Color& color) {
    for_samples(Vec3{left, top, 0}, Vec3{right, bottom, 0},
                [&](std::size_t sample, double, double) { colors_[sample] = color; });
}

void Canvas::text(std::string words, double x, double top, double anchor) {
    struct Vertex {
        float x, y, z;
        std::uint32_t color;
    };
    constexpr double scale = 1.5;
    std::ranges::replace_if(words, [](char c) { return c < ' ' || c > '~'; }, '?'); // The font has ASCII alone.
    std::vector<std::array<Vertex, 4>> quads(16 * words.size());
    quads.resize(stb_easy_font_print(0, 0, words.data(), nullptr, quads.data(),
                                     static_cast<int>(quads.size() * sizeof(quads[0]))));
    const double left = std::round(x - anchor * scale * stb_easy_font_width(words.data()));
    for (const auto& quad : quads) {
        rectangle(left + scale * quad[0].x, top + scale * quad[0].y, left + scale * quad[2].x, top + scale * quad[2].y,
                  ink);
    }
}

Image Canvas::image() const {
    Image image{width_ / supersampling, height_ / supersampling};
    image.bytes.reserve(3 * colors_.size() / supersampling / supersampling);
    for (std::size_t row = 0; std::cmp_less(row, height_); row += supersampling) {
        for (int column = 0; column < width_; column += supersampling) {
            Color sum;
            for (int k = 0; k < supersampling * supersampling; ++k) {
                sum += colors_[(row + k / supersampling) * width_ + column + k % supersampling];
            }
            for (const float part : {sum.x, sum.y, sum.z}) {
                image.bytes.push_back(
                    static_cast<std::uint8_t>(255 * min(part / (supersampling * supersampling), 1.0F)));
            }
        }
    }
    return image;
}

} // namespace pl::rendering
