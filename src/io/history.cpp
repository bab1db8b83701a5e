#include "io/disk.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <fmt/core.h>

namespace pl {
namespace {

/// RFC 4180 quoting. A spreadsheet would run a cell that starts like a formula, so that gets an apostrophe.
std::string csv_cell(std::string text) {
    if (text.find_first_of("=+-@") == 0) {
        text.insert(0, "'");
    }
    if (text.find_first_of(",\"") == std::string::npos) {
        return text;
    }
    std::string quoted = "\"";
    for (const char c : text) {
        quoted.append(c == '"' ? 2 : 1, c);
    }
    return quoted + '"';
}

struct Row {
    std::string header = "time", values;

    explicit Row(const Snapshot& snapshot) : values(fmt::format("{}", snapshot.time)) {
        for (const BodySnapshot& body : snapshot.bodies) {
            add(body.name + ".mass", body.totals.mass);
            add(body.name + ".volume", body.totals.volume);
            add(body.name + ".kinetic_energy", body.totals.kinetic_energy);
            add(body.name + ".strain_energy", body.totals.strain_energy);
            add(body.name + ".center", body.totals.center);
            add(body.name + ".momentum", body.totals.momentum);
            add(body.name + ".angular_momentum", body.totals.angular_momentum);
        }
        for (const ProbeSnapshot& probe : snapshot.probes) {
            add(probe.name + ".displacement", probe.displacement);
        }
        for (const SupportSnapshot& support : snapshot.supports) {
            add(support.name, support.reaction);
        }
        for (const ColliderSnapshot& collider : snapshot.colliders) {
            add(collider.name, collider.reaction);
        }
        for (const SinkSnapshot& sink : snapshot.sinks) {
            add(sink.name + ".mass", sink.mass);
        }
    }

    void add(const std::string& name, const Reaction& reaction) {
        add(name + ".force", reaction.force);
        add(name + ".torque", reaction.torque);
    }

    void add(const std::string& column, double value) {
        header += "," + csv_cell(column);
        values += fmt::format(",{}", value); // The shortest text that reads back as the same double.
    }

    void add(const std::string& column, const Vec3& value) {
        add(column + ".x", value.x);
        add(column + ".y", value.y);
        add(column + ".z", value.z);
    }
};

} // namespace

struct History::State {
    GrowingFile file;
    std::string header;
};

History::History(const std::filesystem::path& file) : state_(std::make_unique<State>(State{{file, ""}, ""})) {}
History::History(History&&) noexcept = default;
History& History::operator=(History&&) noexcept = default;
History::~History() = default;

void History::write(const Snapshot& snapshot) {
    const Row row(snapshot);
    if (!state_->header.empty() && row.header != state_->header) {
        throw InputError("snapshot", "it has other columns than the first; use a History for each simulation");
    }
    state_->file.append((state_->header.empty() ? row.header + "\n" : "") + row.values + "\n");
    state_->header = row.header;
}

struct ContactHistory::State {
    GrowingFile file;
    std::string header = "time,body,other,force.x,force.y,force.z\n"; ///< Until it is written.
};

ContactHistory::ContactHistory(const std::filesystem::path& file)
    : state_(std::make_unique<State>(State{{file, ""}})) {}
ContactHistory::ContactHistory(ContactHistory&&) noexcept = default;
ContactHistory& ContactHistory::operator=(ContactHistory&&) noexcept = default;
ContactHistory::~ContactHistory() = default;

void ContactHistory::write(const Snapshot& snapshot) {
    std::string rows = state_->header;
    for (const auto& [body, other, force] : snapshot.contacts) {
        rows += fmt::format("{},{},{},{},{},{}\n", snapshot.time, csv_cell(body), csv_cell(other), force.x, force.y,
                            force.z);
    }
    state_->file.append(rows);
    state_->header.clear();
}

} // namespace pl
