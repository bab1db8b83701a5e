// The times at which a time step must end, so that no key of a value that changes in time is stepped over.
#pragma once

#include "pliant/keyed.h"

#include <algorithm>
#include <span>

namespace pl {

template <class T>
void add_key_times(const Keyed<T>& keyed, std::vector<double>& times) {
    for (const Key<T>& key : keyed.keys()) {
        times.push_back(key.time);
    }
}

template <class T>
bool is_zero(const Keyed<T>& keyed) {
    return std::all_of(keyed.keys().begin(), keyed.keys().end(), [](const Key<T>& key) { return key.value == T{}; });
}

/// A ramp from zero with two keys is no pulse. Two keys that start from another value may be, as a blast is.
template <class T>
bool may_be_pulse(const Keyed<T>& keyed) {
    return keyed.keys().size() > 2 || keyed.keys().front().value != T{};
}

/// Adds times between two keys where a time step of length `step` would change the value by over a tenth of its range.
/// Keys that are `longest_span` or more apart get none.
template <class T>
void add_times_between_keys(const Keyed<T>& keyed, double step, double longest_span, std::vector<double>& times) {
    const auto distance = [](const T& a, const T& b) {
        if constexpr (std::same_as<T, double>) {
            return abs(a - b);
        } else {
            return length(a - b);
        }
    };
    const std::vector<Key<T>>& keys = keyed.keys();
    double range = 0;
    for (const Key<T>& key : keys) {
        range = max(range, distance(key.value, keys.front().value));
    }
    for (std::size_t k = 1; k < keys.size() && range > 0; ++k) {
        const double parts = std::round(10 * distance(keys[k].value, keys[k - 1].value) / range);
        const double span = keys[k].time - keys[k - 1].time;
        for (int part = 1; part < parts && span < min(parts * step, longest_span); ++part) {
            times.push_back(keys[k - 1].time + span * part / parts);
        }
    }
}

/// Two times that differ only by rounding count as one, so that no time step is as short as a rounding error.
class KeyTimes {
public:
    /// The scene's key times, in any order.
    explicit KeyTimes(std::vector<double> times) : fixed_(sorted(std::move(times))) {}

    /// Replaces the key times of the values that a program steers.
    void set_steered(std::vector<double> times) { steered_ = sorted(std::move(times)); }

    std::span<const double> fixed() const { return fixed_; }

    /// The first key time after `now`, or `until` if that comes first.
    double next_stop(double now, double until) const {
        const double key = first_after(now + rounding * until);
        return key < until - rounding * until ? key : until;
    }

    bool contains(double time) const { return first_after(time - rounding * time) <= time + rounding * time; }

    /// Infinite after the last key.
    double time_to_next(double now) const { return first_after(now + rounding * now) - now; }

private:
    static constexpr double rounding = 1e-12;

    static std::vector<double> sorted(std::vector<double> times) {
        std::ranges::sort(times);
        times.erase(std::unique(times.begin(), times.end()), times.end());
        return times;
    }

    double first_after(double time) const {
        const auto in = [&](const std::vector<double>& times) {
            const auto next = std::ranges::upper_bound(times, time);
            return next != times.end() ? *next : HUGE_VAL;
        };
        return min(in(fixed_), in(steered_));
    }

    std::vector<double> fixed_, steered_;
};

} // namespace pl
