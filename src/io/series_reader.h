// Reads back what a VtkSeries wrote. It takes that layout alone, which it decodes in place and in bulk.
#pragma once

#include "io/series_files.h"
#include "pliant/math.h"

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace pl {

/// A body or a collider in one frame.
struct Block {
    std::vector<Vec3> points;
    std::size_t cell_points = 1;      ///< 1 for particles, 3 for a collider, 4 or 10 for a solid.
    std::vector<std::uint32_t> cells; ///< Empty for particles.
    std::vector<std::string> arrays;  ///< The names of all that it has.
    std::vector<float> values;        ///< Of the one that was asked for: a scalar's, or else their sizes.
    bool values_on_cells = false;
};

struct ListedFrame {
    double time = 0;
    std::vector<std::filesystem::path> files{};
};

// Both throw an InputError that names the file.
std::vector<ListedFrame> list_frames(const std::filesystem::path& index);
Block read_block(const std::filesystem::path& path, const std::string& array);

} // namespace pl
