// A report is one file of HTML, which needs no network.
#pragma once

#include <string>

namespace pl::html {

/// Text that is safe in HTML, and in its attributes.
std::string escaped(const std::string& text);

/// A figure that holds the bytes of a PNG file.
std::string picture(const std::string& png, const std::string& caption);

/// The whole file, with a heading and the style sheet.
std::string page(const std::string& title, const std::string& body);

/// Whether `page` made the file that has these first bytes, with a title that starts with "pliant".
bool starts_as_page(std::string_view start);

} // namespace pl::html
