#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pl {

/// Red, green and blue for each pixel, by rows from the top.
struct Image {
    int width = 0, height = 0;
    std::vector<std::uint8_t> bytes{};
};

/// A PNG file, which is animated if it has more than one image (W3C's PNG, third edition). libpng cannot write those.
class Png {
public:
    static constexpr int images_a_second = 15;

    explicit Png(std::size_t images) : images_(static_cast<std::uint32_t>(images)) {}

    /// All must be of one size.
    void add(const Image& image);
    /// Once it has all its images.
    std::string finish();

private:
    void add_chunk(const char* type, const std::string& data);

    std::uint32_t images_, sequence_ = 0;
    std::string bytes_;
};

} // namespace pl
