#pragma once

#include <cstddef>
#include <span>

namespace pl {

constexpr std::size_t base64_size(std::size_t bytes) {
    return (bytes + 2) / 3 * 4;
}

/// Writes base64_size(bytes.size()) letters. VTK's encoder takes several times as long as writing them to a file does.
void encode_base64(std::span<const std::byte> bytes, char* letters);

} // namespace pl
