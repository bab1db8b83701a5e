#include "pliant/files.h"
#include "support/testing.h"

using namespace pl;

namespace {

const std::string good = R"({
  "version": 1, "$schema": "any", "seed": 18446744073709551615,
  "time": {"end": 2, "frames": 4, "step": 0.01},
  "gravity": {"keys": [[0, [0, 0, 0]], [1, [0, -9, 0]]]},
  "materials": {"gel 1.5": {"model": "neo_hookean", "density": 900, "young": 5e4, "poisson": 0.4}},
  "bodies": [{"name": "cow", "method": "mpm", "material": "gel 1.5", "velocity": [1, 2, 3], "particles_per_cell": 27,
              "angular_velocity": [4, 5, 6], "shape": {"type": "mesh", "file": "meshes/corner.obj", "scale": [1, 2, 3],
              "rotate": {"axis": [0, 1, 0], "degrees": 30, "about": [7, 0, 0]}, "translate": [0, 8, 0]}}],
  "colliders": [{"name": "floor", "shape": {"type": "plane", "point": [0, 0, 0], "normal": [0, 1, 0]}, "friction": 0.5},
                {"name": "cup", "shape": {"type": "cylinder", "from": [0, 0, 0], "to": [0, 1, 0], "radius": 3}, "inside_out": true},
                {"name": "glue", "shape": {"type": "sphere", "center": [1, 1, 1], "radius": 2, "scale": 4}, "stick": true},
                {"name": "step", "shape": {"type": "box", "min": [-1, -1, -1], "max": [2, 2, 2]}}],
  "probes": [{"name": "nose", "body": "cow", "point": [0, 8, 1]}],
  "mpm": {"cell": 0.1}, "output": {"fields": ["J", "velocity"]},
  "fem": {"integrator": "static"}, "contact": {"gap": 1e-3}, "loads": [], "study": {"samples": 8}
})";

const std::string solids = R"({
  "time": {"end": 2, "frames": 4},
  "fem": {"integrator": "backward_euler", "damping": {"mass": 3, "stiffness": 0.01}},
  "materials": {"rubber": {"model": "mooney_rivlin", "density": 900, "c10": 2, "c01": 1, "bulk": 400}},
  "bodies": [{"name": "bar", "method": "fem", "material": {"core": "rubber"}, "order": 2, "element_size": 0.3,
              "shape": {"type": "mesh", "file": "meshes/corner.obj"}}],
  "supports": [{"name": "grip", "body": "bar", "select": {"set": "end"}, "axes": "xz", "motion": {"translate": [0, 0, 5],
                "rotate": {"axis": [1, 0, 0], "about": [0, 6, 0], "degrees": {"keys": [[0, 0], [2, 720]]}}}}],
  "loads": [{"body": "bar", "select": {"shape": {"type": "box", "min": [0, 0, 0], "max": [1, 1, 0]}}, "pressure": -7},
            {"body": "bar", "select": {"set": "top"}, "traction": {"keys": [[0, [0, 0, 0]], [1, [8, 0, 0]]]}}]
})";

Scene scene_from(const std::string& text, const std::vector<std::string>& overrides = {}) {
    const TemporaryFolder folder;
    folder.write("meshes/corner.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    return read_scene(folder.write("scene.json", text), overrides);
}

void check_is_good(const Scene& scene) {
    const SceneDef& def = scene.def();
    CHECK((def.time.end == 2 && def.time.frames == 4 && def.time.step == 0.01 && def.seed == UINT64_MAX &&
           def.mpm.cell == 0.1));
    CHECK(def.gravity.at(0.5) == Vec3{0, -4.5, 0});
    CHECK((def.output.fields == std::vector<std::string>{"J", "velocity"}));
    const ParticlesDef& cow = scene.particle_bodies().at(0);
    const auto [density, young, poisson] = std::get<NeoHookean>(cow.material);
    CHECK((density == 900 && young == 5e4 && poisson == 0.4 && cow.particles_per_cell == 27));
    CHECK((cow.velocity == Vec3{1, 2, 3} && cow.angular_velocity == Vec3{4, 5, 6}));
    CHECK(std::get<Mesh>(cow.shape.form).volume() == Approx(1.0 / 6));
    const auto& [scale, rotate, translate] = cow.shape.transform;
    CHECK((scale == Vec3{1, 2, 3} && rotate.axis.y == 1 && rotate.degrees == 30 && rotate.about.x == 7 &&
           translate.y == 8));
    const std::vector<ColliderDef>& colliders = scene.colliders();
    CHECK((colliders.at(0).friction == 0.5 && colliders.at(1).inside_out && colliders.at(2).stick &&
           !colliders.at(3).stick));
    CHECK(
        (std::get<Cylinder>(colliders[1].shape.form).radius == 3 && colliders[2].shape.transform.scale == splat(4.0)));
    CHECK((scene.probes().at(0).body == scene.body("cow") && scene.probes()[0].point == Vec3{0, 8, 1}));
}

} // namespace

TEST_CASE("a scene reads the same however it was saved or typed") {
    for (const std::string& text :
         {good, "\xEF\xBB\xBF// A title\n\n" + replaced(good, "\n", " /* note */\r\n") + " // end",
          replaced(good, "\"frames\": 4", "\"frames\": 4.0"), replaced(good, "neo_hookean", "Neo-Hookean"),
          replaced(good, "\"mpm\",", "\"MPM\","), replaced(good, "meshes/", "meshes\\\\")}) {
        check_is_good(scene_from(text));
    }
}

TEST_CASE("a bad scene is refused with the file, the place and how to fix it") {
    const std::vector<std::array<const char*, 3>> cases{
        {"\"young\"", "\"yuong\"", "materials.gel 1.5.yuong: unknown key \"yuong\"; did you mean young?"},
        {"\"young\"", "\"youngs_modulus\"", "did you mean young?"},
        {"\"model\"", "\"Model\"", "did you mean model?"},
        {"\"young\": 5e4, ", "", "materials.gel 1.5.young: this key is missing"},
        {"5e4", "\"5e4\"", "young: must be a number; found the text \"5e4\""},
        {"5e4", "5e999", "line 5, column 82: the number is too large"},
        {"0.4}", "0.5}", "poisson: must be above -1 and below 0.5; found 0.5"},
        {"neo_hookean", "rubber", "use one of: neo_hookean"},
        {"\"material\": \"gel", "\"material\": \"gell", "bodies.cow.material: no material is named \"gell 1.5\""},
        {"[1, 2, 3], \"part", "[1, 2], \"part", "bodies.cow.velocity: must be three numbers"},
        {"27", "0", "bodies.cow.particles_per_cell: must be from 1 to 1000"},
        {"\"frames\": 4", "\"frames\": 4.5", "time.frames: must be a whole number"},
        {"\"end\": 2", "\"end\": -2", "time.end: must be positive"},
        {"[1, [0, -9", "[0, [0, -9", "gravity.keys.1: times must increase"},
        {"corner.obj", "gone.obj", "bodies.cow.shape.file: "},
        {"\"axis\": [0, 1, 0]", "\"axis\": [0, 0, 0]", "bodies.cow.shape.rotate.axis"},
        {"\"scale\": 4", "\"scale\": 0", "colliders.glue.shape.scale"},
        {"[2, 2, 2]", "[2, -2, 2]", "colliders.step.shape.max: must be greater than min on every axis; on y"},
        {"\"center\"", "\"centre\"", "did you mean center?"},
        {"0.5}", "-0.5}", "colliders.floor.friction: must be 0 or more"},
        {"\"cup\"", "\"floor\"", "colliders.1.name: \"floor\" is used twice"},
        {"\"cup\"", "\"c\\nup\"", "control character"},
        {"\"body\": \"cow\"", "\"body\": \"cwo\"", "probes.nose.body: no body is named \"cwo\"; did you mean cow?"},
        {"\"velocity\"]", "\"speed\"]", "output.fields.1: unknown field"},
        {"{\"cell\": 0.1}", "{}", "mpm.cell: particles need a grid spacing"},
        {"\"version\": 1", "\"version\": 2", "newer pliant"},
        {"\"radius\": 3", "\"radius\": 3, \"radius\": 4", "colliders.1.shape.radius: this key is repeated"},
        {"0.01},", "0.01}", "line 4"},
        {"0.01}", "0.01,}", "no comma after the last item"},
        {"8}\n}", "8}\n", "ends early"},
        {"cow", "c\xF6w", "UTF-8"},
    };
    for (const auto& test : cases) {
        CHECK_THAT(message_of([&] { scene_from(replaced(good, test[0], test[1])); }),
                   Mentions("scene.json: ") && Mentions(test[2]));
    }
    CHECK_THAT(message_of([] { scene_from("{\"time\":" + std::string(100'000, '[')); }),
               Mentions("nested more than 64"));
    CHECK_THAT(message_of([] { scene_from("[]"); }), Mentions("must be an object"));
}

TEST_CASE("solids are read with their supports and loads") {
    const Scene scene = scene_from(replaced(solids, "backward_euler", "Backward Euler"));
    const auto [integrator, damping] = scene.def().fem;
    CHECK((integrator == Integrator::backward_euler && damping.mass == 3 && damping.stiffness == 0.01));
    const SolidDef& bar = scene.solids().at(0);
    const SetMaterial& core = std::get<std::vector<SetMaterial>>(bar.material).at(0);
    CHECK((bar.order == 2 && bar.element_size == 0.3 && core.set == "core"));
    const auto [density, c10, c01, bulk] = std::get<MooneyRivlin>(core.material);
    CHECK((density == 900 && c10 == 2 && c01 == 1 && bulk == 400));
    const SupportDef& grip = scene.supports().at(0);
    CHECK((std::get<Set>(grip.where).name == "end" && grip.axes == "xz" && grip.motion.translate.at(0).z == 5));
    const Turn& turn = grip.motion.rotate;
    CHECK((turn.axis.x == 1 && turn.about.y == 6 && turn.degrees.at(0.5) == 180));
    const std::vector<LoadDef>& loads = scene.loads();
    CHECK((std::get<Box>(std::get<Shape>(loads.at(0).where).form).max.z == 0 && loads[0].pressure.at(9) == -7));
    CHECK(loads.at(1).traction.at(0.5) == Vec3{4, 0, 0});
}

TEST_CASE("a bad solid, support or load is refused with its place") {
    const std::vector<std::array<const char*, 3>> cases{
        {"backward_euler", "newmark", "fem.integrator: "},
        {"\"mass\": 3", "\"mass\": -3", "fem.damping.mass: must be 0 or more"},
        {"\"c01\": 1", "\"c01\": -2", "materials.rubber"},
        {"\"core\": \"rubber", "\"core\": \"ruber", "bodies.bar.material.core: no material is named"},
        {"\"order\": 2", "\"order\": 3", "bodies.bar.order: must be from 1 to 2"},
        {"\"element_size\": 0.3,", "", "bodies.bar.element_size: the shape has no tetrahedra"},
        {"\"order\"", "\"particles_per_cell\"", "bodies.bar.particles_per_cell: unknown key"},
        {"\"xz\"", "\"xw\"", "supports.grip.axes: "},
        {"{\"set\": \"end\"}", "{}", "supports.grip.select: must have one of"},
        {"[1, 0, 0], \"about", "[0, 0, 0], \"about", "supports.grip.motion.rotate.axis: "},
        {", \"pressure\": -7", "", "loads.0: a load needs"},
        {"[1, 1, 0]", "[1, 1, -1]", "loads.0.select.shape.max: "},
    };
    for (const auto& test : cases) {
        CHECK_THAT(message_of([&] { scene_from(replaced(solids, test[0], test[1])); }), Mentions(test[2]));
    }
    const std::string on_particles = R"(supports=[{"name": "pin", "body": "cow", "select": {"set": "all"}}])";
    CHECK_THAT(message_of([&] { scene_from(good, {on_particles}); }),
               Mentions("supports.pin.select") && Mentions("no sets"));
}

TEST_CASE("an override reaches any value, by name or by index") {
    const Scene scene =
        scene_from(good, {"materials.gel 1.5.young=2e4", "bodies.cow.velocity.1=-7", "colliders.3.stick=true",
                          "gravity=[1, 0, 0]", "contact.friction=.2", "probes.nose.name=tail"});
    CHECK(std::get<NeoHookean>(scene.particle_bodies()[0].material).young == 2e4);
    CHECK(scene.particle_bodies()[0].velocity == Vec3{1, -7, 3});
    CHECK((scene.colliders()[3].stick && scene.def().contact.friction == 0.2 && scene.probes()[0].name == "tail"));
    CHECK(scene.def().gravity.at(0) == Vec3{1, 0, 0});

    const Transform defaulted =
        scene_from(good, {"colliders.step.shape.translate.1=5", "colliders.step.shape.scale.2=3"})
            .colliders()[3]
            .shape.transform;
    CHECK((defaulted.translate == Vec3{0, 5, 0} && defaulted.scale == Vec3{1, 1, 3}));

    const auto refusal = [](const std::string& assignment) {
        return message_of([&] { scene_from(good, {assignment}); });
    };
    CHECK_THAT(refusal("bodies.cwo.velocity=[0,0,0]"),
               Mentions("--set bodies.cwo.velocity") && Mentions("did you mean cow?"));
    CHECK_THAT(refusal("bodies.cow.velocity.3=1"), Mentions("no item \"3\""));
    CHECK_THAT(refusal("mpm.cel=1"), Mentions("did you mean cell?"));
    CHECK_THAT(refusal("mpm.cell.x=1"), Mentions("plain value"));
    CHECK_THAT(refusal("gravity=[1,2"), Mentions("ends early"));
    CHECK_THAT(refusal("probes.0.name=n\xF6se"), Mentions("UTF-8"));
    CHECK_THAT(refusal("mpm.cell"), Mentions("PATH=VALUE"));
}
