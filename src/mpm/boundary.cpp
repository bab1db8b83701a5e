#include "mpm/boundary.h"

#include "geometry/pose.h"
#include "math/svd.h"
#include "mpm/impulse_accumulator.h"
#include "mpm/near_colliders.h"

#include <algorithm>

namespace pl::mpm {
namespace {

/// From within a stretched ball or tube, the distance is overstated by up to the ratio of its widths.
double distance_factor_of(const Solid& solid) {
    if (!solid.inside_out || (solid.kind != Solid::Kind::sphere && solid.kind != Solid::Kind::tube)) {
        return 1;
    }
    Mat3 gram = solid.to_unit * transpose(solid.to_unit);
    if (solid.kind == Solid::Kind::tube) {
        gram = {{gram.x.x, gram.x.y, 0}, {gram.x.y, gram.y.y, 0}, {0, 0, gram.x.x}};
    }
    const Vec3 squares = principal_of<5>((1 / trace(gram)) * gram).values;
    return sqrt(max(min(squares.x, min(squares.y, squares.z)), 0.0) / max_norm(squares));
}

ColliderPiece piece_of(const Solid& piece, const PlacedShape& shape, std::size_t owner, bool sink) {
    const bool bounded = std::isfinite(shape.volume()) && (!shape.solid().inside_out || piece.has_holes);
    return {piece,
            static_cast<Index>(owner),
            sink,
            bounded ? shape.bounds().center() : Vec3{},
            bounded ? 0.5 * length(shape.bounds().size()) : HUGE_VAL,
            distance_factor_of(piece)};
}

/// The rate at which a value changes after `time`. Lowers `end` to its next key.
template <class T>
T rate_after(const Keyed<T>& keyed, double time, double& end) {
    const auto next = std::ranges::upper_bound(keyed.keys(), time, {}, &Key<T>::time);
    if (next == keyed.keys().end()) {
        return {};
    }
    end = min(end, next->time);
    return next == keyed.keys().begin() ? T{} : (next->value - next[-1].value) / (next->time - next[-1].time);
}

double furthest_from_axis(const Bounds& box, const Vec3& point, const Vec3& axis) {
    double furthest = std::isfinite(length(box.size())) ? 0 : HUGE_VAL;
    for (int corner = 0; corner < 8 && furthest < HUGE_VAL; ++corner) {
        const Vec3 at{(corner & 4) != 0 ? box.max.x : box.min.x, (corner & 2) != 0 ? box.max.y : box.min.y,
                      (corner & 1) != 0 ? box.max.z : box.min.z};
        furthest = max(furthest, length(cross(normalized(axis), at - point)));
    }
    return furthest;
}

} // namespace

Boundary::Boundary(Executor& executor, const Setup& setup, double typical_speed)
    : setups_(setup.colliders), cell_size_(setup.cell_size), impulse_scale_(0x1p20 / typical_speed),
      proxies_(executor, setup.proxies, cell_size_, typical_speed),
      colliders_(setups_.size() + setup.proxies.size() * (setup.bodies.size() + setup.emitters.size())),
      impulses_(colliders_.size()), pieces_(executor), device_colliders_(executor), movers_(executor),
      first_near_(executor), near_(executor), constrained_blocks_(executor), constraints_of_block_(executor),
      constraints_(executor), anchors_(executor),
      shards_(std::clamp<Index>(4096 / static_cast<Index>(colliders_.size() + 1), 5, 61)),
      impulse_sums_(executor, shards_ * colliders_.size()), peaks_(executor, colliders_.size()) {
    std::vector<ColliderPiece> pieces;
    std::vector<Index> movers;
    for (std::size_t c = 0; c < setups_.size(); ++c) {
        const auto& [shape, friction, stick, motion] = setups_[c];
        for (const Solid& piece : shape->pieces()) {
            pieces.push_back(piece_of(piece, *shape, c, false));
        }
        colliders_[c].friction = static_cast<float>(friction);
        colliders_[c].stick = stick;
        colliders_[c].moves = ever_moves(motion);
        if (colliders_[c].moves) {
            movers.push_back(static_cast<Index>(c));
        }
    }
    for (std::size_t s = 0; s < setup.sinks.size(); ++s) {
        pieces.push_back(piece_of(setup.sinks[s].solid(), setup.sinks[s], s, true));
    }
    auto owner = static_cast<Index>(setups_.size());
    for (const auto& [solid, first_facet] : proxies_.list()) {
        for (Index body = 0; body < setup.bodies.size() + setup.emitters.size(); ++body, ++owner) {
            pieces.push_back({solid, owner, false, {}, HUGE_VAL, 1, body, first_facet});
            colliders_[owner].friction = static_cast<float>(setup.friction);
            colliders_[owner].stick = setup.stick;
        }
    }
    pieces_.upload(pieces);
    movers_.upload(movers);
    device_colliders_.upload(colliders_);
    impulse_sums_.zero();
}

SpeedBound Boundary::place_colliders(double time) {
    SpeedBound bound;
    for (std::size_t c = 0; c < setups_.size(); ++c) {
        const auto& [rotate, translate] = setups_[c].motion;
        Collider& collider = colliders_[c];
        collider.segment = {time,
                            rotate.degrees.at(time),
                            rate_after(rotate.degrees, time, bound.end),
                            rotate.axis,
                            rotate.about / cell_size_,
                            translate.at(time) / cell_size_,
                            rate_after(translate, time, bound.end) / cell_size_};
        collider.turn = rotation_matrix(rotate.axis, collider.segment.degrees);
        collider.move_to(time, {});
        // Before the next sort, the particles and the pivot can part by no more than a tile. The nodes that a
        // collider constrains may be 3 cells further out than its surface.
        const double radius =
            min(furthest_from_axis(setups_[c].shape->bounds(), rotate.about, rotate.axis) / cell_size_,
                furthest_from_axis(bounds_, collider.pivot, rotate.axis) + tile_side);
        const double turning = abs(collider.segment.degrees_rate) * std::numbers::pi / 180;
        bound.speed = max(bound.speed, length(collider.segment.velocity) + (turning > 0 ? turning * (radius + 3) : 0));
    }
    if (movers_.size() > 0) {
        device_colliders_.upload(colliders_);
    }
    return bound;
}

bool Boundary::set_motion(std::size_t collider, const Motion& motion) {
    setups_[collider].motion = motion;
    if (std::exchange(colliders_[collider].moves, true)) {
        return false;
    }
    std::vector<Index> movers = movers_.download();
    movers.push_back(static_cast<Index>(collider));
    movers_.upload(movers);
    return true;
}

void Boundary::attach(const GridView& grid, const Bounds& bounds, double time, Scratch& scratch) {
    collect();
    bounds_ = bounds;
    place_colliders(time);
    for (Collider& collider : colliders_) {
        collider.moment_offset = bounds.center() - collider.pivot;
    }
    device_colliders_.upload(colliders_);
    list_near_colliders(grid, view(), first_near_, near_, scratch);
    make_constraints(grid, scratch);
}

void Boundary::make_constraints(const GridView& grid, Scratch& scratch) {
    constrained_count_ = list_constrained_blocks(grid, view(), constrained_blocks_, constraints_of_block_, scratch);
    constraints_.reset(constrained_count_);
    constraints_.zero();
    anchors_.reset(proxies_.list().empty() ? 0 : constrained_count_);
}

BoundaryView Boundary::view() const {
    return {cell_size_,
            pieces_.data(),
            static_cast<Index>(pieces_.size()),
            device_colliders_.data(),
            movers_.data(),
            static_cast<Index>(movers_.size()),
            first_near_.data(),
            near_.data(),
            constrained_count_,
            constrained_blocks_.data(),
            constraints_of_block_.data(),
            constraints_.data(),
            proxies_.view(),
            anchors_.data(),
            impulse_sums_.data(),
            shards_,
            impulse_scale_,
            peaks_.data(),
            static_cast<Index>(colliders_.size())};
}

void Boundary::collect() {
    const std::vector<ImpulseSum> impulse_sums = impulse_sums_.download();
    for (std::size_t t = 0; t < impulse_sums.size(); ++t) {
        const Vec3 linear = read_impulse_sum(impulse_sums[t], 0, impulse_scale_);
        const Vec3 angular = read_impulse_sum(impulse_sums[t], 3, impulse_scale_);
        impulses_[t / shards_].linear += linear;
        impulses_[t / shards_].angular += angular + cross(colliders_[t / shards_].moment_offset, linear);
    }
    rebase_peaks(impulse_sums_.executor(), view());
    impulse_sums_.zero();
}

std::vector<Impulse> Boundary::take_impulses() {
    collect();
    for (std::size_t c = 0; const Vec3& force : peaks_.take()) {
        impulses_[c++].peak_force = force;
    }
    return std::exchange(impulses_, std::vector<Impulse>(impulses_.size()));
}

void Boundary::drop_caches() {
    collect();
    constraints_.zero();
}

void Boundary::serialize(const Archive& archive, const GridView* grid, Scratch& scratch) {
    archive.table("impulses", impulses_, [](Impulse& impulse, Columns& column) {
        column("linear", impulse.linear);
        column("angular", impulse.angular);
    });
    archive.table("colliders", colliders_,
                  [](Collider& collider, Columns& column) { column("moment_offset", collider.moment_offset); });
    archive.record("bounds", [&](Columns& column) {
        column("min", bounds_.min);
        column("max", bounds_.max);
    });
    peaks_.serialize(archive);
    archive.list("first_near", first_near_, Archive::any);
    archive.list("near", near_, Archive::any);
    proxies_.serialize(archive.within("proxies"));
    if (archive.reading()) {
        device_colliders_.upload(colliders_);
        if (grid != nullptr) {
            make_constraints(*grid, scratch);
        }
    }
}

} // namespace pl::mpm
