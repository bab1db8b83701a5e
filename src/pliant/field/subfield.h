// A set of items, such as particles, that each have the same named entries.
#pragma once

#include "pliant/exec/scratch.h"
#include "pliant/field/type.h"
#include "pliant/field/view.h"

#include <bit>
#include <span>
#include <string_view>

namespace pl {

template <class Number>
constexpr Scalar scalar_of() {
    if constexpr (std::is_floating_point_v<Number>) {
        return sizeof(Number) == 4 ? Scalar::f32 : Scalar::f64;
    } else { // The integer codes go signed, unsigned for each size in turn.
        return static_cast<Scalar>(2 * std::countr_zero(sizeof(Number)) + (std::is_signed_v<Number> ? 0 : 1));
    }
}

/// The registry's type for a C++ scalar, vector or matrix.
template <class T>
Type type_of() {
    using Parts = Components<T>;
    static_assert(Parts::rank <= 2);
    constexpr Scalar scalar = scalar_of<typename Parts::Number>();
    return Parts::rank == 0   ? Type::scalar(scalar)
           : Parts::rank == 1 ? Type::vector(scalar, Parts::rows)
                              : Type::matrix(scalar, Parts::rows, Parts::count / Parts::rows);
}

template <class T>
Member entry(std::string name) {
    return {std::move(name), type_of<T>()};
}

struct Layout {
    static constexpr Index aos = 1, soa = 0;

    /// Items in a tile: a power of two, or `soa` for one tile that holds them all.
    Index tile = 32;
    /// An entry's part of a tile is aligned to its size rounded up to a power of two, kept within these two bounds,
    /// but never to less than its numbers need. Both are powers of two, at most Executor::alignment.
    std::size_t least_alignment = 4, greatest_alignment = 128;
};

class Subfield {
public:
    /// Each entry is a scalar, a vector or a matrix. There are no items at first.
    Subfield(Executor& executor, std::vector<Member> entries, const Layout& layout = {});

    Executor& executor() const { return *executor_; }
    /// The record that describes one item, whatever the layout.
    const Type& type() const { return type_; }
    Index size() const { return size_; }

    /// Keeps the items that remain. New ones are zero.
    void resize(Index size);

    /// Throws InputError if there is no such entry, or if it is not a T.
    template <class T>
    View<T> view(std::string_view name) const {
        return View<T>(strides(find(name, type_of<T>())));
    }

    /// For an entry whose type is not known until the program runs.
    Strides strides_of(std::string_view name) const { return strides(find(name)); }

    /// Copies an entry of every item from a plain host array, or to one.
    template <class T>
    void upload(std::string_view name, std::span<const T> host) {
        upload_entry(find(name, type_of<T>()), std::as_bytes(host));
    }
    template <class T>
    std::vector<T> download(std::string_view name) const {
        std::vector<T> host(size_);
        download_entry(find(name, type_of<T>()), std::as_writable_bytes(std::span(host)));
        return host;
    }

    /// Makes item i what item sources[i] was, for each i below `count`, the new size. It works in place, and borrows
    /// 12 bytes an item.
    void gather(const Index* sources, Index count, Scratch& scratch);

    /// Drops the items whose keep[i] is zero. The rest stay in order.
    void compact(const std::uint8_t* keep, Scratch& scratch);

private:
    friend class Archive;

    /// Where the entries lie, for a given capacity.
    struct Plan {
        Index capacity = 0, tile_items = 0, tile_shift = 0;
        std::size_t tile_bytes = 0, bytes = 0;
        std::vector<std::size_t> offsets;
    };

    Plan plan_for(Index capacity) const;
    void reserve(Index capacity);
    std::size_t find(std::string_view name) const;
    std::size_t find(std::string_view name, const Type& type) const;
    Strides strides(std::size_t entry) const;
    void upload_entry(std::size_t entry, std::span<const std::byte> host);
    void download_entry(std::size_t entry, std::span<std::byte> host) const;

    Executor* executor_;
    Type type_;
    Layout layout_;
    Plan plan_;
    Buffer<std::byte> memory_;
    Index size_ = 0;
};

} // namespace pl
