// In draft 7 of JSON Schema, which editors know best.
#include "io/json/schema.h"

#include "io/json/file_keys.h"
#include "pliant/files.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

namespace pl {
namespace tables {
namespace {

using Json = nlohmann::ordered_json;

Json of_type(const char* type) {
    return {{"type", type}};
}

Json with(Json schema, const char* keyword, Json value) {
    schema[keyword] = std::move(value);
    return schema;
}

Json either(std::initializer_list<Json> choices) {
    return with({}, "anyOf", Json::array_t(choices));
}

Json list_of(Json items, std::optional<int> count = {}) {
    Json list = with(of_type("array"), "items", std::move(items));
    return count ? with(with(list, "minItems", *count), "maxItems", *count) : list;
}

Json closed_object() {
    return with(of_type("object"), "additionalProperties", false);
}

void add_property(Json& object, const char* name, const Json& schema, const Rule& rule) {
    Json& property = object["properties"][name];
    // What is beside a $ref is ignored.
    property = schema.contains("$ref") ? with({}, "allOf", Json::array({schema})) : schema;
    property["description"] = *rule.unit == 0 ? rule.help : fmt::format("{} ({})", rule.help, rule.unit);
    if (rule.is_required) {
        object["required"].push_back(name);
    }
}

Json number_in(const char* type, const Rule& rule) {
    const Json number = of_type(type);
    return rule.range == positive       ? with(number, "exclusiveMinimum", 0)
           : rule.range == not_negative ? with(number, "minimum", 0)
           : rule.range == counting     ? with(with(number, "minimum", 1), "maximum", rule.most)
                                        : number;
}

Json constant_or_keys(const Json& value) {
    Json keyed = closed_object();
    add_property(keyed, "keys", list_of(list_of(Json::array({of_type("number"), value}), 2)),
                 required({"[time, value]: linear between keys, and constant outside them"}));
    return either({value, keyed});
}

class Schema {
public:
    Schema() {
        root_["$schema"] = "http://json-schema.org/draft-07/schema#";
        root_["title"] = "A pliant scene";
        root_["allowComments"] = true;
        root_.update(of(Of<FileRoot>{}, {}));
        root_["definitions"]["shape"] = shapes(AnyForm{});
    }

    const Json& root() const { return root_; }
    bool is_whole(const std::string& name) const { return whole_keys_.contains(name); }

private:
    template <class T, class Def>
    static Of<T> type_of(T Def::* /*member*/);
    template <class T>
    static Of<T> type_of(FileOnly<T> /*member*/);
    template <class Def, class Result>
    static Of<std::vector<Def>> type_of(Parts<Def, Result> /*member*/);

    template <class T>
    Json of(Of<T> type, const Rule& rule) {
        if constexpr (HasKeys<T>) {
            Json object = closed_object();
            for_keys(type, [&](const char* name, auto member, const Rule& own) {
                add(object, name, of(decltype(type_of(member)){}, own), own);
            });
            return object;
        } else if constexpr (std::same_as<T, bool>) {
            return of_type("boolean");
        } else if constexpr (std::is_arithmetic_v<T>) {
            return number_in(std::is_integral_v<T> ? "integer" : "number",
                             std::is_unsigned_v<T> ? Rule{.range = not_negative} : rule);
        } else { // A word, a text, or the name of something else.
            return rule.words.empty() ? of_type("string") : with({}, "enum", rule.words);
        }
    }

    void add(Json& object, const char* name, const Json& schema, const Rule& rule) {
        if (rule.is_in_files) {
            add_property(object, name, schema, rule);
            if (schema.value("type", "") == "integer") {
                whole_keys_.insert(name);
            }
        }
    }

    template <class T>
    Json of(Of<std::optional<T>> /*type*/, const Rule& rule) {
        return of(Of<T>{}, rule);
    }
    template <class T>
    Json of(Of<std::vector<T>> /*type*/, const Rule& rule) {
        const Json item = of(Of<T>{}, rule);
        return std::same_as<T, Shape> ? either({item, list_of(item)}) : list_of(item);
    }
    template <class T>
    Json of(Of<std::map<std::string, T>> /*type*/, const Rule& rule) {
        return with(of_type("object"), "additionalProperties", of(Of<T>{}, rule));
    }
    template <class T>
    Json of(Of<Keyed<T>> /*type*/, const Rule& rule) {
        return constant_or_keys(of(Of<T>{}, rule));
    }
    template <class... Defs>
    Json of(Of<Tagged<Defs...>> /*type*/, const Rule& rule) {
        return either({of(Of<Defs>{}, rule)...});
    }
    template <class... Forms>
    Json shapes(Tagged<Forms...> /*forms*/) {
        return of(Of<Tagged<Joined<Forms, Transform>...>>{}, {});
    }

    Json of(Of<Vec3> /*type*/, const Rule& rule) {
        const Json number = number_in("number", rule);
        return rule.range == factors ? either({number, list_of(number, 3)}) : list_of(number, 3);
    }
    Json of(Of<std::array<double, 2>> /*type*/, const Rule& rule) { return list_of(number_in("number", rule), 2); }
    Json of(Of<Mat3> /*type*/, const Rule& rule) { return list_of(number_in("number", rule), 6); }
    Json of(Of<Shape> /*type*/, const Rule& /*rule*/) { return with({}, "$ref", "#/definitions/shape"); }
    Json of(Of<decltype(SolidDef::material)> /*type*/, const Rule& rule) {
        return either({of(Of<Material>{}, rule), of(Of<std::map<std::string, Material>>{}, rule)});
    }

    Json root_;
    std::set<std::string> whole_keys_;
};

} // namespace
} // namespace tables

bool is_whole_key(const std::string& name) {
    static const tables::Schema schema;
    return schema.is_whole(name);
}

std::string scene_schema() {
    return tables::Schema().root().dump(2) + "\n";
}

} // namespace pl
