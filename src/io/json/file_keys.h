// The keys that only a file has. All others are in scene/keys.h.
#pragma once

#include "pliant/robot.h"
#include "scene/keys.h"

namespace pl::tables {

/// One object with the keys of all these.
template <class... Defs>
struct Joined {};

template <class... Defs>
void for_keys(Of<Joined<Defs...>> /*def*/, auto&& key) {
    (for_keys(Of<Defs>{}, key), ...);
}

struct RigidMaterial {
    double density = 0;
};

void for_keys(Of<RigidMaterial> /*def*/, auto&& key) {
    tag(key, "model", "rigid", "For rigid bodies alone");
    key("density", &RigidMaterial::density, required({"The density", "mass / length^3", positive}));
}

void for_keys(Of<RobotDef> /*def*/, auto&& key) {
    key("name", &RobotDef::name, required({"Its links and joints are named NAME/..."}));
    key("file", &RobotDef::file, required({"A URDF file, relative to the scene file"}));
    key("drives", &RobotDef::drives, {"By the names of the file's joints"});
    key("rotate", &RobotDef::rotate, {"It comes first"});
    key("translate", &RobotDef::translate, {"After the rotation", "length"});
    key("floating", &RobotDef::floating, {"If true, the root link is not fixed to the world"});
}

void for_keys(Of<Selection> /*def*/, auto&& key) {
    key("set", FileOnly<std::string>{}, {"A set of the mesh: see pliant info"});
    key("shape", FileOnly<Shape>{}, {"The nodes in it or on it"});
}

/// Defs of which an object is one, by the word in its first key.
template <class... Defs>
struct Tagged {};

template <class Last, class... Defs>
Tagged<Defs..., Last> tagged_with(const std::variant<Defs...>& /*others*/);

using AnyBody = Tagged<ParticlesDef, SolidDef, RigidDef>;
using AnyForm = decltype(tagged_with<PointCloud>(Shape::Form{}));
using AnyModel = decltype(tagged_with<RigidMaterial>(Material{}));

struct FileRoot {};

void for_keys(Of<FileRoot> /*def*/, auto&& key) {
    key("version", FileOnly<int>{}, {"Of the format", "", counting, 1});
    key("$schema", FileOnly<std::string>{}, {"Where editors find the schema"});
    for_keys(Of<SceneDef>{}, key);
    key("materials", FileOnly<std::map<std::string, AnyModel>>{}, {"Constitutive models, by name"});
    key("bodies", FileOnly<std::vector<AnyBody>>{}, {"Bodies of particles, solids and rigid bodies"});
    key("robots", FileOnly<std::vector<RobotDef>>{}, {"Links and joints from URDF files"});
    for_keys(Of<Scene>{}, key);
    key("study", FileOnly<Study>{}, {"Uncertain inputs, for pliant study"});
}

} // namespace pl::tables
