#include "exec/test_kernels.h"
#include "support/testing.h"

#include <algorithm>
#include <numeric>

using namespace pl;

namespace {

/// Around the sizes of a warp, of a GPU's chunk and of a CPU's.
const std::vector<Index> counts{0, 1, 10, 33, 197, 2048, 2049, 140'001};

} // namespace

TEST_CASE("sorting pairs equals a stable sort", "[device]") {
    const auto executor = make_executor(EACH_DEVICE());
    Scratch scratch(*executor);
    Random random;
    for (const Index count : counts) {
        for (const int bits : count < 3000 ? std::vector{1, 5, 12, 23, 64} : std::vector{12}) {
            CAPTURE(count, bits);
            std::vector<std::uint64_t> keys(count);
            std::ranges::generate(keys, [&] { return random.engine() >> (64 - bits); });
            std::vector<Index> order(count);
            std::iota(order.begin(), order.end(), 0);
            const Buffer<std::uint64_t> device_keys(*executor, keys);
            const Buffer<Index> device_order(*executor, order);
            executor->sort_pairs(device_keys.data(), device_order.data(), count, bits, scratch);

            std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
            std::sort(keys.begin(), keys.end());
            CHECK((device_keys.download() == keys));
            CHECK((device_order.download() == order));
        }
    }
}

TEST_CASE("exclusive sums and selections equal plain loops", "[device]") {
    const auto executor = make_executor(EACH_DEVICE());
    Scratch scratch(*executor);
    Random random;
    for (const Index count : counts) {
        for (const double share : {0.0, 0.3, 1.0}) {
            CAPTURE(count, share);
            std::vector<std::uint8_t> keep(count);
            std::vector<Index> kept, sums(count);
            for (Index i = 0; i < count; ++i) {
                keep[i] = random.uniform(0, 1) < share ? static_cast<std::uint8_t>(1 + i % 255) : 0;
                if (keep[i] != 0) {
                    kept.push_back(i);
                }
            }
            const Buffer<std::uint8_t> flags(*executor, keep);
            Buffer<Index> found(*executor, count);
            found.reset(executor->select(flags.data(), count, found.data(), scratch));
            CHECK((found.download() == kept));

            found.upload(std::vector<Index>(keep.begin(), keep.end()));
            executor->exclusive_sum(found.data(), count, scratch);
            std::exclusive_scan(keep.begin(), keep.end(), sums.begin(), Index{0});
            CHECK((found.download() == sums));
        }
    }
}

TEST_CASE("a sum is accurate, and has the same bits on every device", "[device]") {
    const auto executor = make_executor(EACH_DEVICE()), one_thread = make_executor(Device::cpu(1));
    Scratch scratch(*executor), reference(*one_thread);
    Random random;
    for (const Index count : counts) {
        std::vector<float> values(count);
        std::ranges::generate(values, [&] { return static_cast<float>(random.uniform(0, 1)); });
        const float sum = sum_of(scratch, values);
        CHECK(sum == Approx(std::accumulate(values.begin(), values.end(), 0.0)).epsilon(1e-6));
        CHECK(sum == sum_of(reference, values));
    }
}

TEST_CASE("scratch memory is reused, and loans do not overlap") {
    const auto executor = make_executor(Device::cpu(1));
    Scratch scratch(*executor);
    for (int round = 0; round < 3; ++round) {
        const auto small = scratch.borrow<char>(100), large = scratch.borrow<char>(1000);
        CHECK(small.data() != large.data());
        CHECK(scratch.bytes() == 1100);
    }
}

TEST_CASE("a device that does not exist is refused") {
    CHECK_THAT(message_of([] { make_executor(Device::cpu(-1)); }), Mentions("threads"));
    CHECK_THAT(message_of([] { make_executor({.instruction_set = "mmx"}); }),
               Mentions(survey_machine().instruction_sets.back()));
    CHECK_THROWS_AS(make_executor({.backend = Backend::cuda, .gpu = 99}), DeviceError);
}
