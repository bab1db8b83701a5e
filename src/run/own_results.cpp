#include "run/own_results.h"

#include "io/checkpoint_file.h"
#include "io/disk.h"
#include "io/history.h"
#include "io/html/page.h"
#include "io/series_files.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

namespace fs = std::filesystem;

bool starts_as_json_with(std::string_view start, std::string_view key) {
    const auto has = [&](std::string_view name) {
        return start.find(fmt::format("\n  \"{}\": ", name)) != std::string_view::npos;
    };
    return start.starts_with("{") && has("status") && has("pliant") && has(key);
}

/// A checksum, and a JSON object.
bool starts_as_journal(std::string_view start) {
    return start.find_first_not_of("0123456789abcdef") == 8 && start.substr(8).starts_with(" {\"");
}

struct ResultFile {
    const char* name;
    std::optional<Job> writer; ///< Nothing if both write it.
    bool (*starts_as_ours)(std::string_view start);
};

constexpr ResultFile result_files[] = {
    {checkpoint_name, Job::run, [](std::string_view start) { return start.starts_with(checkpoint_signature); }},
    {journal_name, Job::study, starts_as_journal},
    {"summary.json", Job::run, [](std::string_view start) { return starts_as_json_with(start, "backend"); }},
    {"study.json", Job::study, [](std::string_view start) { return starts_as_json_with(start, "replicates"); }},
    {"report.html", {}, html::starts_as_page},
    {"samples.csv", Job::study, [](std::string_view start) { return start.starts_with(samples_start); }},
    {"history.csv", Job::run, starts_as_history},
    {"contacts.csv", Job::run, starts_as_contact_history},
};

} // namespace

std::vector<fs::path> find_own_results(const fs::path& folder, Job job, const Scene& scene) {
    std::vector<fs::path> found;
    const auto add = [&](const fs::path& name, Job writer, bool (*starts_as_ours)(std::string_view)) {
        if (is_own(folder / name, starts_as_ours)) {
            found.push_back(name);
        } else if (writer == job && is_there(folder / name)) {
            refuse_to_replace(folder / name);
        }
    };
    const auto add_with_partial = [&](const fs::path& name, Job writer, bool (*starts_as_ours)(std::string_view)) {
        add(name, writer, starts_as_ours);
        add(fs::path(name).concat(partial_suffix), writer, starts_as_ours);
    };
    for (const auto& [name, writer, starts_as_ours] : result_files) {
        add_with_partial(name, writer.value_or(job), starts_as_ours);
    }
    std::vector<std::string> blocks = scene.body_names();
    std::ranges::transform(scene.colliders(), std::back_inserter(blocks), &ColliderDef::name);
    for (const fs::path& series : {fs::path(scenery_folder), fs::path()}) {
        for (const fs::path& place : {folder / series, folder / series / frames_folder}) {
            if (std::error_code ignored; job == Job::run && is_there(place) && !fs::is_directory(place, ignored)) {
                refuse_to_replace(place);
            }
        }
        for (const fs::path& frame : frame_files(folder / series, blocks)) {
            add(series / frames_folder / frame.filename(), Job::run, starts_as_frame);
        }
        add_with_partial(series / series_index, Job::run, starts_as_index);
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
