// Tasks that run as if at the same time.
#include "exec/tasks.h"
#include "linalg/vectors.h"
#include "support/testing.h"

#include <algorithm>
#include <numeric>

using namespace pl;

TEST_CASE("tasks of different lengths and kinds each get what plain arithmetic gives", "[device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    const std::vector<Index> sizes{5, 0, 31, 32, 33, 700, 1, 12'000, 129}; // One is too large to share its copies.
    std::vector<double> sums(sizes.size());
    std::vector<std::vector<Vec3>> vectors(sizes.size());
    std::vector<std::vector<char>> letters(sizes.size());
    for_each_task(*executor, static_cast<Index>(sizes.size()), [&](Index task) {
        Scratch scratch(*executor);
        linalg::Vector x(*executor, std::vector<Vec3>(sizes[task], {1, 2, 1.0 * task})), y(*executor, sizes[task]);
        y.zero();
        for (Index round = 0; round <= task % 4; ++round) {
            linalg::combine(y, 1, y, 1, x);
            sums[task] += task % 2 == 0 ? linalg::inner(scratch, x, y) : linalg::largest(scratch, y);
        }
        for_each_task(*executor, 2, [&](Index part) {
            if (part == 1) {
                linalg::assign(x, y);
            }
        });
        vectors[task] = x.download();
        letters[task] = Buffer<char>(*executor, std::vector<char>(task, 'a')).download();
    });
    for (Index task = 0; task < sizes.size(); ++task) {
        const double rounds = task % 4 + 1, each = task % 2 == 0 ? sizes[task] * (5.0 + task * task) : max(2U, task);
        CHECK(sums[task] == (sizes[task] > 0 ? each * rounds * (rounds + 1) / 2 : 0));
        CHECK(vectors[task] == std::vector<Vec3>(sizes[task], rounds * Vec3{1, 2, 1.0 * task}));
        CHECK(letters[task] == std::vector<char>(task, 'a'));
    }
}

TEST_CASE("a task that throws ends the others, and leaves the executor fit for more", "[device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    const auto alive = std::make_shared<int>();
    std::vector<int> read(6);
    const auto run = [&](Index failing) {
        for_each_task(*executor, 6, [&](Index task) {
            const std::vector held{alive};
            const Buffer<int> one(*executor, std::vector{1});
            read[task] = executor->read(one.data());
            if (task == failing) {
                throw std::runtime_error("no luck");
            }
            read[task] += executor->read(one.data()) + *held.front();
        });
    };
    CHECK(message_of<std::runtime_error>([&] { run(3); }) == "no luck");
    CHECK(alive.use_count() == 1);
    run(6);
    CHECK(read == std::vector(6, 2));
}

TEST_CASE("tasks sort, scan and select as plain loops do", "[device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    const std::vector<Index> sizes{0, 1, 16, 17, 256, 257, 4097, 66'000}; // The last is too large to share.
    std::vector<int> right(sizes.size());
    for_each_task(*executor, static_cast<Index>(sizes.size()), [&](Index task) {
        const Index count = sizes[task];
        std::vector<std::uint64_t> keys;
        std::vector<std::uint8_t> keep;
        std::vector<Index> order(count), kept, sums(count);
        for (Index i = 0; i < count; ++i) {
            keys.push_back(i * 7919 % 101);
            if (keep.emplace_back(keys[i] % 3) != 0) {
                kept.push_back(i);
            }
        }
        std::iota(order.begin(), order.end(), 0);
        Scratch scratch(*executor);
        const Buffer<std::uint64_t> device_keys(*executor, keys);
        const Buffer<std::uint8_t> flags(*executor, keep);
        Buffer<Index> items(*executor, order);
        executor->sort_pairs(device_keys.data(), items.data(), count, 7, scratch);
        std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
        right[task] += items.download() == order && std::ranges::is_sorted(device_keys.download()) ? 1 : 0;
        executor->exclusive_sum(items.data(), count, scratch);
        std::exclusive_scan(order.begin(), order.end(), sums.begin(), Index{0});
        right[task] += items.download() == sums ? 1 : 0;
        items.reset(executor->select(flags.data(), count, items.data(), scratch));
        right[task] += items.download() == kept ? 1 : 0;
    });
    CHECK(right == std::vector(sizes.size(), 3));
}

TEST_CASE("what a task's own tasks throw ends no other, and a task may wait in a handler", "[device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    std::vector<std::string> outcomes(4);
    for_each_task(*executor, 4, [&](Index task) {
        const std::unique_ptr<Executor> own = make_executor(executor->device());
        const Buffer<Index> number(*own, std::vector{task});
        try {
            try {
                for_each_task(*own, 3, [&](Index part) {
                    if (own->read(number.data()) > 0 && part == 1) {
                        throw std::runtime_error("task " + std::to_string(task));
                    }
                    own->read(number.data());
                });
                outcomes[task] = "done";
            } catch (...) {
                own->read(number.data());
                throw;
            }
        } catch (const std::runtime_error& error) {
            outcomes[task] = error.what();
        }
    });
    CHECK(outcomes == std::vector<std::string>{"done", "task 1", "task 2", "task 3"});
}

TEST_CASE("there may be more tasks than can wait at once", "[device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    std::vector<Index> wanted(5000), found(wanted.size());
    std::iota(wanted.begin(), wanted.end(), 7);
    const Buffer<Index> numbers(*executor, wanted);
    for_each_task(*executor, 5000, [&](Index task) { found[task] = executor->read(numbers.data() + task); });
    CHECK(found == wanted);
}
