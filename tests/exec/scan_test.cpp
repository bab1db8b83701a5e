#include "exec/test_kernels.h"
#include "pliant/exec/cpu/scan.h"
#include "support/testing.h"

#include <numeric>

using namespace pl;

namespace {

std::vector<Scanned<Step>> scan_on_cpu(const std::vector<Step>& steps, Index group) {
    std::vector<Scanned<Step>> results(steps.size());
    Step carry;
    for (Index begin = 0; begin < steps.size(); begin += group) {
        const Scanned<Step> end = run_scan(
            begin, begin + group, carry, [&](Index i) { return steps[i]; }, Then{},
            [&](Index i, Step before, Step after) { results[i] = {after, before, {}, {}}; });
        for (Index i = begin; i < begin + group; ++i) {
            results[i].first = end.first;
            results[i].last = end.last;
        }
        carry = end.last;
    }
    return results;
}

} // namespace

TEST_CASE("chained scans equal a plain loop, for an operation that does not commute", "[device][shared]") {
    const auto executor = make_executor(EACH_DEVICE());
    Random random;
    std::vector<Step> steps(3072);
    for (Step& step : steps) {
        step = {static_cast<std::uint16_t>(random.engine() | 1), static_cast<std::uint16_t>(random.engine()), 1};
    }
    REQUIRE(Then{}(steps[0], steps[1]) != Then{}(steps[1], steps[0]));
    std::vector<Step> expected(steps.size());
    std::partial_sum(steps.begin(), steps.end(), expected.begin(), Then{});

    for (const auto& [group, by_warp] : {std::pair{32U, true}, {32U, false}, {96U, false}, {1024U, false}}) {
        CAPTURE(group, by_warp);
        const auto found =
            executor->on_gpu() ? scan_on_gpu(*executor, steps, group, by_warp) : scan_on_cpu(steps, group);
        int wrong = 0;
        for (std::size_t i = 0; i < steps.size(); ++i) {
            const std::size_t first = i / group * group;
            const bool right = found.at(i).inclusive == expected[i] &&
                               found[i].exclusive == (i == 0 ? Step{} : expected[i - 1]) &&
                               found[i].first == expected[first] && found[i].last == expected[first + group - 1];
            wrong += right ? 0 : 1;
        }
        CHECK(wrong == 0);
    }
}
