#include "scene/unused_settings.h"

#include "base/text.h"
#include "material/formula_queries.h"
#include "material/law.h"
#include "material/parser.h"
#include "math/key_times.h"
#include "scene/connections.h"
#include "scene/materials.h"
#include "scene/validate.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

class UnusedSettings {
public:
    explicit UnusedSettings(const Scene& scene)
        : scene_(&scene), def_(&scene.def()), materials_(materials_of(scene)), has_solids_(!scene.solids().empty()),
          has_rigid_(!scene.rigid_bodies().empty()), has_solids_or_rigid_(has_solids_ || has_rigid_),
          has_particles_(scene.has_particles()), solids_touch_(has_solids_or_rigid_ && def_->contact.enabled),
          is_static_(has_solids_or_rigid_ && def_->fem.integrator == Integrator::statics) {}

    std::vector<std::string> find() {
        check_time();
        check_particles();
        check_solids();
        check_joints();
        check_contact();
        check_contact_pairs();
        check_colliders();
        check_supports_and_loads();
        check_formulas();
        check_output();
        return std::move(warnings_);
    }

private:
    static constexpr const char *no_particles = "the scene has no particles",
                                *no_solids = "no body has the method \"fem\"",
                                *only_particles = "no body has the method \"fem\" or \"rigid\"";

    void warn_if(bool unused, const std::string& setting, const std::string& reason) {
        if (unused) {
            warnings_.push_back(fmt::format("{} has no effect, since {}", setting, reason));
        }
    }

    /// Warns of a value that changes, but not between time 0 and time.end.
    template <class T>
    void check_keys(const Keyed<T>& keyed, const std::string& setting) {
        const std::vector<Key<T>>& keys = keyed.keys();
        double next_change = HUGE_VAL;
        bool changes = false;
        for (std::size_t k = 1; k < keys.size(); ++k) {
            if (keys[k].value != keys[k - 1].value) {
                changes = true;
                next_change = keys[k].time > 0 ? min(next_change, keys[k - 1].time) : next_change;
            }
        }
        warn_if(changes && next_change >= def_->time.end, "the change in " + setting,
                std::isfinite(next_change)
                    ? fmt::format("it begins at time {}, and time.end is {}", next_change, def_->time.end)
                    : "it is over by time 0");
    }

    void check_keys(const Motion& motion, const std::string& setting) {
        check_keys(motion.rotate.degrees, setting + ".rotate.degrees");
        check_keys(motion.translate, setting + ".translate");
    }

    void check_time() {
        const auto& [end, frames, step] = def_->time;
        const bool implicit = has_rigid_ || (has_solids_ && def_->fem.integrator != Integrator::explicit_steps);
        warn_if(!implicit && step > end / frames * (1 + 1e-9), "time.step",
                "it is longer than the time between frames");
        check_keys(def_->gravity, "gravity");
        for (const EmitterDef& emitter : scene_->emitters()) {
            warn_if(emitter.start >= end, "emitter " + quote(emitter.name),
                    fmt::format("it starts at time {}, and time.end is {}", emitter.start, end));
        }
    }

    void check_particles() {
        warn_if(!has_particles_ && def_->mpm.damping > 0, "mpm.damping", no_particles);
        warn_if(!has_particles_ && def_->mpm.cell, "mpm.cell", no_particles);
        for (const SinkDef& sink : scene_->sinks()) {
            warn_if(!has_particles_, "sink " + quote(sink.name), no_particles);
        }
        for (const AttributeDef& attribute : def_->attributes) {
            warn_if(!has_particles_, "attribute " + quote(attribute.name), no_particles);
        }
        for (const ParticlesDef& body : scene_->particle_bodies()) {
            warn_if(body.cloud && body.particles_per_cell != ParticlesDef{}.particles_per_cell,
                    "bodies." + body.name + ".particles_per_cell", "each of its points becomes one particle");
        }
    }

    void check_solids() {
        const char* const statics = "the analysis is static";
        warn_if(!has_solids_or_rigid_ && def_->fem.integrator != FemDef{}.integrator, "fem.integrator", only_particles);
        warn_if((!has_solids_or_rigid_ || is_static_) && def_->fem.damping.mass > 0, "fem.damping.mass",
                is_static_ ? statics : only_particles);
        warn_if((!has_solids_ || is_static_) && def_->fem.damping.stiffness > 0, "fem.damping.stiffness",
                has_solids_ ? statics : no_solids);
        warn_if(has_rigid_ && !has_solids_ && def_->fem.integrator == Integrator::explicit_steps,
                "\"explicit\" in fem.integrator", "rigid bodies always step implicitly");
        const auto check_speeds = [&](const auto& body) {
            warn_if(is_static_ && body.velocity != Vec3{}, "bodies." + body.name + ".velocity", statics);
            warn_if(is_static_ && body.angular_velocity != Vec3{}, "bodies." + body.name + ".angular_velocity",
                    statics);
        };
        std::ranges::for_each(scene_->solids(), check_speeds);
        for (const RigidDef& body : scene_->rigid_bodies()) {
            check_speeds(body);
            warn_if(body.inertial && body.density > 0, "the density of body " + quote(body.name),
                    "its \"inertial\" gives its mass");
        }
    }

    void check_joints() {
        for (const JointDef& joint : scene_->joints()) {
            const std::string setting = "joints." + joint.name;
            const bool is_fixed = joint.type == JointType::fixed;
            warn_if(joint.axis && (is_fixed || joint.type == JointType::ball), setting + ".axis",
                    "it is for a hinge or a slider");
            warn_if(joint.damping > 0 && is_fixed, setting + ".damping", "a fixed joint does not move");
            warn_if(joint.damping > 0 && !is_fixed && is_static_ && !(has_particles_ && solids_touch_),
                    setting + ".damping", "the analysis is static");
            if (joint.drive) {
                warn_if(joint.drive->max_force && joint.drive->kind == Drive::Kind::force, setting + ".drive.max_force",
                        "it is for a drive of position or velocity");
                check_keys(joint.drive->value, setting + ".drive." + key_of(joint.drive->kind));
            }
        }
    }

    /// Whether two bodies of particles, or two parts of one, can slide on each other. Liquids mix, and so do soils
    /// without cohesion.
    bool particles_can_slide() const {
        bool liquid = false, grains = false;
        int others = 0;
        for (const auto& [body, material] : materials_) {
            if (scene_->bodies()[body.index].method == BodyPlace::Method::fem) {
                continue;
            }
            if (meets_itself(*material)) {
                return true;
            }
            if (std::holds_alternative<Fluid>(*material)) {
                liquid = true;
            } else if (is_cohesionless(*material)) {
                grains = true;
            } else {
                ++others;
            }
        }
        return others + (liquid ? 1 : 0) + (grains ? 1 : 0) > 1;
    }

    void check_contact() {
        const ContactDef& contact = def_->contact;
        const bool can_slide = particles_can_slide();
        const bool is_alone = scene_->bodies().size() == 1;
        const char* const one_body = "the scene has only one body";
        const char* solids_reason = has_solids_or_rigid_ ? "contact.enabled is false" : only_particles;
        const char* reason = has_solids_or_rigid_ && !contact.enabled ? solids_reason
                             : is_alone                               ? one_body
                                                                      : "liquids mix, and so do soils without cohesion";
        warn_if(!has_solids_or_rigid_ && !contact.enabled, "contact.enabled",
                "it is for solids and rigid bodies, and the scene has neither");
        warn_if(!solids_touch_ && contact.gap, "contact.gap", solids_reason);
        warn_if(contact.stick && (!solids_touch_ || is_alone) && !can_slide, "contact.stick", reason);
        if (contact.friction > 0 && (!solids_touch_ || (has_rigid_ && is_alone))) {
            warn_if(can_slide && contact.stick, "contact.friction", "contact.stick bonds the bodies");
            warn_if(!can_slide, "contact.friction",
                    reason + std::string(scene_->colliders().empty() ? "" : "; a collider has a friction of its own"));
        }
    }

    void check_contact_pairs() {
        std::set<std::pair<std::size_t, std::size_t>> joined;
        for (const JointDef& joint : scene_->joints()) {
            joined.insert(std::minmax({joint.body.index, joint.other.value_or(BodyId{}).index}));
        }
        for (int number = 0; const auto& [body, other, friction, enabled] : scene_->contact_pairs()) {
            const std::string setting = fmt::format("contact.pairs.{}", number++);
            if (body == other && scene_->bodies()[body.index].method == BodyPlace::Method::rigid) {
                warn_if(true, setting, "a rigid body cannot touch itself");
                continue;
            }
            warn_if(!enabled && friction, setting + ".friction", "the pair's \"enabled\" is false");
            warn_if(enabled && !friction && def_->contact.enabled &&
                        !joined.contains(std::minmax({body.index, other.index})),
                    setting, "it has no \"friction\", and its bodies touch without it");
        }
    }

    void check_colliders() {
        for (const ColliderDef& collider : scene_->colliders()) {
            if (!has_particles_ && !solids_touch_) {
                warn_if(true, "collider " + quote(collider.name), "contact.enabled is false");
                continue;
            }
            warn_if(collider.symmetry && solids_touch_,
                    (has_solids_ ? "for solids, colliders." : "for rigid bodies, colliders.") + collider.name +
                        ".symmetry",
                    std::string("they meet it as a wall that cannot pull; give them ") +
                        (has_solids_ ? "a support with \"axes\"" : "a joint"));
            warn_if(collider.stick && collider.friction > 0, "colliders." + collider.name + ".friction",
                    "the collider has \"stick\"");
            const Mesh* mesh = std::get_if<Mesh>(&collider.shape.form);
            warn_if(collider.inside_out && mesh != nullptr && !mesh->closed(),
                    "colliders." + collider.name + ".inside_out",
                    "its mesh has holes, and stops material on both sides");
            check_keys(collider.motion, "colliders." + collider.name + ".motion");
        }
    }

    void check_supports_and_loads() {
        for (const SupportDef& support : scene_->supports()) {
            Vec3 furthest;
            for (const Key<Vec3>& key : support.motion.translate.keys()) {
                furthest = max(furthest, max(key.value, -key.value));
            }
            const std::string axes = lower_case(support.axes), setting = "supports." + support.name + ".motion";
            const bool is_free = std::ranges::all_of(axes, [&](char axis) { return furthest[axis - 'x'] == 0; });
            warn_if(is_free && furthest != Vec3{}, setting + ".translate",
                    fmt::format("the support constrains only the axes {}", quote(support.axes)));
            const Turn& turn = support.motion.rotate;
            warn_if(!is_zero(turn.degrees) && axes.size() == 1 && abs(turn.axis[axes[0] - 'x']) == length(turn.axis),
                    setting + ".rotate",
                    fmt::format("the support constrains only the axis {}, which it turns about", quote(support.axes)));
            check_keys(support.motion, setting);
        }
        for (std::size_t l = 0; l < scene_->loads().size(); ++l) {
            check_keys(scene_->loads()[l].pressure, fmt::format("loads.{}.pressure", l));
            check_keys(scene_->loads()[l].traction, fmt::format("loads.{}.traction", l));
            check_keys(scene_->loads()[l].force, fmt::format("loads.{}.force", l));
            check_keys(scene_->loads()[l].torque, fmt::format("loads.{}.torque", l));
        }
    }

    void check_formulas() {
        for (const auto& [body, material] : materials_) {
            const auto* model = std::get_if<Hyperelastic>(material);
            if (model == nullptr) {
                continue;
            }
            const std::string name = quote(scene_->body_names()[body.index]);
            const std::set<std::string> words = words_of(model->energy.text());
            for (const auto& [parameter, value] : model->coefficients) {
                if (words.contains(parameter)) {
                    check_keys(value, fmt::format("parameter {} of body {}", quote(parameter), name));
                } else { // Most often a term was left out, or the name was spelled as another.
                    warnings_.push_back(
                        fmt::format("the energy of body {} does not use its parameter {}", name, quote(parameter)));
                }
            }
            warn_if(model->fibre != Hyperelastic{}.fibre && !uses_fibre(*model), "the fibre of body " + name,
                    "its energy has none of C11 to C33 and E11 to E33");
        }
    }

    void check_output() {
        const auto check = [&](const char* field, bool applies, const char* reason) {
            warn_if(!applies && def_->output.fields && std::ranges::count(*def_->output.fields, field) > 0,
                    quote(field) + " in output.fields", reason);
        };
        check("id", has_particles_, no_particles);
        check("contact_pressure", has_solids_ && solids_touch_, has_solids_ ? "contact.enabled is false" : no_solids);
        for (const char* field : {"stress", "von_mises", "J"}) {
            check(field, has_solids_ || has_particles_, "no body deforms");
        }
        for (const std::string& field : solid_fields()) {
            check(field.c_str(), has_solids_, no_solids);
        }
        check("plastic_strain",
              std::ranges::any_of(materials_, [](const BodyMaterial& own) { return is_plastic(*own.material); }),
              "no body has a plastic material");
    }

    const Scene* scene_;
    const SceneDef* def_;
    std::vector<BodyMaterial> materials_;
    bool has_solids_, has_rigid_, has_solids_or_rigid_, has_particles_, solids_touch_, is_static_;
    std::vector<std::string> warnings_;
};

} // namespace

std::vector<std::string> warnings_of_unused_settings(const Scene& scene) {
    return UnusedSettings(scene).find();
}

} // namespace pl
