#include "sim/particle_warnings.h"

#include "base/text.h"

#include <fmt/core.h>

namespace pl {
namespace {

class Warnings {
public:
    Warnings(double cell, Scratch& scratch) : cell_(cell), scratch_(&scratch) {}

    void add(std::string warning) { list_.push_back(std::move(warning)); }
    std::vector<std::string> take() { return std::move(list_); }

    void check_holes(const PlacedShape& shape, const std::string& what) {
        if (shape.solid().has_holes) {
            add(fmt::format("the mesh of {} has holes; it is taken as a solid, as if they were capped", what));
        }
    }

    void check_thickness(const PlacedShape& shape, const std::string& what, const char* danger) {
        if (shape.thickness() < 1.5 * cell_) {
            add(fmt::format(
                "{} is only about {:.2g} cells thick, so {}; thicken it, or use an mpm.cell of {:.2g} or less", what,
                shape.thickness() / cell_, danger, shape.thickness() / 2));
        }
    }

    /// `if_wholly` is the advice for a body that is all inside.
    void check_overlap(const mpm::BodySetup& body, const PlacedShape& shape, const PlacedShape& other, const char* kind,
                       const std::string& name, const char* if_wholly) {
        const Vec3 common = min(shape.bounds().max, other.bounds().max) - max(shape.bounds().min, other.bounds().min);
        if (!other.solid().inside_out && min(common.x, min(common.y, common.z)) <= 0) {
            return;
        }
        if (const double share = mpm::share_inside(body.seeds, other.solid(), cell_, *scratch_); share > 0.005) {
            add(fmt::format("{:.0f}% of body {} starts inside {} {}; {}", 100 * share, quote(body.name), kind,
                            quote(name), share == 1 ? if_wholly : "move them apart"));
        }
    }

private:
    double cell_;
    Scratch* scratch_;
    std::vector<std::string> list_;
};

const char* advice_for_body_inside(const ColliderDef& collider) {
    return collider.inside_out ? "move the body into the container"
           : std::holds_alternative<Plane>(collider.shape.form)
               ? "a plane is solid behind its normal, so check its sign"
               : "if the collider is a container, give it \"inside_out\": true";
}

} // namespace

std::vector<std::string> particle_warnings(const Scene& scene, const mpm::Setup& setup,
                                           std::span<const PlacedShape> bodies, std::span<const PlacedShape> colliders,
                                           Scratch& scratch) {
    Warnings warnings(setup.cell_size, scratch);
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        const mpm::BodySetup& body = setup.bodies[b];
        warnings.check_holes(bodies[b], "body " + quote(body.name));
        warnings.check_thickness(bodies[b], "body " + quote(body.name), "it cannot bend truly");
        for (std::size_t other = 0; other < b; ++other) {
            warnings.check_overlap(body, bodies[b], bodies[other], "body", setup.bodies[other].name,
                                   "their masses add up there");
        }
        for (std::size_t c = 0; c < colliders.size(); ++c) {
            if (const ColliderDef& def = scene.colliders()[c]; !def.stick) { // A sticky one around a body is a clamp.
                warnings.check_overlap(body, bodies[b], colliders[c], "collider", def.name,
                                       advice_for_body_inside(def));
            }
        }
    }
    for (std::size_t c = 0; c < colliders.size(); ++c) {
        const ColliderDef& def = scene.colliders()[c];
        warnings.check_holes(colliders[c], "collider " + quote(def.name));
        if (!def.inside_out) {
            warnings.check_thickness(colliders[c], "collider " + quote(def.name), "particles may pass through it");
        }
    }
    if (scene.def().contact.friction && bodies.size() > 1) {
        warnings.add("contact.friction has no effect: particle bodies share one grid, and cling where they touch");
    }
    return warnings.take();
}

} // namespace pl
