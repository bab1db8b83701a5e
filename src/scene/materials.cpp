#include "scene/materials.h"

#include "geometry/affine.h"
#include "material/formula_queries.h"

#include <algorithm>

namespace pl {

std::vector<BodyMaterial> materials_of(const Scene& scene) {
    std::vector<BodyMaterial> all;
    for (BodyId body{0}; body.index < scene.bodies().size(); ++body.index) {
        const auto [method, index] = scene.bodies()[body.index];
        if (method == BodyPlace::Method::rigid) {
            continue;
        }
        if (method == BodyPlace::Method::mpm) {
            all.push_back({body, &scene.particle_bodies()[index].material});
        } else if (method == BodyPlace::Method::emitter) {
            all.push_back({body, &scene.emitters()[index].material});
        } else if (const auto* by_set = std::get_if<std::vector<SetMaterial>>(&scene.solids()[index].material)) {
            for (const SetMaterial& part : *by_set) {
                all.push_back({body, &part.material});
            }
        } else {
            all.push_back({body, &std::get<Material>(scene.solids()[index].material)});
        }
    }
    return all;
}

bool is_same(const Material& a, const Material& b) {
    const auto has_same_parameters = [&]<class Model>(const Model& model) {
        return std::ranges::all_of(model.parameters(), [&](const auto& parameter) {
            return model.*parameter.member == std::get<Model>(b).*parameter.member;
        });
    };
    if (a.index() != b.index() || !std::visit(has_same_parameters, a)) {
        return false;
    }
    const auto *one = std::get_if<Hyperelastic>(&a), *other = std::get_if<Hyperelastic>(&b);
    return one == nullptr || (one->energy.text() == other->energy.text() && one->coefficients == other->coefficients &&
                              one->fibre == other->fibre && one->sheet == other->sheet);
}

Material oriented(Material material, const Transform& transform) {
    if (auto* model = std::get_if<Hyperelastic>(&material); model != nullptr && uses_fibre(*model)) {
        const Mat3 rotation = rotation_matrix(transform.rotate.axis, transform.rotate.degrees);
        model->fibre = rotation * model->fibre;
        model->sheet = rotation * model->sheet;
    }
    return material;
}

} // namespace pl
