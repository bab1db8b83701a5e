// The forces of elements and faces against finite differences of the energy, and the tangent against those of forces.
#include "fem/body.h"
#include "fem/solids.h"
#include "geometry/tet_topology.h"

using namespace pl;
using linalg::Vector;

TEST_CASE("forces are the gradient of the energy, and the tangent that of the forces", "[fem][device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    Scratch scratch(*executor);
    const int order = GENERATE(1, 2);
    const double damping = GENERATE(0.0, 0.05);
    Random random;
    fem::BodySetup setup{.name = "solid",
                         .mesh =
                             mapped(bar({2, 1, 1}, 1, order), [&](const Vec3& p) { return p + random.vector(0.03); }),
                         .materials = {rubber, hooke, StVenantKirchhoff{1, 1e6, 0.2}, Corotated{1, 2e6, 0.4},
                                       StableNeoHookean{1, 1e6, 0.45}, MooneyRivlin{1, 2e5, 1e5, 3e6}}};
    for (Index e = 0; e < setup.mesh.size(); ++e) {
        setup.material_of.push_back(e % 6);
    }
    setup.loads = {
        {{.pressure = 3e5, .traction = Vec3{1e5, 0, 0}, .force = Vec3{0, 1e5, 0}, .torque = Vec3{1e6, 2e6, -1e6}}}};
    for (const ElementFace& face : faces_of(setup.mesh)) {
        if (face.outer && face.element % 2 == 0) {
            setup.loads[0].part.faces.push_back({face.nodes(setup.mesh)});
        }
    }
    fem::Body body(setup, {.damping = {.stiffness = damping}}, scratch);
    body.move_to({});
    body.elements.begin_step({0.1});

    const auto zeros = [&] { return Vector(*executor, std::vector<Vec3>(body.nodes.count)); };
    Vector x = zeros(), along = zeros(), near = zeros(), ahead = zeros(), behind = zeros(), found = zeros();
    linalg::fill_with_noise(x, 1);
    linalg::combine(x, 0.03, x, 0, x);
    linalg::fill_with_noise(along, 2);
    const auto energy_at = [&](double distance, Vector& force) {
        linalg::combine(near, 1, x, distance, along);
        body.elements.find_forces(near, force, fem::Elements::Wanted::summary);
        return body.elements.summary().energy;
    };
    constexpr double h = 1e-6;
    const double rise = energy_at(h, ahead);
    body.loads.add_forces(near, ahead);
    const double fall = energy_at(-h, behind);
    body.loads.add_forces(near, behind);
    energy_at(0, found);
    CHECK_WITHIN(-linalg::inner(scratch, found, along), (rise - fall) / (2 * h), 1e-6);

    body.elements.linearise(false);
    body.elements.multiply(1, 0, along, found);
    body.loads.add_product(x, along, found);
    linalg::combine(behind, 0.5 / h, behind, -0.5 / h, ahead);
    linalg::combine(found, 1, found, -1, behind);
    CHECK(linalg::largest(scratch, found) < 1e-6 * linalg::largest(scratch, behind));
}
