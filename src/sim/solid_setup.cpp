#include "sim/solid_setup.h"

#include "base/text.h"
#include "exec/cpu/processor.h"
#include "fem/subsystem.h"
#include "geometry/meshing/fill.h"
#include "material/stress.h"
#include "pliant/error.h"
#include "scene/materials.h"
#include "sim/loaded_part.h"
#include "sim/method.h"
#include "sim/singularities.h"
#include "sim/solid_boundary_conditions.h"
#include "sim/solid_mesh.h"

#include <fmt/core.h>

namespace pl {
namespace {

/// The mesh, its faces while it is set up, and one snapshot.
constexpr double host_bytes_per_element = 500;

std::vector<SolidParts> sort_parts(const Scene& scene) {
    std::vector<SolidParts> parts(scene.solids().size());
    const auto sort = [&](const auto& defs, std::vector<std::size_t> SolidParts::* list) {
        for (std::size_t i = 0; i < defs.size(); ++i) {
            if (const auto [method, index] = scene.bodies()[defs[i].body.index]; method == BodyPlace::Method::fem) {
                (parts[index].*list).push_back(i);
            }
        }
    };
    sort(scene.supports(), &SolidParts::supports);
    sort(scene.loads(), &SolidParts::loads);
    sort(scene.probes(), &SolidParts::probes);
    return parts;
}

/// Returns the bytes that the solids need.
double check_size(const Scene& scene, const fem::Settings& settings, Executor& executor) {
    double working = 0, on_host = 0;
    for (const SolidDef& def : scene.solids()) {
        const Tetrahedra* given = tetrahedra_of(def.shape);
        const double elements = given != nullptr ? static_cast<double>(given->size())
                                                 : estimate_elements(def.shape, def.element_size.value_or(1));
        working += fem::bytes_needed(elements, order_of(def), settings, !scene.loads().empty(), yields(def));
        on_host += host_bytes_per_element * elements;
        const auto require = [&](bool fits, const std::string& limit) {
            if (!fits) {
                throw InputError(
                    "bodies." + def.name + (given != nullptr ? ".shape" : ".element_size"),
                    fmt::format("the body has about {:.3g} elements, and {}; use larger elements{}, or check "
                                "the units of the shape",
                                elements, limit, order_of(def) == 2 ? " or \"order\": 1" : ""));
            }
        };
        const auto require_room = [&](double needed, std::size_t room, const char* holder) {
            require(needed <= static_cast<double>(room),
                    fmt::format("the scene needs {} of memory where {} {}", format_bytes(needed), holder,
                                format_bytes(static_cast<double>(room))));
        };
        require_room(on_host + (executor.on_gpu() ? 0 : working), host_memory(), "this process can have only");
        if (executor.on_gpu()) {
            require_room(working, executor.memory_limit(), "the GPU has only");
        }
        require(elements <= fem::max_elements, fmt::format("the limit is {}", fem::max_elements));
    }
    return working + on_host;
}

/// An estimate for vibration in shear or in bending.
double slowest_period(const fem::BodySetup& body, double thickness) {
    const double size = max_norm(bounds_of(body.mesh).size());
    double slowest = HUGE_VAL;
    for (const Material& material : body.materials) {
        slowest = min(slowest, sqrt(lame_at_rest(law_of(material)).mu / density_of(material)));
    }
    return max(2.0, 0.6 * size / thickness) * size / slowest;
}

/// These follow from the fastest pressure wave.
void set_wave_times(const TimeDef& time, const SolidPlan& plan, fem::Settings& settings) {
    settings.crossing_time = plan.bodies.empty() ? 0 : HUGE_VAL;
    for (const fem::BodySetup& body : plan.bodies) {
        double speed = 0;
        for (const Material& material : body.materials) {
            // A free surface lets a nearly incompressible material bulge, so this is the speed in a rod.
            speed = max(speed, sqrt(2.6 * lame_at_rest(law_of(material)).mu / density_of(material)));
        }
        const double element = std::cbrt(6 * volume_of(body.mesh) / static_cast<double>(body.mesh.size()));
        settings.crossing_time = min(settings.crossing_time, element / speed);
        if (!time.step) { // A blow lasts for twice the time that the wave takes to cross the body, or longer.
            settings.impact_step = min(settings.impact_step, max_norm(bounds_of(body.mesh).size()) / speed / 60);
        }
    }
}

std::vector<MeshPlace> place_probes(const Scene& scene, std::span<const std::size_t> probes,
                                    const fem::BodySetup& body) {
    std::vector<Vec3> points;
    for (const std::size_t p : probes) {
        points.push_back(scene.probes()[p].point);
    }
    std::vector<MeshPlace> places;
    for (const std::optional<MeshPlace>& place : locate(body.mesh, points)) {
        if (!place) {
            refuse_probe(scene.probes()[probes[places.size()]], body.name);
        }
        places.push_back(*place);
    }
    return places;
}

void ramp_from_rest(Motion& motion, const std::string& name, double duration, std::vector<std::string>& warnings) {
    const auto ease = [&]<class T>(Keyed<T>& keyed) {
        const T initial = keyed.at(0);
        if (initial == T{}) {
            return false;
        }
        std::vector<Key<T>> keys{{0, T{}}};
        for (const auto& [time, value] : keyed.keys()) {
            if (time > 0 && time < duration) {
                keys.push_back({time, value - (1 - time / duration) * initial});
            }
        }
        keys.push_back({duration, keyed.at(duration)});
        std::ranges::copy_if(keyed.keys(), std::back_inserter(keys),
                             [&](const Key<T>& key) { return key.time > duration; });
        keyed = Keyed<T>::from_keys(std::move(keys));
        return true;
    };
    if (const bool turned = ease(motion.rotate.degrees); ease(motion.translate) || turned) {
        warnings.push_back(
            fmt::format("the motion of support {} is not zero at time 0, so that displacement is applied suddenly, "
                        "by time {:.3g}; give it keys that start at 0",
                        quote(name), duration));
    }
}

/// Whether there is something for a floating body to rest on.
bool has_ground(const Scene& scene) {
    return scene.def().contact.enabled && (!scene.colliders().empty() || !scene.rigid_bodies().empty() ||
                                           (scene.solids().size() > 1 && !scene.supports().empty()));
}

void warn_of_unused_supports(const Scene& scene, const SolidParts& parts, const fem::BodySetup& body,
                             std::vector<std::string>& warnings) {
    for (std::size_t s = 0; s < body.supports.size(); ++s) {
        if (body.supports[s].nodes.empty()) {
            warnings.push_back(fmt::format("support {} has no effect, since earlier supports constrain all its degrees "
                                           "of freedom and take the reaction",
                                           quote(scene.supports()[parts.supports[s]].name)));
        }
    }
}

void add_loads(const Scene& scene, const SolidParts& parts, const Selector& selector, fem::BodySetup& body) {
    const bool whole_faces = scene.defaults_version().value_or(3) <= 2; // Those format versions took no part of a face.
    for (const std::size_t l : parts.loads) {
        const LoadDef& load = scene.loads()[l];
        const std::string place = fmt::format("loads.{}.select", l);
        body.loads.push_back({curves_of(load), loaded_part(selector, load.where, whole_faces, place)});
        require_fit(body.loads.back().curves, body.loads.back().part, body.mesh, place);
    }
}

} // namespace

bool yields(const SolidDef& def) {
    if (const auto* by_set = std::get_if<std::vector<SetMaterial>>(&def.material)) {
        return std::ranges::any_of(*by_set, [](const SetMaterial& part) { return is_plastic(part.material); });
    }
    return is_plastic(std::get<Material>(def.material));
}

SolidPlan plan_solids(const Scene& scene, fem::Settings& settings, Executor& executor,
                      std::vector<std::string>& warnings) {
    SolidPlan plan;
    plan.ids = ids_of(scene, BodyPlace::Method::fem);
    plan.parts = sort_parts(scene);
    plan.memory = static_cast<std::size_t>(check_size(scene, settings, executor));
    for (const SolidDef& def : scene.solids()) {
        const SolidParts& parts = plan.parts[plan.bodies.size()];
        const Tetrahedra* stored = scene.stored_mesh(plan.bodies.size());
        fem::BodySetup& body = plan.bodies.emplace_back(mesh_solid(def, stored, warnings));
        for (Material& material : body.materials) {
            material = oriented(std::move(material), def.shape.transform);
        }
        grade(def, body, plan.field_means);
        const Selector selector(body.mesh, def.name);
        body.supports = place_supports(scene, parts.supports, selector);
        warn_of_unused_supports(scene, parts, body, warnings);
        body.floating = !settings.has_inertia() && why_floating(body).has_value();
        body.may_rest = body.floating && has_ground(scene);
        add_loads(scene, parts, selector, body);
        body.probes = place_probes(scene, parts.probes, body);
        plan.near_singularities.push_back(near_singularities(body, selector.surface()));
        warn_of_locking(body, selector.faces(), warnings);
        const double thickness = thickness_of(body.mesh, selector.faces());
        plan.slowest_periods.push_back(slowest_period(body, thickness));
        if (settings.meets_particles && scene.defaults_version().value_or(3) > 2) {
            body.settling_time = slowest_period(body, thickness) / std::numbers::pi; // It is critical for that period.
        }
        plan.thicknesses.push_back(thickness);
        if (scene.def().contact.enabled) {
            plan.surface_meshes.emplace_back(body, selector.faces());
        }
        plan.elements += body.mesh.size();
        plan.nodes += body.mesh.nodes.size();
    }
    set_wave_times(scene.def().time, plan, settings);
    return plan;
}

void ramp_supports_from_rest(const Scene& scene, double duration, SolidPlan& plan, std::vector<std::string>& warnings) {
    for (std::size_t b = 0; b < plan.bodies.size(); ++b) {
        for (std::size_t s = 0; s < plan.parts[b].supports.size(); ++s) {
            ramp_from_rest(plan.bodies[b].supports[s].motion, scene.supports()[plan.parts[b].supports[s]].name,
                           duration, warnings);
        }
    }
}

} // namespace pl
