#include "sim/particle_pairs.h"

#include "base/text.h"
#include "material/law.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

/// The first and the end of the solver's bodies that make up one of the scene's.
std::pair<Index, Index> grades_in(const Scene& scene, const ParticlePlan& plan, BodyId body) {
    const auto [method, index] = scene.bodies()[body.index];
    const Index emitter = plan.starts.back() + static_cast<Index>(index);
    return method == BodyPlace::Method::mpm ? std::pair{plan.starts[index], plan.starts[index + 1]}
                                            : std::pair{emitter, emitter + 1};
}

void require_self_contact(const Scene& scene, const ContactPairDef& def, const std::string& place) {
    const auto [method, index] = scene.bodies()[def.body.index];
    const std::string name = quote(scene.body_names()[def.body.index]);
    if (!meets_itself(method == BodyPlace::Method::mpm ? scene.particle_bodies()[index].material
                                                       : scene.emitters()[index].material)) {
        throw InputError(place, name + " joins again where it meets itself, as soil, snow and liquids do, so it has no "
                                       "contact with itself; remove this pair");
    }
    if (!def.enabled) {
        throw InputError(place + ".enabled", name + " is made of particles, which cannot pass through their own body; "
                                                    "remove this pair, or use the method \"fem\"");
    }
}

} // namespace

bool is_particles(const Scene& scene, BodyId body) {
    const BodyPlace::Method method = scene.bodies()[body.index].method;
    return method == BodyPlace::Method::mpm || method == BodyPlace::Method::emitter;
}

void add_contact_pairs(const Scene& scene, std::span<const BodyId> proxy_bodies, ParticlePlan& plan) {
    mpm::Setup& setup = plan.setup;
    for (std::size_t p = 0; p < scene.contact_pairs().size(); ++p) {
        ContactPairDef def = scene.contact_pairs()[p];
        if (!is_particles(scene, def.body)) {
            std::swap(def.body, def.other);
        }
        if (!is_particles(scene, def.body)) {
            continue;
        }
        const std::string place = fmt::format("contact.pairs.{}", p);
        if (def.body == def.other) {
            require_self_contact(scene, def, place);
        }
        if (!is_particles(scene, def.other) && def.enabled && !scene.def().contact.enabled) {
            throw InputError(place, "particles touch other kinds of body only if contact.enabled is true; set it, and "
                                    "give \"enabled\": false to the pairs that are not to touch");
        }
        if (def.enabled && !def.friction && !setup.stick) { // It is as for any other two bodies.
            continue;
        }
        const auto [first, end] = grades_in(scene, plan, def.body);
        const double friction = def.friction.value_or(setup.friction);
        if (is_particles(scene, def.other)) {
            setup.body_pairs.push_back({first, grades_in(scene, plan, def.other).first, friction, def.enabled});
        }
        const auto proxy = static_cast<Index>(std::ranges::find(proxy_bodies, def.other) - proxy_bodies.begin());
        for (Index grade = first; grade < end && proxy < proxy_bodies.size(); ++grade) {
            setup.proxy_pairs.push_back({grade, proxy, friction, def.enabled});
        }
    }
}

} // namespace pl
