#include "fem/factor.h"

#include "fem/assembly.h"
#include "pliant/exec/for_each.cuh"

namespace pl::fem {
namespace {

Lists nodes_of_elements(Body& body) {
    const ElementData& data = body.elements.data();
    const std::vector<Index> nodes = body.field.at("node").download<Index>("node");
    Lists lists;
    for (Index slot = 0; slot < body.elements.slot_count(); ++slot) {
        if (body.numbering.elements[slot] != max_items) {
            for (int n = 0; n < node_count(data.order); ++n) {
                lists.items.push_back(nodes[data.link(slot, n)]);
            }
            lists.close();
        }
    }
    return lists;
}

struct AssembleWholeRow {
    ElementData data;
    ListsView links;
    double inertia;
    linalg::BlockRows matrix;
    const Mat3* contact_diagonal;
    Vec3 slopes[node_count(2)][point_count(2)];

    PL_HD void operator()(Index row) const {
        matrix.clear(row);
        if (contact_diagonal != nullptr) {
            matrix.at(row, row) = contact_diagonal[row];
        }
        for (Index k = links.starts[row]; k < links.starts[row + 1]; ++k) {
            const Index slot = data.slot_of(links.items[k]);
            const int own = data.place_of(links.items[k]);
            Coupling couplings[point_count(2)];
            for (int q = 0; q < point_count(data.order); ++q) {
                couplings[q].add(data, data.point(slot, q), slopes[own][q]);
            }
            for (int other = 0; other < node_count(data.order); ++other) {
                Mat3& block = matrix.at(row, data.node.load(data.link(slot, other)));
                for (int q = 0; q < point_count(data.order); ++q) {
                    block = block + couplings[q].along(slopes[other][q]);
                }
                block =
                    add_diagonal(block, inertia > 0 ? inertia * data.pair_mass.load(data.pair(slot, own, other)) : 0);
            }
        }
    }
};

} // namespace

FactorPlan::FactorPlan(Body& body)
    : elements(nodes_of_elements(body)), order(elements, body.field.at("nodes").download<Vec3>("rest")) {}

/// The factor, its fronts while it is made, and the matrix twice.
double FactorPlan::bytes() const {
    return 12 * order.entries + 700 * static_cast<double>(elements.items.size());
}

/// The weights are nanoseconds on one core. They are fixed, so that a run repeats to the bit.
double FactorPlan::cost_in_cycles() const {
    const auto links = static_cast<double>(elements.items.size());
    return (0.08 * order.flops + 6 * order.entries + 800 * links) / (150 * links);
}

Factor::Factor(Body& body, FactorPlan plan)
    : body_(&body), host_(make_executor(Device::cpu(body.scratch->executor().device().threads))),
      constrained_(body.scratch->executor(), body.supports.constrained_axes()),
      matrix_(constrained_.executor(),
              linalg::product_pattern(linalg::transposed_pattern(plan.elements, body.nodes.count), plan.elements,
                                      body.nodes.count)),
      factor_(std::move(plan.order)) {}

void Factor::update(const Vector& displacement, double inertia) {
    const linalg::BlockRows matrix = matrix_.rows();
    const ElementData& data = body_->elements.data();
    AssembleWholeRow assemble{data, body_->elements.links(), inertia, matrix, body_->contact_diagonal.blocks(), {}};
    for (int n = 0; n < node_count(data.order); ++n) {
        for (int q = 0; q < point_count(data.order); ++q) {
            assemble.slopes[n][q] = data.shape_slopes(n, q);
        }
    }
    for_each<Grain::heavy>(constrained_.executor(), matrix_.size(), assemble);
    if (body_->loads.follows()) {
        body_->loads.add_stiffness(displacement, matrix_);
    }
    for_each<Grain::medium>(constrained_.executor(), matrix_.size(), KeepFreePart{matrix, constrained_.data()});
    factor_.factorise(matrix_.pattern(), matrix_.blocks().download(), *host_);
}

void Factor::apply(const Vector& b, Vector& x) const {
    std::vector<Vec3> values = b.download();
    factor_.solve(values);
    x.upload(values);
}

} // namespace pl::fem
