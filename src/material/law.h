// A material as kernels see it.
#pragma once

#include "pliant/material.h"

#include <utility>

namespace pl {

template <class List>
struct LawsOf;

template <class... Models>
struct LawsOf<std::variant<Models...>> {
    using Variant = std::variant<decltype(std::declval<Models>().law())...>;
};

/// Trivially copyable, so it can be sent to a GPU.
using Law = LawsOf<Material>::Variant;

inline Law law_of(const Material& material) {
    return std::visit([](const auto& model) { return Law(model.law()); }, material);
}

inline double density_of(const Material& material) {
    return std::visit([](const auto& model) { return model.density; }, material);
}

/// std::visit for kernels: no table of function pointers and no exception.
template <std::size_t I = 0, class Visitor>
PL_HD auto visit_law(const Law& law, const Visitor& visitor) {
    if constexpr (I + 1 < std::variant_size_v<Law>) {
        if (law.index() != I) {
            return visit_law<I + 1>(law, visitor);
        }
    }
    return visitor(*std::get_if<I>(&law));
}

/// The speed that sets an explicit step in the material at rest: sqrt(stiffness / density).
inline double signal_speed(const Material& material) {
    const double stiffness = visit_law(law_of(material), [](const auto& law) { return law.respond(Mat3{}).stiffness; });
    return sqrt(stiffness / density_of(material));
}

} // namespace pl
