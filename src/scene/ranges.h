#pragma once

#include "scene/keys.h"

namespace pl::tables {

/// Checks each member of a Def against its rule in scene/keys.h. It throws an InputError that names the key's place.
class RangeCheck {
public:
    /// Ids are checked against `scene`.
    explicit RangeCheck(const Scene* scene = nullptr) : scene_(scene) {}

    template <HasKeys Def>
    void operator()(const Def& def, const std::string& place) const {
        for_keys(Of<Def>{}, [&](const char* name, auto member, const Rule& rule) {
            if constexpr (IsStored<decltype(member)>) {
                check_member(def, member, rule, join_path(place, name));
            }
        });
        if constexpr (requires { validate_together(def, place); }) {
            validate_together(def, place);
        }
    }

private:
    using Place = const std::string&;

    template <class Def, class T>
    void check_member(const Def& def, T Def::* member, const Rule& rule, Place place) const {
        check(def.*member, rule, place);
    }
    /// A cloud may stand in for the shape's form.
    void check_member(const ParticlesDef& def, Shape ParticlesDef::* member, const Rule& rule, Place place) const;

    /// A member of a type that has no overload here does not compile, so none goes unchecked.
    template <class T>
    void check(const T& value, const Rule& rule, Place place) const {
        if constexpr (HasKeys<T>) {
            (*this)(value, place);
        } else if constexpr (std::is_enum_v<T>) {
            check_enum(static_cast<std::size_t>(value), rule, place);
        } else {
            static_assert(std::same_as<T, bool> || std::same_as<T, std::uint64_t> || std::same_as<T, Formula>);
        }
    }

    template <class T>
    void check(const std::optional<T>& value, const Rule& rule, Place place) const {
        if (value) {
            check(*value, rule, place);
        }
    }

    template <class T>
    void check(const std::vector<T>& items, const Rule& rule, Place place) const {
        for (std::size_t i = 0; i < items.size(); ++i) {
            if constexpr (requires { items[i].name; }) {
                check(items[i], rule, join_path(place, items[i].name));
            } else {
                const bool is_alone = std::same_as<T, Shape> && items.size() == 1; // A file needs no list for it.
                check(items[i], rule, is_alone ? place : join_path(place, std::to_string(i)));
            }
        }
    }

    template <class T>
    void check(const std::map<std::string, T>& items, const Rule& rule, Place place) const {
        for (const auto& [name, item] : items) {
            check(item, rule, join_path(place, name));
        }
    }

    template <class T>
    void check(const Keyed<T>& keyed, const Rule& rule, Place place) const {
        validate(keyed, place);
        for (const Key<T>& key : keyed.keys()) {
            check(key.value, rule, place);
        }
    }

    static void check_enum(std::size_t value, const Rule& rule, Place place);
    void check(double value, const Rule& rule, Place place) const;
    void check(int value, const Rule& rule, Place place) const;
    void check(const std::string& text, const Rule& rule, Place place) const;
    void check(const std::array<double, 2>& pair, const Rule& rule, Place place) const;
    void check(const Vec3& vector, const Rule& rule, Place place) const;
    void check(const Mat3& matrix, const Rule& rule, Place place) const;
    void check(const BodyId& body, const Rule& rule, Place place) const;
    void check(const JointId& joint, const Rule& rule, Place place) const;
    void check(const Shape& shape, const Rule& rule, Place place) const;
    void check(const Selection& selection, const Rule& rule, Place place) const;
    void check(const Material& material, const Rule& rule, Place place) const;
    void check(const decltype(SolidDef::material)& material, const Rule& rule, Place place) const;

    const Scene* scene_;
};

} // namespace pl::tables
