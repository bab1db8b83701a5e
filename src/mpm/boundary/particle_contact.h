// Contact of one particle with the colliders near it: keeps it out of them, and makes its contact points for the next
// time step. Lengths are in cells.
//
// A particle is a capsule. Those in the outer layer of a body just reach its surface, so together they have its shape.
#pragma once

#include "mpm/boundary/faces.h"
#include "mpm/boundary/ledges.h"

namespace pl::mpm {

class ParticleContact {
public:
    /// The particle is at `place` in the bin's tile, and the grid would move it by `travel`. In the next time step it
    /// comes no nearer to a collider than by `ahead`.
    PL_HD static ContactResult<float> resolve(const StepContext& context, Index bin, Index particle, float ahead,
                                              const Vec3f& place, const Vec3f& travel) {
        ParticleContact touch(context, bin, particle, place, travel);
        const BoundaryView& view = context.boundary;
        for (Index k = view.first_near[bin]; k < view.first_near[bin + 1]; ++k) {
            touch.faces_.add_piece(context, view.near[k], context.grid.bins[bin].body, touch.start(), travel, ahead,
                                   [&](ContactPoint::Kind kind) { return touch.range(kind); });
        }
        touch.project_motion();
        for (const Face& face : touch.faces_) {
            if (face.sink && min(face.distance, touch.end_distance(face)) <= 0) {
                atomic_set(&context.control->caught);
                return {touch.travel_, caught_by(face.owner)};
            }
        }
        if (context.control->pass.next_dt != 0) {
            touch.make_points(ahead);
        }
        return {touch.travel_, max(touch.faces_.clearance - length(touch.travel_ - travel), 0.0F)};
    }

    /// Moves a particle between two runs of steps, as far as the colliders allow.
    PL_HD static void shift(const StepContext& context, Index bin, Index particle, Vec3f travel) {
        const Particles& particles = context.particles;
        const float clearance = particles.clearance.load(particle);
        if (clearance < 0) { // It is in a sink.
            return;
        }
        if (context.boundary.is_near(bin)) {
            ContactResult<float> result{travel, clearance - length(travel)};
            if (result.clearance <= 0) {
                const Vec3f place = particles.place_in_tile(particle, context.grid.bins[bin].origin);
                result = resolve(context, bin, particle, 0, place, travel);
            }
            travel = result.travel;
            particles.clearance.store(particle, result.clearance);
        }
        particles.offset.store(particle, particles.offset.load(particle) + travel);
    }

    /// Likewise, by no more than a quarter of a cell.
    PL_HD static void shift_a_little(const StepContext& context, Index particle, const Vec3f& travel) {
        constexpr float longest = 0.25F;
        shift(context, context.grid.bin_of(particle), particle,
              min(1.0F, longest / (length(travel) + 1e-30F)) * travel);
    }

private:
    /// A ball stretches with the material, up to this much.
    static constexpr float most_stretch = 1.25F;
    /// A gap below this is closed.
    static constexpr float tolerance = 0.01F;

    PL_HD ParticleContact(const StepContext& context, Index bin, Index particle, const Vec3f& place,
                          const Vec3f& travel)
        : context_(&context), body_(&context.bodies[context.grid.bins[bin].body]), bin_(bin), particle_(particle),
          place_(place), travel_(travel), radius_(context.particles.radius.load(particle)),
          tip_(context.particles.tip.load(particle)), stuck_(context.particles.stuck.load(particle)) {}

    PL_HD Vec3 start() const { return cast<double>(context_->grid.bins[bin_].origin) + cast<double>(place_); }
    PL_HD bool is_lagrangian() const { return context_->lagrangian.find(bin_, particle_) != nullptr; }
    PL_HD bool at_start() const { return context_->control->steps == 0; }

    /// How far off a collider that pulls keeps hold of the particle. At the start, that is a body's outer layer.
    PL_HD float hold(ContactPoint::Kind kind) const {
        if (kind == ContactPoint::coulomb || ((stuck_ & kind) == 0 && !at_start())) {
            return 0;
        }
        if (is_lagrangian()) {
            return 2 * outer_layer(2 * body_->spacing);
        }
        const bool stretches = kind == ContactPoint::bonded && !body_->flows && !at_start();
        const float layer = outer_layer((stretches ? 2.0F : 1.0F) * body_->spacing);
        return stretches && body_->is_elastic() ? 2 * layer : layer;
    }

    PL_HD float range(ContactPoint::Kind kind) const {
        return max(max(most_stretch * (radius_ + length(tip_)), float{contact_offset}), hold(kind));
    }

    PL_HD float end_distance(const Face& face) const {
        return face.distance + dot(face.normal, travel_ - face.carried);
    }

    /// Removes the motion that would take the particle's centre into a face. One that is too near is eased out as it
    /// moves, which makes up for the curvature of a surface that it slides along.
    PL_HD void project_motion() {
        const Vec3f own = travel_;
        constexpr int sweeps = 6;
        for (int sweep = 0, corrections = 1; sweep <= sweeps && corrections > 0; ++sweep) {
            corrections = 0;
            for (const Face& face : faces_) {
                const float least = min(float{contact_offset}, face.distance + 0.25F * length(own - face.carried));
                const float lack = least - end_distance(face);
                if (face.sink || (face.kind == ContactPoint::bonded && face.distance < 0) || lack < 1e-9F) {
                    continue;
                }
                if (sweep < sweeps) {
                    travel_ += lack * face.normal;
                    corrections += faces_.count > 1 ? 1 : 0;
                } else if (end_distance(face) < min(face.distance, 0.75F * contact_offset)) { // It is wedged.
                    travel_ = face.carried;
                }
            }
        }
        limit_motion();
    }

    PL_HD void limit_motion() {
        if (const Vec3f own = travel_ - faces_.free_from; length(own) > faces_.free) {
            travel_ = faces_.free_from + (faces_.free / length(own)) * own;
        }
        const Face* carrier = nullptr;
        for (const Face& face : faces_) { // A particle that is held back must not be overtaken by a collider.
            if (face.distance > 0 && face.carried != Vec3f{} &&
                end_distance(face) < 0.5F * min(face.distance, float{contact_offset})) {
                travel_ = face.carried;
                carrier = &face;
            }
        }
        for (const Face& face : faces_) {
            if (!face.sink && face.distance > 0 && end_distance(face) <= 0) {
                atomic_set(&context_->boundary.crushing[face.owner].seen);
                atomic_set(&context_->boundary.crushing[(carrier != nullptr ? *carrier : face).owner].seen);
            }
        }
    }

    /// How far the capsule reaches against a normal. It deforms with a solid.
    PL_HD float reach_against(const Vec3f& normal) const {
        Vec3f pulled_back = normal;
        if (!is_liquid(body_->law)) {
            pulled_back += normal * context_->particles.strain.load(particle_);
            pulled_back = min(1.0F, most_stretch / (length(pulled_back) + 1e-30F)) * pulled_back;
        }
        return radius_ * length(pulled_back) + max(-dot(pulled_back, tip_), 0.0F);
    }

    /// The line of material that was normal to a face at rest, scaled to a height of 1. A bond acts at its end, which
    /// is the same point however the material shears.
    PL_HD Vec3f fibre_to(const Vec3f& normal) const {
        constexpr float most_shear = 2;
        if (!body_->is_elastic()) {
            return normal;
        }
        const Mat3f deformation = context_->particles.deformation(particle_);
        const Vec3f fibre = deformation * (normal * deformation);
        const Vec3f shear = fibre / (dot(fibre, normal) + 1e-30F) - normal;
        return normal + min(1.0F, most_shear / (length(shear) + 1e-30F)) * shear;
    }

    /// To a face that holds the particle. Deep in a clamp, the particle itself is held.
    PL_HD Vec3f lever_to(const Face& face, float distance) const {
        const Member* member = context_->lagrangian.find(bin_, particle_);
        if (member == nullptr) {
            return -(distance > -1 ? distance : 0) *
                   (face.kind == ContactPoint::bonded ? fibre_to(face.normal) : face.normal);
        }
        // A Lagrangian particle is stable only on a lever that stays within its capsule.
        const Vec3f outward = -face.normal * member->lever_deformation, direction = normalized(outward);
        const float depth = min(max(distance, 0.0F) / length(outward), radius_ + max(dot(direction, tip_), 0.0F));
        return depth * (member->lever_deformation * direction);
    }

    /// A body that is drawn touching a collider touches it under any initial stress, and one that is drawn overlapping
    /// it is not thrown out. Faces come nearest first, so the ball is fitted before the tip.
    PL_HD void fit_capsule(const Vec3f& normal, float distance) {
        const float aside = max(-dot(normal, tip_), 0.0F), reach = reach_against(normal);
        if (distance > radius_ + aside + 1e-4F || reach <= 0) {
            return;
        }
        const float lack = (distance - reach) * (radius_ + aside) / reach,
                    from_tip = aside > 1e-4F ? max(lack, -aside) : 0;
        tip_ -= from_tip * normal;
        radius_ += lack - from_tip;
        context_->particles.radius.store(particle_, radius_);
        context_->particles.tip.store(particle_, tip_);
    }

    /// The speed at which the point must leave the face. It is negative while there is a gap to close. Yielding may
    /// have flattened or stretched the capsule, so a point that carries load has no gap to close within that range.
    PL_HD float least_speed(float distance, float reach, float touch, bool is_loaded) const {
        const float yielded = exp(min(context_->particles.plastic_strain.load(particle_), 5.0F));
        const float gap = distance - (is_loaded ? max(touch, min(yielded, float{most_stretch}) * reach) : touch);
        if (gap > (is_loaded ? float{tolerance} : 0)) {
            return -gap / context_->control->pass.next_dt;
        }
        const float overlap = is_liquid(body_->law) || distance <= 0 ? 0 : max(reach / yielded - distance, 0.0F);
        return body_->push_rate * (overlap - max(gap, 0.0F));
    }

    /// Returns false if the particle cannot touch the face in the next time step.
    PL_HD bool make_point(const Face& face, float ahead, const Vec3f& last_impulse, ContactPoint& point) {
        const ContactLaw law = context_->boundary.law_of(face.owner, context_->grid.bins[bin_].body);
        if (law.is_tied && (stuck_ & tied_bit) != 0) { // The tie carries all of the load, and so reports it.
            return false;
        }
        const float distance = end_distance(face);
        if (at_start() && distance > 0) {
            fit_capsule(face.normal, distance);
        }
        const float reach = reach_against(face.normal), touch = max(reach, float{contact_offset});
        const bool held = face.kind != ContactPoint::coulomb && distance < max(hold(face.kind), touch + tolerance);
        // A clamp on the long tips too would hold the edges so that rubber locks.
        const bool is_spare =
            face.kind == ContactPoint::bonded && distance > max(hold(face.kind), outer_layer(body_->spacing) + ahead);
        if (is_spare || (!held && distance > touch + ahead)) {
            return false;
        }
        const Collider& collider = context_->boundary.colliders[face.owner];
        // A Lagrangian particle that is pressed flat would rock on a lever.
        const float arm = is_lagrangian() ? 0 : min(max(distance, 0.0F), touch);
        const Vec3f lever = held ? lever_to(face, distance) : -arm * face.normal;
        Vec3f velocity;
        if (collider.moves) {
            velocity =
                cast<float>(collider.velocity_at(start() + cast<double>(travel_ + lever), context_->control->pass));
        }
        Ledge ledge;
        if (!held && distance > 0 && body_->flows) {
            ledge = LedgeFinder(context_->boundary, bin_)
                        .ahead(face.piece, start() + cast<double>(travel_ - distance * face.normal), face.normal,
                               travel_ - face.carried);
        }
        const Vec3f normal = ledge.distance < Ledge::width ? ledge.turned(face.normal) : face.normal;
        const bool is_loaded = held || dot(last_impulse, normal) > 0;
        if (!held) {
            velocity += least_speed(distance, reach, touch, is_loaded) * normal;
        }
        point = {.place = place_ + travel_,
                 .lever = lever,
                 .normal = normal,
                 .velocity = velocity,
                 .impulse = {},
                 .friction = law.friction * ledge.share_of_face(),
                 .particle = particle_,
                 .account = context_->boundary.account_of(face.owner, context_->grid.bins[bin_].body),
                 .anchor = face.anchor,
                 .kind = held ? face.kind : ContactPoint::coulomb,
                 .rank = 0,
                 .siblings = 0};
        return true;
    }

    /// Shares the last time step's impulse among the points: first along their normals, and the rest as friction.
    PL_HD static void warm_start(Vec3f rest, ContactPoint* points, Index count) {
        float pushes[most_contact_points] = {};
        for (Index turn = 0; turn < (count > 1 ? 3 * count : count); ++turn) {
            const ContactPoint& point = points[turn % count];
            float& push = pushes[turn % count];
            const float wanted = push + dot(rest, point.normal);
            const float next = point.kind == ContactPoint::coulomb ? max(wanted, 0.0F) : wanted;
            rest -= (next - push) * point.normal;
            push = next;
        }
        for (Index p = 0; p < count; ++p) {
            Vec3f shear = rest - dot(rest, points[p].normal) * points[p].normal;
            if (const float limit = points[p].friction * pushes[p]; points[p].kind != ContactPoint::bonded) {
                shear = min(1.0F, max(limit, 0.0F) / (length(shear) + 1e-30F)) * shear;
            }
            points[p].impulse = pushes[p] * points[p].normal + shear;
            rest -= shear;
        }
    }

    PL_HD void make_points(float ahead) {
        const Particles& particles = context_->particles;
        const ContactView& contacts = context_->boundary.contacts;
        const Vec3f last_impulse = particles.contact_impulse.load(particle_);
        ContactPoint points[most_contact_points];
        Index count = 0;
        std::uint8_t stuck = stuck_ & tied_bit;
        for (const Face& face : faces_) {
            if (count < most_contact_points && !face.sink && !faces_.is_covered(face) &&
                make_point(face, ahead, last_impulse, points[count])) {
                stuck |= points[count++].kind;
            }
        }
        particles.stuck.store(particle_, stuck);
        if (count == 0) {
            particles.contact_impulse.store(particle_, {});
            return;
        }
        warm_start(context_->control->pass.warm_start * last_impulse, points, count);
        ContactPoint* list = contacts.points + contacts.first[bin_] + atomic_reserve(contacts.counts + bin_, count);
        for (Index p = 0; p < count; ++p) {
            points[p].rank = static_cast<std::uint8_t>(p);
            points[p].siblings = static_cast<std::uint8_t>(count);
            list[p] = points[p];
        }
    }

    const StepContext* context_;
    const Body* body_;
    Index bin_, particle_;
    Vec3f place_, travel_;
    float radius_;
    Vec3f tip_;
    std::uint8_t stuck_;
    Faces faces_;
};

} // namespace pl::mpm
