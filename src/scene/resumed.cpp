// What a resumed run or study keeps from the release that began it.
#include "pliant/scene.h"
#include "scene/materials.h"

namespace pl {
namespace {

/// Turns a fibre back, so that the shape's rotation leaves it as it was given.
void keep_in_scene_axes(Material& material, Transform transform) {
    transform.rotate.degrees = -transform.rotate.degrees;
    material = oriented(std::move(material), transform);
}

template <class Def>
void keep_meshes_of_version_1(std::vector<Def>& defs) {
    for (Def& def : defs) {
        if (Mesh* mesh = std::get_if<Mesh>(&def.shape.form)) {
            *mesh = mesh->as_in_version_1();
        }
    }
}

} // namespace

/// To change a default, raise the format version (see io/migrations.h), and give the old value here for the versions
/// before it. The key must be an optional.
Scene Scene::with_defaults_of(int format_version) const {
    Scene scene = *this;
    scene.defaults_version_ = min(format_version, defaults_version_.value_or(format_version));
    if (format_version <= 2) {
        for (SolidDef& solid : scene.solids_) {
            const Mesh* mesh = std::get_if<Mesh>(&solid.shape.form);
            const Tetrahedra* given = mesh != nullptr ? mesh->tetrahedra() : nullptr;
            solid.order = solid.order.value_or(given != nullptr ? given->order : 1);
        }
    }
    if (format_version <= 1) {
        keep_meshes_of_version_1(scene.particle_bodies_);
        keep_meshes_of_version_1(scene.solids_);
        keep_meshes_of_version_1(scene.colliders_);
        keep_meshes_of_version_1(scene.sinks_);
        for (ParticlesDef& body : scene.particle_bodies_) {
            keep_in_scene_axes(body.material, body.shape.transform);
        }
        for (SolidDef& solid : scene.solids_) {
            if (auto* by_set = std::get_if<std::vector<SetMaterial>>(&solid.material)) {
                for (SetMaterial& part : *by_set) {
                    keep_in_scene_axes(part.material, solid.shape.transform);
                }
            } else {
                keep_in_scene_axes(std::get<Material>(solid.material), solid.shape.transform);
            }
        }
    }
    return scene;
}

void Scene::set_stored_mesh(std::size_t solid, Tetrahedra mesh) {
    stored_meshes_.resize(solids_.size());
    stored_meshes_.at(solid) = std::make_shared<const Tetrahedra>(std::move(mesh));
}

const Tetrahedra* Scene::stored_mesh(std::size_t solid) const {
    return solid < stored_meshes_.size() ? stored_meshes_[solid].get() : nullptr;
}

} // namespace pl
