#pragma once

#include "pliant/error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pl {

/// Reads a text file by lines and words, and its errors name the line it is at. It skips a byte-order mark,
/// and takes LF, CRLF or CR as the end of a line.
class TextReader {
public:
    /// `comment`, unless it is 0, starts a comment that runs to the end of the line.
    explicit TextReader(std::string_view text, char comment = 0);

    /// Moves to the next line that has a word. Returns false at the end of the text.
    bool next_line();

    /// The next word of this line, or an empty one if there are no more.
    std::string_view word();
    /// The next word, on this line or a later one; empty at the end of the text.
    std::string_view word_anywhere();
    /// All that is left of this line, without blanks at its ends.
    std::string_view words();
    /// Fails if this line has more words.
    void end_line();

    /// `word` as a number; `what` names it for the error if it is not one. Real numbers may be infinite or NaN.
    double real(std::string_view word, const char* what) const;
    double finite(std::string_view word, const char* what) const;
    std::int64_t integer(std::string_view word, const char* what) const;

    /// All that follows this line.
    std::string_view rest() const { return rest_; }
    std::size_t line_number() const { return line_number_; }
    /// Goes on at `tail`, after binary data. Lines cannot be counted in that, so errors name a byte from then on.
    void resume_at(std::string_view tail);

    [[noreturn]] void fail(const std::string& problem) const;

private:
    [[noreturn]] void fail_to_parse(std::string_view word, const char* what) const;

    std::string_view rest_, line_;
    std::size_t size_, line_number_ = 0;
    bool counts_lines_ = true;
    char comment_;
};

std::string_view trimmed(std::string_view text);

/// The trimmed fields of a line, less the empty ones at its end. A separator within quotation marks is text.
std::vector<std::string_view> fields_of(std::string_view line, char separator);

/// Whether `word` is `keyword`, which is in lower case, in any case.
bool is_keyword(std::string_view word, std::string_view keyword);

[[noreturn]] void fail_at_line(std::size_t line, const std::string& problem);

/// Runs `work`, and gives the position of `reader` to any InputError that has no place.
template <class Reader, class Work>
void with_position(const Reader& reader, const Work& work) {
    try {
        work();
    } catch (const InputError& error) {
        if (error.place().empty() && error.file().empty()) {
            reader.fail(error.problem());
        }
        throw;
    }
}

} // namespace pl
