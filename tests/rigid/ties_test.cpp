#include "pliant/exec/executor.h"
#include "rigid/linkages.h"

using namespace pl;

namespace {

constexpr Linear plain{.density = 1000, .young = 1e6, .poisson = 0.3};
constexpr Box near_half{{0, 0, 0}, {1, 1, 1}}, far_half{{1, 0, 0}, {2, 1, 1}};

double worst_stress_error(const Simulation& simulation, BodyId body, const Mat3& expected) {
    const std::span<const Mat3> there = simulation.stresses(body);
    std::vector<Mat3> stresses(there.size());
    simulation.executor().download(stresses.data(), there.data(), there.size_bytes());
    double worst = 0;
    for (const Mat3& stress : stresses) {
        worst = std::max(worst, distance(stress, expected));
    }
    return worst;
}

} // namespace

TEST_CASE("a tie passes the patch test between meshes of any sizes and orders", "[ties][device]") {
    const Device device = EACH_DEVICE();
    const auto [order, other_order, on_fine_side] =
        GENERATE(std::tuple{1, 1, true}, std::tuple{2, 1, false}, std::tuple{2, 2, true});
    CAPTURE(order, other_order, on_fine_side);
    if (device.backend == Backend::cuda && order == 2) {
        return; // The emulator would take minutes.
    }
    Scene scene(statics());
    const BodyId a =
        scene.add_solid({.name = "a", .shape = near_half, .material = plain, .order = order, .element_size = 0.5});
    const BodyId b = scene.add_solid(
        {.name = "b", .shape = far_half, .material = plain, .order = other_order, .element_size = 0.34});
    scene.add_tie({.name = "glue", .body = on_fine_side ? b : a, .other = on_fine_side ? a : b});
    for (const char* axis : {"x", "y", "z"}) {
        scene.add_support({.name = axis, .body = a, .where = Set{std::string(axis) + "_min"}, .axes = axis});
    }
    scene.add_load({.body = b, .where = Set{"x_max"}, .force = Vec3{1000, 0, 0}});
    const Simulation simulation = run_to(1, scene, device);
    const double sign = on_fine_side ? -1 : 1;
    CHECK(distance(simulation.reaction(first_tie).force, {sign * 1000, 0, 0}) < 0.1);
    CHECK(distance(simulation.reaction(first_tie).torque, {0, sign * 500, -sign * 500}) < 1);
    CHECK(worst_stress_error(simulation, a, {{1000, 0, 0}, {}, {}}) < 1);
    CHECK(worst_stress_error(simulation, b, {{1000, 0, 0}, {}, {}}) < 1);
}

TEST_CASE("a rigid cap stretches and twists a bar by the formulas, whichever is the tie's body", "[ties]") {
    const bool on_cap = GENERATE(false, true);
    Scene scene(statics());
    const BodyId rod = scene.add_solid({.name = "rod",
                                        .shape = Cylinder{{0, 0, 0}, {1, 0, 0}, 0.2},
                                        .material = Linear{1, 1e6, 0},
                                        .element_size = 0.15});
    const BodyId cap = scene.add_rigid(hard("cap", Box{{1, -0.3, -0.3}, {1.1, 0.3, 0.3}}));
    scene.add_tie({.name = "glue", .body = on_cap ? cap : rod, .where = face_at(0, 1), .other = on_cap ? rod : cap});
    scene.add_support({.name = "wall", .body = rod, .where = face_at(0, 0)});
    scene.add_load({.body = cap, .force = Vec3{100, 0, 0}, .torque = Vec3{1, 0, 0}});
    const Simulation simulation = run_to(1, scene);
    const double area = std::numbers::pi * 0.04;
    CHECK_WITHIN(simulation.totals(cap).center.x - 1.05, 100 / (1e6 * area), 3e-3);
    CHECK_WITHIN(simulation.rigid_state(cap).rotation.z.y, 1 / (5e5 * area * 0.02), 5e-3);
    CHECK_WITHIN(simulation.reaction(first_tie).force.x, on_cap ? -100 : 100, 1e-4);
    CHECK_WITHIN(simulation.reaction(first_tie).torque.x, on_cap ? -1 : 1, 1e-3);
}

TEST_CASE("a weight on a tied spring has its period at the default time step, in explicit steps too", "[ties]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    Scene scene({.time = {.end = 2}, .gravity = downward, .fem = {integrator}});
    const BodyId spring = scene.add_solid({.name = "spring",
                                           .shape = Box{{0, 0, 0}, {0.02, 0.1, 0.02}},
                                           .material = Linear{30, 1e6, 0},
                                           .order = 1,
                                           .element_size = 0.02});
    const BodyId bob = scene.add_rigid(hard("bob", Box{{-0.015, -0.04, -0.015}, {0.035, 0, 0.035}}, 1e4));
    scene.add_tie({.name = "glue", .body = spring, .other = bob});
    scene.add_support({.name = "hook", .body = spring, .where = Set{"y_max"}});
    Simulation simulation(scene, Device::cpu(1));
    for (const double time : {0.05, 0.075, 0.125}) {
        simulation.advance_to(time);
        CHECK((-0.02 - simulation.totals(bob).center.y) / (g / 4000) ==
              Approx(1 - std::cos(std::sqrt(4000.0) * time)).margin(0.04));
    }
}

TEST_CASE("a ball that is tied across a gap turns with its block, free of strain", "[ties]") {
    Scene scene(statics());
    const BodyId ball = scene.add_solid(
        {.name = "ball", .shape = Sphere{{0.104, 0, 0}, 0.05}, .material = rubber, .order = 1, .element_size = 0.03});
    const BodyId block = scene.add_solid({.name = "block",
                                          .shape = Box{{0, -0.05, -0.05}, {0.053, 0.05, 0.05}},
                                          .material = rubber,
                                          .order = 1,
                                          .element_size = 0.05});
    scene.add_tie({.name = "glue", .body = block, .other = ball});
    scene.add_support(
        {.name = "turn", .body = block, .where = Set{"x_min"}, .motion = {.rotate = {along_z, ramp(90.0)}}});
    const Simulation simulation = run_to(1, scene);
    CHECK(distance(simulation.totals(ball).center, {0, 0.104, 0}) < 1e-3);
    CHECK(simulation.peak_stress(ball).von_mises < 1e-6 * rubber.young);
}

TEST_CASE("solids stick where they start touching, and where they come to touch", "[ties]") {
    const double gap = GENERATE(0.0, 0.02);
    Scene scene({.time = {.step = 0.125}, .contact = {.stick = true}, .fem = {Integrator::statics}});
    const Linear material{1, 1e6, 0};
    const BodyId a =
        scene.add_solid({.name = "a", .shape = near_half, .material = material, .order = 1, .element_size = 0.5});
    const BodyId b = scene.add_solid({.name = "b",
                                      .shape = {far_half, {.translate = {gap, 0, 0}}},
                                      .material = material,
                                      .order = 1,
                                      .element_size = 0.34});
    scene.add_support({.name = "wall", .body = a, .where = Set{"x_min"}});
    scene.add_support({.name = "grip",
                       .body = b,
                       .where = Set{"x_max"},
                       .motion = {.translate = Keyed<Vec3>::from_keys(
                                      {{0, {}}, {0.5, {-gap - 0.001, 0, 0}}, {1, {0.01 - gap, 0, 0}}})}});
    CHECK_WITHIN(run_to(1, scene).contact_force(a, b).x, 1e6 * 0.01 / 2, gap == 0 ? 1e-3 : 0.02);
}

TEST_CASE("a tie within one mesh joins its pieces", "[ties]") {
    Tetrahedra mesh = bar({1, 1, 1}, 0.5, 1);
    const Tetrahedra far = mapped(bar({1, 1, 1}, 1.0 / 3, 1), [](const Vec3& p) { return p + along_x; });
    const auto first = static_cast<std::uint32_t>(mesh.nodes.size());
    mesh.nodes.insert(mesh.nodes.end(), far.nodes.begin(), far.nodes.end());
    std::ranges::transform(far.elements, std::back_inserter(mesh.elements),
                           [&](std::uint32_t node) { return first + node; });
    for (const MeshSet& set : far.sets) {
        MeshSet& own = mesh.sets.emplace_back(MeshSet{"far_" + set.name});
        for (const auto& [a, b, c] : set.faces) {
            own.faces.push_back({first + a, first + b, first + c});
        }
    }
    mesh.ties = {{"glue", "far_x_min", "x_max"}};
    Scene scene = solid_scene(statics(), mesh, Linear{1, 1e6, 0});
    constrain(scene, "x_min");
    scene.add_load({.body = first_body, .where = Set{"far_x_max"}, .force = Vec3{1000, 0, 0}});
    CHECK(worst_stress_error(run_to(1, scene), first_body, {{1000, 0, 0}, {}, {}}) < 1);
}

TEST_CASE("two rigid bodies that are tied are one, and a tie with nothing near it is named", "[ties]") {
    const auto tied = [](double gap, bool rigid) {
        Scene scene(statics(downward));
        const BodyId a = scene.add_rigid(hard("a", cube));
        const BodyId b = rigid ? scene.add_rigid(hard("b", {cube, {.translate = {0.1 + gap, 0, 0}}}))
                               : scene.add_solid(block("b", {0.1 + gap, 0, 0}));
        scene.add_joint({.name = "weld", .body = a});
        scene.add_tie({.name = "glue", .body = b, .other = a});
        return run_to(1, scene).reaction(first_tie);
    };
    const bool rigid = GENERATE(true, false);
    const Reaction found = tied(0, rigid);
    CHECK(distance(found.force, -downward) < 1e-3);
    CHECK(distance(found.torque, cross(Vec3{0.15, 0.05, 0.05}, -downward)) < 1e-3);
    CHECK_THAT(message_of([&] { tied(0.03, rigid); }), Mentions("ties.glue") && Mentions("nothing to bond"));
}
