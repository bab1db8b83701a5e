// Whole files in, and whole files out.
#pragma once

#include "pliant/base/function_ref.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace pl {

/// Throws an InputError that names the file if it cannot be read, or is larger than `max_bytes`.
std::string read_file(const std::filesystem::path& file, std::uintmax_t max_bytes);

/// Whether anything has this name, even a link that leads nowhere.
bool is_there(const std::filesystem::path& path);

/// Whether starts_as_ours(its first bytes) holds of a regular file. One that is empty or all zeros, as a loss of power
/// may leave ours, counts too.
bool is_own(const std::filesystem::path& file, bool (*starts_as_ours)(std::string_view));

/// Added to a file's name while it is being written.
constexpr std::string_view partial_suffix = ".partial";

/// Has write(temporary) make the file under another name, then renames it, so that `file` is never half written.
/// `write` returns whether it succeeded. Throws OutputError.
void replace_file(const std::filesystem::path& file, FunctionRef<bool(const std::filesystem::path&)> write);
void write_file(const std::filesystem::path& file, std::string_view text);

/// Waits until a file's bytes, or the names in a folder, would outlast a loss of power. Throws OutputError.
void flush_to_disk(const std::filesystem::path& path);
/// The same for all that has been written to the file system of `folder`. That waits for the disk once, where flushing
/// each file waits once for each: 8 ms against 700 for 200 small frames.
void flush_file_system(const std::filesystem::path& folder);
/// Has the system begin to write a file to the disk, and does not wait.
void start_flushing(const std::filesystem::path& file);

/// As replace_file, but a loss of power leaves the old file or the new one, and after it returns the new one.
/// `flush_all` is called before the renaming, and must flush the file system that the file is on.
void replace_durably(const std::filesystem::path& file, FunctionRef<void(std::ostream&)> write,
                     FunctionRef<void()> flush_all);

/// Throws the InputError for a result that a run cannot resume without.
[[noreturn]] void refuse_to_resume_without(const std::filesystem::path& file);

/// The whole lines at the start of a file for which wanted(line) holds, each with its line feed.
std::string read_lines_while(const std::filesystem::path& file, FunctionRef<bool(std::string_view)> wanted);

/// A file that gains entries before a fixed ending, and is valid after each.
class GrowingFile {
public:
    GrowingFile(std::filesystem::path file, std::string ending) : file_(std::move(file)), ending_(std::move(ending)) {}

    /// The first call replaces any file that is there. After an OutputError the file is as it was.
    void append(std::string_view entry);

    /// Before any `append`, goes on from these entries of the file that is there, which the next `append` replaces.
    void reopen(std::string entries);

    /// From now on a loss of power cannot take entries that have been flushed.
    void make_durable() { durable_ = true; }

    const std::filesystem::path& path() const { return file_; }

private:
    void rewrite(std::string_view tail) const;

    std::filesystem::path file_;
    std::string ending_;
    std::string text_; ///< All the entries, while they are few or not yet written.
    std::size_t size_ = 0;
    bool durable_ = false; ///< Whether a checkpoint may depend on it.
};

} // namespace pl
