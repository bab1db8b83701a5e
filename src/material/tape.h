// A formula as a list of operations on registers, which either back end interprets, on numbers, lanes or duals.
#pragma once

#include "pliant/keyed.h"

#include <cstdint>

namespace pl {

struct Operation {
    /// `step` is 1 above zero, and else 0. The base of a `power` is kept just over zero, so that its slopes are finite
    /// where a fibre is slack.
    enum Code : std::uint8_t {
        number,
        keyed,
        input,
        output,
        add,
        subtract,
        multiply,
        divide,
        min,
        max,
        power,
        log,
        log1p,
        exp,
        sqrt,
        step
    };

    Code code;
    std::uint8_t to, a, b; ///< Registers. An input comes from input `a`, and an output goes to output `to`.
    std::uint32_t key_count;
    union {
        double value;
        std::size_t first_key;
    };
};

struct Tape {
    const Operation *begin, *end;
    const Key<double>* keys;
    double time;
};

/// Each unit has its own copy, for its own instruction set. Inlined, it would be compiled again at every use.
template <int Registers, class T>
__attribute__((noinline, flatten)) static PL_KERNEL void run_tape(const Tape tape, const T* in, T* out) {
    using Plain = std::remove_cvref_t<decltype(value_of(*in))>;
    alignas(T) std::byte storage[Registers * sizeof(T)]; // An array of duals would be cleared first.
    T* r = reinterpret_cast<T*>(storage);
    for (const Operation* op = tape.begin; op != tape.end; ++op) {
        const T &a = r[op->a], &b = r[op->b];
        T& to = r[op->to];
        // clang-format off
        switch (op->code) {
        case Operation::number:   to = T(op->value); break;
        case Operation::keyed:    to = T(interpolate(tape.keys + op->first_key, op->key_count, tape.time)); break;
        case Operation::input:    to = in[op->a]; break;
        case Operation::output:   out[op->to] = a; break;
        case Operation::add:      to = a + b; break;
        case Operation::subtract: to = a - b; break;
        case Operation::multiply: to = a * b; break;
        case Operation::divide:   to = a / b; break;
        case Operation::min:      to = min(a, b); break;
        case Operation::max:      to = max(a, b); break;
        case Operation::power:    to = exp(b * log(max(T(1e-30), a))); break;
        case Operation::log:      to = log(a); break;
        case Operation::log1p:    to = log1p(a); break;
        case Operation::exp:      to = exp(a); break;
        case Operation::sqrt:     to = sqrt(a); break;
        default:                  to = T(select(value_of(a) > Plain(0.0), Plain(1.0), Plain(0.0)));
        }
        // clang-format on
    }
}

} // namespace pl
