#include "sim/particle_warnings.h"

#include "base/text.h"
#include "geometry/point_spacing.h"
#include "sim/method.h"

#include <fmt/core.h>

#include <set>

namespace pl {
namespace {

class Warnings {
public:
    Warnings(double cell, Scratch& scratch) : cell_(cell), scratch_(&scratch) {}

    void add(std::string warning) { list_.push_back(std::move(warning)); }
    std::vector<std::string> take() { return std::move(list_); }

    void check_shape(const PlacedShape& shape, const std::string& name, const Material& material) {
        if (shape.solid().has_holes) {
            add(fmt::format("the mesh of body {} has holes; it is taken as a solid, as if they were capped",
                            quote(name)));
        }
        const bool bends = !std::holds_alternative<Fluid>(material) && !is_soil(material); // Those come as plane slabs.
        if (bends && shape.thickness() < 1.5 * cell_) {
            add(fmt::format("body {} is only about {:.2g} cells thick, so it cannot bend truly; thicken it, use an "
                            "mpm.cell of {:.2g} or less, or if it is a solid, try the method \"fem\"",
                            quote(name), shape.thickness() / cell_, shape.thickness() / 2));
        }
    }

    void check_cloud(const PlacedBody& body, const ParticlesDef& def) {
        const double spacing = std::cbrt(body.volume / body.particles);
        if (def.cloud && !def.cloud->spacing) {
            add(fmt::format(
                "the points of body {} are taken to fill a volume of {:.3g}, at a spacing of {:.3g}; for an "
                "exact mass, give the shape's \"spacing\"",
                quote(def.name), body.volume, spacing));
        } else if (def.cloud && def.cloud->spacing) {
            const double found = std::cbrt(volume_per_point(def.cloud->points)), given = *def.cloud->spacing;
            if (found > 0 && (found > 3 * given || given > 1.5 * found)) { // The estimate errs upwards.
                add(fmt::format("the points of body {} lie about {:.3g} apart, and its \"spacing\" is {:.3g}, so its "
                                "mass may be far out; give the spacing in the file's units, before any \"scale\"",
                                quote(def.name), found, given));
            }
        }
        if (spacing > 1.01 * cell_) {
            add(fmt::format(
                "the points of body {} are {:.2g} cells apart, so it may fall to pieces; use an mpm.cell of "
                "about {:.2g}",
                quote(def.name), spacing / cell_, 2 * spacing));
        }
    }

    void check_emitter(const EmitterDef& def) {
        if (def.radius < 0.75 * cell_) {
            add(fmt::format("emitter {} is only {:.2g} cells across, so its jet is a string of drops; use an mpm.cell "
                            "of {:.2g} or less",
                            quote(def.name), 2 * def.radius / cell_, def.radius));
        }
    }

    void check_nozzle(const EmitterDef& def, const ColliderDef& collider, const PlacedShape& shape) {
        const mpm::Seeds mouth =
            mpm::seed(std::array{def.center + 0.1 * cell_ * normalized(def.velocity)}, 1, cell_, *scratch_);
        if (mpm::share_inside(mouth, shape.solid(), Pose::of(collider.motion, def.start), cell_, *scratch_) > 0) {
            add(fmt::format("emitter {} pours inside collider {}; {}", quote(def.name), quote(collider.name),
                            advice_for_body_inside(collider)));
        }
    }

    /// `if_wholly` is the advice for a body that is all inside.
    void check_overlap(const mpm::BodySetup& body, const PlacedShape& shape, const PlacedShape& other, const Pose& pose,
                       const char* kind, const std::string& name, const char* if_wholly) {
        const Vec3 common = min(shape.bounds().max, other.bounds().max) - max(shape.bounds().min, other.bounds().min);
        if (!other.solid().inside_out && pose.turn == Mat3{} && pose.translate == Vec3{} &&
            min(common.x, min(common.y, common.z)) <= 0) {
            return;
        }
        if (const double share = mpm::share_inside(body.seeds, other.solid(), pose, cell_, *scratch_); share > 0.005) {
            add(fmt::format("{:.0f}% of body {} starts inside {} {}; {}", 100 * share, quote(body.name), kind,
                            quote(name), share == 1 ? if_wholly : "move them apart"));
        }
    }

private:
    double cell_;
    Scratch* scratch_;
    std::vector<std::string> list_;
};

} // namespace

std::vector<std::string> particle_warnings(const Scene& scene, const mpm::Setup& setup,
                                           std::span<const PlacedBody> bodies, Scratch& scratch) {
    Warnings warnings(setup.cell_size, scratch);
    std::set<std::pair<std::size_t, std::size_t>> apart; // Bodies that pass through each other.
    for (const ContactPairDef& pair : scene.contact_pairs()) {
        const BodyPlace &one = scene.bodies()[pair.body.index], &other = scene.bodies()[pair.other.index];
        if (!pair.enabled && one.method == BodyPlace::Method::mpm && other.method == BodyPlace::Method::mpm) {
            apart.insert(std::minmax(one.index, other.index));
        }
    }
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        const mpm::BodySetup& body = setup.bodies[b];
        const PlacedShape& shape = bodies[b].shape;
        if (bodies[b].points.empty()) {
            warnings.check_shape(shape, body.name, body.material);
        } else {
            warnings.check_cloud(bodies[b], scene.particle_bodies()[b]);
        }
        for (std::size_t other = 0; other < bodies.size(); ++other) {
            if (bodies[other].points.empty() && (other < b || !bodies[b].points.empty()) &&
                !apart.contains(std::minmax(b, other))) {
                warnings.check_overlap(body, shape, bodies[other].shape, {}, "body", setup.bodies[other].name,
                                       "their masses add up there");
            }
        }
        for (std::size_t c = 0; c < scene.colliders().size(); ++c) {
            const ColliderDef& def = scene.colliders()[c];
            // A sticky one around a body is a clamp, and a sheet has no inside.
            if (const PlacedShape& collider = *setup.colliders[c].shape; !def.stick && !collider.solid().has_holes) {
                warnings.check_overlap(body, shape, collider, Pose::of(def.motion, 0), "collider", def.name,
                                       advice_for_body_inside(def));
            }
        }
        for (std::size_t s = 0; s < setup.sinks.size(); ++s) {
            warnings.check_overlap(body, shape, setup.sinks[s], {}, "sink", scene.sinks()[s].name,
                                   "it will be removed at once");
        }
    }
    for (const EmitterDef& emitter : scene.emitters()) {
        warnings.check_emitter(emitter);
        for (std::size_t c = 0; c < scene.colliders().size(); ++c) {
            if (const PlacedShape& shape = *setup.colliders[c].shape; !shape.solid().has_holes) {
                warnings.check_nozzle(emitter, scene.colliders()[c], shape);
            }
        }
    }
    return warnings.take();
}

} // namespace pl
