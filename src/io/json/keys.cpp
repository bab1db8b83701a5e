#include "io/json/keys.h"

#include "scene/validate.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

using Keys = std::vector<KeyInfo>;
using Sections = std::map<std::string, Keys>;

constexpr bool required = true;

Keys operator+(Keys keys, const Keys& more) {
    keys.insert(keys.end(), more.begin(), more.end());
    return keys;
}

Sections settings() {
    return {
        {"scene",
         {{"version", "whole", "Of the format: 1"},
          {"$schema", "text", "Where editors find the schema"},
          {"time", "time", "When to stop, and how often to write", required},
          {"gravity", "vector|keyed_vector", "An acceleration; none by default"},
          {"seed", "whole", "Scrambles every Sobol sequence"},
          {"materials", "{material}", "Constitutive models, by name"},
          {"bodies", "[body]", "Bodies of particles, solids and rigid bodies"},
          {"joints", "[joint]", "Between rigid bodies, or from one to the world"},
          {"ties", "[tie]", "Bonds between the surfaces of two bodies"},
          {"robots", "[robot]", "Links and joints from URDF files"},
          {"colliders", "[collider]", "Rigid surfaces that bodies collide with"},
          {"supports", "[support]", "Displacement boundary conditions"},
          {"loads", "[load]", "Pressures, tractions, forces and torques"},
          {"probes", "[probe]", "Points whose displacement and stress are recorded"},
          {"emitters", "[emitter]", "Nozzles that pour particles"},
          {"sinks", "[sink]", "Shapes that remove particles"},
          {"mpm", "mpm", "The background grid of the particles"},
          {"fem", "fem", "The analysis type and damping of solids"},
          {"contact", "contact", "Contact between bodies"},
          {"output", "output", "What the frames hold"},
          {"study", "study", "Uncertain inputs, for pliant study"}}},
        {"time",
         {{"end", "positive", "The last time", required},
          {"frames", "whole", "Results are written at this many equal intervals, and at 0", required},
          {"step", "positive", "The longest time step; found from the scene by default"}}},
        {"mpm",
         {{"cell", "positive", "The grid spacing: a quarter of the thinnest part, or less"},
          {"damping", "number", "A rate that slows all motion, for quasi-static work"}}},
        {"fem",
         {{"integrator",
           "word",
           "bdf2 by default",
           false,
           {"bdf2", "backward_euler", "explicit", "static"}}, // As in the enum.
          {"damping", "damping", "Rayleigh damping"}}},
        {"damping", {{"mass", "number", "Alpha, a rate: 1 / time"}, {"stiffness", "number", "Beta, a time"}}},
        {"contact",
         {{"friction", "number", "Coulomb's coefficient between bodies"},
          {"gap", "positive", "The distance below which solids push each other apart"},
          {"enabled", "boolean", "If false, solids pass through everything"},
          {"stick", "boolean", "Bodies bond where they touch"},
          {"pairs", "[contact_pair]", "Exceptions for two bodies"}}},
        {"output", {{"fields", "[word]", "The arrays to write; [] writes no frames", false, output_fields()}}},
    };
}

Sections parts() {
    const KeyInfo name{"name", "text", "Its name in the results", required},
        body{"body", "text", "The name of a body", required}, shape{"shape", "shape", "Its shape at rest", required},
        select{"select", "select", "Where on the body", required},
        motion{"motion", "motion", "Prescribed, from where it is drawn"},
        material{"material", "text", "The name of one of the materials", required},
        per_cell{"particles_per_cell", "whole", "8 by default"};
    const Keys speeds{
        {"velocity", "vector", "The initial velocity"},
        {"angular_velocity", "vector", "The initial one, in radians per unit of time, about the centre of mass"}};
    return {
        {"body.mpm", Keys{name, {"method", "word", "Particles", required, {"mpm"}}, material, shape} + speeds +
                         Keys{per_cell, {"initial_stress", "initial_stress", "None by default"}}},
        {"initial_stress",
         {{"pressure", "number", "The same everywhere"},
          {"k0", "number", "The weight of what is above, and this many times that sideways"}}},
        {"body.fem",
         Keys{name,
              {"method", "word", "Tetrahedra", required, {"fem"}},
              {"material", "text|{text}", "The name of a material, or one for each set of the mesh", required},
              shape} +
             speeds +
             Keys{{"order", "whole", "1 or 2; 2 by default"},
                  {"element_size", "positive", "To mesh a shape that has no tetrahedra"}}},
        {"body.rigid", Keys{name,
                            {"method", "word", "A body that does not deform", required, {"rigid"}},
                            {"material", "text", "The name of the material whose density it has"},
                            {"shape", "shape|[shape]", "One shape, or the union of several"}} +
                           speeds + Keys{{"inertial", "inertial", "In place of a material"}}},
        {"inertial",
         {{"mass", "number", "It may be 0", required},
          {"center", "vector", "Of mass", required},
          {"inertia", "[number]", "xx, yy, zz, xy, yz, xz, about the centre", required}}},
        {"material.rigid",
         {{"model", "word", "For rigid bodies", required, {"rigid"}}, {"density", "positive", "Over 0", required}}},
        {"joint",
         {name,
          {"type", "word", "The kind of joint", required, {"fixed", "hinge", "slider", "ball"}},
          body,
          {"other", "text", "The name of a body; the world by default"},
          {"point", "vector", "Where it is"},
          {"axis", "vector", "Of a hinge or a slider"},
          {"limits", "pair", "[low, high]"},
          {"damping", "number", "Viscous"},
          {"friction", "number", "A force or a torque"},
          {"drive", "drive", "A motor"},
          {"mimic", "mimic", "It follows another joint"}}},
        {"drive",
         {{"position", "number|keyed_number", "To follow"},
          {"velocity", "number|keyed_number", "To follow"},
          {"force", "number|keyed_number", "Or a torque"},
          {"max_force", "positive", "No limit by default"}}},
        {"mimic",
         {{"joint", "text", "The name of a joint", required},
          {"multiplier", "number", "1 by default"},
          {"offset", "number", "0 by default"}}},
        {"tie",
         {name,
          body,
          {"select", "select", "By default, all that touches"},
          {"other", "text", "The name of a body", required}}},
        {"robot",
         {name,
          {"file", "text", "A URDF file", required},
          {"drives", "{drive}", "By the names of the file's joints"},
          {"rotate", "rotation", "It comes first"},
          {"translate", "vector", "After the rotation"},
          {"floating", "boolean", "If true, the root link is not fixed to the world"}}},
        {"contact_pair",
         {body,
          {"other", "text", "The name of a body", required},
          {"friction", "number", "Coulomb's coefficient"},
          {"enabled", "boolean", "If false, they pass through each other"}}},
        {"collider",
         {name,
          shape,
          {"friction", "number", "Coulomb's coefficient"},
          {"stick", "boolean", "What touches it moves with it"},
          {"inside_out", "boolean", "A container"},
          {"symmetry", "boolean", "A plane of symmetry, which also pulls"},
          motion}},
        {"support",
         {name, body, select, {"axes", "text", "The degrees of freedom that it constrains; xyz by default"}, motion}},
        {"load",
         {body,
          {"select", "select", "Where on the body; a rigid body needs none"},
          {"pressure", "number|keyed_number", "It follows the surface; positive pushes in"},
          {"traction", "vector|keyed_vector", "A force per undeformed area, in a fixed direction"},
          {"force", "vector|keyed_vector", "A total, spread evenly over the selection"},
          {"torque", "vector|keyed_vector", "A total, spread evenly over the selection"}}},
        {"probe", {name, body, {"point", "vector", "Where it starts", required}}},
        {"emitter",
         {name,
          material,
          {"center", "vector", "Of the nozzle", required},
          {"radius", "positive", "Of the nozzle", required},
          {"velocity", "vector", "Of the jet", required},
          {"start", "number", "A time"},
          {"stop", "number", "A time"},
          per_cell}},
        {"sink", {name, shape}},
        {"select",
         {{"set", "text", "A set of the mesh: see pliant info"}, {"shape", "shape", "The nodes in it or on it"}}},
    };
}

Sections shapes_and_motions() {
    const auto shape = [](const char* type, const Keys& own) {
        return std::pair{fmt::format("shape.{}", type),
                         own + Keys{{"type", "word", "The kind of shape", required, {type}},
                                    {"scale", "number|vector", "About the origin; it comes first"},
                                    {"rotate", "rotation", "After the scale"},
                                    {"translate", "vector", "After the rotation"}}};
    };
    const KeyInfo radius{"radius", "positive", "The radius", required},
        file{"file", "text", "Relative to the scene file", required},
        axis{"axis", "vector", "By the right-hand rule", required}, about{"about", "vector", "A point on the axis"};
    return {
        shape("box",
              {{"min", "vector", "The lowest corner", required}, {"max", "vector", "The highest corner", required}}),
        shape("sphere", {{"center", "vector", "The centre", required}, radius}),
        shape("cylinder", {{"from", "vector", "The centre of one end", required},
                           {"to", "vector", "That of the other", required},
                           radius}),
        shape("plane", {{"point", "vector", "On the plane", required},
                        {"normal", "vector", "It is solid behind this", required}}),
        shape("mesh", {file}),
        shape("points", {file, {"spacing", "positive", "Each point stands for a cube of this side"}}),
        {"rotation", {axis, {"degrees", "number", "The angle", required}, about}},
        {"turn", {axis, {"degrees", "number|keyed_number", "The angle", required}, about}},
        {"motion", {{"rotate", "turn", "It comes first"}, {"translate", "vector|keyed_vector", "After the rotation"}}},
        {"keyed_number",
         {{"keys", "[number_key]", "[time, value]: linear between keys, and constant outside them", required}}},
        {"keyed_vector",
         {{"keys", "[vector_key]", "[time, [x, y, z]]: linear between keys, and constant outside them", required}}},
    };
}

Sections studies() {
    return {
        {"study",
         {{"samples", "whole", "In each replicate"},
          {"replicates", "whole", "Their spread gives the error bars"},
          {"sensitivity", "boolean", "Whether to find Sobol indices"},
          {"inputs", "{distribution}", "By the path of a number in the scene", required},
          {"outputs", "{study_output}", "By a name of your own", required}}},
        {"distribution",
         {{"uniform", "pair", "[low, high]"},
          {"normal", "pair", "[mean, deviation]"},
          {"lognormal", "pair", "[mean, deviation] of the logarithm"},
          {"field", "field", "It varies in space"}}},
        {"field",
         {{"mean", "number", "Over space and samples", required},
          {"deviation", "number", "Likewise", required},
          {"correlation_length", "positive", "Places much nearer than this are alike", required}}},
        {"study_output",
         {{"column", "text", "Of history.csv", required},
          {"take", "word", "last by default", false, {"last", "min", "max", "mean"}}}}, // As in the enum.
    };
}

template <class Model>
Keys keys_of_model() {
    Keys keys{{"model", "word", "The constitutive model", required, {Model::name}}};
    for (const Parameter<Model>& own : Model::parameters()) {
        const std::string range = !own.may_be_zero           ? fmt::format("Over {:g}", own.above)
                                  : Model{}.*own.member == 0 ? "0 by default"
                                                             : "At least 0, and no limit by default";
        keys.push_back({own.name, "number",
                        own.below < largest_number ? fmt::format("{}, and under {:g}", range, own.below) : range,
                        !own.may_be_zero});
    }
    return keys;
}

template <class... Models>
Sections materials(std::type_identity<std::variant<Models...>> /*list*/) {
    Sections all{{fmt::format("material.{}", Models::name), keys_of_model<Models>()}...};
    Keys& formula = all.at("material.hyperelastic");
    formula = formula +
              Keys{{"energy", "text", "A formula of J, I1, I2, C11 to C33, E11 to E33 and the parameters", required},
                   {"parameters", "{number|keyed_number}", "By name"},
                   {"fibre", "vector", "The first axis of the strains; it turns with the body's shape"},
                   {"sheet", "vector", "The second axis of the strains"}};
    return all;
}

} // namespace

const Sections& sections() {
    static const Sections all = [] {
        Sections merged = materials(std::type_identity<Material>{});
        for (const auto group : {settings, parts, shapes_and_motions, studies}) {
            merged.merge(group());
        }
        return merged;
    }();
    return all;
}

std::vector<std::string> keys_of(const std::string& section) {
    std::vector<std::string> names;
    std::ranges::transform(sections().at(section), std::back_inserter(names), &KeyInfo::name);
    return names;
}

const std::vector<std::string>& words_of(const std::string& section, const std::string& key) {
    return std::ranges::find(sections().at(section), key, &KeyInfo::name)->words;
}

} // namespace pl
