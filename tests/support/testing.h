// What every test includes. A test tagged [device] runs on each back end: under the emulator, and on a GPU if there is
// one.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
using Catch::Approx;
#define Mentions Catch::Matchers::ContainsSubstring
#else
#include <catch2/catch.hpp>
#define Mentions Catch::Matchers::Contains
#endif

#include "pliant/device.h"
#include "pliant/error.h"
#include "pliant/math.h"

#include <filesystem>
#include <random>

/// One CPU thread, three, and a GPU if there is one; or the GPU alone, if PLIANT_TEST_BACKEND is "cuda".
std::vector<pl::Device> test_devices();

/// Runs the test once for each of them.
#define EACH_DEVICE() GENERATE(from_range(test_devices()))

/// The message of the Error that `work` throws. Any other outcome fails the test.
template <class Error = pl::InputError, class Work>
std::string message_of(const Work& work) {
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    FAIL("nothing was thrown");
    return {};
}

/// Always the same numbers.
class Random {
public:
    double uniform(double low = -1, double high = 1) { return std::uniform_real_distribution(low, high)(engine); }
    pl::Vec3 vector(double size = 1) { return size * pl::Vec3{uniform(), uniform(), uniform()}; }
    pl::Mat3 matrix(double size = 1) { return {vector(size), vector(size), vector(size)}; }

    std::mt19937_64 engine{2718};
};

inline double distance(const pl::Vec3& a, const pl::Vec3& b) {
    return length(a - b);
}
inline double distance(const pl::Mat3& a, const pl::Mat3& b) {
    return std::sqrt(dot(a - b, a - b));
}

/// A folder that is removed with all that is in it.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path write(const std::string& name, std::string_view bytes) const;
    std::string read(const std::string& name) const;
    /// Every file, by its path within the folder, in order.
    std::vector<std::string> files() const;

private:
    std::filesystem::path path_;
};

/// `text` with each `from` replaced by `to`. There must be one.
std::string replaced(std::string text, std::string_view from, std::string_view to);
