#pragma once

#include "pliant/error.h"
#include "pliant/field/type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

namespace pl {

/// Reads binary numbers from a file, and its errors name the byte it is at.
class ByteReader {
public:
    /// Starts at `from`, which is a tail of `file`.
    ByteReader(std::string_view file, std::string_view from, std::endian order)
        : file_size_(file.size()), rest_(from), order_(order) {}

    std::string_view take(std::size_t size) {
        if (size > rest_.size()) {
            fail("the file ends before all that its header promises; it seems to be cut short, so export it again");
        }
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    template <class Number>
    Number read() {
        std::array<char, sizeof(Number)> bytes{};
        std::ranges::copy(take(sizeof(Number)), bytes.begin());
        if (order_ != std::endian::native) {
            std::ranges::reverse(bytes);
        }
        return std::bit_cast<Number>(bytes);
    }

    double number(Scalar type);

    std::string_view rest() const { return rest_; }

    [[noreturn]] void fail(const std::string& problem) const {
        throw InputError("byte " + std::to_string(file_size_ - rest_.size()), problem);
    }

private:
    std::size_t file_size_;
    std::string_view rest_;
    std::endian order_;
};

} // namespace pl
