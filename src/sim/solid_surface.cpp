#include "sim/solid_surface.h"

#include "fem/results/readout.h"
#include "material/stress.h"

#include <numeric>

namespace pl {
namespace {

/// How far the flat triangles of a quadratic mesh are from its curved faces: a quarter of the bow of an edge.
double greatest_sag(const Tetrahedra& mesh, const coupling::SurfaceMesh& surface) {
    double sag = 0;
    const auto corner = [&](std::size_t t, int k) { return mesh.nodes[surface.nodes[surface.triangles[t][k]]]; };
    for (std::size_t t = 0; t < surface.triangles.size() && mesh.order == 2; ++t) {
        if (t % 4 < 3) { // It starts with a corner of its face, and the node after that.
            const Vec3 chord = corner(t / 4 * 4 + (t % 4 + 1) % 3, 0) - corner(t, 0);
            sag = max(sag, length(cross(corner(t, 1) - corner(t, 0), normalized(chord))) / 4);
        }
    }
    return sag;
}

/// A proxy that is heavier than its solid is unstable. Some bending modes have less effective mass, so a vertex gets
/// only about half of its tributary mass. In a short step only the vertex's own node responds, and with the consistent
/// mass matrix of quadratic elements, as little as a fifth of its lumped mass may.
void add_proxy(const fem::BodySetup& setup, const fem::Body& body, const coupling::SurfaceMesh& surface_mesh,
               BodySurface& to) {
    const std::vector<double> lumped = coupling::lumped_masses(setup),
                              masses = surface_mesh.tributary_masses(setup, lumped);
    const std::vector<detail::Lame> lames = lames_at_rest(setup.materials);
    const std::vector<fem::AxisBits> constrained = body.supports.constrained_axes();
    const bool has_light_nodes = setup.mesh.order == 2 && !body.lumped;
    to.proxy.triangles = surface_mesh.triangles;
    for (std::size_t v = 0; v < surface_mesh.nodes.size(); ++v) {
        const collision::Vertex& vertex = to.vertices[v];
        const double area = surface_mesh.areas[v], typical = 0.1 * vertex.density * area * sqrt(area);
        const double least = has_light_nodes ? min(typical, 0.2 * lumped[surface_mesh.nodes[v]]) : typical;
        const double impedance = (has_light_nodes ? 0.35 * sqrt(least / typical) : 0.7) * area *
                                 sqrt(vertex.density * lames[surface_mesh.materials[v]].mu);
        const bool is_fixed = constrained[body.numbering.nodes[surface_mesh.nodes[v]]] == 7;
        to.proxy.vertices.push_back(vertex.rest);
        to.links.push_back(is_fixed
                               ? coupling::PointLink{vertex.point, vertex.rest, HUGE_VAL, HUGE_VAL, 0}
                               : coupling::PointLink{vertex.point, vertex.rest, least, 0.6 * masses[v], impedance});
    }
}

} // namespace

BodySurface surface_of_solid(const SolidPlan& plan, std::size_t b, const fem::Body& body, Index first_point,
                             bool meets_particles) {
    const fem::BodySetup& setup = plan.bodies[b];
    const coupling::SurfaceMesh& surface_mesh = plan.surface_meshes[b];
    BodySurface surface{.id = plan.ids[b],
                        .name = setup.name,
                        .bounds = bounds_of(setup.mesh),
                        .thickness = plan.thicknesses[b],
                        .spacing = sqrt(std::reduce(surface_mesh.areas.begin(), surface_mesh.areas.end()) /
                                        static_cast<double>(surface_mesh.areas.size())),
                        .sag = greatest_sag(setup.mesh, surface_mesh),
                        .part = {.self_contact = true,
                                 .mass = fem::mass_of(body).total,
                                 .size = min(body.extent, 3 * plan.thicknesses[b]),
                                 .group = static_cast<Index>(b) + 1},
                        .triangles = surface_mesh.triangles};
    const std::vector<detail::Lame> lames = lames_at_rest(setup.materials);
    for (std::size_t v = 0; v < surface_mesh.nodes.size(); ++v) {
        // Most contact leaves a material room to bulge, so its bulk modulus counts for little.
        const auto [mu, lambda] = lames[surface_mesh.materials[v]];
        surface.vertices.push_back({.rest = setup.mesh.nodes[surface_mesh.nodes[v]],
                                    .point = first_point + body.numbering.nodes[surface_mesh.nodes[v]],
                                    .size = sqrt(surface_mesh.areas[v]),
                                    .modulus = 2.5 * mu + 0.1 * max(lambda, 0.0),
                                    .density = density_of(setup.materials[surface_mesh.materials[v]])});
    }
    if (meets_particles) {
        add_proxy(setup, body, surface_mesh, surface);
    }
    return surface;
}

} // namespace pl
