// Finds the impulses at contact points by projected Jacobi iteration, which starts from those of the last time step.
//
// All points are updated at once, so their order does not matter. Each may move only its share of the mass of its nodes
// (mass splitting: Tonge, Benevolenski and Voroshilov 2012), which keeps that stable. A few sweeps suffice, since what
// they leave is corrected in the next time steps.
//
// A `port` is the back end's access to a bin's nodes. It has gather(stencil) and scatter(stencil, channels).
#pragma once

#include "mpm/boundary/impulse_accumulator.h"
#include "mpm/step_context.h"
#include "mpm/transfer/transfer.h"

namespace pl::mpm {

class ContactRelaxation {
public:
    PL_HD ContactRelaxation(const StepContext& context, Index bin, Sweep sweep, Index shard)
        : context_(&context), points_(context.boundary.contacts.points + context.boundary.contacts.first[bin]),
          origin_(cast<double>(context.grid.bins[bin].origin)), body_(&context.bodies[context.grid.bins[bin].body]),
          inverse_mass_(1 / body_->mass), bin_(bin), sweep_(sweep), accumulator_(context.boundary, shard) {}

    /// Point `c` of the bin. A particle's first point does the work of all of them.
    template <class Port>
    PL_HD void relax(const Port& port, Index c) {
        ContactPoint* first = points_ + c;
        if (first->rank != 0) {
            return;
        }
        const Stencil<float> stencil = Stencil<float>::around(first->place);
        NodesAround nodes;
        if (sweep_ != Sweep::warm_start) {
            const Moments<Node> moments = port.gather(stencil);
            nodes = {moments.sum.xyz, gradient_of(moments, stencil), moments.sum.w};
        }
        Member* member = context_->lagrangian.find(bin_, first->particle);
        if (member != nullptr) {
            nodes.gradient = member->lever_gradient;
            nodes.leverage = 0;
            nodes.softness = lever_softness();
        }
        Vec3f change, total;
        Mat3f moment;
        float acting = 0;
        for (ContactPoint* point = first; point != first + first->siblings; ++point) {
            const Vec3f own = update(*point, nodes);
            change += own;
            moment = moment + outer(own, nodes.leverage * point->lever);
            total += point->impulse;
            acting += is_acting(*point) ? 1.0F : 0.0F;
            if (member != nullptr && sweep_ == Sweep::last) {
                add_moment(*member, *point);
            }
        }
        if (sweep_ == Sweep::last && first->kind < ContactPoint::support && context_->control->pass.keeps_impulses) {
            context_->particles.contact_impulse.store(first->particle, total);
        }
        if (acting > 0 || change != Vec3f{} || moment != Mat3f{}) {
            port.scatter(stencil, AffineChannels<float>::of(change, moment, acting, stencil));
        }
    }

    PL_HD void finish() { accumulator_.flush(); }

private:
    struct NodesAround {
        Vec3f velocity;
        Mat3f gradient;
        float crowding = 0; ///< As in ContactView::nodes.
        float leverage = 4; ///< The inverse of APIC's inertia tensor, where levers act on the nodes.
        float softness = 1; ///< Of a point that is held.
    };

    /// The nodes say nothing of how a Lagrangian particle deforms. Its levers act on its neighbours, a time step late.
    PL_HD void add_moment(Member& member, const ContactPoint& point) const {
        const double scale = LagrangianView::moment_scale(*body_) / context_->control->impulse_step;
        Word* moment = point.kind == ContactPoint::load ? member.load_moment : member.reaction_moment;
        const Vec3f lever = inverse(member.lever_deformation) * point.lever;
        for (int c = 0; c < 9; ++c) {
            atomic_add(moment + c, scale * point.impulse[c / 3] * lever[c % 3]);
        }
    }

    /// The sweeps make a spring that is the stiffer the shorter the time step is. On a lever that acts late, it is
    /// stable only up to about its stiffness at the body's own time step.
    PL_HD float lever_softness() const {
        const float step = context_->control->pass.next_dt;
        return max(1 / (4 * step * step * body_->rest_rate), 1.0F);
    }

    PL_HD static bool is_acting(const ContactPoint& point) {
        return point.kind == ContactPoint::coulomb ? point.impulse != Vec3f{} : point.kind != ContactPoint::load;
    }

    /// The nearest impulse that the point's law allows.
    PL_HD static Vec3f allowed(const ContactPoint& point, const Vec3f& wanted) {
        const float push = dot(wanted, point.normal);
        if (point.kind == ContactPoint::coulomb) {
            const Vec3f shear = wanted - push * point.normal;
            const float limit = point.friction * push, size = length(shear);
            return push > 0 ? push * point.normal + (size > limit ? limit / size : 1.0F) * shear : Vec3f{};
        }
        return point.kind == ContactPoint::mirror ? push * point.normal
               : point.kind == ContactPoint::bonded
                   ? wanted
                   : Vec3f{point.normal.x * wanted.x, point.normal.y * wanted.y, point.normal.z * wanted.z};
    }

    /// Returns the impulse that the nodes have yet to receive.
    PL_HD Vec3f update(ContactPoint& point, const NodesAround& nodes) {
        const ProxiesView& proxies = context_->boundary.proxies;
        const bool on_proxy = point.anchor.facet != max_items;
        Vec3f change = sweep_ == Sweep::warm_start ? point.impulse : Vec3f{};
        if (sweep_ != Sweep::warm_start && point.kind != ContactPoint::load) {
            // A point that was not counted on the nodes may move its particle's own mass, which is always safe.
            const float crowding =
                nodes.crowding + (is_acting(point) ? 0 : static_cast<float>(point.siblings) * inverse_mass_);
            float mobility = (1 + nodes.leverage * dot(point.lever, point.lever)) * crowding;
            Vec3f excess = nodes.velocity + nodes.gradient * point.lever - point.velocity;
            if (on_proxy) {
                mobility += proxies.mobility_at(point.anchor);
                excess -= cast<float>(proxies.velocity_at(point.anchor));
            }
            mobility *= point.kind == ContactPoint::coulomb ? 1 : nodes.softness;
            const Vec3f next = allowed(point, point.impulse - excess / (mobility + 1e-30F));
            change = next - point.impulse;
            point.impulse = next;
        }
        if (on_proxy && change != Vec3f{}) {
            proxies.give(point.anchor, cast<double>(-change));
        }
        if (on_proxy && sweep_ == Sweep::warm_start) {
            proxies.count(point.anchor);
        }
        if (sweep_ == Sweep::last && point.kind != ContactPoint::load && point.impulse != Vec3f{}) {
            accumulator_.add(point.account, origin_ + cast<double>(point.place + point.lever), point.impulse);
        }
        return change;
    }

    const StepContext* context_;
    ContactPoint* points_;
    Vec3 origin_;
    const Body* body_;
    float inverse_mass_;
    Index bin_;
    Sweep sweep_;
    ImpulseAccumulator accumulator_;
};

/// Adds what a sweep has scattered to a node, and sets its entry in ContactView::nodes. Returns its squared speed.
PL_HD float apply_contact_impulse(const Node& scattered, Node& node, Node& copy) {
    const float inverse_mass = node.w > 0 ? 1 / node.w : 0;
    node.xyz += inverse_mass * scattered.xyz;
    copy = {node.xyz, inverse_mass * scattered.w};
    return dot(node.xyz, node.xyz);
}

} // namespace pl::mpm
