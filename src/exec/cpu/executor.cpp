#include "exec/back_ends.h"

#include "base/text.h"
#include "exec/cpu/beside.h"
#include "exec/cpu/processor.h"
#include "pliant/error.h"
#include "pliant/exec/cpu/scan.h"
#include "pliant/exec/cpu/threads.h"
#include "pliant/exec/scratch.h"

#include <sys/mman.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <optional>

namespace pl {
namespace {

/// Scans and sorts work in chunks of this many items, one thread to a chunk.
constexpr Index chunk_items = 1 << 16;

class CpuExecutor final : public Executor {
public:
    explicit CpuExecutor(const Device& device) : Executor(device), arena_(device.threads) {
        if (device.threads > core_count()) { // TBB starts no more threads than cores unless it is told to.
            oversubscription_.emplace(tbb::global_control::max_allowed_parallelism, device.threads);
        }
    }

    void run(Index count, Index grain, FunctionRef<void(Index, Index)> body) {
        if (device().threads == 1 || count <= grain) {
            body(0, count);
            return;
        }
        arena_.execute([&] {
            tbb::parallel_for(tbb::blocked_range<Index>(0, count, grain),
                              [&](const auto& range) { body(range.begin(), range.end()); });
        });
    }

    /// Whoever waits does the task, if no other thread has been free for it.
    std::future<void> start(const std::function<void()>& task) {
        const auto group = std::make_shared<tbb::task_group>();
        arena_.execute([&] { group->run(task); });
        return std::async(std::launch::deferred, [this, group] { arena_.execute([&] { group->wait(); }); });
    }

    std::size_t memory_limit() override { return host_memory(); }

    void* allocate(std::size_t bytes) override {
        // A sort visits every tile of a large field many times; huge pages spare it most of the TLB misses.
        constexpr std::size_t huge_page = std::size_t{2} << 20;
        const bool large = bytes >= 4 * huge_page;
        void* memory = nullptr;
        if (posix_memalign(&memory, large ? huge_page : alignment, bytes) != 0) {
            throw std::bad_alloc();
        }
        if (large) {
            madvise(memory, bytes, MADV_HUGEPAGE);
        }
        return memory;
    }

    void release(void* memory) noexcept override { std::free(memory); }

    void zero(void* to, std::size_t bytes) override {
        constexpr std::size_t piece = 1 << 20;
        run(static_cast<Index>(divide_up(bytes, piece)), 1, [&](Index begin, Index end) {
            std::fill(static_cast<char*>(to) + begin * piece, static_cast<char*>(to) + std::min(end * piece, bytes), 0);
        });
    }

    void copy(void* to, const void* from, std::size_t bytes) override {
        std::copy_n(static_cast<const char*>(from), bytes, static_cast<char*>(to));
    }

    void upload(void* to, const void* host, std::size_t bytes) override { copy(to, host, bytes); }
    void download(void* host, const void* from, std::size_t bytes) override { copy(host, from, bytes); }

    /// A radix sort from the lowest digit up.
    void sort_pairs(std::uint64_t* keys, Index* values, Index count, int bits, Scratch& scratch) override {
        const auto spare = scratch.borrow<std::uint64_t>(count + divide_up(count, Index{2}));
        Pairs from{keys, values}, to{spare.data(), reinterpret_cast<Index*>(spare.data() + count)};
        const int passes = round_up(divide_up(bits, 11), 2); // An even number ends where it began.
        for (int pass = 0; pass < passes; ++pass) {
            const int width = divide_up(bits, passes);
            sort_by_digit(from, to, count, pass * width, Index{1} << width);
            std::swap(from, to);
        }
    }

    void exclusive_sum(Index* values, Index count, Scratch& /*scratch*/) override {
        chained_sum(
            count, [=](Index i) { return values[i]; }, [=](Index i, Index before, Index) { values[i] = before; });
    }

    Index select(const std::uint8_t* keep, Index count, Index* kept, Scratch& /*scratch*/) override {
        return chained_sum(
            count, [=](Index i) { return Index{keep[i] != 0}; },
            [=](Index i, Index before, Index after) {
                if (after != before) {
                    kept[before] = i;
                }
            });
    }

private:
    struct Pairs {
        std::uint64_t* keys;
        Index* values;
    };

    template <class Body>
    void for_each_chunk(Index count, const Body& body) {
        run(divide_up(count, chunk_items), 1, [&](Index first, Index last) {
            for (Index chunk = first; chunk < last; ++chunk) {
                body(chunk, chunk * chunk_items, std::min(count, (chunk + 1) * chunk_items));
            }
        });
    }

    /// Scans each chunk for its total, then again with the carry from the chunks before it.
    template <class Value, class Emit>
    Index chained_sum(Index count, Value value, Emit emit) {
        std::vector<Index> carries(divide_up(count, chunk_items) + 1);
        for_each_chunk(count, [&](Index chunk, Index begin, Index end) {
            carries[chunk + 1] = run_scan(begin, end, Index{0}, value, std::plus{}, [](Index, Index, Index) {}).last;
        });
        std::partial_sum(carries.begin(), carries.end(), carries.begin());
        for_each_chunk(count, [&](Index chunk, Index begin, Index end) {
            run_scan(begin, end, carries[chunk], value, std::plus{}, emit);
        });
        return carries.back();
    }

    void sort_by_digit(Pairs from, Pairs to, Index count, int shift, Index radix) {
        const std::size_t chunks = divide_up(count, chunk_items);
        const auto digit = [=](std::uint64_t key) { return (key >> shift) & (radix - 1); };
        std::vector<Index> places(chunks * radix);
        for_each_chunk(count, [&](std::size_t chunk, Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                ++places[chunk * radix + digit(from.keys[i])];
            }
        });
        Index next = 0;
        for (Index d = 0; d < radix; ++d) {
            for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
                next += std::exchange(places[chunk * radix + d], next);
            }
        }
        for_each_chunk(count, [&](std::size_t chunk, Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                const Index place = places[chunk * radix + digit(from.keys[i])]++;
                to.keys[place] = from.keys[i];
                to.values[place] = from.values[i];
            }
        });
    }

    std::optional<tbb::global_control> oversubscription_;
    tbb::task_arena arena_;
};

} // namespace

void parallel_ranges(Executor& executor, Index count, Index grain, FunctionRef<void(Index, Index)> body) {
    if (executor.on_gpu()) {
        throw DeviceError("this loop was not compiled for the GPU; compile its file with nvcc, or use Device::cpu()");
    }
    dynamic_cast<CpuExecutor&>(executor).run(count, grain, body);
}

std::future<void> run_beside(Executor& executor, std::function<void()> task) {
    if (executor.device().threads > 1) {
        return executor.on_gpu() ? std::async(std::launch::async, std::move(task))
                                 : dynamic_cast<CpuExecutor&>(executor).start(task);
    }
    std::future<void> done = std::async(std::launch::deferred, std::move(task));
    done.wait();
    return done;
}

std::unique_ptr<Executor> make_cpu_executor(const Device& device) {
    const std::vector<std::string> sets = supported_instruction_sets();
    Device filled = device;
    filled.instruction_set = device.instruction_set.empty() ? sets.front() : device.instruction_set;
    if (std::ranges::find(sets, filled.instruction_set) == sets.end()) {
        throw InputError("instruction_set", "this build and processor do not run " + quote(filled.instruction_set) +
                                                "; " + suggest("", sets));
    }
    return std::make_unique<CpuExecutor>(filled);
}

} // namespace pl
