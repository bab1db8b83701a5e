#include "fem/implicit/factor.h"

#include "fem/implicit/assembly.h"
#include "pliant/exec/for_each.cuh"

namespace pl::fem {
namespace {

Lists nodes_of_elements(Body& body) {
    const ElementData& data = body.elements.data();
    const std::vector<Index> nodes = body.field.at("node").download<Index>("node");
    Lists lists;
    for (Index slot = 0; slot < body.elements.slot_count(); ++slot) {
        if (body.numbering.elements[slot] != max_items) {
            for (int n = 0; n < node_count(data.basis); ++n) {
                lists.items.push_back(nodes[data.link(slot, n)]);
            }
            lists.close();
        }
    }
    return lists;
}

template <class Basis>
struct AssembleWholeRow {
    ElementData data;
    ListsView links;
    double inertia;
    linalg::BlockRows matrix;
    const Mat3* contact_diagonal;

    PL_HD void operator()(Index row) const {
        matrix.clear(row);
        if (contact_diagonal != nullptr) {
            matrix.at(row, row) = contact_diagonal[row];
        }
        for (Index k = links.starts[row]; k < links.starts[row + 1]; ++k) {
            const Index slot = data.slot_of(links.items[k]);
            const int own = data.place_of(links.items[k]);
            const auto stiffness = stiffness_row<Basis>(own, data.tangent_unit, [&](int q) {
                SummedTangent tangent;
                tangent.add(data, data.point(slot, q));
                return tangent;
            });
            for (int other = 0; other < Basis::nodes; ++other) {
                Mat3& block = matrix.at(row, data.node.load(data.link(slot, other)));
                block = add_diagonal(block + stiffness[other],
                                     inertia > 0 ? inertia * data.pair_mass.load(data.pair(slot, own, other)) : 0);
            }
        }
    }
};

Device host_of(const Device& device) {
    Device host = Device::cpu(device.threads);
    host.instruction_set = device.instruction_set;
    return host;
}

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
    : body_(&body), constrained_(body.scratch->executor(), body.supports.constrained_axes()),
      matrix_(constrained_.executor(),
              linalg::product_pattern(linalg::transposed_pattern(plan.elements, body.nodes.count), plan.elements,
                                      body.nodes.count)),
      factor_(std::move(plan.order)) {
    if (constrained_.executor().on_gpu()) {
        host_ = make_executor(host_of(constrained_.executor().device()));
    } else {
        tiles_.emplace(body, matrix_, factor_.order().ranks);
    }
}

void Factor::update(const Vector& displacement, double inertia) {
    const linalg::BlockRows matrix = matrix_.rows();
    if (tiles_) {
        tiles_->assemble(inertia);
    } else {
        visit_basis(body_->elements.data().basis, [&]<class Basis>(Basis) {
            for_each<Grain::heavy>(constrained_.executor(), matrix_.size(),
                                   AssembleWholeRow<Basis>{body_->elements.data(), body_->elements.links(), inertia,
                                                           matrix, body_->contact_diagonal.blocks()});
        });
    }
    if (body_->loads.follows()) {
        body_->loads.add_stiffness(displacement, matrix_);
    }
    if (!body_->supports.motions().empty()) {
        for_each<Grain::medium>(constrained_.executor(), matrix_.size(), KeepFreePart{matrix, constrained_.data()});
    }
    if (host_) {
        factor_.factorise(matrix_.pattern(), matrix_.blocks().download(), *host_);
    } else {
        factor_.factorise(matrix_.pattern(), {matrix.blocks, matrix_.blocks().size()}, constrained_.executor());
    }
}

void Factor::apply(const Vector& b, Vector& x) const {
    std::vector<Vec3> values = b.download();
    factor_.solve(values);
    x.upload(values);
}

} // namespace pl::fem
