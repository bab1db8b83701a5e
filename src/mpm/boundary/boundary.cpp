#include "mpm/boundary/boundary.h"

#include "geometry/pose.h"
#include "math/svd.h"
#include "mpm/boundary/impulse_accumulator.h"
#include "mpm/boundary/near_colliders.h"
#include "mpm/boundary/surface_points.h"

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

ContactLaw contact_law(double friction, bool stick, bool symmetry = false) {
    return {static_cast<float>(friction),
            stick ? ContactPoint::bonded : (symmetry ? ContactPoint::mirror : ContactPoint::coulomb)};
}

/// See BoundaryView::proxy_laws.
std::vector<ContactLaw> proxy_laws_of(const Setup& setup, std::size_t bodies) {
    const auto is_tie = [](const ColliderSetup& own) { return own.proxy != max_items; };
    if (setup.proxy_pairs.empty() && std::ranges::none_of(setup.colliders, is_tie)) {
        return {};
    }
    std::vector<ContactLaw> laws(setup.proxies.size() * bodies, contact_law(setup.friction, setup.stick));
    for (const PairSetup& pair : setup.proxy_pairs) {
        laws[pair.other * bodies + pair.body] = {static_cast<float>(pair.friction), ContactPoint::coulomb,
                                                 pair.enabled};
    }
    for (const SurfacePatch& patch : setup.patches) {
        if (patch.axes != Vec3f{} && is_tie(setup.colliders[patch.part])) {
            for (Index body = patch.first_body; body <= patch.last_body; ++body) {
                laws[setup.colliders[patch.part].proxy * bodies + body].is_tied = true;
            }
        }
    }
    return laws;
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

Boundary::Boundary(Executor& executor, const Setup& setup, double typical_speed, double unit_mass)
    : setups_(setup.colliders), load_setups_(setup.loads), load_areas_(setup.loads.size()),
      body_count_(static_cast<Index>(setup.bodies.size() + setup.emitters.size())), cell_size_(setup.cell_size),
      unit_mass_(unit_mass), impulse_scale_(0x1p20 / typical_speed),
      proxies_(executor, setup.proxies, cell_size_, typical_speed), colliders_(setups_.size() + setup.proxies.size()),
      impulses_(setups_.size() + setup.proxies.size() * body_count_), pieces_(executor), device_colliders_(executor),
      proxy_laws_(executor), movers_(executor), first_near_(executor), near_(executor), contacts_(executor),
      crushed_(executor, std::vector<Crushing>(colliders_.size())), surface_points_(executor),
      loads_(setup.loads.size()), device_loads_(executor),
      shards_(std::clamp<Index>(4096 / static_cast<Index>(impulses_.size() + 1), 1, 61)),
      impulse_sums_(executor, shards_ * impulses_.size()), peaks_(executor, impulses_.size()) {
    std::vector<ColliderPiece> pieces;
    std::vector<Index> movers;
    for (std::size_t c = 0; c < setups_.size(); ++c) {
        const ColliderSetup& own = setups_[c];
        for (const Solid& piece : own.shape != nullptr ? own.shape->pieces() : std::vector<Solid>{}) {
            pieces.push_back(piece_of(piece, *own.shape, c, false));
            pieces.back().may_be_thin = piece.kind == Solid::Kind::mesh ||
                                        (!own.shape->solid().inside_out && own.shape->thickness() < 4 * cell_size_);
        }
        colliders_[c].law = contact_law(own.friction, own.stick, own.symmetry);
        colliders_[c].moves = ever_moves(own.motion);
        if (colliders_[c].moves) {
            movers.push_back(static_cast<Index>(c));
        }
    }
    for (std::size_t s = 0; s < setup.sinks.size(); ++s) {
        pieces.push_back(piece_of(setup.sinks[s].solid(), setup.sinks[s], s, true));
    }
    for (auto owner = static_cast<Index>(setups_.size()); const auto& [solid, first_facet] : proxies_.list()) {
        pieces.push_back({solid, owner, false, {}, HUGE_VAL, 1, first_facet, true});
        colliders_[owner++].law = contact_law(setup.friction, setup.stick);
    }
    proxy_laws_.upload(proxy_laws_of(setup, body_count_));
    has_thin_pieces_ = std::ranges::any_of(pieces, &ColliderPiece::may_be_thin);
    pieces_.upload(pieces);
    movers_.upload(movers);
    device_colliders_.upload(colliders_);
    impulse_sums_.zero();
}

void Boundary::set_surface_points(std::vector<SurfacePoint> points) {
    for (SurfacePoint& point : points) {
        point.proxy = point.axes != Vec3f{} ? setups_[point.part].proxy : max_items;
    }
    surface_points_.upload(points);
    anchor_surface_points(surface_points_.executor(), view(), static_cast<Index>(proxies_.list().size()));
    for (Index p = 0; p < points.size(); ++p) {
        if (points[p].axes == Vec3f{}) {
            LoadSegment& load = loads_[points[p].part];
            load.first = load.end == 0 ? p : load.first;
            load.end = p + 1;
            load_areas_[points[p].part] += points[p].rest_area;
        }
    }
}

void Boundary::place_loads(double time, double& end) {
    const double per_force = 1 / (unit_mass_ * cell_size_), per_stress = cell_size_ / unit_mass_;
    for (std::size_t l = 0; l < loads_.size(); ++l) {
        const auto values = [&](const auto& of) {
            const auto& [pressure, traction, force, torque] = load_setups_[l];
            return LoadSegment::Values{per_stress * of(pressure),
                                       per_stress * of(traction) + per_force / (load_areas_[l] + 1e-300) * of(force),
                                       per_force / cell_size_ * of(torque)};
        };
        loads_[l].start = time;
        loads_[l].values = values([&](const auto& keyed) { return keyed.at(time); });
        loads_[l].rates = values([&](const auto& keyed) { return rate_after(keyed, time, end); });
    }
    if (!loads_.empty()) {
        device_loads_.upload(loads_);
    }
}

std::vector<Index> Boundary::crushing() const {
    std::vector<Index> found;
    for (Index c = 0; const Crushing& own : crushed_.download()) {
        if (own.seen) {
            found.push_back(c);
        }
        ++c;
    }
    return found;
}

SpeedBound Boundary::place_colliders(double time) {
    SpeedBound bound;
    place_loads(time, bound.end);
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
        // collider moves may be 3 cells further out than its surface.
        const PlacedShape* shape = setups_[c].shape;
        const double radius = min(
            shape != nullptr ? furthest_from_axis(shape->bounds(), rotate.about, rotate.axis) / cell_size_ : HUGE_VAL,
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

void Boundary::attach(const Subfield& particles, const GridView& grid, const Bounds& bounds, double time,
                      Scratch& scratch) {
    collect();
    bounds_ = bounds;
    place_colliders(time);
    for (Collider& collider : colliders_) {
        collider.moment_offset = bounds.center() - collider.pivot;
    }
    device_colliders_.upload(colliders_);
    list_near_colliders(grid, view(), first_near_, near_, scratch);
    make_lists(particles, grid, scratch);
}

void Boundary::make_lists(const Subfield& particles, const GridView& grid, Scratch& scratch) {
    locate_surface_points(Particles::of(particles), particles.size(), grid, view(), scratch);
    contacts_.attach(grid, view(), scratch);
}

BoundaryView Boundary::view() const {
    const bool twists = std::ranges::any_of(
        loads_, [](const LoadSegment& load) { return load.values.torque != Vec3{} || load.rates.torque != Vec3{}; });
    return {cell_size_,
            pieces_.data(),
            static_cast<Index>(pieces_.size()),
            has_thin_pieces_,
            device_colliders_.data(),
            movers_.data(),
            static_cast<Index>(movers_.size()),
            first_near_.data(),
            near_.data(),
            near_.size() > 0,
            contacts_.view(),
            proxies_.view(),
            crushed_.data(),
            surface_points_.data(),
            static_cast<Index>(surface_points_.size()),
            device_loads_.data(),
            static_cast<Index>(twists ? loads_.size() : 0),
            static_cast<Index>(impulses_.size()),
            static_cast<Index>(setups_.size()),
            body_count_,
            impulse_sums_.data(),
            shards_,
            impulse_scale_,
            peaks_.data(),
            proxy_laws_.size() > 0 ? proxy_laws_.data() : nullptr};
}

void Boundary::collect() {
    const std::vector<ImpulseSum> impulse_sums = impulse_sums_.download();
    for (std::size_t t = 0; t < impulse_sums.size(); ++t) {
        const Vec3 linear = read_impulse_sum(impulse_sums[t], 0, impulse_scale_);
        const Vec3 angular = read_impulse_sum(impulse_sums[t], 3, impulse_scale_);
        impulses_[t / shards_].linear += linear;
        if (t / shards_ < setups_.size()) {
            impulses_[t / shards_].angular += angular + cross(colliders_[t / shards_].moment_offset, linear);
        }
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

bool Boundary::serialize(const Archive& archive, const Subfield& particles, const GridView* grid, Scratch& scratch) {
    archive.table("impulses", impulses_, [](Impulse& impulse, Columns& column) {
        column("linear", impulse.linear);
        column("angular", impulse.angular);
    });
    const Archive attached = archive.within("attached");
    attached.table("colliders", colliders_,
                   [](Collider& collider, Columns& column) { column("moment_offset", collider.moment_offset); });
    archive.record("bounds", [&](Columns& column) {
        column("min", bounds_.min);
        column("max", bounds_.max);
    });
    peaks_.serialize(archive);
    if (archive.reading()) {
        first_near_.reset(0);
    }
    attached.list("first_near", first_near_, Archive::any);
    attached.list("near", near_, Archive::any);
    attached.table("surface_points", surface_points_, [](SurfacePoint& point, Columns& column) {
        column("foot", point.foot);
        column("lever", point.lever);
        column("area", point.area);
        column("impulse", point.impulse);
    });
    proxies_.serialize(archive.within("proxies"));
    if (!archive.reading()) {
        return true;
    }
    device_colliders_.upload(colliders_);
    if (grid != nullptr && first_near_.size() > 0) {
        make_lists(particles, *grid, scratch);
    }
    return first_near_.size() > 0;
}

} // namespace pl::mpm
