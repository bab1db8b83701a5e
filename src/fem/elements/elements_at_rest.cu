// The part of Elements that lays out their data and computes their geometry and mass at rest.
#include "fem/elements/elements.h"

#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

Subfield& add_tiled(Field& field, const char* name, std::vector<Member> entries, Index items, Index tile) {
    Subfield& subfield =
        field.add(name, std::move(entries), {.tile = tile, .greatest_alignment = tile * sizeof(float)});
    subfield.resize(items);
    return subfield;
}

double damping_time_of(const BodySetup& body, const Settings& settings) {
    return settings.has_inertia() ? settings.damping.stiffness : body.settling_time;
}

ElementData lay_out(const BodySetup& body, std::span<const Group> groups, const Settings& settings, Field& field,
                    Index tile) {
    const AnyBasis basis = basis_of(body.mesh.order);
    const Index slots = groups.back().end;
    const auto add = [&](const char* name, std::vector<Member> entries, int per_element) -> Subfield& {
        return add_tiled(field, name, std::move(entries), slots * per_element, tile);
    };
    // Each pass streams whole subfields, so entries share one only if they are read together.
    const auto add_one = [&]<class T>(View<T>& view, const char* name, int per_element) {
        view = add(name, {entry<T>(name)}, per_element).template view<T>(name);
    };
    ElementData data;
    data.basis = basis;
    data.tile = tile;
    const Subfield& elements = add("elements",
                                   {entry<double>("mass"), entry<double>("sharpness"), entry<double>("energy"),
                                    entry<double>("least_volume"), entry<double>("stiffness")},
                                   1);
    data.mass = elements.view<double>("mass");
    data.laplacian_bound = elements.view<double>("sharpness");
    data.energy = elements.view<double>("energy");
    data.least_volume = elements.view<double>("least_volume");
    data.stiffness = elements.view<double>("stiffness");
    add_one(data.node, "node", node_count(basis));
    if (tile == gpu_tile) {
        add_one(data.share, "share", node_count(basis));
    } else {
        add_one(data.patch_place, "patch_place", node_count(basis));
    }

    const int count = point_count(basis);
    const Subfield& points =
        add("points", {entry<Mat3>("to_reference"), entry<double>("weight"), entry<Mat3>("strain")}, count);
    data.to_reference = points.view<Mat3>("to_reference");
    data.weight = points.view<double>("weight");
    data.strain = points.view<Mat3>("strain");
    if (!settings.is_explicit()) {
        add_one(data.tangent_strain, "tangent_strain", count);
        add_one(data.tangent, "tangent", count);
    }
    if ((settings.has_inertia() || settings.meets_particles) && !settings.is_explicit()) {
        add_one(data.pair_mass, "pair_mass", packed(node_count(basis), 0));
    }
    if (damping_time_of(body, settings) > 0) {
        add_one(data.measure, "measure", count);
        add_one(data.earlier_measure, "earlier_measure", count);
    }
    for (const Group& group : groups) {
        data.unsymmetric = data.unsymmetric || (!is_symmetric(group.law) && !settings.is_explicit());
    }
    if (data.unsymmetric) {
        add_one(data.tangent_skew, "tangent_skew", count);
    }
    return data;
}

/// The node of each link, or max_items for padding.
std::vector<Index> nodes_of_links(const Tetrahedra& mesh, const Numbering& numbering, Index tile) {
    const Index slots = numbering.groups.back().end, count = node_count(basis_of(mesh.order));
    std::vector<Index> nodes(std::size_t{slots} * count, max_items);
    for (Index slot = 0; slot < slots; ++slot) {
        for (Index n = 0; n < count && numbering.elements[slot] != max_items; ++n) {
            nodes[item_of(slot, n, count, tile)] = numbering.nodes[mesh.element(numbering.elements[slot])[n]];
        }
    }
    return nodes;
}

template <class Basis>
struct MeasureElement {
    static constexpr int nodes = Basis::nodes;

    ElementData data;
    View<Vec3> rest;
    Index first;
    double density;
    bool lumped, has_pairs;
    double* link_masses;

    PL_HD void operator()(Index i) const {
        const Index slot = first + i;
        const auto positions = data.gather<Basis>(slot, rest);
        if (data.node.load(data.link(slot, 0)) == data.node.load(data.link(slot, 1))) {
            return; // The slot is padding.
        }
        for (int q = 0; q < Basis::gauss_points; ++q) {
            const Mat3 slopes = Basis::slopes(positions.data(), Basis::gauss_point(q));
            data.to_reference.store(data.point(slot, q), inverse(transpose(slopes)));
            data.weight.store(data.point(slot, q), Basis::gauss_weight(q, determinant(slopes)));
        }
        integrate_mass(slot, positions.data());
        if (lumped) {
            data.laplacian_bound.store(slot, laplacian_bound(slot));
        }
    }

    PL_HD void integrate_mass(Index slot, const Vec3* positions) const {
        double mass = 0, rows[nodes]{}, pairs[packed(nodes, 0)]{};
        for (int point = 0; point < Basis::fine_rule_size; ++point) {
            const auto sample = Basis::fine_rule(point);
            const double part = density * sample.weight * determinant(Basis::slopes(positions, sample.at));
            const auto values = Basis::shape_values(sample.at);
            mass += part;
            for (int m = 0; m < nodes; ++m) {
                rows[m] += part * values[m];
                for (int n = 0; has_pairs && n <= m; ++n) {
                    pairs[packed(m, n)] += part * values[m] * values[n];
                }
            }
        }
        data.mass.store(slot, mass);
        for (int m = 0; m < nodes; ++m) {
            link_masses[data.link(slot, m)] = lumped ? mass * Basis::lumped_share(m) : rows[m];
            for (int n = 0; has_pairs && n <= m; ++n) {
                data.pair_mass.store(data.pair(slot, m, n), pairs[packed(m, n)]);
            }
        }
    }

    /// An upper bound on the largest eigenvalue of the element's Laplacian, scaled by its lumped masses: the eighth
    /// root of the sum of the eigenvalues' eighth powers, which is only a little larger.
    PL_HD double laplacian_bound(Index slot) const {
        double matrix[packed(nodes, 0)]{}, trace = 0;
        for (int q = 0; q < Basis::gauss_points; ++q) {
            const Mat3 to_reference = data.to_reference.load(data.point(slot, q));
            const double weight = data.weight.load(data.point(slot, q));
            Vec3 gradients[nodes];
            for (int m = 0; m < nodes; ++m) {
                gradients[m] = sqrt(weight / Basis::lumped_share(m)) *
                               (Basis::shape_slopes(m, Basis::gauss_point(q)) * to_reference);
                trace += dot(gradients[m], gradients[m]);
                for (int n = 0; n <= m; ++n) {
                    matrix[packed(m, n)] += dot(gradients[m], gradients[n]);
                }
            }
        }
        double square[packed(nodes, 0)], sum = 0;
        for (int m = 0; m < nodes; ++m) {
            for (int n = 0; n <= m; ++n) {
                square[packed(m, n)] = entry_of_square(matrix, m, n) / (trace * trace);
            }
        }
        for (int k = 0; k < nodes * nodes; ++k) {
            const double entry = entry_of_square(square, k / nodes, k % nodes);
            sum += entry * entry;
        }
        return trace * sqrt(sqrt(sqrt(sum)));
    }

    PL_HD double entry_of_square(const double* matrix, int m, int n) const {
        double sum = 0;
        for (int k = 0; k < nodes; ++k) {
            sum += matrix[packed(m, k)] * matrix[packed(k, n)];
        }
        return sum;
    }
};

} // namespace

Elements::Elements(const BodySetup& body, const Numbering& numbering, const Settings& settings, Field& field,
                   Scratch& scratch)
    : Elements(body, numbering, settings, field, scratch,
               nodes_of_links(body.mesh, numbering, tile_for(scratch.executor()))) {}

Elements::Elements(const BodySetup& body, const Numbering& numbering, const Settings& settings, Field& field,
                   Scratch& scratch, std::vector<Index> nodes)
    : scratch_(&scratch), numbering_(&numbering),
      data_(lay_out(body, numbering.groups, settings, field, tile_for(scratch.executor()))),
      history_(numbering.groups, slot_count() * point_count(data_.basis), data_.tile, field),
      links_(scratch.executor(), Lists::group(body.mesh.nodes.size(), nodes, [](Index link) { return link; })),
      patches_(numbering, data_, nodes, field, scratch.executor()), lumped_(settings.is_explicit()),
      damping_time_(damping_time_of(body, settings)) {
    data_.patch_sums = patches_.sums.data();
    std::replace(nodes.begin(), nodes.end(), max_items, Index{0});
    field.at("node").upload<Index>("node", nodes);
    data_.tangent_unit = stiffness_at_rest(numbering.groups.front().law) * max_norm(bounds_of(body.mesh).size());
}

void Elements::measure(View<Vec3> rest, View<double> node_mass) {
    Executor& executor = scratch_->executor();
    const bool has_pairs = data_.pair_mass.address(0) != nullptr;
    const Buffer<double> link_masses(executor, std::size_t{slot_count()} * node_count(data_.basis));
    for (const Group& group : numbering_->groups) {
        visit_basis(data_.basis, [&]<class Basis>(Basis) {
            for_each<Grain::heavy>(
                executor, group.end - group.begin,
                MeasureElement<Basis>{data_, rest, group.begin, group.density, lumped_, has_pairs, link_masses.data()});
        });
    }
    const double* masses = link_masses.data();
    const ListsView lists = links();
    for_each(executor, static_cast<Index>(numbering_->nodes.size()), [=] PL_KERNEL(Index node) {
        double sum = 0;
        for (Index k = lists.starts[node]; k < lists.starts[node + 1]; ++k) {
            sum += masses[lists.items[k]];
        }
        node_mass.store(node, sum);
    });
}

void Elements::make_precise(Field& field) {
    const char* name = "tangent_rest";
    const Index points = slot_count() * point_count(data_.basis);
    data_.tangent_rest = add_tiled(field, name, {entry<Tangent>(name)}, points, data_.tile).view<Tangent>(name);
    data_.precise = true;
}

RoundingNoise Elements::noise() const {
    const ElementData data = data_;
    const Index points = point_count(data.basis);
    Vec3 squares;
    for (const Group& group : numbering_->groups) {
        const double stiffness = stiffness_at_rest(group.law);
        const Index first = group.begin * points;
        squares = reduce(*scratch_, (group.end - group.begin) * points, squares, [=] PL_KERNEL(Index i) {
            const double steepness = norm(data.to_reference.load(first + i));
            const double force = stiffness * data.weight.load(first + i) * steepness;
            return Vec3{force * force, force * force * steepness * steepness, 0};
        });
    }
    return {sqrt(squares.x), sqrt(squares.y)};
}

} // namespace pl::fem
