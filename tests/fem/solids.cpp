#include "fem/solids.h"

#include "geometry/meshing/fill.h"

#include <algorithm>

using namespace pl;

Tetrahedra bar(const Vec3& size, double cell, int order) {
    return fill(Box{{}, size}, cell, order).mesh;
}

Tetrahedra mapped(Tetrahedra mesh, const std::function<Vec3(const Vec3&)>& map) {
    std::ranges::transform(mesh.nodes, mesh.nodes.begin(), map);
    return mesh;
}

Scene solid_scene(const SceneDef& def, Tetrahedra mesh, const Material& material) {
    Scene scene(def);
    const int order = mesh.order;
    scene.add_solid({.name = "solid", .shape = Mesh(std::move(mesh)), .material = material, .order = order});
    return scene;
}

SupportId constrain(Scene& scene, const std::string& set, const std::string& axes, const Motion& motion) {
    return scene.add_support({.name = set, .body = first_body, .where = Set{set}, .axes = axes, .motion = motion});
}

Simulation run_to(double time, const Scene& scene, const Device& device) {
    Simulation simulation(scene, device);
    simulation.advance_to(time);
    return simulation;
}

std::vector<Mat3> element_stresses(const Simulation& simulation) {
    const Snapshot snapshot = simulation.snapshot();
    const std::vector<DataArray>& arrays = snapshot.bodies.front().element_arrays;
    const auto& numbers = std::get<std::vector<float>>(std::ranges::find(arrays, "stress", &DataArray::name)->values);
    std::vector<Mat3> stresses;
    for (std::size_t i = 0; i < numbers.size(); i += 6) {
        const float* s = &numbers[i];
        stresses.push_back({{s[0], s[3], s[5]}, {s[3], s[1], s[4]}, {s[5], s[4], s[2]}});
    }
    return stresses;
}

std::string warnings_of(const Simulation& simulation) {
    std::string text;
    for (const std::string& warning : simulation.warnings()) {
        text += warning + "\n";
    }
    return text;
}
