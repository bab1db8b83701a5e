// The state of a simulation as named, typed entries. One function describes a thing both for writing and for reading.
#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/field/subfield.h"

#include <cstring>

namespace pl {

/// Where entries go, or come from. Each is a plain array of items of one type.
class Store {
public:
    virtual ~Store() = default;

    virtual bool reading() const = 0;
    /// Writes `bytes` or, when reading, fills what room(count of items) gives. It leaves alone an entry or a
    /// member that is newer than the store. Throws InputError if it cannot.
    virtual void exchange(const std::string& name, const Type& type, std::span<const std::byte> bytes,
                          FunctionRef<std::span<std::byte>(std::size_t)> room) = 0;
};

/// Called with the name and the variable of each member of a record, always in the same order.
class Columns {
public:
    template <class T>
    void operator()(const char* name, T& value) {
        if (cursor_ == nullptr) {
            members_.push_back(entry<T>(name));
            return;
        }
        std::memcpy(reading_ ? static_cast<void*>(&value) : cursor_, reading_ ? static_cast<void*>(cursor_) : &value,
                    sizeof(T));
        cursor_ += sizeof(T);
    }

    template <class T, std::size_t N>
    void operator()(const char* name, T (&values)[N]) {
        std::array<T, N> copy = std::to_array(values);
        (*this)(name, copy);
        std::memcpy(values, copy.data(), sizeof(values));
    }

    void operator()(const char* name, bool& value);

private:
    friend class Archive;

    std::vector<Member> members_;
    std::byte* cursor_ = nullptr; ///< Null while the members are being listed.
    bool reading_ = false;
};

class Archive {
public:
    /// Whether an entry that is read must have as many items as there are already.
    enum Size { fixed, any };

    explicit Archive(Store& store, std::string prefix = {}) : store_(&store), prefix_(std::move(prefix)) {}

    bool reading() const { return store_->reading(); }
    /// Its entries' names begin with this one and a dot.
    Archive within(const std::string& name) const { return Archive(*store_, prefix_ + name + "."); }

    template <class T>
    void list(const std::string& name, std::vector<T>& items, Size size = fixed) const {
        exchange(name, type_of<T>(), std::as_bytes(std::span(items)), size, [&](std::size_t count) {
            items.resize(count);
            return std::as_writable_bytes(std::span(items));
        });
    }

    template <class T>
    void list(const std::string& name, Buffer<T>& items, Size size = fixed) const {
        through_host(items, [&](std::vector<T>& host) { list(name, host, size); });
    }

    /// describe(row, columns) names the members that are kept. Rows that are read keep their others.
    template <class Row, class Describe>
    void table(const std::string& name, std::vector<Row>& rows, const Describe& describe, Size size = fixed) const {
        Row blank{};
        const auto visit = [&](std::size_t row, Columns& columns) {
            describe(row < rows.size() ? rows[row] : blank, columns);
        };
        exchange_rows(name, rows.size(), size, visit, [&](std::size_t count) { rows.resize(count); });
    }

    template <class Row, class Describe>
    void table(const std::string& name, Buffer<Row>& rows, const Describe& describe, Size size = fixed) const {
        through_host(rows, [&](std::vector<Row>& host) { table(name, host, describe, size); });
    }

    void record(const std::string& name, FunctionRef<void(Columns&)> describe) const;
    void texts(const std::string& name, std::vector<std::string>& texts) const;
    /// An entry for each of its own, and its size.
    void items(const std::string& name, Subfield& subfield) const;

private:
    template <class T, class Work>
    void through_host(Buffer<T>& buffer, const Work& work) const {
        std::vector<T> host = buffer.download();
        work(host);
        if (reading()) {
            buffer.upload(host);
        }
    }

    void exchange(const std::string& name, const Type& type, std::span<const std::byte> bytes, Size size,
                  FunctionRef<std::span<std::byte>(std::size_t)> room) const;
    void exchange_rows(const std::string& name, std::size_t count, Size size,
                       FunctionRef<void(std::size_t, Columns&)> visit, FunctionRef<void(std::size_t)> resize) const;

    Store* store_;
    std::string prefix_;
};

} // namespace pl
