#include "scene/variation.h"

#include "base/text.h"
#include "pliant/error.h"
#include "scene/validate.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {

double RandomField::at(const Vec3& point) const {
    double sum = 0;
    for (const auto& [number, cosine, sine] : waves) {
        const double phase = dot(number, point);
        sum += cosine * std::cos(phase) + sine * std::sin(phase);
    }
    return median * std::exp(sum);
}

double& parameter_of(Material& material, const std::string& name, const std::string& place) {
    const auto find = [&](auto& model) -> double& {
        std::vector<std::string> names;
        for (const auto& parameter : model.parameters()) {
            if (parameter.name == name) {
                return model.*parameter.member;
            }
            names.emplace_back(parameter.name);
        }
        throw InputError(place, fmt::format("the model {} has no parameter {}; {}", quote(model.name), quote(name),
                                            suggest(name, names)));
    };
    return std::visit(find, material);
}

void validate(std::span<const Variation> variations, std::span<const SetMaterial> materials, const std::string& place) {
    for (const Variation& variation : variations) {
        const auto own = std::ranges::find(materials, variation.set, &SetMaterial::set);
        if (own == materials.end()) {
            throw InputError(place + ".set",
                             "it must name a set that has a material, or be empty if there is one for all");
        }
        Material material = own->material;
        parameter_of(material, variation.parameter, place + ".parameter");
        validate_positive(variation.field.median, place + ".field.median");
    }
}

} // namespace pl
