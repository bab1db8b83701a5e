// Values that change in time.
#pragma once

#include "pliant/math.h"

#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

namespace pl {

template <class T>
struct Key {
    double time = 0;
    T value{};

    bool operator==(const Key&) const = default;
};

/// Linear between the keys and constant outside them. There is at least one key, and times ascend.
template <class T>
PL_HD T interpolate(const Key<T>* keys, std::size_t count, double time) {
    std::size_t low = 0, high = count - 1;
    if (time <= keys[low].time || time >= keys[high].time) {
        return keys[time <= keys[low].time ? low : high].value;
    }
    while (high - low > 1) {
        const std::size_t middle = (low + high) / 2;
        (keys[middle].time <= time ? low : high) = middle;
    }
    const double share = (time - keys[low].time) / (keys[high].time - keys[low].time);
    return keys[low].value + share * (keys[high].value - keys[low].value);
}

/// A constant, or keys with ascending times: `Keyed<Vec3>::from_keys({{0, {0, 0, 0}}, {0.5, {0, -9.81, 0}}})`.
/// A time step ends at every key.
template <class T>
class Keyed {
public:
    Keyed(const T& constant = {}) : keys_{Key<T>{0, constant}} {}
    Keyed(double x, double y, double z)
        requires std::same_as<T, Vec3>
        : Keyed(Vec3{x, y, z}) {}

    static Keyed from_keys(std::vector<Key<T>> keys) {
        Keyed keyed;
        keyed.keys_ = std::move(keys);
        return keyed;
    }

    const std::vector<Key<T>>& keys() const { return keys_; }
    T at(double time) const { return keys_.empty() ? T{} : interpolate(keys_.data(), keys_.size(), time); }

    bool operator==(const Keyed&) const = default;

private:
    std::vector<Key<T>> keys_;
};

} // namespace pl
