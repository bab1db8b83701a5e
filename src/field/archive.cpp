#include "field/archive.h"

#include "pliant/error.h"

#include <fmt/core.h>

namespace pl {

void Columns::operator()(const char* name, bool& value) {
    auto byte = static_cast<std::uint8_t>(value);
    (*this)(name, byte);
    value = byte != 0;
}

void Archive::exchange(const std::string& name, const Type& type, std::span<const std::byte> bytes, Size size,
                       FunctionRef<std::span<std::byte>(std::size_t)> room) const {
    store_->exchange(prefix_ + name, type, bytes, [&](std::size_t count) {
        if (size == fixed && count != bytes.size() / type.size()) {
            throw InputError(prefix_ + name,
                             fmt::format("it has {} items, and this scene has {}", count, bytes.size() / type.size()));
        }
        return room(count);
    });
}

void Archive::exchange_rows(const std::string& name, std::size_t count, Size size,
                            FunctionRef<void(std::size_t, Columns&)> visit,
                            FunctionRef<void(std::size_t)> resize) const {
    Columns columns;
    visit(count, columns);
    const Type type = Type::record(columns.members_, Packing::packed);
    std::vector<std::byte> bytes;
    const auto visit_all = [&](std::size_t rows, bool into_rows) {
        bytes.resize(rows * type.size());
        columns.cursor_ = bytes.data();
        columns.reading_ = into_rows;
        for (std::size_t row = 0; row < rows; ++row) {
            visit(row, columns);
        }
    };
    visit_all(count, false);
    exchange(name, type, bytes, size, [&](std::size_t rows) {
        resize(rows);
        visit_all(rows, false); // What the store does not fill then stays as it is.
        return std::span(bytes);
    });
    if (reading()) {
        visit_all(bytes.size() / type.size(), true);
    }
}

void Archive::record(const std::string& name, FunctionRef<void(Columns&)> describe) const {
    exchange_rows(name, 1, fixed, [&](std::size_t, Columns& columns) { describe(columns); }, [](std::size_t) {});
}

/// In UTF-8, each ended by a zero.
void Archive::texts(const std::string& name, std::vector<std::string>& texts) const {
    std::vector<std::uint8_t> bytes;
    for (const std::string& text : texts) {
        bytes.insert(bytes.end(), text.c_str(), text.c_str() + text.size() + 1);
    }
    list(name, bytes, any);
    texts.clear();
    for (std::string text; const std::uint8_t byte : bytes) {
        if (byte == 0) {
            texts.push_back(std::exchange(text, {}));
        } else {
            text += static_cast<char>(byte);
        }
    }
}

void Archive::items(const std::string& name, Subfield& subfield) const {
    Index count = subfield.size();
    record(name, [&](Columns& column) { column("count", count); });
    subfield.resize(count);
    std::vector<std::byte> bytes;
    for (std::size_t entry = 0; const auto& [member, type] : subfield.type().members()) {
        bytes.resize(count * type.size());
        if (!reading()) {
            subfield.download_entry(entry, bytes);
        }
        bool filled = false;
        within(name).exchange(member, type, bytes, fixed, [&](std::size_t) {
            filled = true;
            return std::span(bytes);
        });
        if (filled) {
            subfield.upload_entry(entry, bytes);
        }
        ++entry;
    }
}

} // namespace pl
