// The binary data of an array in a VTK XML file: a header of sizes, then the bytes, whole or in compressed blocks.
#pragma once

#include "io/mesh/expansion_limit.h"
#include "pliant/field/type.h"

#include <bit>
#include <string_view>

namespace pl {

/// What a file's root element says of all its arrays.
struct VtuEncoding {
    std::endian order = std::endian::little;
    Scalar header_type = Scalar::u32;
    std::string_view compressor{};
};

/// The bytes of the array that `data` starts with. Throws an InputError that has no place.
std::string unpack_vtu_array(std::string_view data, bool base64, const VtuEncoding& encoding,
                             ExpansionLimit& expansion);

} // namespace pl
