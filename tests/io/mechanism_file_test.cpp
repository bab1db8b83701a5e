#include "pliant/files.h"
#include "support/testing.h"

using namespace pl;

namespace {

const std::string mechanism = R"({
  "time": {"end": 1, "frames": 1},
  "materials": {"iron": {"model": "rigid", "density": 7800},
                "gel": {"model": "neo_hookean", "density": 900, "young": 5e4, "poisson": 0.4}},
  "bodies": [{"name": "arm/base", "method": "rigid", "material": "iron",
              "shape": [{"type": "box", "min": [0, 0, 0], "max": [1, 1, 1]},
                        {"type": "sphere", "center": [0, 0, 0], "radius": 2}]},
             {"name": "wheel", "method": "rigid", "material": "gel",
              "shape": {"type": "sphere", "center": [5, 0, 0], "radius": 1}},
             {"name": "weight", "method": "rigid",
              "inertial": {"mass": 2, "center": [1, 2, 3], "inertia": [7, 8, 9, 1, 2, 3]}},
             {"name": "pad", "method": "fem", "material": "gel", "element_size": 1,
              "shape": {"type": "box", "min": [0, 1, 0], "max": [1, 2, 1]}}],
  "joints": [{"name": "rack", "type": "slider", "body": "weight", "axis": [1, 0, 0],
              "mimic": {"joint": "gear", "multiplier": 3, "offset": 4}},
             {"name": "gear", "type": "hinge", "body": "wheel", "other": "arm/base", "point": [5, 0, 0],
              "axis": [0, 0, 1], "mimic": {"joint": "arm/pin"}},
             {"name": "arm/pin", "type": "hinge", "body": "arm/base", "point": [0, 0, 0], "axis": [0, 1, 0],
              "limits": [-10, 20], "friction": 6, "drive": {"velocity": {"keys": [[0, 0], [1, 8]]}, "max_force": 9}}],
  "ties": [{"name": "glue", "body": "pad", "select": {"set": "y_min"}, "other": "arm/base"}],
  "colliders": [{"name": "floor", "shape": {"type": "plane", "point": [0, -5, 0], "normal": [0, 1, 0]}}],
  "loads": [{"body": "weight", "force": [1, 0, 0]}],
  "contact": {"pairs": [{"body": "pad", "other": "wheel", "friction": 0.7}]}
})";

Scene mechanism_from(const std::string& text, const std::vector<std::string>& overrides = {}) {
    const TemporaryFolder folder;
    return read_scene(folder.write("scene.json", text), overrides);
}

const JointDef& joint_of(const Scene& scene, const std::string& name) {
    return scene.joints().at(scene.joint(name).index);
}

} // namespace

TEST_CASE("rigid bodies, joints, ties and contact pairs are read", "[scene]") {
    const Scene scene = mechanism_from(mechanism);
    CHECK(scene.warnings().empty());
    const std::vector<RigidDef>& rigid = scene.rigid_bodies();
    CHECK((rigid.at(0).shapes.size() == 2 && rigid[0].density == 7800 && rigid.at(1).density == 900));
    const auto [mass, center, inertia] = rigid.at(2).inertial.value_or(Inertial{});
    CHECK((mass == 2 && center == Vec3{1, 2, 3} && distance(inertia, {{7, 1, 3}, {1, 8, 2}, {3, 2, 9}}) == 0));
    const JointDef &pin = joint_of(scene, "arm/pin"), &gear = joint_of(scene, "gear");
    CHECK((pin.type == JointType::hinge && !pin.other && pin.limits == std::array{-10.0, 20.0} && pin.friction == 6));
    const Drive drive = pin.drive.value_or(Drive{});
    CHECK((drive.kind == Drive::Kind::velocity && drive.value.at(0.5) == 4 && drive.max_force == 9));
    CHECK((gear.other == scene.body("arm/base") && gear.mimic.value_or(Mimic{}).joint == scene.joint("arm/pin")));
    const Mimic rack = joint_of(scene, "rack").mimic.value_or(Mimic{});
    CHECK((rack.joint == scene.joint("gear") && rack.multiplier == 3 && rack.offset == 4));
    CHECK(std::get<Set>(scene.ties().at(0).where.value_or(Set{})).name == "y_min");
    CHECK(std::get<Set>(scene.loads().at(0).where).name.empty());
    CHECK((scene.contact_pairs().at(0).friction == 0.7 && scene.contact_pairs()[0].other == scene.body("wheel")));
}

TEST_CASE("a bad rigid body, joint, tie or pair in a file is refused with its place", "[scene]") {
    const std::vector<std::array<const char*, 2>> cases{
        {"materials.iron.density=0", "materials.iron.density: must be positive"},
        {"materials.iron.young=1", "materials.iron.young: unknown key"},
        {"bodies.pad.material=iron", "bodies.pad.material: \"iron\" has the model \"rigid\""},
        {"bodies.wheel.density=1", "bodies.wheel.density: unknown key"},
        {R"(bodies.wheel={"name": "wheel", "method": "rigid"})", "bodies.wheel.material: this key is missing"},
        {"bodies.wheel.shape.type=points", "bodies.wheel.shape.type: points have no surface"},
        {"bodies.arm/base.shape.1.radius=0", "bodies.arm/base.shape.1.radius: must be positive"},
        {"bodies.weight.inertial.inertia=[1, 2, 3]", "bodies.weight.inertial.inertia: must be six numbers"},
        {"joints.gear.type=revolute", "joints.gear.type: unknown type \"revolute\"; use one of: fixed, hinge"},
        {"joints.gear.other=weel", "joints.gear.other: no body is named \"weel\"; did you mean wheel?"},
        {"joints.gear.other=World", R"(joints.gear.other: no body is named "World"; leave out "other")"},
        {"joints.gear.other=floor", R"("floor" is a collider, not a body; leave out "other")"},
        {"ties.glue.other=floor", R"(ties.glue.other: "floor" is a collider, not a body; give the collider "stick")"},
        {"contact.pairs.0.other=floor", R"(is a collider, not a body; set a collider's own "friction")"},
        {"joints.gear.limits=[1]", "joints.gear.limits: must be two numbers"},
        {"joints.gear.mimic.joint=none", "joints.gear.mimic.joint: no joint is named"},
        {"joints.gear.mimic.joint=rack", "joints.rack.mimic: the joint would follow itself"},
        {"joints.arm/pin.drive.force=1", "joints.arm/pin.drive: must have one of"},
        {"joints.arm/pin.drive.velocity.keys.1.0=0", "joints.arm/pin.drive.velocity.keys.1: times must increase"},
        {"joints.rack.name=\"\"", "joints.0.name: "},
        {"loads.0.body=pad", "loads.0.select: this key is missing"},
        {"contact.pairs.0.friction=-1", "contact.pairs.0.friction: must be 0 or more"},
    };
    for (const auto& test : cases) {
        CHECK_THAT(message_of([&] { mechanism_from(mechanism, {test[0]}); }),
                   Mentions("scene.json: ") && Mentions(test[1]));
    }
}

TEST_CASE("a study reaches a joint's numbers, and refuses a field in a rigid body", "[scene]") {
    const TemporaryFolder folder;
    const auto study_of = [&](const std::string& inputs) {
        return read_study(folder.write("scene.json", mechanism),
                          {"study.inputs=" + inputs, R"(study.outputs.angle.column="gear.position")"});
    };
    const Study study =
        study_of(R"({"bodies.pad.order": {"uniform": [1, 2]}, "joints.arm/pin.damping": {"uniform": [1, 2]}})");
    const Scene scene = study.make_scene({.values = {1.25, 1.5}, .fields = {{}, {}}});
    CHECK((scene.solids()[0].order == 1 && joint_of(scene, "arm/pin").damping == 1.5));
    const Study varied =
        study_of(R"({"materials.iron.density": {"field": {"mean": 1, "deviation": 1, "correlation_length": 1}}})");
    CHECK_THROWS_WITH(varied.make_scene({.values = {1}, .fields = {{}}}),
                      Mentions("bodies.arm/base.material: a rigid body cannot have a random field"));
}
