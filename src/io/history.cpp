#include "io/history.h"

#include "io/disk.h"
#include "material/stress.h"
#include "pliant/base/integers.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <fmt/core.h>

#include <algorithm>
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
            if (!body.is_rigid) {
                add(body.name, body.peak);
            }
        }
        for (const ProbeSnapshot& probe : snapshot.probes) {
            add(probe.name + ".displacement", probe.displacement);
            const Mat3& stress = probe.stress;
            for (const auto& [name, value] : {std::pair{"xx", stress.x.x},
                                              {"yy", stress.y.y},
                                              {"zz", stress.z.z},
                                              {"xy", stress.x.y},
                                              {"yz", stress.y.z},
                                              {"xz", stress.x.z}}) {
                add(probe.name + ".stress." + name, value);
            }
            add(probe.name + ".von_mises", von_mises(stress));
        }
        for (const SupportSnapshot& support : snapshot.supports) {
            add(support.name, support.reaction, support.peak_force);
        }
        for (const ColliderSnapshot& collider : snapshot.colliders) {
            add(collider.name, collider.reaction, collider.peak_force);
        }
        for (const JointSnapshot& joint : snapshot.joints) {
            add(joint.name + ".position", joint.position);
            add(joint.name, joint.reaction);
            add(joint.name + ".drive_force", joint.drive_force);
        }
        for (const TieSnapshot& tie : snapshot.ties) {
            add(tie.name, tie.reaction);
        }
        for (const SinkSnapshot& sink : snapshot.sinks) {
            add(sink.name + ".mass", sink.mass);
        }
    }

    void add(const std::string& name, const Reaction& reaction) {
        add(name + ".force", reaction.force);
        add(name + ".torque", reaction.torque);
    }

    void add(const std::string& name, const Reaction& reaction, const Vec3& peak_force) {
        add(name, reaction);
        add(name + ".peak_force", peak_force);
    }

    void add(const std::string& name, const PeakStress& peak) {
        add(name + ".max_von_mises", peak.von_mises);
        add(name + ".max_von_mises_at", peak.point);
        if (peak.error) {
            add(name + ".peak_error", peak.error->at_peak);
            add(name + ".peak_is_singular", peak.error->singular ? 1 : 0);
            add(name + ".energy_error", peak.error->in_energy);
        }
    }

    void add(const std::string& column, double value) { cells.emplace_back(column, value); }

    void add(const std::string& column, const Vec3& value) {
        add(column + ".x", value.x);
        add(column + ".y", value.y);
        add(column + ".z", value.z);
    }
};

constexpr std::string_view formula_starts = "=+-@";
constexpr std::string_view contacts_header =
    "time,body,other,force.x,force.y,force.z,peak_force.x,peak_force.y,peak_force.z\n";

/// The cells of a line, with their quotes.
std::vector<std::string_view> cells_of(std::string_view line) {
    line.remove_prefix(line.starts_with("\xEF\xBB\xBF") ? 3 : 0); // A spreadsheet may have saved it.
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    std::vector<std::string_view> cells;
    bool quoted = false;
    for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
        if (at == line.size() || (line[at] == ',' && !quoted)) {
            cells.push_back(line.substr(start, at - start));
            start = at + 1;
        } else if (line[at] == '"') {
            quoted = !quoted;
        }
    }
    return cells;
}

std::map<std::string_view, std::size_t> places_of(std::span<const std::string_view> cells) {
    std::map<std::string_view, std::size_t> places;
    for (std::size_t place = 0; place < cells.size(); ++place) {
        places.emplace(cells[place], place);
    }
    return places;
}

std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(min(text.size(), line.size() + 1));
    return line;
}

/// The inverse of csv_cell.
std::string text_of_cell(std::string_view cell) {
    std::string text;
    for (std::size_t at = cell.starts_with('"') ? 1 : 0; at < cell.size(); ++at) {
        at += cell[at] == '"' ? 1 : 0;
        text += cell.substr(at, 1);
    }
    return text.starts_with("'") && text.find_first_of(formula_starts, 1) == 1 ? text.substr(1) : text;
}

/// NaN if it is empty.
double number_in_cell(std::string_view cell) {
    double number = NAN;
    std::from_chars(cell.begin(), cell.end(), number);
    return number;
}

/// Infinite if the row is damaged.
double time_of_row(std::string_view line) {
    double time = HUGE_VAL;
    line.remove_prefix(line.starts_with('"') ? 1 : 0);
    std::from_chars(line.begin(), line.end(), time);
    return time;
}

void require_time_first(const std::filesystem::path& file, std::string_view header) {
    if (text_of_cell(cells_of(header).front()) != "time") {
        throw InputError("line 1",
                         "the run cannot resume, since this does not start with the column \"time\"; if another "
                         "program has saved it, save it again with commas between the columns, and decimal points",
                         file.string());
    }
}

/// The text of a history's header and that many rows.
std::string read_whole_rows(const std::filesystem::path& file, int rows) {
    int lines = 0;
    std::string text = read_lines_while(file, [&](std::string_view /*line*/) { return lines++ <= rows; });
    if (lines <= rows) {
        refuse_to_resume_without(file);
    }
    require_time_first(file, std::string_view(text).substr(0, text.find('\n')));
    return text;
}

} // namespace

std::string csv_cell(std::string text) {
    if (text.find_first_of(formula_starts) == 0) {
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

bool is_reaction_column(std::string_view column) {
    column = column.substr(0, column.rfind('.'));
    return column.ends_with(".force") || column.ends_with(".torque") || column.ends_with(".peak_force");
}

std::map<std::string, std::vector<double>> read_history(const std::filesystem::path& file, int rows) {
    constexpr int most_rows = 2000;
    std::ifstream lines(file);
    std::string line;
    std::getline(lines, line);
    std::vector<std::string> names;
    std::ranges::transform(cells_of(line), std::back_inserter(names), text_of_cell);
    std::vector<std::vector<double>> columns(names.size());
    for (int row = 0; row < rows && std::getline(lines, line); ++row) {
        if (row % divide_up(rows, most_rows) != 0 && row + 1 < rows) {
            continue;
        }
        std::vector<std::string_view> cells = cells_of(line);
        cells.resize(names.size());
        for (std::size_t c = 0; c < names.size(); ++c) {
            columns[c].push_back(number_in_cell(cells[c]));
        }
    }
    std::map<std::string, std::vector<double>> found;
    for (std::size_t c = 0; c < names.size(); ++c) {
        found.emplace(names[c], std::move(columns[c]));
    }
    return found;
}

std::vector<TimedPeak> read_peaks(const std::filesystem::path& file, std::span<const std::string> bodies, int rows) {
    constexpr std::array names{".max_von_mises", ".max_von_mises_at.x", ".max_von_mises_at.y", ".max_von_mises_at.z",
                               ".peak_error",    ".energy_error",       ".peak_is_singular"};
    std::ifstream lines(file);
    std::string header, line;
    std::getline(lines, header);
    const auto places = places_of(cells_of(header));
    std::vector<std::size_t> columns;
    for (const std::string& body : bodies) {
        for (const char* name : names) {
            const auto found = places.find(csv_cell(body + name));
            columns.push_back(found != places.end() ? found->second : SIZE_MAX);
        }
    }
    std::vector<TimedPeak> peaks(bodies.size());
    for (int row = 0; row < rows && std::getline(lines, line); ++row) {
        const std::vector<std::string_view> cells = cells_of(line);
        for (std::size_t b = 0; b < bodies.size(); ++b) {
            const auto value = [&](std::size_t k) {
                const std::size_t column = columns[b * names.size() + k];
                return column < cells.size() ? number_in_cell(cells[column]) : NAN;
            };
            if (value(0) >= peaks[b].peak.von_mises) {
                const StressError error{value(4), value(5), value(6) == 1};
                peaks[b] = {bodies[b],
                            time_of_row(line),
                            {value(0),
                             {value(1), value(2), value(3)},
                             std::isnan(error.at_peak) ? std::nullopt : std::optional(error)}};
            }
        }
    }
    std::erase_if(peaks, [](const TimedPeak& peak) { return peak.body.empty(); });
    return peaks;
}

std::string with_columns(std::string_view history, std::string_view header, const Migrations& migrations) {
    const std::vector<std::string_view> wanted = cells_of(header);
    const auto places = places_of(wanted);
    std::string text(header);
    std::vector<std::size_t> sources(wanted.size(), SIZE_MAX); // For each column, its place in the stored rows.
    for (std::size_t place = 0; const std::string_view cell : cells_of(take_line(history))) {
        const std::string name = text_of_cell(cell);
        const bool is_current = places.contains(csv_cell(name));
        const auto found =
            places.find(csv_cell(is_current ? name : migrations.current_name(Migration::column, name).value_or(name)));
        if (found != places.end() && sources[found->second] == SIZE_MAX) {
            sources[found->second] = place;
        } else {
            text.append(",").append(cell);
            sources.push_back(place);
        }
        ++place;
    }
    while (!history.empty()) {
        const std::vector<std::string_view> cells = cells_of(take_line(history));
        for (char separator = '\n'; const std::size_t source : sources) {
            text.append(1, std::exchange(separator, ',')).append(source < cells.size() ? cells[source] : "");
        }
    }
    return text + "\n";
}

bool starts_as_history(std::string_view start) {
    const std::string_view header = take_line(start);
    const auto has = [&](std::string_view column) { return header.find(column) != std::string_view::npos; };
    return text_of_cell(cells_of(header).front()) == "time" && has(".mass") && has(".kinetic_energy") &&
           has(".strain_energy");
}

bool starts_as_contact_history(std::string_view start) {
    std::string_view header = contacts_header;
    const std::vector<std::string_view> found = cells_of(take_line(start)), wanted = cells_of(take_line(header));
    // Up to format version 2 it had no peaks.
    return std::ranges::equal(found, std::span(wanted).first(found.size() == 6 ? 6 : wanted.size()), {}, text_of_cell);
}

void check_history(const std::filesystem::path& file, int rows, double spacing, double end) {
    int row = -1; // The header comes first.
    bool whole = true;
    double last_time = 0;
    read_lines_while(file, [&](std::string_view line) {
        if (row < 0) {
            require_time_first(file, line);
        } else if (const double time = time_of_row(line); row < rows) {
            whole = whole && abs(time / spacing - row) < 0.5 && line.find('\0') == std::string_view::npos;
        } else if (std::isfinite(time)) {
            last_time = time;
        }
        ++row;
        return true;
    });
    if (!whole || row < rows) {
        refuse_to_resume_without(file);
    }
    if (last_time > end + spacing / 2) {
        throw InputError("",
                         fmt::format("the run cannot resume, since its results reach time {:.9g}, and those beyond "
                                     "time.end would be lost; raise time.end and time.frames, or leave out --resume",
                                     last_time),
                         file.string());
    }
}

void check_contact_history(const std::filesystem::path& file, std::int64_t rows) {
    std::int64_t lines = 0;
    read_lines_while(file, [&](std::string_view line) {
        lines += (lines == 0 ? starts_as_contact_history(line) : std::isfinite(time_of_row(line))) ? 1 : 0;
        return lines <= rows;
    });
    if (lines <= rows) {
        refuse_to_resume_without(file);
    }
}

struct History::State {
    GrowingFile file;
    std::string stored{};      ///< What it goes on from, until a snapshot shows which columns there are to be.
    std::string header{};      ///< Of the snapshots.
    std::string empty_cells{}; ///< For the columns that only the stored rows have.
};

History::History(const std::filesystem::path& file) : state_(std::make_unique<State>(State{{file, ""}})) {}

History::History(const std::filesystem::path& file, int kept_rows) : History(file) {
    if (kept_rows == 0) {
        return;
    }
    state_->stored = read_whole_rows(file, kept_rows);
    state_->file.reopen(state_->stored);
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
    if (state_->header.empty() && !state_->stored.empty()) {
        // The history may be newer than the checkpoint, so its own names tell which migrations it has had.
        std::string text = with_columns(state_->stored, header, Migrations(1));
        state_->empty_cells.assign(cells_of(text.substr(0, text.find('\n'))).size() - cells_of(header).size(), ',');
        state_->file.reopen(std::move(text));
    } else if (state_->header.empty()) {
        values.insert(0, header + "\n");
    }
    state_->file.append(values + state_->empty_cells + "\n");
    state_->header = header;
    state_->stored = {};
}

struct ContactHistory::State {
    GrowingFile file;
    std::string header{contacts_header}; ///< Until it is written.
};

ContactHistory::ContactHistory(const std::filesystem::path& file)
    : state_(std::make_unique<State>(State{{file, ""}})) {}

ContactHistory::ContactHistory(const std::filesystem::path& file, double kept_until) : ContactHistory(file) {
    const auto wanted = [&](std::string_view line) {
        return starts_as_contact_history(line) || time_of_row(line) <= kept_until;
    };
    std::string rows = read_lines_while(file, wanted);
    if (rows.empty()) {
        refuse_to_resume_without(file);
    }
    state_->file.reopen(with_columns(rows, contacts_header.substr(0, contacts_header.size() - 1), Migrations(1)));
    state_->header.clear();
    state_->file.append("");
}

ContactHistory::ContactHistory(ContactHistory&&) noexcept = default;
ContactHistory& ContactHistory::operator=(ContactHistory&&) noexcept = default;
ContactHistory::~ContactHistory() = default;

void ContactHistory::write(const Snapshot& snapshot) {
    std::string rows = state_->header;
    for (const auto& [body, other, force, peak] : snapshot.contacts) {
        rows += fmt::format("{},{},{},{},{},{},{},{},{}\n", snapshot.time, csv_cell(body), csv_cell(other), force.x,
                            force.y, force.z, peak.x, peak.y, peak.z);
    }
    state_->file.append(rows);
    state_->header.clear();
}

} // namespace pl
