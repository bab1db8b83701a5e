#include "collision/narrow.h"

#include "collision/ccd.h"
#include "pliant/exec/reduce.cuh"

namespace pl::collision {
namespace {

/// A pair blocks the sweep if it would have less than this fraction of its gap left.
constexpr double least_gap = 0.1;

/// The dual solver foresees the pairs that face each other within this fraction of their vertices' size.
constexpr double foreseen_distance = 0.05;

/// The geometry of one candidate pair.
struct PairGeometry {
    const NarrowPhaseInput& input;
    Corners corners;
    double reach, radius;

    PL_HD PairGeometry(const NarrowPhaseInput& given, const Corners& of_pair)
        : input(given), corners(of_pair), reach(given.gaps.between(part(0), part(1))),
          radius(given.mesh.radius_of(corners)) {}

    PL_HD bool is_analytic() const { return corners.analytic != max_items; }
    PL_HD Index part(int side) const { return input.mesh.part_of(corners, side); }

    /// Neighbours on a finely meshed surface may be within the gap at rest, so their own gap is made smaller. The two
    /// sides of a slit, which are drawn touching, are no neighbours.
    PL_HD void allow_for_rest() {
        if (part(0) == part(1)) {
            Quad rest{{}, corners.split};
            for (int k = 0; k < 4; ++k) {
                rest.points[k] = input.mesh.vertices[corners.vertices[k]].rest;
            }
            const double apart = closest_of(rest).distance();
            const bool in_slit = apart < 1e-6 * input.mesh.vertices[corners.vertices[0]].size;
            reach = min(reach, in_slit ? reach / 2 : apart / 2);
        }
    }

    PL_HD Distance analytic_distance(bool at_end) const {
        const Part& analytic = input.mesh.parts[part(1)];
        const Vec3* positions = at_end ? input.sweep.to : input.sweep.from;
        const Distance found = input.mesh.distance_to(corners.analytic, positions[corners.vertices[0]],
                                                      at_end ? analytic.now : analytic.before);
        return {found.value - radius, found.normal};
    }

    /// The minimum of a quantity over the pair's vertices that belong to bodies.
    template <class Quantity>
    PL_HD double least(const Quantity& quantity) const {
        double found = HUGE_VAL;
        for (const Index v : corners.vertices) {
            found = v < input.mesh.body_vertices ? min(found, quantity(input.mesh.vertices[v])) : found;
        }
        return found;
    }

    /// How far beyond its gap it may be, and still be listed.
    PL_HD double margin() const {
        return input.dual ? foreseen_distance * least([](const Vertex& vertex) { return vertex.size; }) : 0;
    }
};

struct SweepResult {
    double impact = never;
    double listed_from = never; ///< The pair is listed unless the earliest impact of all comes before this time.
};

/// The previous pairs, and then those of the broad phase.
struct CandidateList {
    NarrowPhaseInput input;
    const PairKey* keys;
    Index key_count;

    PL_HD Index count() const { return input.last.count + key_count; }
    PL_HD PairKey operator[](Index i) const {
        return i < input.last.count ? input.last.pairs[i].key : keys[i - input.last.count];
    }
};

struct FirstImpacts {
    /// An analytic collider never blocks: its distance has a sign, so a vertex can be pushed back out.
    double any = never, blocking = never;
    double last_listed = 0; ///< The greatest SweepResult::listed_from of those that have an impact.

    PL_HD friend FirstImpacts operator+(const FirstImpacts& a, const FirstImpacts& b) {
        return {min(a.any, b.any), min(a.blocking, b.blocking), max(a.last_listed, b.last_listed)};
    }
};

struct TestCandidate {
    CandidateList list;
    SweepResult* results;

    struct Approach {
        double impact, distance, travel;
        bool faces = true; ///< Whether neither of the closest points is on the rim of its primitive.
    };

    PL_HD static Approach approach_analytic(const PairGeometry& geometry) {
        const double after = geometry.analytic_distance(true).value, limit = least_gap * geometry.reach;
        if (after < 2 * geometry.reach + geometry.margin() &&
            !geometry.input.mesh.may_touch(geometry.part(0), geometry.part(1))) {
            return {never, HUGE_VAL, 0};
        }
        if (after >= limit) {
            return {never, after, 0};
        }
        const double before = max(geometry.analytic_distance(false).value, limit);
        return {(before - limit) / (before - after), after, before - after};
    }

    PL_HD static Approach approach(PairGeometry& geometry) {
        const Quad from = geometry.corners.in(geometry.input.sweep.from),
                   to = geometry.corners.in(geometry.input.sweep.to);
        const Closest start = closest_of(from);
        if (const double far = geometry.radius + 1.01 * geometry.reach + geometry.margin();
            ccd_steps::while_apart(from, to, start.normal(), far, far) >= 1) {
            return {never, HUGE_VAL, 0};
        }
        geometry.allow_for_rest();
        Vec3 travel;
        for (int k = 0; k < 4; ++k) {
            travel += start.weights[k] * (to.points[k] - from.points[k]);
        }
        const double clearance = min(least_gap * geometry.reach, (start.distance() - geometry.radius) / 2);
        const Closest end = closest_of(to);
        return {time_of_impact(from, to, clearance, geometry.radius), end.distance() - geometry.radius, length(travel),
                end.weights[0] * end.weights[1] * end.weights[2] * end.weights[3] != 0};
    }

    PL_HD FirstImpacts operator()(Index i) const {
        const NarrowPhaseInput& input = list.input;
        const PairKey key = list[i];
        const Corners corners = input.mesh.corners(key);
        if (!input.has_moved(corners) && (i >= input.last.count || !input.last.pairs[i].blocked)) {
            results[i] = {never, i < input.last.count ? 0 : never};
            return {};
        }
        PairGeometry geometry(input, corners);
        const Approach found = geometry.is_analytic() ? approach_analytic(geometry) : approach(geometry);
        const double near = (1 + 1e-3) * geometry.reach + (found.faces ? geometry.margin() : 0);
        SweepResult result{found.impact, found.distance < near ? 0 : never};
        if (found.impact < never) {
            // A pair that lies deep behind the first impact is seldom reached, and its force would flatten the body
            // meanwhile.
            const double depth = geometry.least([](const Vertex& vertex) { return vertex.size; }) / 2;
            result.listed_from = found.travel > depth ? found.impact - depth / found.travel : 0;
        }
        if (i < input.last.count) {
            const Pair& last = input.last.pairs[i];
            const bool kept = input.keeps_forces || last.blocked || last.bonded || last.multiplier > 0 ||
                              last.limit.value > 0 || last.limit.reversals > 0 ||
                              ((input.first || input.dual) && last.normal_force > 0);
            result.listed_from = kept || result.listed_from < never ? 0 : never;
        } else if (result.listed_from < never && input.last.find(key) != nullptr) {
            result.listed_from = never;
        }
        results[i] = result;
        return {found.impact, geometry.is_analytic() ? never : found.impact,
                result.listed_from < never ? result.listed_from : 0};
    }
};

struct Flag {
    const SweepResult* results;
    double first;
    std::uint8_t* listed;

    PL_HD void operator()(Index i) const { listed[i] = results[i].listed_from <= first ? 1 : 0; }
};

struct PairSums {
    Index active = 0;
    double min_gap = 1, min_loaded_gap = 1;
    double noise = 0, friction_error = 0, friction_limit = 0; ///< These three are sums of squares.
    double depth = 0;
    bool pulls = false;

    PL_HD friend PairSums operator+(const PairSums& a, const PairSums& b) {
        return {a.active + b.active,
                min(a.min_gap, b.min_gap),
                min(a.min_loaded_gap, b.min_loaded_gap),
                a.noise + b.noise,
                a.friction_error + b.friction_error,
                a.friction_limit + b.friction_limit,
                max(a.depth, b.depth),
                a.pulls || b.pulls};
    }
};

struct BuildPair {
    CandidateList list;
    const SweepResult* results;
    const Index* listed;
    bool blocked; ///< Whether any pair blocks the sweep.
    Pair* pairs;

    /// Sets the pair's contact plane. A blocking pair takes it from the time of impact.
    PL_HD static void place(const PairGeometry& geometry, double impact, Pair& pair) {
        const NarrowPhaseInput& input = geometry.input;
        const Quad to = geometry.corners.in(input.sweep.to);
        const Closest closest =
            closest_of(impact < never ? geometry.corners.in(input.sweep.from).toward(to, impact) : to);
        pair.normal = closest.normal();
        pair.offset = -geometry.radius;
        for (int k = 0; k < 4; ++k) {
            const bool of_body = pair.vertices[k] < input.mesh.body_vertices;
            pair.weights[k] = of_body ? closest.weights[k] : 0;
            pair.offset += of_body ? 0 : closest.weights[k] * dot(pair.normal, to.points[k]);
        }
        pair.blocked = impact < never;
    }

    PL_HD static void place_analytic(const PairGeometry& geometry, Pair& pair) {
        const Distance found = geometry.analytic_distance(true);
        pair.normal = found.normal;
        pair.weights[0] = 1;
        pair.offset = found.value - dot(found.normal, geometry.input.sweep.to[pair.vertices[0]]);
    }

    /// The closest points of parallel edges jump from end to end, so the stiffness of such a pair fades to zero, and
    /// the pairs at its ends carry the load (Li et al. 2020).
    PL_HD static double mollifier(const PairGeometry& geometry) {
        if (geometry.corners.split != 2) {
            return 1;
        }
        const Quad quad = geometry.corners.in(geometry.input.sweep.to);
        const Vec3 a = quad.points[1] - quad.points[0], b = quad.points[3] - quad.points[2], normal = cross(a, b);
        const double width = geometry.part(0) == geometry.part(1) ? geometry.reach : geometry.input.mesh.gap;
        const double spread = dot(normal, normal) / (max(dot(a, a), dot(b, b)) * width * width + 1e-300);
        return spread < 1 ? max(spread * (2 - spread), 1e-6) : 1;
    }

    PL_HD static double least_mass(const PairGeometry& geometry) {
        return geometry.least([&](const Vertex& vertex) { return geometry.input.mesh.parts[vertex.part].mass; });
    }

    /// That of the material at the pair, with its inertia. In the wide gap of an impact, less will do to stop a stiff
    /// body, and is far easier to solve.
    PL_HD static double stiffness_under(const PairGeometry& geometry) {
        const NarrowPhaseInput& input = geometry.input;
        const Part &one = input.mesh.parts[geometry.part(0)], &other = input.mesh.parts[geometry.part(1)];
        if (input.mesh.is_hard(geometry.part(0), geometry.part(1))) {
            return max(max(one.stiffness, other.stiffness), 0.05 * input.inertia * max(one.mass, other.mass));
        }
        const double local = geometry.least([&](const Vertex& vertex) {
            const double of_mass = 0.1 * input.inertia * vertex.density * vertex.size * vertex.size;
            return input.mesh.parts[vertex.part].deforms ? vertex.size * (vertex.modulus + of_mass) : HUGE_VAL;
        });
        const double steady = input.gaps.steady(geometry.part(0), geometry.part(1));
        return min(local, max(3 * steady / geometry.reach * local, input.inertia * least_mass(geometry)));
    }

    /// An initial guess that opens a contact by a hair would let a stiff body fall freely in the first iteration, and
    /// far through its gap. So such a contact is taken to be closed for that iteration.
    PL_HD static bool stays_closed(const PairGeometry& geometry, const Pair& pair, const Pair& last) {
        const NarrowPhaseInput& input = geometry.input;
        const double fall = input.inertia > 0 ? last.normal_force / (input.inertia * least_mass(geometry)) : 0;
        return -pair.compression() < 1e-3 * pair.reach + fall;
    }

    PL_HD static void set_friction(const PairGeometry& geometry, Pair& pair) {
        const NarrowPhaseInput& input = geometry.input;
        const int side = pair.parts[0] < input.mesh.bodies ? 0 : 1; // A side that belongs to a body.
        for (int k = 0; k < 4; ++k) {
            const bool on_side = (k < geometry.corners.split) == (side == 0);
            pair.point += (on_side ? abs(pair.weights[k]) : 0) * input.sweep.to[pair.vertices[k]];
        }
        pair.point -= (side == 0 ? 1.0 : -1.0) * input.mesh.radius_of(geometry.corners, side) * pair.normal;
        const Part& other = input.mesh.parts[side == 0 ? pair.parts[1] : pair.parts[0]];
        const Pair* accepted = input.accepted.find(pair.key);
        const PairRule* rule = input.mesh.rule_for(pair.parts[0], pair.parts[1]);
        // A sticky pair bonds at the end of the step.
        pair.friction = input.mesh.sticks(pair.parts[0], pair.parts[1])
                            ? (max(pair.parts[0], pair.parts[1]) < input.mesh.bodies ? 0.3 : 2)
                        : rule != nullptr ? rule->friction
                                          : other.friction;
        for (const Index part : pair.parts) {
            pair.friction = max(pair.friction, input.mesh.parts[part].least_friction);
        }
        pair.roll = pair.roll_in(input.points, input.mesh.vertices);
        pair.bonded = accepted != nullptr && accepted->bonded;
        const Vec3 moved = pair.sum + pair.roll - pair.sum_in(input.start_positions) -
                           (side == 0 ? 1.0 : -1.0) * other.carried(pair.point);
        // The spring keeps its force when its stiffness changes.
        const double stretch = accepted != nullptr && !pair.bonded ? min(accepted->stiffness / pair.stiffness, 4.0) : 1;
        pair.slip = pair.along_surface(accepted != nullptr ? stretch * accepted->slip + moved : moved);
    }

    PL_HD PairSums operator()(Index n) const {
        const NarrowPhaseInput& input = list.input;
        const Index i = listed[n];
        const Pair* last = i < input.last.count ? input.last.pairs + i : nullptr;
        const Corners corners = input.mesh.corners(list[i]);
        const bool is_unchanged =
            last != nullptr && !input.has_moved(corners) && (blocked || !last->blocked) && results[i].impact == never;
        const Pair pair = is_unchanged ? *last : build(list[i], corners, results[i].impact, last);
        pairs[n] = pair;
        return sums_of(pair, last);
    }

    PL_HD Pair build(PairKey key, const Corners& corners, double impact, const Pair* last) const {
        const NarrowPhaseInput& input = list.input;
        PairGeometry geometry(input, corners);
        geometry.allow_for_rest();
        Pair pair{};
        pair.key = key;
        for (int k = 0; k < 4; ++k) {
            pair.parts[k / 2] = geometry.part(k / 2);
            pair.vertices[k] = geometry.corners.vertices[k];
        }
        if (geometry.is_analytic()) {
            place_analytic(geometry, pair);
        } else {
            place(geometry, impact, pair);
        }
        pair.sum = pair.sum_in(input.sweep.to);
        if (blocked && last != nullptr && last->blocked && !pair.blocked) {
            Pair kept = *last;
            kept.sum = kept.sum_in(input.sweep.to);
            kept.point = {};
            pair = kept.gap() < pair.gap() ? kept : pair;
            pair.blocked = true;
        }
        pair.hard = input.mesh.is_hard(pair.parts[0], pair.parts[1]);
        pair.reach = geometry.reach;
        pair.stiffness = input.penalty_factor * mollifier(geometry) * stiffness_under(geometry);
        pair.friction_normal = pair.normal;
        const bool keeps_force = input.keeps_forces && last != nullptr;
        if (keeps_force) {
            pair.lag_plane(*last, input.sweep.to, 2);
        } else if (input.dual) {
            if (last != nullptr && input.step_fraction > 0 && !pair.blocked && !last->blocked) {
                pair.lag_plane(*last, input.sweep.to, 1);
            }
        } else if (input.penalty && last != nullptr) {
            pair.relax_friction_normal(*last, min(input.step_fraction, 1.0));
        }
        set_friction(geometry, pair);
        pair.active = pair.bonded || pair.gap() < pair.reach;
        if (input.dual) {
            pair.take_force(last);
        } else if (input.penalty) {
            if (keeps_force) {
                pair.keep_force(*last);
            } else if (last != nullptr) {
                pair.follow(*last, min(input.step_fraction, 1.0), input.augmented || (pair.hard && input.inertia > 0));
            }
            pair.respond(last != nullptr ? last->predicted_friction(input.sweep.to, pair.roll) : Vec3{},
                         input.first && last != nullptr && stays_closed(geometry, pair, *last));
        }
        if (keeps_force &&
            length(pair.force - last->force) < force_tolerance(pair.normal_force, pair.stiffness, pair.reach)) {
            pair.force = last->force;
        }
        return pair;
    }

    PL_HD PairSums sums_of(const Pair& pair, const Pair* last) const {
        const NarrowPhaseInput& input = list.input;
        const double left = pair.gap() / pair.reach, noise = pair.active ? pair.stiffness * pair.rounding() : 0;
        const double error = pair.friction_error(), limit = pair.friction * pair.normal_force + noise;
        return {pair.active ? 1U : 0U,
                left,
                last != nullptr && last->normal_force > 0 ? left : 1,
                noise * noise,
                error * error,
                limit * limit,
                pair.reach - pair.gap(),
                (pair.normal_force < 0 && !pair.bonded) || (input.keeps_forces && !pair.is_gap_in_bounds())};
    }
};

struct CopyKey {
    CandidateList list;
    const Index* listed;
    PairKey* keys;

    PL_HD void operator()(Index n) const { keys[n] = list[listed[n]]; }
};

} // namespace

NarrowPhaseResult find_pairs(const NarrowPhaseInput& input, const Buffer<PairKey>& candidates, int key_bits,
                             Buffer<Pair>& pairs, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const CandidateList list{input, candidates.data(), static_cast<Index>(candidates.size())};
    const auto results = scratch.borrow<SweepResult>(list.count());
    const FirstImpacts first = reduce(scratch, list.count(), FirstImpacts{}, TestCandidate{list, results.data()});

    const auto flags = scratch.borrow<std::uint8_t>(list.count());
    const auto listed = scratch.borrow<Index>(list.count());
    for_each(executor, list.count(), Flag{results.data(), min(first.any, 1.0), flags.data()});
    const Index count = executor.select(flags.data(), list.count(), listed.data(), scratch);
    pairs.reset(count);
    if (count == 0) {
        return {};
    }
    const auto keys = scratch.borrow<PairKey>(count);
    for_each(executor, count, CopyKey{list, listed.data(), keys.data()});
    executor.sort_pairs(keys.data(), listed.data(), count, key_bits, scratch);
    const bool blocked = first.blocking < never;
    const PairSums found =
        reduce(scratch, count, PairSums{}, BuildPair{list, results.data(), listed.data(), blocked, pairs.data()});
    return {{found.active > 0, blocked ? min(first.blocking, 0.999) : 1, found.min_gap, found.min_loaded_gap,
             sqrt(found.noise), sqrt(found.friction_error / (found.friction_limit + 1e-300)), found.depth, found.pulls},
            first.last_listed <= min(first.any, 1.0)};
}

} // namespace pl::collision
