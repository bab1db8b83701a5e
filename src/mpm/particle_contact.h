// Contact of one particle with the colliders near it. Lengths are in cells.
//
// Constrained nodes carry most of a collider's load. But they seldom lie exactly on its surface, so the grid still
// moves particles toward it. That motion is blocked and stretches a spring instead, which carries the rest of the load.
// Without the spring, a liquid would pile up against the collider until it had lost a cell of depth there.
#pragma once

#include "mpm/faces.h"
#include "mpm/impulse_accumulator.h"
#include "mpm/stencil.h"

namespace pl::mpm {

class ParticleContact {
public:
    /// The particle is at `place` in the bin's tile, and the grid would move it by `travel`. `reach` is Body::touch if
    /// the particle is to constrain nodes, and otherwise the contact offset.
    PL_HD static ContactResult<float> resolve(const StepContext& context, Index bin, Index particle, float reach,
                                              const Vec3f& place, const Vec3f& travel) {
        ParticleContact touch(context, bin, place, travel, context.particles.stuck.load(particle) != 0);
        const BoundaryView& view = context.boundary;
        for (Index k = view.first_near[bin]; k < view.first_near[bin + 1]; ++k) {
            touch.faces_.add_piece(context, view.near[k], cast<double>(touch.bin_->origin) + cast<double>(place),
                                   travel, reach > contact_offset);
        }
        const Vec3f stretch = context.particles.spring_stretch.load(particle);
        const Face* pin = touch.pin();
        touch.travel_ = pin != nullptr ? pin->carried : travel;
        const Vec3f shear = touch.project_motion(pin != nullptr ? Vec3f{} : stretch);
        for (const Face& face : touch.faces_) {
            if (face.sink && min(face.distance, touch.end_distance(face)) <= 0) {
                atomic_set(&context.control->caught);
                return {touch.travel_, {}, caught_by(face.owner)};
            }
        }
        for (int f = 0; f < touch.faces_.count && context.control->pass.next_dt != 0; ++f) {
            // A particle that hits a new collider hard cannot wait until the constraints are renewed.
            if (reach > contact_offset ||
                dot(touch.travel_ - travel, touch.faces_.nearest[f].normal) > contact_offset / 4) {
                touch.constrain_nodes(touch.faces_.nearest[f]);
            }
        }
        ImpulseAccumulator accumulator(view, bin);
        const Vec3f spring_stretch = pin != nullptr ? touch.pull(*pin, stretch + travel - pin->carried, accumulator)
                                                    : touch.press(shear, travel, accumulator);
        accumulator.flush();
        context.particles.spring_stretch.store(particle, spring_stretch);
        context.particles.stuck.store(particle, touch.faces_.stuck ? 1 : 0);
        return {touch.travel_, -touch.spring() * spring_stretch,
                spring_stretch != Vec3f{} ? 0 : max(touch.faces_.clearance - length(touch.travel_ - travel), 0.0F)};
    }

private:
    static constexpr float longest_stretch = 0.5F;

    PL_HD ParticleContact(const StepContext& context, Index bin, const Vec3f& place, const Vec3f& travel, bool stuck)
        : context_(&context), bin_(&context.grid.bins[bin]), place_(place), travel_(travel),
          faces_(context.bodies[bin_->body].touch, stuck, context.control->steps == 0) {}

    PL_HD float end_distance(const Face& face) const {
        return face.distance + dot(face.normal, travel_ - face.carried);
    }

    /// Removes the motion into each face. A particle that is too near is eased out as it moves, which makes up for the
    /// curvature of a surface that it slides along. Returns the tangential part of the spring's stretch.
    PL_HD Vec3f project_motion(Vec3f spring_stretch) {
        const Vec3f own = travel_;
        for (const Face& face : faces_) {
            if (const float depth = dot(spring_stretch, face.normal);
                depth < 0 && !face.sink && face.distance < contact_range) {
                travel_ += depth * face.normal;
                spring_stretch -= depth * face.normal;
            }
        }
        const Vec3f wanted = travel_;
        constexpr int sweeps = 6;
        for (int sweep = 0, corrections = 1; sweep <= sweeps && corrections > 0; ++sweep) {
            corrections = 0;
            for (Face& face : faces_) {
                const float least = min(float{contact_offset}, face.distance + 0.25F * length(own - face.carried));
                const float lack = least - end_distance(face);
                if (face.sink || (face.stick && face.distance < 0) || lack < 1e-9F) {
                    continue;
                }
                if (sweep < sweeps) {
                    travel_ += lack * face.normal;
                    face.push = min(face.push + lack,
                                    min(max(dot(face.normal, face.carried - wanted), 0.0F), float{longest_stretch}));
                    corrections += faces_.count > 1 ? 1 : 0;
                } else if (end_distance(face) < min(face.distance, 0.75F * contact_offset)) { // It is wedged.
                    travel_ = face.carried;
                }
            }
        }
        limit_motion();
        return spring_stretch;
    }

    PL_HD void limit_motion() {
        if (const Vec3f own = travel_ - faces_.free_from; length(own) > faces_.free) {
            travel_ = faces_.free_from + (faces_.free / length(own)) * own;
        }
        for (const Face& face : faces_) { // A particle that is held back must not be overtaken by a collider.
            if (face.distance > 0 && face.carried != Vec3f{} &&
                end_distance(face) < 0.5F * min(face.distance, float{contact_offset})) {
                travel_ = face.carried;
            }
        }
    }

    /// The velocity that a unit stretch adds in the next time step. The spring is half as stiff as stability allows.
    PL_HD float spring() const {
        const float step = context_->control->pass.next_dt;
        return faces_.softness * step * min(2 * context_->bodies[bin_->body].rest_rate, 1 / (step * step + 1e-37F));
    }

    /// The sticky face, if any, that a solid's particle has reached and now moves with.
    PL_HD const Face* pin() const {
        for (const Face& face : faces_) {
            if (faces_.is_solid() && face.stick && face.distance > 0 && face.distance < contact_range) {
                return &face;
            }
        }
        return nullptr;
    }

    /// A pinned particle's spring pulls in any direction.
    PL_HD Vec3f pull(const Face& face, const Vec3f& stretch, ImpulseAccumulator& accumulator) const {
        const Vec3f spring_stretch = min(1.0F, longest_stretch / (length(stretch) + 1e-30F)) * stretch;
        accumulator.add(face.owner, cast<double>(bin_->origin) + cast<double>(place_ + travel_),
                        cast<double>(-context_->bodies[bin_->body].mass * spring() * spring_stretch), face.anchor);
        return spring_stretch;
    }

    /// Stretches the spring, which slips by Coulomb's law, and accumulates its impulse.
    PL_HD Vec3f press(Vec3f shear, const Vec3f& travel, ImpulseAccumulator& accumulator) const {
        const Vec3 place = cast<double>(bin_->origin) + cast<double>(place_ + travel_);
        const float impulse = context_->bodies[bin_->body].mass * spring();
        const Face* first = nullptr;
        Vec3f spring_stretch;
        float friction_limit = 0;
        for (const Face& face : faces_) {
            if (face.push > 0 && face.distance > 0 && !faces_.is_covered(face)) {
                if (first == nullptr) {
                    first = &face;
                    shear += travel - face.carried;
                }
                shear -= dot(shear, face.normal) * face.normal;
                spring_stretch -= face.push * face.normal;
                friction_limit += face.push * context_->boundary.colliders[face.owner].friction;
                accumulator.add(face.owner, place, cast<double>(impulse * face.push * face.normal), face.anchor);
            }
        }
        if (friction_limit > 0) {
            shear = min(1.0F, min(friction_limit, float{longest_stretch}) / (length(shear) + 1e-30F)) * shear;
            accumulator.add(first->owner, place, cast<double>(-impulse * shear), first->anchor);
            spring_stretch += shear;
        }
        return spring_stretch;
    }

    PL_HD bool touches(const Face& face) const {
        return !face.sink && end_distance(face) < faces_.touch_of(face.stick) && !faces_.is_covered(face);
    }

    /// In a corner, each collider also constrains the nodes behind the other, or material would sink into the corner.
    PL_HD NodeConstraint::State state_of(const Face& face) const {
        bool firm = face.endless;
        if (face.distance > 0 && face.anchor.facet == max_items) {
            for (const Face& other : faces_) {
                firm =
                    firm || (dot(other.normal, face.normal) < 0.8F && other.carried == face.carried && touches(other));
            }
        }
        return firm                ? NodeConstraint::firm
               : face.distance < 0 ? NodeConstraint::from_within
                                   : NodeConstraint::from_without;
    }

    PL_HD void constrain_nodes(const Face& face) const {
        if (!touches(face)) {
            return;
        }
        const BoundaryView& view = context_->boundary;
        const Stencil<float> stencil = Stencil<float>::around(place_ + travel_);
        const Cell first = cast<std::int32_t>(stencil.first);
        const NodeConstraint constraint = NodeConstraint::of(face.normal, face.piece, face.stick, state_of(face));
        const float room = NodeConstraint::band - end_distance(face) + dot(face.normal, stencil.fraction);
        for (int i = 0; i < 3; ++i) {
            for (int j = 0; j < 3; ++j) {
                const float row_weight = spline_weight(i, stencil.fraction.x) * spline_weight(j, stencil.fraction.y);
                for (int k = 0; k < 3; ++k) {
                    if (dot(face.normal, cast<float>(Cell{i, j, k})) < room) {
                        const Cell node = first + Cell{i, j, k};
                        BlockConstraints& constraints =
                            view.constraints[view.constraints_of_block[bin_->blocks[octant_of(node)]]];
                        const int n = block_index(node);
                        atomic_raise(&constraints.sides[n][constraint.side],
                                     constraint.weighted(row_weight * spline_weight(k, stencil.fraction.z)));
                        atomic_set(&constraints.any[n]);
                    }
                }
            }
        }
    }

    const StepContext* context_;
    const Bin* bin_;
    Vec3f place_, travel_;
    Faces faces_;
};

} // namespace pl::mpm
