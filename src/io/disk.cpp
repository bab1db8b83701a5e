#include "io/disk.h"

#include "base/text.h"
#include "pliant/error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

namespace pl {
namespace {

namespace fs = std::filesystem;

/// Up to this size a growing file is replaced whole, so that even a reader in mid-read sees it valid. Beyond it the
/// entry is written in place, in one call: rewriting would make a long run's time grow as the square of its frames.
constexpr std::size_t rewrite_limit = std::size_t{256} << 10;

std::error_code last_error() {
    return {errno != 0 ? errno : EIO, std::generic_category()};
}

[[noreturn]] void fail_to_write(const fs::path& file, const std::error_code& cause) {
    throw OutputError(fmt::format("cannot write {}: {}", file.string(), cause.message()));
}

bool write_at(const fs::path& file, std::size_t position, std::string_view text, std::ios::openmode mode) {
    std::ofstream out;
    out.rdbuf()->pubsetbuf(nullptr, 0);
    out.open(file, std::ios::binary | mode);
    out.seekp(static_cast<std::streamoff>(position));
    out.write(text.data(), static_cast<std::streamsize>(text.size()));
    out.close();
    return !out.fail();
}

} // namespace

std::string read_file(const fs::path& file, std::uintmax_t max_bytes) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(file, error);
    if (error) {
        throw InputError("", fmt::format("cannot read the file: {}; check its name and folder", error.message()),
                         file.string());
    }
    if (size > max_bytes) {
        throw InputError("",
                         fmt::format("the file has {}, and the limit is {}", format_bytes(static_cast<double>(size)),
                                     format_bytes(static_cast<double>(max_bytes))),
                         file.string());
    }
    std::string bytes(size, '\0');
    if (!std::ifstream(file, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) {
        throw InputError("", "cannot read the file: " + last_error().message(), file.string());
    }
    return bytes;
}

void replace_file(const fs::path& file, FunctionRef<bool(const fs::path&)> write) {
    const fs::path temporary = fs::path(file).concat(partial_suffix);
    std::error_code error, ignored;
    fs::remove(temporary, ignored); // A killed run may have left one.
    errno = 0;
    if (write(temporary)) {
        fs::rename(temporary, file, error);
    } else {
        error = last_error();
    }
    if (error) {
        fs::remove(temporary, ignored);
        fail_to_write(file, error);
    }
}

void write_file(const fs::path& file, std::string_view text) {
    replace_file(file, [&](const fs::path& temporary) { return write_at(temporary, 0, text, std::ios::trunc); });
}

bool flush_to_disk(const fs::path& file) {
    const int descriptor = open(file.c_str(), O_WRONLY | O_CLOEXEC);
    const bool safe = descriptor >= 0 && fsync(descriptor) == 0;
    return descriptor >= 0 && close(descriptor) == 0 && safe;
}

void refuse_to_resume_without(const fs::path& file) {
    throw InputError("",
                     "the run cannot resume, since this is missing or cut short; put it back or, to start afresh, "
                     "leave out --resume",
                     file.string());
}

std::size_t GrowingFile::reopen(FunctionRef<bool(std::string_view)> wanted) {
    std::ifstream in(file_, std::ios::binary);
    std::size_t lines = 0;
    for (std::string line; std::getline(in, line) && !in.eof() && wanted(line); ++lines) {
        text_ += line + "\n";
    }
    size_ = text_.size();
    return lines;
}

void GrowingFile::append(std::string_view entry) {
    const std::string tail = std::string(entry) + ending_;
    if (size_ == text_.size()) {
        write_file(file_, text_ + tail);
        text_ = size_ + entry.size() <= rewrite_limit ? text_.append(entry) : "";
    } else if (!write_at(file_, size_, tail, std::ios::in)) {
        const std::error_code cause = last_error();
        std::error_code ignored;
        fs::resize_file(file_, size_ + ending_.size(), ignored);
        write_at(file_, size_, ending_, std::ios::in);
        fail_to_write(file_, cause);
    }
    size_ += entry.size();
}

} // namespace pl
