#include "io/mesh/vtu_binary.h"

#include "base/text.h"
#include "io/mesh/byte_reader.h"

#include <vtkBase64Utilities.h>
#include <vtkCallbackCommand.h>
#include <vtkLZ4DataCompressor.h>
#include <vtkLZMADataCompressor.h>
#include <vtkNew.h>
#include <vtkSmartPointer.h>
#include <vtkZLibDataCompressor.h>

#include <utility>

namespace pl {
namespace {

[[noreturn]] void fail_as_damaged() {
    throw InputError("", "the array's binary data are cut short or damaged; export the file again");
}

/// Gives bytes as they are asked for, since nothing else marks the end of an appended array.
class ByteStream {
public:
    ByteStream(std::string_view data, bool base64, const VtuEncoding& encoding)
        : rest_(data), base64_(base64), encoding_(encoding) {}

    std::string take(std::size_t size) {
        if (!base64_) {
            ready_ = rest_.substr(0, size);
            rest_.remove_prefix(ready_.size());
        }
        while (base64_ && ready_.size() < size) {
            decode_up_to(size - ready_.size());
        }
        if (ready_.size() < size) {
            fail_as_damaged();
        }
        std::string taken = std::exchange(ready_, ready_.substr(size));
        taken.resize(size);
        return taken;
    }

    std::size_t take_size() {
        const std::string bytes = take(size_of(encoding_.header_type));
        const double size = ByteReader(bytes, bytes, encoding_.order).number(encoding_.header_type);
        return static_cast<std::size_t>(std::min(size, 0x1p53));
    }

private:
    /// It stops at padding, because writers may pad the header and the data apart.
    void decode_up_to(std::size_t size) {
        std::array<unsigned char, 1024> in{}, out{};
        const std::size_t most = std::min((size + 2) / 3 * 4, in.size());
        std::size_t letters = 0;
        for (bool padded = false; letters < most && !padded && !rest_.empty(); rest_.remove_prefix(1)) {
            if (const unsigned char letter = rest_.front(); letter > ' ') {
                in[letters++] = letter;
                padded = letter == '=' && letters % 4 == 0;
            }
        }
        const std::size_t count = vtkBase64Utilities::DecodeSafely(in.data(), letters, out.data(), out.size());
        if (count == 0 || count + 2 < letters / 4 * 3) {
            fail_as_damaged();
        }
        ready_.append(reinterpret_cast<const char*>(out.data()), count);
    }

    std::string_view rest_;
    std::string ready_;
    bool base64_;
    VtuEncoding encoding_;
};

vtkSmartPointer<vtkDataCompressor> compressor_named(std::string_view name) {
    if (name == "vtkZLibDataCompressor") {
        return vtkSmartPointer<vtkZLibDataCompressor>::New();
    }
    if (name == "vtkLZ4DataCompressor") {
        return vtkSmartPointer<vtkLZ4DataCompressor>::New();
    }
    if (name == "vtkLZMADataCompressor") {
        return vtkSmartPointer<vtkLZMADataCompressor>::New();
    }
    throw InputError("", "unknown compressor " + quote(name) + "; save the file with zlib, LZ4, LZMA or none");
}

} // namespace

std::string unpack_vtu_array(std::string_view data, bool base64, const VtuEncoding& encoding,
                             ExpansionLimit& expansion) {
    ByteStream in(data, base64, encoding);
    if (encoding.compressor.empty()) {
        return in.take(in.take_size());
    }
    const std::size_t blocks = in.take_size(), full_size = in.take_size(), last_size = in.take_size();
    std::vector<std::size_t> packed_sizes;
    while (packed_sizes.size() < blocks) {
        packed_sizes.push_back(in.take_size());
    }
    const vtkSmartPointer<vtkDataCompressor> compressor = compressor_named(encoding.compressor);
    compressor->AddObserver(vtkCommand::ErrorEvent, vtkNew<vtkCallbackCommand>()); // VTK prints what no one observes.
    std::string bytes;
    for (std::size_t block = 0; block < blocks; ++block) {
        const std::string packed = in.take(packed_sizes[block]);
        const std::size_t size = block + 1 == blocks && last_size != 0 ? last_size : full_size, start = bytes.size();
        expansion.count(size / sizeof(double) + 1);
        bytes.resize(start + size);
        if (compressor->Uncompress(reinterpret_cast<const unsigned char*>(packed.data()), packed.size(),
                                   reinterpret_cast<unsigned char*>(bytes.data() + start), size) != size) {
            fail_as_damaged();
        }
    }
    return bytes;
}

} // namespace pl
