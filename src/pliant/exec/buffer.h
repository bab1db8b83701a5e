#pragma once

#include "pliant/exec/executor.h"

#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace pl {

/// An array in an executor's memory. The executor must outlive it.
template <class T>
class Buffer {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    explicit Buffer(Executor& executor, std::size_t size = 0) : memory_(nullptr, Release{&executor}) { reset(size); }
    Buffer(Executor& executor, std::span<const T> host) : Buffer(executor) { upload(host); }

    Executor& executor() const { return *memory_.get_deleter().executor; }
    T* data() const { return memory_.get(); }
    std::size_t size() const { return size_; }
    std::size_t capacity() const { return capacity_; }

    /// Gives the buffer a new size and undefined contents. A buffer that grows again gets some room to spare.
    void reset(std::size_t size) {
        if (size > capacity_) {
            const std::size_t wanted = capacity_ == 0 ? size : size + size / 8;
            memory_.reset();
            size_ = capacity_ = 0;
            memory_.reset(static_cast<T*>(executor().allocate(wanted * sizeof(T))));
            capacity_ = wanted;
        }
        size_ = size;
    }

    void zero() { executor().zero(data(), size_ * sizeof(T)); }

    void upload(std::span<const T> host) {
        reset(host.size());
        executor().upload(data(), host.data(), host.size_bytes());
    }

    std::vector<T> download() const {
        std::vector<T> host(size_);
        executor().download(host.data(), data(), size_ * sizeof(T));
        return host;
    }

private:
    struct Release {
        Executor* executor;
        void operator()(T* memory) const { executor->release(memory); }
    };

    std::unique_ptr<T, Release> memory_;
    std::size_t size_ = 0, capacity_ = 0;
};

} // namespace pl
