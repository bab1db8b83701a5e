// Checks on the values in a scene. Each throws an InputError that names `place`, or a part below it.
#pragma once

#include "pliant/scene.h"

namespace pl {

/// No number in a scene is larger than this, which leaves room for its square and cube in a double.
constexpr double largest_number = 1e30;

/// The place of a key within another place, which may be empty.
std::string join_path(const std::string& path, std::string_view key);

void validate_finite(double value, const std::string& place);
void validate_positive(double value, const std::string& place);
void validate_not_negative(double value, const std::string& place);
void validate_count(std::int64_t value, std::int64_t most, const std::string& place);

void validate_direction(const Vec3& direction, const std::string& place);

void validate(const Vec3& vector, const std::string& place);
void validate(const Keyed<Vec3>& keyed, const std::string& place);
void validate(const Keyed<double>& keyed, const std::string& place);
void validate(const Material& material, const std::string& place);
/// As `validate`, for the material of a solid.
void validate_for_elements(const Material& material, const std::string& place);

// What must hold between the members of a Def, once each is in its range. RangeCheck calls those that exist.
void validate_together(const Box& box, const std::string& place);
void validate_together(const Cylinder& cylinder, const std::string& place);
void validate_together(const PointCloud& cloud, const std::string& place);
void validate_together(const Inertial& inertial, const std::string& place);
void validate_together(const SolidDef& def, const std::string& place);
void validate_together(const RigidDef& def, const std::string& place);
void validate_together(const EmitterDef& def, const std::string& place);
void validate_together(const SupportDef& def, const std::string& place);
void validate_together(const ColliderDef& def, const std::string& place);

/// That of a material's parameter, for its help.
std::string describe_range(double above, double below, bool may_be_zero, double by_default);

/// The names that `output.fields` may list.
const std::vector<std::string>& output_fields();
/// Those of them whose names particles leave free for their attributes.
std::span<const std::string> solid_fields();

} // namespace pl
