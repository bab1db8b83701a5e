// The files of a series of frames: their names, and how to tell that they are pliant's and whole.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace pl {

constexpr const char *series_index = "scene.pvd", *frames_folder = "frames";
/// Where a run keeps its colliders that never move, as a series of one frame.
constexpr const char* scenery_folder = "scenery";

constexpr std::string_view index_start =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n  <Collection>\n";
constexpr std::string_view index_ending = "  </Collection>\n</VTKFile>\n";

/// PART-BLOCK.FRAME.vtu. The part keeps it unique, whatever is lost from the name of the block.
std::string frame_file_name(std::size_t part, const std::string& block, int frame);
/// The frame of a file with such a name, or -1.
long frame_of(std::string_view file_name);

/// A line of the index.
std::string index_entry(double time, std::size_t part, const std::string& block, const std::string& file_name);

/// The files in `folder`/frames that are named as frames, whole or being written, of the blocks that its index lists
/// or of `more_blocks`. A run that was killed may not have listed them all.
std::vector<std::filesystem::path> frame_files(const std::filesystem::path& folder,
                                               std::span<const std::string> more_blocks = {});

// By the first bytes of a file, of which there may be few.
bool starts_as_index(std::string_view start);
bool starts_as_frame(std::string_view start);

/// The index up to the end of that many frames, each of which must have `least_blocks` or more. Throws InputError if
/// it, or a file that it lists, is missing or cut short.
std::string read_whole_frames(const std::filesystem::path& folder, int frames, std::size_t least_blocks);

} // namespace pl
