// One particle meets the walls near it. Lengths are in cells.
//
// Held nodes bear most of a wall's load, but they are seldom just at its surface, so the grid still carries particles
// towards it. A particle is denied that travel, which stretches a spring instead, and the spring bears the rest.
// Without it, a liquid would pile up against the wall until it had lost a cell's depth there.
#pragma once

#include "geometry/fence.h"
#include "mpm/round.h"
#include "mpm/stencil.h"
#include "mpm/tally.h"

namespace pl::mpm {

class Touch {
public:
    /// What has stuck is held until the held nodes are all but out of its stencil, or it would bounce off.
    static constexpr float parting = 1.4F;
    /// Every node of a stencil is nearer than this.
    static constexpr float horizon = 3;

    /// The particle is at `place` in the bin's tile, and the grid would move it by `travel`. Its `reach` is its touch,
    /// if it is to hold nodes, or else the skin.
    PL_HD static Passage<float> meet(const Round& round, Index bin, Index particle, float reach, const Vec3f& place,
                                     const Vec3f& travel) {
        Touch touch(round, bin, place, travel, round.particles.stuck.load(particle) != 0);
        const WallsView& view = round.walls;
        for (Index k = view.first_near[bin]; k < view.first_near[bin + 1]; ++k) {
            touch.look_at(view.near[k], reach > skin);
        }
        const Vec3f stretch = round.particles.sunk.load(particle);
        const Face* pin = touch.pin();
        touch.travel_ = pin != nullptr ? pin->carried : travel;
        const Vec3f shear = touch.keep_out(pin != nullptr ? Vec3f{} : stretch);
        for (int f = 0; f < touch.count_; ++f) {
            const Face& face = touch.faces_[f];
            if (face.sink && min(face.distance, touch.end_distance(face)) <= 0) {
                atomic_set(&round.clock->caught);
                return {touch.travel_, {}, caught_by(face.owner)};
            }
        }
        for (int f = 0; f < touch.count_ && round.clock->pass.beginning != 0; ++f) {
            // One that meets a new wall in force cannot wait for the next survey.
            if (reach > skin || dot(touch.travel_ - travel, touch.faces_[f].normal) > skin / 4) {
                touch.hold_nodes(touch.faces_[f]);
            }
        }
        Purse purse(view, bin);
        const Vec3f sunk = pin != nullptr ? touch.pull(*pin, stretch + travel - pin->carried, purse)
                                          : touch.press(shear, travel, purse);
        purse.empty();
        round.particles.sunk.store(particle, sunk);
        round.particles.stuck.store(particle, touch.stuck_ ? 1 : 0);
        return {touch.travel_, -touch.spring() * sunk,
                sunk != Vec3f{} ? 0 : max(touch.slack_ - length(touch.travel_ - travel), 0.0F)};
    }

private:
    /// A tangent plane, where the wall is at the end of the step.
    struct Face {
        Vec3f normal;
        Vec3f carried;  ///< How far the wall would have taken a particle that moved with it.
        float distance; ///< Of such a particle.
        Index wall, owner;
        bool sink, stick, endless;
        Anchor anchor;
        float push = 0; ///< The travel into it that the particle has been denied.
    };
    static constexpr int most_faces = 8;
    static constexpr float at_skin = 1.5F * skin, longest_stretch = 0.5F;

    PL_HD Touch(const Round& round, Index bin, const Vec3f& place, const Vec3f& travel, bool stuck)
        : round_(&round), bin_(&round.grid.bins[bin]), place_(place), travel_(travel),
          touch_(round.bodies[bin_->body].touch), sticking_(stuck ? float{parting} : float{outer_layer}) {
        // A solid that arrives must come right up to be pinned. Held any sooner, it would bounce off the nodes.
        if (!stuck && is_solid() && round.clock->steps > 0) {
            sticking_ = at_skin;
        }
    }

    PL_HD bool is_solid() const { return touch_ < outer_layer; }

    PL_HD float touch_of(bool stick) const { return stick ? sticking_ : touch_; }

    PL_HD float end_distance(const Face& face) const {
        return face.distance + dot(face.normal, travel_ - face.carried);
    }

    PL_HD void look_at(Index w, bool to_hold) {
        const Wall& wall = round_->walls.walls[w];
        const double cell = round_->walls.cell_size;
        const Collider* collider = wall.sink ? nullptr : &round_->walls.colliders[wall.owner];
        const bool moves = !wall.sink && collider->moves, stick = !wall.sink && collider->stick;
        const Vec3 start = cast<double>(bin_->origin) + cast<double>(place_);
        const Vec3 carried = moves ? collider->carried(start, round_->clock->pass) : Vec3{};
        const float pushed = 1.25F * round_->clock->pass.wall_travel; // By another wall, perhaps.
        const float moved =
            length(travel_ - cast<float>(carried)) + (wall.is_skin() ? round_->clock->pass.wall_travel : 0);
        const float reach = (to_hold && !wall.sink ? touch_of(stick)
                             : stick               ? float{at_skin}
                                                   : float{skin}) +
                            moved + pushed;

        const Fence fence =
            fence_of(wall.solid, {cell * (moves ? collider->at_rest(start + carried) : start), cell * reach,
                                  cell * horizon, cell * skin, (stick && !wall.is_skin()) || wall.sink});
        auto slack = static_cast<float>(min(wall.trust * fence.nearest / cell, 1e9)) - moved;
        if (stick) { // It touches from further off. Inside it, a particle needs to look only in a survey.
            stuck_ = stuck_ || fence.nearest < cell * sticking_;
            slack = max(slack - max((stuck_ ? float{parting} : sticking_) - touch_, 0.0F),
                        min(fence.nearest < 0 ? 1 : slack, 0.99F * touch_));
        }
        slack_ = min(slack_, slack);
        for (int p = 0; p < (wall.sink ? min(fence.count, 1) : fence.count); ++p) {
            const auto& [distance, normal] = fence.planes[p];
            Face face{cast<float>(moves ? collider->turn * normal : normal),
                      cast<float>(carried),
                      static_cast<float>(max(distance / cell, -1.0 * horizon)),
                      w,
                      wall.owner,
                      wall.sink,
                      stick,
                      wall.solid.kind == Solid::Kind::plane,
                      {}};
            if (wall.is_skin()) { // It has yet to be moved, and so is where it was at the start of the step.
                const SkinsView& skins = round_->walls.skins;
                face.anchor = skins.anchor(wall.first_facet + fence.facets[p], cell * start);
                face.carried = round_->clock->pass.ending * cast<float>(skins.velocity_at(face.anchor));
                softness_ = min(softness_, skins.share_at(face.anchor));
            }
            if (p == 0 && !wall.sink && fence.free / cell < free_) {
                free_ = static_cast<float>(fence.free / cell);
                free_from_ = face.carried;
            }
            add(face);
        }
    }

    /// Keeps the nearest faces, in order.
    PL_HD void add(const Face& face) {
        int at = count_;
        for (; at > 0 && faces_[at - 1].distance > face.distance; --at) {
            if (at < most_faces) {
                faces_[at] = faces_[at - 1];
            }
        }
        if (at < most_faces) {
            faces_[at] = face;
        }
        count_ = min(count_ + 1, int{most_faces});
    }

    /// Denies the travel into each face. A particle that is too near is eased out as it moves, which makes up for the
    /// curve of a surface that it slides along. Returns the part of the spring that lies along the faces.
    PL_HD Vec3f keep_out(Vec3f sunk) {
        const Vec3f own = travel_;
        for (int f = 0; f < count_; ++f) {
            if (const float depth = dot(sunk, faces_[f].normal);
                depth < 0 && !faces_[f].sink && faces_[f].distance < at_skin) {
                travel_ += depth * faces_[f].normal;
                sunk -= depth * faces_[f].normal;
            }
        }
        const Vec3f wanted = travel_;
        constexpr int sweeps = 6;
        for (int sweep = 0, denials = 1; sweep <= sweeps && denials > 0; ++sweep) {
            denials = 0;
            for (int f = 0; f < count_; ++f) {
                Face& face = faces_[f];
                const float least = min(float{skin}, face.distance + 0.25F * length(own - face.carried));
                const float lack = least - end_distance(face);
                if (face.sink || (face.stick && face.distance < 0) || lack < 1e-9F) {
                    continue;
                }
                if (sweep < sweeps) {
                    travel_ += lack * face.normal;
                    face.push = min(face.push + lack,
                                    min(max(dot(face.normal, face.carried - wanted), 0.0F), float{longest_stretch}));
                    denials += count_ > 1 ? 1 : 0;
                } else if (end_distance(face) < min(face.distance, 0.75F * skin)) { // It is wedged.
                    travel_ = face.carried;
                }
            }
        }
        keep_safe();
        return sunk;
    }

    PL_HD void keep_safe() {
        if (const Vec3f own = travel_ - free_from_; length(own) > free_) {
            travel_ = free_from_ + (free_ / length(own)) * own;
        }
        for (int f = 0; f < count_; ++f) { // Holding a particle back must not let a collider overtake it.
            const Face& face = faces_[f];
            if (face.distance > 0 && face.carried != Vec3f{} &&
                end_distance(face) < 0.5F * min(face.distance, float{skin})) {
                travel_ = face.carried;
            }
        }
    }

    /// The velocity that a unit stretch gives in the step that begins. It is half as stiff as the step could bear.
    PL_HD float spring() const {
        const float step = round_->clock->pass.beginning;
        return softness_ * step * min(2 * round_->bodies[bin_->body].rest_rate, 1 / (step * step + 1e-37F));
    }

    /// A sticky face that a solid's particle has come right up to, and now moves with.
    PL_HD const Face* pin() const {
        for (const Face* face = faces_; face != faces_ + count_; ++face) {
            if (is_solid() && face->stick && face->distance > 0 && face->distance < at_skin) {
                return face;
            }
        }
        return nullptr;
    }

    /// A pinned particle's spring pulls in any direction.
    PL_HD Vec3f pull(const Face& face, const Vec3f& stretch, Purse& purse) const {
        const Vec3f sunk = min(1.0F, longest_stretch / (length(stretch) + 1e-30F)) * stretch;
        purse.add(face.owner, cast<double>(bin_->origin) + cast<double>(place_ + travel_),
                  cast<double>(-round_->bodies[bin_->body].mass * spring() * sunk), face.anchor);
        return sunk;
    }

    /// Stretches the spring, which slips by Coulomb's law, and tallies its impulse.
    PL_HD Vec3f press(Vec3f shear, const Vec3f& travel, Purse& purse) const {
        const Vec3 place = cast<double>(bin_->origin) + cast<double>(place_ + travel_);
        const float impulse = round_->bodies[bin_->body].mass * spring();
        const Face* first = nullptr;
        Vec3f sunk;
        float grip = 0;
        for (const Face* face = faces_; face != faces_ + count_; ++face) {
            if (face->push > 0 && face->distance > 0 && !is_covered(*face)) {
                if (first == nullptr) {
                    first = face;
                    shear += travel - face->carried;
                }
                shear -= dot(shear, face->normal) * face->normal;
                sunk -= face->push * face->normal;
                grip += face->push * round_->walls.colliders[face->owner].friction;
                purse.add(face->owner, place, cast<double>(impulse * face->push * face->normal), face->anchor);
            }
        }
        if (grip > 0) {
            shear = min(1.0F, min(grip, float{longest_stretch}) / (length(shear) + 1e-30F)) * shear;
            purse.add(first->owner, place, cast<double>(-impulse * shear), first->anchor);
            sunk += shear;
        }
        return sunk;
    }

    /// Whether a nearer face covers the point of contact, as one slab of a floor does the edge of the next.
    PL_HD bool is_covered(const Face& face) const {
        for (const Face* other = faces_; other != &face; ++other) {
            if (!other->sink && other->distance > 2e-3F && length(other->carried - face.carried) < 1e-6F &&
                other->distance - face.distance * dot(other->normal, face.normal) < 1e-3F &&
                other->owner != face.owner && !face.stick) {
                return true;
            }
        }
        return false;
    }

    PL_HD bool touches(const Face& face) const {
        return !face.sink && end_distance(face) < touch_of(face.stick) && !is_covered(face);
    }

    /// In a corner each wall holds the nodes behind the other too, or material would sink into it.
    PL_HD Hold::State state_of(const Face& face) const {
        bool firm = face.endless;
        for (int f = 0; f < count_ && face.distance > 0 && face.anchor.facet == max_items; ++f) {
            firm = firm || (dot(faces_[f].normal, face.normal) < 0.8F && faces_[f].carried == face.carried &&
                            touches(faces_[f]));
        }
        return firm ? Hold::firm : face.distance < 0 ? Hold::from_within : Hold::from_without;
    }

    PL_HD void hold_nodes(const Face& face) const {
        if (!touches(face)) {
            return;
        }
        const WallsView& view = round_->walls;
        const Stencil<float> stencil = Stencil<float>::around(place_ + travel_);
        const Cell first = cast<std::int32_t>(stencil.first);
        const Hold hold = Hold::of(face.normal, face.wall, face.stick, state_of(face));
        const float room = Hold::band - end_distance(face) + dot(face.normal, stencil.fraction);
        for (int i = 0; i < 3; ++i) {
            for (int j = 0; j < 3; ++j) {
                const float row_weight = spline_weight(i, stencil.fraction.x) * spline_weight(j, stencil.fraction.y);
                for (int k = 0; k < 3; ++k) {
                    if (dot(face.normal, cast<float>(Cell{i, j, k})) < room) {
                        const Cell node = first + Cell{i, j, k};
                        BlockHolds& holds = view.holds[view.holds_of_block[bin_->blocks[octant_of(node)]]];
                        const int n = block_index(node);
                        atomic_raise(&holds.sides[n][hold.side],
                                     hold.weighted(row_weight * spline_weight(k, stencil.fraction.z)));
                        atomic_set(&holds.any[n]);
                    }
                }
            }
        }
    }

    const Round* round_;
    const Bin* bin_;
    Vec3f place_, travel_;
    bool stuck_ = false;
    float touch_, sticking_, slack_ = 1e9F;
    float free_ = 1e9F; ///< The particle may go no further than this from `free_from_`.
    Vec3f free_from_;
    float softness_ = 1; ///< A light skin can bear only a softer spring.
    Face faces_[most_faces];
    int count_ = 0;
};

} // namespace pl::mpm
