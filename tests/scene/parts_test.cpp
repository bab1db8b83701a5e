#include "pliant/scene.h"
#include "scene/warnings.h"
#include "support/testing.h"

using namespace pl;

namespace {

const Box cube{{0, 0, 0}, {1, 1, 1}};
const NeoHookean gel{.density = 1000, .young = 1e5, .poisson = 0.3};

struct Bench {
    Scene scene;
    BodyId bar = scene.add_rigid({.name = "bar", .shapes = {cube}, .density = 10});
    BodyId arm = scene.add_rigid({.name = "robot/arm", .shapes = {cube}, .density = 10});
    BodyId weight = scene.add_rigid({.name = "weight", .inertial = Inertial{.mass = 1}});
    BodyId pad = scene.add_solid({.name = "pad", .shape = cube, .material = gel, .element_size = 1});
    BodyId jet = scene.add_emitter({.name = "jet", .material = gel, .radius = 1, .velocity = {0, 1, 0}});
    JointDef hinge{.name = "pin", .type = JointType::hinge, .body = bar, .point = Vec3{}, .axis = Vec3{0, 0, 1}};
};

std::string all_warnings(const Scene& scene) {
    std::string text;
    for (const std::string& warning : scene_warnings(scene)) {
        text += warning + "\n";
    }
    return text;
}

} // namespace

TEST_CASE_METHOD(Bench, "a bad joint is refused by its name, and is not added", "[scene]") {
    const JointId weld = scene.add_joint({.name = "weld", .body = arm});
    const JointId rail =
        scene.add_joint({.name = "rail", .type = JointType::slider, .body = arm, .axis = Vec3{1, 0, 0}});
    const auto refusal = [&](const auto& change) {
        JointDef def = hinge;
        change(def);
        return message_of([&] { scene.add_joint(def); });
    };
    CHECK_THAT(refusal([&](auto& j) { j.body = pad; }), Mentions("joints.pin.body: ") && Mentions("tie it"));
    CHECK_THAT(refusal([&](auto& j) { j.other = jet; }), Mentions("joints.pin.other: a joint connects rigid"));
    CHECK_THAT(refusal([&](auto& j) { j.other = bar; }), Mentions("joints.pin.other: it is the same"));
    CHECK_THAT(refusal([](auto& j) { j.other = BodyId{99}; }), Mentions("joints.pin.other: must be an id"));
    CHECK_THAT(refusal([](auto& j) { j.axis.reset(); }), Mentions("joints.pin.axis: "));
    CHECK_THAT(refusal([](auto& j) { j.axis = Vec3{}; }), Mentions("joints.pin.axis: is a direction"));
    CHECK_THAT(refusal([](auto& j) { j.point.reset(); }), Mentions("joints.pin.point: "));
    CHECK_THAT(refusal([](auto& j) { j.limits = {2, 1}; }), Mentions("joints.pin.limits: must be [low, high]"));
    CHECK_THAT(refusal([](auto& j) { j.limits = {NAN, 1}; }), Mentions("joints.pin.limits: must be a number"));
    CHECK_THAT(refusal([](auto& j) { j.damping = -1; }), Mentions("joints.pin.damping: must be 0 or more"));
    CHECK_THAT(refusal([](auto& j) { j.drive = Drive{.max_force = 0}; }), Mentions("joints.pin.drive.max_force: "));
    CHECK_THAT(refusal([](auto& j) { j.mimic = Mimic{}; }), Mentions("joints.pin.mimic.joint: must be an id"));
    CHECK_THAT(refusal([&](auto& j) { j.mimic = Mimic{weld}; }), Mentions("\"weld\" has no position"));
    hinge.mimic = Mimic{rail};
    CHECK_THAT(refusal([](auto& j) { j.drive = Drive{}; }), Mentions("joints.pin.mimic: the drive's position"));
    CHECK_THAT(refusal([](auto& j) { j.type = JointType::ball; }), Mentions("joints.pin.mimic: it is for a hinge"));
    hinge.drive = Drive{.kind = Drive::Kind::force};
    CHECK(scene.add_joint(hinge).index == 2);
    CHECK(scene.joint("pin").index == 2);
}

TEST_CASE_METHOD(Bench, "parts that report a force have different names", "[scene]") {
    scene.add_joint(hinge);
    scene.add_tie({.name = "glue", .body = pad, .other = bar});
    CHECK_THAT(message_of([&] { scene.add_tie({.name = "pin", .body = pad, .other = arm}); }),
               Mentions("ties.pin.name: a joint and a tie are both named"));
    CHECK_THAT(message_of([&] { scene.add_collider({.name = "glue", .shape = cube}); }), Mentions("a tie and a coll"));
    CHECK_THAT(message_of([&] { scene.add_support({.name = "pin", .body = pad}); }), Mentions("a joint and a support"));
    CHECK_THAT(message_of([&] { scene.add_rigid({.name = "jet"}); }), Mentions("\"jet\" is used twice"));
    CHECK_THAT(message_of([&] { scene.tie("glu"); }), Mentions("did you mean glue?"));
}

TEST_CASE_METHOD(Bench, "ties, loads, supports and pairs must suit their bodies", "[scene]") {
    const auto tie = [&](BodyId body, BodyId other, const std::optional<Selection>& where = {}) {
        return message_of([&] { scene.add_tie({"glue", body, where, other}); });
    };
    CHECK_THAT(tie(pad, pad), Mentions("ties.glue.other: it is the same"));
    CHECK_THAT(tie(pad, jet), Mentions("ties.glue.other: \"jet\" is poured"));
    CHECK_THAT(tie(weight, pad), Mentions("ties.glue.body: \"weight\" has no surface"));
    CHECK_THAT(tie(bar, pad, Set{"top"}), Mentions("ties.glue.select: \"bar\" is rigid"));
    CHECK_THAT(message_of([&] { scene.add_support({"grip", bar, cube}); }), Mentions("\"joints\""));
    CHECK_THAT(message_of([&] { scene.add_load({.body = bar, .where = Set{"top"}}); }), Mentions("loads.0.select: "));
    CHECK_THAT(message_of([&] { scene.add_load({.body = weight, .pressure = 1}); }), Mentions("has no surface"));
    CHECK(scene.add_load({.body = weight, .force = {1, 0, 0}}).index == 0);
    scene.add_contact_pair({bar, pad, 0.5});
    CHECK_THAT(message_of([&] { scene.add_contact_pair({pad, bar}); }), Mentions("contact.pairs.1: contact.pairs.0"));
    CHECK_THAT(message_of([&] { scene.add_contact_pair({pad, arm, -1}); }), Mentions("contact.pairs.1.friction: "));
}

TEST_CASE("an inertia is admitted if no principal moment is negative", "[scene]") {
    const Vec3 u = Vec3{1, 2, 2} / 3.0, v = Vec3{2, 1, -2} / 3.0, w = cross(u, v);
    const auto add = [&](double a, double b, double c) {
        const Mat3 inertia = a * outer(u, u) + b * outer(v, v) + c * outer(w, w);
        Scene().add_rigid({.name = "a", .inertial = Inertial{.inertia = inertia}});
    };
    for (const double unit : {1e-20, 1.0, 1e20}) {
        CHECK_NOTHROW(add(unit, 2 * unit, 2.5 * unit));
        CHECK_NOTHROW(add(unit, unit, 0));
        CHECK_THROWS_WITH(add(unit, unit, -1e-3 * unit), Mentions("bodies.a.inertial.inertia: "));
        CHECK_THROWS_WITH(add(10 * unit, -0.1 * unit, -0.1 * unit), Mentions("negative principal moment"));
    }
    CHECK_NOTHROW(add(0, 0, 0));
    CHECK_THROWS_WITH(Scene().add_rigid({.name = "a", .density = 1}), Mentions("bodies.a.shape: "));
    CHECK_THROWS_WITH(Scene().add_rigid({.name = "a", .shapes = {cube}}), Mentions("bodies.a.density: "));
    CHECK_THROWS_WITH(Scene().add_rigid({.name = "a", .shapes = {cube, Plane{}}, .density = 1}),
                      Mentions("bodies.a.shape.1: a plane"));
}

TEST_CASE("a scene takes its limit of bodies and of joints, and no more", "[scene]") {
    Scene scene;
    const auto add_body = [&](const std::string& name) { return scene.add_rigid({name, {cube}, 1}); };
    for (std::size_t i = 0; i < Scene::max_parts; ++i) {
        scene.add_joint({.name = std::to_string(i), .body = add_body(std::to_string(i))});
    }
    CHECK(scene.joints()[scene.joint("1234").index].body == scene.body("1234"));
    CHECK_THROWS_WITH(add_body("more"), Mentions("bodies: a scene can have at most 10000"));
    CHECK_THROWS_WITH(scene.add_joint({.name = "more", .body = {0}}), Mentions("joints: a scene can have at most"));
}

TEST_CASE("settings that rigid bodies and joints do not use are named, and no others", "[scene]") {
    const auto warnings = [](const SceneDef& def, JointDef joint = {}, std::optional<ContactPairDef> pair = {}) {
        Scene scene(def);
        joint.name = "j";
        joint.body = scene.add_rigid({"a", {cube}, 1});
        joint.other = scene.add_rigid({"b", {cube}, 1});
        scene.add_joint(joint);
        scene.add_contact_pair(pair.value_or(ContactPairDef{{1}, {0}}));
        return all_warnings(scene);
    };
    CHECK(warnings({.time = {.step = 2},
                    .contact = {.friction = 1, .stick = true, .gap = 1e-3},
                    .output = {{{"displacement", "velocity"}}},
                    .fem = {.integrator = Integrator::backward_euler, .damping = {.mass = 1}}})
              .empty());
    CHECK_THAT(warnings({.fem = {.damping = {.stiffness = 1}}}), Mentions("fem.damping.stiffness has no effect"));
    CHECK_THAT(warnings({.fem = {.integrator = Integrator::explicit_steps}}), Mentions("always step implicitly"));
    CHECK_THAT(warnings({.mpm = {.cell = 1}}), Mentions("mpm.cell has no effect"));
    CHECK_THAT(warnings({.output = {{{"stress"}}}}), Mentions("\"stress\" in output.fields"));
    CHECK_THAT(warnings({}, {.axis = Vec3{1, 0, 0}, .damping = 1}), Mentions("j.axis") && Mentions("j.damping"));
    const Drive late{Drive::Kind::force, Keyed<double>::from_keys({{2, 0}, {3, 1}}), 5};
    CHECK_THAT(warnings({}, {.type = JointType::slider, .axis = Vec3{1, 0, 0}, .drive = late}),
               Mentions("the change in joints.j.drive.force") && Mentions("joints.j.drive.max_force"));
    CHECK_THAT(warnings({}, {}, ContactPairDef{{0}, {1}, 0.5, false}), Mentions("contact.pairs.0.friction"));
    CHECK_THAT(warnings({}, {}, ContactPairDef{{0}, {0}}), Mentions("cannot touch itself"));
}
