// Stored fingerprints must stay valid, so what each line covers, and in what order, is fixed. A new key gets a line of
// its own, and only when it is not at its default. A key that is renamed or dropped gets a row in io/migrations.cpp.
// A scene counts as it was given: see Scene::with_defaults_of for a default that changes.
#include "run/fingerprint.h"

#include "io/checksum.h"
#include "math/key_times.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

constexpr std::size_t checksum_digits = 8;

class Digest {
public:
    explicit Digest(int first_version) : first_version_(first_version) {}

    template <class... Parts>
    void operator()(const Parts&... parts) {
        (add(parts), ...);
    }

    std::uint32_t value() const { return checksum_.value(); }

private:
    template <class Number>
        requires std::is_arithmetic_v<Number>
    void add(Number number) {
        const double wide = static_cast<double>(number) + 0.0; // Minus zero is zero.
        checksum_.add(std::as_bytes(std::span(&wide, 1)));
    }

    template <std::ranges::range List>
    void add(const List& list) {
        add(std::size(list));
        for (const auto& item : list) {
            add(item);
        }
    }

    template <class T>
    void add(const std::optional<T>& value) {
        add(value.has_value());
        if (value) {
            add(*value);
        }
    }

    template <class... Choices>
    void add(const std::variant<Choices...>& value) {
        add(value.index());
        std::visit([this](const auto& choice) { this->add(choice); }, value);
    }

    void add(const Material& material) {
        const auto add_model = [this](const auto& model) {
            this->add(std::string_view(model.name));
            for (const auto& parameter : model.parameters()) {
                this->add(model.*parameter.member);
            }
        };
        std::visit(add_model, material);
        if (const auto* own = std::get_if<Hyperelastic>(&material)) {
            (*this)(own->energy.text(), own->fibre, own->sheet);
            for (const auto& [name, value] : own->coefficients) {
                (*this)(name, value);
            }
        }
    }

    template <class T>
    void add(const Keyed<T>& keyed) {
        for (const auto& [time, value] : keyed.keys()) {
            (*this)(time, value);
        }
    }

    void add(const Mesh& mesh) {
        if (const Tetrahedra* volume = mesh.tetrahedra()) {
            (*this)(volume->nodes, volume->elements, volume->sets);
            for (const auto& [name, secondary, main, tolerance] : volume->ties) {
                (*this)(name, secondary, main, tolerance);
            }
        } else {
            (*this)(mesh.vertices(), (first_version_ == 1 ? mesh.as_in_version_1() : mesh).triangles());
        }
    }

    void add(const Shape& shape) {
        const auto& [scale, rotate, translate] = shape.transform;
        (*this)(shape.form, scale, rotate.axis, rotate.degrees, rotate.about, translate);
    }

    void add(const Vec3& v) { (*this)(v.x, v.y, v.z); }
    void add(const Box& box) { (*this)(box.min, box.max); }
    void add(const Sphere& sphere) { (*this)(sphere.center, sphere.radius); }
    void add(const Cylinder& cylinder) { (*this)(cylinder.from, cylinder.to, cylinder.radius); }
    void add(const Plane& plane) { (*this)(plane.point, plane.normal); }
    void add(const MeshSet& set) { (*this)(set.name, set.nodes, set.faces, set.elements); }
    void add(const PointCloud& cloud) { (*this)(cloud.points, cloud.spacing); }
    void add(const Motion& motion) {
        (*this)(motion.rotate.axis, motion.rotate.degrees, motion.rotate.about, motion.translate);
    }
    void add(const Inertial& own) { (*this)(own.mass, own.center, own.inertia.x, own.inertia.y, own.inertia.z); }
    void add(const Drive& own) { (*this)(static_cast<int>(own.kind), own.value, own.max_force); }
    void add(const Mimic& own) { (*this)(own.joint.index, own.multiplier, own.offset); }
    void add(const Set& set) { add(set.name); }
    void add(const SetMaterial& own) { (*this)(own.set, own.material); }
    void add(const RandomField::Wave& wave) { (*this)(wave.number, wave.cosine, wave.sine); }
    void add(const Variation& own) { (*this)(own.parameter, own.set, own.field.median, own.field.waves); }
    void add(const Uniform& own) { (*this)(own.low, own.high); }
    void add(const Normal& own) { (*this)(own.mean, own.deviation); }
    void add(const Lognormal& own) { (*this)(own.mean, own.deviation); }
    void add(const CorrelatedField& own) { (*this)(own.mean, own.deviation, own.correlation_length); }

    int first_version_;
    Checksum checksum_;
};

template <class... Parts>
std::string line_for(int first_version, const std::string& path, const Parts&... parts) {
    Digest digest(first_version);
    digest(parts...);
    return fmt::format("{:0{}x} {}", digest.value(), checksum_digits, path);
}

} // namespace

std::vector<std::string> fingerprint_of(const Scene& scene, int first_version) {
    std::vector<std::string> lines;
    const auto add = [&](const std::string& path, const auto&... parts) {
        lines.push_back(line_for(first_version, path, parts...));
    };
    const SceneDef& settings = scene.def();
    add("time.step", settings.time.step);
    add("gravity", settings.gravity);
    add("seed", settings.seed >> 32, settings.seed & UINT32_MAX);
    add("mpm", settings.mpm.cell);
    if (settings.mpm.damping != 0) {
        add("mpm.damping", settings.mpm.damping);
    }
    add("fem", static_cast<int>(settings.fem.integrator), settings.fem.damping.mass, settings.fem.damping.stiffness);
    add("contact", settings.contact.friction.value_or(0), settings.contact.enabled, settings.contact.stick,
        settings.contact.gap);
    add("output", settings.output.fields);
    for (const auto& [name, components] : settings.attributes) {
        add("attributes." + name, components);
    }
    add("bodies", scene.body_names());
    for (const ParticlesDef& def : scene.particle_bodies()) {
        add("bodies." + def.name + ".material", def.material, def.variations);
        add("bodies." + def.name + ".shape", def.shape, def.cloud);
        add("bodies." + def.name, def.velocity, def.angular_velocity, def.particles_per_cell);
        if (const auto& [pressure, k0] = def.initial_stress; pressure != 0 || k0) {
            add("bodies." + def.name + ".initial_stress", pressure, k0);
        }
    }
    for (const SolidDef& def : scene.solids()) {
        add("bodies." + def.name + ".material", def.material, def.variations);
        add("bodies." + def.name + ".shape", def.shape);
        add("bodies." + def.name, def.velocity, def.angular_velocity, def.order, def.element_size);
    }
    for (const EmitterDef& def : scene.emitters()) {
        add("emitters." + def.name, def.material, def.center, def.radius, def.velocity, def.start, def.stop,
            def.particles_per_cell);
    }
    for (const SinkDef& def : scene.sinks()) {
        add("sinks." + def.name, def.shape);
    }
    for (const SupportDef& def : scene.supports()) {
        add("supports." + def.name, def.body.index, def.where, def.axes, def.motion);
    }
    for (int number = 0; const LoadDef& def : scene.loads()) {
        const std::string path = fmt::format("loads.{}", number++);
        add(path, def.body.index, def.where, def.pressure, def.traction);
        for (const auto& [key, total] : {std::pair{".force", &def.force}, {".torque", &def.torque}}) {
            if (!is_zero(*total)) {
                add(path + key, *total);
            }
        }
    }
    for (const ColliderDef& def : scene.colliders()) {
        add("colliders." + def.name, def.shape, def.friction, def.stick, def.inside_out, def.motion);
        if (def.symmetry) {
            add("colliders." + def.name + ".symmetry", def.symmetry);
        }
    }
    for (const ProbeDef& def : scene.probes()) {
        add("probes." + def.name, def.body.index, def.point);
    }
    for (const RigidDef& def : scene.rigid_bodies()) {
        add("bodies." + def.name, def.shapes, def.density, def.velocity, def.angular_velocity, def.inertial);
    }
    for (const JointDef& def : scene.joints()) {
        add("joints." + def.name, static_cast<int>(def.type), def.body.index, def.other.value_or(BodyId{}).index,
            def.point, def.axis, def.limits, def.damping, def.friction, def.drive, def.mimic);
    }
    for (const TieDef& def : scene.ties()) {
        add("ties." + def.name, def.body.index, def.where, def.other.index);
    }
    for (int number = 0; const ContactPairDef& def : scene.contact_pairs()) {
        add(fmt::format("contact.pairs.{}", number++), def.body.index, def.other.index, def.friction, def.enabled);
    }
    return lines;
}

std::vector<std::string> fingerprint_of(const Study& study, const Scene& scene, int first_version) {
    std::vector<std::string> lines;
    const auto add = [&](const std::string& path, const auto&... parts) {
        lines.push_back(line_for(first_version, path, parts...));
    };
    add("seed", study.seed >> 32, study.seed & UINT32_MAX);
    add("study.sensitivity", study.sensitivity);
    add("time", scene.def().time.end, scene.def().time.frames);
    for (const auto& [name, distribution] : study.inputs) {
        add("study.inputs." + name, distribution);
    }
    for (const auto& [name, column, take] : study.outputs) {
        add("study.outputs." + name, column, static_cast<int>(take));
    }
    std::ranges::move(fingerprint_of(scene, first_version), std::back_inserter(lines));
    return lines;
}

std::string path_of(const std::string& line) {
    return line.substr(min(line.size(), checksum_digits + 1));
}

std::vector<std::string> migrated(std::span<const std::string> stored, const Migrations& migrations) {
    std::vector<std::string> lines;
    for (const std::string& line : stored) {
        if (const auto path = migrations.current_name(Migration::scene_key, path_of(line))) {
            lines.push_back(line.substr(0, checksum_digits + 1) + *path);
        }
    }
    return lines;
}

std::optional<std::string> first_difference(std::span<const std::string> one, std::span<const std::string> other) {
    const auto [a, b] = std::ranges::mismatch(one, other);
    if (a == one.end() && b == other.end()) {
        return {};
    }
    return path_of(one.size() > other.size() || b == other.end() ? *a : *b);
}

std::string describe_difference(const std::string& path, int stored_version) {
    const bool has_shape = path.ends_with(".shape") || path.starts_with("colliders.") || path.starts_with("sinks.");
    return path + " is not the same" +
           (has_shape && stored_version == 1 ? " (if you have changed nothing, the earlier release misread its file)"
                                             : "");
}

} // namespace pl
