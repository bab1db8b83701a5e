// The emulator's threads. Each warp runs as far as it can before the next starts, which is what exposes a missing
// barrier.
#include <cuda_runtime.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

namespace emulator {
namespace {

namespace context = boost::context;

constexpr unsigned warp_size = 32, max_threads = 1024;

enum class State { running, at_collective, at_barrier, finished };

struct Thread {
    context::fiber self, scheduler;
    State state = State::finished;
    Collective collective = Collective::sync;
    unsigned mask = 0, value = 0;
};

class Block {
public:
    void run(unsigned size, const std::function<void()>& kernel) {
        size_ = size;
        kernel_ = &kernel;
        for (unsigned t = 0; t < size; ++t) {
            if (threads_[t].state != State::finished || !threads_[t].self) { // New, or stuck in a launch that failed.
                retired_.push_back(std::exchange(threads_[t].self, make_fiber(threads_[t])));
            }
            threads_[t].state = State::running;
        }
        const unsigned warps = (size + warp_size - 1) / warp_size;
        do {
            for (unsigned w = 0; w < warps; ++w) {
                run_warp(in_order(w, warps) * warp_size);
            }
        } while (release_barrier());
    }

    Thread& current() { return threads_[threadIdx.x]; }

    void wait(State state) {
        Thread& thread = current();
        thread.state = state;
        thread.scheduler = std::move(thread.scheduler).resume();
    }

    const unsigned* exchanged() const { return exchanged_.data(); }

    static unsigned in_order(unsigned i, unsigned count) { return reverse_order() ? count - 1 - i : i; }

private:
    context::fiber make_fiber(Thread& thread) {
        constexpr std::size_t stack_bytes = std::size_t{256} << 10;
        return {std::allocator_arg, context::protected_fixedsize_stack(stack_bytes),
                [this, &thread](context::fiber&& scheduler) {
                    thread.scheduler = std::move(scheduler);
                    while (kernel_ != nullptr) { // A fiber serves launch after launch.
                        (*kernel_)();
                        wait(State::finished);
                    }
                    return std::move(thread.scheduler);
                }};
    }

    void run_warp(unsigned first) {
        const unsigned lanes = std::min(warp_size, size_ - first);
        do {
            for (unsigned lane = 0; lane < lanes; ++lane) {
                threadIdx.x = first + in_order(lane, lanes);
                if (Thread& thread = current(); thread.state == State::running) {
                    thread.self = std::move(thread.self).resume();
                }
            }
        } while (release_collective(first, lanes));
    }

    bool release_collective(unsigned first, unsigned lanes) {
        Thread* warp = &threads_[first];
        if (std::none_of(warp, warp + lanes, [](const Thread& t) { return t.state == State::at_collective; })) {
            return false;
        }
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            if (lane >= lanes || warp[lane].state != State::at_collective ||
                warp[lane].collective != warp[0].collective || warp[lane].mask != ~0U) {
                throw std::logic_error("a warp collective was not reached by all 32 lanes, with a full mask");
            }
            exchanged_[lane] = warp[lane].value;
            warp[lane].state = State::running;
        }
        return true;
    }

    bool release_barrier() {
        const auto waiting = std::count_if(threads_.begin(), threads_.begin() + size_,
                                           [](const Thread& t) { return t.state == State::at_barrier; });
        if (waiting != 0 && waiting != size_) {
            throw std::logic_error("a barrier was not reached by the whole block");
        }
        for (unsigned t = 0; t < waiting; ++t) {
            threads_[t].state = State::running;
        }
        return waiting != 0;
    }

    std::array<Thread, max_threads> threads_;
    std::vector<context::fiber> retired_; ///< Destroying one throws on its stack, which AddressSanitizer cannot follow.
    std::array<unsigned, warp_size> exchanged_{};
    unsigned size_ = 0;
    const std::function<void()>* kernel_ = nullptr;
};

Block& block() {
    static auto* const only = new Block; // Never destroyed: that would unwind a thousand idle fibers.
    return *only;
}

} // namespace

bool& reverse_order() {
    static bool reverse = [] {
        const char* order = std::getenv("PLIANT_EMULATOR_ORDER");
        return order != nullptr && std::string_view(order) == "reverse";
    }();
    return reverse;
}

void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
    if (blocks == 0 || blocks > 0x7fffffff || threads == 0 || threads > max_threads) {
        throw std::logic_error("the launch has no valid size");
    }
    count_launch();
    gridDim.x = blocks;
    blockDim.x = threads;
    for (unsigned b = 0; b < blocks; ++b) {
        blockIdx.x = Block::in_order(b, blocks);
        block().run(threads, kernel);
    }
}

void block_barrier() {
    block().wait(State::at_barrier);
}

const unsigned* warp_exchange(Collective collective, unsigned mask, unsigned value) {
    Thread& thread = block().current();
    thread.collective = collective;
    thread.mask = mask;
    thread.value = value;
    block().wait(State::at_collective);
    return block().exchanged();
}

} // namespace emulator
