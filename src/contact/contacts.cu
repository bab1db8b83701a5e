#include "contact/contacts.h"

#include "base/text.h"
#include "contact/impacts.h"
#include "contact/narrow.h"
#include "pliant/exec/for_each.cuh"

#include <algorithm>
#include <bit>
#include <chrono>

namespace pl::contact {
namespace {

/// A spring is at first this many times as stiff as the elements under it, so it adds little give of its own.
constexpr double least_firmness = 20, most_firmness = 1e7;

template <class T>
void copy(Buffer<T>& to, const Buffer<T>& from) {
    to.reset(from.size());
    to.executor().copy(to.data(), from.data(), from.size() * sizeof(T));
}

struct PlaceVertex {
    SurfaceView surface;
    const Vec3* x;
    Vec3* positions;

    PL_HD void operator()(Index v) const {
        const Vertex& vertex = surface.vertices[v];
        positions[v] =
            vertex.rest +
            (v < surface.body_vertices ? x[vertex.node] : surface.parts[vertex.part].now.displacement(vertex.rest));
    }
};

struct ListEnds {
    const Pair* pairs;
    Index vertices;
    std::uint64_t* keys;
    Index* items;

    PL_HD void operator()(Index item) const {
        const Pair& pair = pairs[item / 4];
        keys[item] = pair.weights[item % 4] != 0 ? pair.vertices[item % 4] : vertices;
        items[item] = item;
    }
};

struct FindStart {
    const std::uint64_t* keys;
    Index count;
    Index* starts;

    PL_HD void operator()(Index v) const { starts[v] = lower_bound(keys, count, std::uint64_t{v}); }
};

struct Pull {
    const Pair* pairs;
    const Vertex* vertices;
    const Vec3* x;
    Vec3* pulls;

    PL_HD void operator()(Index p) const {
        const Pair& pair = pairs[p];
        Vec3 sum;
        for (int k = 0; k < 4; ++k) {
            sum += pair.weights[k] != 0 ? pair.weights[k] * x[vertices[pair.vertices[k]].node] : Vec3{};
        }
        pulls[p] = pair.tangent() * sum;
    }
};

/// Adds up the pulls at a vertex or, with none, the forces.
struct Gather {
    IncidenceView incidence;
    const Vertex* vertices;
    const Vec3* pulls;
    Vec3* to;

    PL_HD void operator()(Index v) const {
        incidence.for_each_at(v, [&](Index p, double weight) {
            to[vertices[v].node] += weight * (pulls != nullptr ? pulls[p] : incidence.pairs[p].force);
        });
    }
};

struct GatherDiagonal {
    IncidenceView incidence;
    const Vertex* vertices;
    Mat3* to;

    PL_HD void operator()(Index v) const {
        incidence.for_each_at(v, [&](Index p, double weight) {
            to[vertices[v].node] = to[vertices[v].node] + (weight * weight) * incidence.pairs[p].tangent();
        });
    }
};

struct GatherPush {
    IncidenceView incidence;
    Vec3* pushes;

    PL_HD void operator()(Index v) const {
        incidence.for_each_at(v, [&](Index p, double weight) {
            pushes[v] += weight * incidence.pairs[p].push * incidence.pairs[p].normal;
        });
    }
};

struct Settle {
    Pair* pairs;
    const Part* parts;

    PL_HD void operator()(Index p) const {
        Pair& pair = pairs[p];
        const bool touches = pair.active || pair.gap() < (1 + 1e-6) * pair.reach;
        pair.bonded = touches && (parts[pair.parts[0]].stick || parts[pair.parts[1]].stick);
        pair.blocked = false; // Its plane has the colliders of this step in it.
        pair.age = 0;
        pair.limit = {.value = pair.push > 0 ? pair.limit.value : 0};
    }
};

/// What the next step takes from a pair.
void describe_settled(Pair& pair, Columns& column) {
    column("key", pair.key);
    column("vertices", pair.vertices);
    column("weights", pair.weights);
    column("normal", pair.normal);
    column("upright", pair.upright);
    column("offset", pair.offset);
    column("sum", pair.sum);
    column("reach", pair.reach);
    column("lift", pair.lift);
    column("stiffness", pair.stiffness);
    column("slip", pair.slip);
    column("bonded", pair.bonded);
    column("active", pair.active);
    column("push", pair.push);
    column("limit", pair.limit.value);
    column("force", pair.force);
    column("grip", pair.grip);
}

} // namespace

void Incidence::list(const PairList& pairs, Index vertices, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const auto keys = scratch.borrow<std::uint64_t>(4 * std::size_t{pairs.count});
    items_.reset(4 * std::size_t{pairs.count});
    starts_.reset(vertices + 1);
    for_each(executor, 4 * pairs.count, ListEnds{pairs.pairs, vertices, keys.data(), items_.data()});
    executor.sort_pairs(keys.data(), items_.data(), 4 * pairs.count, static_cast<int>(std::bit_width(vertices)),
                        scratch);
    for_each(executor, vertices + 1, FindStart{keys.data(), 4 * pairs.count, starts_.data()});
}

Contacts::Contacts(const Setup& setup, Index nodes, bool sprung, Scratch& scratch)
    : scratch_(&scratch), sprung_(sprung), dynamic_(setup.first_share == 1), surface_(setup, scratch.executor()),
      candidates_(surface_, scratch), begun_(scratch.executor(), setup.vertices.size()), safe_(scratch.executor()),
      tried_(scratch.executor(), setup.vertices.size()), settled_(scratch.executor()), last_(scratch.executor()),
      pairs_(scratch.executor()), incidence_(scratch.executor()), pulls_(scratch.executor()),
      pushes_(scratch.executor(), surface_.view().body_vertices), share_(setup.first_share), firmness_(least_firmness),
      settled_firmness_(least_firmness) {
    for (const PartSetup& part : setup.parts) {
        labels_.push_back(part.label);
    }
    solve::Vector at_rest(scratch.executor(), nodes);
    at_rest.zero();
    for_each(scratch.executor(), surface_.view().vertex_count,
             PlaceVertex{surface_.view(), at_rest.data(), begun_.data()});
    copy(safe_, begun_);
    sense(at_rest, 0);
    pass();
    accept(1, 0);
    ledger_.take();
}

void Contacts::move_to(double time, double share) {
    tries_ += time != time_ ? 1 : 0;
    time_ = time;
    share_ = share;
    surface_.move_to(time, share);
    if (sprung_) { // An explicit step is never tried again, and its safe state may lag.
        copy(safe_, begun_);
        copy(last_, settled_);
        firmness_ = settled_firmness_;
    }
}

const solve::Encounter& Contacts::sense(const solve::Vector& x, double stride) {
    const auto start = std::chrono::steady_clock::now();
    const SurfaceView& surface = surface_.view();
    for_each(scratch_->executor(), surface.vertex_count, PlaceVertex{surface, x.data(), tried_.data()});
    const Sweep sweep{safe_.data(), tried_.data()};
    encounter_ = find_pairs({surface, begun_.data(), sweep, list_of(settled_), list_of(last_), firmness_, stride,
                             sprung_, dynamic_ && tries_ < 2},
                            candidates_.along(sweep), surface_.key_bits(), pairs_, *scratch_);
    if (pairs_.size() > 0) {
        incidence_.list(list_of(pairs_), surface.body_vertices, *scratch_);
    }
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return encounter_;
}

void Contacts::pass() {
    if (encounter_.clear == 1) {
        copy(safe_, tried_);
    } else { // It stops short, so that what blocks the way keeps most of its distance.
        solve::combine(safe_, 1 - 0.8 * encounter_.clear, safe_, 0.8 * encounter_.clear, tried_);
    }
    copy(last_, pairs_);
}

void Contacts::record() {
    if (!std::exchange(recorded_, true)) {
        pushes_.zero();
    }
    if (pairs_.size() > 0) {
        ledger_.add(pairs_.download(), surface_.on_host());
        for_each(scratch_->executor(), surface_.view().body_vertices,
                 GatherPush{incidence_.view(list_of(pairs_)), pushes_.data()});
    }
}

void Contacts::accept(double duration, double carry) {
    if (!recorded_) {
        record();
    }
    recorded_ = false;
    tries_ = 0;
    ledger_.end_step(duration, carry);
    for_each(scratch_->executor(), list_of(pairs_).count, Settle{pairs_.data(), surface_.view().parts});
    copy(settled_, pairs_);
    copy(last_, pairs_);
    copy(begun_, tried_);
    surface_.end_step();
    settled_encounter_ = encounter_;
    settled_firmness_ = encounter_.tightest > 0.8 ? max(firmness_ / 2, least_firmness) : firmness_;
}

void Contacts::find_forces(solve::Vector& to) {
    to.zero();
    if (pairs_.size() > 0) {
        for_each(scratch_->executor(), surface_.view().body_vertices,
                 Gather{incidence_.view(list_of(pairs_)), surface_.view().vertices, nullptr, to.data()});
    }
}

void Contacts::add_product(const solve::Vector& x, solve::Vector& to) {
    if (pairs_.size() > 0) {
        const SurfaceView& surface = surface_.view();
        pulls_.reset(pairs_.size());
        for_each<Grain::medium>(scratch_->executor(), list_of(pairs_).count,
                                Pull{pairs_.data(), surface.vertices, x.data(), pulls_.data()});
        for_each(scratch_->executor(), surface.body_vertices,
                 Gather{incidence_.view(list_of(pairs_)), surface.vertices, pulls_.data(), to.data()});
    }
}

void Contacts::find_diagonal(Buffer<Mat3>& to) {
    to.zero();
    if (pairs_.size() > 0) {
        for_each(scratch_->executor(), surface_.view().body_vertices,
                 GatherDiagonal{incidence_.view(list_of(pairs_)), surface_.view().vertices, to.data()});
    }
}

void Contacts::stiffen() {
    firmness_ = min(firmness_ * std::clamp((1 - encounter_.loaded) / 0.4, 2.0, 8.0), most_firmness);
}

void Contacts::find_impacts(const solve::Vector& mobility, double scale, solve::Vector& to) {
    if (pairs_.size() > 0) {
        resolve_impacts(pairs_, incidence_.view(list_of(pairs_)), surface_.view(), mobility.data(), scale, *scratch_);
    }
    record();
    find_forces(to);
}

std::pair<std::size_t, std::string> Contacts::describe_tightest() const {
    const std::vector<Pair> pairs = pairs_.download();
    if (pairs.empty()) {
        return {0, "nothing"};
    }
    const Pair& tightest = *std::min_element(
        pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) { return a.gap() / a.reach < b.gap() / b.reach; });
    const auto [body, other] = std::minmax(tightest.parts[0], tightest.parts[1]);
    return {body, (body == other ? "itself" : labels_[other]) + " near " + format_point(tightest.point)};
}

void Contacts::keep(const Archive& archive) {
    archive.record("state", [&](Columns& column) {
        column("time", time_);
        column("share", share_);
        column("firmness", settled_firmness_);
        column("touching", settled_encounter_.touching);
    });
    archive.list("positions", begun_);
    archive.list("safe_positions", safe_);
    archive.table("pairs", settled_, describe_settled, Archive::any);
    ledger_.keep(archive.within("ledger"));
    if (archive.reading()) {
        copy(last_, settled_);
        surface_.move_to(time_, share_);
        surface_.end_step();
    }
}

} // namespace pl::contact
