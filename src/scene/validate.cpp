#include "scene/validate.h"

#include "material/formula_law.h"
#include "pliant/error.h"

#include <fmt/core.h>

namespace pl {
namespace {

void validate_form(const Box& box, const std::string& place) {
    validate(box.min, place + ".min");
    validate(box.max, place + ".max");
    for (int axis = 0; axis < 3; ++axis) {
        if (!(box.max[axis] - box.min[axis] >= 1 / largest_number)) {
            throw InputError(place + ".max",
                             fmt::format("must be greater than min on every axis; on {} it is {} and min is {}",
                                         "xyz"[axis], box.max[axis], box.min[axis]));
        }
    }
}

void validate_form(const Sphere& sphere, const std::string& place) {
    validate(sphere.center, place + ".center");
    validate_positive(sphere.radius, place + ".radius");
}

void validate_form(const Cylinder& cylinder, const std::string& place) {
    validate(cylinder.from, place + ".from");
    validate(cylinder.to, place + ".to");
    validate_positive(cylinder.radius, place + ".radius");
    if (max_norm(cylinder.to - cylinder.from) < 1 / largest_number) {
        throw InputError(place + ".to", "must differ from \"from\": they are the centres of the two ends");
    }
}

void validate_form(const Plane& plane, const std::string& place) {
    validate(plane.point, place + ".point");
    validate_direction(plane.normal, place + ".normal");
}

void validate_form(const Mesh& /*mesh*/, const std::string& /*place*/) {} // A Mesh is valid once it is made.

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

void validate(const Motion& motion, const std::string& place) {
    validate_direction(motion.rotate.axis, place + ".rotate.axis");
    validate(motion.rotate.degrees, place + ".rotate.degrees");
    validate(motion.rotate.about, place + ".rotate.about");
    validate(motion.translate, place + ".translate");
}

void validate(const Selection& selection, const std::string& place) {
    if (const auto* given = std::get_if<Shape>(&selection)) {
        Shape shape = *given;
        if (auto* box = std::get_if<Box>(&shape.form)) { // It may be flat.
            for (int axis = 0; axis < 3; ++axis) {
                box->max[axis] += box->max[axis] == box->min[axis] ? 1 + 1e-9 * abs(box->max[axis]) : 0;
            }
        }
        validate(shape, place + ".shape");
    }
}

void validate(const Shape& shape, const std::string& place) {
    std::visit([&](const auto& form) { validate_form(form, place); }, shape.form);
    validate(shape.transform, place);
}

void validate(const PointCloud& cloud, const std::string& place) {
    if (cloud.points.empty()) {
        throw InputError(place, "there are no points; give at least one");
    }
    for (const Vec3& point : cloud.points) {
        validate(point, place);
    }
    validate_positive(cloud.spacing.value_or(1), place + ".spacing");
}

void validate(const Transform& transform, const std::string& place) {
    const auto& [scale, rotate, translate] = transform;
    validate(scale, place + ".scale");
    if (min(abs(scale.x), min(abs(scale.y), abs(scale.z))) < 1 / largest_number) {
        throw InputError(place + ".scale", "cannot be 0 on any axis; 1 leaves the size as it is");
    }
    validate_direction(rotate.axis, place + ".rotate.axis");
    validate_finite(rotate.degrees, place + ".rotate.degrees");
    validate(rotate.about, place + ".rotate.about");
    validate(translate, place + ".translate");
}

void validate(const Inertial& inertial, const std::string& place) {
    validate_not_negative(inertial.mass, place + ".mass");
    validate(inertial.center, place + ".center");
    const Mat3& inertia = inertial.inertia;
    double largest = 0;
    for (const Vec3& column : {inertia.x, inertia.y, inertia.z}) {
        validate(column, place + ".inertia");
        largest = max(largest, max_norm(column));
    }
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

void validate(const Material& material, const std::string& place) {
    std::visit([&](const auto& model) { validate_model(model, place); }, material);
    if (const auto* own = std::get_if<Hyperelastic>(&material)) {
        validate_direction(own->fibre, place + ".fibre");
        validate_direction(own->sheet, place + ".sheet");
        for (const auto& [name, value] : own->coefficients) {
            validate(value, fmt::format("{}.parameters.{}", place, name));
        }
        try {
            own->law();
        } catch (const InputError& error) {
            throw InputError(place + "." + error.place(), error.problem());
        }
    }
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
