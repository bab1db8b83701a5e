// The defaults that checkpoints and journals were begun with. To change a default, raise the format version (see
// io/migrations.h), and give the old value here for the versions before it. The key must be an optional.
#include "pliant/scene.h"

namespace pl {

Scene Scene::with_defaults_of(int format_version) const {
    Scene scene = *this;
    if (format_version <= 2) {
        for (SolidDef& solid : scene.solids_) {
            const Mesh* mesh = std::get_if<Mesh>(&solid.shape.form);
            const Tetrahedra* given = mesh != nullptr ? mesh->tetrahedra() : nullptr;
            solid.order = solid.order.value_or(given != nullptr ? given->order : 1);
        }
    }
    return scene;
}

} // namespace pl
