// Loads on parts of faces, total forces and torques, and bodies that have no supports.
#include "fem/solids.h"

#include <numbers>

using namespace pl;

namespace {

/// A bar of 10 by 1 by 2, clamped at x = 0.
Scene loaded_bar(LoadDef load, double cell = 1, int order = 2) {
    Scene scene = solid_scene(statics(), bar({10, 1, 2}, cell, order), hooke);
    constrain(scene, "x_min");
    load.body = first_body;
    scene.add_load(load);
    return scene;
}

double area_under(const Shape& shape, double cell = 1) {
    return Simulation(loaded_bar({.where = shape, .pressure = 1}, cell), Device::cpu(1)).load_areas().at(0);
}

} // namespace

TEST_CASE("a patch of pressure has the force and the torque that were drawn, on any mesh", "[fem]") {
    Random random;
    for (int trial = 0; trial < 12; ++trial) {
        const double from = random.uniform(1, 7), to = from + random.uniform(0.3, 2), side = random.uniform(0.5, 2);
        const double margin = trial % 3 == 0 ? 0 : random.uniform(0, 0.1);
        const Box patch{{from, 1 - margin, -margin}, {to, 1 + margin, side}};
        const auto [force, torque] =
            run_to(1, loaded_bar({.where = patch, .pressure = 1}, trial % 4 == 0 ? 0.5 : 1, 1 + trial % 2))
                .reaction(first_support);
        CAPTURE(trial);
        CHECK(distance(force, {0, (to - from) * side, 0}) < 1e-4);
        CHECK(distance(torque / force.y, {-side / 2, 0, (from + to) / 2}) < 1e-4);
    }
}

TEST_CASE("any shape takes the part of the surface that is inside it", "[fem]") {
    constexpr double pi = std::numbers::pi;
    CHECK_WITHIN(area_under(Cylinder{{4.3, 0.9, 1.1}, {4.3, 1.1, 1.1}, 0.7}), pi * 0.49, 1e-3);
    CHECK_WITHIN(area_under(Sphere{{4.7, 1.03, 0.2}, 0.05}), pi * 0.04 * 0.04, 2e-3); // It holds no node.
    CHECK_WITHIN(
        area_under({Box{{-0.5, -0.1, -0.3}, {0.5, 0.1, 0.3}}, {.rotate = {{0, 1, 0}, 30}, .translate = {5, 1, 1}}}),
        0.6, 1e-3);
    CHECK_WITHIN(area_under(box_soup({{4.2, 0.9, 0.3}, {5.7, 1.1, 1.6}}).mesh()), 1.5 * 1.3, 2e-3);
    CHECK_WITHIN(area_under(Plane{{6.3, 0, 0}, {-1, 0, 0}}), 3.7 * 6 + 2, 1e-4);
}

TEST_CASE("side faces that a loose shape only grazes carry no load", "[fem]") {
    CHECK_WITHIN(area_under(Box{{9.7, -1, -1}, {11, 2, 3}}), 2, 1e-4);
    CHECK_WITHIN(area_under(Box{{4.2, 0.9, -1}, {5.8, 2, 3}}, 0.25), 3.2, 1e-4);
    // One that was drawn around an edge takes both its sides.
    CHECK_WITHIN(area_under(Box{{4.2, 0.6, -1}, {4.8, 2, 0.4}}), 2 * 0.6 * 0.4, 1e-3);
}

TEST_CASE("a total force and torque act on faces, else on edges, else on nodes", "[fem][device]") {
    const auto [where, center, torque] =
        GENERATE(table<Selection, Vec3, Vec3>({{Set{"x_max"}, {10, 0.5, 1}, {3, 4, 5}},
                                               {Shape(Box{{4.2, 1, 0.3}, {5.8, 1, 1.1}}), {5, 1, 0.7}, {3, 4, 5}},
                                               {Shape(Box{{10, 1, 0}, {10, 1, 2}}), {10, 1, 1}, {3, 4, 0}},
                                               {Shape(Sphere{{10, 1, 2}, 1e-9}), {10, 1, 2}, {}}}));
    const Vec3 force{1, -2, 3};
    const Reaction found =
        run_to(1, loaded_bar({.where = where, .force = force, .torque = torque}, 1, 1), EACH_DEVICE())
            .reaction(first_support);
    CHECK(distance(found.force, -force) < 1e-5);
    CHECK(distance(found.torque, -torque - cross(center, force)) < 1e-3);
}

TEST_CASE("a torque gives pure bending, and can be steered", "[fem]") {
    Scene scene = solid_scene(statics(), bar({10, 1, 2}, 1, 2), Linear{1, 1e6, 0});
    constrain(scene, "x_min");
    const LoadId load = scene.add_load({.body = first_body, .where = Set{"x_max"}});
    scene.add_probe({"top", first_body, {10, 1, 1}});
    Simulation simulation(scene, Device::cpu(1));
    simulation.steer(load, {.torque = {0, 0, -5}}, 1);
    simulation.advance_to(1);
    CHECK_WITHIN(simulation.stress(first_probe).x.x, 5 * 0.5 / (2.0 / 12), 1e-5);
}

TEST_CASE("a torque stays as given however far it twists a bar", "[fem]") {
    Scene scene(statics());
    scene.add_solid({.name = "bar", .shape = Cylinder{{}, {6, 0, 0}, 1}, .material = rubber, .element_size = 1});
    constrain(scene, "from");
    const double torque = 1e6 / 2.6 * std::numbers::pi / 2 * 2 / 6; // For two radians.
    scene.add_load({.body = first_body, .where = Set{"to"}, .torque = ramp(Vec3{torque, 0, 0})});
    scene.add_probe({"rim", first_body, {6, 0.5, 0}});
    const Simulation simulation = run_to(1, scene);
    CHECK_WITHIN(simulation.reaction(first_support).torque.x, -torque, 1e-6);
    const Vec3 rim = Vec3{0, 0.5, 0} + simulation.displacement(first_probe);
    CHECK_WITHIN(std::atan2(rim.z, rim.y), 2, 0.06);
}

TEST_CASE("a torque that no forces on the selection can make is refused", "[fem]") {
    const Scene scene = loaded_bar({.where = Box{{10, 1, 0}, {10, 1, 2}}, .torque = Vec3{0, 0, 1}});
    CHECK_THAT(message_of([&] { Simulation(scene, Device::cpu(1)); }),
               Mentions("loads.0.select") && Mentions("one line"));
}

TEST_CASE("a static body whose loads balance needs no supports, and stays where it is", "[fem][device]") {
    SceneDef def = statics();
    def.contact.enabled = GENERATE(true, false);
    const Material material = GENERATE(Material(Linear{1, 1e6, 0.3}), Material(StVenantKirchhoff{1, 1e6, 0.3}));
    Scene scene = solid_scene(def, bar({4, 1, 1}, 1, 2), material);
    scene.add_load({.body = first_body, .where = Set{"x_max"}, .force = Vec3{100, 0, 0}});
    scene.add_load({.body = first_body, .where = Set{"x_min"}, .traction = Vec3{-100, 0, 0}});
    scene.add_probe({"corner", first_body, {4, 1, 1}});
    CHECK(distance(run_to(1, scene, EACH_DEVICE()).displacement(first_probe), {2e-4, -1.5e-5, -1.5e-5}) < 5e-8);
}

TEST_CASE("a balloon with no supports swells about its centre, but not if it has weight", "[fem]") {
    const auto balloon = [](const Vec3& gravity) {
        Scene scene(statics(gravity));
        scene.add_solid(
            {.name = "ball", .shape = Sphere{{}, 1}, .material = Linear{1e-3, 1e6, 0.3}, .element_size = 0.5});
        scene.add_load({.body = first_body, .where = Set{"surface"}, .pressure = -1e3});
        scene.add_probe({"pole", first_body, {0, 0.9, 0}});
        return scene;
    };
    CHECK(distance(run_to(1, balloon({})).displacement(first_probe), {0, 0.9 * 0.4e-3, 0}) < 1e-6);
    CHECK_THAT(message_of([&] { run_to(1, balloon({0, -g, 0})); }), Mentions("do not balance"));
}
