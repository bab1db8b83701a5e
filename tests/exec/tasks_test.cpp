// Tasks that run as if at the same time.
#include "exec/tasks.h"
#include "linalg/vectors.h"
#include "support/testing.h"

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

TEST_CASE("there may be more tasks than can wait at once", "[device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    std::vector<Index> wanted(5000), found(wanted.size());
    std::iota(wanted.begin(), wanted.end(), 7);
    const Buffer<Index> numbers(*executor, wanted);
    for_each_task(*executor, 5000, [&](Index task) { found[task] = executor->read(numbers.data() + task); });
    CHECK(found == wanted);
}
