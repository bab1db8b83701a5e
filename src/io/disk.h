// Whole files in, and whole files out.
#pragma once

#include "pliant/base/function_ref.h"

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

/// Waits until a file's bytes would outlast a loss of power. Returns whether they are safe.
bool flush_to_disk(const std::filesystem::path& file);

/// Throws the InputError for a result that a run cannot resume without.
[[noreturn]] void refuse_to_resume_without(const std::filesystem::path& file);

/// A file that gains entries before a fixed ending, and is valid after each.
class GrowingFile {
public:
    GrowingFile(std::filesystem::path file, std::string ending) : file_(std::move(file)), ending_(std::move(ending)) {}

    /// The first call replaces any file that is there. After an OutputError the file is as it was.
    void append(std::string_view entry);

    /// Before any `append`, takes up the file that is there. Its whole lines are kept while wanted(line) holds.
    /// Returns how many were. The file is cut by the next `append`.
    std::size_t reopen(FunctionRef<bool(std::string_view)> wanted);

    const std::filesystem::path& path() const { return file_; }

private:
    std::filesystem::path file_;
    std::string ending_;
    std::string text_; ///< All the entries, while they are few or not yet written.
    std::size_t size_ = 0;
};

} // namespace pl
