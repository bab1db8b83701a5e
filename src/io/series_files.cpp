#include "io/series_files.h"

#include "io/disk.h"

#include <fmt/core.h>
#include <vtkXMLUtilities.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <set>
#include <sstream>

namespace pl {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_attribute = " file=\"frames/", digits = "0123456789";

std::string plain_name(const std::string& block) {
    std::string plain = block.substr(0, 40);
    const auto unsafe = [](char c) {
        return !((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-');
    };
    std::ranges::replace_if(plain, unsafe, '_');
    return plain;
}

/// Of a name that `frame_of` accepts.
std::string block_of(std::string_view file_name) {
    const std::size_t start = file_name.find('-') + 1;
    return std::string(file_name.substr(start, file_name.find('.') - start));
}

/// Empty if the line of the index names none.
std::string_view listed_file(std::string_view line) {
    const std::size_t at = line.find(file_attribute);
    line.remove_prefix(at == std::string_view::npos ? line.size() : at + file_attribute.size());
    return line.substr(0, line.find('"'));
}

/// A loss of power, or a copy that was stopped, can leave a file without its end.
bool has_its_end(const fs::path& frame) {
    std::string tail(16, '\0');
    std::ifstream(frame, std::ios::binary).seekg(-std::ssize(tail), std::ios::end).read(tail.data(), std::ssize(tail));
    return tail.find("</VTKFile>") != std::string::npos;
}

} // namespace

std::string frame_file_name(std::size_t part, const std::string& block, int frame) {
    return fmt::format("{}-{}.{:04}.vtu", part, plain_name(block), frame);
}

long frame_of(std::string_view name) {
    name.remove_suffix(name.ends_with(partial_suffix) ? partial_suffix.size() : 0);
    const std::size_t dash = name.find_first_not_of(digits), dot = name.find('.');
    if (!name.ends_with(".vtu") || dash == 0 || name[dash] != '-') {
        return -1;
    }
    const std::size_t end = name.find_first_not_of(digits, dot + 1);
    long frame = -1;
    if (end >= dot + 5 && name.substr(end) == ".vtu") {
        std::from_chars(&name[dot + 1], &name[end], frame);
    }
    return frame;
}

std::string index_entry(double time, std::size_t part, const std::string& block, const std::string& file_name) {
    std::ostringstream name;
    vtkXMLUtilities::EncodeString(block.c_str(), VTK_ENCODING_UTF_8, name, VTK_ENCODING_UTF_8, 1);
    return fmt::format("    <DataSet timestep=\"{}\" part=\"{}\" name=\"{}\"{}{}\"/>\n", time, part, name.str(),
                       file_attribute, file_name);
}

std::vector<fs::path> frame_files(const fs::path& folder, std::span<const std::string> more_blocks) {
    std::set<std::string> blocks;
    std::ranges::transform(more_blocks, std::inserter(blocks, blocks.end()), plain_name);
    std::ifstream index(folder / series_index);
    for (std::string line; std::getline(index, line);) {
        if (const std::string_view name = listed_file(line); frame_of(name) >= 0) {
            blocks.insert(block_of(name));
        }
    }
    std::vector<fs::path> files;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / frames_folder, absent)) {
        if (const std::string name = entry.path().filename(); frame_of(name) >= 0 && blocks.contains(block_of(name))) {
            files.push_back(entry.path());
        }
    }
    return files;
}

bool starts_as_index(std::string_view start) {
    if (!start.starts_with(index_start)) {
        return index_start.starts_with(start);
    }
    start.remove_prefix(index_start.size());
    const std::size_t end = start.find('\n');
    return end == std::string_view::npos || start == index_ending || frame_of(listed_file(start.substr(0, end))) >= 0;
}

/// ParaView and meshio compress by default, or append their data.
bool starts_as_frame(std::string_view start) {
    const auto has = [&](std::string_view text) { return start.find(text) != std::string_view::npos; };
    if (!has("<UnstructuredGrid>")) {
        return start.starts_with("<") && start.size() < 160 && !has("</");
    }
    return has(" header_type=\"UInt64\">") && !has("format=\"appended\"") && !has("format=\"ascii\"");
}

std::string read_whole_frames(const fs::path& folder, int frames, std::size_t least_blocks) {
    std::vector<std::size_t> blocks(frames);
    std::size_t lines = 0;
    std::string text = read_lines_while(folder / series_index, [&](std::string_view line) {
        const std::string_view name = listed_file(line);
        const long frame = frame_of(name);
        if (frame < 0 || frame >= frames) {
            return ++lines <= 3;
        }
        if (const fs::path file = folder / frames_folder / name; !has_its_end(file)) {
            refuse_to_resume_without(file);
        }
        ++blocks[frame];
        return true;
    });
    if (!text.starts_with(index_start) || !std::ranges::is_sorted(blocks) || blocks.front() < least_blocks) {
        refuse_to_resume_without(folder / series_index);
    }
    return text;
}

} // namespace pl
