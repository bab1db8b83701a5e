#include "base/text.h"
#include "io/json/document.h"
#include "io/json/key_reader.h"
#include "io/json/read_scene.h"
#include "io/json/schema.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <fmt/core.h>

#include <set>

namespace pl {
namespace {

using nlohmann::json;

tables::Distribution read_distribution(const Value& value) {
    value.allow(tables::names_of<tables::Distribution>());
    const auto members = value.members();
    if (members.size() != 1) {
        value.fail(R"(it must have one of "uniform", "normal", "lognormal" and "field")");
    }
    const auto& [kind, own] = members.front();
    if (kind == "field") {
        return tables::KeyReader{}.read<CorrelatedField>(own);
    }
    const std::vector<Value> pair = own.items();
    if (pair.size() != 2) {
        own.fail(kind == "uniform" ? "it must be [low, high]" : "it must be [mean, deviation]");
    }
    const double first = pair[0].number(), second = pair[1].number();
    if (kind == "uniform") {
        return Uniform{first, second};
    }
    if (kind == "normal") {
        return Normal{first, second};
    }
    return Lognormal{first, second};
}

/// Makes the scene of a sample.
class SceneMaker {
public:
    /// It reads the meshes, so the scene must be sound as it is written.
    SceneMaker(json root, const std::filesystem::path& folder, const Value& inputs)
        : root_(std::move(root)), shapes_(folder) {
        root_.erase("study");
        read_root(Value(root_, ""), shapes_);
        for (const auto& [path, input] : inputs.members()) {
            add_target(path, input);
        }
        std::set<const json*> seen;
        for (const Target& target : targets_) {
            if (!seen.insert(&value_at(root_, target.path, "")).second) {
                inputs.at(target.path).fail("another input is the same number of the scene; keep one of them");
            }
        }
    }

    Scene operator()(const Sample& sample) const {
        json root = root_;
        Variations variations;
        for (std::size_t i = 0; i < targets_.size(); ++i) {
            const Target& target = targets_[i];
            value_at(root, target.path, "") = target.whole ? std::round(sample.values.at(i)) : sample.values.at(i);
            if (!target.material.empty()) {
                variations.emplace(target.material, Variation{target.key, sample.fields.at(i)});
            }
        }
        ShapeFiles shapes = shapes_;
        return read_root(Value(root, ""), shapes, variations);
    }

private:
    struct Target {
        std::string path, key;
        bool whole = false;
        std::string material{}; ///< Of a field.
    };

    void add_target(const std::string& path, const Value& input) {
        if (path.empty() || path.starts_with("study") ||
            std::ranges::count(path, '.') >= std::ptrdiff_t{max_json_depth}) {
            input.fail("an input is the path of a number in the scene, such as materials.gel.young");
        }
        Target& target = targets_.emplace_back(Target{path, path.substr(path.rfind('.') + 1)});
        target.whole = is_whole_key(target.key) && !path.starts_with("materials.");
        if (path.starts_with("materials.")) {
            find_material(target, input);
        } else if (input.find("field")) {
            input.fail("only a parameter of a material can be a field, as in materials.gel.young");
        }
        if (const json& value = value_at(root_, path, input.path()); !value.is_null() && !value.is_number()) {
            input.fail(fmt::format("it is not a number in the scene; name one {}",
                                   value.is_array() ? "of its items, such as " + path + ".0" : "that is"));
        }
    }

    void find_material(Target& target, const Value& input) const {
        const std::string rest = target.path.substr(target.path.find('.') + 1);
        std::string name = rest.substr(0, rest.rfind('.'));
        std::vector<std::string> names;
        for (const auto& material : Value(root_, "").members("materials")) {
            names.push_back(material.first);
        }
        const auto holds_it = [&](const std::string& own) { return rest.starts_with(own + "."); };
        if (std::ranges::none_of(names, holds_it)) {
            input.fail(fmt::format("no material is named {}; {}", quote(name), suggest(name, names)));
        }
        if (input.find("field") && std::ranges::count(names, name) == 0) {
            input.fail("of a formula's material, only the density can be a field; give this one a distribution");
        }
        target.material = input.find("field") ? std::move(name) : "";
    }

    json root_;
    ShapeFiles shapes_;
    std::vector<Target> targets_;
};

Study study_in(const json& document, const std::filesystem::path& folder) {
    const Value root(document, "");
    if (!root.find("study")) {
        throw InputError("study", R"(the scene has none; add "study": {"inputs": {...}, "outputs": {...}})");
    }
    const Value value = root.at("study");
    auto study = tables::KeyReader{}.read<Study>(value);
    if (const auto seed = root.find("seed")) {
        study.seed = seed->natural();
    }
    for (const auto& [path, input] : value.at("inputs").members()) {
        study.inputs.push_back({path, read_distribution(input)});
    }
    if (study.inputs.size() > Study::max_inputs) {
        value.at("inputs").fail(
            fmt::format("there are {}, and the limit is {}", study.inputs.size(), Study::max_inputs));
    }
    for (const auto& [name, output] : value.at("outputs").members()) {
        study.outputs.emplace_back(tables::KeyReader{}.read<StudyOutput>(output)).name = name;
    }
    study.make_scene = SceneMaker(document, folder, value.at("inputs"));
    return study;
}

} // namespace

Study read_study(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
    try {
        return study_in(read_document(file, overrides), file.parent_path());
    } catch (const InputError& error) {
        throw error.in_file(file.string());
    }
}

} // namespace pl
