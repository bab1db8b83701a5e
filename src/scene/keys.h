// Every key of a scene, once: its name, member, range, unit and help. The checks of ranges (scene/ranges.h), the
// parser (io/json/key_reader.h), the schema and the fingerprint all follow from these tables.
//
// for_keys(Of<Def>{}, key) calls key(name, member, rule) for each key of a Def. The member is a pointer to one, or a
// FileOnly, or Parts. A key's default is its member's value in Def{}.
#pragma once

#include "pliant/study.h"
#include "scene/validate.h"

namespace pl::tables {

template <class T>
struct Of {};

/// Stands for the member of a key that has none, and gives its type in a file.
template <class T>
struct FileOnly {};

/// Stands for the member of a list that is added to a scene item by item.
template <class Def, class Result>
struct Parts {
    const std::vector<Def>& (Scene::*all)() const;
    Result (Scene::*add)(Def);
};

template <class Def, class Result>
Parts<Def, Result> parts(const std::vector<Def>& (Scene::*all)() const, Result (Scene::*add)(Def)) {
    return {all, add};
}

/// Of a list, it is that of each item. Every number must be finite as well.
enum Range {
    any,
    positive,
    not_negative,
    counting,  ///< From 1 to Rule::most.
    direction, ///< Not the zero vector.
    factors,   ///< One for each axis, and none of them 0. A file may give one number for all.
    bounded,   ///< A shape that can be filled.
};

struct Rule {
    std::string help{};
    const char* unit = "";
    Range range = any;
    std::int64_t most = 0;
    bool is_required = false; ///< In a file.
    bool is_in_files = true;
    std::vector<std::string> words{}; ///< Those that it may be. An enum's are in the order of its values.
    const char* noun = "";            ///< What a message calls one of them.
};

inline Rule required(Rule rule) {
    rule.is_required = true;
    return rule;
}

/// For a member that a file gives by other keys, or cannot give.
inline Rule not_in_files(Rule rule) {
    rule.is_in_files = false;
    return rule;
}

inline Rule one_of(std::vector<std::string> words, const char* noun, const char* help) {
    return {.help = help, .words = std::move(words), .noun = noun};
}

/// The first key of a Def that is one of several, whose word tells them apart in a file.
void tag(auto&& key, const char* name, const char* word, const char* help) {
    key(name, FileOnly<std::string>{}, required(one_of({word}, name, help)));
}

// Settings

void for_keys(Of<SceneDef> /*def*/, auto&& key) {
    key("time", &SceneDef::time, required({"When to stop, and how often to write"}));
    key("gravity", &SceneDef::gravity, {"None by default", "length / time^2"});
    key("seed", &SceneDef::seed, {"Scrambles every Sobol sequence"});
    key("mpm", &SceneDef::mpm, {"The background grid of the particles"});
    key("fem", &SceneDef::fem, {"The analysis type and damping of solids and rigid bodies"});
    key("contact", &SceneDef::contact, {"Contact between bodies"});
    key("output", &SceneDef::output, {"What the frames hold"});
    key("attributes", &SceneDef::attributes, not_in_files({"Numbers that every particle carries"}));
}

/// They are read in this order, after the bodies.
void for_keys(Of<Scene> /*def*/, auto&& key) {
    key("emitters", parts(&Scene::emitters, &Scene::add_emitter), {"Nozzles that pour particles"});
    key("sinks", parts(&Scene::sinks, &Scene::add_sink), {"Shapes that remove particles"});
    key("supports", parts(&Scene::supports, &Scene::add_support), {"Displacement boundary conditions"});
    key("loads", parts(&Scene::loads, &Scene::add_load), {"Pressures, tractions, forces and torques"});
    key("colliders", parts(&Scene::colliders, &Scene::add_collider), {"Rigid surfaces that bodies collide with"});
    key("probes", parts(&Scene::probes, &Scene::add_probe), {"Points whose displacement and stress are recorded"});
    key("joints", parts(&Scene::joints, &Scene::add_joint), {"Between rigid bodies, or from one to the world"});
    key("ties", parts(&Scene::ties, &Scene::add_tie), {"Bonds between the surfaces of two bodies"});
}

void for_keys(Of<TimeDef> /*def*/, auto&& key) {
    key("end", &TimeDef::end, required({"The last time", "time", positive}));
    key("frames", &TimeDef::frames, required({"The equal intervals between results", "", counting, Scene::max_frames}));
    key("step", &TimeDef::step, {"The longest time step; found from the scene by default", "time", positive});
}

void for_keys(Of<MpmDef> /*def*/, auto&& key) {
    key("cell", &MpmDef::cell, {"The grid spacing: a quarter of the thinnest part, or less", "length", positive});
    key("damping", &MpmDef::damping, {"It slows all motion, for quasi-static work", "1 / time", not_negative});
}

void for_keys(Of<FemDef> /*def*/, auto&& key) {
    key("integrator", &FemDef::integrator,
        one_of({"bdf2", "backward_euler", "explicit", "static"}, "integrator", "bdf2 by default"));
    key("damping", &FemDef::damping, {"Rayleigh damping"});
}

void for_keys(Of<Damping> /*def*/, auto&& key) {
    key("mass", &Damping::mass, {"Alpha", "1 / time", not_negative});
    key("stiffness", &Damping::stiffness, {"Beta", "time", not_negative});
}

void for_keys(Of<ContactDef> /*def*/, auto&& key) {
    key("friction", &ContactDef::friction, {"Coulomb's coefficient between bodies", "", not_negative});
    key("gap", &ContactDef::gap, {"The distance below which solids push each other apart", "length", positive});
    key("enabled", &ContactDef::enabled, {"If false, solids and rigid bodies pass through everything"});
    key("stick", &ContactDef::stick, {"Bodies bond where they touch"});
    key("pairs", FileOnly<std::vector<ContactPairDef>>{}, {"Exceptions, each for two bodies"});
}

void for_keys(Of<ContactPairDef> /*def*/, auto&& key) {
    key("body", &ContactPairDef::body, required({"The name of a body"}));
    key("other", &ContactPairDef::other, required({"That of another, or the same for self-contact"}));
    key("friction", &ContactPairDef::friction, {"In place of contact.friction", "", not_negative});
    key("enabled", &ContactPairDef::enabled, {"If false, they pass through each other"});
}

void for_keys(Of<OutputDef> /*def*/, auto&& key) {
    key("fields", &OutputDef::fields, one_of(output_fields(), "field", "The arrays to write; [] writes no frames"));
}

void for_keys(Of<AttributeDef> /*def*/, auto&& key) {
    key("name", &AttributeDef::name, required({"That of its array"}));
    key("components", &AttributeDef::components, {"1 by default", "", counting, AttributeDef::max_components});
}

// Bodies

template <class Def>
void for_name(auto&& key) {
    key("name", &Def::name, required({"Its name in the results"}));
}

template <class Def>
void for_speeds(auto&& key) {
    key("velocity", &Def::velocity, {"The initial velocity", "length / time"});
    key("angular_velocity", &Def::angular_velocity, {"The initial one, about the centre of mass", "radians / time"});
}

template <class Def>
void for_particles(auto&& key) {
    key("material", &Def::material, required({"The name of one of the materials"}));
    key("particles_per_cell", &Def::particles_per_cell, {"8 by default", "", counting, Scene::max_particles_per_cell});
}

void for_keys(Of<ParticlesDef> /*def*/, auto&& key) {
    tag(key, "method", "mpm", "Particles");
    for_name<ParticlesDef>(key);
    key("shape", &ParticlesDef::shape, required({"Its shape at rest", "", bounded}));
    for_particles<ParticlesDef>(key);
    for_speeds<ParticlesDef>(key);
    key("initial_stress", &ParticlesDef::initial_stress, {"None by default"});
}

void for_keys(Of<InitialStress> /*def*/, auto&& key) {
    key("pressure", &InitialStress::pressure, {"The same everywhere", "stress"});
    key("k0", &InitialStress::k0, {"The weight of what is above, and this many times that sideways", "", not_negative});
}

void for_keys(Of<SolidDef> /*def*/, auto&& key) {
    tag(key, "method", "fem", "Tetrahedra");
    for_name<SolidDef>(key);
    key("shape", &SolidDef::shape, required({"Its shape at rest", "", bounded}));
    key("material", &SolidDef::material, required({"The name of a material, or one for each set of the mesh"}));
    for_speeds<SolidDef>(key);
    key("order", &SolidDef::order, {"2 by default", "", counting, 2});
    key("element_size", &SolidDef::element_size, {"To mesh a shape that has no tetrahedra", "length", positive});
}

void for_keys(Of<RigidDef> /*def*/, auto&& key) {
    tag(key, "method", "rigid", "A body that does not deform");
    for_name<RigidDef>(key);
    key("shape", &RigidDef::shapes, {"One shape, or the union of several", "", bounded});
    key("material", FileOnly<std::string>{}, {"The name of the material whose density it has"});
    key("density", &RigidDef::density, not_in_files({"That of its material", "mass / length^3", not_negative}));
    for_speeds<RigidDef>(key);
    key("inertial", &RigidDef::inertial, {"Its mass and inertia, in place of a material"});
}

void for_keys(Of<Inertial> /*def*/, auto&& key) {
    key("mass", &Inertial::mass, required({"It may be 0 for a body on a joint", "mass", not_negative}));
    key("center", &Inertial::center, required({"The centre of mass", "length"}));
    key("inertia", &Inertial::inertia, required({"About the centre: xx, yy, zz, xy, yz, xz", "mass length^2"}));
}

void for_keys(Of<EmitterDef> /*def*/, auto&& key) {
    for_name<EmitterDef>(key);
    for_particles<EmitterDef>(key);
    key("center", &EmitterDef::center, required({"Of the nozzle", "length"}));
    key("radius", &EmitterDef::radius, required({"Of the nozzle", "length", positive}));
    key("velocity", &EmitterDef::velocity, required({"Of the jet", "length / time", direction}));
    key("start", &EmitterDef::start, {"0 by default", "time", not_negative});
    key("stop", &EmitterDef::stop, {"Never, by default", "time"});
}

// What acts on bodies

void for_keys(Of<SinkDef> /*def*/, auto&& key) {
    for_name<SinkDef>(key);
    key("shape", &SinkDef::shape, required({"It removes the particles that enter this"}));
}

void for_keys(Of<ColliderDef> /*def*/, auto&& key) {
    for_name<ColliderDef>(key);
    key("shape", &ColliderDef::shape, required({"Its shape, before any motion"}));
    key("friction", &ColliderDef::friction, {"Coulomb's coefficient", "", not_negative});
    key("stick", &ColliderDef::stick, {"What touches it moves with it"});
    key("inside_out", &ColliderDef::inside_out, {"A container"});
    key("symmetry", &ColliderDef::symmetry, {"A plane of symmetry, which also pulls"});
    key("motion", &ColliderDef::motion, {"Prescribed, from where it is drawn"});
}

void for_keys(Of<SupportDef> /*def*/, auto&& key) {
    for_name<SupportDef>(key);
    key("body", &SupportDef::body, required({"The name of a body"}));
    key("select", &SupportDef::where, required({"Where on the body"}));
    key("axes", &SupportDef::axes, {"The degrees of freedom that it constrains; xyz by default"});
    key("motion", &SupportDef::motion, {"Prescribed, from where it is drawn"});
}

void for_keys(Of<LoadDef> /*def*/, auto&& key) {
    key("body", &LoadDef::body, required({"The name of a body"}));
    key("select", &LoadDef::where, {"Where on the body; only a rigid body needs none"});
    key("pressure", &LoadDef::pressure, {"It follows the surface; positive pushes in", "stress"});
    key("traction", &LoadDef::traction, {"A force per undeformed area, in a fixed direction", "stress"});
    key("force", &LoadDef::force, {"A total, spread evenly over the selection", "force"});
    key("torque", &LoadDef::torque, {"A total, spread evenly over the selection", "force length"});
}

void for_keys(Of<ProbeDef> /*def*/, auto&& key) {
    for_name<ProbeDef>(key);
    key("body", &ProbeDef::body, required({"The name of a body"}));
    key("point", &ProbeDef::point, required({"Where it starts", "length"}));
}

void for_keys(Of<JointDef> /*def*/, auto&& key) {
    for_name<JointDef>(key);
    key("type", &JointDef::type, required(one_of({"fixed", "hinge", "slider", "ball"}, "type", "The kind of joint")));
    key("body", &JointDef::body, required({"The name of a rigid body"}));
    key("other", &JointDef::other, {"That of another; the world by default"});
    key("point", &JointDef::point, {"Where it is; a hinge and a ball joint need one", "length"});
    key("axis", &JointDef::axis, {"A hinge and a slider need one", "", direction});
    key("limits", &JointDef::limits, {"[low, high] of its position", "degrees or length"});
    key("damping", &JointDef::damping, {"A force for a unit of speed, or a torque for radians", "", not_negative});
    key("friction", &JointDef::friction, {"Dry friction", "force or torque", not_negative});
    key("drive", &JointDef::drive, {"A motor, with one of position, velocity and force"});
    key("mimic", &JointDef::mimic, {"Its position follows that of another joint"});
}

void for_keys(Of<Drive> /*def*/, auto&& key) {
    key("position", FileOnly<Keyed<double>>{}, {"The position to follow", "degrees or length"});
    key("velocity", FileOnly<Keyed<double>>{}, {"The velocity to follow", "degrees / time or length / time"});
    key("force", FileOnly<Keyed<double>>{}, {"What it applies", "force or torque"});
    key("kind", &Drive::kind, not_in_files(one_of({"position", "velocity", "force"}, "kind", "What the value is")));
    key("value", &Drive::value, not_in_files({"Its position, velocity or force"}));
    key("max_force", &Drive::max_force, {"To follow with; no limit by default", "force or torque", positive});
}

void for_keys(Of<Mimic> /*def*/, auto&& key) {
    key("joint", &Mimic::joint, required({"The name of a hinge or a slider"}));
    key("multiplier", &Mimic::multiplier, {"Of that joint's position; 1 by default"});
    key("offset", &Mimic::offset, {"It is added to the product", "degrees or length"});
}

void for_keys(Of<TieDef> /*def*/, auto&& key) {
    for_name<TieDef>(key);
    key("body", &TieDef::body, required({"The name of a body"}));
    key("select", &TieDef::where, {"Where on it; by default, all that touches the other"});
    key("other", &TieDef::other, required({"The name of the body that it is bonded to"}));
}

// Shapes and motions. In a file, a shape has the keys of its form and those of its Transform.

void for_keys(Of<Box> /*def*/, auto&& key) {
    tag(key, "type", "box", "Along the axes");
    key("min", &Box::min, required({"The lowest corner", "length"}));
    key("max", &Box::max, required({"The highest corner", "length"}));
}

void for_keys(Of<Sphere> /*def*/, auto&& key) {
    tag(key, "type", "sphere", "A ball");
    key("center", &Sphere::center, required({"The centre", "length"}));
    key("radius", &Sphere::radius, required({"The radius", "length", positive}));
}

void for_keys(Of<Cylinder> /*def*/, auto&& key) {
    tag(key, "type", "cylinder", "With flat ends");
    key("from", &Cylinder::from, required({"The centre of one end", "length"}));
    key("to", &Cylinder::to, required({"That of the other", "length"}));
    key("radius", &Cylinder::radius, required({"The radius", "length", positive}));
}

void for_keys(Of<Plane> /*def*/, auto&& key) {
    tag(key, "type", "plane", "A half-space");
    key("point", &Plane::point, required({"On the plane", "length"}));
    key("normal", &Plane::normal, required({"It is solid behind this", "", direction}));
}

void for_keys(Of<Mesh> /*def*/, auto&& key) {
    tag(key, "type", "mesh", "A surface, or tetrahedra");
    key("file", FileOnly<std::string>{}, required({"Relative to the scene file"}));
}

void for_keys(Of<PointCloud> /*def*/, auto&& key) {
    tag(key, "type", "points", "For a body of particles");
    key("file", FileOnly<std::string>{}, required({"Relative to the scene file"}));
    key("spacing", &PointCloud::spacing, {"Each point stands for a cube of this side", "length", positive});
}

void for_keys(Of<Transform> /*def*/, auto&& key) {
    key("scale", &Transform::scale, {"About the origin; it comes first", "", factors});
    key("rotate", &Transform::rotate, {"After the scale"});
    key("translate", &Transform::translate, {"After the rotation", "length"});
}

template <class Def>
    requires std::same_as<Def, Rotation> || std::same_as<Def, Turn>
void for_keys(Of<Def> /*def*/, auto&& key) {
    key("axis", &Def::axis, required({"By the right-hand rule", "", direction}));
    key("degrees", &Def::degrees, required({"The angle", "degrees"}));
    key("about", &Def::about, {"A point on the axis", "length"});
}

void for_keys(Of<Motion> /*def*/, auto&& key) {
    key("rotate", &Motion::rotate, {"It comes first"});
    key("translate", &Motion::translate, {"After the rotation", "length"});
}

// Materials. A model lists its own numbers, with their ranges: see pliant/materials/common.h.

template <class Model>
    requires requires { Model::parameters(); }
void for_keys(Of<Model> /*def*/, auto&& key) {
    tag(key, "model", Model::name, "The constitutive model");
    for (const Parameter<Model>& own : Model::parameters()) {
        key(own.name, own.member,
            {.help = describe_range(own.above, own.below, own.may_be_zero, Model{}.*own.member),
             .is_required = !own.may_be_zero});
    }
    if constexpr (std::same_as<Model, Hyperelastic>) {
        key("energy", &Model::energy, required({"A formula of J, I1, I2, C11 to C33, E11 to E33 and the parameters"}));
        key("parameters", &Model::coefficients, {"By name"});
        key("fibre", &Model::fibre, {"The first axis of the strains; it turns with the body's shape", "", direction});
        key("sheet", &Model::sheet, {"The second axis of the strains", "", direction});
    }
}

// Studies

using Distribution = decltype(StudyInput::distribution);

void for_keys(Of<Study> /*def*/, auto&& key) {
    key("samples", &Study::samples, {"In each replicate", "", counting, Study::max_runs});
    key("replicates", &Study::replicates, {"Their spread gives the error bars", "", counting, 10'000});
    key("sensitivity", &Study::sensitivity, {"Whether to find Sobol indices"});
    key("inputs", FileOnly<std::map<std::string, Distribution>>{}, required({"By the path of a number in the scene"}));
    key("outputs", FileOnly<std::map<std::string, StudyOutput>>{}, required({"By a name of your own"}));
}

void for_keys(Of<Distribution> /*def*/, auto&& key) {
    key("uniform", FileOnly<std::array<double, 2>>{}, {"[low, high]"});
    key("normal", FileOnly<std::array<double, 2>>{}, {"[mean, deviation]"});
    key("lognormal", FileOnly<std::array<double, 2>>{}, {"[mean, deviation] of the logarithm"});
    key("field", FileOnly<CorrelatedField>{}, {"It varies in space"});
}

void for_keys(Of<CorrelatedField> /*def*/, auto&& key) {
    key("mean", &CorrelatedField::mean, required({"Over space and samples", "", positive}));
    key("deviation", &CorrelatedField::deviation, required({"Likewise", "", not_negative}));
    key("correlation_length", &CorrelatedField::correlation_length,
        required({"Places much nearer than this are alike", "length", positive}));
}

void for_keys(Of<StudyOutput> /*def*/, auto&& key) {
    key("column", &StudyOutput::column, required({"Of history.csv"}));
    key("take", &StudyOutput::take, one_of({"last", "min", "max", "mean"}, "choice", "last by default"));
}

template <class Def>
concept HasKeys = requires { for_keys(Of<Def>{}, 0); };

template <class Member>
concept IsStored = std::is_member_object_pointer_v<Member>;

} // namespace pl::tables
