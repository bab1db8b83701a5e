#include "fem/body.h"

#include "fem/results/readout.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

Nodes add_nodes(const Tetrahedra& mesh, const Numbering& numbering, Field& field) {
    Subfield& nodes =
        field.add("nodes", {entry<Vec3>("rest"), entry<Vec3>("displacement"), entry<Vec3>("velocity"),
                            entry<Vec3>("last_displacement"), entry<Vec3>("last_velocity"), entry<double>("mass")});
    nodes.resize(static_cast<Index>(mesh.nodes.size()));
    std::vector<Vec3> rest(mesh.nodes.size());
    for (std::size_t node = 0; node < rest.size(); ++node) {
        rest[numbering.nodes[node]] = mesh.nodes[node];
    }
    nodes.upload<Vec3>("rest", rest);
    return {nodes.size(),
            nodes.view<Vec3>("rest"),
            nodes.view<Vec3>("displacement"),
            nodes.view<Vec3>("velocity"),
            nodes.view<Vec3>("last_displacement"),
            nodes.view<Vec3>("last_velocity"),
            nodes.view<double>("mass")};
}

std::vector<MeshPlace> by_slot(std::vector<MeshPlace> places, const Numbering& numbering) {
    std::vector<Index> slots(numbering.elements.size());
    for (Index slot = 0; slot < slots.size(); ++slot) {
        if (numbering.elements[slot] != max_items) {
            slots[numbering.elements[slot]] = slot;
        }
    }
    for (MeshPlace& place : places) {
        place.element = slots[place.element];
    }
    return places;
}

bool all_small_strain(std::span<const Material> materials) {
    return std::all_of(materials.begin(), materials.end(),
                       [](const Material& material) { return domain_of(material) == detail::Domain::small_strain; });
}

void set_initial_velocity(const Body& body, Vec3 velocity, Vec3 angular_velocity) {
    const Nodes nodes = body.nodes;
    const Vec3 center = mass_of(body).center;
    for_each(body.scratch->executor(), nodes.count, [=] PL_KERNEL(Index node) {
        nodes.velocity.store(node, velocity + cross(angular_velocity, nodes.rest.load(node) - center));
    });
}

} // namespace

void load_all(const View<Vec3>& entry, Buffer<Vec3>& to) {
    Vec3* values = to.data();
    for_each(to.executor(), linalg::size_of(to), [=] PL_KERNEL(Index node) { values[node] = entry.load(node); });
}

Body::Body(const BodySetup& setup, const Settings& settings, Scratch& working_memory)
    : name(setup.name), scratch(&working_memory), extent(max_norm(bounds_of(setup.mesh).size())),
      lumped(settings.is_explicit()), floating(setup.floating), in_one_piece(setup.in_one_piece),
      may_rest(setup.may_rest), small_strain(all_small_strain(setup.materials)),
      plastic(std::ranges::any_of(setup.materials, [](const Material& own) { return is_plastic(own); })),
      gravity_curve(settings.gravity), numbering(setup, Elements::tile_for(scratch->executor()), scratch->executor()),
      field(scratch->executor()), nodes(add_nodes(setup.mesh, numbering, field)),
      elements(setup, numbering, settings, field, *scratch), supports(setup.supports, numbering, nodes, *scratch),
      loads(setup, numbering, nodes, *scratch), contact_diagonal(scratch->executor()),
      particle_forces(scratch->executor()), probes(scratch->executor(), by_slot(setup.probes, numbering)) {
    elements.measure(nodes.rest, nodes.mass);
    if (settings.has_inertia()) {
        set_initial_velocity(*this, setup.velocity, setup.angular_velocity);
    }
}

void Body::move_to(const LoadPoint& load_point) {
    supports.move_to(load_point);
    loads.move_to(load_point);
    for (Group& group : numbering.groups) {
        set_time(group.law, load_point.time);
    }
    gravity = load_point.load_factor * (gravity_curve.at(load_point.time) + thrust.at(load_point.time));
}

Vec3 Body::place_of(Index slot) const {
    const ElementData data = elements.data();
    const View<Vec3> rest = nodes.rest;
    const int corners = corner_count(data.basis);
    return reduce(*scratch, corners, Vec3{}, [=] PL_KERNEL(Index corner) {
        return (1.0 / corners) * rest.load(data.node.load(data.link(slot, static_cast<int>(corner))));
    });
}

} // namespace pl::fem
