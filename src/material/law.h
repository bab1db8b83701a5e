// A material as kernels see it.
#pragma once

#include "base/visit.h"
#include "material/formula_law.h"
#include "pliant/material.h"

#include <array>
#include <bit>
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

/// The bytes that a small law leaves unused are zero. Stale ones would look like host pointers to the GPU emulator.
inline Law law_of(const Material& material) {
    auto law = std::bit_cast<Law>(std::array<std::byte, sizeof(Law)>{});
    std::visit([&](const auto& model) { law.emplace<decltype(model.law())>(model.law()); }, material);
    return law;
}

inline double density_of(const Material& material) {
    return std::visit([](const auto& model) { return model.density; }, material);
}

PL_HD detail::Domain domain_of(const Law& any_law) {
    return visit_inline(any_law, [](const auto& law) { return law.domain; });
}

inline detail::Domain domain_of(const Material& material) {
    return std::visit([](const auto& model) { return decltype(model.law())::domain; }, material);
}

template <class SomeLaw>
concept Plastic = requires { SomeLaw::plastic; };
template <class SomeLaw>
concept Liquid = requires { SomeLaw::liquid; };
template <class SomeLaw>
concept ParticlesOnly = requires { SomeLaw::particles_only; };

template <class SomeLaw>
concept Interpreted = std::same_as<SomeLaw, detail::FormulaLaw>;

/// Puts the program of a formula where kernels can read it: place(bytes) copies them there, and gives the address.
template <class Place>
Law runnable_law_of(const Material& material, const Place& place) {
    Law law = law_of(material);
    if (auto* formula = std::get_if<detail::FormulaLaw>(&law)) {
        formula->program = reinterpret_cast<const FormulaProgram*>(place(compile(std::get<Hyperelastic>(material))));
    }
    return law;
}

/// A formula's parameters may change in time.
inline void set_time(Law& law, double time) {
    if (auto* formula = std::get_if<detail::FormulaLaw>(&law)) {
        formula->time = time;
    }
}

template <class SomeLaw>
PL_HD SomeLaw at_time(SomeLaw law, [[maybe_unused]] double time) {
    if constexpr (Interpreted<SomeLaw>) {
        law.time = time;
    }
    return law;
}

/// For a law that depends on the rate of strain.
template <class SomeLaw>
PL_HD SomeLaw over_step(SomeLaw law, [[maybe_unused]] double step) {
    if constexpr (requires { law.step; }) {
        law.step = step;
    }
    return law;
}

inline bool is_for_particles_only(const Material& material) {
    return std::visit([](const auto& model) { return ParticlesOnly<decltype(model.law())>; }, material);
}

PL_HD bool is_interpreted(const Law& any_law) {
    return std::holds_alternative<detail::FormulaLaw>(any_law);
}

PL_HD bool is_plastic(const Law& any_law) {
    return visit_inline(any_law, []<class SomeLaw>(const SomeLaw&) { return Plastic<SomeLaw>; });
}

inline bool is_plastic(const Material& material) {
    return std::visit([](const auto& model) { return Plastic<decltype(model.law())>; }, material);
}

PL_HD bool is_liquid(const Law& any_law) {
    return visit_inline(any_law, []<class SomeLaw>(const SomeLaw&) { return Liquid<SomeLaw>; });
}

inline bool is_soil(const Material& material) {
    return is_plastic(material) && !std::holds_alternative<VonMises>(material) &&
           !std::holds_alternative<Snow>(material);
}

/// Whether two parts of a body's surface that come together stay two. Soil, snow and liquids join.
inline bool meets_itself(const Material& material) {
    return std::holds_alternative<VonMises>(material) ||
           !(is_plastic(material) || std::holds_alternative<Fluid>(material));
}

/// Sand, and any other soil that has no cohesion.
inline bool is_cohesionless(const Material& material) {
    return std::visit(
        []<class Model>(const Model& model) {
            if constexpr (requires { model.cohesion; }) {
                return model.cohesion == 0;
            }
            return std::same_as<Model, MuI>;
        },
        material);
}

/// Whether a solid's tangent is symmetric.
PL_HD bool is_symmetric(const Law& any_law) {
    return visit_inline(any_law,
                        []<class SomeLaw>(const SomeLaw&) { return !requires { requires !SomeLaw::symmetric; }; });
}

// Each of these two visits one kind of law, and gives a default result for the others.

/// A formula needs a stack, so a hot kernel leaves it out, and has a twin for it.
template <bool WithFormulas = true, class Visitor>
PL_HD auto visit_elastic(const Law& any_law, const Visitor& visitor) {
    return visit_inline(any_law, [&]<class SomeLaw>(const SomeLaw& law) {
        if constexpr (Plastic<SomeLaw> || Liquid<SomeLaw> || (Interpreted<SomeLaw> && !WithFormulas)) {
            return decltype(visitor(detail::NeoHookeanLaw{})){};
        } else {
            return visitor(law);
        }
    });
}

template <bool InElements = false, class Visitor>
PL_HD auto visit_plastic(const Law& any_law, const Visitor& visitor) {
    return visit_inline(any_law, [&]<class SomeLaw>(const SomeLaw& law) {
        if constexpr (Plastic<SomeLaw> && !(InElements && ParticlesOnly<SomeLaw>)) {
            return visitor(law);
        } else {
            return decltype(visitor(detail::VonMisesLaw{})){};
        }
    });
}

PL_HD detail::Lame plastic_lame(const Law& any_law) {
    return visit_plastic(any_law, [](const auto& law) { return law.lame; });
}

template <bool InElements = false, class T>
PL_HD detail::Flow<T> flow_of(const Law& any_law, const Vector3<T>& trial, const detail::InternalVariables<T>& past) {
    return visit_plastic<InElements>(any_law, [&](const auto& law) { return law.flow(trial, past); });
}

/// The logarithm of the volume ratio that compaction or dilation has left.
template <class PlasticLaw, class T>
PL_HD T plastic_volume([[maybe_unused]] const PlasticLaw& law,
                       [[maybe_unused]] const detail::InternalVariables<T>& past) {
    if constexpr (requires { law.dilation; }) {
        return T(std::numbers::sqrt3 * law.dilation) * past.plastic_strain;
    } else if constexpr (requires { PlasticLaw::compacts; }) {
        return past.volume;
    } else {
        return T(0.0);
    }
}

/// From the squares of the stretches, less one.
template <class T>
PL_HD Vector3<T> hencky_strain(const Vector3<T>& excess) {
    return T(0.5) * Vector3<T>{log1p(excess.x), log1p(excess.y), log1p(excess.z)};
}

/// As in a Response. It is the elastic one, which any point has when it unloads.
template <class T>
PL_HD T plastic_stiffness(const detail::Lame& lame, const detail::Flow<T>& flow) {
    return flow.hardness * T(2 * lame.mu + 3 * max(lame.lambda, 0.0)) * (T(1.0) + T(3.0) * max_norm(flow.strain));
}

inline double stiffness_at_rest(const Law& any_law) {
    if (const auto* fluid = std::get_if<detail::FluidLaw>(&any_law)) {
        return 3 * fluid->bulk;
    }
    if (const auto* formula = std::get_if<detail::FormulaLaw>(&any_law)) {
        return formula->rest_stiffness;
    }
    return is_plastic(any_law)
               ? plastic_stiffness(plastic_lame(any_law), flow_of(any_law, Vec3{}, {}))
               : visit_elastic<false>(any_law, [](const auto& law) { return law.respond(Mat3{}).stiffness; });
}

/// The speed that sets an explicit step in the material at rest.
inline double signal_speed(const Material& material) {
    return sqrt(stiffness_at_rest(law_of(material)) / density_of(material));
}

/// Signals cross a cell at this rate. Viscosity counts as a faster signal, since it too limits an explicit step.
inline double signal_rate(const Material& material, double cell) {
    const auto* fluid = std::get_if<Fluid>(&material);
    return signal_speed(material) / cell +
           (fluid != nullptr ? 3.5 * fluid->viscosity / (fluid->density * cell * cell) : 0);
}

} // namespace pl
