// The small interface behind which each back end keeps its memory and does its own sorts and scans.
#pragma once

#include "pliant/base/integers.h"
#include "pliant/device.h"

#include <cstddef>
#include <cstdint>
#include <memory>

namespace pl {

class Scratch;

/// Work is done in the order it is asked for, perhaps later; `upload` and `download` wait for it. Pointers are to the
/// executor's own memory unless they are named `host`. One thread at a time may use an executor.
class Executor {
public:
    /// Every allocation is aligned to this many bytes.
    static constexpr std::size_t alignment = 256;

    explicit Executor(Device device) : device_(std::move(device)) {}
    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;
    virtual ~Executor() = default;

    /// The device, with its defaults filled in.
    const Device& device() const { return device_; }
    bool on_gpu() const { return device_.backend == Backend::cuda; }

    virtual std::size_t memory_limit() = 0;
    virtual void* allocate(std::size_t bytes) = 0;
    virtual void release(void* memory) noexcept = 0;
    virtual void zero(void* to, std::size_t bytes) = 0;
    virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
    virtual void upload(void* to, const void* host, std::size_t bytes) = 0;
    virtual void download(void* host, const void* from, std::size_t bytes) = 0;

    /// Sorts `keys`, which are below 2^bits, and carries `values` along. Equal keys keep their order.
    virtual void sort_pairs(std::uint64_t* keys, Index* values, Index count, int bits, Scratch& scratch) = 0;

    /// Replaces each value by the sum of those before it.
    virtual void exclusive_sum(Index* values, Index count, Scratch& scratch) = 0;

    /// Lists, in ascending order, each i whose keep[i] is not zero. Returns how many there are.
    virtual Index select(const std::uint8_t* keep, Index count, Index* kept, Scratch& scratch) = 0;

    template <class T>
    T read(const T* from) {
        T value;
        download(&value, from, sizeof(T));
        return value;
    }

private:
    Device device_;
};

std::unique_ptr<Executor> make_executor(const Device& device);

} // namespace pl
