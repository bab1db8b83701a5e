// libFuzzer's target for every mesh reader: see docs/meshes.md. An input is one or more files, each a line with its
// name and then its bytes, with a separator between files. Anything but a sound mesh or an InputError is a fault.
#include "io/volume_samples.h"
#include "pliant/error.h"

#include <filesystem>
#include <fstream>

namespace {

constexpr std::string_view separator = "\n==> ";

SampleFiles split(std::string_view input) {
    SampleFiles files;
    while (!input.empty()) {
        const std::string_view file = input.substr(0, input.find(separator)), name = file.substr(0, file.find('\n'));
        files.push_back({std::string(name), std::string(file.substr(std::min(name.size() + 1, file.size())))});
        input.remove_prefix(std::min(file.size() + separator.size(), input.size()));
    }
    return files;
}

std::vector<SampleFiles> seeds() {
    std::vector<SampleFiles> all{
        {{"a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 1 1 0\nf 1/1 2 5 3\nf 1 2 -2\nf 1 3 \\\n4\n"}},
        {{"a.stl",
          "solid\nfacet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n"}},
        {{"a.stl",
          std::string(80, ' ') + bytes_of(1) + std::string(26, '\0') + "?@" + std::string(14, '\0') + "?@abcdef"}},
        {{"a.msh", "$NOD\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n$ENDNOD\n$ELM\n2\n1 4 1 1 4 1 2 3 4\n2 3 2 2 4 1 2 3 "
                   "4\n$ENDELM\n"}},
        {{"a.inp", "*include, input=b.inp\n"}, {"b.inp", abaqus_assembly()}}};
    for (const std::string format : {"ascii", "binary_big_endian"}) {
        all.push_back({{"a.ply", "ply\nformat " + format +
                                     " 1.0\nelement vertex 3\nproperty char x\nproperty char y\nproperty char z\n"
                                     "element face 1\nproperty list uchar uchar vertex_indices\nend_header\n" +
                                     (format == "ascii" ? "0 0 0 1 0 0 0 1 0 3 0 1 2"
                                                        : std::string("\0\0\0\1\0\0\0\1\0\3\0\1\2", 13))}});
    }
    for (const int order : {1, 2}) {
        for (const std::vector<SampleFiles>& more : {text_samples(order), binary_samples(order)}) {
            all.insert(all.end(), more.begin(), more.end());
        }
    }
    return all;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer calls them by these names.

/// Puts the seeds in the corpus, if the last argument is a folder.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    const std::filesystem::path corpus = (*arguments)[*count - 1];
    if (!is_directory(corpus)) {
        return 0;
    }
    for (int number = 0; const SampleFiles& seed : seeds()) {
        std::ofstream out(corpus / ("seed" + std::to_string(number++)), std::ios::binary);
        for (const SampleFile& file : seed) {
            out << (&file == seed.data() ? "" : separator) << file.name << '\n' << file.bytes;
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    try {
        if (size > 0 && !is_sound(read_from_memory(split({data, size})))) {
            std::abort();
        }
    } catch (const pl::InputError&) {
        return 0;
    }
    return 0;
}

// NOLINTEND(readability-identifier-naming)
