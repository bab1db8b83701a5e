// A free muscle shortens along its fibre to 1 / sqrt(1 + tension / mu) of its length.
#include "collision/blocks.h"

using namespace pl;

namespace {

/// `strain` is the component that the tension acts on.
Hyperelastic muscle_along(const std::string& strain, double ramp_time) {
    return {
        1000, "mu/2 * (I1 - 3) - mu * log(J) + tension * " + strain, {{"mu", 5e4}, {"tension", ramp(2e4, ramp_time)}}};
}

Vec3 size_of_points(const BodySnapshot& body) {
    Bounds bounds;
    for (const Vec3& point : body.points) {
        bounds = bounds.with(point);
    }
    return bounds.size();
}

/// Checks that a body has shortened along one of the scene's axes, and kept its size along the others.
void check_shortening(const BodySnapshot& before, const BodySnapshot& after, int along, double error) {
    for (int axis = 0; axis < 3; ++axis) {
        CAPTURE(after.name, axis);
        CHECK_WITHIN(size_of_points(after)[axis] / size_of_points(before)[axis], axis == along ? sqrt(5.0 / 7) : 1,
                     error);
    }
}

const Transform x_to_y_to_z{.rotate = {{1, 1, 1}, 120}, .translate = {0.1, 0, 0}};
constexpr Box muscle_shape{{0, 0, 0}, {0.02, 0.02, 0.02}};

} // namespace

TEST_CASE("the fibre and the sheet of a solid turn with its shape", "[formula][device]") {
    const int axis = GENERATE(0, 1);
    const Material muscle = muscle_along(axis == 0 ? "E11" : "E22", 1);
    Tetrahedra mesh = bar(muscle_shape.max, 0.02, 1);
    mesh.sets.push_back({.name = "all", .elements = {0, 1, 2, 3, 4, 5}});
    Scene scene(statics());
    scene.add_solid({.name = "plain", .shape = muscle_shape, .material = muscle, .element_size = 0.02});
    scene.add_solid(
        {.name = "turned", .shape = {Mesh(mesh), x_to_y_to_z}, .material = std::vector<SetMaterial>{{"all", muscle}}});
    for (const std::size_t b : {0, 1}) {
        for (std::size_t k = 0; k < 3; ++k) {
            const std::string set = std::string(1, "xyz"[k]) + "_min";
            scene.add_support({.name = set + std::to_string(b),
                               .body = {b},
                               .where = Set{set},
                               .axes = std::string(1, "xyz"[(k + b) % 3])});
        }
    }
    Simulation simulation(scene, EACH_DEVICE());
    const Snapshot before = simulation.snapshot();
    simulation.advance_to(1);
    check_shortening(before.bodies[0], simulation.snapshot().bodies[0], axis, 1e-6);
    check_shortening(before.bodies[1], simulation.snapshot().bodies[1], axis + 1, 1e-6);
    CHECK(std::get<Hyperelastic>(std::get<1>(scene.solids()[1].material)[0].material).fibre == Vec3{1, 0, 0});
}

TEST_CASE("the fibre of particles turns with their shape", "[formula][device]") {
    const Material muscle = muscle_along("E11", 0.03);
    Scene scene = block_scene({}, {.shape = muscle_shape, .material = muscle});
    scene.add_particles({.name = "turned",
                         .shape = {muscle_shape, x_to_y_to_z},
                         .material = muscle,
                         .variations = {{"density", {.name = "density", .median = 1000}}}});
    Simulation simulation(scene, EACH_DEVICE());
    const Snapshot before = simulation.snapshot();
    simulation.advance_to(0.035);
    check_shortening(before.bodies[0], simulation.snapshot().bodies[0], 0, 0.01);
    check_shortening(before.bodies[1], simulation.snapshot().bodies[1], 1, 0.01);
}
