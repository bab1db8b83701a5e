#include "exec/test_kernels.h"
#include "fem/solids.h"

using namespace pl;

namespace {

constexpr BodyId ball{2};

Vec3 vector_at(const std::vector<float>& values, std::size_t item) {
    return {values[3 * item], values[3 * item + 1], values[3 * item + 2]};
}

/// A solid, and two bodies of particles, of which the second spins across many cells.
Scene three_bodies() {
    Scene scene = solid_scene({.time = {.step = 2e-3},
                               .gravity = {0, -g, 0},
                               .mpm = {0.01},
                               .contact = {.enabled = false},
                               .attributes = {{"unused"}, {"home", 3}}},
                              bar({0.04, 0.02, 0.02}, 0.02, 2), jelly);
    constrain(scene, "x_min");
    scene.add_particles({.name = "block", .shape = Box{{1, 0, 0}, {1.02, 0.02, 0.02}}, .material = jelly});
    scene.add_particles({.name = "ball",
                         .shape = Sphere{{2, 0, 0}, 0.02},
                         .material = jelly,
                         .velocity = {9, 0, 0},
                         .angular_velocity = {0, 0, 90}});
    return scene;
}

} // namespace

TEST_CASE("the views of a body show what its snapshot does", "[views][device]") {
    const Simulation simulation = run_to(0.006, three_bodies(), EACH_DEVICE());
    const Snapshot snapshot = simulation.snapshot();
    for (const BodyId id : {first_body, ball}) {
        const BodySnapshot& body = snapshot.bodies[id.index];
        const std::vector<PointReading> readings = read_on_device(simulation.executor(), simulation.points(id));
        const std::span<const Mat3> there = simulation.stresses(id);
        simulation.stresses(id == ball ? first_body : ball); // That leaves the first body's as they are.
        std::vector<Mat3> stresses(there.size());
        simulation.executor().download(stresses.data(), there.data(), there.size_bytes());
        const auto& stored = id == ball ? array_of(body, "stress") : std::get<0>(body.element_arrays.at(0).values);
        REQUIRE((readings.size() == body.points.size() && 6 * stresses.size() == stored.size()));

        const Index first = std::ranges::min(readings, {}, &PointReading::id).id;
        for (const PointReading& point : readings) {
            REQUIRE(distance(point.position, body.points[point.id - first]) < 1e-12);
            REQUIRE(distance(point.displacement, vector_at(array_of(body, "displacement"), point.id - first)) < 1e-8);
            REQUIRE(distance(point.velocity, vector_at(array_of(body, "velocity"), point.id - first)) < 1e-5);
        }
        for (std::size_t i = 0; i < stresses.size(); ++i) {
            REQUIRE(stresses[i].x.y == Approx(stored[6 * (id == ball ? readings[i].id - first : i) + 3]));
        }
        CHECK(norm(stresses.front()) > 1);
    }
}

TEST_CASE("the peak stress of particles is their greatest, at the place where that one started", "[views][device]") {
    const Simulation simulation = run_to(0.006, three_bodies(), EACH_DEVICE());
    const BodySnapshot body = simulation.snapshot().bodies[ball.index];
    const auto& stresses = array_of(body, "von_mises");
    const auto greatest = static_cast<Index>(std::ranges::max_element(stresses) - stresses.begin());
    const Vec3 start = body.points[greatest] - vector_at(array_of(body, "displacement"), greatest);
    REQUIRE(stresses[greatest] > 1);
    for (const PeakStress& peak : {body.peak, simulation.peak_stress(ball)}) {
        CHECK(peak.von_mises == Approx(stresses[greatest]));
        CHECK(distance(peak.point, start) < 1e-6);
    }
}

TEST_CASE("an attribute stays with its particle through sorts and a restore", "[views][device]") {
    Simulation simulation(three_bodies(), EACH_DEVICE());
    const std::vector<Vec3> starts = simulation.snapshot().bodies[ball.index].points;
    const auto mark = [&] {
        add_starts(simulation.executor(), simulation.points(ball), simulation.attribute<Vector3<float>>(ball, "home"));
    };
    mark();
    simulation.advance_to(0.004);
    const SavedState saved = simulation.save();
    mark();
    simulation.restore(saved);
    simulation.advance_to(0.008);
    mark();

    CHECK(simulation.statistics().sorts > 2);
    const Snapshot snapshot = simulation.snapshot();
    for (std::size_t i = 0; i < starts.size(); ++i) {
        REQUIRE(distance(vector_at(array_of(snapshot.bodies[ball.index], "home"), i), 2.0 * starts[i]) < 1e-6);
    }
    CHECK(std::ranges::max(array_of(snapshot.bodies[1], "home")) == 0);
    CHECK(std::ranges::max(array_of(snapshot.bodies[ball.index], "unused")) == 0);
}

TEST_CASE("a wrong attribute is refused with how to fix it", "[views]") {
    Simulation simulation(three_bodies(), Device::cpu(1));
    CHECK_THAT(message_of([&] { simulation.attribute<float>(ball, "heat"); }), Mentions("SceneDef::attributes"));
    CHECK_THAT(message_of([&] { simulation.attribute<float>(ball, "home"); }), Mentions("3 components"));
    CHECK_THAT(message_of([&] { simulation.attribute<float>(first_body, "unused"); }), Mentions("only particles"));
    CHECK_THAT(message_of([] { return Scene({.attributes = {{"stress"}}}); }), Mentions("choose another"));
    CHECK_THAT(message_of([] { return Scene({.attributes = {{"a"}, {"a"}}}); }), Mentions("twice"));
}
