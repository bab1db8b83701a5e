// pliant init: a first scene for a mesh. It is written only once it has passed the checks of pliant check.
#include "common.h"
#include "starter.h"

#include <pliant/pliant.h>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <unistd.h>

namespace cli {
namespace {

namespace fs = std::filesystem;

/// Makes a new file, and removes it again unless it is kept. It never opens one that exists.
class NewFile {
public:
    NewFile(fs::path path, const std::string& text) : path_(std::move(path)) {
        std::FILE* file = std::fopen(path_.c_str(), "wbx");
        if (file == nullptr) {
            refuse(errno);
        }
        const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
        if (std::fclose(file) != 0 || !written) {
            const int cause = errno;
            remove();
            refuse(cause);
        }
    }
    NewFile(const NewFile&) = delete;
    NewFile& operator=(const NewFile&) = delete;
    ~NewFile() { remove(); }

    const fs::path& path() const { return path_; }
    void keep() { path_.clear(); }

private:
    void remove() const {
        std::error_code ignored;
        fs::remove(path_, ignored);
    }

    [[noreturn]] void refuse(int cause) const {
        throw pl::InputError("",
                             fmt::format("a file cannot be written in this folder ({}); choose another with --out",
                                         std::generic_category().message(cause)),
                             fs::absolute(path_).parent_path().string());
    }

    fs::path path_;
};

bool is_taken(const fs::path& path) {
    std::error_code ignored; // Whatever hides a file also stops us from making it, and is reported then.
    return fs::exists(fs::symlink_status(path, ignored));
}

fs::path draft_in(const fs::path& folder) {
    return folder / fmt::format(".pliant-init-{}.json", getpid());
}

void check_destination(const fs::path& scene, const fs::path& folder) {
    if (is_taken(scene)) {
        throw pl::InputError("", "it is there already; remove it, or name another file with --out", scene.string());
    }
    if (scene.filename() == schema_name) {
        throw pl::InputError("", "that name is for the schema; name another file with --out", scene.string());
    }
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
        throw pl::InputError("", "there is no such folder; make it, or choose another with --out", folder.string());
    }
    const NewFile probe(draft_in(folder), ""); // A folder that cannot be written must not be blamed on the mesh.
}

/// The path of the mesh from the scene's folder, as a JSON string.
std::string json_path(const fs::path& file, const fs::path& folder) {
    const fs::path path = fs::proximate(fs::absolute(file).parent_path(), folder) / file.filename();
    if (path.string().find('\\') != std::string::npos) {
        throw pl::InputError("", "its path has a backslash, which a scene reads as a slash; rename it", file.string());
    }
    try {
        return nlohmann::json(path.lexically_normal().string()).dump();
    } catch (const nlohmann::json::type_error&) {
        throw pl::InputError("", "its path is not valid UTF-8, so a scene cannot name it; rename it", file.string());
    }
}

std::string shell_word(const fs::path& path) {
    std::string word = path.string().starts_with('-') ? "./" + path.string() : path.string();
    if (word.find_first_of(" \t\n!\"#$&'()*;<>?[\\]^`{|}~") == std::string::npos) {
        return word;
    }
    std::string quoted = "'";
    for (const char c : word) {
        quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
    return quoted + "'";
}

struct CheckedStarter {
    Starter starter;
    std::vector<std::string> warnings;
};

/// Reads the scene from a draft in its own folder, and sets up its simulation. Throws InputError.
CheckedStarter checked(Starter starter, const fs::path& folder) {
    const pl::Scene scene = pl::read_scene(NewFile(draft_in(folder), starter.text).path());
    return {std::move(starter), pl::Simulation(scene, pl::Device::cpu()).warnings()};
}

/// The cause, and of its place only a size that it speaks of: the rest is in a scene that the user has not seen.
std::string cause_of(const pl::Error& error) {
    const auto* input = dynamic_cast<const pl::InputError*>(&error);
    if (input == nullptr) {
        return error.what();
    }
    return (input->place().ends_with("element_size") ? "element_size: " : "") + input->problem();
}

/// Without a `method`, a mesh that cannot be a solid becomes particles.
CheckedStarter choose_starter(const pl::Mesh& mesh, const fs::path& file, const fs::path& folder,
                              const std::string& method) {
    const std::string name = json_path(file, folder);
    std::string not_solid;
    if (method.empty() ? mesh.tetrahedra() != nullptr || is_thin_walled(mesh) : method == "fem") {
        try {
            return checked(sagging_solid(mesh, name), folder);
        } catch (const pl::Error& error) {
            not_solid = "it cannot be a body of elements: " + cause_of(error);
        }
        if (method == "fem") {
            throw pl::InputError("", not_solid + ". Or use --method mpm", file.string());
        }
    }
    try {
        Starter starter = falling_particles(mesh, name);
        if (!not_solid.empty()) {
            starter.notes.push_back(fmt::format("The part is made of particles, since {}.", not_solid));
        }
        return checked(std::move(starter), folder);
    } catch (const pl::InputError& error) {
        throw pl::InputError("",
                             fmt::format("{}{}it cannot be a body of particles: {}", not_solid,
                                         not_solid.empty() ? "" : ". And ", error.problem()),
                             file.string());
    }
}

} // namespace

int init(const fs::path& file, fs::path scene, const std::string& method) {
    const pl::Mesh mesh = pl::read_mesh(file);
    if (!(diameter_of(mesh) > (mesh.tetrahedra() != nullptr ? 1e-12 : 1e-6) * size_of(mesh))) {
        throw pl::InputError("", "it encloses no volume, so it cannot be a body; close it, or use it as a collider",
                             file.string());
    }
    scene = scene.empty() ? file.stem().concat(".json") : scene;
    const fs::path folder = fs::absolute(scene).parent_path();
    check_destination(scene, folder);
    const auto [starter, warnings] = choose_starter(mesh, file, folder, method);
    NewFile written(scene, starter.text);
    if (!is_taken(folder / schema_name)) {
        NewFile(folder / schema_name, pl::scene_schema()).keep();
    }
    written.keep();

    print_warnings(warnings);
    fmt::print("The mesh is {:.3g} long, so its units are taken to be {}.\n", size_of(mesh), Units::of(mesh).names);
    for (const std::string& note : starter.notes) {
        fmt::print("{}\n", note);
    }
    fmt::print("Wrote {}. Read its comments, and then: pliant run {}\n", scene.string(), shell_word(scene));
    return done;
}

} // namespace cli
