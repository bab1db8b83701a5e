#pragma once

#include <string>

namespace pl {

/// Whether a key of this name holds a whole number.
bool is_whole_key(const std::string& name);

} // namespace pl
