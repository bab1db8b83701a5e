#include "contact/impulse_accumulator.h"

namespace pl::contact {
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
    archive.record("scale", [&](Columns& column) { column("greatest", greatest_); });
}

} // namespace pl::contact
