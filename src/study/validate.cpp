#include "study/validate.h"

#include "base/text.h"
#include "pliant/error.h"
#include "scene/ranges.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl::study {
namespace {

struct Validate {
    std::string place;

    void operator()(const Uniform& own) const {
        validate_finite(own.low, place + ".uniform");
        validate_finite(own.high, place + ".uniform");
        if (own.low > own.high) {
            throw InputError(place + ".uniform", "it must be [low, high]; swap them");
        }
    }

    void operator()(const Normal& own) const {
        validate_finite(own.mean, place + ".normal.0");
        validate_not_negative(own.deviation, place + ".normal.1");
    }

    void operator()(const Lognormal& own) const {
        validate_not_negative(own.deviation, place + ".lognormal.1");
        if (!(abs(own.mean) < std::log(largest_number))) {
            throw InputError(place + ".lognormal.0",
                             fmt::format("it is the mean of the logarithm; for values around {:g}, give {:.4g}",
                                         abs(own.mean), std::log(abs(own.mean))));
        }
    }

    void operator()(const CorrelatedField& own) const { tables::RangeCheck()(own, place + ".field"); }
};

void require_some(std::size_t count, std::size_t most, const char* place, const char* example) {
    if (count == 0 || count > most) {
        throw InputError(place, count == 0 ? fmt::format("there must be at least one, such as {}", example)
                                           : fmt::format("there are {}, and the limit is {}", count, most));
    }
}

} // namespace

std::size_t field_count(const Study& study) {
    return std::ranges::count_if(study.inputs, [](const StudyInput& input) {
        return std::holds_alternative<CorrelatedField>(input.distribution);
    });
}

void validate(const Study& study) {
    require_some(study.inputs.size(), Study::max_inputs, "study.inputs",
                 R"("materials.gel.young": {"uniform": [4e4, 6e4]})");
    require_some(study.outputs.size(), Study::max_outputs, "study.outputs",
                 R"("lowest": {"column": "ball.center.y", "take": "min"})");
    tables::RangeCheck()(study, "study");
    const std::size_t runs = (study.sensitivity ? study.inputs.size() + 2 : 1) * study.samples * study.replicates;
    if (runs > Study::max_runs) {
        throw InputError("study.samples", fmt::format("the study would take {} runs, and the limit is {}; take fewer",
                                                      runs, Study::max_runs));
    }
    if (field_count(study) > Study::max_fields) {
        throw InputError("study.inputs", fmt::format("no more than {} can be fields", Study::max_fields));
    }
    if (!study.make_scene) {
        throw InputError("study.make_scene", "it is empty; give a function from a sample to its scene");
    }
    std::set<std::string> columns{"run", "replicate", "sample", "role", "status", "note"};
    const auto admit = [&](const std::string& name, const char* place) {
        if (name.empty() || name.size() > 1000 || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
            throw InputError(place, "a name must have from 1 to 1000 bytes, and no control character");
        }
        if (!columns.insert(name).second) {
            throw InputError(place,
                             fmt::format("samples.csv has a column {} already; choose another name", quote(name)));
        }
    };
    for (const auto& [name, distribution] : study.inputs) {
        admit(name, "study.inputs");
        std::visit(Validate{"study.inputs." + name}, distribution);
    }
    for (const StudyOutput& output : study.outputs) {
        admit(output.name, "study.outputs");
    }
}

} // namespace pl::study
