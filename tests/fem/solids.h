// What the tests of finite elements share.
#pragma once

#include "support/scenes.h"
#include "support/testing.h"

#include <functional>

constexpr pl::Linear hooke{.density = 1000, .young = 1e6, .poisson = 0.3};
constexpr pl::SupportId first_support{0};
constexpr pl::ProbeId first_probe{0};

/// A box with a corner at the origin, in cubes of side `cell`. It has the sets `x_min` to `z_max`.
pl::Tetrahedra bar(const pl::Vec3& size, double cell, int order);

/// The mesh with each node moved.
pl::Tetrahedra mapped(pl::Tetrahedra mesh, const std::function<pl::Vec3(const pl::Vec3&)>& map);

/// A scene of one solid, named "solid", with the order of its mesh.
pl::Scene solid_scene(const pl::SceneDef& def, pl::Tetrahedra mesh, const pl::Material& material);

inline pl::SceneDef statics(const pl::Vec3& gravity = {}) {
    return {.gravity = gravity, .fem = {pl::Integrator::statics}};
}

/// Adds a support that has the set's name.
pl::SupportId constrain(pl::Scene& scene, const std::string& set, const std::string& axes = "xyz",
                        const pl::Motion& motion = {});

template <class T>
pl::Keyed<T> ramp(const T& value, double end = 1) {
    return pl::Keyed<T>::from_keys({{0, T{}}, {end, value}});
}

pl::Simulation run_to(double time, const pl::Scene& scene, const pl::Device& device = pl::Device::cpu(1));

/// Of the first body.
std::vector<pl::Mat3> element_stresses(const pl::Simulation& simulation);

/// All of them, a line each.
std::string warnings_of(const pl::Simulation& simulation);

/// Checks a result against its reference, with a relative tolerance. With -s, Catch shows the error.
#define CHECK_WITHIN(found, reference, share) CHECK(std::abs((found) / (reference) - 1) < (share))
