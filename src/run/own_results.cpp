#include "run/own_results.h"

#include "io/disk.h"
#include "io/series_files.h"
#include "pliant/error.h"

#include <fmt/core.h>

namespace pl {

namespace fs = std::filesystem;

bool starts_as_json_with(std::string_view start, std::string_view key) {
    const auto has = [&](std::string_view name) {
        return start.find(fmt::format("\n  \"{}\": ", name)) != std::string_view::npos;
    };
    return start.starts_with("{") && has("status") && has("pliant") && has(key);
}

std::vector<fs::path> find_own_results(const fs::path& folder, const ResultSet& set) {
    std::vector<fs::path> found;
    const auto add = [&](const fs::path& name, bool (*starts_as_ours)(std::string_view)) {
        if (is_there(folder / name)) {
            if (!is_own(folder / name, starts_as_ours)) {
                refuse_to_replace(folder / name);
            }
            found.push_back(name);
        }
    };
    const auto add_with_partial = [&](const fs::path& name, bool (*starts_as_ours)(std::string_view)) {
        add(name, starts_as_ours);
        add(fs::path(name).concat(partial_suffix), starts_as_ours);
    };
    for (const auto& [name, starts_as_ours] : set.files) {
        add_with_partial(name, starts_as_ours);
    }
    if (set.blocks.empty()) {
        return found;
    }
    for (const fs::path& series : {fs::path(scenery_folder), fs::path()}) {
        for (const fs::path& place : {folder / series, folder / series / frames_folder}) {
            if (std::error_code ignored; is_there(place) && !fs::is_directory(place, ignored)) {
                refuse_to_replace(place);
            }
        }
        for (const fs::path& frame : frame_files(folder / series, set.blocks)) {
            add(series / frames_folder / frame.filename(), starts_as_frame);
        }
        add_with_partial(series / series_index, starts_as_index);
    }
    return found;
}

void refuse_to_replace(const fs::path& file) {
    throw InputError("",
                     "pliant did not write this, and its results would replace it; move it, or choose another folder "
                     "for the results (--out)",
                     file.string());
}

} // namespace pl
