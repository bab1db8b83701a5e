#include "fem/implicit/v_cycle.h"

#include "fem/implicit/assembly.h"
#include "pliant/exec/for_each.cuh"

namespace pl::fem {
namespace {

using linalg::CycleStep;

/// Each element is in four rows. This puts its numbers side by side, so that they are cheap to read four times.
struct SumTangents {
    ElementData data;
    SummedTangent* sums;

    PL_HD void operator()(Index slot) const {
        SummedTangent sum;
        for (int q = 0; q < point_count(data.basis); ++q) {
            sum.add(data, data.point(slot, q));
        }
        sums[slot] = sum;
    }
};

/// Of the linear elements on the corners.
template <class Linear>
struct AssembleRow {
    static_assert(Linear::nodes == 4, "it takes the slopes to be constant, and has the mass matrix of a simplex");

    ElementData data;
    ListsView links;
    const SummedTangent* tangents;
    double inertia;
    linalg::BlockRows matrix;

    PL_HD void operator()(Index row) const {
        matrix.clear(row);
        for (Index k = links.starts[row]; k < links.starts[row + 1]; ++k) {
            const Index slot = data.slot_of(links.items[k]);
            const int own = data.place_of(links.items[k]);
            const auto stiffness = stiffness_row<Linear>(
                own, data.tangent_unit, [&](int /*only*/) -> const SummedTangent& { return tangents[slot]; });
            const double mass = inertia * data.mass.load(slot) / 20;
            for (int other = 0; other < Linear::nodes; ++other) {
                Mat3& block = matrix.at(row, data.node.load(data.link(slot, other)));
                block = block + add_diagonal(stiffness[other], other == own ? 2 * mass : mass);
            }
        }
    }
};

/// The first of the two passes leaves its entries in the block's first row.
struct SumDiagonal {
    NodeSums sums;
    bool beside;
    const AxisBits* constrained;
    const Mat3* contact_diagonal;
    Mat3* diagonal;

    PL_HD void operator()(Index node) const {
        if (!beside) {
            diagonal[node].x = sums(node);
            return;
        }
        const Vec3 on = diagonal[node].x, off = sums(node);
        const Mat3 block{{on.x, off.x, off.z}, {off.x, on.y, off.y}, {off.z, off.y, on.z}};
        diagonal[node] = free_part(contact_diagonal != nullptr ? block + contact_diagonal[node] : block,
                                   constrained[node], constrained[node]);
    }
};

/// A midside node takes half of the motion of each end of its edge.
struct AddContactToRow {
    const Mat3* contact_diagonal;
    ListsView midsides;
    const std::array<Index, 2>* ends;
    linalg::BlockRows matrix;

    PL_HD void operator()(Index corner) const {
        matrix.at(corner, corner) = matrix.at(corner, corner) + contact_diagonal[corner];
        for (Index k = midsides.starts[corner]; k < midsides.starts[corner + 1]; ++k) {
            for (const Index end : ends[midsides.items[k]]) {
                matrix.at(corner, end) = matrix.at(corner, end) + 0.25 * contact_diagonal[midsides.items[k]];
            }
        }
    }
};

/// The constrained rows are not cleared, since neither the smoother nor the coarse level reads them.
struct FinishProduct {
    NodeSums sums;
    const Mat3* contact_diagonal;
    const Vec3* in;
    CycleStep step;

    PL_HD void operator()(Index node) const {
        step(node, contact_diagonal != nullptr ? sums(node) + contact_diagonal[node] * in[node] : sums(node));
    }
};

struct StartCycle {
    const Vec3* b;
    CycleStep step;

    PL_HD void operator()(Index node) const { step(node, b[node]); }
};

struct Restrict {
    ListsView midsides;
    const Vec3* fine;
    Vec3* coarse;

    PL_HD void operator()(Index corner) const {
        Vec3 sum;
        for (Index k = midsides.starts[corner]; k < midsides.starts[corner + 1]; ++k) {
            sum += fine[midsides.items[k]];
        }
        coarse[corner] = fine[corner] + 0.5 * sum;
    }
};

struct Prolong {
    const std::array<Index, 2>* ends;
    const Vec3* coarse;
    CycleStep step;

    PL_HD void operator()(Index node) const { step(node, 0.5 * (coarse[ends[node][0]] + coarse[ends[node][1]])); }
};

} // namespace

struct VCycle::Corners {
    explicit Corners(Body& body) : constrained(body.supports.constrained_axes()), ends(body.nodes.count) {
        const ElementData& data = body.elements.data();
        const Index count = body.numbering.corner_count;
        const std::vector<Index> nodes = body.field.at("node").download<Index>("node");
        Lists of_elements;
        for (Index slot = 0; slot < body.elements.slot_count(); ++slot) {
            for (int n = 0; n < node_count(data.basis) && body.numbering.elements[slot] != max_items; ++n) {
                const auto [a, b] = visit_basis(data.basis, [&](auto basis) { return basis.corners_beside(n); });
                ends[nodes[data.link(slot, n)]] = {nodes[data.link(slot, b)], nodes[data.link(slot, a)]};
                if (a == b) {
                    of_elements.items.push_back(nodes[data.link(slot, n)]);
                }
            }
            of_elements.close();
        }
        pattern = linalg::product_pattern(linalg::transposed_pattern(of_elements, count), of_elements, count);

        // A corner is constrained if a midside node next to it is, so that no coarse correction moves that node.
        corners_constrained.assign(constrained.begin(), constrained.begin() + count);
        std::vector<Index> owners;
        for (Index midside = count; midside < body.nodes.count; ++midside) {
            for (const Index corner : ends[midside]) {
                corners_constrained[corner] |= constrained[midside];
                owners.push_back(corner);
            }
        }
        midsides = Lists::group(count, owners, [&](Index k) { return count + k / 2; });
    }

    std::vector<AxisBits> constrained, corners_constrained;
    /// The two ends of each node's edge. For a corner, both are the corner itself.
    std::vector<std::array<Index, 2>> ends;
    Lists pattern, midsides;
};

VCycle::VCycle(Body& body) : VCycle(body, Corners(body)) {}

VCycle::VCycle(Body& body, Corners corners)
    : body_(&body), constrained_(body.scratch->executor(), corners.constrained),
      corners_constrained_(constrained_.executor(), corners.corners_constrained),
      midsides_(constrained_.executor(), corners.midsides), ends_(constrained_.executor(), corners.ends),
      linear_(*body.scratch, std::move(corners.pattern)),
      corner_b_(constrained_.executor(), corners_constrained_.size()),
      corner_x_(constrained_.executor(), corners_constrained_.size()) {
    if (body.numbering.corner_count < body.nodes.count) {
        quadratic_.emplace(*body.scratch, body.nodes.count);
    }
}

void VCycle::multiply(const Vec3* x, const CycleStep& step) {
    for_each(constrained_.executor(), body_->nodes.count,
             FinishProduct{body_->elements.multiply(1, inertia_, x), body_->contact_diagonal.blocks(), x, step});
}

void VCycle::update(const Vector& displacement, double inertia) {
    inertia_ = inertia;
    Executor& executor = constrained_.executor();
    const Elements& elements = body_->elements;
    const linalg::BlockRows matrix = linear_.matrix().rows();
    const Index corners = linear_.matrix().size();
    visit_basis(elements.data().basis, [&]<class Basis>(Basis) {
        const auto tangents = body_->scratch->borrow<SummedTangent>(elements.slot_count());
        for_each<Grain::medium>(executor, elements.slot_count(), SumTangents{elements.data(), tangents.data()});
        for_each<Grain::heavy>(
            executor, corners,
            AssembleRow<typename Basis::Linear>{elements.data(), elements.links(), tangents.data(), inertia, matrix});
    });
    if (body_->loads.follows()) {
        body_->loads.add_stiffness(displacement, linear_.matrix());
    }
    if (const Mat3* contact_diagonal = body_->contact_diagonal.blocks(); contact_diagonal != nullptr) {
        for_each<Grain::medium>(executor, corners,
                                AddContactToRow{contact_diagonal, midsides_.view(), ends_.data(), matrix});
    }

    // The near null space is the rigid body modes of the present shape, or of the rest shape at small strains.
    const bool turns = !body_->small_strain;
    const KeepFreePart keep_free_part{matrix, corners_constrained_.data()};
    const View<Vec3> rest = body_->nodes.rest;
    const Vec3* moved = displacement.data();
    Vec3* points = linear_.points().data();
    for_each<Grain::medium>(executor, corners, [=] PL_KERNEL(Index row) {
        points[row] = turns ? rest.load(row) + moved[row] : rest.load(row);
        keep_free_part(row);
    });
    // With contact, the contacts set the number of iterations, and more smoothing would not lower it.
    linear_.update(body_->contact_diagonal.blocks() != nullptr ? 1 : quadratic_ ? 2 : 3);

    if (quadratic_) {
        for (const bool beside : {false, true}) {
            for_each(executor, body_->nodes.count,
                     SumDiagonal{body_->elements.find_diagonal(inertia, beside), beside, constrained_.data(),
                                 body_->contact_diagonal.blocks(), quadratic_->diagonal().data()});
        }
        // Unless there are very few elements, a product with them costs so much that more iterations are cheaper than
        // more smoothing.
        quadratic_->update(
            [this](const Vector& x, Vector& y) { multiply(x.data(), {CycleStep::Kind::store, y.data()}); },
            body_->nodes.count < 100 ? 2 : 1);
    }
}

void VCycle::apply(const Vector& b, Vector& x) {
    if (!quadratic_) {
        linear_.cycle(b, x);
        return;
    }
    const linalg::Smoother& smoother = *quadratic_;
    Executor& executor = constrained_.executor();
    for (int pass = 0; pass < smoother.pass_count(); ++pass) {
        const CycleStep step = smoother.step(pass, x.data());
        if (step.kind == CycleStep::Kind::start) {
            for_each(executor, body_->nodes.count, StartCycle{b.data(), step});
        } else if (step.kind == CycleStep::Kind::correct) {
            for_each<Grain::medium>(executor, linalg::size_of(corner_b_),
                                    Restrict{midsides_.view(), step.residual, corner_b_.data()});
            linear_.cycle(corner_b_, corner_x_);
            for_each(executor, body_->nodes.count, Prolong{ends_.data(), corner_x_.data(), step});
        } else {
            multiply(step.last, step);
        }
    }
}

void VCycle::serialize(const Archive& archive) {
    std::vector<Index> groups = linear_.groups();
    archive.list("groups", groups, Archive::any);
    if (archive.reading()) {
        linear_.regroup(groups);
    }
}

} // namespace pl::fem
