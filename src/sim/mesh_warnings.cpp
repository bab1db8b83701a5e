#include "sim/mesh_warnings.h"

#include "base/text.h"
#include "sim/selection.h"
#include "sim/solid_mesh.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

/// Unused nodes are common in sets such as "all nodes", so they are reported only where a set is selected.
void warn_of_dropped_nodes(const Scene& scene, std::vector<std::string>& warnings) {
    std::set<const MeshSet*> seen;
    const auto check = [&](const auto& def) {
        const Set* name = std::get_if<Set>(&def.where);
        if (name == nullptr || scene.bodies()[def.body.index].method != BodyPlace::Method::fem) {
            return;
        }
        const SolidDef& solid = scene.solids()[scene.bodies()[def.body.index].index];
        const Tetrahedra* mesh = tetrahedra_of(solid.shape);
        const MeshSet* set = mesh != nullptr ? find_set(*mesh, name->name) : nullptr;
        if (set != nullptr && set->dropped_nodes > 0 && seen.insert(set).second) {
            warnings.push_back(fmt::format("the set {} of body {} has {} node{} in no tetrahedron, which no support or "
                                           "load can act on; select nodes of the solid",
                                           quote(set->name), quote(solid.name), set->dropped_nodes,
                                           set->dropped_nodes == 1 ? "" : "s"));
        }
    };
    std::ranges::for_each(scene.supports(), check);
    std::ranges::for_each(scene.loads(), check);
}

} // namespace

std::vector<std::string> warnings_of_meshes(const Scene& scene) {
    std::vector<std::string> warnings;
    std::set<const std::vector<std::string>*> seen; // Copies of a mesh share their data.
    const auto add_shape = [&](const char* kind, const std::string& name, const Shape& shape) {
        if (const Mesh* mesh = std::get_if<Mesh>(&shape.form);
            mesh != nullptr && seen.insert(&mesh->warnings()).second) {
            for (const std::string& warning : mesh->warnings()) {
                warnings.push_back(fmt::format("in the mesh of {} {}, {}", kind, quote(name), warning));
            }
        }
    };
    const auto add = [&](const char* kind, const auto& defs) {
        std::ranges::for_each(defs, [&](const auto& def) { add_shape(kind, def.name, def.shape); });
    };
    for (const RigidDef& def : scene.rigid_bodies()) {
        std::ranges::for_each(def.shapes, [&](const Shape& shape) { add_shape("body", def.name, shape); });
    }
    add("body", scene.solids());
    add("body", scene.particle_bodies());
    add("collider", scene.colliders());
    add("sink", scene.sinks());
    warn_of_dropped_nodes(scene, warnings);
    return warnings;
}

} // namespace pl
