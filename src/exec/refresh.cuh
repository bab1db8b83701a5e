#pragma once

#include "pliant/exec/for_each.cuh"

namespace pl {

template <class T>
struct StoreValue {
    T* to;
    T value;

    PL_HD void operator()(Index /*only*/) const { *to = value; }
};

inline namespace PLIANT_LOOPS {

/// Brings one value in the executor's memory up to date, with its copy on the host. An upload would wait for the GPU.
template <class T>
void refresh(Executor& executor, T* there, T& here, const T& value) {
    if (here != value) {
        here = value;
        for_each(executor, 1, StoreValue<T>{there, value});
    }
}

} // namespace PLIANT_LOOPS
} // namespace pl
