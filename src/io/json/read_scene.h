#pragma once

#include "io/json/shape_files.h"

namespace pl {

/// The tree of a scene file, with the overrides applied.
nlohmann::json read_document(const std::filesystem::path& file, const std::vector<std::string>& overrides);

/// By the name of the material that they vary.
using Variations = std::multimap<std::string, Variation>;

Scene read_root(const Value& root, ShapeFiles& files, const Variations& variations = {});

} // namespace pl
