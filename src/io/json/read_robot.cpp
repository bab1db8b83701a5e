#include "io/json/read_robot.h"

#include "io/json/keys.h"
#include "io/urdf/robot.h"

namespace pl {

void read_robot(const Value& value, ShapeReader& shapes, Scene& scene) {
    value.allow(keys_of("robot"));
    const Transform place = read_transform(value);
    RobotDef def{.name = value.at("name").text(),
                 .file = shapes.path_of(value.at("file")),
                 .rotate = place.rotate,
                 .translate = place.translate};
    for (const auto& [joint, drive] : value.members("drives")) {
        def.drives[joint] = read_drive(drive);
    }
    value.maybe("floating", def.floating, &Value::boolean);
    add_robot(scene, def, [&](const std::filesystem::path& file) { return shapes.mesh_in(file); });
}

} // namespace pl
