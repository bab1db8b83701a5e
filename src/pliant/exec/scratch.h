#pragma once

#include "pliant/exec/buffer.h"

#include <list>

namespace pl {

/// Working memory that the caller owns and lends to sorts, scans and sums, so that repeated work does not allocate.
class Scratch {
    struct Slot {
        Buffer<std::byte> memory;
        bool lent = false;
    };
    struct GiveBack {
        void operator()(Slot* slot) const { slot->lent = false; }
    };

public:
    /// An array with undefined contents, which returns to its Scratch when the loan ends.
    template <class T>
    class Loan {
    public:
        explicit Loan(Slot& slot) : slot_(&slot) {}
        T* data() const { return reinterpret_cast<T*>(slot_->memory.data()); }

    private:
        std::unique_ptr<Slot, GiveBack> slot_;
    };

    explicit Scratch(Executor& executor) : executor_(&executor) {}

    Executor& executor() const { return *executor_; }

    template <class T>
    Loan<T> borrow(std::size_t count) {
        return Loan<T>(lend(count * sizeof(T)));
    }

    /// Gives back to the executor all that is not lent.
    void release();

    /// All the memory held, lent or not.
    std::size_t bytes() const;

private:
    Slot& lend(std::size_t bytes);

    Executor* executor_;
    std::list<Slot> slots_;
};

} // namespace pl
