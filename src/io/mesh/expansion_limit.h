#pragma once

#include "pliant/error.h"

#include <cstdint>

namespace pl {

/// Keeps time and memory linear in a file's size where a few bytes can stand for many items: ranges, sets of sets,
/// instances and compressed blocks.
class ExpansionLimit {
public:
    void raise_for(std::size_t file_bytes) { left_ += items_per_byte * file_bytes; }

    void count(std::uint64_t items) {
        if (items > left_) {
            throw InputError("", "the file expands to more than 16 million items plus 32 for each of its bytes; check "
                                 "its ranges and counts, or export it flat and uncompressed");
        }
        left_ -= items;
    }

private:
    static constexpr std::uint64_t items_per_byte = 32;
    std::uint64_t left_ = 16'000'000;
};

} // namespace pl
