// Static equilibrium against closed-form solutions.
#include "fem/solids.h"
#include "geometry/meshing/fill.h"
#include "geometry/tet_topology.h"

#include <numbers>

using namespace pl;
using std::numbers::pi;

namespace {

/// A unit cube whose nodes are moved at random, each within the faces that it is on.
Tetrahedra patch(int order) {
    Random random;
    const auto shake = [&](Vec3 node) {
        for (int axis = 0; axis < 3; ++axis) {
            node[axis] += node[axis] > 0.01 && node[axis] < 0.99 ? random.uniform(-0.08, 0.08) : 0;
        }
        return node;
    };
    return with_order(mapped(bar({1, 1, 1}, 1.0 / 3, 1), shake), order);
}

/// A quarter of a tube with radii 1 and 2, in plane strain, with a pressure inside.
Scene tube_scene(int cells, int order, const Material& material, double pressure) {
    const auto bend = [](const Vec3& p) {
        return Vec3{(1 + p.x) * std::cos(pi / 4 * p.y), (1 + p.x) * std::sin(pi / 4 * p.y), p.z};
    };
    Scene scene = solid_scene(statics(), mapped(bar({1, 2, 1.0 / cells}, 1.0 / cells, order), bend), material);
    constrain(scene, "y_min", "y");
    constrain(scene, "y_max", "x");
    constrain(scene, "z_min", "z");
    constrain(scene, "z_max", "z");
    scene.add_load({.body = first_body, .where = Set{"x_min"}, .pressure = pressure});
    scene.add_probe({"bore", first_body, {1, 0, 0}});
    return scene;
}

/// A strip of length 1 and depth 0.025, clamped at x = 0, that bends in the xy plane.
struct Strip {
    static constexpr double depth = 0.025, area = depth * depth, rigidity = 1e9 * area * area / 12;

    static Scene scene(const Vec3& gravity = {}) {
        Scene scene = solid_scene(statics(gravity), bar({1, depth, depth}, depth, 2), StVenantKirchhoff{1000, 1e9, 0});
        constrain(scene, "x_min");
        constrain(scene, "z_min", "z");
        scene.add_probe({"tip", first_body, {1, depth / 2, depth / 2}});
        return scene;
    }
};

} // namespace

TEST_CASE("the patch test: distorted elements carry any uniform stress exactly", "[fem][device]") {
    const Device device = EACH_DEVICE();
    const int order = GENERATE(1, 2);
    const Mat3 stress{{900, 200, -300}, {200, -500, 400}, {-300, 400, 700}};
    Scene scene = solid_scene(statics(), patch(order), hooke);
    for (int axis = 0; axis < 3; ++axis) {
        const std::string name(1, "xyz"[axis]);
        scene.add_load({.body = first_body, .where = Set{name + "_min"}, .traction = -stress[axis]});
        scene.add_load({.body = first_body, .where = Set{name + "_max"}, .traction = stress[axis]});
    }
    for (const auto& [axes, point] : {std::pair{"xyz", Vec3{}}, {"yz", Vec3{1, 0, 0}}, {"z", Vec3{0, 1, 0}}}) {
        scene.add_support({axes, first_body, Sphere{point, 0.01}, axes});
    }
    const Simulation simulation = run_to(1, scene, device);
    double worst = 0;
    for (const Mat3& found : element_stresses(simulation)) {
        worst = max(worst, distance(found, stress) / norm(stress));
    }
    CHECK(worst < 1e-6);
    CHECK(length(simulation.reaction(first_support).force) < 1e-6 * norm(stress));
    const double energy = (1.3 * dot(stress, stress) - 0.3 * trace(stress) * trace(stress)) / 2e6;
    CHECK_WITHIN(simulation.totals(first_body).strain_energy, energy, 1e-7);
}

TEST_CASE("the patch test holds at a stretch of two, for each kind of material", "[fem]") {
    const int order = GENERATE(1, 2);
    // With the sides held, F = diag(2, 1, 1). The forces are the derivatives of each energy, worked by hand.
    const double mu = 4e5, lambda = 4e5, cube_root = std::cbrt(2.0);
    const std::pair<Material, double> cases[] = {
        {NeoHookean{1, 1e6, 0.25}, 1.5 * mu + lambda * std::log(2.0) / 2},
        {Linear{1, 1e6, 0.25}, 2 * mu + lambda},
        {StVenantKirchhoff{1, 1e6, 0.25}, 3 * (2 * mu + lambda)},
        {Corotated{1, 1e6, 0.25}, 2 * mu + lambda},
        {StableNeoHookean{1, 1e6, 0.25}, 2 * mu + lambda},
        {MooneyRivlin{1, 2e5, 1e5, 1e6}, 2e5 * cube_root + 1e5 / cube_root + 1e6}};
    for (const auto& [material, force] : cases) {
        CAPTURE(order, material.index());
        Scene scene = solid_scene(statics(), patch(order), material);
        const SupportId pulled = constrain(scene, "x_max", "x", {.translate = Vec3{1, 0, 0}});
        for (const std::string set : {"x_min", "y_min", "y_max", "z_min", "z_max"}) {
            constrain(scene, set, set.substr(0, 1));
        }
        scene.add_probe({"inner", first_body, {0.41, 0.27, 0.83}});
        const Simulation simulation = run_to(1, scene);
        CHECK_WITHIN(simulation.reaction(pulled).force.x, force, 1e-7);
        CHECK(distance(simulation.displacement(first_probe), {0.41, 0, 0}) < 1e-7);
        CHECK_WITHIN(simulation.totals(first_body).volume, 2, 1e-9);
    }
}

TEST_CASE("a tube under pressure converges to Lame's solution at the rate of its order", "[fem]") {
    const int order = GENERATE(1, 2);
    const auto outward = [](double r) { return 1000 * 1.3 / 3e6 * (0.4 * r + 4 / r); };
    double displacement_error[2], energy_error[2];
    for (const int level : {0, 1}) {
        const int cells = 8 << level;
        const Scene scene = tube_scene(cells, order, hooke, 1000);
        const Simulation simulation = run_to(1, scene);
        // The error is taken at the elements' centres, since that at the nodes can be smaller by luck.
        const Tetrahedra& rest = *std::get<Mesh>(scene.solids()[0].shape.form).tetrahedra();
        Tetrahedra moved = rest;
        moved.nodes = simulation.snapshot().bodies[0].points;
        double squares = 0;
        for (std::size_t e = 0; e < rest.size(); ++e) {
            const Vec3 from = positions_of(rest, e).value({0.25, 0.25, 0.25, 0.25});
            const Vec3 to = positions_of(moved, e).value({0.25, 0.25, 0.25, 0.25});
            const double r = std::hypot(from.x, from.y);
            squares += std::pow(distance(to - from, outward(r) / r * Vec3{from.x, from.y, 0}), 2);
        }
        displacement_error[level] = std::sqrt(squares / static_cast<double>(rest.size())) / outward(1);
        const double energy = 0.5 * 1000 * outward(1) * pi / 2 / cells;
        energy_error[level] = std::abs(simulation.totals(first_body).strain_energy / energy - 1);
    }
    CAPTURE(order, displacement_error[1], energy_error[1]);
    CHECK(std::log2(displacement_error[0] / displacement_error[1]) > order + 1 - 0.15);
    CHECK(std::log2(energy_error[0] / energy_error[1]) == Approx(2 * order).margin(0.2));
}

TEST_CASE("pressure follows a rubber tube as its bore grows by half", "[fem]") {
    // Rivlin's solution for an incompressible tube, from the stretches round its inside and its outside.
    const double mu = 1e5, inner = 1.5, outer = std::sqrt(1 + (inner * inner - 1) / 4);
    const double pressure = mu * (std::log(inner / outer) + (1 / (outer * outer) - 1 / (inner * inner)) / 2);
    const Simulation simulation =
        run_to(1, tube_scene(6, 2, MooneyRivlin{1000, 0.3 * mu, 0.2 * mu, 2000 * mu}, pressure));
    CHECK_WITHIN(simulation.displacement(first_probe).x, 0.5, 0.005);
    CHECK_WITHIN(simulation.reaction(first_support).force.y, -pressure * inner / 6, 0.002);
}

TEST_CASE("a cantilever sags as beam theory says, and its clamp balances its weight", "[fem]") {
    const Simulation simulation = run_to(1, Strip::scene({0, -1, 0}));
    const double weight = 1000 * Strip::area;
    CHECK_WITHIN(simulation.displacement(first_probe).y, -weight / (8 * Strip::rigidity), 0.002);
    const auto [force, torque] = simulation.reaction(first_support);
    CHECK_WITHIN(force.y, weight, 1e-6);
    CHECK_WITHIN(torque.z, weight * simulation.totals(first_body).center.x, 1e-6);
}

TEST_CASE("a cantilever bends through 82 degrees as the elastica does", "[fem]") {
    Scene scene = Strip::scene();
    scene.add_load(
        {.body = first_body, .where = Set{"x_max"}, .traction = {0, -10 * Strip::rigidity / Strip::area, 0}});
    const Vec3 tip = run_to(1, scene).displacement(first_probe);
    CHECK_WITHIN(tip.x, -0.55500, 0.003); // Mattiasson 1981, for P L^2 / E I = 10.
    CHECK_WITHIN(tip.y, -0.81061, 0.003);
}

TEST_CASE("a column stays straight under Euler's load, and buckles over it", "[fem]") {
    const auto pressed = [](double share) {
        Scene scene = Strip::scene();
        const double load = share * pi * pi / 4 * Strip::rigidity;
        scene.add_load({.body = first_body, .where = Set{"x_max"}, .traction = {-load / Strip::area, 0, 0}});
        return run_to(1, scene);
    };
    const Simulation straight = pressed(0.98), bent = pressed(1.152);
    CHECK(std::abs(straight.displacement(first_probe).y) < 1e-3);
    CHECK(warnings_of(straight).empty());
    CHECK_WITHIN(std::abs(bent.displacement(first_probe).y), 0.593, 0.01); // Timoshenko and Gere, for 60 degrees.
}

TEST_CASE("a round bar takes half a turn in one frame, with Rivlin's torque and axial force", "[fem]") {
    const double mu = 1e5, radius = 0.1, twist = pi; // Per length.
    Scene scene = solid_scene(statics(), fill(Cylinder{{0, 0, 0}, {0, 0, 1}, radius}, 0.05, 2).mesh,
                              MooneyRivlin{1000, mu / 2, 0, 200 * mu});
    const SupportId turned = constrain(scene, "to", "xyz", {.rotate = {.degrees = ramp(180.0)}});
    constrain(scene, "from");
    scene.add_probe({"middle", first_body, {radius, 0, 0.5}});
    const Simulation simulation = run_to(1, scene);
    const auto [force, torque] = simulation.reaction(turned);
    CHECK_WITHIN(torque.z, pi / 2 * mu * twist * std::pow(radius, 4), 0.005);
    CHECK_WITHIN(force.z, -pi / 4 * mu * twist * twist * std::pow(radius, 4), 0.03);
    CHECK(distance(simulation.displacement(first_probe), {-radius, radius, 0}) < 0.01 * radius);
}

TEST_CASE("materials in series share a load as springs do", "[fem][device]") {
    const Device device = EACH_DEVICE();
    Tetrahedra mesh = bar({3, 1, 1}, 1, 2);
    MeshSet soft{.name = "soft"}, stiff{.name = "stiff"};
    for (Index e = 0; e < mesh.size(); ++e) {
        (positions_of(mesh, e).value({0.25, 0.25, 0.25, 0.25}).x < 1 ? soft : stiff).elements.push_back(e);
    }
    mesh.sets.insert(mesh.sets.end(), {soft, stiff});
    Scene scene(statics());
    scene.add_solid(
        {.name = "solid",
         .shape = Mesh(mesh),
         .material = std::vector<SetMaterial>{{"stiff", Linear{8, 1e9, 0}}, {"soft", Corotated{1, 1e5, 0}}}});
    constrain(scene, "x_min");
    scene.add_load({.body = first_body, .where = Set{"x_max"}, .traction = {10, 0, 0}});
    scene.add_probe({"end", first_body, {3, 0.5, 0.5}});
    const Simulation simulation = run_to(1, scene, device);
    CHECK_WITHIN(simulation.displacement(first_probe).x, 10 / 1e5 + 20 / 1e9, 1e-7);
    CHECK_WITHIN(simulation.totals(first_body).mass, 17, 1e-12);
    CHECK_WITHIN(simulation.totals(first_body).center.x, 32.5 / 17, 1e-3);
}

TEST_CASE("a layer whose corners are all constrained stretches by Hooke's law", "[fem][device]") {
    const Device device = EACH_DEVICE();
    Scene scene = solid_scene(statics(), bar({20, 1, 20}, 1, 2), Linear{1, 1e5, 0});
    constrain(scene, "y_min");
    const SupportId top = constrain(scene, "y_max", "xyz", {.translate = ramp(Vec3{0, 0.001, 0})});
    CHECK_WITHIN(run_to(1, scene, device).reaction(top).force.y, 1e5 * 0.001 * 400, 1e-6);
}

TEST_CASE("a leaf spring of flat elements bends as beam theory says, in few iterations", "[fem][device]") {
    const Device device = EACH_DEVICE();
    const double depth = GENERATE(0.3, 0.1), rigidity = 2e5 * 10 * depth * depth * depth / 12;
    const Material steel = GENERATE(Material(Linear{1, 2e5, 0}), Material(StVenantKirchhoff{1, 2e5, 0}));
    Scene scene = solid_scene(
        statics(), mapped(bar({100, 5, 10}, 5, 2), [&](const Vec3& p) { return Vec3{p.x, p.y * depth / 5, p.z}; }),
        steel);
    constrain(scene, "x_min");
    scene.add_load({.body = first_body, .where = Set{"x_max"}, .traction = {0, 3 * rigidity / 1e6 / (10 * depth), 0}});
    scene.add_probe({"tip", first_body, {100, 0, 5}});
    const Simulation simulation = run_to(1, scene, device);
    CHECK_WITHIN(simulation.displacement(first_probe).y, 1, 0.01);
    CHECK(simulation.statistics().linear_iterations < 300);
}

TEST_CASE("neither units nor a far origin change an equilibrium", "[fem]") {
    const auto sag = [](double metre, double kilogram, const Vec3& origin) {
        const Tetrahedra mesh =
            mapped(bar({1, 0.25, 0.25}, 0.25, 2), [&](const Vec3& p) { return origin + metre * p; });
        Scene scene = solid_scene(statics({0, -g * metre, 0}), mesh,
                                  NeoHookean{1000 * kilogram / std::pow(metre, 3), 1e6 * kilogram / metre, 0.4});
        constrain(scene, "x_min");
        scene.add_probe({"tip", first_body, origin + metre * Vec3{1, 0.1, 0.1}});
        return run_to(1, scene).displacement(first_probe) / metre;
    };
    const Vec3 plain = sag(1, 1, {});
    CHECK(plain.y < -0.1);
    CHECK(distance(sag(1e3, 1e-3, {}), plain) < 1e-7);
    CHECK(distance(sag(1e-6, 1e6, {}), plain) < 1e-7);
    CHECK(distance(sag(1, 1, {1e6, -1e6, 1e6}), plain) < 1e-7);
}

TEST_CASE("the iterations of a solve hardly grow with the mesh", "[fem]") {
    const int order = GENERATE(1, 2);
    const auto iterations = [&](int cells) {
        Scene scene = solid_scene(statics({0, -g, 0}), bar({2, 1, 1}, 1.0 * order / cells, order), hooke);
        constrain(scene, "x_min");
        return static_cast<double>(run_to(1, scene).statistics().linear_iterations);
    };
    CHECK(iterations(24) < 1.5 * iterations(8)); // 27 times the elements. Jacobi's would take 3 times as many.
}

TEST_CASE("a solve through every level of the multigrid is deterministic, and agrees on all devices", "[fem][device]") {
    const Device device = EACH_DEVICE();
    Scene scene = solid_scene(statics({0, -g, 0}), bar({1.4, 0.3, 0.3}, 0.1, 2), rubber);
    constrain(scene, "x_min");
    scene.add_load({.body = first_body, .where = Set{"y_min"}, .pressure = 2500});
    const std::vector<Vec3> found = run_to(1, scene, device).snapshot().bodies[0].points;
    const std::vector<Vec3> plain = run_to(1, scene).snapshot().bodies[0].points;
    double worst = 0;
    for (std::size_t node = 0; node < found.size(); ++node) {
        worst = max(worst, distance(found[node], plain[node]));
    }
    CHECK(worst <= (device.backend == Backend::cpu ? 0 : 1e-8));
}

TEST_CASE("bodies of different kinds in one scene each get the answer that they get alone", "[fem][device]") {
    const bool together = GENERATE(false, true);
    const auto add = [](Scene& scene, int kind) {
        // A leaf that needs the sparse factor, two beams under a follower pressure, and a bar with no supports.
        const Vec3 size = kind == 0 ? Vec3{0.5, 0.05, 0.1} : Vec3{0.6, 0.2, 0.2}, origin{0, 0, 1.0 * kind};
        const int order = kind == 2 ? 1 : 2;
        const Tetrahedra mesh = mapped(bar(size, kind == 0 ? 0.05 : 0.1, order), [&](const Vec3& p) {
            return origin + Vec3{p.x, kind == 0 ? 0.2 * p.y : p.y, p.z};
        });
        const std::string name = "body" + std::to_string(kind);
        const Material material = kind == 0   ? Material(Linear{1, 2e9, 0})
                                  : kind == 3 ? Material(hooke)
                                              : Material(rubber);
        const BodyId body = scene.add_solid({.name = name, .shape = Mesh(mesh), .material = material, .order = order});
        if (kind == 3) {
            scene.add_load({.body = body, .where = Set{"x_max"}, .traction = Vec3{1e4, 0, 0}});
            scene.add_load({.body = body, .where = Set{"x_min"}, .traction = Vec3{-1e4, 0, 0}});
        } else {
            scene.add_support({.name = name + "_wall", .body = body, .where = Set{"x_min"}});
            scene.add_load({.body = body, .where = Set{"y_min"}, .pressure = kind == 0 ? 10 : 300});
        }
        return scene.add_probe({name + "_tip", body, origin + Vec3{size.x, 0, 0}});
    };
    SceneDef def = statics();
    def.contact.enabled = together; // A body with no supports may then rest on another, so all are solved as one.
    Scene all(def);
    std::vector<ProbeId> tips;
    tips.reserve(4);
    for (int kind = 0; kind < 4; ++kind) {
        tips.push_back(add(all, kind));
    }
    const Simulation simulation = run_to(1, all, EACH_DEVICE());
    for (int kind = 0; kind < 4; ++kind) {
        Scene one(statics());
        const ProbeId tip = add(one, kind);
        const Vec3 alone = run_to(1, one).displacement(tip);
        CAPTURE(together, kind);
        CHECK(length(alone) > 1e-4);
        CHECK(distance(simulation.displacement(tips[kind]), alone) < (together ? 1e-3 : 1e-6) * length(alone));
    }
}
