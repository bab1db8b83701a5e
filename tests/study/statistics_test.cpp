#include "study/statistics.h"
#include "support/testing.h"

using namespace pl;
using namespace pl::study;
using std::numbers::pi;

namespace {

Study study_of(std::vector<StudyInput> inputs, int samples, bool sensitivity, std::uint64_t seed = 0) {
    return {std::move(inputs), {{"y", "time"}}, [](const Sample&) { return Scene(); }, samples, 8, sensitivity, seed};
}

std::vector<double> evaluate(const Design& design, const std::function<double(const Sample&)>& function) {
    std::vector<double> values(design.size());
    for (std::size_t run = 0; run < values.size(); ++run) {
        values[run] = function(design.sample(design.run(run)));
    }
    return values;
}

OutputStatistics ishigami(int samples, std::uint64_t seed) {
    const Uniform angle{-pi, pi};
    const Study study = study_of({{"a", angle}, {"b", angle}, {"c", angle}}, samples, true, seed);
    const Design design(study);
    return statistics_of(design, evaluate(design, [](const Sample& sample) {
                             const std::vector<double>& x = sample.values;
                             return std::sin(x[0]) * (1 + 0.1 * std::pow(x[2], 4)) + 7 * std::pow(std::sin(x[1]), 2);
                         }));
}

// The parts of its variance, by formula.
const double of_a = 0.5 * std::pow(1 + 0.1 * std::pow(pi, 4) / 5, 2), of_b = 49.0 / 8;
const double of_a_and_c = 0.01 * std::pow(pi, 8) * 8 / 225, variance = of_a + of_b + of_a_and_c;
const std::array first_order{of_a / variance, of_b / variance, 0.0};
const std::array total_order{(of_a + of_a_and_c) / variance, of_b / variance, of_a_and_c / variance};

} // namespace

TEST_CASE("the Ishigami function has its known indices", "[study]") {
    const OutputStatistics found = ishigami(1024, 0);
    CHECK(found.mean.value == Approx(3.5).margin(0.005));
    CHECK(found.deviation.value == Approx(std::sqrt(variance)).epsilon(0.003));
    CHECK(found.standard_error < std::sqrt(variance / (2 * 8 * 1024)) / 10);
    for (std::size_t i = 0; i < 3; ++i) {
        CHECK(found.first_order[i].value == Approx(first_order[i]).margin(0.01));
        CHECK(found.total_order[i].value == Approx(total_order[i]).margin(0.01));
    }
}

TEST_CASE("95% intervals cover the truth about 95 times in 100", "[study]") {
    constexpr int studies = 400; // So a count has a deviation of 1.1 in 100.
    std::array<int, 8> covered{};
    for (int seed = 0; seed < studies; ++seed) {
        const OutputStatistics found = ishigami(32, seed);
        const auto note = [&](std::size_t k, const Estimate& estimate, double truth) {
            covered[k] += estimate.low <= truth && truth <= estimate.high ? 1 : 0;
        };
        note(0, found.mean, 3.5);
        note(1, found.deviation, std::sqrt(variance));
        for (std::size_t i = 0; i < 3; ++i) {
            note(2 + i, found.first_order[i], first_order[i]);
            note(5 + i, found.total_order[i], total_order[i]);
        }
    }
    for (const int count : covered) {
        CHECK(100.0 * count / studies == Approx(95).margin(3.3));
    }
}

TEST_CASE("inputs have their distributions", "[study]") {
    const Study study = study_of({{"n", Normal{10, 2}}, {"l", Lognormal{1, 0.5}}, {"u", Uniform{3, 7}}}, 512, false);
    const Design design(study);
    const auto of = [&](int input) {
        return statistics_of(design, evaluate(design, [=](const Sample& sample) { return sample.values[input]; }));
    };
    CHECK(of(0).deviation.value == Approx(2).epsilon(0.003));
    CHECK(of(0).quantiles[5] == Approx(10 + 2 * 1.6449).epsilon(0.002));
    CHECK(of(1).mean.value == Approx(std::exp(1.125)).epsilon(0.002));
    CHECK(of(1).quantiles[3] == Approx(std::exp(1)).epsilon(0.002));
    CHECK(of(2).quantiles[2] == Approx(4).epsilon(0.002));
}

TEST_CASE("the bounds on a quantile hold, whichever runs fail", "[study]") {
    const Study study = study_of({{"u", Uniform{0, 1}}}, 256, false);
    const Design design(study);
    const double from = GENERATE(0.0, 0.4, 0.9);
    const std::vector<double> sorted =
        sorted_draws(design, evaluate(design, [=](const Sample& sample) {
                         return sample.values[0] > from && sample.values[0] < from + 0.1 ? NAN : sample.values[0];
                     }));
    for (const double level : OutputStatistics::levels) {
        const auto [low, high] = quantile_bounds(sorted, level, 0.1);
        CHECK((low < level + 0.002 && level - 0.002 < high));
        CHECK(std::isfinite(high - low) == (level > 0.1 && level < 0.9));
    }
}

TEST_CASE("a random field has its mean, deviation and correlation", "[study]") {
    const Study study = study_of({{"f", CorrelatedField{5, 1, 0.2}}}, 256, false);
    const Design design(study);
    const Vec3 point{3, -1, 0.5}, way = normalized(Vec3{1, 2, -2});
    const double spread = std::log1p(0.04), median = 5 / std::sqrt(1.04), count = 2048;
    std::array<double, 4> products{};
    std::size_t lag = 0;
    const OutputStatistics found =
        statistics_of(design, evaluate(design, [&](const Sample& sample) {
                          const RandomField& field = sample.fields[0];
                          for (lag = 0; lag < products.size(); ++lag) {
                              products[lag] +=
                                  std::log(field.at(point) / median) *
                                  std::log(field.at(point + 0.15 * static_cast<double>(lag) * way) / median);
                          }
                          return field.at(point);
                      }));
    CHECK(found.mean.value == Approx(5).margin(3 / std::sqrt(count)));
    CHECK(found.deviation.value == Approx(1).margin(3 / std::sqrt(count)));
    for (lag = 0; lag < products.size(); ++lag) {
        CHECK(products[lag] / count / spread ==
              Approx(std::exp(-std::pow(0.75 * static_cast<double>(lag), 2))).margin(4 / std::sqrt(count)));
    }
}
