#include "collision/impulse_accumulator.h"

namespace pl::collision {
namespace {

void add_to(std::map<ImpulseAccumulator::Parts, ImpulseAccumulator::Entry>& to, double factor,
            const std::map<ImpulseAccumulator::Parts, ImpulseAccumulator::Entry>& from) {
    for (const auto& [parts, entry] : from) {
        to[parts].linear += factor * entry.linear;
        to[parts].angular += factor * entry.angular;
    }
}

} // namespace

void ImpulseAccumulator::add(std::span<const Pair> pairs, const CollisionMeshView& mesh) {
    for (const Pair& pair : pairs) {
        if (pair.parts[0] != pair.parts[1] && pair.force != Vec3{}) {
            const Parts parts = std::minmax(pair.parts[0], pair.parts[1]);
            const Vec3 force = parts.first == pair.parts[0] ? pair.force : -pair.force;
            Entry& entry = forces_[parts];
            entry.linear += force;
            entry.angular += cross(pair.point - mesh.parts[parts.second].now.pivot(), force);
        }
    }
}

void ImpulseAccumulator::end_step(double duration, double carry) {
    if (duration == 0) {
        sums_ = std::exchange(forces_, {});
        return;
    }
    std::map<Parts, Entry> impulses;
    add_to(impulses, duration, forces_);
    add_to(impulses, carry, latest_);
    // BDF2's carried impulse falls to a third at each step. Parts that have separated are dropped when it is down to
    // rounding error.
    for (const auto& [parts, entry] : impulses) {
        greatest_ = max(greatest_, max_norm(entry.linear));
    }
    std::erase_if(impulses, [&](const auto& item) {
        return !forces_.contains(item.first) && max_norm(item.second.linear) <= 1e-15 * greatest_;
    });
    add_to(sums_, 1, impulses);
    latest_ = std::move(impulses);
    forces_.clear();
}

std::map<ImpulseAccumulator::Parts, Vec3> ImpulseAccumulator::totals() const {
    std::map<Parts, Vec3> found;
    for (const auto& [parts, entry] : sums_) {
        found[reported_as(parts)] += entry.linear;
    }
    return found;
}

std::map<ImpulseAccumulator::Parts, ImpulseAccumulator::Entry> ImpulseAccumulator::take() {
    for (const auto& [parts, total] : totals()) {
        peaks_[parts].impulse -= total;
    }
    return std::exchange(sums_, {});
}

void ImpulseAccumulator::sample_forces(double since, double time) {
    std::map<Parts, Vec3> now = totals();
    for (const auto& [parts, total] : now) {
        peaks_.try_emplace(parts);
    }
    for (auto& [parts, peak] : peaks_) {
        peak.time = since;
        peak.sample(now[parts], time);
    }
}

std::map<ImpulseAccumulator::Parts, Vec3> ImpulseAccumulator::take_peak_forces() {
    std::map<Parts, Vec3> forces;
    for (auto& [parts, peak] : peaks_) {
        forces[parts] = std::exchange(peak.force, {});
    }
    std::erase_if(peaks_, [](const auto& item) { return item.second.impulse == Vec3{}; });
    return forces;
}

void ImpulseAccumulator::serialize(const Archive& archive) {
    using Row = std::pair<Parts, Entry>;
    const auto describe = [](Row& row, Columns& column) {
        column("part", row.first.first);
        column("other", row.first.second);
        column("linear", row.second.linear);
        column("angular", row.second.angular);
    };
    for (const auto& [name, entries] : {std::pair{"latest", &latest_}, {"sums", &sums_}}) {
        std::vector<Row> rows(entries->begin(), entries->end());
        archive.table(name, rows, describe, Archive::any);
        *entries = {rows.begin(), rows.end()};
    }
    std::vector<std::pair<Parts, PeakForce>> peaks(peaks_.begin(), peaks_.end());
    const auto describe_peak = [](std::pair<Parts, PeakForce>& row, Columns& column) {
        column("part", row.first.first);
        column("other", row.first.second);
        row.second.describe(column);
    };
    archive.table("peak_forces", peaks, describe_peak, Archive::any);
    peaks_ = {peaks.begin(), peaks.end()};
    archive.record("scale", [&](Columns& column) { column("greatest", greatest_); });
}

} // namespace pl::collision
