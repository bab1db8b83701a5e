#include "scene/warnings.h"

#include "base/text.h"
#include "material/formula_law.h"
#include "material/formula_queries.h"
#include "scene/materials.h"
#include "scene/unused_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

namespace pl {
namespace {

/// As a share of the shear modulus. A smaller stress is what rounding the parameters to six digits may leave.
constexpr double negligible_stress = 1e-5;

void warn_of_stress_at_rest(const Scene& scene, std::vector<std::string>& warnings) {
    for (const auto& [body, material] : materials_of(scene)) {
        if (const auto* model = std::get_if<Hyperelastic>(material)) {
            const Mat3 stress = stress_at_rest(*model);
            const double largest = max(max_norm(stress.x), max(max_norm(stress.y), max_norm(stress.z)));
            if (const double mu = model->law().lame.mu; largest > negligible_stress * mu) {
                warnings.push_back(fmt::format(
                    "the energy of body {} gives a stress of {:.3g} at rest, where its shear modulus is {:.3g}, so the "
                    "body will deform with no load; check its terms (mu/2 * (I1 - 3) needs - mu * log(J)), and give "
                    "an active tension keys that start at 0",
                    quote(scene.body_names()[body.index]), largest, mu));
            }
        }
    }
}

void warn_of_soils(const Scene& scene, std::vector<std::string>& warnings) {
    for (const auto& [body, material] : materials_of(scene)) {
        const auto angle_of = [](const auto& model) {
            if constexpr (requires { model.friction_angle; }) {
                return model.friction_angle;
            }
            return 0.0;
        };
        if (const double angle = std::visit(angle_of, *material); angle > 0 && angle < 1) {
            warnings.push_back(fmt::format("the friction_angle of body {} is {:.3g} degrees; if that is in radians, "
                                           "give {:.3g}",
                                           quote(scene.body_names()[body.index]), angle,
                                           angle * 180 / std::numbers::pi));
        }
    }
    for (const ParticlesDef& def : scene.particle_bodies()) {
        if (std::holds_alternative<CamClay>(def.material) && def.initial_stress.pressure == 0 &&
            !def.initial_stress.k0) {
            warnings.push_back(
                fmt::format("body {} is of cam_clay and has no initial_stress, so it is slurry until it is "
                            "compressed; give it a pressure or a k0",
                            quote(def.name)));
        }
    }
}

} // namespace

std::vector<std::string> scene_warnings(const Scene& scene) {
    std::vector<std::string> warnings = scene.warnings();
    std::ranges::move(warnings_of_unused_settings(scene), std::back_inserter(warnings));
    warn_of_stress_at_rest(scene, warnings);
    warn_of_soils(scene, warnings);
    return warnings;
}

} // namespace pl
