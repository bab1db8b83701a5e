// The verbs of the pliant command. Each returns the exit status.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cli {

enum Exit { done = 0, failed = 1, bad_input = 2 };

struct SceneOptions {
    std::filesystem::path scene;
    std::filesystem::path out; ///< Empty means results/NAME, for NAME.json.
    std::string backend = "auto";
    int threads = 0;
    std::vector<std::string> overrides;
    bool resume = false, overwrite = false, no_checkpoints = false, only_check = false;
    std::optional<std::size_t> sample; ///< The run of the scene's study to take in its place.
};

int run(const SceneOptions& options);
int check(const SceneOptions& options);
int study(const SceneOptions& options);
int info(const std::filesystem::path& file, bool as_json);
int devices();
/// An empty `scene` or `method` is chosen from the mesh.
int init(const std::filesystem::path& file, std::filesystem::path scene, const std::string& method);

} // namespace cli
