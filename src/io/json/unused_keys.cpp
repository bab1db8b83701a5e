#include "io/json/unused_keys.h"

#include "base/text.h"
#include "io/json/key_reader.h"
#include "material/formula_queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

std::set<std::string> names_of_used_materials(const Value& root) {
    std::set<std::string> names;
    for (const char* key : {"bodies", "emitters"}) {
        const auto list = root.find(key);
        for (const Value& body : list ? list->items() : std::vector<Value>{}) {
            if (const auto material = body.find("material"); material && material->is_object()) {
                for (const auto& [set, name] : material->members()) {
                    names.insert(name.text());
                }
            } else if (material) {
                names.insert(material->text());
            }
        }
    }
    return names;
}

void warn_of_unused_axes(const Value& value, const Hyperelastic& model, Scene& scene) {
    if (value.find("fibre") && model.fibre == Hyperelastic{}.fibre && !uses_fibre(model)) {
        scene.add_warning(value.path() +
                          ".fibre has no effect, since the energy has none of C11 to C33 and E11 to E33");
    }
    if (value.find("sheet") && !uses_sheet(model)) {
        scene.add_warning(value.path() + ".sheet has no effect, since the energy has no C or E with an index 2 or 3");
    }
}

} // namespace

void warn_of_unused_keys(const Value& root, Scene& scene) {
    const std::set<std::string> used = names_of_used_materials(root);
    for (const auto& [name, value] : root.members("materials")) {
        if (!used.contains(name)) {
            scene.add_warning(fmt::format("material {} has no effect, since no body or emitter uses it", quote(name)));
        } else if (value.find("fibre") || value.find("sheet")) {
            warn_of_unused_axes(value, tables::KeyReader{}.read<Hyperelastic>(value), scene);
        }
    }
    if (const auto fem = root.find("fem"); fem && fem->find("integrator") && scene.solids().empty() &&
                                           scene.rigid_bodies().empty() &&
                                           scene.def().fem.integrator == FemDef{}.integrator) {
        scene.add_warning("fem.integrator has no effect, since no body has the method \"fem\" or \"rigid\"");
    }
}

void warn_of_unused_seed(const Value& root, Scene& scene) {
    const bool is_sampled = root.find("study") || !scene.emitters().empty() ||
                            std::ranges::any_of(scene.particle_bodies(), [](const auto& body) { return !body.cloud; });
    if (scene.def().seed != 0 && !is_sampled) {
        scene.add_warning("seed has no effect, since the scene has no study, and fills no shape with particles");
    }
}

} // namespace pl
