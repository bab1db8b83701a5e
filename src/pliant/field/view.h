// How a kernel sees one entry of a subfield.
#pragma once

#include "pliant/base/integers.h"
#include "pliant/math.h"

#include <array>
#include <cstddef>

namespace pl {

/// Takes a C++ value apart into `count` numbers. `rank` is 0 for a scalar, 1 for a vector and 2 for a matrix.
template <class T>
struct Components {
    static_assert(Arithmetic<T>, "an entry is a number, or a Vector3, Matrix3 or std::array of numbers");
    using Number = T;
    static constexpr int rank = 0, rows = 1, count = 1;
    PL_HD static Number& at(T& value, int /*component*/) { return value; }
};

template <class T, class RowType, int Rows>
struct RowComponents {
    using Row = RowType;
    using Number = typename Components<Row>::Number;
    static constexpr int rank = Components<Row>::rank + 1, rows = Rows, count = Rows * Components<Row>::count;
    PL_HD static Number& at(T& value, int component) {
        return Components<Row>::at(value[component / Components<Row>::count], component % Components<Row>::count);
    }
};

template <class T>
struct Components<Vector3<T>> : RowComponents<Vector3<T>, T, 3> {};
template <class T>
struct Components<Matrix3<T>> : RowComponents<Matrix3<T>, Vector3<T>, 3> {};
template <class T, std::size_t N>
struct Components<std::array<T, N>> : RowComponents<std::array<T, N>, T, N> {};

/// Where an entry's numbers lie. Items come in tiles; in a tile, the same component of every item lies side by side.
/// AoS has tiles of one item, and SoA has one tile.
struct Strides {
    std::byte* base = nullptr;
    std::size_t tile_bytes = 0;
    Index tile_items = 0; ///< Also the distance, in numbers, from one component of an item to the next.
    Index tile_shift = 0; ///< item >> tile_shift is the item's tile.

    template <class Number>
    PL_HD Number* address(Index item) const {
        const Index tile = item >> tile_shift;
        return reinterpret_cast<Number*>(base + tile * tile_bytes) + (item - (tile << tile_shift));
    }
};

/// Passed to kernels by value. It is valid until its subfield is resized, gathered or compacted.
template <class T>
class View {
public:
    using Number = typename Components<T>::Number;

    View() = default;
    PL_HD explicit View(const Strides& strides) : strides_(strides) {}

    PL_HD const Strides& strides() const { return strides_; }

    /// The item's first component.
    PL_HD Number* address(Index item) const { return strides_.address<Number>(item); }

    PL_HD T load(Index item) const { return load_strided(item, strides_.tile_items); }
    PL_HD void store(Index item, const T& value) const { store_strided(item, strides_.tile_items, value); }

    /// For hot kernels that know the tile size when they are compiled: the offsets then become constants.
    PL_HD T load_strided(Index item, std::size_t tile_items) const {
        T value;
        const Number* from = address(item);
        for (int c = 0; c < Components<T>::count; ++c) {
            Components<T>::at(value, c) = from[c * tile_items];
        }
        return value;
    }

    PL_HD void store_strided(Index item, std::size_t tile_items, T value) const {
        Number* to = address(item);
        for (int c = 0; c < Components<T>::count; ++c) {
            to[c * tile_items] = Components<T>::at(value, c);
        }
    }

    /// One row of a matrix, or one component of a vector, as if it were an entry of its own.
    PL_HD auto row(int index) const {
        using Row = typename Components<T>::Row;
        Strides shifted = strides_;
        shifted.base += sizeof(Number) * strides_.tile_items * Components<Row>::count * index;
        return View<Row>(shifted);
    }

private:
    Strides strides_;
};

} // namespace pl
