// Checks that parts suit the bodies that they act on, whose ids must be sound. Each throws an InputError that names
// `place`, or a part below it.
#pragma once

#include "pliant/scene.h"

namespace pl {

void validate_connection(const Scene& scene, const SupportDef& def, const std::string& place);
void validate_connection(const Scene& scene, const LoadDef& def, const std::string& place);
void validate_connection(const Scene& scene, const ProbeDef& def, const std::string& place);
void validate_connection(const Scene& scene, const JointDef& def, const std::string& place);
void validate_connection(const Scene& scene, const TieDef& def, const std::string& place);

/// The key of a drive that holds its value.
const char* key_of(Drive::Kind kind);

} // namespace pl
