#include "scene/ranges.h"

#include "base/text.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::tables {

void RangeCheck::check_member(const ParticlesDef& def, Shape ParticlesDef::* member, const Rule& rule,
                              Place place) const {
    if (def.cloud) {
        (*this)(*def.cloud, place);
        (*this)((def.*member).transform, place);
    } else {
        check(def.*member, rule, place);
    }
}

void RangeCheck::check_enum(std::size_t value, const Rule& rule, Place place) {
    if (value >= rule.words.size()) {
        throw InputError(place, fmt::format("unknown {} {}; use one of the enum's values", rule.noun, value));
    }
}

void RangeCheck::check(double value, const Rule& rule, Place place) const {
    validate_finite(value, place);
    if (rule.range == positive) {
        validate_positive(value, place);
    } else if (rule.range == not_negative) {
        validate_not_negative(value, place);
    }
}

void RangeCheck::check(int value, const Rule& rule, Place place) const {
    if (rule.range == counting) {
        validate_count(value, rule.most, place);
    }
    check(static_cast<double>(value), rule, place);
}

void RangeCheck::check(const std::string& text, const Rule& rule, Place place) const {
    if (!rule.words.empty() && std::ranges::count(rule.words, text) == 0) {
        throw InputError(place, fmt::format("unknown {} {}; {}", rule.noun, quote(text), suggest(text, rule.words)));
    }
}

void RangeCheck::check(const std::array<double, 2>& pair, const Rule& rule, Place place) const {
    check(pair[0], rule, place);
    check(pair[1], rule, place);
    if (pair[0] > pair[1]) {
        throw InputError(place, fmt::format("must be [low, high]; found [{}, {}]", pair[0], pair[1]));
    }
}

void RangeCheck::check(const Vec3& vector, const Rule& rule, Place place) const {
    for (int axis = 0; axis < 3; ++axis) {
        check(vector[axis], rule, place);
        if (rule.range == factors && abs(vector[axis]) < 1 / largest_number) {
            throw InputError(place, "cannot be 0 on any axis; 1 leaves the size as it is");
        }
    }
    if (rule.range == direction) {
        validate_direction(vector, place);
    }
}

void RangeCheck::check(const Mat3& matrix, const Rule& rule, Place place) const {
    for (const Vec3& column : {matrix.x, matrix.y, matrix.z}) {
        check(column, rule, place);
    }
}

void RangeCheck::check(const BodyId& body, const Rule& /*rule*/, Place place) const {
    if (scene_ == nullptr || body.index >= scene_->bodies().size()) {
        throw InputError(place, "must be an id that this scene gave for a body");
    }
}

void RangeCheck::check(const JointId& joint, const Rule& /*rule*/, Place place) const {
    if (scene_ == nullptr || joint.index >= scene_->joints().size()) {
        throw InputError(place, "must be an id that this scene gave for a joint");
    }
}

void RangeCheck::check(const Shape& shape, const Rule& rule, Place place) const {
    std::visit([&](const auto& form) { (*this)(form, place); }, shape.form);
    (*this)(shape.transform, place);
    if (rule.range == bounded && std::holds_alternative<Plane>(shape.form)) {
        throw InputError(place, "a plane has no end, so it cannot be filled; use a box");
    }
}

void RangeCheck::check(const Selection& selection, const Rule& rule, Place place) const {
    if (const auto* given = std::get_if<Shape>(&selection)) {
        Shape shape = *given;
        if (auto* box = std::get_if<Box>(&shape.form)) { // It may be flat.
            for (int axis = 0; axis < 3; ++axis) {
                box->max[axis] += box->max[axis] == box->min[axis] ? 1 + 1e-9 * abs(box->max[axis]) : 0;
            }
        }
        check(shape, rule, place + ".shape");
    }
}

void RangeCheck::check(const Material& material, const Rule& /*rule*/, Place place) const {
    validate(material, place);
}

void RangeCheck::check(const decltype(SolidDef::material)& material, const Rule& /*rule*/, Place place) const {
    if (const auto* by_set = std::get_if<std::vector<SetMaterial>>(&material)) {
        for (const auto& [set, own] : *by_set) {
            validate_for_elements(own, join_path(place, set));
        }
    } else {
        validate_for_elements(std::get<Material>(material), place);
    }
}

} // namespace pl::tables
