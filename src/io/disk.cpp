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

/// Up to this size a file with an ending is replaced whole, so that even a reader in mid-read sees it valid. Beyond it
/// the entry is written in place, in one call: rewriting would make a long run's time grow as the square of its frames.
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

/// Some file systems cannot flush a folder, and say so with EINVAL: see fsync(2).
bool flushed(const fs::path& path, int (*flush)(int) = fsync) {
    const int descriptor = open(path.empty() ? "." : path.c_str(), O_RDONLY | O_CLOEXEC);
    const bool safe = descriptor >= 0 && (flush(descriptor) == 0 || errno == EINVAL);
    return descriptor >= 0 && close(descriptor) == 0 && safe;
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

bool is_there(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(path, ignored));
}

bool is_own(const fs::path& file, bool (*starts_as_ours)(std::string_view)) {
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
        return false;
    }
    std::ifstream in(file, std::ios::binary);
    std::string start(4096, '\0');
    start.resize(in.read(start.data(), std::ssize(start)).gcount());
    return in.is_open() && (start.find_first_not_of('\0') == std::string::npos || starts_as_ours(start));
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

void flush_to_disk(const fs::path& path) {
    if (!flushed(path)) {
        fail_to_write(path, last_error());
    }
}

void flush_file_system(const fs::path& folder) {
    if (!flushed(folder, syncfs)) {
        fail_to_write(folder, last_error());
    }
}

void start_flushing(const fs::path& file) {
    if (const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        close(descriptor);
    }
}

void replace_durably(const fs::path& file, FunctionRef<void(std::ostream&)> write, FunctionRef<void()> flush_all) {
    replace_file(file, [&](const fs::path& temporary) {
        std::ofstream out(temporary, std::ios::binary);
        write(out);
        out.close();
        if (!out.fail()) {
            flush_all();
        }
        return !out.fail();
    });
    flush_to_disk(file.parent_path());
}

void refuse_to_resume_without(const fs::path& file) {
    throw InputError("",
                     "the run cannot resume, since this is missing or cut short; put it back or, to start afresh, "
                     "leave out --resume",
                     file.string());
}

std::string read_lines_while(const fs::path& file, FunctionRef<bool(std::string_view)> wanted) {
    std::ifstream in(file, std::ios::binary);
    std::string lines;
    for (std::string line; std::getline(in, line) && !in.eof() && wanted(line);) {
        lines += line + "\n";
    }
    return lines;
}

void GrowingFile::reopen(std::string entries) {
    text_ = std::move(entries);
    size_ = text_.size();
    durable_ = true;
}

void GrowingFile::rewrite(std::string_view tail) const {
    replace_file(file_, [&](const fs::path& temporary) {
        return write_at(temporary, 0, text_ + std::string(tail), std::ios::trunc) && (!durable_ || flushed(temporary));
    });
}

void GrowingFile::append(std::string_view entry) {
    const std::string tail = std::string(entry) + ending_;
    if (size_ == text_.size()) {
        rewrite(tail);
        text_ = !ending_.empty() && size_ + entry.size() <= rewrite_limit ? text_.append(entry) : "";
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
