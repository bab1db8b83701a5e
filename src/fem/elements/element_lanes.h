#pragma once

#include "base/prefetch.h"
#include "fem/elements/element_data.h"

namespace pl::fem {

/// Reads and writes neighbouring elements of one tile together: as many as there are `Lanes`.
template <class Lanes, Index Tile>
struct ElementLanes {
    using Real = typename Lanes::Real;
    using Vector = Vector3<Real>;
    using Matrix = Matrix3<Real>;

    static constexpr bool on_gpu = Tile == gpu_tile;

    Index slot; ///< Of the first.

    /// The k-th of `count` items that each of these elements has.
    template <class T>
    PL_HD auto* address(const View<T>& entry, int k = 0, int count = 1) const {
        return entry.address(item_of(slot, k, count, Tile));
    }

    /// Asks a CPU for that item of the next tile, if the entry has a subfield to itself. The processor's own
    /// prefetching pauses while a pass gathers and scatters.
    template <class T>
    PL_HD void prefetch_next(const View<T>& entry, int k, int count) const {
        constexpr std::size_t line = 64, bytes = sizeof(T) * Tile;
        for (std::size_t done = 0; !on_gpu && slot % Tile == 0 && done < bytes; done += line) {
            prefetch(address(entry, k, count), count * bytes + done);
        }
    }

    template <class Number>
    PL_HD static Real load(const Number* from, int component = 0) {
        return Lanes::load(from + component * std::ptrdiff_t{Tile});
    }
    PL_HD static Vector load_vector(const double* from, int first = 0) {
        return {load(from, first), load(from, first + 1), load(from, first + 2)};
    }
    PL_HD static Matrix load_matrix(const double* from) {
        return {load_vector(from), load_vector(from, 3), load_vector(from, 6)};
    }

    template <class Number>
    PL_HD static void store(Number* to, const Real& value, int component = 0) {
        Lanes::store(to + component * std::ptrdiff_t{Tile}, value);
    }
    PL_HD static void store(double* to, const Vector& value, int first = 0) {
        store(to, value.x, first);
        store(to, value.y, first + 1);
        store(to, value.z, first + 2);
    }
    PL_HD static void store(double* to, const Matrix& value) {
        store(to, value.x);
        store(to, value.y, 3);
        store(to, value.z, 6);
    }

    /// Of any state in material/state.h.
    template <class State>
    PL_HD static void load_state(const double* from, State& state) {
        state.for_each_member([&]<class T>(const char*, T& member) {
            if constexpr (std::is_same_v<T, Matrix>) {
                member = load_matrix(from);
            } else {
                member = load(from);
            }
            from += (std::is_same_v<T, Matrix> ? 9 : 1) * std::ptrdiff_t{Tile};
        });
    }

    template <class State>
    PL_HD static void store_state(double* to, State state) {
        state.for_each_member([&]<class T>(const char*, const T& member) {
            store(to, member);
            to += (std::is_same_v<T, Matrix> ? 9 : 1) * std::ptrdiff_t{Tile};
        });
    }

    template <class Basis>
    PL_HD void gather(const ElementData& data, const Vec3* values, Vector* at_nodes) const {
        PL_UNROLL
        for (int n = 0; n < Basis::nodes; ++n) {
            at_nodes[n] = Lanes::gather(values, address(data.node, n, Basis::nodes));
        }
    }

    template <class Basis>
    PL_HD void store_shares(const ElementData& data, const Vector* at_nodes) const {
        PL_UNROLL
        for (int n = 0; n < Basis::nodes; ++n) {
            store_share<Basis>(data, n, at_nodes[n]);
        }
    }

    template <class Basis>
    PL_HD void store_share(const ElementData& data, int n, const Vector& share) const {
        if constexpr (on_gpu) {
            store(address(data.share, n, Basis::nodes), share);
        } else {
            Lanes::scatter_add(data.patch_sums, address(data.patch_place, n, Basis::nodes), share);
        }
    }
};

} // namespace pl::fem
