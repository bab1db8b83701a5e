// Stored fingerprints must stay valid, so what each of the first lines covers, and in what order, is fixed. Every other
// key in scene/keys.h gets a line of its own after those, if it is not at its default. A key that is renamed or dropped
// gets a row in io/migrations.cpp. A scene counts as it was given: see Scene::with_defaults_of for a changed default.
#include "run/fingerprint.h"

#include "io/checksum.h"
#include "math/key_times.h"
#include "run/fixed_keys.h"
#include "scene/keys.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

constexpr std::size_t checksum_digits = 8;

bool has_word(std::string_view words, const char* word) {
    return fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
}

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
        requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
    void add(Number number) {
        const double wide = static_cast<double>(number) + 0.0; // Minus zero is zero.
        checksum_.add(std::as_bytes(std::span(&wide, 1)));
    }

    template <class Tag>
    void add(const Id<Tag>& id) {
        add(id.index);
    }

    /// A newer form of shape has lines of its own.
    template <tables::HasKeys Def>
        requires(fixed_keys<Def>.empty())
    void add(const Def& /*def*/) {}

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
        const auto add_model = [this]<class Model>(const Model& model) {
            this->add(std::string_view(model.name));
            for (const auto& parameter : model.parameters()) {
                if (has_word(fixed_keys<Model>, parameter.name)) {
                    this->add(model.*parameter.member);
                }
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

    void add(const Mesh& given) {
        const Mesh mesh = first_version_ == 1 ? given.as_in_version_1() : given;
        if (const Tetrahedra* volume = mesh.tetrahedra()) {
            (*this)(volume->nodes, volume->elements, volume->sets);
            for (const auto& [name, secondary, main, tolerance] : volume->ties) {
                (*this)(name, secondary, main, tolerance);
            }
        } else {
            (*this)(mesh.vertices(), mesh.triangles());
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
    void add(const Mat3& m) { (*this)(m.x, m.y, m.z); }
    void add(const Formula& formula) { add(formula.text()); }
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

template <class T>
constexpr bool is_plain = std::is_arithmetic_v<T> || std::same_as<T, Vec3> || std::same_as<T, BodyId> ||
                          std::same_as<T, std::array<double, 2>>;

/// Adds a line for each value that no fixed line covers, and that is not at its default. A line is of one number, text
/// or the like, so that a key which is added later changes none.
struct OwnLines {
    int first_version;
    std::vector<std::string>* lines;

    using Path = const std::string&;

    template <class Def>
    void add_parts(Path list, const std::vector<Def>& parts) const {
        for (std::size_t i = 0; i < parts.size(); ++i) {
            if constexpr (requires { parts[i].name; }) {
                add(join_path(list, parts[i].name), parts[i], {}, true);
            } else {
                add(join_path(list, std::to_string(i)), parts[i], {}, true);
            }
        }
    }

    /// `is_covered` by a fixed line: all of a plain value, or the fixed keys of a Def.
    template <class T>
    void add(Path path, const T& value, const T& usual, bool is_covered) const {
        if constexpr (tables::HasKeys<T>) {
            for_keys(tables::Of<T>{}, [&](const char* name, auto member, const tables::Rule& /*rule*/) {
                if constexpr (tables::IsStored<decltype(member)>) {
                    add(join_path(path, name), value.*member, usual.*member,
                        is_covered && has_word(fixed_keys<T>, name));
                }
            });
        } else if (!is_covered) {
            add_if(line_for(first_version, "", value) != line_for(first_version, "", usual), path, value);
        }
    }

    template <class T>
    void add(Path path, const std::optional<T>& value, const std::optional<T>& usual, bool is_covered) const {
        if constexpr (is_plain<T>) {
            add_if(!is_covered && value != usual, path, value);
        } else {
            add_if(!is_covered && value.has_value() != usual.has_value(), path, value.has_value());
            if (value) {
                add(path, *value, usual.value_or(T{}), is_covered);
            }
        }
    }

    template <class T>
    void add(Path path, const std::vector<T>& items, const std::vector<T>& usual, bool is_covered) const {
        if constexpr (is_plain<T>) {
            add_if(!is_covered && items != usual, path, items);
        } else {
            add_if(!is_covered && items.size() != usual.size(), path, items.size());
            for (std::size_t i = 0; i < items.size(); ++i) {
                add(join_path(path, std::to_string(i)), items[i], i < usual.size() ? usual[i] : T{}, is_covered);
            }
        }
    }

    template <class T>
    void add(Path path, const std::map<std::string, T>& items, const std::map<std::string, T>& /*usual*/,
             bool is_covered) const {
        for (const auto& [name, item] : items) {
            add_if(!is_covered, join_path(path, name), name);
            add(join_path(path, name), item, {}, is_covered);
        }
    }

    template <class... Choices>
    void add(Path path, const std::variant<Choices...>& value, const std::variant<Choices...>& usual,
             bool is_covered) const {
        add_if(!is_covered && value.index() != usual.index(), path, value.index());
        const auto add_choice = [&]<class Choice>(const Choice& choice) {
            if constexpr (std::same_as<Choice, Mesh>) {
                add_if(!is_covered, path, choice);
            } else {
                const Choice* same_kind = std::get_if<Choice>(&usual);
                add(path, choice, same_kind != nullptr ? *same_kind : Choice{}, is_covered);
            }
        };
        std::visit(add_choice, value);
    }

    void add(Path path, const Shape& shape, const Shape& usual, bool is_covered) const {
        add(path, shape.form, usual.form, is_covered);
        add(path, shape.transform, usual.transform, is_covered);
    }

    void add(Path path, const SetMaterial& own, const SetMaterial& usual, bool is_covered) const {
        add(path, own.set, usual.set, is_covered);
        add(path, own.material, usual.material, is_covered);
    }

    void add_if(bool differs, Path path, const auto& value) const {
        if (differs) {
            lines->push_back(line_for(first_version, path, value));
        }
    }
};

void add_own_lines(const Scene& scene, const OwnLines& own) {
    own.add("", scene.def(), {}, true);
    own.add_parts("bodies", scene.particle_bodies());
    for (const ParticlesDef& def : scene.particle_bodies()) {
        if (def.cloud) {
            own.add("bodies." + def.name + ".shape", *def.cloud, {}, true);
        }
    }
    own.add_parts("bodies", scene.solids());
    own.add_parts("bodies", scene.rigid_bodies());
    for_keys(tables::Of<Scene>{}, [&](const char* list, auto parts, const tables::Rule& /*rule*/) {
        own.add_parts(list, (scene.*parts.all)());
    });
    own.add_parts("contact.pairs", scene.contact_pairs());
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
    add_own_lines(scene, {first_version, &lines});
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
    const OwnLines own{first_version, &lines};
    own.add("study", study, {}, true);
    own.add_parts("study.outputs", study.outputs);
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
