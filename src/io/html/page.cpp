#include "io/html/page.h"

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <fmt/core.h>
#include <vtkBase64Utilities.h>

namespace pl::html {
namespace {

constexpr const char* style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2430; background: #fff; max-width: 1180px; margin: 0 auto; padding: 1em; }
h2 { border-top: 1px solid #d5d9e0; padding-top: .8em; margin-top: 1.5em; }
h2, td, li { overflow-wrap: anywhere; }
p, li { max-width: 52em; }
table { border-collapse: collapse; margin: .8em 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .25em 1.6em .25em 0; border-bottom: 1px solid #e6e9ee; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(330px, 1fr)); gap: 1em; }
.alert { background: #fdf0ee; border-left: 4px solid #c8372d; padding: .1em 1em; }
figure { margin: 0; }
figcaption { font-size: 13px; color: #566072; padding-left: 1em; }
text { font-size: 11px; fill: #3a4354; text-anchor: middle; }
.end { text-anchor: end; }
.grid { stroke: #e9ecf1; }
.frame { stroke: #3a4354; fill: none; }
.line { stroke: #173f7a; stroke-width: 2; fill: none; }
.faint { stroke: #8891a1; stroke-width: 1.5; stroke-dasharray: 5 4; }
.bar { fill: #7aa7e0; stroke: #fff; }
.total { fill: #eab04f; stroke: #fff; }
.track { fill: #f3f5f8; }
.bars { width: 302px; max-width: 40vw; display: block; }
.band { fill: #4a86d4; opacity: .25; }
.dot { stroke: #2c66b3; stroke-width: 3.5; stroke-linecap: round; opacity: .6; }
.solid { stroke: #173f7a; stroke-width: 6; opacity: 1; }
.failure { stroke: #c8372d; }
.second { stroke: #d98a12; }
.third { stroke: #2f9e6b; }
img { width: 100%; max-width: 560px; }
.pair { display: flex; flex-wrap: wrap; gap: 1em; }
)";

} // namespace

std::string escaped(const std::string& text) {
    return boost::property_tree::xml_parser::encode_char_entities(text);
}

std::string picture(const std::string& png, const std::string& caption) {
    std::string text((png.size() + 2) / 3 * 4, '=');
    vtkBase64Utilities::Encode(reinterpret_cast<const unsigned char*>(png.data()), png.size(),
                               reinterpret_cast<unsigned char*>(text.data()));
    return fmt::format(
        R"(<figure><img alt="{0}" src="data:image/png;base64,{1}"><figcaption>{0}</figcaption></figure>)",
        escaped(caption), text);
}

std::string page(const std::string& title, const std::string& body) {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
{2}</html>
)",
                       escaped(title), style, body);
}

bool starts_as_page(std::string_view start) {
    return start.starts_with("<!DOCTYPE html>\n<html lang=\"en\"><meta") &&
           start.find(">\n<title>pliant ") != std::string_view::npos;
}

} // namespace pl::html
