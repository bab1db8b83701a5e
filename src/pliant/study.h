// A study is only a description: a scene whose numbers are uncertain, and what to ask of it. See docs/studies.md.
#pragma once

#include "pliant/scene.h"

#include <functional>

namespace pl {

struct Uniform {
    double low = 0, high = 1;
};

struct Normal {
    double mean = 0, deviation = 1;
};

/// Both are of the logarithm.
struct Lognormal {
    double mean = 0, deviation = 1;
};

/// Lognormal at each point, with this mean and deviation. At a distance r, the correlation of its logarithm is
/// exp(-(r / correlation_length)^2).
struct CorrelatedField {
    double mean = 1, deviation = 0, correlation_length = 1;
};

struct StudyInput {
    std::string name{};
    std::variant<Uniform, Normal, Lognormal, CorrelatedField> distribution{};
};

/// Over the rows of a history. For a force or a torque, the row at time 0 is left out.
enum class Take { last, min, max, mean };

struct StudyOutput {
    std::string name{};
    std::string column{}; ///< Of history.csv.
    Take take = Take::last;
};

/// What one run draws. Both lists have an item for each input.
struct Sample {
    std::vector<double> values{};      ///< For a field, its mean.
    std::vector<RandomField> fields{}; ///< For a number, one that has its value everywhere.
};

struct Study {
    static constexpr std::size_t max_inputs = 200, max_fields = 6, max_outputs = 100;
    static constexpr std::size_t max_runs = 4'000'000;

    std::vector<StudyInput> inputs{};
    std::vector<StudyOutput> outputs{};
    /// Several threads call it at once. If it throws InputError, that run has failed.
    std::function<Scene(const Sample&)> make_scene{};
    int samples = 32; ///< In each replicate. A power of two is best.
    int replicates = 8;
    bool sensitivity = false; ///< Each sample then takes two runs, and one more for each input.
    std::uint64_t seed = 0;
};

} // namespace pl
