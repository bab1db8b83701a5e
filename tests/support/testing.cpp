#include "support/testing.h"

#include <cstdlib>
#include <fstream>

namespace fs = std::filesystem;

std::vector<pl::Device> test_devices() {
    if (const char* backend = std::getenv("PLIANT_TEST_BACKEND");
        backend != nullptr && std::string(backend) == "cuda") {
        return {{.backend = pl::Backend::cuda}}; // Not Device::cuda(): Catch2 crashes if a generator throws.
    }
    std::vector<pl::Device> devices{pl::Device::cpu(1), pl::Device::cpu(3)};
    if (!pl::survey_machine().gpus.empty()) {
        devices.push_back(pl::Device::cuda());
    }
    return devices;
}

TemporaryFolder::TemporaryFolder() {
    std::string name = fs::temp_directory_path() / "pliant-test-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
    fs::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
}

std::string TemporaryFolder::read(const std::string& name) const {
    std::ifstream file(path_ / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> TemporaryFolder::files() const {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_)) {
        if (entry.is_regular_file()) {
            names.push_back(entry.path().lexically_relative(path_));
        }
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    REQUIRE(text.find(from) != std::string::npos);
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}
