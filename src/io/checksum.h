#pragma once

#include <zlib.h>

#include <cstdint>
#include <span>

namespace pl {

/// CRC-32, as in zip files.
class Checksum {
public:
    void add(std::span<const std::byte> bytes) {
        if (!bytes.empty()) { // A null pointer would start it again.
            value_ = crc32_z(value_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
        }
    }

    std::uint32_t value() const { return static_cast<std::uint32_t>(value_); }

private:
    uLong value_ = 0;
};

} // namespace pl
