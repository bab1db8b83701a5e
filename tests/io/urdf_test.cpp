#include "geometry/affine.h"
#include "pliant/files.h"
#include "pliant/robot.h"
#include "support/testing.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <cstdlib>

using namespace pl;

namespace {

constexpr double quarter_turn = std::numbers::pi / 2;
constexpr std::string_view urdf_inertial =
    R"(<inertial><mass value="2"/><inertia ixx="3" iyy="4" izz="5"/></inertial>)";
constexpr std::string_view urdf_wedge = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

std::string urdf_link(std::string_view name, std::string_view inside = urdf_inertial) {
    return fmt::format("<link name=\"{}\">{}</link>\n", name, inside);
}

std::string urdf_joint(std::string_view name, std::string_view type, std::string_view parent, std::string_view child,
                       std::string_view inside = "") {
    return fmt::format(R"(<joint name="{}" type="{}"><parent link="{}"/><child link="{}"/>{}</joint>)"
                       "\n",
                       name, type, parent, child, inside);
}

std::string urdf_mesh(std::string_view role, std::string_view uri) {
    return fmt::format(R"(<{0}><geometry><mesh filename="{1}"/></geometry></{0}>)", role, uri);
}

std::string urdf_file(const std::string& parts) {
    return "<robot name=\"r\">\n" + parts + "</robot>\n";
}

Scene robot_scene(const std::string& parts, RobotDef def = {}) {
    const TemporaryFolder folder;
    def.name = "r";
    def.file = folder.write("r.urdf", urdf_file(parts));
    Scene scene;
    add_robot(scene, def);
    return scene;
}

std::string robot_refusal(const std::string& parts, const RobotDef& def = {}) {
    return message_of([&] { robot_scene(parts, def); });
}

template <class T>
T present(const std::optional<T>& value) {
    REQUIRE(value.has_value());
    return value.value_or(T{});
}

const JointDef& joint_named(const Scene& scene, const std::string& name) {
    return scene.joints()[scene.joint(name).index];
}

const RigidDef& link_named(const Scene& scene, const std::string& name) {
    return scene.rigid_bodies()[scene.bodies()[scene.body(name).index].index];
}

std::string warnings_in(const Scene& scene) {
    return fmt::format("{}", fmt::join(scene.warnings(), "\n"));
}

std::filesystem::path write_below(const TemporaryFolder& folder, const std::string& name, std::string_view bytes) {
    std::filesystem::create_directories((folder.path() / name).parent_path());
    return folder.write(name, bytes);
}

const std::string two_links = urdf_link("a") + urdf_link("b");

} // namespace

TEST_CASE("a robot's frames are put in the scene's axes") {
    // Roll and then yaw, about fixed axes, take the link's x, y and z to the parent's y, z and x.
    const std::string origin = fmt::format(R"(<origin xyz="1 2 3" rpy="{0} 0 {0}"/>)", quarter_turn);
    const std::string inside = fmt::format(
        R"(<inertial><origin xyz="0.5 0 0" rpy="0 0 {}"/><mass value="2"/>
           <inertia ixx="3" ixy="0.1" ixz="0" iyy="4" iyz="0" izz="5"/></inertial>
           <collision><origin xyz="0 1 0"/><geometry><box size="2 4 6"/></geometry></collision>
           <collision><geometry><cylinder radius="1" length="4"/></geometry></collision>)",
        quarter_turn);
    // The robot's own half turn negates x and y.
    const Scene scene = robot_scene(urdf_link("a", "") + urdf_link("b", inside) +
                                        urdf_joint("j", "continuous", "a", "b", origin + R"(<axis xyz="0 0 2"/>)"),
                                    {.rotate = {{0, 0, 1}, 180}, .translate = {10, 0, 0}});
    CHECK(scene.warnings().empty());
    const JointDef& joint = joint_named(scene, "r/j");
    CHECK((joint.type == JointType::hinge && joint.body == scene.body("r/b") && joint.other == scene.body("r/a")));
    CHECK(distance(present(joint.point), {9, -2, 3}) < 1e-12);
    CHECK(distance(normalized(present(joint.axis)), {-1, 0, 0}) < 1e-12);
    CHECK_FALSE(joint.limits);

    const RigidDef& link = link_named(scene, "r/b");
    CHECK(present(link.inertial).mass == 2);
    CHECK(distance(present(link.inertial).center, {9, -2.5, 3}) < 1e-12);
    CHECK(distance(present(link.inertial).inertia, Mat3{{5, 0, 0}, {0, 4, 0.1}, {0, 0.1, 3}}) < 1e-12);
    REQUIRE(link.shapes.size() == 2);
    CHECK(distance(Affine::from(link.shapes[0].transform)(std::get<Box>(link.shapes[0].form).max), {6, -3, 6}) < 1e-12);
    CHECK(distance(Affine::from(link.shapes[1].transform)(std::get<Cylinder>(link.shapes[1].form).to), {7, -2, 3}) <
          1e-12);

    const JointDef& root = joint_named(scene, "r/a");
    CHECK((root.type == JointType::fixed && root.body == scene.body("r/a") && !root.other));
    CHECK(present(link_named(scene, "r/a").inertial).mass == 0);
}

TEST_CASE("a robot's limits, drives and mimics get the scene's units") {
    const Scene scene = robot_scene(
        two_links + urdf_link("c") + urdf_link("d") +
            urdf_joint("rack", "prismatic", "a", "c",
                       R"(<limit lower="-1" upper="2"/><mimic joint="pinion" multiplier="0.5" offset="0.1"/>)") +
            urdf_joint(
                "pinion", "revolute", "a", "b",
                fmt::format(R"(<limit lower="{}" upper="{}" effort="7"/><dynamics damping="0.2" friction="0.3"/>)",
                            -quarter_turn, 2 * quarter_turn)) +
            urdf_joint("idler", "continuous", "a", "d", R"(<mimic joint="rack" multiplier="2" offset="1"/>)"),
        {.drives = {{"pinion", {Drive::Kind::velocity, 30.0}}}});
    const JointDef &pinion = joint_named(scene, "r/pinion"), &rack = joint_named(scene, "r/rack");
    CHECK(present(pinion.limits)[0] == Approx(-90));
    CHECK(present(pinion.limits)[1] == Approx(180));
    CHECK((pinion.damping == 0.2 && pinion.friction == 0.3 && present(pinion.drive).max_force == 7));
    CHECK(rack.limits == std::array{-1.0, 2.0});
    CHECK(present(rack.mimic).joint == scene.joint("r/pinion"));
    CHECK(present(rack.mimic).multiplier * 90 + present(rack.mimic).offset == Approx(0.5 * quarter_turn + 0.1));
    const Mimic idler = present(joint_named(scene, "r/idler").mimic);
    CHECK(idler.multiplier * 3 + idler.offset == Approx(7 * 90 / quarter_turn));
}

TEST_CASE("a robot's root is fixed, free, or the world") {
    CHECK(robot_scene(urdf_link("a"), {.floating = true}).joints().empty());
    CHECK(joint_named(robot_scene(two_links + urdf_joint("a", "fixed", "a", "b")), "r/a_fixed").other == std::nullopt);
    CHECK(robot_scene(two_links + urdf_joint("j", "floating", "a", "b")).joints().size() == 1);
    for (const std::string& world : {urdf_link("world", ""), std::string()}) {
        const std::string bolted = world + urdf_link("a") + urdf_joint("bolt", "fixed", "world", "a");
        const Scene scene = robot_scene(bolted);
        CHECK(scene.body_names() == std::vector<std::string>{"r/a"});
        CHECK((scene.joints().size() == 1 && !joint_named(scene, "r/bolt").other));
        CHECK(robot_scene(bolted, {.floating = true}).joints().empty());
        CHECK_THAT(robot_refusal(replaced(bolted, "fixed", "continuous"), {.floating = true}),
                   Mentions("robots.r.floating"));
    }
}

TEST_CASE("a link gets a density only if it moves and carries no mass") {
    const std::string ball = R"(<collision><geometry><sphere radius="0.1"/></geometry></collision>)";
    const Scene scene =
        robot_scene(urdf_link("base", ball) + urdf_link("arm", ball) + urdf_link("hand") + urdf_link("cover", ball) +
                    urdf_link("finger", ball) + urdf_joint("1", "continuous", "base", "arm") +
                    urdf_joint("2", "continuous", "arm", "hand") + urdf_joint("3", "fixed", "hand", "cover") +
                    urdf_joint("4", "continuous", "hand", "finger"));
    for (const char* name : {"r/base", "r/arm", "r/cover"}) {
        CHECK(present(link_named(scene, name).inertial).mass == 0);
    }
    CHECK((link_named(scene, "r/finger").density == 1000 && !link_named(scene, "r/finger").inertial));
    CHECK_THAT(warnings_in(scene), Mentions("1000: \"finger\";"));
}

TEST_CASE("a link's negative principal moment is taken as zero, with a warning") {
    // The moments are 3 along [1, 1, 0] and -1 along [1, -1, 0].
    const Scene scene = robot_scene(replaced(urdf_link("a"), R"(ixx="3" iyy="4")", R"(ixx="1" iyy="1" ixy="2")"));
    CHECK(distance(present(scene.rigid_bodies()[0].inertial).inertia, Mat3{{1.5, 1.5, 0}, {1.5, 1.5, 0}, {0, 0, 5}}) <
          1e-12);
    CHECK_THAT(warnings_in(scene), Mentions("negative principal moment"));
}

TEST_CASE("a link's moments that break the triangle inequality are kept, with a warning") {
    const auto with = [](const char* moments) {
        return robot_scene(replaced(urdf_link("a"), R"(ixx="3" iyy="4")", moments));
    };
    const Scene scene = with(R"(ixx="1" iyy="3")"); // The third is 5.
    CHECK(present(scene.rigid_bodies()[0].inertial).inertia.z.z == 5);
    CHECK_THAT(warnings_in(scene), Mentions("above the sum of the other two"));
    CHECK_THAT(warnings_in(with(R"(ixx="2" iyy="3")")), !Mentions("inertia")); // A flat plate.
}

TEST_CASE("a robot's meshes are found as ROS finds them, and without it") {
    const TemporaryFolder folder;
    write_below(folder, "src/arm-main/package.xml", "<package><name> arm </name></package>");
    const std::filesystem::path own = write_below(folder, "src/arm-main/meshes/a b.obj", urdf_wedge);
    const std::filesystem::path beside = write_below(folder, "src/hand/b.obj", urdf_wedge);
    write_below(folder, "ros/tools/v2/package.xml", "<package><name>tool</name></package>");
    const std::filesystem::path in_ros = write_below(folder, "ros/tools/v2/c.obj", urdf_wedge);
    const std::filesystem::path in_ament = write_below(folder, "ament/share/camera/d.obj", urdf_wedge);
    const auto read = [&](const std::string& uri) {
        Scene scene;
        const std::string link = urdf_link("a", urdf_mesh("collision", uri) + urdf_mesh("collision", uri));
        add_robot(scene, {"r", write_below(folder, "src/arm-main/urdf/r.urdf", urdf_file(link))});
        const std::vector<Shape>& shapes = scene.rigid_bodies()[0].shapes;
        CHECK(&std::get<Mesh>(shapes.at(0).form).vertices() == &std::get<Mesh>(shapes.at(1).form).vertices());
        CHECK(scene.input_files().size() == 2);
        return scene.input_files().back();
    };
    for (const std::string& uri :
         std::vector<std::string>{"package://arm/meshes/a b.obj", "../meshes/a b.OBJ", "meshes\\a b.obj",
                                  "file://" + replaced(own.string(), "a b", "a%20b"), own.string()}) {
        CAPTURE(uri);
        CHECK(equivalent(read(uri), own));
    }
    CHECK(equivalent(read("package://hand/b.obj"), beside));
    CHECK_THAT(message_of([&] { read("package://tool/c.obj"); }),
               Mentions("r.urdf: line 2: link \"a\"") && Mentions("package://tool/c.obj") && Mentions("src/tool") &&
                   Mentions("ROS_PACKAGE_PATH"));
    // NOLINTBEGIN(concurrency-mt-unsafe)
    setenv("ROS_PACKAGE_PATH", (":" + (folder.path() / "ros").string()).c_str(), 1);
    setenv("AMENT_PREFIX_PATH", (folder.path() / "ament").c_str(), 1);
    CHECK(equivalent(read("package://tool/c.obj"), in_ros));
    CHECK(equivalent(read("package://camera/d.obj"), in_ament));
    unsetenv("ROS_PACKAGE_PATH");
    unsetenv("AMENT_PREFIX_PATH");
    // NOLINTEND(concurrency-mt-unsafe)
}

TEST_CASE("a link's mesh is scaled and mirrored in its own frame, and a visual may stand in for it") {
    const TemporaryFolder folder;
    folder.write("w.obj", urdf_wedge);
    const auto read = [&](const std::string& inside) {
        Scene scene;
        add_robot(scene, {"r", folder.write("r.urdf", urdf_file(urdf_link("a", inside)))});
        return scene;
    };
    const Scene mirrored = read(fmt::format(R"(<collision><origin xyz="0 0 1" rpy="0 0 {}"/>
        <geometry><mesh filename="w.obj" scale="-2 3 1"/></geometry></collision>)",
                                            quarter_turn));
    CHECK(distance(Affine::from(mirrored.rigid_bodies()[0].shapes.at(0).transform)({1, 1, 1}), {-3, -2, 2}) < 1e-12);

    CHECK(read(urdf_mesh("visual", "missing.glb")).rigid_bodies()[0].shapes.empty());
    const Scene scene = read(urdf_mesh("collision", "w.glb") + urdf_mesh("visual", "w.obj"));
    CHECK(scene.rigid_bodies()[0].shapes.size() == 1);
    CHECK_THAT(warnings_in(scene), Mentions("collide with their <visual>") && Mentions("\"a\""));
    CHECK_THAT(message_of([&] { read(urdf_mesh("collision", "w.glb")); }), Mentions("w.glb") && Mentions("convert"));
}

TEST_CASE("one warning names all that a URDF file has and pliant does not use") {
    const Scene scene =
        robot_scene(urdf_link("a", "<visual/><visual/>") + urdf_link("b") +
                    urdf_joint("j", "revolute", "a", "b",
                               R"(<origin xzy="0 0 1"/><limit upper="1" velocity="2"/><safety_controller/>)") +
                    "<transmission/><gazebo><plugin/></gazebo>");
    REQUIRE(scene.warnings().size() == 1);
    for (const char* name : {"<visual> (line 2)", "\"xzy\" of <origin> (line 4)", "\"velocity\" of <limit>",
                             "<safety_controller>", "<transmission> (line 5)", "<gazebo>"}) {
        CHECK_THAT(scene.warnings()[0], Mentions(name));
    }
}

TEST_CASE("a joint whose range was never filled in moves freely, with a warning") {
    for (const char* limit : {"", R"(<limit lower="0" upper="0" effort="0"/>)", R"(<limit lower="1" upper="-1"/>)"}) {
        const Scene scene = robot_scene(two_links + urdf_joint("j", "revolute", "a", "b", limit),
                                        {.drives = {{"j", {Drive::Kind::position, 1.0}}}});
        CHECK_FALSE(joint_named(scene, "r/j").limits);
        CHECK_FALSE(present(joint_named(scene, "r/j").drive).max_force);
        CHECK_THAT(warnings_in(scene), Mentions("without limits"));
    }
}

TEST_CASE("a bad URDF file is refused at its line, and leaves the scene as it was") {
    const std::string hinge = urdf_joint("j", "continuous", "a", "b");
    const auto [parts, problem] = GENERATE_COPY(table<std::string, std::string>(
        {{two_links, "line 3: both \"a\" and \"b\""},
         {two_links + urdf_link("a"), "line 4: the link on line 2"},
         {two_links + urdf_joint("j", "fixed", "a", "bb"), "line 4: joint \"j\": no link is named \"bb\""},
         {two_links + urdf_joint("j", "revolut", "a", "b"), "did you mean revolute"},
         {two_links + urdf_joint("j", "planar", "a", "b"), "line 4: joint \"j\": a planar joint"},
         {two_links + hinge + urdf_joint("k", "fixed", "a", "b"), "child of both"},
         {two_links + hinge + urdf_joint("k", "fixed", "b", "a"), "its own ancestor"},
         {two_links + urdf_joint("j", "continuous", "a", "b", R"(<mimic joint="j"/>)"), "mimic itself"},
         {two_links + urdf_joint("j", "continuous", "a", "b", R"(<axis xyz="0 0 0"/>)"), "axis cannot be zero"},
         {two_links + urdf_joint("j", "fixed", "a", "b", R"(<origin xyz="0,5 0 0"/>)"), "line 4: joint \"j\": xyz"},
         {two_links + urdf_joint("j", "fixed", "a", "b", R"(<origin xyz="${a} 0 0"/>)"), "xacro"},
         {"<xacro:include filename=\"a\"/>", "xacro"},
         {replaced(urdf_link("a"), "\"2\"", "\"-2\""), "link \"a\": value of <mass>"},
         {replaced(urdf_link("a"), "\"3\"", "\"-3\""), "line 2: link \"a\""},
         {urdf_link("a") + urdf_link("b", urdf_mesh("collision", "b.stl")) + hinge, "line 3: link \"b\": the mesh"},
         {"<link name=\"a\">\n", "line 3: the XML"},
         {"", "no <link>"}}));
    CAPTURE(parts);
    const TemporaryFolder folder;
    // As a file from Windows has it.
    const RobotDef def{"r", folder.write("r.urdf", "\xEF\xBB\xBF" + replaced(urdf_file(parts), "\n", "\r\n"))};
    Scene scene;
    CHECK_THAT(message_of([&] { add_robot(scene, def); }), Mentions("r.urdf: line") && Mentions(problem));
    CHECK(scene.bodies().empty());
}

TEST_CASE("a drive must be on a joint of the robot that moves") {
    const std::string parts = two_links + urdf_joint("elbow", "continuous", "a", "b");
    CHECK_THAT(robot_refusal(parts, {.drives = {{"elbw", {}}}}),
               Mentions("robots.r.drives.elbw") && Mentions("did you mean elbow"));
    CHECK_THAT(robot_refusal(replaced(parts, "continuous", "fixed"), {.drives = {{"elbow", {}}}}),
               Mentions("robots.r.drives.elbow") && Mentions("can be driven"));
}

TEST_CASE("a scene file's robots share their meshes, and its other parts can name their links") {
    const TemporaryFolder folder;
    folder.write("w.obj", urdf_wedge);
    folder.write("r.urdf", urdf_file(urdf_link("a", urdf_mesh("collision", "w.obj")) + urdf_link("b") +
                                     urdf_joint("j", "continuous", "a", "b")));
    const Scene scene = read_scene(folder.write("scene.json", R"({"time": {"end": 1, "frames": 1},
        "robots": [{"name": "left", "file": "r.urdf", "drives": {"j": {"position": 30}}},
                   {"name": "right", "file": "r.urdf", "translate": [2, 0, 0], "floating": true}],
        "joints": [{"name": "grip", "type": "fixed", "body": "left/b", "other": "right/b"}]})"));
    CHECK(scene.joints().size() == 4);
    CHECK(present(joint_named(scene, "left/j").drive).value.at(0) == 30);
    CHECK(joint_named(scene, "right/j").point == Vec3{2, 0, 0});
    const auto mesh_of = [&](const char* link) { return std::get<Mesh>(link_named(scene, link).shapes.at(0).form); };
    CHECK(mesh_of("left/a").vertices().data() == mesh_of("right/a").vertices().data());
}
