#pragma once

#include "io/json/file_keys.h"
#include "io/json/shape_files.h"

namespace pl::tables {

/// The keys that a file may give to a Def.
template <class Def>
const std::vector<std::string>& names_of() {
    static const std::vector<std::string> names = [] {
        std::vector<std::string> all;
        for_keys(Of<Def>{}, [&](const char* name, auto /*member*/, const Rule& rule) {
            if (rule.is_in_files) {
                all.emplace_back(name);
            }
        });
        return all;
    }();
    return names;
}

template <class Def>
std::string tag_of() {
    std::string word;
    for_keys(Of<Def>{}, [&](const char* /*name*/, auto /*member*/, const Rule& rule) {
        word = word.empty() ? rule.words.front() : word;
    });
    return word;
}

/// Calls use(Of<Def>{}) for the Def that `tag` names.
template <class... Defs>
void choose(Tagged<Defs...> /*defs*/, const Value& tag, const char* noun, const auto& use) {
    static const std::vector<std::string> words{tag_of<Defs>()...};
    const std::string chosen = tag.choice(words, noun);
    auto word = words.begin();
    ((*word++ == chosen ? use(Of<Defs>{}) : void()), ...);
}

struct NamedMaterial {
    std::optional<Material> model; ///< A rigid one has none.
    double density = 0;
};

/// Reads the members of Defs by their tables. It checks kinds of value, and leaves ranges to the scene.
struct KeyReader {
    // What names in the file stand for. Each is needed only by the Defs that have such names.
    ShapeFiles* files = nullptr;
    const Scene* scene = nullptr;
    std::map<std::string, NamedMaterial> materials{};

    /// Keys that are FileOnly are left to the caller.
    template <class Def>
    Def read(const Value& object) const {
        object.allow(names_of<Def>());
        Def def{};
        read_members(object, def);
        return def;
    }

    /// As `read`, for an object that has other keys as well.
    template <class Def>
    void read_members(const Value& object, Def& def) const {
        for_keys(Of<Def>{}, [&](const char* name, auto member, const Rule& rule) {
            if constexpr (IsStored<decltype(member)>) {
                if (rule.is_in_files && (rule.is_required || object.find(name))) {
                    read_member(object.at(name), rule, def, member);
                }
            }
        });
    }

    /// It is checked too, since no body may use it.
    NamedMaterial read_material(const Value& object) const;
    const NamedMaterial& material_named(const Value& name) const;

private:
    template <class Def, class T>
    void read_member(const Value& value, const Rule& rule, Def& def, T Def::* member) const {
        get(value, rule, def.*member);
    }
    /// A file of points gives the body a cloud.
    void read_member(const Value& value, const Rule& rule, ParticlesDef& def, Shape ParticlesDef::* member) const;

    template <class T>
    void get(const Value& value, const Rule& rule, T& target) const {
        if constexpr (std::is_enum_v<T>) {
            target = static_cast<T>(index_of_word(value, rule));
        } else {
            target = read<T>(value);
        }
    }

    template <class T>
    void get(const Value& value, const Rule& rule, std::optional<T>& target) const {
        get(value, rule, target.emplace());
    }

    template <class T>
    void get(const Value& value, const Rule& rule, std::vector<T>& target) const {
        for (const Value& item : std::same_as<T, Shape> && !value.is_list() ? std::vector{value} : value.items()) {
            get(item, rule, target.emplace_back());
        }
    }

    template <class T>
    void get(const Value& value, const Rule& rule, std::map<std::string, T>& target) const {
        for (const auto& [name, item] : value.members()) {
            get(item, rule, target[name]);
        }
    }

    /// A constant, or {"keys": [[time, value], ...]}.
    template <class T>
    void get(const Value& value, const Rule& rule, Keyed<T>& target) const {
        std::vector<Key<T>> keys;
        for (const auto& [time, item] : keys_in(value)) {
            get(item, rule, keys.emplace_back(Key<T>{time}).value);
        }
        target = Keyed<T>::from_keys(std::move(keys));
    }

    static std::size_t index_of_word(const Value& value, const Rule& rule);
    static std::vector<std::pair<double, Value>> keys_in(const Value& value);

    void get(const Value& value, const Rule& /*rule*/, double& target) const { target = value.number(); }
    void get(const Value& value, const Rule& /*rule*/, int& target) const { target = value.integer(); }
    void get(const Value& value, const Rule& /*rule*/, std::uint64_t& target) const { target = value.natural(); }
    void get(const Value& value, const Rule& /*rule*/, bool& target) const { target = value.boolean(); }
    void get(const Value& value, const Rule& /*rule*/, Formula& target) const { target = value.text(); }
    void get(const Value& value, const Rule& rule, std::string& target) const;
    void get(const Value& value, const Rule& rule, std::filesystem::path& target) const;
    void get(const Value& value, const Rule& rule, std::array<double, 2>& target) const;
    void get(const Value& value, const Rule& rule, Vec3& target) const;
    void get(const Value& value, const Rule& rule, Mat3& target) const;
    void get(const Value& value, const Rule& rule, BodyId& target) const;
    void get(const Value& value, const Rule& rule, JointId& target) const;
    void get(const Value& value, const Rule& rule, Drive& target) const;
    void get(const Value& value, const Rule& rule, Shape& target) const;
    void get(const Value& value, const Rule& rule, Selection& target) const;
    void get(const Value& value, const Rule& rule, Material& target) const;
    void get(const Value& value, const Rule& rule, decltype(SolidDef::material)& target) const;
};

} // namespace pl::tables
