#include "io/history.h"

#include "io/disk.h"
#include "pliant/base/integers.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <fmt/core.h>

#include <charconv>
#include <fstream>
#include <utility>

namespace pl {
namespace {

struct Row {
    std::vector<std::pair<std::string, double>> cells;

    explicit Row(const Snapshot& snapshot) : cells{{"time", snapshot.time}} {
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

    void add(const std::string& column, double value) { cells.emplace_back(column, value); }

    void add(const std::string& column, const Vec3& value) {
        add(column + ".x", value.x);
        add(column + ".y", value.y);
        add(column + ".z", value.z);
    }
};

} // namespace

std::string csv_cell(std::string text) {
    if (text.find_first_of("=+-@") == 0) {
        text.insert(0, "'");
    }
    if (text.find_first_of(",\"\r\n") == std::string::npos) {
        return text;
    }
    std::string quoted = "\"";
    for (const char c : text) {
        quoted.append(c == '"' ? 2 : 1, c);
    }
    return quoted + '"';
}

std::vector<std::pair<std::string, double>> history_row(const Snapshot& snapshot) {
    return Row(snapshot).cells;
}

std::map<std::string, std::vector<double>> read_history(const Scene& scene, int rows,
                                                        const std::filesystem::path& file) {
    constexpr int most_rows = 2000;
    Snapshot blank;
    const auto name = [](auto& parts, const auto& defs) {
        for (const auto& def : defs) {
            parts.emplace_back().name = def.name;
        }
    };
    for (const std::string& body : scene.body_names()) {
        blank.bodies.emplace_back().name = body;
    }
    name(blank.probes, scene.probes());
    name(blank.supports, scene.supports());
    name(blank.colliders, scene.colliders());
    name(blank.sinks, scene.sinks());
    const auto columns = history_row(blank);

    std::map<std::string, std::vector<double>> found;
    std::ifstream lines(file);
    std::string line;
    for (int row = -1; row < rows && std::getline(lines, line); ++row) {
        if (row < 0 || (row % divide_up(rows, most_rows) != 0 && row + 1 < rows)) {
            continue;
        }
        const char *at = line.data(), *end = at + line.size();
        double value = 0;
        for (const auto& column : columns) {
            at = std::min(std::from_chars(at, end, value).ptr, end - 1) + 1;
            found[column.first].push_back(value);
        }
    }
    return found;
}

struct History::State {
    GrowingFile file;
    std::string header;
};

History::History(const std::filesystem::path& file) : state_(std::make_unique<State>(State{{file, ""}, ""})) {}

History::History(const std::filesystem::path& file, int kept_rows) : History(file) {
    if (kept_rows == 0) {
        return;
    }
    int rows = -1;
    const std::size_t lines = state_->file.reopen([&](std::string_view line) {
        state_->header = rows < 0 ? std::string(line) : state_->header;
        return rows++ < kept_rows;
    });
    if (std::cmp_less_equal(lines, kept_rows)) {
        refuse_to_resume_without(file);
    }
    state_->file.append("");
}

History::History(History&&) noexcept = default;
History& History::operator=(History&&) noexcept = default;
History::~History() = default;

void History::write(const Snapshot& snapshot) {
    std::string header, values;
    for (const auto& [column, value] : history_row(snapshot)) {
        header += (header.empty() ? "" : ",") + csv_cell(column);
        values += fmt::format("{}{}", values.empty() ? "" : ",", value); // The shortest text that reads back the same.
    }
    if (!state_->header.empty() && header != state_->header) {
        throw InputError("snapshot", "it has other columns than the first; use a History for each simulation");
    }
    state_->file.append((state_->header.empty() ? header + "\n" : "") + values + "\n");
    state_->header = header;
}

struct ContactHistory::State {
    GrowingFile file;
    std::string header = "time,body,other,force.x,force.y,force.z\n"; ///< Until it is written.
};

ContactHistory::ContactHistory(const std::filesystem::path& file)
    : state_(std::make_unique<State>(State{{file, ""}})) {}

ContactHistory::ContactHistory(const std::filesystem::path& file, double kept_until) : ContactHistory(file) {
    const auto wanted = [&](std::string_view line) {
        double time = 0; // As the header is left.
        std::from_chars(line.begin(), line.end(), time);
        return time <= kept_until;
    };
    if (state_->file.reopen(wanted) == 0) {
        refuse_to_resume_without(file);
    }
    state_->header.clear();
    state_->file.append("");
}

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
