#include "rigid/linkages.h"

using namespace pl;

namespace {

Scene hinged_bar(const SceneDef& def, const std::function<void(JointDef&)>& change = [](JointDef&) {}) {
    Scene scene(def);
    JointDef pin = hinge("pin", scene.add_rigid(hard("bar", half_metre_bar)));
    change(pin);
    scene.add_joint(pin);
    return scene;
}

double energy_of(const Simulation& simulation) {
    double sum = 0;
    for (const BodySnapshot& body : simulation.snapshot().bodies) {
        sum += body.totals.kinetic_energy + body.totals.mass * g * body.totals.center.y;
    }
    return sum;
}

} // namespace

TEST_CASE("a pendulum from the level has its exact period, and pulls hardest at the bottom", "[joints][device]") {
    const double quarter = 1.8540746773 * std::sqrt(bar_inertia / (0.2 * g * 0.25)); // An elliptic integral.
    Simulation simulation = run_to(quarter - 1e-3, hinged_bar({.gravity = downward}), EACH_DEVICE());
    simulation.advance_to(quarter + 1e-3);
    CHECK_WITHIN(simulation.reaction(first_joint).force.y, 0.2 * g * (1 + 2 * 0.2 * 0.25 * 0.25 / bar_inertia), 5e-3);
    CHECK(length(simulation.reaction(first_joint).torque) < 1e-4);
    simulation.advance_to(3 * quarter);
    CHECK(simulation.position(first_joint) == Approx(-90).margin(0.5));
}

TEST_CASE("a static pendulum hangs, or rests on its limit", "[joints]") {
    CHECK(run_to(1, hinged_bar(statics(downward))).position(first_joint) == Approx(-90).margin(0.01));
    const Simulation stopped = run_to(1, hinged_bar(statics(downward), [](JointDef& pin) { pin.limits = {-60, 10}; }));
    CHECK(stopped.position(first_joint) == Approx(-60).margin(1e-3));
    CHECK_WITHIN(stopped.reaction(first_joint).torque.z, 0.2 * g * 0.25 / 2, 1e-4);
}

TEST_CASE("a joint does not bounce at its limit", "[joints]") {
    Simulation simulation(hinged_bar({.gravity = downward}, [](JointDef& pin) { pin.limits = {-30, 30}; }),
                          Device::cpu(1));
    for (int frame = 1; frame <= 50; ++frame) {
        simulation.advance_to(0.01 * frame);
        CHECK(simulation.position(first_joint) > -30.001);
        CHECK((frame < 21 || simulation.position(first_joint) < -29.99));
    }
}

TEST_CASE("a hinge under a torque has the speed that its damping and friction leave, and never wraps", "[joints]") {
    const Scene scene = hinged_bar({}, [](JointDef& pin) {
        pin.drive = {Drive::Kind::force, 0.7};
        pin.damping = 0.05;
        pin.friction = 0.2;
    });
    const double time = bar_inertia / 0.05, angle = 10 * (2 - time * (1 - std::exp(-2 / time)));
    CHECK_WITHIN(run_to(2, scene).position(first_joint), angle / degree, 1e-3);
    const Scene held = hinged_bar({.gravity = downward}, [](JointDef& pin) { pin.friction = 0.5; }); // It needs 0.49.
    CHECK(std::abs(run_to(1, held).position(first_joint)) < 1e-4);
}

TEST_CASE("a drive starts at its first position, and gives no more than its greatest force", "[joints]") {
    const auto driven = [](double max_force) {
        return hinged_bar({.gravity = downward}, [=](JointDef& pin) {
            pin.drive = {Drive::Kind::position, Keyed<double>::from_keys({{0, -90}, {0.5, 0}}), max_force};
            pin.damping = 0.1;
        });
    };
    CHECK(distance(Simulation(driven(10), Device::cpu(1)).totals(first_body).center, {0, -0.25, 0}) < 1e-12);
    CHECK(std::abs(run_to(1, driven(10)).position(first_joint)) < 1e-4);
    CHECK(run_to(5, driven(0.2 * g * 0.25 / 2)).position(first_joint) == Approx(-60).margin(0.01));
}

TEST_CASE("a crank and slider is a closed loop, and its drive does the work of the load", "[joints][device]") {
    const Integrator integrator = GENERATE(Integrator::statics, Integrator::bdf2);
    Scene scene({.time = {.step = 0.02}, .fem = {integrator}});
    const BodyId crank = scene.add_rigid(hard("crank", Box{{0, -0.01, 0}, {0.1, 0.01, 0.01}}, 1e-2));
    const BodyId rod = scene.add_rigid(hard("rod", Box{{0.1, -0.01, 0}, {0.4, 0.01, 0.01}}, 1e-2));
    const BodyId piston = scene.add_rigid(hard("piston", Box{{0.39, -0.02, 0}, {0.45, 0.02, 0.01}}, 1e-2));
    JointDef motor = hinge("motor", crank);
    motor.drive = {Drive::Kind::velocity, 450.0};
    scene.add_joint(motor);
    scene.add_joint(hinge("big_end", rod, {0.1, 0, 0}, crank));
    scene.add_joint(hinge("small_end", piston, {0.4, 0, 0}, rod));
    const JointId bore = scene.add_joint(slider("bore", piston, along_x));
    scene.add_load({.body = piston, .force = Vec3{10, 0, 0}});
    Simulation simulation = run_to(0.999, scene, EACH_DEVICE());
    simulation.advance_to(1);
    CHECK(simulation.position(first_joint) == Approx(450).margin(1e-4));
    CHECK(simulation.position(bore) == Approx(std::sqrt(0.08) - 0.4).margin(1e-7));
    CHECK_WITHIN(simulation.reaction(first_joint).torque.z, 10 * 0.1, 5e-3);
}

TEST_CASE("a light chain swings a weight 10,000 times as heavy, and neither drifts nor gains energy", "[joints]") {
    Scene scene({.gravity = downward});
    std::optional<BodyId> last;
    for (int link = 0; link < 6; ++link) {
        const Vec3 top{0.1 * link, 0, 0};
        const Shape shape = link < 5 ? Shape{Box{top - Vec3{0, 0.005, 0.005}, top + Vec3{0.1, 0.005, 0.005}}}
                                     : Shape{Sphere{top + Vec3{0.05, 0, 0}, 0.05}};
        const BodyId body = scene.add_rigid(hard("link" + std::to_string(link), shape, link < 5 ? 100 : 19100));
        scene.add_joint({.name = "ball" + std::to_string(link),
                         .type = JointType::ball,
                         .body = body,
                         .other = last,
                         .point = top});
        last = body;
    }
    const ProbeId end = scene.add_probe({"end", {4}, {0.5, 0, 0}}), eye = scene.add_probe({"eye", {5}, {0.5, 0, 0}});
    const Simulation simulation = run_to(1, scene);
    CHECK(distance(simulation.displacement(end), simulation.displacement(eye)) < 1e-7);
    CHECK(energy_of(simulation) < 0.002 * 10 * g * 0.55);
    CHECK(energy_of(simulation) > -0.03 * 10 * g * 0.55);
}

TEST_CASE("a joint that mimics another is a gear, which passes its load on", "[joints][device]") {
    Scene scene = hinged_bar(statics(), [](JointDef& pin) { pin.drive = {Drive::Kind::position, 40.0}; });
    const BodyId rack = scene.add_rigid(hard("rack", {cube, {.translate = {0, 0, 1}}}));
    JointDef rail = slider("rail", rack, along_x);
    rail.mimic = {first_joint, -0.002, 0.01};
    const JointId follower = scene.add_joint(rail);
    scene.add_load({.body = rack, .force = Vec3{5, 0, 0}});
    const Simulation simulation = run_to(1, scene, EACH_DEVICE());
    CHECK(simulation.position(follower) == Approx(-0.07).margin(1e-7));
    CHECK_WITHIN(simulation.reaction(follower).force.x, -5, 1e-4);
    CHECK_WITHIN(simulation.drive_force(first_joint), 5 * 0.002 / degree, 1e-4);
    CHECK(length(simulation.reaction(first_joint).torque) < 1e-4); // The drive and the gear cancel on the bar.
}

TEST_CASE("a program steers a drive, and a restored state goes on with the same bits", "[joints][device]") {
    Scene scene = hinged_bar({.gravity = downward});
    scene.add_rigid(hard("box", {cube, {.translate = {0.3, 0.02, -0.05}}}, 100));
    Simulation simulation(scene, EACH_DEVICE());
    simulation.steer(first_joint, Drive::Kind::position, 5, 0.1);
    simulation.advance_to(0.1);
    CHECK(simulation.position(first_joint) == Approx(5).margin(1e-4));
    simulation.steer(first_joint, Drive::Kind::velocity, 100, 0.2);
    simulation.advance_to(0.15);
    const SavedState saved = simulation.save();
    simulation.advance_to(0.2);
    CHECK(simulation.position(first_joint) == Approx(10).margin(1e-4));
    const RigidState first = simulation.rigid_state(second_body);
    const Vec3 torque = simulation.reaction(first_joint).torque;
    simulation.restore(saved);
    simulation.advance_to(0.2);
    CHECK(simulation.rigid_state(second_body).rotation == first.rotation);
    CHECK(simulation.reaction(first_joint).torque == torque);
}

TEST_CASE("a drive that cannot be met is named", "[joints]") {
    Scene scene = hinged_bar({}, [](JointDef& pin) { pin.drive = {Drive::Kind::position, ramp(30.0)}; });
    scene.add_joint({.name = "weld", .body = first_body});
    CHECK_THAT(message_of<SimulationError>([&] { run_to(1, scene); }), Mentions("against joint"));
}

TEST_CASE("a driven ball and the block that it dents carry the same force", "[joints]") {
    Scene scene(statics());
    const BodyId pad = scene.add_solid({.name = "pad",
                                        .shape = Box{{-0.1, -0.1, -0.1}, {0.1, 0, 0.1}},
                                        .material = rubber,
                                        .order = 1,
                                        .element_size = 0.025});
    const BodyId ball = scene.add_rigid(hard("ball", Sphere{{0, 0.05, 0}, 0.05}));
    JointDef press = slider("press", ball, -along_y);
    press.drive = {Drive::Kind::position, ramp(0.01)};
    scene.add_joint(press);
    scene.add_support({.name = "base", .body = pad, .where = Set{"y_min"}});
    const Simulation simulation = run_to(1, scene);
    const double force = simulation.reaction(first_support).force.y;
    CHECK(force > 300); // Hertz's is 328, and a coarse block of this depth is stiffer.
    CHECK_WITHIN(simulation.reaction(first_joint).force.y, -force, 2e-3);
    CHECK_WITHIN(simulation.contact_force(ball, pad).y, force, 2e-3);
}

TEST_CASE("two hinges whose axes miss each other are named", "[joints]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::statics);
    Scene scene = hinged_bar({.gravity = downward, .fem = {integrator}},
                             [](JointDef& pin) { pin.drive = {Drive::Kind::velocity, 40.0}; });
    scene.add_joint(hinge("second", first_body, {2e-3, 0, 0.01}));
    CHECK_THAT(message_of<SimulationError>([&] { run_to(1, scene); }), Mentions("joint \"second\""));
}

TEST_CASE("two hinges that nearly line up turn as one", "[joints][device]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::statics);
    const double misfit = GENERATE(1e-6, 1e-4);
    CAPTURE(integrator, misfit);
    Scene scene = hinged_bar({.gravity = downward, .fem = {integrator}},
                             [](JointDef& pin) { pin.drive = {Drive::Kind::velocity, 60.0}; });
    const JointId second = scene.add_joint(hinge("second", first_body, {misfit, 0, 0.01}));
    Simulation simulation = run_to(0.999, scene, EACH_DEVICE());
    simulation.advance_to(1);
    CHECK(simulation.position(second) == Approx(60).margin(1e-4));
    const Vec3 one = simulation.reaction(first_joint).force, other = simulation.reaction(second).force;
    CHECK_WITHIN(simulation.reaction(first_joint).torque.z, 0.2 * g * 0.25 * 0.5, 5e-3);
    CHECK(length(one) + length(other) < 1.1 * 0.2 * g); // They do not strain against each other.
}

TEST_CASE("a parallelogram with a third crank turns, though its lengths and axes are rounded", "[joints]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::statics);
    const auto [longer, tilt] = GENERATE(table<double, double>({{0, 0}, {1e-6, 0}, {0, 1e-6}, {1e-6, 1e-4}}));
    CAPTURE(integrator, longer, tilt);
    Scene scene({.gravity = downward, .contact = {.enabled = false}, .fem = {integrator}});
    const BodyId coupler = scene.add_rigid(hard("coupler", Box{{0, 0.09, 0}, {0.4, 0.11, 0.01}}));
    for (int k = 0; k < 3; ++k) {
        const Vec3 foot{0.2 * k, k == 1 ? 0.05 : 0, 0}, head = foot + Vec3{0, 0.1 + (k == 2 ? longer : 0), 0};
        const std::string name = "crank" + std::to_string(k);
        const BodyId crank = scene.add_rigid(hard(name, Cylinder{foot, head, 0.005}, 1e-3));
        JointDef low = hinge(name + "_foot", crank, foot), high = hinge(name + "_head", coupler, head, crank);
        low.drive = k == 0 ? std::optional<Drive>({Drive::Kind::velocity, 420.0}) : std::nullopt;
        high.axis = Vec3{k == 1 ? tilt : 0, 0, 1};
        scene.add_joint(low);
        scene.add_joint(high);
    }
    Simulation simulation = run_to(0.999, scene);
    simulation.advance_to(1);
    const Totals moved = simulation.totals(coupler);
    CHECK(distance(moved.center, {0.2 - 0.1 * std::sin(60 * degree), 0.05, 0.005}) < 1e-4);
    CHECK_WITHIN(simulation.reaction(first_joint).torque.z, -moved.mass * g * 0.1 * std::sin(60 * degree), 0.02);
}

TEST_CASE("the time step that is announced allows for a fast drive", "[joints]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::statics);
    const Keyed<double> speed = integrator == Integrator::bdf2 ? ramp(4000.0) : Keyed<double>(4000.0);
    const Scene scene =
        hinged_bar({.fem = {integrator}}, [&](JointDef& pin) { pin.drive = {Drive::Kind::velocity, speed}; });
    CHECK_WITHIN(1 / Simulation(scene).statistics().step, static_cast<double>(run_to(1, scene).statistics().steps),
                 0.15);
}

TEST_CASE("a joint's damping in a static analysis gets a warning", "[joints]") {
    const auto warnings_with = [](Integrator integrator) {
        return Simulation(hinged_bar({.fem = {integrator}}, [](JointDef& pin) { pin.damping = 1; })).warnings();
    };
    CHECK_THAT(warnings_with(Integrator::statics).at(0), Mentions(".damping has no effect"));
    CHECK(warnings_with(Integrator::bdf2).empty());
}

TEST_CASE("a static chain swings down from the level, and hangs", "[joints]") {
    Scene scene(statics(downward));
    std::optional<BodyId> last;
    for (int link = 0; link < 3; ++link) {
        const Vec3 top{0.5 * link, 0, 0};
        const BodyId body = scene.add_rigid(hard("link" + std::to_string(link), {half_metre_bar, {.translate = top}}));
        scene.add_joint(hinge("pin" + std::to_string(link), body, top, std::exchange(last, body)));
    }
    CHECK(distance(run_to(1, scene).totals({2}).center, {0, -1.25, 0}) < 1e-3);
}
