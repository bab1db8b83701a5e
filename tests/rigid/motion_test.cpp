#include "geometry/affine.h"
#include "geometry/mass_properties.h"
#include "rigid/linkages.h"

using namespace pl;

TEST_CASE("a mesh and overlapping shapes have the mass properties of the box that they make", "[rigid]") {
    const Transform place{.scale = {1, -2, 0.5}, .rotate = {{1, 2, 3}, 40}, .translate = {100, 0, 7}};
    const Box whole{{0, 0, 0}, {3, 1, 2}};
    const MassProperties exact = mass_properties_of(std::array{Shape{whole, place}}, 0);
    CHECK(exact.volume == Approx(6));
    CHECK(trace(exact.inertia) == Approx(6.0 * (9 + 4 + 1) / 6));

    const auto check = [&](const std::vector<Shape>& shapes, double tolerance) {
        const MassProperties found = mass_properties_of(shapes, 1 << 17);
        CHECK_WITHIN(found.volume, exact.volume, tolerance);
        CHECK(distance(found.center, exact.center) < tolerance);
        CHECK(distance(found.inertia, exact.inertia) < tolerance * norm(exact.inertia));
    };
    const Box left{{0, 0, 0}, {2, 1, 2}}, right{{1, 0, 0}, {3, 1, 2}};
    check({{box_soup(whole).mesh(), place}}, 1e-12);
    check({{left, place}, {right, place}}, 2e-3);

    const MassProperties rod = mass_properties_of(std::array{Shape{Cylinder{{0, 0, 0}, {0, 0, 4}, 1}}}, 0);
    CHECK(rod.inertia.z.z / rod.volume == Approx(0.5));
    CHECK(rod.inertia.x.x / rod.volume == Approx((3 + 16.0) / 12));
}

TEST_CASE("a free symmetric top precesses as Euler's equations have it, at second order", "[rigid][device]") {
    const Device device = EACH_DEVICE();
    const auto error_at = [&](double step) {
        Scene scene({.time = {.step = step}});
        RigidDef top = hard("top", Box{{-0.1, -0.1, -0.02}, {0.1, 0.1, 0.02}});
        top.angular_velocity = {2, 0, 5};
        scene.add_rigid(top);
        Simulation simulation(scene, device);
        const Vec3 spin = simulation.totals(first_body).angular_momentum;
        simulation.advance_to(0.5);
        CHECK(distance(simulation.totals(first_body).angular_momentum, spin) < 1e-5 * length(spin));
        // Its axis turns about the angular momentum, at that over the transverse moment of inertia.
        const double rate = length(spin) / (1.6 * (0.04 + 0.0016) / 12);
        return distance(simulation.rigid_state(first_body).rotation * along_z,
                        rotation_matrix(spin, 0.5 * rate / degree) * along_z);
    };
    const double coarse = error_at(0.01), fine = error_at(0.005);
    CHECK(fine < 1e-3);
    CHECK(coarse / fine == Approx(4).margin(0.6));
}

TEST_CASE("loads on a rigid body have their resultants", "[rigid]") {
    Scene scene(statics());
    const BodyId body = scene.add_rigid(hard("bar", half_metre_bar));
    scene.add_joint({.name = "weld", .body = body, .point = Vec3{}});
    scene.add_load({.body = body, .where = Shape{Box{{0.3, 0.01, -1}, {0.5, 0.01, 1}}}, .pressure = 1000.0});
    scene.add_load({.body = body, .where = face_at(0, 0.5), .force = Vec3{0, 0, 3}});
    scene.add_load({.body = body, .force = Vec3{0, 1, 0}, .torque = Vec3{2, 0, 0}});
    const Reaction found = run_to(1, scene).reaction(first_joint);
    CHECK(distance(found.force, {0, 4 - 1, -3}) < 1e-4);
    CHECK(distance(found.torque, {-2, 1.5, 4 * 0.4 - 0.25}) < 1e-4);
}

TEST_CASE("a rigid body falls in every integrator, and mass damping slows it", "[rigid]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::backward_euler, Integrator::explicit_steps);
    Scene scene({.time = {.step = 1e-3}, .gravity = downward, .fem = {integrator, {.mass = 2}}});
    scene.add_rigid(hard("stone", cube));
    CHECK_WITHIN(run_to(0.5, scene).rigid_state(first_body).velocity.y, -g / 2 * (1 - std::exp(-1.0)), 1e-3);
}

TEST_CASE("a rigid body is drawn as its surface, and its points can be read", "[rigid]") {
    Scene scene;
    RigidDef def = hard("stone", cube);
    def.shapes.emplace_back(Sphere{{0.5, 0, 0}, 0.1});
    def.velocity = {0, 0, 2};
    scene.add_rigid(def);
    const Simulation simulation = run_to(0.5, scene);
    const BodySnapshot body = simulation.snapshot().bodies[0];
    double volume = 0;
    for (std::size_t k = 0; k < body.triangles.size(); k += 3) {
        volume += determinant(Mat3{body.points[body.triangles[k]], body.points[body.triangles[k + 1]],
                                   body.points[body.triangles[k + 2]]}) /
                  6;
    }
    CHECK_WITHIN(volume, body.totals.volume, 0.02);
    const PointView points = simulation.points(first_body);
    REQUIRE(points.size() == body.points.size());
    CHECK(distance(points.displacement(3), {0, 0, 1}) < 1e-9);
    CHECK(distance(points.position(3), body.points[3]) < 1e-12);
}

TEST_CASE("a load takes the parts of a rigid body's faces that are in its shape, but no grazed sides", "[rigid]") {
    const auto area_from = [](double x) {
        Scene scene;
        scene.add_load({.body = scene.add_rigid(hard("bar", half_metre_bar)),
                        .where = Shape{Box{{x, -1, -1}, {1, 1, 1}}},
                        .pressure = 1.0});
        return Simulation(scene, Device::cpu(1)).load_areas()[0];
    };
    CHECK_WITHIN(area_from(0.25), 0.08 * 0.25 + 0.0004, 1e-4);
    CHECK_WITHIN(area_from(0.499), 0.0004, 1e-4);
}
