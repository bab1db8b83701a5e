// Shapes and scenes that tests share.
#pragma once

#include "pliant/simulation.h"

constexpr double g = 9.81;
constexpr pl::NeoHookean jelly{.density = 1000, .young = 1e5, .poisson = 0.3};
constexpr pl::Fluid water{.density = 1000, .bulk = 1e5, .viscosity = 1e-3};
constexpr pl::NeoHookean rubber{.density = 1000, .young = 1e6, .poisson = 0.3};
constexpr pl::DruckerPrager sand{.density = 1500, .young = 2e5, .poisson = 0.3, .friction_angle = 30};
constexpr pl::Box block_shape{{0, 0, 0}, {0.04, 0.04, 0.04}};
constexpr pl::BodyId first_body{0};
constexpr pl::ColliderId first_collider{0};

/// Triangles as a file would give them.
struct Soup {
    std::vector<pl::Vec3> vertices;
    std::vector<pl::Triangle> triangles;

    Soup& add(const Soup& other);
    pl::Mesh mesh() const { return {vertices, triangles}; }
};

Soup box_soup(const pl::Box& box);
/// A sphere of `rings` rings of latitude, whose seam and poles are not welded.
Soup sphere_soup(const pl::Sphere& sphere, unsigned rings);

/// One body of jelly, 4 cells on a side unless `body` has a shape of its own. The cell is 0.01 unless `def` has one.
pl::Scene block_scene(pl::SceneDef def = {}, pl::ParticlesDef body = {});

/// Selects the surface that is in a plane across an axis.
pl::Shape face_at(int axis, double place);

/// Reactions are then those of the state that it has come to.
pl::Simulation settled(const pl::Scene& scene, double time, const pl::Device& device = pl::Device::cpu());

const std::vector<float>& array_of(const pl::BodySnapshot& body, std::string_view name);
