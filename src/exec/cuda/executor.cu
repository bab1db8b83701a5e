#include "exec/back_ends.h"

#include "exec/cuda/batch.h"
#include "exec/cuda/batched_primitives.h"
#include "pliant/error.h"
#include "pliant/exec/cuda/launch.cuh"
#include "pliant/exec/cuda/scan.cuh"
#include "pliant/exec/reduce.cuh"
#include "pliant/exec/scratch.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <fstream>
#include <optional>
#include <string>

namespace pl {
namespace {

constexpr int oldest_capability = 75;

constexpr unsigned select_threads = 256, select_rounds = 8, select_chunk = select_threads * select_rounds;

/// Counts the kept items of each block's chunk.
__global__ void count_kept(const std::uint8_t* keep, Index count, Index* chunk_counts) {
    Index mine = 0;
    for (unsigned round = 0; round < select_rounds; ++round) {
        const Index i = blockIdx.x * select_chunk + round * select_threads + threadIdx.x;
        mine += i < count && keep[i] != 0 ? 1 : 0;
    }
    const Index total = block_scan<select_threads>(mine, Index{0}, Add{}).last;
    if (threadIdx.x == 0) {
        chunk_counts[blockIdx.x] = total;
    }
}

/// Lists them, by a chain of block scans that starts from the count in the chunks before.
__global__ void list_kept(const std::uint8_t* keep, Index count, const Index* chunk_starts, Index* kept) {
    Index carry = chunk_starts[blockIdx.x];
    for (unsigned round = 0; round < select_rounds; ++round) {
        const Index i = blockIdx.x * select_chunk + round * select_threads + threadIdx.x;
        const Index mine = i < count && keep[i] != 0 ? 1 : 0;
        const Scanned<Index> place = block_scan<select_threads>(mine, carry, Add{});
        if (mine != 0) {
            kept[place.exclusive] = i;
        }
        carry = place.last;
    }
}

/// A CUB call is made twice: with no storage it only says how much it needs.
template <class Call>
void call_cub(Scratch& scratch, const char* doing, const Call& call) {
    cudaGetLastError(); // CUB would report an earlier error as its own, even one that the program has dealt with.
    std::size_t bytes = 0;
    check_cuda(call(nullptr, bytes), doing);
    const auto storage = scratch.borrow<std::byte>(bytes + 1); // Never null, which would ask again.
    check_cuda(call(storage.data(), bytes), doing);
}

/// A stream, with all that the executors on it share.
struct SharedStream {
    explicit SharedStream(int on) : gpu(on) {
        check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
        batch = std::make_unique<Batch>(stream);
    }

    SharedStream(const SharedStream&) = delete;
    SharedStream& operator=(const SharedStream&) = delete;
    ~SharedStream() {
        cudaSetDevice(gpu);
        batch.reset();
        cudaStreamDestroy(stream);
    }

    int gpu;
    cudaStream_t stream = nullptr;
    std::unique_ptr<Batch> batch;
    std::optional<std::size_t> free_memory; ///< When a task first asked. Its answer must not depend on the others.
};

/// The stream of the batch that this thread is running.
thread_local std::shared_ptr<SharedStream> stream_of_tasks;

class CudaExecutor final : public Executor {
public:
    explicit CudaExecutor(const Device& device) : Executor(device) {
        activate();
        const bool joins = stream_of_tasks && stream_of_tasks->gpu == device.gpu;
        shared_ = joins ? stream_of_tasks : std::make_shared<SharedStream>(device.gpu);
    }

    /// What a task puts on the stream itself must follow what it has recorded.
    cudaStream_t stream() {
        batch().catch_up();
        activate();
        return shared_->stream;
    }

    Batch& batch() { return *shared_->batch; }

    void run_tasks(Index count, FunctionRef<void(Index)> task) {
        if (batch().in_task()) {
            batch().run(count, task);
            return;
        }
        activate();
        shared_->free_memory.reset();
        const std::shared_ptr<SharedStream> outer = std::exchange(stream_of_tasks, shared_);
        try {
            batch().run(count, task);
        } catch (...) {
            stream_of_tasks = outer;
            throw;
        }
        stream_of_tasks = outer;
    }

    std::size_t memory_limit() override {
        if (!batch().in_task() || !shared_->free_memory) {
            activate();
            batch().free_spares();
            std::size_t free = 0, total = 0;
            check_cuda(cudaMemGetInfo(&free, &total), "asking for its free memory");
            shared_->free_memory = free;
        }
        return shared_->free_memory.value_or(0);
    }

    void* allocate(std::size_t bytes) override {
        activate();
        return batch().allocate(bytes);
    }

    void release(void* memory) noexcept override {
        cudaSetDevice(device().gpu); // Or a thread that is new to CUDA would open the first GPU.
        batch().release(memory);
    }

    void zero(void* to, std::size_t bytes) override {
        if (batch().takes(bytes)) {
            batch().zero(to, bytes);
        } else if (bytes > 0) {
            check_cuda(cudaMemsetAsync(to, 0, bytes, stream()), "clearing memory");
        }
    }

    void copy(void* to, const void* from, std::size_t bytes) override {
        if (batch().takes(bytes)) {
            batch().copy(to, from, bytes);
            return;
        }
        transfer(to, from, bytes, cudaMemcpyDeviceToDevice);
    }

    void upload(void* to, const void* host, std::size_t bytes) override {
        if (batch().takes(bytes)) {
            batch().upload(to, host, bytes);
            return;
        }
        transfer(to, host, bytes, cudaMemcpyHostToDevice);
        wait(); // CUDA does not promise to have read `host` yet, and the caller may free it.
    }

    void download(void* host, const void* from, std::size_t bytes) override {
        if (batch().takes(bytes)) {
            batch().download(host, from, bytes);
            return;
        }
        transfer(host, from, bytes, cudaMemcpyDeviceToHost);
        wait();
    }

    void sort_pairs(std::uint64_t* keys, Index* values, Index count, int bits, Scratch& scratch) override {
        if (count == 0 || bits == 0) {
            return;
        }
        if (shares(count)) {
            batched_primitives::sort_pairs(keys, values, count, scratch);
            return;
        }
        const auto spare_keys = scratch.borrow<std::uint64_t>(count);
        const auto spare_values = scratch.borrow<Index>(count);
        cub::DoubleBuffer<std::uint64_t> both_keys(keys, spare_keys.data());
        cub::DoubleBuffer<Index> both_values(values, spare_values.data());
        call_cub(scratch, "sorting", [&](void* storage, std::size_t& bytes) {
            return cub::DeviceRadixSort::SortPairs(storage, bytes, both_keys, both_values, count, 0, bits, stream());
        });
        if (both_keys.Current() != keys) {
            copy(keys, both_keys.Current(), count * sizeof(std::uint64_t));
        }
        if (both_values.Current() != values) {
            copy(values, both_values.Current(), count * sizeof(Index));
        }
    }

    void exclusive_sum(Index* values, Index count, Scratch& scratch) override {
        if (shares(count)) {
            batched_primitives::exclusive_sum(values, count, scratch);
            return;
        }
        call_cub(scratch, "scanning", [&](void* storage, std::size_t& bytes) {
            return cub::DeviceScan::ExclusiveSum(storage, bytes, values, values, count, stream());
        });
    }

    Index select(const std::uint8_t* keep, Index count, Index* kept, Scratch& scratch) override {
        if (shares(count)) {
            return batched_primitives::select(keep, count, kept, scratch);
        }
        const Index chunks = divide_up(count, select_chunk);
        const auto starts = scratch.borrow<Index>(chunks + 1);
        launch(*this, count_kept, chunks + 1, select_threads, keep, count, starts.data()); // The last counts nothing.
        exclusive_sum(starts.data(), chunks + 1, scratch);
        launch(*this, list_kept, chunks, select_threads, keep, count, starts.data(), kept);
        return read(starts.data() + chunks);
    }

    void activate() const { check_cuda(cudaSetDevice(device().gpu), "being selected"); }

private:
    bool shares(Index items) { return batch().in_task() && items <= batched_primitives::most_items; }

    void wait() {
        activate();
        batch().launches().wait();
    }

    void transfer(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
        if (bytes > 0) {
            check_cuda(cudaMemcpyAsync(to, from, bytes, kind, stream()), "copying memory");
        }
    }

    std::shared_ptr<SharedStream> shared_;
};

} // namespace

void check_cuda(cudaError_t status, const char* doing) {
    if (status != cudaSuccess) {
        cudaGetLastError(); // Or the program's own next check would report it again.
        throw DeviceError(std::string("the GPU failed while ") + doing + ": " + cudaGetErrorString(status));
    }
}

cudaStream_t stream_of(Executor& executor) {
    if (!executor.on_gpu()) {
        throw DeviceError(
            "this executor is on the CPU, and has no CUDA stream; ask on_gpu() first, or use Device::cuda()");
    }
    return dynamic_cast<CudaExecutor&>(executor).stream();
}

bool add_to_batch(Executor& executor, BatchedKernel kernel, Index count, const void* body, std::size_t bytes) {
    Batch& batch = dynamic_cast<CudaExecutor&>(executor).batch();
    if (batch.in_task()) {
        batch.launches().add(kernel, count, body, bytes);
    }
    return batch.in_task();
}

void submit_batch(Executor& executor) {
    dynamic_cast<CudaExecutor&>(executor).batch().catch_up();
}

void run_as_batch(Executor& executor, Index count, FunctionRef<void(Index)> task) {
    if (count > 1) {
        dynamic_cast<CudaExecutor&>(executor).run_tasks(count, task);
    } else if (count == 1) {
        task(0);
    }
}

std::vector<Gpu> find_gpus(std::string& why_none) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) {
        why_none = status == cudaErrorInsufficientDriver
                       ? "there is no NVIDIA driver, or it is too old for CUDA " + std::to_string(CUDART_VERSION / 1000)
                       : cudaGetErrorString(status);
        return {};
    }
    std::vector<Gpu> gpus;
    for (int index = 0; index < count; ++index) {
        cudaDeviceProp properties{};
        if (cudaGetDeviceProperties(&properties, index) != cudaSuccess) {
            continue;
        }
        const int capability = 10 * properties.major + properties.minor;
        if (capability >= oldest_capability) {
            gpus.push_back({index, properties.name, capability, properties.totalGlobalMem});
        }
    }
    if (gpus.empty()) {
        why_none = "there is no GPU of compute capability 7.5 or later";
    }
    return gpus;
}

GpuIdentity identify_gpu(int gpu) {
    cudaDeviceProp properties{};
    int cuda_version = 0;
    check_cuda(cudaGetDeviceProperties(&properties, gpu), "giving its properties");
    check_cuda(cudaDriverGetVersion(&cuda_version), "giving its driver's version");
    std::string card = std::string(properties.name) + " ";
    for (const unsigned char byte : properties.uuid.bytes) {
        card += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
    std::string release; // The runtime knows only the version of CUDA, which many releases of the driver share.
    std::ifstream("/sys/module/nvidia/version") >> release;
    return {card, "driver " + release + " for CUDA " + std::to_string(cuda_version)};
}

std::unique_ptr<Executor> make_cuda_executor(const Device& device) {
    return std::make_unique<CudaExecutor>(device);
}

} // namespace pl
