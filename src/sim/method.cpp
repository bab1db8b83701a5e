#include "sim/method.h"

#include "base/text.h"
#include "pliant/error.h"

#include <fmt/core.h>

namespace pl {

std::vector<BodyId> ids_of(const Scene& scene, BodyPlace::Method method) {
    std::vector<BodyId> ids;
    for (std::size_t id = 0; id < scene.bodies().size(); ++id) {
        if (scene.bodies()[id].method == method) {
            ids.push_back({id});
        }
    }
    return ids;
}

void refuse_probe(const ProbeDef& probe, const std::string& body) {
    throw InputError("probes." + probe.name + ".point",
                     fmt::format("it is not in body {}; give a point where the body is at the start, after its "
                                 "scale, rotate and translate",
                                 quote(body)));
}

void refuse_overlap(const std::string& body, const std::string& other, const Vec3& point, const std::string& advice) {
    throw InputError("bodies." + body + ".shape",
                     fmt::format("body {} and {} overlap at the start, at {}; {}. They may just touch. For solids that "
                                 "pass through things, say \"contact\": {{\"enabled\": false}}",
                                 quote(body), other, format_point(point), advice));
}

const char* advice_for_body_inside(const ColliderDef& collider) {
    return collider.inside_out ? "move the body into the container"
           : std::holds_alternative<Plane>(collider.shape.form)
               ? "a plane is solid behind its normal, so move the body or check the sign"
               : "move them apart or, if the collider is a container, give it \"inside_out\": true";
}

} // namespace pl
