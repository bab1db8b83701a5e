// Checks on the values in a scene. Each throws an InputError that names `place`, or a part below it.
#pragma once

#include "pliant/scene.h"

namespace pl {

/// No number in a scene is larger than this, which leaves room for its square and cube in a double.
constexpr double largest_number = 1e30;

void validate_finite(double value, const std::string& place);
void validate_positive(double value, const std::string& place);
void validate_not_negative(double value, const std::string& place);
void validate_count(std::int64_t value, std::int64_t most, const std::string& place);

void validate_direction(const Vec3& direction, const std::string& place);

void validate(const Vec3& vector, const std::string& place);
void validate(const Keyed<Vec3>& keyed, const std::string& place);
void validate(const Keyed<double>& keyed, const std::string& place);
void validate(const Motion& motion, const std::string& place);
void validate(const Selection& selection, const std::string& place);
void validate(const Shape& shape, const std::string& place);
void validate(const Transform& transform, const std::string& place);
void validate(const PointCloud& cloud, const std::string& place);
void validate(const Inertial& inertial, const std::string& place);
void validate(const Material& material, const std::string& place);

/// The names that `output.fields` may list.
const std::vector<std::string>& output_fields();
/// Those of them whose names particles leave free for their attributes.
std::span<const std::string> solid_fields();

} // namespace pl
