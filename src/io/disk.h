// Whole files in, and whole files out.
#pragma once

#include "base/function_ref.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace pl {

/// Throws an InputError that names the file if it cannot be read, or is larger than `max_bytes`.
std::string read_file(const std::filesystem::path& file, std::uintmax_t max_bytes);

/// Added to a file's name while it is being written.
constexpr std::string_view partial_suffix = ".partial";

/// Has write(temporary) make the file under another name, then renames it, so that `file` is never half written.
/// `write` returns whether it succeeded. Throws OutputError.
void replace_file(const std::filesystem::path& file, FunctionRef<bool(const std::filesystem::path&)> write);
void write_file(const std::filesystem::path& file, std::string_view text);

/// A file that gains entries before a fixed ending, and is valid after each.
class GrowingFile {
public:
    GrowingFile(std::filesystem::path file, std::string ending) : file_(std::move(file)), ending_(std::move(ending)) {}

    /// The first call replaces any file that is there. After an OutputError the file is as it was.
    void append(std::string_view entry);

    const std::filesystem::path& path() const { return file_; }

private:
    std::filesystem::path file_;
    std::string ending_;
    std::string text_; ///< All the entries, while they are few.
    std::size_t size_ = 0;
};

} // namespace pl
