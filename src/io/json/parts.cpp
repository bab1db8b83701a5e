#include "io/json/parts.h"

#include "io/json/keys.h"
#include "io/mesh/point_formats.h"
#include "pliant/error.h"
#include "pliant/files.h"
#include "scene/connections.h"
#include "scene/validate.h"

#include <algorithm>

namespace pl {
namespace {

template <class Model>
Material read_model(const Value& value) {
    Model model;
    for (const Parameter<Model>& parameter : Model::parameters()) {
        if (!parameter.may_be_zero || value.find(parameter.name)) {
            model.*parameter.member = value.at(parameter.name).number();
        }
    }
    return model;
}

template <>
Material read_model<Hyperelastic>(const Value& value) {
    Hyperelastic model{.density = value.at("density").number(), .energy = value.at("energy").text()};
    if (const auto parameters = value.find("parameters")) {
        for (const auto& [name, parameter] : parameters->members()) {
            model.coefficients[name] = read_keyed_number(parameter);
        }
    }
    value.maybe("fibre", model.fibre, &Value::vector);
    if (abs(model.fibre.y) > 0 && model.fibre.x == 0 && model.fibre.z == 0) { // The default would lie along it.
        model.sheet = {1, 0, 0};
    }
    value.maybe("sheet", model.sheet, &Value::vector);
    return model;
}

template <class... Models>
std::optional<Material> read_any_model(const Value& value, std::type_identity<std::variant<Models...>> /*list*/) {
    const std::vector<std::string> names{Models::name..., "rigid"};
    const std::array readers{&read_model<Models>...};
    const std::string chosen = value.at("model").choice(names, "model");
    value.allow(keys_of("material." + chosen));
    if (chosen == "rigid") {
        validate_positive(value.at("density").number(), value.at("density").path());
        return std::nullopt;
    }
    return readers[std::ranges::find(names, chosen) - names.begin()](value);
}

Vec3 read_scale(const Value& value) {
    return value.is_number() ? splat(value.number()) : value.vector();
}

Rotation read_rotation(const Value& value) {
    value.allow(keys_of("rotation"));
    Rotation rotation{.axis = value.at("axis").vector(), .degrees = value.at("degrees").number()};
    value.maybe("about", rotation.about, &Value::vector);
    return rotation;
}

template <class T>
Keyed<T> read_keyed(const Value& value, T (Value::*read)() const) {
    if (value.is_list_of_lists()) {
        value.fail(R"(for a value that changes in time, write {"keys": [[time, value], ...]})");
    }
    if (!value.is_object()) {
        return (value.*read)();
    }
    value.allow(keys_of("keyed_number"));
    std::vector<Key<T>> keys;
    for (const Value& key : value.at("keys").items()) {
        const std::vector<Value> pair = key.items();
        if (pair.size() != 2) {
            key.fail("a key must be [time, value]");
        }
        keys.push_back({pair[0].number(), (pair[1].*read)()});
    }
    return Keyed<T>::from_keys(std::move(keys));
}

Turn read_turn(const Value& value) {
    value.allow(keys_of("turn"));
    Turn turn{.axis = value.at("axis").vector(), .degrees = read_keyed_number(value.at("degrees"))};
    value.maybe("about", turn.about, &Value::vector);
    return turn;
}

std::string read_type(const Value& shape) {
    return shape.at("type").choice({"box", "sphere", "cylinder", "plane", "mesh", "points"}, "shape");
}

} // namespace

Keyed<Vec3> read_keyed_vector(const Value& value) {
    return read_keyed(value, &Value::vector);
}

Keyed<double> read_keyed_number(const Value& value) {
    return read_keyed(value, &Value::number);
}

Motion read_motion(const Value& value) {
    value.allow(keys_of("motion"));
    Motion motion;
    value.maybe("rotate", motion.rotate, read_turn);
    value.maybe("translate", motion.translate, read_keyed_vector);
    return motion;
}

Transform read_transform(const Value& value) {
    Transform transform;
    value.maybe("scale", transform.scale, read_scale);
    value.maybe("rotate", transform.rotate, read_rotation);
    value.maybe("translate", transform.translate, &Value::vector);
    return transform;
}

Drive read_drive(const Value& value) {
    value.allow(keys_of("drive"));
    Drive drive;
    int count = 0;
    for (const auto kind : {Drive::Kind::position, Drive::Kind::velocity, Drive::Kind::force}) {
        if (const auto given = value.find(key_of(kind))) {
            drive = {kind, read_keyed_number(*given)};
            ++count;
        }
    }
    if (count != 1) {
        value.fail(R"(must have one of "position", "velocity" and "force")");
    }
    value.maybe("max_force", drive.max_force, &Value::number);
    return drive;
}

std::optional<Material> read_material(const Value& value) {
    std::optional<Material> material = read_any_model(value, std::type_identity<Material>{});
    if (material) {
        validate(*material, value.path());
    }
    return material;
}

Shape ShapeReader::read(const Value& value) {
    Shape shape;
    shape.form = read_form(value);
    shape.transform = read_transform(value);
    return shape;
}

/// A "mesh" whose file has no faces or cells is taken as points too.
std::optional<PointCloud> ShapeReader::read_cloud(const Value& value) {
    const std::string type = read_type(value);
    if (type != "points" && type != "mesh") {
        return std::nullopt;
    }
    const Value file = value.at("file");
    const std::filesystem::path path = path_of(file);
    if (const auto known = clouds_.find({type, path}); known != clouds_.end()) {
        return *known->second;
    }
    const auto keep = [&](std::vector<Vec3> points) {
        return *(clouds_[{type, path}] = std::make_shared<const PointCloud>(PointCloud{std::move(points)}));
    };
    try {
        if (type == "points") {
            return keep(read_points(path));
        }
        std::optional<PointFile> found = meshes_.contains(path) ? std::nullopt : read_point_file(path);
        return found && found->alone ? std::optional(keep(std::move(found->points))) : std::nullopt;
    } catch (const InputError& error) {
        file.fail(error.what());
    }
}

void ShapeReader::read_filling(const Value& value, ParticlesDef& def) {
    def.cloud = read_cloud(value);
    if (def.cloud) {
        value.allow(keys_of("shape.points"));
        value.maybe("spacing", def.cloud->spacing, &Value::number);
        def.shape.transform = read_transform(value);
    } else {
        def.shape = read(value);
    }
}

Selection ShapeReader::read_selection(const Value& value) {
    value.allow(keys_of("select"));
    const auto set = value.find("set"), shape = value.find("shape");
    if (set.has_value() == shape.has_value()) {
        value.fail(R"(must have one of "set" and "shape")");
    }
    return set ? Selection(Set{set->text()}) : read(*shape);
}

std::vector<std::filesystem::path> ShapeReader::files() const {
    std::vector<std::filesystem::path> files;
    files.reserve(meshes_.size() + clouds_.size());
    for (const auto& [file, mesh] : meshes_) {
        files.push_back(file);
    }
    for (const auto& [source, cloud] : clouds_) {
        files.push_back(source.second);
    }
    return files;
}

Shape::Form ShapeReader::read_form(const Value& value) {
    const std::string type = read_type(value);
    if (type == "points") {
        value.at("type").fail("points have no surface, so they can only be a body of particles; use a mesh here");
    }
    value.allow(keys_of("shape." + type));
    if (type == "box") {
        return Box{value.at("min").vector(), value.at("max").vector()};
    }
    if (type == "sphere") {
        return Sphere{value.at("center").vector(), value.at("radius").number()};
    }
    if (type == "cylinder") {
        return Cylinder{value.at("from").vector(), value.at("to").vector(), value.at("radius").number()};
    }
    if (type == "plane") {
        return Plane{value.at("point").vector(), value.at("normal").vector()};
    }
    return mesh(value.at("file"));
}

std::filesystem::path ShapeReader::path_of(const Value& file) const {
    std::string name = file.text();
    std::ranges::replace(name, '\\', '/'); // As a scene from Windows has it.
    return folder_ / name;
}

Mesh ShapeReader::mesh_in(const std::filesystem::path& file) {
    const auto known = meshes_.find(file);
    return (known != meshes_.end() ? known : meshes_.emplace(file, read_mesh(file)).first)->second;
}

Mesh ShapeReader::mesh(const Value& file) {
    const std::filesystem::path path = path_of(file);
    try {
        return mesh_in(path);
    } catch (const InputError& error) {
        file.fail(error.what());
    }
}

} // namespace pl
