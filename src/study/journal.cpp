#include "study/journal.h"

#include "io/checksum.h"
#include "io/disk.h"
#include "io/history.h"
#include "pliant/error.h"
#include "run/fingerprint.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>

namespace pl::study {
namespace {

using nlohmann::json;

std::string checked(std::string_view text) {
    Checksum checksum;
    checksum.add(std::as_bytes(std::span(text)));
    return fmt::format("{:08x} {}", checksum.value(), text);
}

/// Empty if the line is damaged.
std::string_view text_of(std::string_view line) {
    const std::string_view text = line.substr(min<std::size_t>(line.size(), 9));
    return checked(text) == line ? text : std::string_view{};
}

/// The first line. It has no "version" if it is damaged.
json read_head(std::istream& in) {
    std::string line;
    std::getline(in, line);
    json head = json::parse(text_of(line), nullptr, false);
    return head.contains("version") && head["version"].is_number() ? head : json::object();
}

} // namespace

int first_version_in(const std::filesystem::path& file) {
    std::ifstream in(file, std::ios::binary);
    const json head = read_head(in);
    return head.value("first_version", head.value("version", format_version));
}

Journal::Journal(std::filesystem::path file, const Design& design, const Scene& scene)
    : file_(std::move(file)), design_(&design),
      fingerprint_(fingerprint_of(design.study(), scene, design.first_version())),
      frames_(std::ranges::count(design.study().inputs, "time.frames", &StudyInput::name) == 0 ? scene.def().time.frames
                                                                                               : 0) {}

/// Version 1 took the outputs of a force over its row at time 0 too, which is 0. Returns false if the value without
/// that row cannot be told, so that the run must be repeated.
bool Journal::update_from_version_1(Record& record) const {
    for (std::size_t o = 0; o < record.outputs.size(); ++o) {
        const StudyOutput& output = design_->study().outputs[o];
        if (!is_reaction_column(output.column) || output.take == Take::last) {
            continue;
        }
        if (output.take == Take::mean ? frames_ == 0 : record.outputs[o] == 0) {
            return false;
        }
        record.outputs[o] *= output.take == Take::mean ? (frames_ + 1.0) / frames_ : 1;
    }
    return true;
}

std::vector<Record> Journal::read() const {
    if (std::error_code ignored; !std::filesystem::exists(file_, ignored)) {
        return {};
    }
    const auto refuse = [&](const std::string& reason) {
        throw InputError(
            "",
            fmt::format("the study cannot resume from this journal, since {}; to start afresh, leave out --resume",
                        reason),
            file_.string());
    };
    std::ifstream in(file_, std::ios::binary);
    const json head = read_head(in);
    if (!head.contains("version")) {
        refuse("it is damaged, or cannot be read");
    }
    const int version = head["version"];
    if (version > format_version) {
        refuse("it needs a newer pliant");
    }
    const auto stored = migrated(head.value("study", std::vector<std::string>{}), Migrations(version));
    if (const auto part = first_difference(stored, fingerprint_)) {
        refuse("it is of a different study, in which " + describe_difference(*part, version));
    }
    const Study& study = design_->study();
    std::vector<Record> records;
    for (std::string line; std::getline(in, line);) {
        std::optional<Record> record = record_from(text_of(line));
        if (record && record->inputs.size() == study.inputs.size() &&
            (record->failed || record->outputs.size() == study.outputs.size()) &&
            (version > 1 || update_from_version_1(*record))) {
            records.push_back(std::move(*record));
        }
    }
    return records;
}

void Journal::start(std::span<const Record> records) {
    const auto write = [&](std::ostream& out) {
        const json head{
            {"version", format_version}, {"first_version", design_->first_version()}, {"study", fingerprint_}};
        out << checked(head.dump(-1, ' ', false, json::error_handler_t::replace)) << '\n';
        for (const Record& record : records) {
            out << checked(to_text(record)) << '\n';
        }
    };
    replace_durably(file_, write, [&] { flush_file_system(file_.parent_path()); });
    out_.open(file_, std::ios::binary | std::ios::app);
}

void Journal::add(const Record& record) {
    if (!(out_ << checked(to_text(record)) << '\n' << std::flush)) {
        throw OutputError(fmt::format("cannot write {}: {}", file_.string(), std::generic_category().message(errno)));
    }
    unflushed_ = true;
}

void Journal::flush() {
    if (std::exchange(unflushed_, false)) {
        flush_to_disk(file_);
        since_flush_ = {};
    }
}

void Journal::flush_if_due() {
    if (since_flush_.seconds() > 1) {
        flush();
    }
}

} // namespace pl::study
