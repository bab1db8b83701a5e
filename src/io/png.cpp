#include "io/png.h"

#include <zlib.h>

#include <new>

namespace pl {
namespace {

std::string big_endian(std::uint32_t number, int bytes = 4) {
    std::string text;
    while (bytes-- > 0) {
        text += static_cast<char>(number >> (8 * bytes));
    }
    return text;
}

/// Each row starts with its filter, 1: a byte is stored less that of the pixel to its left.
std::string deflated(const Image& image) {
    const std::size_t row = 3 * static_cast<std::size_t>(image.width);
    std::vector<Bytef> rows;
    rows.reserve(image.bytes.size() + image.height);
    for (std::size_t start = 0; start < image.bytes.size(); start += row) {
        rows.push_back(1);
        for (std::size_t i = start; i < start + row; ++i) {
            rows.push_back(image.bytes[i] - (i < start + 3 ? 0 : image.bytes[i - 3]));
        }
    }
    uLongf size = compressBound(rows.size());
    std::string packed(size, '\0');
    if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size, rows.data(), rows.size(), 4) != Z_OK) {
        throw std::bad_alloc();
    }
    packed.resize(size);
    return packed;
}

} // namespace

void Png::add(const Image& image) {
    const std::string size = big_endian(image.width) + big_endian(image.height);
    const bool first = bytes_.empty();
    if (first) {
        bytes_ = "\x89PNG\r\n\x1a\n";
        add_chunk("IHDR", size + std::string{8, 2, 0, 0, 0}); // Eight bits, in colour.
    }
    if (first && images_ > 1) {
        add_chunk("acTL", big_endian(images_) + big_endian(0)); // It repeats for ever.
    }
    if (images_ > 1) {
        const std::string corner(8, '\0'), delay = big_endian(1, 2) + big_endian(images_a_second, 2), replace(2, '\0');
        add_chunk("fcTL", big_endian(sequence_++) + size + corner + delay + replace);
    }
    add_chunk(first ? "IDAT" : "fdAT", (first ? "" : big_endian(sequence_++)) + deflated(image));
}

std::string Png::finish() {
    add_chunk("IEND", "");
    return std::move(bytes_);
}

void Png::add_chunk(const char* type, const std::string& data) {
    const std::string checked = type + data;
    bytes_ += big_endian(data.size()) + checked +
              big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(checked.data()), checked.size()));
}

} // namespace pl
