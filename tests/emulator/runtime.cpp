// The emulator's memory and runtime calls. Device memory is one mapping, which is closed whenever host code runs.
#include <cuda_runtime.h>

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) static_cast<void>(0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) static_cast<void>(0)
#endif

namespace emulator {
namespace {

constexpr std::size_t capacity = std::size_t{1} << 30, huge_page = std::size_t{2} << 20, alignment = 256;

std::mutex device_mutex;
std::atomic<std::uintptr_t> device_base = -capacity; ///< Until there is memory, a range that no pointer is in.
thread_local std::string last_failure;
thread_local cudaError_t last_error = cudaSuccess;

class Memory {
public:
    /// Huge pages, where the system gives them, make it far quicker to open and close.
    Memory() {
        char* mapped = static_cast<char*>(
            mmap(nullptr, capacity + huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
        base_ = mapped + -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
        madvise(base_, capacity, MADV_HUGEPAGE);
        device_base = reinterpret_cast<std::uintptr_t>(base_);
    }

    /// Only as far as it is in use: the time that this takes grows with the pages that have ever been touched.
    void open() {
        const auto last = allocations_.rbegin();
        opened_ = 0;
        open_to(last != allocations_.rend() ? last->first + last->second : base_);
    }
    void close() const { mprotect(base_, opened_, PROT_NONE); }

    /// First fit, with a gap before and after each allocation.
    void* allocate(std::size_t bytes) {
        char* start = base_ + alignment;
        for (const auto& [taken, size] : allocations_) {
            if (bytes + alignment <= static_cast<std::size_t>(taken - start)) {
                break;
            }
            start = base_ + (taken - base_ + size + 2 * alignment - 1) / alignment * alignment;
        }
        if (bytes + alignment > static_cast<std::size_t>(base_ + capacity - start) ||
            bytes > faults().largest_allocation) {
            throw std::logic_error("out of memory");
        }
        ASAN_POISON_MEMORY_REGION(start - alignment, bytes + 2 * alignment);
        ASAN_UNPOISON_MEMORY_REGION(start, bytes);
        open_to(start + bytes);
        mark_unwritten(start, bytes);
        allocations_[start] = bytes;
        return start;
    }

    void release(const void* memory) {
        const auto found = allocations_.find(static_cast<const char*>(memory));
        if (found == allocations_.end()) {
            throw std::logic_error("the pointer to free is not from cudaMalloc");
        }
        ASAN_POISON_MEMORY_REGION(found->first, found->second);
        allocations_.erase(found);
    }

    bool holds(const char* start, std::size_t bytes) const {
        const auto after = allocations_.upper_bound(start);
        if (!is_device_memory(start) || after == allocations_.begin()) {
            return false;
        }
        const auto& [first, size] = *std::prev(after);
        return start + bytes <= first + size;
    }

private:
    void open_to(const char* end) {
        opened_ = std::max(opened_, (end - base_ + huge_page - 1) / huge_page * huge_page);
        mprotect(base_, opened_, PROT_READ | PROT_WRITE);
    }

    char* base_ = nullptr;
    std::size_t opened_ = 0;
    std::map<const char*, std::size_t> allocations_;
};

Memory& memory() {
    static Memory only;
    return only;
}

void require_side(const void* start, std::size_t bytes, bool on_the_device) {
    if (on_the_device) {
        require_device_memory(start, bytes);
    } else if (is_device_memory(start)) {
        throw std::logic_error("device memory was given as host memory");
    }
}

void require_alive() {
    if (faults().launches_left == 0) {
        throw std::logic_error("unspecified launch failure");
    }
}

void count(std::size_t Counts::* what, std::size_t amount = 1) {
    const std::scoped_lock lock(device_mutex);
    counts().*what += amount;
}

} // namespace

Counts& counts() {
    static Counts only;
    return only;
}

Faults& faults() {
    static Faults only = [] {
        const char* launches = std::getenv("PLIANT_EMULATOR_LAUNCHES");
        return Faults{.launches_left = launches != nullptr ? std::stoul(launches) : SIZE_MAX};
    }();
    return only;
}

void count_launch() {
    require_alive();
    if (faults().no_kernel_image) {
        throw std::logic_error("no kernel image is available for execution on the device");
    }
    --faults().launches_left;
    ++counts().launches;
}

bool is_device_memory(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer) - device_base < capacity;
}

cudaError_t on_device(cudaError_t error, const std::function<void()>& work) {
    const std::scoped_lock lock(device_mutex);
    memory().open();
    cudaError_t status = cudaSuccess;
    try {
        work();
        refuse_unwritten_reads();
    } catch (const std::logic_error& failure) {
        last_failure = failure.what();
        status = last_error = error;
    }
    memory().close();
    return status;
}

void require_device_memory(const void* start, std::size_t bytes) {
    if (bytes > 0 && !memory().holds(static_cast<const char*>(start), bytes)) {
        throw std::logic_error("the range is not within one allocation of device memory");
    }
}

void refuse_host_pointers(const void* argument, std::size_t bytes) {
    // A word is taken for a pointer if it is the address of a page in use, high up where the heap and stacks are.
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    for (std::size_t at = 0; at + sizeof(char*) <= bytes; at += sizeof(char*)) {
        char* pointer = nullptr;
        std::memcpy(static_cast<void*>(&pointer), static_cast<const char*>(argument) + at, sizeof(char*));
        const auto address = reinterpret_cast<std::uintptr_t>(pointer);
        unsigned char resident = 0;
        if (address >> 44 >= 5 && address >> 48 == 0 && !is_device_memory(pointer) &&
            mincore(pointer - address % page, 1, &resident) == 0 && (resident & 1) != 0) {
            throw std::logic_error("a kernel was given a pointer to host memory");
        }
    }
}

} // namespace emulator

using emulator::count;
using emulator::Counts;
using emulator::on_device;

cudaError_t cudaGetDeviceCount(int* count) {
    emulator::count(&Counts::calls);
    if (emulator::faults().no_device) {
        return cudaErrorNoDevice;
    }
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
    const emulator::Faults& faults = emulator::faults();
    *properties = {"emulator", {{faults.card}}, emulator::capacity, faults.capability / 10, faults.capability % 10};
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
    *version = emulator::faults().driver_version;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    count(&Counts::calls);
    return device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
    *total = emulator::capacity;
    *free = std::min(emulator::capacity, emulator::faults().free_memory);
    return cudaSuccess;
}

cudaError_t cudaGetLastError() {
    return std::exchange(emulator::last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorNoDevice        ? "no CUDA-capable device is detected"
           : error == cudaErrorInvalidDevice ? "invalid device ordinal"
                                             : emulator::last_failure.c_str();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
    *stream = nullptr;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) {
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
    count(&Counts::waits);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
    count(&Counts::allocations);
    return on_device(cudaErrorMemoryAllocation, [&] { *memory = emulator::memory().allocate(bytes); });
}

cudaError_t cudaFree(void* memory) {
    count(&Counts::frees);
    return on_device(cudaErrorInvalidValue, [&] { emulator::memory().release(memory); });
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
    count(&Counts::allocations);
    *memory = ::operator new(bytes);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
    count(&Counts::frees);
    ::operator delete(memory);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t /*stream*/) {
    count(&Counts::fills);
    return on_device(cudaErrorInvalidValue, [&] {
        emulator::require_device_memory(to, bytes);
        std::memset(to, value, bytes);
    });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
    count(&Counts::copies);
    count(&Counts::downloaded, kind == cudaMemcpyDeviceToHost ? bytes : 0);
    return on_device(cudaErrorInvalidValue, [&] {
        emulator::require_alive();
        emulator::require_side(to, bytes, kind != cudaMemcpyDeviceToHost);
        emulator::require_side(from, bytes, kind != cudaMemcpyHostToDevice);
        std::memcpy(to, from, bytes);
    });
}
