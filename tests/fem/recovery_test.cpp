// Stress at the nodes, and the estimate of its error.
#include "fem/solids.h"
#include "geometry/tet_topology.h"

#include <numbers>

using namespace pl;

namespace {

constexpr Linear nafems_steel{.density = 1, .young = 210e3, .poisson = 0.3};

/// The unit cube, cut into these cells and then bent.
Tetrahedra bent_cube(const Vec3& cells, int order, const std::function<Vec3(const Vec3&)>& place) {
    return mapped(bar(cells, 1, order),
                  [&](const Vec3& p) { return place({p.x / cells.x, p.y / cells.y, p.z / cells.z}); });
}

/// A quarter of the elliptic plate of NAFEMS LE1 and LE10. Their point D is at x = 2000 and y = 0.
Scene elliptic_plate(const Vec3& cells, double thickness) {
    const auto place = [&](const Vec3& p) {
        const double out = (std::pow(4, p.x) - 1) / 3, angle = (std::pow(3, p.y) - 1) * std::numbers::pi / 4;
        return Vec3{(2000 + 1250 * out) * std::cos(angle), (1000 + 1750 * out) * std::sin(angle), thickness * p.z};
    };
    Scene scene = solid_scene(statics(), bent_cube(cells, 2, place), nafems_steel);
    constrain(scene, "y_min", "y");
    constrain(scene, "y_max", "x");
    scene.add_probe({"D", first_body, {2000, 0, thickness}});
    return scene;
}

/// A quarter of a tube of radii 1 and 2, under unit pressure and in plane strain, against Lame's solution.
struct PressedTube {
    PeakStress found;
    double peak_error, energy_error;

    PressedTube(double cells, int order, const Device& device = Device::cpu(1)) {
        const auto place = [&](const Vec3& p) {
            const double angle = p.y * std::numbers::pi / 2;
            return Vec3{(1 + p.x) * std::cos(angle), (1 + p.x) * std::sin(angle), p.z / cells};
        };
        Scene scene = solid_scene(statics(), bent_cube({cells, 2 * cells, 1}, order, place), hooke);
        for (const auto& [set, axes] : {std::pair{"y_min", "y"}, {"y_max", "x"}, {"z_min", "z"}, {"z_max", "z"}}) {
            constrain(scene, set, axes);
        }
        scene.add_load({.body = first_body, .where = Set{"x_min"}, .pressure = 1});
        const Simulation simulation = run_to(1, scene, device);
        constexpr double hoop = 5.0 / 3, axial = 0.3 * (hoop - 1);
        const double peak = std::sqrt(hoop * hoop + 1 + axial * axial + hoop + axial - hoop * axial);
        const double energy = (hoop + 0.3 - 0.3 * axial) / 1e6 * std::numbers::pi / 4 / cells;
        found = simulation.peak_stress(first_body);
        peak_error = abs(found.von_mises / peak - 1);
        energy_error = std::sqrt(1 - simulation.totals(first_body).strain_energy / energy);
    }

    StressError estimate() const { return found.error.value_or(StressError{}); }
};

std::string verdict_of(const Simulation& simulation) {
    return simulation.peak_stress(first_body).error.value_or(StressError{}).verdict();
}

MeshSet elements_where(const std::string& name, const Tetrahedra& mesh, const std::function<bool(const Vec3&)>& holds) {
    MeshSet set{.name = name};
    for (Index e = 0; e < mesh.size(); ++e) {
        if (holds(positions_of(mesh, e).value({0.25, 0.25, 0.25, 0.25}))) {
            set.elements.push_back(e);
        }
    }
    return set;
}

} // namespace

TEST_CASE("the elliptic membrane has the stress of NAFEMS LE1", "[fem]") {
    Scene scene = elliptic_plate({12, 16, 1}, 100);
    constrain(scene, "z_min", "z");
    scene.add_load({.body = first_body, .where = Set{"x_max"}, .pressure = -10});
    CHECK_WITHIN(run_to(1, scene).stress(first_probe).y.y, 92.7, 0.015);
}

TEST_CASE("the thick plate has the stress of NAFEMS LE10", "[fem]") {
    Scene scene = elliptic_plate({8, 32, 6}, 600);
    constrain(scene, "x_max", "xy");
    Tetrahedra mesh = *std::get<Mesh>(scene.solids()[0].shape.form).tetrahedra();
    for (const Vec3& node : mesh.nodes) {
        if (node.z == 300 && std::hypot(node.x / 3250, node.y / 2750) > 1 - 1e-9) {
            scene.add_support({"rim" + std::to_string(scene.supports().size()), first_body, Sphere{node, 1}, "z"});
        }
    }
    scene.add_load({.body = first_body, .where = Set{"z_max"}, .pressure = 1});
    CHECK_WITHIN(run_to(1, scene).stress(first_probe).y.y, -5.38, 0.015);
}

TEST_CASE("the peak stress converges at the order of the elements, and its error is estimated", "[fem]") {
    const int order = GENERATE(1, 2);
    const PressedTube coarse(8, order), fine(16, order);
    CHECK(std::log2(coarse.peak_error / fine.peak_error) > 0.85 * order);
    for (const PressedTube& tube : {PressedTube(2, order), PressedTube(4, order), coarse, fine}) {
        CAPTURE(order, tube.peak_error, tube.energy_error);
        CHECK(tube.estimate().in_energy / tube.energy_error > 0.85);
        CHECK(tube.estimate().in_energy / tube.energy_error < 1.6);
        CHECK(tube.estimate().at_peak / tube.peak_error > 1);
        CHECK(tube.estimate().at_peak / tube.peak_error < 12);
        CHECK(!tube.estimate().singular);
        CHECK(std::hypot(tube.found.point.x, tube.found.point.y) == Approx(1));
    }
}

TEST_CASE("the peak stress and its error are the same on every device", "[fem][device]") {
    const PressedTube plain(2, 2), other(2, 2, EACH_DEVICE());
    CHECK_WITHIN(other.found.von_mises, plain.found.von_mises, 1e-6);
    CHECK_WITHIN(other.estimate().in_energy, plain.estimate().in_energy, 1e-5);
    CHECK_WITHIN(other.estimate().at_peak, plain.estimate().at_peak, 1e-5);
}

TEST_CASE("a peak that is called singular grows as the mesh is refined", "[fem]") {
    const bool clamped = GENERATE(true, false);
    const auto pulled = [&](double cell) {
        Scene scene = solid_scene(statics(), bar({2, 1, cell}, cell, 2), hooke);
        if (clamped) {
            constrain(scene, "x_min");
        } else { // Half of that face is a plane of symmetry, and so the rest is a crack.
            scene.add_support({"ligament", first_body, Box{{0, 0, 0}, {0, 0.5, 1}}, "x"});
            constrain(scene, "y_min", "y");
        }
        constrain(scene, "z_min", "z");
        scene.add_load({.body = first_body, .where = Set{"x_max"}, .force = Vec3{cell, clamped ? cell : 0, 0}});
        const Simulation simulation = run_to(1, scene);
        CHECK(verdict_of(simulation) == "singular");
        return simulation.peak_stress(first_body).von_mises;
    };
    CHECK(pulled(0.0625) > 1.1 * pulled(0.25));
}

TEST_CASE("a sharp inner corner is singular, unless the stress is uniform", "[fem]") {
    const Tetrahedra square = bar({2, 2, 0.25}, 0.25, 2);
    Tetrahedra mesh{.nodes = square.nodes, .order = 2};
    for (const Index e : elements_where("", square, [](const Vec3& p) { return p.x < 1 || p.y < 1; }).elements) {
        std::ranges::copy(square.element(e), std::back_inserter(mesh.elements));
    }
    Scene opened = solid_scene(statics(), mesh, hooke), squeezed = opened;
    opened.add_load({.body = first_body, .where = Box{{2, 0, 0}, {2, 1, 1}}, .force = Vec3{1, -1, 0}});
    opened.add_load({.body = first_body, .where = Box{{0, 2, 0}, {1, 2, 1}}, .force = Vec3{-1, 1, 0}});
    const Simulation simulation = run_to(1, opened);
    CHECK(verdict_of(simulation) == "singular");
    CHECK(simulation.peak_stress(first_body).point.x == 1);
    CHECK(simulation.peak_stress(first_body).point.y == 1);

    squeezed.add_load({.body = first_body, .where = Box{{0, 0, 0}, {2, 2, 0}}, .pressure = 1});
    squeezed.add_load({.body = first_body, .where = Box{{0, 0, 0.25}, {2, 2, 0.25}}, .pressure = 1});
    CHECK(verdict_of(run_to(1, squeezed)) == "settled");
}

TEST_CASE("stress is not averaged across two materials", "[fem][device]") {
    Tetrahedra mesh = bar({1, 2, 1}, 1, 2);
    mesh.sets.push_back(elements_where("lower", mesh, [](const Vec3& p) { return p.y < 1; }));
    mesh.sets.push_back(elements_where("upper", mesh, [](const Vec3& p) { return p.y > 1; }));
    const double upper = GENERATE(1e6, 3e6);
    SceneDef def = statics();
    def.output.fields = {"displacement", "stress", "strain", "principal_stress"};
    Scene scene(def);
    scene.add_solid(
        {.name = "solid",
         .shape = Mesh(mesh),
         .material = std::vector<SetMaterial>{{"lower", Corotated{1, 1e6, 0}}, {"upper", Corotated{1, upper, 0}}}});
    constrain(scene, "x_min");
    constrain(scene, "x_max", "x", {.translate = ramp(Vec3{0.1, 0, 0})});
    const BodySnapshot body = run_to(1, scene, EACH_DEVICE()).snapshot().bodies[0];
    REQUIRE(body.points.size() == mesh.nodes.size() + (upper == 1e6 ? 0 : 9));
    for (std::size_t link = 0; link < body.elements.size(); ++link) {
        const std::size_t node = body.elements[link];
        const bool is_upper = std::ranges::binary_search(mesh.sets.back().elements, link / 10);
        const double stress = 0.1 * (is_upper ? upper : 1e6);
        CHECK(array_of(body, "stress")[6 * node] == Approx(stress));
        CHECK(array_of(body, "principal_stress")[3 * node] == Approx(stress));
        CHECK(array_of(body, "strain")[6 * node] == Approx(std::log(1.1)));
        CHECK(array_of(body, "displacement")[3 * node] == Approx(body.points[node].x / 11).margin(1e-7));
    }
}

TEST_CASE("the stress at a node does not exceed the yield stress", "[fem]") {
    Scene scene = solid_scene(statics(), bar({4, 1, 0.5}, 0.5, 2), VonMises{1, 2e5, 0.3, 250, 0});
    constrain(scene, "x_min");
    constrain(scene, "x_max", "y", {.translate = ramp(Vec3{0, 0.1, 0})});
    CHECK_WITHIN(run_to(1, scene).peak_stress(first_body).von_mises, 250, 0.01);
}

TEST_CASE("particles have a stress at their probes, and a peak", "[mpm][device]") {
    Scene scene = block_scene({.gravity = ramp(Vec3{0, -g, 0}, 0.05)});
    scene.add_collider({.name = "floor", .shape = Plane{}});
    scene.add_probe({"middle", first_body, {0.0225, 0.0175, 0.0225}});
    const Simulation simulation = run_to(0.06, scene, EACH_DEVICE());
    CHECK_WITHIN(simulation.stress(first_probe).y.y, -1000 * g * 0.0225, 0.15);
    const PeakStress peak = simulation.peak_stress(first_body);
    CHECK(peak.von_mises == Approx(std::ranges::max(array_of(simulation.snapshot().bodies[0], "von_mises"))));
    CHECK(peak.point.y < 0.015);
    CHECK(!peak.error);
}
