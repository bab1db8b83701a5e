// Checks that supports, loads, joints and ties suit the bodies that they act on. Each throws an InputError that names
// `place`, or a part below it.
#pragma once

#include "pliant/scene.h"

namespace pl {

/// Throws unless the id is one of the scene's.
BodyPlace::Method method_of(const Scene& scene, BodyId body, const std::string& place);

void validate_connection(const Scene& scene, const SupportDef& def, const std::string& place);
void validate_connection(const Scene& scene, const LoadDef& def, const std::string& place);
void validate_connection(const Scene& scene, const JointDef& def, const std::string& place);
void validate_connection(const Scene& scene, const TieDef& def, const std::string& place);

/// The key of a drive that holds its value.
const char* key_of(Drive::Kind kind);

} // namespace pl
