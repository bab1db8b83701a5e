// Pictures of results, drawn with no display and no GPU.
#pragma once

#include "pliant/math.h"

#include <filesystem>
#include <optional>
#include <string>

namespace pl {

struct RenderDef {
    static constexpr int max_pixels = 4096; ///< Along a side.

    /// The array that gives the colours; of a vector or a tensor, its size. By default `von_mises`, if it is there.
    std::string color{};
    std::optional<double> top{}; ///< Of the scale of colours. By default, the largest values are just over it.
    Vec3 from{0.35, 0.4, 1};     ///< The direction to the camera.
    Vec3 up{0, 1, 0};
    int width = 640, height = 480;
    int frame = -1;       ///< From 0; negative ones count from the end.
    bool animate = false; ///< An animated PNG of the frames up to that one, or of 600 of them.
};

/// Draws the results that pl::run or a VtkSeries left in `folder`. Throws InputError or OutputError.
void render(const std::filesystem::path& folder, const std::filesystem::path& png, const RenderDef& def = {});

} // namespace pl
