// What one iteration of a linear solve may cost a GPU. docs/performance.md has the same table.
#include "fem/solids.h"
#include "linalg/block_matrix.h"
#include "linalg/krylov.h"

#include <emulator.h>

using namespace pl;
using emulator::Counts;

namespace {

constexpr double side = 0.12;
constexpr std::size_t most_launches = 30, most_transfers = 7;

Scene cube_on_floor(const SceneDef& def, int cells, int order, double friction = 0.3) {
    Scene scene = solid_scene(def, bar(splat(side), side / cells, order), rubber);
    scene.add_collider({.name = "floor", .shape = Plane{}, .friction = friction});
    return scene;
}

/// An arm on a hinge, whose base stands on the floor, and is tied to the solid.
Scene with_mechanism(Scene scene) {
    const BodyId base =
        scene.add_rigid({.name = "base", .shapes = {Box{{side, 0, 0}, {0.16, 0.04, 0.04}}}, .density = 1000});
    const BodyId arm =
        scene.add_rigid({.name = "arm", .shapes = {Box{{0.17, 0.02, 0}, {0.21, 0.04, 0.04}}}, .density = 1000});
    scene.add_joint({.name = "hinge",
                     .type = JointType::hinge,
                     .body = arm,
                     .other = base,
                     .point = Vec3{0.165, 0.03, 0},
                     .axis = Vec3{0, 0, 1}});
    scene.add_tie({.name = "glue", .body = first_body, .other = base});
    return scene;
}

Scene with_linear_blocks_on_top(Scene scene) {
    for (int k = 0; k < 2; ++k) {
        scene.add_solid({.name = "top" + std::to_string(k),
                         .shape = Box{{0.06 * k, side, 0}, {0.06 * k + 0.05, side + 0.05, 0.05}},
                         .material = rubber,
                         .order = 1,
                         .element_size = 0.01});
    }
    return scene;
}

Scene loaded_cube(int cells, const Material& material, double torque) {
    Scene scene = solid_scene(statics(), bar(splat(side), side / cells, 2), material);
    constrain(scene, "y_min");
    scene.add_load({.body = first_body, .where = Set{"y_max"}, .pressure = 500, .torque = Vec3{0, torque, 0}});
    return scene;
}

/// Each has over 2,000 points, so that its simulation calls back in every linear iteration.
Scene scene_of(std::string_view kind) {
    const SceneDef dynamic{.time = {.step = 0.02}, .gravity = {0, -g, 0}};
    if (kind == "stacked solids of both orders") {
        return with_linear_blocks_on_top(cube_on_floor(dynamic, 8, 2));
    }
    if (kind == "rigid bodies, a joint and a tie") {
        return with_mechanism(cube_on_floor(dynamic, 6, 2));
    }
    if (kind == "free to slide") {
        return cube_on_floor(statics({0, -g, 0}), 6, 2, 0);
    }
    return kind == "soil" ? loaded_cube(6, DruckerPrager{1800, 1e8, 0.3, 30, 1e3}, 0) : loaded_cube(14, rubber, 0.1);
}

} // namespace

TEST_CASE("a linear iteration is at most 30 launches, and the host waits once in 8", "[device]") {
    const auto [kind, iterations] =
        GENERATE(table<std::string, std::size_t>({{"stacked solids of both orders", 16},
                                                  {"rigid bodies, a joint and a tie", 40},
                                                  {"free to slide", 40},
                                                  {"soil", 40},
                                                  {"follower loads, with every level", 11}}));
    CAPTURE(kind);
    Simulation simulation(scene_of(kind), Device::cuda());
    std::vector<Counts> counts;
    simulation.advance_to(1, [&, iterations = iterations] {
        counts.push_back(emulator::counts());
        return counts.size() <= iterations;
    });
    REQUIRE(counts.size() > iterations);
    std::size_t queued = 0, tested = 0;
    for (std::size_t k = 0; k < iterations; ++k) {
        const auto since = [&](std::size_t Counts::* count) { return counts[k + 1].*count - counts[k].*count; };
        const std::size_t waits = since(&Counts::waits);
        if (waits <= 1) { // Otherwise Newton's method has worked between two solves.
            CHECK(since(&Counts::launches) <= most_launches);
            CHECK(since(&Counts::copies) + since(&Counts::fills) <= most_transfers + waits);
            ++(waits == 0 ? queued : tested);
        }
    }
    CHECK(queued >= iterations / 2);
    CHECK(tested <= 1 + iterations / 8);
}

TEST_CASE("a long solve waits once in 8 iterations, and queues few that it does not need", "[device]") {
    constexpr Index size = 60;
    const auto executor = make_executor(Device::cuda());
    Scratch scratch(*executor);
    Lists pattern;
    std::vector<Mat3> blocks;
    for (Index row = 0; row < size; ++row) {
        pattern.items.push_back(row);
        pattern.close();
        blocks.push_back(Mat3::diagonal(1 + row * row));
    }
    linalg::BlockMatrix matrix(*executor, pattern);
    matrix.blocks().upload(blocks);
    const linalg::Vector b(*executor, std::vector(size, splat(1.0)));
    linalg::Vector x(*executor, size);

    int products = 0;
    linalg::Krylov krylov(scratch);
    const linalg::KrylovDef def{.tolerance = 1e-9, .symmetric = GENERATE(true, false)};
    const auto solve = [&] {
        products = 0;
        krylov.drop_caches();
        return krylov.solve(
            [&](const linalg::Vector& in, linalg::Vector& out) {
                ++products;
                linalg::multiply(matrix, in, out);
            },
            [](const linalg::Vector& in, linalg::Vector& out) { linalg::assign(out, in); }, b, x, def);
    };
    solve(); // The first one allocates.
    const Counts before = emulator::counts();
    const linalg::KrylovResult result = solve();
    REQUIRE(result.iterations > 40);
    CHECK(emulator::counts().waits - before.waits <= static_cast<std::size_t>(2 + products / 8));
    CHECK(emulator::counts().launches - before.launches == static_cast<std::size_t>(1 + 4 * products));
    CHECK(products < result.iterations + 16);
    CHECK(x.download().back().x == Approx(1.0 / (1 + 59 * 59)));
}
