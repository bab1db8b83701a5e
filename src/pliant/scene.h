// A scene is only a description. A Simulation is made from it, and runs.
// Any consistent units work. Every function here throws InputError on a bad value, and then changes nothing.
#pragma once

#include "pliant/ids.h"
#include "pliant/integrator.h"
#include "pliant/joint.h"
#include "pliant/material.h"
#include "pliant/motion.h"
#include "pliant/shape.h"
#include "pliant/variation.h"

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace pl {

struct TimeDef {
    double end = 1; ///< Where pl::run stops. It must be within 1e10 steps.
    int frames = 1; ///< pl::run writes results at this many equal intervals, and at the start.
    /// The longest time step. Explicit methods never exceed their stable time step (the CFL limit). Implicit ones take
    /// this one, or by default one that resolves the slowest vibration.
    std::optional<double> step{};
};

struct MpmDef {
    /// The grid spacing. By default, a twentieth of the side of a cube as large as the smallest body.
    std::optional<double> cell{};
    /// A rate, for quasi-static work. It slows all motion, that of a falling body too, as Damping::mass does.
    double damping = 0;
};

struct FemDef {
    Integrator integrator = Integrator::bdf2;
    Damping damping{};
};

struct ContactDef {
    /// Coulomb's coefficient between bodies. By default there is none.
    std::optional<double> friction{};
    bool enabled = true; ///< If not, solids pass through colliders, other bodies and themselves.
    bool stick = false;  ///< Bodies bond where they touch.
    /// The distance below which solids push each other apart. By default it follows their deformation.
    std::optional<double> gap{};
};

struct OutputDef {
    /// The arrays in snapshots and files. By default, all that apply; with an empty list, not even positions.
    std::optional<std::vector<std::string>> fields{};
};

/// Numbers of your own that every particle carries. They start at zero, and are in snapshots and saved states.
struct AttributeDef {
    static constexpr int max_components = 64;

    std::string name{};
    int components = 1;
};

struct SceneDef {
    TimeDef time{};
    Keyed<Vec3> gravity{};
    std::uint64_t seed = 0; ///< Scrambles every Sobol sequence.
    MpmDef mpm{};
    ContactDef contact{};
    OutputDef output{};
    FemDef fem{};
    std::vector<AttributeDef> attributes{};
};

/// The places of a body's particles, as a survey or a scan gives them.
struct PointCloud {
    std::vector<Vec3> points{};
    /// Each point stands for a cube of this side, before the shape's scale. By default it is estimated.
    std::optional<double> spacing{};
};

/// The stress that a body starts with: the sum of these two.
struct InitialStress {
    double pressure = 0;
    /// Gives the weight of what is above, under the gravity at time 0, and this many times that sideways.
    std::optional<double> k0{};
};

/// A body of particles (MPM).
struct ParticlesDef {
    std::string name{};
    Shape shape{};
    Material material{};
    Vec3 velocity{};
    Vec3 angular_velocity{}; ///< In radians, about the centre of mass.
    int particles_per_cell = 8;
    std::optional<PointCloud> cloud{}; ///< In place of the shape's form. Its transform still applies.
    std::vector<Variation> variations{};
    InitialStress initial_stress{};
};

/// A round nozzle that faces along `velocity`. What it pours is a body of particles.
struct EmitterDef {
    std::string name{};
    Material material{};
    Vec3 center{};
    double radius = 0;
    Vec3 velocity{};
    double start = 0;
    std::optional<double> stop{}; ///< By default, never.
    int particles_per_cell = 8;
};

/// Removes the particles that enter it.
struct SinkDef {
    std::string name{};
    Shape shape{};
};

/// The material of the elements in a named set of a mesh.
struct SetMaterial {
    std::string set{};
    Material material{};
};

/// A body of tetrahedra (FEM).
struct SolidDef {
    std::string name{};
    Shape shape{};
    /// One for the whole body, or one for each of a list of sets. Each element must be in exactly one of those.
    std::variant<Material, std::vector<SetMaterial>> material{};
    Vec3 velocity{};
    Vec3 angular_velocity{};              ///< In radians, about the centre of mass.
    std::optional<int> order{};           ///< 1 or 2. By default 2, whatever the mesh has.
    std::optional<double> element_size{}; ///< Needed for a shape that has no tetrahedra.
    std::vector<Variation> variations{};
};

/// A rigid body's mass and how it is spread, in the scene's axes.
struct Inertial {
    double mass = 0;
    Vec3 center{};
    Mat3 inertia{}; ///< About the centre.
};

/// A body that does not deform.
struct RigidDef {
    std::string name{};
    std::vector<Shape> shapes{}; ///< It is their union. With an `inertial` there may be none.
    double density = 0;
    Vec3 velocity{};
    Vec3 angular_velocity{};            ///< In radians, about the centre of mass.
    std::optional<Inertial> inertial{}; ///< In place of the density. A body on a joint may have a mass of zero.
};

/// A named set of a solid's mesh.
struct Set {
    std::string name{};
};

/// Of a shape, the nodes that are in it or on it at rest; or that part of the surface of particles. A box may be flat.
using Selection = std::variant<Set, Shape>;

/// A displacement boundary condition: it fixes part of a body, or prescribes its motion. Where supports
/// overlap they must agree, and the first takes the reaction.
struct SupportDef {
    std::string name{};
    BodyId body{};
    Selection where{};
    std::string axes = "xyz"; ///< The degrees of freedom that it constrains.
    Motion motion{};
};

/// Acts on a body's outer faces: those of a set, or the parts of them that are inside a shape. On a rigid body `where`
/// may be left as it is: a force then acts at the centre of mass, and a pressure or a traction on the whole surface.
struct LoadDef {
    BodyId body{};
    Selection where{};
    Keyed<double> pressure{}; ///< A follower load. Positive pushes into the body.
    Keyed<Vec3> traction{};   ///< A force per undeformed area, whose direction is fixed.
    /// Totals, whose directions are fixed. They are spread evenly over the faces or, if the selection has none, over
    /// its edges or else its nodes. So the force acts through the centre of those.
    Keyed<Vec3> force{}, torque{};
};

/// Bonds a body's outer faces, where they lie on another body.
struct TieDef {
    std::string name{};
    BodyId body{};
    std::optional<Selection> where{}; ///< By default, all that touches the other body.
    BodyId other{};
};

/// Contact between two bodies, in place of what the ContactDef says. They may be one body, for its self-contact.
struct ContactPairDef {
    BodyId body{}, other{};
    std::optional<double> friction{};
    bool enabled = true; ///< Bodies that a joint connects touch only if they have such a pair.
};

/// A rigid surface. It starts where its motion has it at time 0.
struct ColliderDef {
    std::string name{};
    Shape shape{};
    double friction = 0;     ///< Coulomb's coefficient.
    bool stick = false;      ///< Material that touches it stays with it.
    bool inside_out = false; ///< A container: solid everywhere but within the shape.
    Motion motion{};
    bool symmetry = false; ///< A plane of symmetry: it has no friction, and pulls as well as pushes.
};

/// Follows the material that starts at `point`.
struct ProbeDef {
    std::string name{};
    BodyId body{};
    Vec3 point{};
};

/// Where a body is among those of its method.
struct BodyPlace {
    enum class Method { mpm, fem, emitter, rigid };

    Method method = Method::mpm;
    std::size_t index = 0; ///< In Scene::particle_bodies, Scene::solids, Scene::emitters or Scene::rigid_bodies.
};

class Scene {
public:
    static constexpr std::size_t max_parts = 10'000; ///< Of each kind.
    static constexpr std::size_t max_name_bytes = 200;
    static constexpr std::size_t max_attributes = 100;
    static constexpr int max_frames = 1'000'000;
    static constexpr int max_particles_per_cell = 1000;

    explicit Scene(const SceneDef& def = {});

    BodyId add_particles(ParticlesDef def);
    BodyId add_solid(SolidDef def);
    BodyId add_rigid(RigidDef def);
    BodyId add_emitter(EmitterDef def);
    SinkId add_sink(SinkDef def);
    SupportId add_support(SupportDef def);
    LoadId add_load(LoadDef def);
    ColliderId add_collider(ColliderDef def);
    ProbeId add_probe(ProbeDef def);
    JointId add_joint(JointDef def);
    TieId add_tie(TieDef def);
    void add_contact_pair(ContactPairDef def);
    /// For a reader of files, to say what it found and did not use. Simulation::warnings passes it on.
    void add_warning(std::string warning) { warnings_.push_back(std::move(warning)); }

    const SceneDef& def() const { return def_; }
    const std::vector<ParticlesDef>& particle_bodies() const { return particle_bodies_; }
    const std::vector<SolidDef>& solids() const { return solids_; }
    const std::vector<RigidDef>& rigid_bodies() const { return rigid_bodies_; }
    const std::vector<EmitterDef>& emitters() const { return emitters_; }
    const std::vector<SinkDef>& sinks() const { return sinks_; }
    /// Bodies of all kinds, in the order of their ids.
    const std::vector<BodyPlace>& bodies() const { return bodies_; }
    const std::vector<SupportDef>& supports() const { return supports_; }
    const std::vector<LoadDef>& loads() const { return loads_; }
    const std::vector<ColliderDef>& colliders() const { return colliders_; }
    const std::vector<ProbeDef>& probes() const { return probes_; }
    const std::vector<JointDef>& joints() const { return joints_; }
    const std::vector<TieDef>& ties() const { return ties_; }
    const std::vector<ContactPairDef>& contact_pairs() const { return contact_pairs_; }

    /// Whether it has a body of particles or an emitter.
    bool has_particles() const { return !particle_bodies_.empty() || !emitters_.empty(); }

    const std::vector<std::string>& body_names() const { return body_names_; }
    const std::vector<std::string>& warnings() const { return warnings_; }

    /// Throws InputError if no body has this name.
    BodyId body(const std::string& name) const;
    SinkId sink(const std::string& name) const;
    SupportId support(const std::string& name) const;
    ColliderId collider(const std::string& name) const;
    ProbeId probe(const std::string& name) const;
    JointId joint(const std::string& name) const;
    TieId tie(const std::string& name) const;

    /// The files that its meshes and points came from. A run never replaces them. `read_scene` adds its own.
    void add_input_file(std::filesystem::path file) { input_files_.push_back(std::move(file)); }
    const std::vector<std::filesystem::path>& input_files() const { return input_files_; }

    /// A copy whose unset keys have the defaults of that format version. A resumed run keeps those that it began with.
    Scene with_defaults_of(int format_version) const;
    /// The version that was given to `with_defaults_of`, for the rules that no key can set.
    std::optional<int> defaults_version() const { return defaults_version_; }
    /// For a resumed run: the nodes and elements that the surface of a solid was filled with, by its place in `solids`.
    /// They are used in place of meshing it again, which another release may do otherwise.
    void set_stored_mesh(std::size_t solid, Tetrahedra mesh);
    const Tetrahedra* stored_mesh(std::size_t solid) const;

private:
    /// Checks the name of a part that is about to join a list, and returns the part's place in the scene.
    std::string admit(const std::string& name, const std::string& list) const;
    std::size_t index_of(const std::string& name, const std::string& list, const char* kind) const;
    template <class Def>
    std::size_t append(Def def, std::vector<Def>& parts, const std::string& list);
    template <class Def>
    BodyId append_body(Def def, std::vector<Def>& parts, BodyPlace::Method method);

    SceneDef def_;
    std::map<std::string, std::map<std::string, std::size_t>> indices_; ///< By the list, and then the part's name.
    std::vector<std::string> body_names_;
    std::vector<BodyPlace> bodies_;
    std::vector<SolidDef> solids_;
    std::vector<RigidDef> rigid_bodies_;
    std::vector<JointDef> joints_;
    std::vector<TieDef> ties_;
    std::vector<ContactPairDef> contact_pairs_;
    std::vector<SupportDef> supports_;
    std::vector<LoadDef> loads_;
    std::vector<ParticlesDef> particle_bodies_;
    std::vector<ColliderDef> colliders_;
    std::vector<ProbeDef> probes_;
    std::vector<EmitterDef> emitters_;
    std::vector<SinkDef> sinks_;
    std::vector<std::string> warnings_;
    std::vector<std::filesystem::path> input_files_;
    std::vector<std::shared_ptr<const Tetrahedra>> stored_meshes_;
    std::optional<int> defaults_version_;
};

} // namespace pl
