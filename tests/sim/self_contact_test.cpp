// Contact between two parts of one body of particles, against beam theory, two bodies, and the return of rubber to
// rest.
#include "geometry/affine.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <numbers>

using namespace pl;

namespace {

/// Of the first two probes, along y.
double closing_of(Simulation& simulation) {
    const Snapshot snapshot = simulation.snapshot();
    return snapshot.probes[0].displacement.y - snapshot.probes[1].displacement.y;
}

/// Two arms of this size along x, clamped at 0, with a probe in the middle of each tip. The slit begins at y = 0.
struct Fork {
    Scene scene;
    BodyId arms[2] = {first_body, first_body};

    Fork(const SceneDef& def, const Material& material, const Vec3& size, double slit, bool is_one_body) : scene(def) {
        const Box lower{{-0.01, -size.y, 0}, {size.x, 0, size.z}},
            upper{{-0.01, slit, 0}, {size.x, slit + size.y, size.z}};
        Soup whole = box_soup({{-0.02, -size.y, 0}, {-0.009, slit + size.y, size.z}});
        whole.add(box_soup(lower)).add(box_soup(upper));
        scene.add_particles(
            {.name = "fork", .shape = is_one_body ? Shape{whole.mesh()} : Shape{lower}, .material = material});
        if (!is_one_body) {
            arms[1] = scene.add_particles({.name = "arm", .shape = upper, .material = material});
        }
        scene.add_collider({.name = "clamp", .shape = Plane{{}, {1, 0, 0}}, .stick = true});
        scene.add_probe({"lower", arms[0], {size.x - 0.005, -size.y / 2, size.z / 2}});
        scene.add_probe({"upper", arms[1], {size.x - 0.005, slit + size.y / 2, size.z / 2}});
    }
};

/// About the z axis.
Mesh tube(double inner, double outer, double length) {
    constexpr Index sides = 48;
    Soup soup;
    for (Index k = 0; k < sides; ++k) {
        const double angle = 2 * std::numbers::pi * k / sides;
        const Vec3 out{std::cos(angle), std::sin(angle), 0}, along{0, 0, length};
        soup.vertices.insert(soup.vertices.end(), {inner * out, outer * out, outer * out + along, inner * out + along});
        for (Index corner = 0; corner < 4; ++corner) {
            const Index here = 4 * k, next = 4 * ((k + 1) % sides), other = (corner + 1) % 4;
            soup.triangles.push_back({here + corner, next + corner, next + other});
            soup.triangles.push_back({here + corner, next + other, here + other});
        }
    }
    return soup.mesh();
}

} // namespace

TEST_CASE("the arms of a fork part freely, and do not pass through each other, however they lie on the grid") {
    const Transform turn{.rotate = {{1, 2, 3}, GENERATE(0.0, 50.0)}};
    const Mat3 axes = rotation_matrix(normalized(turn.rotate.axis), turn.rotate.degrees);
    constexpr double slit = 0.01;
    const auto lifts = [&](double force) {
        Soup fork = box_soup({{-0.03, -0.03, 0}, {0.001, 0.03 + slit, 0.03}});
        fork.add(box_soup({{0, -0.03, 0}, {0.1, 0, 0.03}})).add(box_soup({{0, slit, 0}, {0.1, 0.03 + slit, 0.03}}));
        Scene scene = block_scene({.mpm = {0.01, 200}}, {.shape = {fork.mesh(), turn}, .material = rubber});
        scene.add_collider({.name = "clamp", .shape = {Plane{{}, {1, 0, 0}}, turn}, .stick = true});
        scene.add_load({.body = first_body,
                        .where = Shape{Box{{0.1, -1, -1}, {0.1, 0, 1}}, turn},
                        .force = axes * Vec3{0, -force, 0}});
        scene.add_probe({"lower", first_body, axes * Vec3{0.095, -0.015, 0.015}});
        scene.add_probe({"upper", first_body, axes * Vec3{0.095, 0.015 + slit, 0.015}});
        const Snapshot snapshot = settled(scene, 0.15).snapshot();
        const Vec3 up = axes * Vec3{0, 1, 0};
        return std::pair{dot(snapshot.probes[0].displacement, up), dot(snapshot.probes[1].displacement, up)};
    };
    // Timoshenko's beam, at the probe.
    const double bending = 0.095 * 0.095 * (3 * 0.1 - 0.095) / (6 * rubber.young * std::pow(0.03, 4) / 12);
    const double shear = 0.095 / (5.0 / 6 * rubber.young / (2 * (1 + rubber.poisson)) * 0.03 * 0.03);
    const auto [pulled, left] = lifts(0.2);
    CHECK(-pulled == Approx(0.2 * (bending + shear)).epsilon(0.1));
    CHECK(std::abs(left) < 0.03 * -pulled);
    REQUIRE(4 * (bending + shear) > 1.5 * slit);
    const auto [pushed, met] = lifts(-4);
    CHECK(pushed - met == Approx(slit).margin(0.002));
}

TEST_CASE("the arms of a wide fork close until they touch, and open again") {
    constexpr double slit = 0.04;
    Soup fork = box_soup({{-0.02, -0.03, 0}, {0.001, 0.03 + slit, 0.04}});
    fork.add(box_soup({{0, -0.03, 0}, {0.15, 0, 0.04}})).add(box_soup({{0, slit, 0}, {0.15, 0.03 + slit, 0.04}}));
    Scene scene =
        block_scene({.mpm = {0.01, 90}, .contact = {.friction = 0.3}}, {.shape = fork.mesh(), .material = rubber});
    scene.add_collider({.name = "clamp", .shape = Plane{{}, {1, 0, 0}}, .stick = true});
    // Alone, each arm would bend by three quarters of the slit.
    const auto pressure = Keyed<double>::from_keys({{0, 0}, {0.1, 1100}, {0.2, 1100}, {0.22, 0}});
    scene.add_load({.body = first_body, .where = face_at(1, -0.03), .pressure = pressure});
    scene.add_load({.body = first_body, .where = face_at(1, 0.03 + slit), .pressure = pressure});
    scene.add_probe({"lower", first_body, {0.145, -0.015, 0.02}});
    scene.add_probe({"upper", first_body, {0.145, 0.015 + slit, 0.02}});
    Simulation simulation(scene);
    const auto closing_at = [&](double time) {
        simulation.advance_to(time);
        return closing_of(simulation);
    };
    CHECK(closing_at(0.2) == Approx(slit * 0.145 / 0.15).margin(0.003)); // The tips meet.
    CHECK(std::abs(closing_at(0.45)) < 0.003);
}

TEST_CASE("an arm parts from a wider one that overhangs it") {
    const auto sag = [](double slit) {
        Soup fork = box_soup({{-0.02, -0.03, -0.03}, {0.001, 0.03 + slit, 0.06}});
        fork.add(box_soup({{0, -0.03, 0}, {0.1, 0, 0.03}})).add(box_soup({{0, slit, -0.03}, {0.1, 0.03 + slit, 0.06}}));
        Scene scene = block_scene({.mpm = {0.01, 200}}, {.shape = fork.mesh(), .material = rubber});
        scene.add_collider({.name = "clamp", .shape = Plane{{}, {1, 0, 0}}, .stick = true});
        scene.add_load(
            {.body = first_body, .where = Shape{Box{{0.1, -1, -1}, {0.1, 0, 1}}}, .force = Vec3{0, -0.2, 0}});
        scene.add_probe({"lower", first_body, {0.095, -0.015, 0.015}});
        scene.add_probe({"upper", first_body, {0.095, 0.015 + slit, 0.015}});
        Simulation simulation = settled(scene, 0.1);
        return closing_of(simulation);
    };
    CHECK(sag(0.01) == Approx(sag(0.05)).epsilon(0.15));
}

TEST_CASE("arms that are pressed together slide off each other's edges as two bodies do, and come back") {
    const double slit = GENERATE(0.01, 0.04);
    const auto rubbed = [&](bool is_one_body) {
        Fork fork({.mpm = {0.01, 50}, .contact = {.friction = 0}}, rubber, {0.2, 0.04, 0.04}, slit, is_one_body);
        for (const int arm : {0, 1}) {
            const double sign = 1 - 2 * arm, low = arm == 0 ? -0.04 : slit;
            const Vec3 press{0, 4 * sign, 0}, aside{0, 0, 3 * sign};
            const auto force = Keyed<Vec3>::from_keys(
                {{0, {}}, {0.1, press}, {0.3, press + aside}, {0.45, press + aside}, {0.55, aside}, {0.65, {}}});
            fork.scene.add_load(
                {.body = fork.arms[arm], .where = Shape{Box{{0.2, low, -1}, {0.2, low + 0.04, 1}}}, .force = force});
        }
        return Simulation(fork.scene);
    };
    Simulation fork = rubbed(true), pair = rubbed(false);
    fork.advance_to(0.4);
    pair.advance_to(0.4);
    REQUIRE(closing_of(pair) > slit + 0.04);
    CHECK(closing_of(fork) == Approx(closing_of(pair)).margin(0.005));
    fork.advance_to(1);
    CHECK(length(fork.snapshot().probes[0].displacement) < 0.004);
}

TEST_CASE("a rubber tube that is pressed flat is round again afterwards") {
    Scene scene = block_scene({.mpm = {0.0075, 30}, .contact = {.friction = 0.2}},
                              {.shape = tube(0.05, 0.08, 0.03), .material = NeoHookean{1000, 3e5, 0.3}});
    scene.add_collider({.name = "floor", .shape = Plane{{0, -0.08, 0}}, .friction = 0.3});
    scene.add_collider({.name = "plate",
                        .shape = Plane{{0, 0.08, 0}, {0, -1, 0}},
                        .friction = 0.3,
                        .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.3, {0, -0.106, 0}}, {0.6, {}}})}});
    scene.add_probe({"lower", first_body, {0, -0.05, 0.015}});
    scene.add_probe({"upper", first_body, {0, 0.05, 0.015}});
    Simulation simulation(scene);
    simulation.advance_to(0.3);
    CHECK(closing_of(simulation) == Approx(0.1).margin(0.002));
    simulation.advance_to(0.9);
    CHECK(std::abs(closing_of(simulation)) < 0.001);
}

TEST_CASE("arms that began far apart meet as two bodies do, and a saved state goes on with the same bits", "[device]") {
    constexpr double slit = 0.1;
    const auto pinched = [](bool is_one_body, const Device& device) {
        Fork fork({.mpm = {0.01, 30}, .contact = {.friction = 0.5}}, jelly, {0.1, 0.02, 0.02}, slit, is_one_body);
        fork.scene.add_load({.body = fork.arms[0], .where = face_at(1, -0.02), .pressure = 500.0});
        fork.scene.add_load({.body = fork.arms[1], .where = face_at(1, 0.02 + slit), .pressure = 500.0});
        Simulation simulation(fork.scene, device);
        simulation.advance_to(0.11);
        return simulation;
    };
    Simulation fork = pinched(true, EACH_DEVICE()), pair = pinched(false, Device::cpu());
    const SavedState saved = fork.save();
    fork.advance_to(0.12);
    pair.advance_to(0.12);
    const double closing = closing_of(fork);
    CHECK(closing == Approx(closing_of(pair)).margin(0.002));
    fork.restore(saved);
    fork.advance_to(0.12);
    CHECK(closing_of(fork) == closing);
}
