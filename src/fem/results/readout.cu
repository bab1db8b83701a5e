#include "fem/results/readout.h"

#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

PL_HD double present_volume(const ElementData& data, const Nodes& nodes, Index slot) {
    return visit_inline(data.basis, [&]<class Basis>(Basis) {
        Vec3 positions[Basis::nodes];
        for (int n = 0; n < Basis::nodes; ++n) {
            positions[n] = nodes.position(data.node.load(data.link(slot, n)));
        }
        return Basis::volume(positions);
    });
}

PL_HD Vec3 value_at(const ElementData& data, const View<Vec3>& entry, const MeshPlace& place) {
    return visit_inline(data.basis, [&]<class Basis>(Basis) {
        return interpolate<Basis>(data.gather<Basis>(place.element, entry).data(), place.at);
    });
}

} // namespace

Mass mass_of(const Body& body) {
    const Nodes nodes = body.nodes;
    // Positions are taken relative to the first node, so that no precision is lost far from the origin.
    const Wrench sums = reduce(*body.scratch, nodes.count, Wrench{}, [=] PL_KERNEL(Index node) {
        return nodes.mass.load(node) * Wrench{{1, 0, 0}, nodes.position(node) - nodes.position(0)};
    });
    const Vec3 first = reduce(*body.scratch, 1, Vec3{}, [=] PL_KERNEL(Index) { return nodes.position(0); });
    return {sums.linear.x, first + sums.angular / sums.linear.x};
}

Movement movement_of(Body& body, const Vec3& center) {
    Executor& executor = body.scratch->executor();
    const Nodes nodes = body.nodes;
    const bool lumped = body.lumped;
    Vector momenta(executor, nodes.count);
    Vec3* momentum = momenta.data();
    for_each(executor, nodes.count, [=] PL_KERNEL(Index node) {
        momentum[node] = (lumped ? nodes.mass.load(node) : 1) * nodes.velocity.load(node);
    });
    if (!lumped && linalg::largest(*body.scratch, momenta) > 0) {
        body.elements.multiply(0, 1, momenta, momenta);
    }
    const Mat3 sums = reduce(*body.scratch, nodes.count, Mat3{}, [=] PL_KERNEL(Index node) {
        const Vec3 p = momentum[node];
        return Mat3{{0.5 * dot(p, nodes.velocity.load(node)), 0, 0}, p, cross(nodes.position(node) - center, p)};
    });
    return {sums.x.x, sums.y, sums.z};
}

Deformation deformation_of(const Body& body) {
    const Nodes nodes = body.nodes;
    Vec3 sums;
    for (const Group& group : body.numbering.groups) {
        const GroupData own = body.elements.data_of(group);
        const Index first = group.begin;
        sums = reduce(*body.scratch, group.end - group.begin, sums, [=] PL_KERNEL(Index i) {
            const ElementData& data = own.data;
            const Index slot = first + i;
            double energy = 0;
            for (int q = 0; q < point_count(data.basis); ++q) {
                energy += data.weight.load(data.point(slot, q)) * own.report_at(data.point(slot, q)).energy;
            }
            return Vec3{present_volume(data, nodes, slot), energy, 0};
        });
    }
    return {sums.x, sums.y};
}

double greatest_small_strain(const Body& body) {
    const View<Mat3> strain = body.elements.data().strain;
    const Index points = point_count(body.elements.data().basis);
    double greatest = 0;
    for (const Group& group : body.numbering.groups) {
        if (domain_of(group.law) == detail::Domain::small_strain) {
            const Index first = group.begin * points;
            greatest = reduce(
                *body.scratch, (group.end - group.begin) * points, greatest,
                [=] PL_KERNEL(Index i) { return norm(strain.load(first + i)); }, Greatest{});
        }
    }
    return greatest;
}

std::vector<Vec3> node_values(Body& body, const char* entry) {
    const std::vector<Vec3> stored = body.field.at("nodes").download<Vec3>(entry);
    std::vector<Vec3> values(stored.size());
    std::transform(body.numbering.nodes.begin(), body.numbering.nodes.end(), values.begin(),
                   [&](Index n) { return stored[n]; });
    return values;
}

Buffer<ElementState> element_states(const Body& body) {
    const std::vector<Index>& in_slots = body.numbering.elements;
    const Buffer<Index> uploaded(body.scratch->executor(), in_slots);
    Buffer<ElementState> states(uploaded.executor(),
                                in_slots.size() - std::count(in_slots.begin(), in_slots.end(), max_items));
    const Index* elements = uploaded.data();
    ElementState* out = states.data();
    for (const Group& group : body.numbering.groups) {
        const GroupData own = body.elements.data_of(group);
        const Index first = group.begin;
        for_each<Grain::medium>(states.executor(), group.end - group.begin, [=] PL_KERNEL(Index i) {
            const ElementData& data = own.data;
            const Index slot = first + i;
            if (elements[slot] == max_items) {
                return;
            }
            Mat3 stress;
            double rest = 0, now = 0, counted = 0, plastic_strain = 0;
            for (int q = 0; q < point_count(data.basis); ++q) {
                const Mat3 h = data.strain.load(data.point(slot, q));
                const double weight = data.weight.load(data.point(slot, q)), j = 1 + detail::volume_change(h);
                const double part = domain_of(own.law) == detail::Domain::small_strain ? weight : weight * abs(j);
                const PointReport point = own.report_at(data.point(slot, q));
                stress = stress + part * cauchy_stress(own.law, point);
                plastic_strain += weight * point.plastic_strain;
                rest += weight;
                now += weight * j;
                counted += part;
            }
            out[elements[slot]] = {(1 / counted) * stress, now / rest, plastic_strain / rest};
        });
    }
    return states;
}

void find_stresses(const Body& body, Buffer<Mat3>& stresses) {
    const Buffer<ElementState> states = element_states(body);
    stresses.reset(states.size());
    const ElementState* from = states.data();
    Mat3* to = stresses.data();
    for_each(states.executor(), static_cast<Index>(states.size()), [=] PL_KERNEL(Index e) { to[e] = from[e].stress; });
}

std::vector<Vec3> probe_displacements(const Body& body) {
    const ElementData data = body.elements.data();
    const View<Vec3> displacement = body.nodes.displacement;
    const Vector found(body.scratch->executor(), body.probes.size());
    const MeshPlace* places = body.probes.data();
    Vec3* out = found.data();
    for_each(found.executor(), linalg::size_of(found),
             [=] PL_KERNEL(Index p) { out[p] = value_at(data, displacement, places[p]); });
    return found.download();
}

} // namespace pl::fem
