// Settings that have no effect, and materials that are used outside their range.
#include "fem/solids.h"
#include "pliant/files.h"

#include <algorithm>

using namespace pl;

namespace {

constexpr const char* settings_scene = R"json({
  "time": {"end": 0.004, "frames": 2},
  "gravity": [1, -9.81, 0],
  "materials": {"m": {"model": "hyperelastic", "density": 1000, "parameters": {"mu": 1e4},
                      "energy": "mu/2 * (I1 - 3) - mu * log(J)"}},
  "bodies": [{"name": "a", "material": "m", METHOD,
              "shape": {"type": "box", "min": [0, 0, 0], "max": [0.02, 0.02, 0.02]}}],
  "colliders": [{"name": "floor", "shape": {"type": "plane", "point": [0, 0, 0], "normal": [0, 1, 0]}}]
})json";

enum class Analysis { particles, dynamic, static_solid };

using Overrides = std::vector<std::string>;

Scene scene_with(Analysis analysis, const Overrides& more) {
    Overrides all;
    if (analysis == Analysis::particles) {
        all = {"mpm.cell=0.01"};
    } else {
        all = {R"(supports=[{"name": "side", "body": "a", "select": {"set": "x_min"}, "axes": "xz"}])",
               R"(loads=[{"body": "a", "select": {"set": "y_max"}, "pressure": 10}])",
               analysis == Analysis::dynamic ? R"(fem.integrator="bdf2")" : R"(fem.integrator="static")"};
    }
    all.insert(all.end(), more.begin(), more.end());
    const TemporaryFolder folder;
    const char* method =
        analysis == Analysis::particles ? R"("method": "mpm")" : R"("method": "fem", "element_size": 0.02)";
    return read_scene(folder.write("scene.json", replaced(settings_scene, "METHOD", method)), all);
}

struct UnusedSetting {
    Analysis analysis;
    std::string setting; ///< An override.
    std::string named;   ///< By the warning.
    Overrides context{};
};

std::vector<UnusedSetting> unused_settings() {
    using enum Analysis;
    const std::string second_body = R"(emitters=[{"name": "tap", "material": "m", "center": [0.01, 0.021, 0.01],
                                                  "radius": 0.01, "velocity": [0, -1, 0], "start": )";
    const std::string water = R"(materials.m={"model": "fluid", "density": 1000, "bulk": 1e4})";
    return {
        {particles, "time.step=0.003", "time.step"},
        {particles, R"(gravity={"keys": [[0.004, [1, -9.81, 0]], [1, [0, -9, 0]]]})", "gravity"},
        {particles, R"(fem.integrator="static")", "fem.integrator"},
        {particles, R"(fem.integrator="bdf2")", "fem.integrator"},
        {particles, "fem.damping.mass=5", "fem.damping.mass"},
        {particles, "contact.enabled=false", "contact.enabled"},
        {particles, "contact.gap=1e-4", "contact.gap"},
        {particles, "contact.stick=true", "contact.stick", {water}},
        {particles, "contact.friction=0.5", "a collider has a friction of its own", {water}},
        {particles, "contact.friction=0.5", "contact.stick bonds", {second_body + "0}]", "contact.stick=true"}},
        {particles, second_body + "0.004}]", "emitter \"tap\""},
        {particles, "colliders.0.friction=0.5", "colliders.floor.friction", {"colliders.0.stick=true"}},
        {particles, R"(output.fields=["velocity", "contact_pressure"])", "contact_pressure"},
        {particles, R"(output.fields=["plastic_strain"])", "plastic_strain"},
        {particles, "materials.m.fibre=[1, 0, 0]", "materials.m.fibre"},
        {particles, R"(materials.spare={"model": "fluid", "density": 1, "bulk": 1})", "material \"spare\""},
        {dynamic, "mpm.cell=0.01", "mpm.cell"},
        {dynamic, "seed=3", "seed"},
        {dynamic, "contact.stick=true", "contact.stick"},
        {dynamic, "contact.friction=0.5", "contact.friction", {"colliders=[]", "contact.enabled=false"}},
        {dynamic, "colliders.0.friction=0.5", "colliders.floor.friction", {"colliders.0.stick=true"}},
        {dynamic,
         R"(colliders=[{"name": "ball", "shape": {"type": "sphere", "center": [0, 0, 0], "radius": 1}}])",
         "collider \"ball\"",
         {"colliders=[]", "contact.enabled=false"}},
        {dynamic, R"(sinks=[{"name": "drain", "shape": {"type": "sphere", "center": [0, 0, 0], "radius": 1}}])",
         "drain"},
        {dynamic, R"(output.fields=["id"])", "\"id\""},
        {static_solid,
         "supports.0.motion.translate=[0, 0.001, 0]",
         "supports.side.motion.translate",
         {"contact.gap=1e-6"}},
        {dynamic, R"(supports=[{"name": "side", "body": "a", "select": {"set": "x_min"}, "axes": "xz"},
                               {"name": "again", "body": "a", "select": {"set": "x_min"}, "axes": "z"}])",
         "support \"again\""},
        {dynamic, R"(loads.0.pressure={"keys": [[0, 10], [2, 10], [3, 0]]})", "loads.0.pressure"},
        {dynamic, R"(materials.m.parameters.mu={"keys": [[-1, 1], [0, 1e4]]})", "over by time 0"},
        {dynamic, "materials.m.fibre=[0, 0, 1]", "the fibre of body \"a\""},
        {dynamic, "materials.m.sheet=[0, 0, 1]", "materials.m.sheet"},
        {dynamic,
         R"(supports.0.motion.rotate={"axis": [2, 0, 0], "degrees": {"keys": [[0, 0], [0.004, 10]]}})",
         "supports.side.motion.rotate",
         {"supports.0.axes=x", "contact.gap=1e-6", "time.step=2e-4"}},
        {static_solid, "fem.damping.mass=5", "fem.damping.mass"},
        {static_solid, "fem.damping.stiffness=0.1", "fem.damping.stiffness"},
        {static_solid, "bodies.0.velocity=[1, 0, 0]", "bodies.a.velocity"},
        {static_solid, "bodies.0.angular_velocity=[1, 0, 0]", "bodies.a.angular_velocity"},
    };
}

} // namespace

TEST_CASE("a setting that is named in a warning does have no effect", "[warnings]") {
    for (const auto& [analysis, setting, named, context] : unused_settings()) {
        CAPTURE(setting);
        Overrides with = context;
        with.push_back(setting);
        Simulation plain(scene_with(analysis, context), Device::cpu(1)),
            set(scene_with(analysis, with), Device::cpu(1));
        CHECK(warnings_of(plain).empty());
        CHECK(set.warnings().size() == 1);
        CHECK_THAT(warnings_of(set), Mentions("has no effect") && Mentions(named));
        for (const double time : {0.002, 0.004}) {
            plain.advance_to(time);
            set.advance_to(time);
        }
        CHECK(distance(set.totals(first_body).center, plain.totals(first_body).center) < 1e-9);
    }
}

TEST_CASE("inside_out on a sheet is named, and has no effect", "[warnings]") {
    const auto dropped_on = [](bool inside_out) {
        Scene scene = block_scene({}, {.velocity = {0, -1, 0}});
        const Mesh sheet({{-1, 0, -1}, {0, 0, 1}, {1, 0, -1}}, {{0, 1, 2}});
        scene.add_collider({.name = "tray", .shape = sheet, .inside_out = inside_out});
        return run_to(0.004, scene);
    };
    const Simulation plain = dropped_on(false), set = dropped_on(true);
    CHECK(warnings_of(plain).empty());
    CHECK_THAT(warnings_of(set), Mentions("colliders.tray.inside_out has no effect"));
    CHECK(set.totals(first_body).momentum == plain.totals(first_body).momentum);
}

TEST_CASE("settings that do have an effect bring no warning", "[warnings]") {
    const auto warnings = [](Analysis analysis, const Overrides& more) {
        return warnings_of(Simulation(scene_with(analysis, more), Device::cpu(1)));
    };
    CHECK(warnings(Analysis::particles, {"seed=3", "time.step=0.002", "colliders.0.friction=0.5",
                                         R"(gravity={"keys": [[0.003, [0, 0, 0]], [1, [0, -9, 0]]]})"})
              .empty());
    CHECK(warnings(Analysis::dynamic, {"time.step=1", "fem.damping.mass=5", "bodies.0.velocity=[1, 0, 0]",
                                       "contact.friction=0.5", "contact.gap=1e-5"})
              .empty());
    CHECK(warnings(Analysis::static_solid, {R"j(materials.m.energy="mu * (E11^2 + E22^2 + E33^2 + E12^2)")j",
                                            "materials.m.fibre=[0, 0, 1]", "materials.m.sheet=[1, 0, 0]"})
              .empty());
}

TEST_CASE("a formula with stress at rest brings a warning that gives the stress", "[warnings]") {
    const auto warnings = [](const std::string& energy, const Keyed<double>& other) {
        const Hyperelastic model{1000, "mu/2 * (I1 - 3) + mu * log(J)^2 " + energy, {{"mu", 1e4}, {"other", other}}};
        return warnings_of(Simulation(block_scene({}, {.material = model}), Device::cpu(1)));
    };
    CHECK_THAT(warnings("- other * log(J)", 9750), Mentions("a stress of 250 at rest"));
    CHECK_THAT(warnings("- mu * log(J) + other * E12", 60), Mentions("a stress of 30 at rest"));
    CHECK(warnings("- other * log(J)", 1e4).empty());
    CHECK(warnings("- mu * log(J) + other * E11", ramp(1e4)).empty());
}

TEST_CASE("linear particles that turn bring one warning", "[warnings][device]") {
    const Device device = EACH_DEVICE();
    const auto spun = [&](const Material& material) {
        return Simulation(
            block_scene({},
                        {.shape = Box{{}, {0.02, 0.02, 0.02}}, .material = material, .angular_velocity = {0, 0, 20}}),
            device);
    };
    Simulation linear = spun(Linear{1000, 1e4, 0.3}), finite = spun(NeoHookean{1000, 1e4, 0.3});
    linear.advance_to(0.005); // A rotation by a small angle a has |F - I| = a sqrt(2), and the limit is 0.2.
    CHECK(linear.warnings().empty());
    linear.advance_to(0.01);
    CHECK_THAT(warnings_of(linear), Mentions("\"linear\" model") && Mentions("not real"));
    linear.restore(linear.save());
    linear.advance_to(0.015);
    CHECK(linear.warnings().size() == 1);
    finite.advance_to(0.015);
    CHECK(finite.warnings().empty());
}
