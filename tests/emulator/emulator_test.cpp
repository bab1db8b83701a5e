// The emulator must catch the mistakes that it claims to, or passing under it means nothing.
#include "exec/tasks.h"
#include "pliant/exec/buffer.h"
#include "pliant/exec/cuda/launch.cuh"
#include "pliant/exec/scratch.h"
#include "support/testing.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <numeric>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

using namespace pl;

namespace {

__global__ void mirror(int* values, bool barrier) {
    __shared__ int staged[64];
    staged[threadIdx.x] = values[threadIdx.x];
    if (barrier) {
        __syncthreads();
    }
    values[threadIdx.x] = staged[63 - threadIdx.x];
}

__global__ void skip_collective(bool barrier) {
    if (threadIdx.x == 3) {
        return;
    }
    barrier ? __syncthreads() : __syncwarp();
}

__global__ void write_number(unsigned* last) {
    *last = blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void copy_number(float* to, const float* from) {
    *to = *from;
}

__global__ void multiply_and_add(double* numbers) {
    numbers[0] = numbers[0] * numbers[1] + numbers[2];
}

} // namespace

TEST_CASE("the emulator shows a missing barrier", "[device]") {
    const auto executor = make_executor(Device::cuda());
    for (const bool barrier : {true, false}) {
        std::vector<int> values(64);
        std::iota(values.begin(), values.end(), barrier ? 0 : 100);
        const Buffer<int> buffer(*executor, values);
        launch(*executor, mirror, 1, 64, buffer.data(), barrier);
        std::ranges::reverse(values);
        CHECK((buffer.download() == values) == barrier);
    }
}

TEST_CASE("the emulator runs threads in the order it is asked for", "[device]") {
    const auto executor = make_executor(Device::cuda());
    const Buffer<unsigned> last(*executor, 1);
    launch(*executor, write_number, 3, 64, last.data());
    CHECK(last.download()[0] == (emulator::reverse_order() ? 0 : 191));
}

TEST_CASE("the emulator refuses a barrier or a collective that a thread skips", "[device]") {
    const auto executor = make_executor(Device::cuda());
    CHECK_THAT(message_of<DeviceError>([&] { launch(*executor, skip_collective, 1, 64, true); }),
               Mentions("whole block"));
    CHECK_THAT(message_of<DeviceError>([&] { launch(*executor, skip_collective, 1, 64, false); }),
               Mentions("all 32 lanes"));
}

TEST_CASE("the emulator keeps host and device memory apart", "[device]") {
    const auto executor = make_executor(Device::cuda());
    const Buffer<unsigned> device(*executor, 4);
    std::vector<unsigned> host(5);
    CHECK_THROWS_AS(executor->download(host.data(), device.data(), 5 * sizeof(unsigned)), DeviceError);
    CHECK_THROWS_AS(executor->copy(device.data(), host.data(), sizeof(unsigned)), DeviceError);
#if __has_builtin(__builtin_clear_padding)
    CHECK_THAT(message_of<DeviceError>([&] { launch(*executor, write_number, 1, 1, host.data()); }),
               Mentions("host memory"));
#endif
    const pid_t child = fork();
    if (child == 0) {
        std::signal(SIGSEGV, SIG_DFL);
        *static_cast<volatile unsigned*>(device.data()) = 1;
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK(WIFSIGNALED(status));
}

TEST_CASE("an error that the program has dealt with does not fail a scan", "[device]") {
    const auto executor = make_executor(Device::cuda());
    Scratch scratch(*executor);
    const Buffer<Index> values(*executor, std::vector<Index>{3, 4, 5});
    void* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, std::size_t{1} << 50) == cudaErrorMemoryAllocation);
    executor->exclusive_sum(values.data(), 3, scratch);
    CHECK(values.download() == std::vector<Index>{0, 3, 7});
}

#ifdef PLIANT_EMULATOR_FMA
TEST_CASE("a GPU that fails while tasks wait for it ends them all", "[device]") {
    const auto executor = make_executor(Device::cuda());
    const auto alive = std::make_shared<int>();
    emulator::faults().launches_left = GENERATE(0, 1, 2, 3);
    const std::string message = message_of<DeviceError>([&] {
        for_each_task(*executor, 3, [&](Index /*task*/) {
            const std::vector held{alive};
            const Buffer<int> one(*executor, std::vector{*held.front()});
            for (int round = 0; round < 4; ++round) {
                one.download();
            }
        });
    });
    emulator::faults() = {};
    CHECK_THAT(message, Mentions("launch failure"));
    CHECK(alive.use_count() == 1);
}

TEST_CASE("the emulator fuses a multiplication and an addition, as nvcc does", "[device]") {
    const auto executor = make_executor(Device::cuda());
    const Buffer<double> numbers(*executor, std::vector{1 + 0x1p-30, 1 - 0x1p-30, -1.0});
    launch(*executor, multiply_and_add, 1, 1, numbers.data());
    CHECK(numbers.download()[0] == -0x1p-60); // Rounding the product first gives 0.
}
#endif

#ifdef PLIANT_EMULATOR_INITCHECK
TEST_CASE("the emulator refuses a read of memory that was never written", "[device]") {
    const auto executor = make_executor(Device::cuda());
    Buffer<float> numbers(*executor, 2);
    const auto copy = [&] { launch(*executor, copy_number, 1, 1, numbers.data(), numbers.data() + 1); };
    CHECK_THAT(message_of<DeviceError>(copy), Mentions("never written"));
    numbers.zero();
    CHECK_NOTHROW(copy());
}
#endif

#ifdef __SANITIZE_ADDRESS__
TEST_CASE("AddressSanitizer watches both ends of the emulator's allocations", "[device]") {
    const auto executor = make_executor(Device::cuda());
    const Buffer<unsigned> buffer(*executor, 33);
    CHECK(__asan_region_is_poisoned(buffer.data(), 33 * sizeof(unsigned)) == nullptr);
    CHECK(__asan_address_is_poisoned(buffer.data() - 1) == 1);
    CHECK(__asan_address_is_poisoned(buffer.data() + 33) == 1);
}
#endif
