#include "scene/validate.h"

#include "base/text.h"
#include "material/formula_law.h"
#include "material/law.h"
#include "pliant/error.h"
#include "scene/ranges.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

template <class Model>
void validate_model(const Model& model, const std::string& place) {
    for (const Parameter<Model>& parameter : Model::parameters()) {
        const double value = model.*parameter.member;
        if ((value > parameter.above && value < parameter.below) || (value == 0 && parameter.may_be_zero)) {
            continue;
        }
        const bool bounded = parameter.below < largest_number || value >= largest_number;
        throw InputError(place + "." + parameter.name,
                         fmt::format("must be {} {}{}; found {}{}{}", parameter.may_be_zero ? "at least" : "above",
                                     parameter.above, bounded ? fmt::format(" and below {}", parameter.below) : "",
                                     value, *parameter.advice != 0 ? "; " : "", parameter.advice));
    }
    tables::RangeCheck()(model, place);
    if constexpr (requires { model.problem(); }) {
        if (const char* problem = model.problem()) {
            throw InputError(place, problem);
        }
    }
}

template <class T, class Check>
void validate_keys(const Keyed<T>& keyed, const std::string& place, const Check& validate_value) {
    const auto& keys = keyed.keys();
    if (keys.empty()) {
        throw InputError(place + ".keys", "needs at least one [time, value]");
    }
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const std::string key_place = keys.size() == 1 ? place : fmt::format("{}.keys.{}", place, i);
        validate_finite(keys[i].time, key_place);
        validate_value(keys[i].value, key_place);
        if (i > 0 && keys[i].time <= keys[i - 1].time) {
            throw InputError(key_place, fmt::format("times must increase, but {} follows {}; for a sudden change, put "
                                                    "two keys close together",
                                                    keys[i].time, keys[i - 1].time));
        }
    }
}

} // namespace

std::string join_path(const std::string& path, std::string_view key) {
    return fmt::format("{}{}{}", path, path.empty() ? "" : ".", key.substr(0, Scene::max_name_bytes));
}

void validate_finite(double value, const std::string& place) {
    if (!(abs(value) <= largest_number)) {
        throw InputError(place, fmt::format("must be a number of size at most {}; found {}", largest_number, value));
    }
}

void validate_positive(double value, const std::string& place) {
    validate_finite(value, place);
    if (value < 1 / largest_number) {
        throw InputError(place,
                         fmt::format("must be positive{}; found {}", value > 0 ? ", at least 1e-30" : "", value));
    }
}

void validate_not_negative(double value, const std::string& place) {
    validate_finite(value, place);
    if (value < 0) {
        throw InputError(place, fmt::format("must be 0 or more; found {}", value));
    }
}

void validate_count(std::int64_t value, std::int64_t most, const std::string& place) {
    if (value < 1 || value > most) {
        throw InputError(place, fmt::format("must be from 1 to {}; found {}", most, value));
    }
}

void validate_direction(const Vec3& direction, const std::string& place) {
    validate(direction, place);
    if (max_norm(direction) < 1 / largest_number) {
        throw InputError(place, "is a direction, so it cannot be [0, 0, 0]");
    }
}

void validate(const Vec3& vector, const std::string& place) {
    for (int axis = 0; axis < 3; ++axis) {
        validate_finite(vector[axis], place);
    }
}

void validate(const Keyed<Vec3>& keyed, const std::string& place) {
    validate_keys(keyed, place, [](const Vec3& value, const std::string& at) { validate(value, at); });
}

void validate(const Keyed<double>& keyed, const std::string& place) {
    validate_keys(keyed, place, validate_finite);
}

void validate_together(const Box& box, const std::string& place) {
    for (int axis = 0; axis < 3; ++axis) {
        if (!(box.max[axis] - box.min[axis] >= 1 / largest_number)) {
            throw InputError(place + ".max",
                             fmt::format("must be greater than min on every axis; on {} it is {} and min is {}",
                                         "xyz"[axis], box.max[axis], box.min[axis]));
        }
    }
}

void validate_together(const Cylinder& cylinder, const std::string& place) {
    if (max_norm(cylinder.to - cylinder.from) < 1 / largest_number) {
        throw InputError(place + ".to", "must differ from \"from\": they are the centres of the two ends");
    }
}

void validate_together(const PointCloud& cloud, const std::string& place) {
    if (cloud.points.empty()) {
        throw InputError(place, "there are no points; give at least one");
    }
    for (const Vec3& point : cloud.points) {
        validate(point, place);
    }
}

void validate_together(const Inertial& inertial, const std::string& place) {
    const Mat3& inertia = inertial.inertia;
    const double largest = max(max_norm(inertia.x), max(max_norm(inertia.y), max_norm(inertia.z)));
    if (largest == 0) {
        return;
    }
    constexpr double rounding = 1e-5; // What six digits may leave of a thin rod's moment about its own axis.
    const Mat3 m = add_diagonal((1 / largest) * inertia, rounding);
    if (max_norm(Vec3{m.x.y - m.y.x, m.y.z - m.z.y, m.x.z - m.z.x}) > rounding) {
        throw InputError(place + ".inertia", "must be symmetric");
    }
    if (!(m.x.x > 0 && m.x.x * m.y.y > m.x.y * m.y.x && determinant(m) > 0)) { // Sylvester's criterion.
        throw InputError(place + ".inertia", "it has a negative principal moment, and must be positive semi-definite; "
                                             "the order is xx, yy, zz, xy, yz, xz");
    }
}

void validate_together(const SolidDef& def, const std::string& place) {
    if (const Mesh* mesh = std::get_if<Mesh>(&def.shape.form);
        !def.element_size && (mesh == nullptr || mesh->tetrahedra() == nullptr)) {
        throw InputError(
            place + ".element_size",
            "the shape has no tetrahedra, so it needs this to be meshed; try a third of its least thickness");
    }
}

void validate_together(const RigidDef& def, const std::string& place) {
    if (def.shapes.size() > Scene::max_parts) {
        throw InputError(place + ".shape",
                         fmt::format("a body can have at most {}; merge some into one mesh", Scene::max_parts));
    }
    if (!def.inertial && def.shapes.empty()) {
        throw InputError(place + ".shape", "a rigid body needs a shape, or an \"inertial\" that gives its mass");
    }
    if (!def.inertial) {
        validate_positive(def.density, place + ".density");
    }
}

void validate_together(const EmitterDef& def, const std::string& place) {
    if (def.stop && *def.stop <= def.start) {
        throw InputError(place + ".stop",
                         fmt::format("must be later than start, which is {}; found {}", def.start, *def.stop));
    }
}

void validate_together(const SupportDef& def, const std::string& place) {
    std::string sorted = lower_case(def.axes);
    std::ranges::sort(sorted);
    if (sorted.empty() || !std::ranges::includes(std::string_view("xyz"), sorted)) {
        throw InputError(place + ".axes",
                         fmt::format("must name each constrained axis once, as \"xyz\", \"xz\" or \"y\" does; found {}",
                                     quote(def.axes)));
    }
}

void validate_together(const ColliderDef& def, const std::string& place) {
    if (def.symmetry && (!std::holds_alternative<Plane>(def.shape.form) || def.friction != 0 || def.stick)) {
        throw InputError(place + ".symmetry", "it is for a plane that has no friction and does not stick");
    }
}

void validate(const Material& material, const std::string& place) {
    std::visit([&](const auto& model) { validate_model(model, place); }, material);
    if (const auto* own = std::get_if<Hyperelastic>(&material)) {
        try {
            own->law();
        } catch (const InputError& error) {
            throw InputError(place + "." + error.place(), error.problem());
        }
    }
}

void validate_for_elements(const Material& material, const std::string& place) {
    validate(material, place);
    if (is_for_particles_only(material)) {
        const char* model = std::visit([](const auto& own) { return own.name; }, material);
        throw InputError(place, fmt::format("finite elements cannot follow a {}; give the body the method \"mpm\"",
                                            std::holds_alternative<Fluid>(material) ? model : quote(model) + " soil"));
    }
}

std::string describe_range(double above, double below, bool may_be_zero, double by_default) {
    const std::string range = !may_be_zero      ? fmt::format("Over {:g}", above)
                              : by_default == 0 ? "0 by default"
                                                : "At least 0, and no limit by default";
    return below < largest_number ? fmt::format("{}, and under {:g}", range, below) : range;
}

const std::vector<std::string>& output_fields() {
    static const std::vector<std::string> names{
        "displacement",   "velocity",         "id",     "stress",           "von_mises",   "J",
        "plastic_strain", "contact_pressure", "strain", "principal_stress", "stress_error"};
    return names;
}

std::span<const std::string> solid_fields() {
    return std::span(output_fields()).last(3);
}

} // namespace pl
