// In draft 7 of JSON Schema, which editors know best.
#include "io/json/keys.h"
#include "pliant/files.h"

#include <nlohmann/json.hpp>

namespace pl {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* own_kinds = R"({
    "number": {"type": "number"},
    "positive": {"type": "number", "exclusiveMinimum": 0},
    "whole": {"type": "integer", "minimum": 0},
    "boolean": {"type": "boolean"},
    "text": {"type": "string"},
    "pair": {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2},
    "vector": {"type": "array", "items": {"type": "number"}, "minItems": 3, "maxItems": 3},
    "number_key": {"$ref": "#/definitions/pair"},
    "vector_key": {"type": "array", "items": [{"type": "number"}, {"$ref": "#/definitions/vector"}],
                   "minItems": 2, "maxItems": 2}
})";

Json schema_of(const std::string& kind, const std::vector<std::string>& words = {}) {
    if (kind.starts_with('[')) {
        return {{"type", "array"}, {"items", schema_of(kind.substr(1, kind.size() - 2), words)}};
    }
    if (kind.starts_with('{')) {
        return {{"type", "object"}, {"additionalProperties", schema_of(kind.substr(1, kind.size() - 2))}};
    }
    if (const std::size_t bar = kind.find('|'); bar != std::string::npos) {
        return {{"anyOf", Json::array({schema_of(kind.substr(0, bar)), schema_of(kind.substr(bar + 1))})}};
    }
    return kind == "word" ? Json{{"enum", words}} : Json{{"$ref", "#/definitions/" + kind}};
}

Json schema_of(const std::vector<KeyInfo>& keys) {
    Json object{{"type", "object"}, {"additionalProperties", false}};
    for (const KeyInfo& key : keys) {
        const Json own = schema_of(key.kind, key.words);
        Json& property = object["properties"][key.name];
        property =
            own.contains("$ref") ? Json{{"allOf", Json::array({own})}} : own; // What is beside a $ref is ignored.
        property["description"] = key.about;
        if (key.required) {
            object["required"].push_back(key.name);
        }
    }
    return object;
}

} // namespace

std::string scene_schema() {
    Json definitions = Json::parse(own_kinds);
    for (const auto& [name, keys] : sections()) {
        definitions[name] = schema_of(keys);
        if (const std::size_t dot = name.find('.'); dot != std::string::npos) {
            definitions[name.substr(0, dot)]["anyOf"].push_back(schema_of(name));
        }
    }
    Json root{
        {"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A pliant scene"}, {"allowComments", true}};
    root.update(definitions["scene"]);
    definitions.erase("scene");
    root["definitions"] = definitions;
    return root.dump(2) + "\n";
}

} // namespace pl
