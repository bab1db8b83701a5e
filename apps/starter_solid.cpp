#include "end_supports.h"
#include "starter.h"

#include <pliant/error.h>
#include <pliant/simulation.h>

#include <fmt/core.h>

#include <algorithm>

namespace cli {
namespace {

constexpr const char* sagging_text =
    R"(  // There is no inertia, so one frame is the answer. For motion, use "bdf2" and more frames.
  "time": {{"end": 1, "frames": 1}},
  "fem": {{"integrator": "static"}},
{contact}  "bodies": [
    // Order 2 bends well on a coarse mesh. Order 1 is quicker, and too stiff.
    {{"name": "part", "method": "fem", "material": "rubber", "order": {order},{element_size}
     "shape": {{"type": "mesh", "file": {file}}}}}
  ],
  // To fix a named part of the mesh, use "select": {{"set": "NAME"}}. "pliant info" lists the names.
  "supports": [
{supports}
  ]
  // To press on it, add a comma and "loads": [{{"body": "part", "select": {{"set": "NAME"}}, "pressure": 1}}]
}}
)";

constexpr const char* support_text = R"(    {{"name": "{}", "body": "part",
     "select": {{"shape": {{"type": "box", "min": {}, "max": {}}}}}}})";

constexpr const char* no_contact_text =
    R"(  // Parts of the mesh that share no face pass through each other. Remove this to let them touch.
  "contact": {"enabled": false},
)";

/// The largest displacement, as a share of the size of its piece.
constexpr double wanted_sag = 0.05;

/// The most elements that are quick to solve, at each order.
constexpr std::size_t max_linear = 200'000, max_quadratic = 50'000;

struct SagPlan {
    pl::Mesh elements;
    EndSupports supports;
    pl::Vec3 gravity;
    pl::Linear material;

    /// A static analysis of small strains, which takes one linear solve.
    pl::Simulation trial(int order) const {
        pl::Scene scene({.gravity = gravity,
                         .contact = {.enabled = false},
                         .output = {{{"displacement"}}},
                         .fem = {.integrator = pl::Integrator::statics}});
        const pl::BodyId body =
            scene.add_solid({.name = "part", .shape = elements, .material = pl::Material(material), .order = order});
        for (const pl::Box& box : supports.boxes) {
            scene.add_support(
                {.name = fmt::format("end_{}", scene.supports().size()), .body = body, .where = pl::Shape(box)});
        }
        return pl::Simulation(scene, pl::Device::cpu());
    }

    double measure_sag(int order) const {
        pl::Simulation simulation = trial(order);
        simulation.advance_to(1);
        const pl::PointView nodes = simulation.points(pl::BodyId{0});
        const std::vector<std::uint32_t> connectivity = simulation.snapshot().bodies[0].elements;
        double sag = 0;
        for (std::size_t n = 0; n < connectivity.size(); ++n) {
            sag = std::max(sag, length(nodes.displacement(connectivity[n])) /
                                    supports.piece_size[n / (order == 1 ? 4 : 10)]);
        }
        return sag;
    }
};

/// It has the two digits that the scene gives. Throws InputError if a wall is too thin for any size.
double element_size_for(const pl::Mesh& mesh) {
    // A thin wall has one layer of elements, so their count follows its area. The mesher refines it to three times its
    // thickness, but not below a quarter of the size given. Flatter elements are many times slower to make.
    const double area = area_of(mesh), thickness = diameter_of(mesh) / 2;
    if (const double count = 3.6 * area / std::pow(3 * thickness, 2); count > 0.95 * max_quadratic) {
        throw pl::InputError("", fmt::format("its walls are only about {:.2g} thick and need {:.2g} elements, too many "
                                             "for a first scene; thicken them, or start with a smaller part",
                                             thickness, count));
    }
    const double size = std::max(side_within(mesh, diameter_of(mesh) / 3, 2'000, 20'000), std::sqrt(area / 1'500));
    return std::stod(fmt::format("{:.2g}", std::min(size, 11 * thickness)));
}

pl::Mesh meshed(const pl::Mesh& surface, const pl::Material& material) {
    pl::Scene scene({.contact = {.enabled = false}});
    scene.add_solid({.name = "part",
                     .shape = surface,
                     .material = material,
                     .order = 1,
                     .element_size = element_size_for(surface)});
    pl::BodySnapshot body = pl::Simulation(scene, pl::Device::cpu()).snapshot().bodies[0];
    return pl::Mesh(pl::Tetrahedra{.nodes = std::move(body.points), .elements = std::move(body.elements)});
}

int choose_order(const pl::Tetrahedra& elements, std::vector<std::string>& notes) {
    if (elements.order == 1 && elements.size() > max_quadratic) {
        notes.push_back(fmt::format("There are {} elements, so the scene uses order 1, which is quick but too stiff.",
                                    elements.size()));
        return 1;
    }
    if (elements.order == 2 && !(pl::quality_of(elements).worst > 1e-8)) {
        notes.emplace_back("A curved element folds over, so the scene uses order 1. \"pliant info\" gives its place.");
        return 1;
    }
    return 2;
}

std::string format_supports(std::span<const pl::Box> boxes) {
    std::string text;
    for (std::size_t b = 0; b < boxes.size(); ++b) {
        const double size = max_norm(boxes[b].max - boxes[b].min);
        text += b == 0 ? "" : ",\n";
        text += fmt::format(fmt::runtime(support_text), b == 0 ? "base" : fmt::format("base_{}", b + 1),
                            format_point(boxes[b].min, size), format_point(boxes[b].max, size));
    }
    return text;
}

} // namespace

Starter sagging_solid(const pl::Mesh& mesh, const std::string& file) {
    using fmt::arg;
    const Units units = Units::of(mesh);
    const int axis = mesh.bounds().longest_axis();
    pl::Vec3 gravity{};
    gravity[axis == 1 ? 2 : 1] = -units.gravity; // A part sags under a weight across its length.
    const double slenderness = size_of(mesh) / diameter_of(mesh);
    // A uniform rod of this modulus would sag about as much as is wanted.
    const pl::Linear material{units.density,
                              25 * units.density * units.gravity * size_of(mesh) * slenderness * slenderness, 0.4};

    const pl::Mesh elements = mesh.tetrahedra() != nullptr ? mesh : meshed(mesh, material);
    const SagPlan plan{elements, end_supports(*elements.tetrahedra(), axis), gravity, material};
    Starter starter;
    const int order = choose_order(*elements.tetrahedra(), starter.notes);
    const std::size_t count = elements.tetrahedra()->size(), pieces = plan.supports.boxes.size();
    const double sag = count > (order == 1 ? max_linear : max_quadratic) ? 0 : plan.measure_sag(order);
    if (pieces > 1) {
        starter.notes.push_back(fmt::format(
            "The part is in {} pieces that can move apart or turn, so each has its own support, and contact is off.",
            pieces));
    }

    starter.text = opening(mesh,
                           pieces > 1 ? "Each piece is fixed at one end, and sags under its own weight."
                                      : "The part is fixed at one end, and sags under its own weight.",
                           gravity, sag > 0 ? material.young * sag / wanted_sag : material.young);
    starter.text += fmt::format(
        fmt::runtime(sagging_text), arg("contact", pieces > 1 || !plan.supports.conforming ? no_contact_text : ""),
        arg("order", order),
        arg("element_size", mesh.tetrahedra() ? "" : fmt::format(R"( "element_size": {},)", element_size_for(mesh))),
        arg("file", file), arg("supports", format_supports(plan.supports.boxes)));
    return starter;
}

} // namespace cli
