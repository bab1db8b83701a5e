// Finds reads of device memory that was never written, even those whose value is dropped, as compute-sanitizer's
// initcheck does. GCC's -fsanitize=kernel-address makes the kernels call the functions below before each read. In
// builds without it, only the NaN in fresh memory can show such a read.
#include <emulator.h>

#include <dlfcn.h>

#include <cstring>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace emulator {
namespace {

constexpr std::uint32_t unwritten = 0xfffda5c3; ///< NaN as a float, and two of them as a double.

const char* first_reader = nullptr; ///< The address of its code.

void check_read(const char* start, std::size_t bytes, const void* reader) {
    if (!is_device_memory(start) || bytes < sizeof(unwritten)) {
        return;
    }
    for (std::size_t at = 0; at + sizeof(unwritten) <= bytes; at += sizeof(unwritten)) {
        if (std::memcmp(start + at, &unwritten, sizeof(unwritten)) != 0) {
            return;
        }
    }
    if (first_reader == nullptr) {
        first_reader = static_cast<const char*>(reader) - 1;
    }
}

} // namespace

void mark_unwritten(void* start, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; ++at) {
        static_cast<unsigned char*>(start)[at] = static_cast<unsigned char>(unwritten >> 8 * (at % sizeof(unwritten)));
    }
}

void refuse_unwritten_reads() {
    if (const char* reader = std::exchange(first_reader, nullptr)) {
        Dl_info binary{};
        dladdr(reader, &binary);
        std::ostringstream message;
        message << "a kernel read memory that was never written; see addr2line -Cfie " << binary.dli_fname << " "
                << std::hex << reader - static_cast<const char*>(binary.dli_fbase);
        throw std::logic_error(message.str());
    }
}

} // namespace emulator

#ifndef __SANITIZE_ADDRESS__ // AddressSanitizer has its own.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage): GCC's names.
extern "C" {
void __asan_load1_noabort(const char* /*start*/) {} // Too few bits to tell from data.
void __asan_load2_noabort(const char* /*start*/) {}
void __asan_load4_noabort(const char* start) {
    emulator::check_read(start, 4, __builtin_return_address(0));
}
void __asan_load8_noabort(const char* start) {
    emulator::check_read(start, 8, __builtin_return_address(0));
}
void __asan_load16_noabort(const char* start) {
    emulator::check_read(start, 16, __builtin_return_address(0));
}
void __asan_loadN_noabort(const char* start, std::size_t bytes) {
    emulator::check_read(start, bytes, __builtin_return_address(0));
}
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const char* /*file*/) {}
void __asan_after_dynamic_init() {}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)
#endif
