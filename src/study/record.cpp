#include "study/record.h"

#include <nlohmann/json.hpp>

namespace pl::study {

using nlohmann::json;

std::string to_text(const Record& record) {
    const json all{{"run", {record.run.replicate, record.run.sample, record.run.role}},
                   {"failed", record.failed},
                   {"cause", record.cause},
                   {"warnings", record.warnings},
                   {"inputs", record.inputs},
                   {"outputs", record.outputs},
                   {"courses", record.histories}};
    return all.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::optional<Record> record_from(std::string_view text) {
    try {
        const json all = json::parse(text);
        const json& run = all.at("run");
        Record record{.run = {run.at(0), run.at(1), run.at(2)}, .failed = all.at("failed")};
        if (!all.contains("note")) {
            all.at("cause").get_to(record.cause);
            all.at("warnings").get_to(record.warnings);
        } else if (const std::string note = all["note"]; record.failed) { // Version 1 has the cause or one warning.
            record.cause = note;
        } else if (!note.empty()) {
            record.warnings.push_back(note);
        }
        for (const json& input : all.at("inputs")) {
            record.inputs.push_back(input.is_null() ? NAN : input.get<double>());
        }
        all.at("outputs").get_to(record.outputs);
        all.at("courses").get_to(record.histories);
        return record;
    } catch (const json::exception&) {
        return {};
    }
}

} // namespace pl::study
