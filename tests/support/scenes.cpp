#include "support/scenes.h"

#include <algorithm>
#include <numbers>
#include <stdexcept>

using namespace pl;

Soup& Soup::add(const Soup& other) {
    const auto first = static_cast<std::uint32_t>(vertices.size());
    vertices.insert(vertices.end(), other.vertices.begin(), other.vertices.end());
    for (const auto& [a, b, c] : other.triangles) {
        triangles.push_back({first + a, first + b, first + c});
    }
    return *this;
}

Soup box_soup(const Box& box) {
    Soup soup;
    for (int corner = 0; corner < 8; ++corner) {
        soup.vertices.push_back({(corner & 4) != 0 ? box.max.x : box.min.x, (corner & 2) != 0 ? box.max.y : box.min.y,
                                 (corner & 1) != 0 ? box.max.z : box.min.z});
    }
    soup.triangles = {{0, 1, 3}, {0, 3, 2}, {4, 6, 7}, {4, 7, 5}, {0, 4, 5}, {0, 5, 1},
                      {2, 3, 7}, {2, 7, 6}, {0, 2, 6}, {0, 6, 4}, {1, 5, 7}, {1, 7, 3}};
    return soup;
}

Soup sphere_soup(const Sphere& sphere, unsigned rings) {
    Soup soup;
    const unsigned around = 2 * rings + 1;
    for (unsigned i = 0; i <= rings; ++i) {
        for (unsigned j = 0; j < around; ++j) {
            const double down = std::numbers::pi * i / rings, turn = std::numbers::pi * j / rings;
            soup.vertices.push_back(sphere.center + sphere.radius * Vec3{std::sin(down) * std::cos(turn),
                                                                         std::sin(down) * std::sin(turn),
                                                                         std::cos(down)});
            if (const unsigned v = i * around + j; i < rings && j + 1 < around) {
                soup.triangles.push_back({v, v + around, v + around + 1});
                soup.triangles.push_back({v, v + around + 1, v + 1});
            }
        }
    }
    return soup;
}

Scene block_scene(SceneDef def, ParticlesDef body) {
    def.mpm.cell = def.mpm.cell.value_or(0.01);
    body.name = body.name.empty() ? "block" : body.name;
    if (const Box* box = std::get_if<Box>(&body.shape.form); box != nullptr && box->min == box->max) {
        body.shape.form = block_shape;
    }
    if (const auto* given = std::get_if<NeoHookean>(&body.material); given != nullptr && given->density == 0) {
        body.material = jelly;
    }
    Scene scene(def);
    scene.add_particles(std::move(body));
    return scene;
}

Shape face_at(int axis, double place) {
    Box box{splat(-1.0), splat(1.0)};
    box.min[axis] = box.max[axis] = place;
    return box;
}

Simulation settled(const Scene& scene, double time, const Device& device) {
    Simulation simulation(scene, device);
    simulation.advance_to(0.9 * time);
    simulation.advance_to(time);
    return simulation;
}

const std::vector<float>& array_of(const BodySnapshot& body, std::string_view name) {
    const auto found = std::ranges::find(body.point_arrays, name, &DataArray::name);
    if (found == body.point_arrays.end()) {
        throw std::runtime_error("the snapshot has no array " + std::string(name));
    }
    return std::get<std::vector<float>>(found->values);
}
