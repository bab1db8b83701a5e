#include "io/urdf/mesh_finder.h"

#include "base/text.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <vtk_pugixml.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace pl::urdf {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

/// In order, so that a search always finds the same one. Empty for what cannot be listed.
std::vector<fs::path> entries_of(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        entries.push_back(entry->path());
    }
    std::ranges::sort(entries);
    return entries;
}

/// The name in the folder's package.xml, or nothing.
std::string package_in(const fs::path& folder) {
    pugi::xml_document xml;
    const fs::path file = folder / "package.xml";
    return is_file(file) && xml.load_file(file.c_str()) ? std::string(trimmed(xml.child("package").child_value("name")))
                                                        : "";
}

std::vector<fs::path> folders_in_variable(const char* name) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): pliant sets no variable.
    std::vector<fs::path> folders;
    for (const std::string_view folder : fields_of(value != nullptr ? value : "", ':')) {
        if (!folder.empty()) {
            folders.emplace_back(folder);
        }
    }
    return folders;
}

/// As ROS searches a workspace: a package holds no others.
void search_below(const fs::path& folder, const std::string& package, int depth, std::vector<fs::path>& found) {
    const std::string own = package_in(folder);
    if (own == package) {
        found.push_back(folder);
    }
    if (own.empty() && depth > 0) {
        for (const fs::path& entry : entries_of(folder)) {
            if (!entry.filename().string().starts_with('.')) {
                search_below(entry, package, depth - 1, found);
            }
        }
    }
}

std::string percent_decoded(std::string_view text) {
    std::string plain;
    for (std::size_t at = 0; at < text.size(); ++at) {
        unsigned char code = 0;
        const char* digits = text.data() + at + 1;
        const bool is_escape =
            text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
        plain += is_escape ? static_cast<char>(code) : text[at];
        at += is_escape ? 2 : 0;
    }
    return plain;
}

/// Files that were exported on Windows often differ from their names in letter case, as in .STL.
std::optional<fs::path> file_in_any_case(const fs::path& path) {
    if (is_file(path)) {
        return path;
    }
    std::vector<fs::path> alike = entries_of(path.parent_path());
    const std::string name = lower_case(path.filename().string());
    std::erase_if(alike, [&](const fs::path& entry) { return lower_case(entry.filename().string()) != name; });
    return alike.size() == 1 && is_file(alike[0]) ? std::optional(alike[0]) : std::nullopt;
}

} // namespace

MeshFinder::MeshFinder(const fs::path& urdf) {
    std::error_code ignored;
    above_ = {fs::weakly_canonical(fs::absolute(urdf, ignored).parent_path(), ignored)};
    while (above_.back().has_relative_path()) {
        above_.push_back(above_.back().parent_path());
    }
}

const MeshFinder::Folders& MeshFinder::folders_of(const std::string& package) {
    const auto [entry, is_new] = packages_.try_emplace(package);
    Folders& found = entry->second;
    if (!is_new) {
        return found;
    }
    for (const fs::path& folder : above_) {
        if (folder.filename() == package || package_in(folder) == package) {
            found.push_back(folder);
        }
    }
    for (const fs::path& folder : folders_in_variable("ROS_PACKAGE_PATH")) {
        constexpr int deepest = 4;
        search_below(folder, package, deepest, found);
        found.push_back(folder.filename() == package ? folder : folder / package);
    }
    for (const fs::path& prefix : folders_in_variable("AMENT_PREFIX_PATH")) {
        found.push_back(prefix / "share" / package);
    }
    for (const fs::path& folder : above_) {
        found.push_back(folder / package);
    }
    return found;
}

fs::path MeshFinder::find(const std::string& uri) {
    std::string name = uri;
    std::ranges::replace(name, '\\', '/');
    const std::size_t colon = name.find("://");
    const std::string scheme = colon == std::string::npos ? "file" : lower_case(name.substr(0, colon));
    name.erase(0, colon == std::string::npos ? 0 : colon + 3);

    Folders folders;
    std::string advice = "correct the path";
    if (scheme == "package" || scheme == "model") {
        const std::string package = name.substr(0, name.find('/'));
        name.erase(0, name.find_first_not_of('/', package.size()));
        folders = folders_of(package);
        advice = fmt::format("add the folder that holds the package {} to ROS_PACKAGE_PATH, or correct the path",
                             quote(package));
    } else if (scheme != "file") {
        throw InputError(
            "", fmt::format("the mesh \"{}\" is not a file on this machine; fetch it, and give its path", uri));
    } else if (name.starts_with('/')) {
        folders = {"/"};
    } else { // Such a path often starts from the package, of which the file is in the folder "urdf".
        folders.assign(above_.begin(), above_.begin() + std::min<std::ptrdiff_t>(2, std::ssize(above_)));
    }
    std::vector<std::string> searched;
    for (const fs::path& folder : folders) {
        for (const std::string& spelling : {name, percent_decoded(name)}) {
            if (const std::optional<fs::path> file = file_in_any_case(folder / spelling)) {
                std::error_code ignored;
                return fs::weakly_canonical(*file, ignored);
            }
        }
        if (std::ranges::count(searched, folder.string()) == 0) {
            searched.push_back(folder.string());
        }
    }
    throw InputError("", fmt::format("the mesh \"{}\" is missing; {}. It was looked for in {}", uri, advice,
                                     fmt::join(searched, ", ")));
}

} // namespace pl::urdf
