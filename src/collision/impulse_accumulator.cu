#include "collision/impulse_accumulator.h"

#include "collision/fold_by_parts.cuh"
#include "exec/atomic.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::collision {
namespace {

using Impulse = ImpulseAccumulator::Entry;
using ImpulseRow = ImpulseAccumulator::Row;

struct ImpulseRows {
    ImpulseRow* rows;
    Index count, bodies;

    PL_HD std::uint64_t key(Index r) const { return TwoParts{rows[r].lower, rows[r].higher}.key(); }
    /// Where these parts' row is, or would be.
    PL_HD Index place_of(const TwoParts& parts) const {
        return first_where(count, [&](Index r) { return key(r) >= parts.key(); });
    }

    /// The impulse that is reported under a row's parts. Returns whether there is any.
    PL_HD bool find_total(Index r, Vec3& total) const {
        const Index lower = rows[r].lower, higher = rows[r].higher;
        if (lower != higher) {
            total = rows[r].sum.linear;
            return higher < bodies && rows[r].has_sum != 0;
        }
        bool any = false;
        total = {};
        for (Index other = place_of({0, higher}); other < r; ++other) {
            total += rows[other].sum.linear;
            any = any || rows[other].has_sum != 0;
        }
        return any;
    }
};

struct ForceOfPair {
    const Part* parts;

    PL_HD static bool takes(const Pair& pair) { return !(pair.force == Vec3{}); }
    PL_HD Impulse operator()(const Pair& pair) const {
        const Vec3 force = pair.parts[0] < pair.parts[1] ? pair.force : -pair.force;
        return {force, cross(pair.point - parts[max(pair.parts[0], pair.parts[1])].now.pivot(), force)};
    }
};

struct NewForce {
    TwoParts parts;
    Impulse force;
};

struct AddToRow {
    ImpulseRows table;
    NewForce* new_forces;
    Index* missing;

    PL_HD bool operator()(Index place, const TwoParts& parts, const Impulse& force) const {
        if (const Index r = table.place_of(parts); r < table.count && table.key(r) == parts.key()) {
            table.rows[r].force = table.rows[r].force + force;
            table.rows[r].has_force = 1;
            return false;
        }
        new_forces[place] = {parts, force};
        atomic_reserve(missing, 1);
        return true;
    }
};

/// The items are the rows, and then the new forces that `places` lists.
struct MergeRows {
    ImpulseRows table;
    const NewForce* new_forces;
    const Index* places;
    Index new_count;
    ImpulseRow* merged;

    PL_HD void operator()(Index i) const {
        if (i < table.count) {
            const auto follows = [&](Index n) { return new_forces[places[n]].parts.key() > table.key(i); };
            merged[i + first_where(new_count, follows)] = table.rows[i];
            return;
        }
        const NewForce& own = new_forces[places[i - table.count]];
        merged[i - table.count + table.place_of(own.parts)] = {
            .lower = own.parts.lower, .higher = own.parts.higher, .force = own.force, .has_force = 1};
    }
};

struct FindImpulse {
    ImpulseRow* rows;
    double duration, carry;
    double* greatest;

    PL_HD void operator()(Index r) const {
        ImpulseRow& row = rows[r];
        if (duration == 0) {
            row.sum = row.force;
            row.has_sum = row.has_force;
            row.has_force = 0;
        } else {
            row.latest = duration * row.force + carry * row.latest;
            atomic_raise(greatest, max_norm(row.latest.linear));
        }
        row.force = {};
    }
};

/// BDF2's carried impulse falls to a third at each step. Parts that have separated are dropped when it is down to
/// rounding error.
struct AddImpulse {
    ImpulseRow* rows;
    const double* greatest;

    PL_HD void operator()(Index r) const {
        ImpulseRow& row = rows[r];
        row.has_latest = row.has_force != 0 || max_norm(row.latest.linear) > 1e-15 * *greatest ? 1 : 0;
        row.has_force = 0;
        if (row.has_latest != 0) {
            row.sum = row.sum + row.latest;
            row.has_sum = 1;
        } else {
            row.latest = {};
        }
    }
};

struct SamplePeak {
    ImpulseRows table;
    double since, time;

    PL_HD void operator()(Index r) const {
        ImpulseRow& row = table.rows[r];
        if (Vec3 total; table.find_total(r, total) || row.has_peak != 0) {
            row.has_peak = 1;
            row.peak.time = since;
            row.peak.sample(total, time);
        }
    }
};

} // namespace

ImpulseAccumulator::ImpulseAccumulator(Index bodies, Index parts, Scratch& scratch)
    : scratch_(&scratch), bodies_(bodies), parts_(parts), rows_(scratch.executor()), merged_(scratch.executor()),
      missing_(scratch.executor(), 1), greatest_(scratch.executor(), 1) {
    clear();
}

void ImpulseAccumulator::clear() {
    std::vector<Row> rows;
    for (Index collider = bodies_; collider < parts_; ++collider) {
        rows.push_back({collider, collider});
    }
    rows_.upload(rows);
    missing_.zero();
    greatest_.zero();
}

void ImpulseAccumulator::upload(std::vector<Row> rows) {
    std::erase_if(rows, [](const Row& row) {
        return row.lower != row.higher && row.has_force + row.has_latest + row.has_sum + row.has_peak == 0;
    });
    rows_.upload(rows);
}

void ImpulseAccumulator::add(const PairList& pairs, const CollisionMeshView& mesh) {
    Executor& executor = scratch_->executor();
    const ImpulseRows table{rows_.data(), static_cast<Index>(rows_.size()), bodies_};
    const auto new_forces = scratch_->borrow<NewForce>(pairs.count);
    const auto is_new = scratch_->borrow<std::uint8_t>(pairs.count);
    fold_by_parts(*scratch_, pairs, parts_, ForceOfPair{mesh.parts}, Add{},
                  AddToRow{table, new_forces.data(), missing_.data()}, is_new.data());
    if (executor.read(missing_.data()) == 0) {
        return;
    }
    missing_.zero();
    const auto places = scratch_->borrow<Index>(pairs.count);
    const Index count = executor.select(is_new.data(), pairs.count, places.data(), *scratch_);
    merged_.reset(table.count + count);
    for_each(executor, table.count + count, MergeRows{table, new_forces.data(), places.data(), count, merged_.data()});
    std::swap(rows_, merged_);
}

void ImpulseAccumulator::end_step(double duration, double carry) {
    const auto count = static_cast<Index>(rows_.size());
    if (count > parts_ - bodies_) {
        for_each(scratch_->executor(), count, FindImpulse{rows_.data(), duration, carry, greatest_.data()});
        for_each(scratch_->executor(), duration != 0 ? count : 0, AddImpulse{rows_.data(), greatest_.data()});
    }
}

void ImpulseAccumulator::sample_forces(double since, double time) {
    const auto count = static_cast<Index>(rows_.size());
    for_each(scratch_->executor(), count, SamplePeak{{rows_.data(), count, bodies_}, since, time});
}

std::map<ImpulseAccumulator::Parts, ImpulseAccumulator::Entry> ImpulseAccumulator::take() {
    std::vector<Row> rows = rows_.download();
    const ImpulseRows table{rows.data(), static_cast<Index>(rows.size()), bodies_};
    for (Index r = 0; r < table.count; ++r) {
        if (Vec3 total; table.find_total(r, total)) {
            rows[r].peak.impulse -= total;
            rows[r].has_peak = 1;
        }
    }
    std::map<Parts, Entry> sums;
    for (Row& row : rows) {
        if (std::exchange(row.has_sum, 0) != 0) {
            sums[{row.lower, row.higher}] = std::exchange(row.sum, {});
        }
    }
    upload(std::move(rows));
    return sums;
}

std::map<ImpulseAccumulator::Parts, Vec3> ImpulseAccumulator::take_peak_forces() {
    std::vector<Row> rows = rows_.download();
    std::map<Parts, Vec3> forces;
    for (Row& row : rows) {
        if (row.has_peak != 0) {
            forces[{row.lower, row.higher}] = std::exchange(row.peak.force, {});
        }
        if (row.peak.impulse == Vec3{}) {
            row.peak = {};
            row.has_peak = 0;
        }
    }
    upload(std::move(rows));
    return forces;
}

void ImpulseAccumulator::serialize(const Archive& archive) {
    if (archive.reading()) {
        clear();
    }
    std::map<Parts, Row> rows;
    for (const Row& row : rows_.download()) {
        rows.emplace(Parts{row.lower, row.higher}, row);
    }
    const auto table = [&]<class T>(const char* name, T Row::* member, std::uint16_t Row::* has, auto describe_member) {
        using Stored = std::pair<Parts, T>;
        std::vector<Stored> stored;
        for (const auto& [parts, row] : rows) {
            if (row.*has != 0) {
                stored.emplace_back(parts, row.*member);
            }
        }
        const auto describe = [&](Stored& item, Columns& column) {
            column("part", item.first.first);
            column("other", item.first.second);
            describe_member(item.second, column);
        };
        archive.table(name, stored, describe, Archive::any);
        for (const auto& [parts, value] : stored) {
            Row& row = rows.try_emplace(parts, Row{parts.first, parts.second}).first->second;
            row.*member = value;
            row.*has = 1;
        }
    };
    const auto describe_entry = [](Entry& entry, Columns& column) {
        column("linear", entry.linear);
        column("angular", entry.angular);
    };
    table("latest", &Row::latest, &Row::has_latest, describe_entry);
    table("sums", &Row::sum, &Row::has_sum, describe_entry);
    table("peak_forces", &Row::peak, &Row::has_peak, [](PeakForce& peak, Columns& column) { peak.describe(column); });
    std::vector<double> greatest = greatest_.download();
    archive.record("scale", [&](Columns& column) { column("greatest", greatest[0]); });
    if (archive.reading()) {
        std::vector<Row> sorted;
        sorted.reserve(rows.size());
        for (const auto& [parts, row] : rows) {
            sorted.push_back(row);
        }
        std::stable_sort(sorted.begin(), sorted.end(), [](const Row& a, const Row& b) { return a.higher < b.higher; });
        upload(std::move(sorted));
        greatest_.upload(greatest);
    }
}

} // namespace pl::collision
