#include "sim/rigid_setup.h"

#include "base/text.h"
#include "geometry/mass_properties.h"
#include "material/stress.h"
#include "pliant/error.h"
#include "scene/materials.h"
#include "sim/loaded_part.h"
#include "sim/method.h"
#include "sim/rigid_surface.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

/// Of the smallest body's size.
constexpr double margin_share = 1e-4;
/// A loose body that is smooth would slide off anything in a static analysis, since no surface is quite level under it.
constexpr double least_static_friction = 1e-3;

template <class T>
double greatest_of(const Keyed<T>& keyed) {
    double most = 0;
    for (const Key<T>& key : keyed.keys()) {
        if constexpr (std::same_as<T, double>) {
            most = max(most, abs(key.value));
        } else {
            most = max(most, length(key.value));
        }
    }
    return most;
}

rigid::BodySetup body_as_drawn(const RigidDef& def, double& volume) {
    const MassProperties own =
        mass_properties_of(def.shapes, def.inertial ? 1 << 8 : 1 << 17); // With an inertial, only the volume is used.
    volume = own.volume;
    const double size = def.shapes.empty() ? 0 : max_norm(bounds_of(def.shapes).size());
    const auto is_open = [](const Shape& shape) {
        const Mesh* mesh = std::get_if<Mesh>(&shape.form);
        return mesh != nullptr && !mesh->closed();
    };
    const double least_volume = (std::ranges::any_of(def.shapes, is_open) ? 1e-6 : 0) * size * size * size;
    if (!def.inertial && !(own.volume > least_volume && determinant(own.inertia) > 0)) {
        throw InputError("bodies." + def.name + ".shape",
                         "it encloses no volume, so it has no mass; close its mesh, or give the body an \"inertial\"");
    }
    const auto [mass, center, inertia] =
        def.inertial.value_or(Inertial{def.density * own.volume, own.center, def.density * own.inertia});
    return {.name = def.name,
            .mass = mass,
            .center = center,
            .inertia = inertia,
            .size = size > 0 || mass == 0 ? size : sqrt(2 * trace(inertia) / mass),
            .velocity = def.velocity,
            .angular_velocity = def.angular_velocity};
}

/// A body with no extent of its own, such as the frame of a tool, takes the mean of the others.
void fill_in_sizes(std::vector<rigid::BodySetup>& bodies) {
    double sum = 0, count = 0;
    for (const rigid::BodySetup& body : bodies) {
        sum += body.size;
        count += body.size > 0 ? 1 : 0;
    }
    for (rigid::BodySetup& body : bodies) {
        body.size = body.size > 1e-6 * sum / max(count, 1.0) ? body.size : count > 0 ? sum / count : 1;
    }
}

std::vector<JointDef> with_rigid_ties(const Scene& scene, std::vector<std::size_t>& ties) {
    std::vector<JointDef> joints = scene.joints();
    const auto is_rigid = [&](BodyId id) { return scene.bodies()[id.index].method == BodyPlace::Method::rigid; };
    for (std::size_t t = 0; t < scene.ties().size(); ++t) {
        if (const TieDef& tie = scene.ties()[t]; is_rigid(tie.body) && is_rigid(tie.other)) {
            joints.push_back({.name = tie.name, .body = tie.body, .other = tie.other});
            ties.push_back(t);
        }
    }
    return joints;
}

rigid::LoadSetup resultants_of(const LoadDef& def, const RigidDef& body, const Vec3& center, const std::string& place) {
    rigid::LoadSetup load{.curves = curves_of(def), .point = center};
    const bool is_whole = std::holds_alternative<Set>(def.where);
    if (body.shapes.empty() && !is_whole) {
        throw InputError(place,
                         "the body has no shape to select from; leave this out, and the load acts at its centre");
    }
    if (body.shapes.empty()) {
        return load;
    }
    const TriangleSurface surface = triangles_of(body.shapes, {}, 128);
    const Selector selector(surface.points, surface.triangles, body.name);
    fem::LoadedPart part = is_whole ? fem::LoadedPart{} : loaded_part(selector, def.where, false, place);
    for (const FaceNodes& face : is_whole ? std::span(selector.surface().faces) : std::span<const FaceNodes>{}) {
        part.faces.push_back({face});
    }
    require_fit({def.pressure, def.traction}, part, surface.points, place);
    double measure = 0;
    Vec3 moment;
    const auto add = [&](double weight, const Vec3& point) {
        measure += weight;
        moment += weight * (point - center);
    };
    for (const auto& [nodes, weights] : part.faces) {
        const FaceVectors positions = positions_of(surface.points, nodes);
        for (int k = 0; k < face_rule_size; ++k) {
            const Vec3 point = positions.value(1, face_point(k)), normal = positions.area_vector(1, face_point(k));
            add(weights[k] * length(normal), point);
            load.area_vector += weights[k] * normal;
            load.area_moment += weights[k] * cross(point - center, normal);
        }
    }
    load.area = measure;
    const std::vector<Vec3>& nodes = surface.points.nodes;
    for (const auto& [from, to, middle] : part.edges) {
        add(length(nodes[to] - nodes[from]), (nodes[from] + nodes[to]) / 2.0);
    }
    std::ranges::for_each(part.nodes, [&](Index node) { add(1, nodes[node]); });
    load.point += is_whole && is_zero(def.traction) ? Vec3{} : moment / measure;
    return load;
}

void move_to_start(const Affine& start, rigid::BodySetup& body) {
    body.center = start(body.center);
    body.inertia = start.linear * body.inertia * transpose(start.linear);
    for (rigid::LoadSetup& load : body.loads) {
        load = {load.curves, start(load.point), load.area, start.linear * load.area_vector,
                start.linear * load.area_moment};
    }
}

double typical_force_of(const Scene& scene, const RigidPlan& plan) {
    double mass = 0, size = 0, force = 0;
    for (const rigid::BodySetup& body : plan.setup.bodies) {
        mass += body.mass;
        size = max(size, body.size);
        for (const rigid::LoadSetup& load : body.loads) {
            const auto& [pressure, traction, total, torque] = load.curves;
            force = max(force, load.area * (greatest_of(pressure) + greatest_of(traction)) + greatest_of(total) +
                                   greatest_of(torque) / body.size);
        }
    }
    for (const auto& [label, joint, drive] : plan.joints.joints) {
        const double of_drive = drive && drive->kind == Drive::Kind::force ? greatest_of(drive->value) : 0;
        force = max(force, max(of_drive, joint.friction) / joint.lever(joint.free_coordinate()));
    }
    force = max(force, mass * greatest_of(scene.def().gravity));
    return force > 0 ? force : (mass > 0 ? mass : 1) * size / (scene.def().time.end * scene.def().time.end);
}

/// A sphere alone is the same to contact however it has turned.
double most_degrees_of(const RigidDef& def, const BodySurface& surface, bool has_joint, bool automatic) {
    if (!has_joint && !def.inertial && surface.vertices.size() == 1) {
        return 30;
    }
    return !automatic ? 10 : has_joint ? 2 : 5;
}

/// In a static analysis, contact must be stiff beside the loads and beside any solid that the body presses on.
double static_stiffness(const Scene& scene, double typical_force, double margin) {
    double stiffness = 0.25 * typical_force / margin;
    for (const auto& [body, material] : materials_of(scene)) {
        if (scene.bodies()[body.index].method == BodyPlace::Method::fem) {
            stiffness = max(stiffness, lame_at_rest(law_of(*material)).mu * margin / margin_share);
        }
    }
    return stiffness;
}

/// In a static analysis, a mechanism that has nothing to swing can be far stiffer than what it presses on from the
/// start.
void stiffen_joints(double stiffness, JointPlan& plan) {
    std::vector<bool> swings(plan.starts.size() + 1);
    const auto assembly_of = [&](const constraints::Joint& joint) {
        return plan.mechanisms.assemblies[joint.sides[0].body];
    };
    for (const auto& [label, joint, drive] : plan.joints) {
        if (joint.type == JointType::hinge || joint.type == JointType::ball) {
            swings[assembly_of(joint)] = true;
        }
    }
    for (constraints::JointSetup& own : plan.joints) {
        own.joint.least_stiffness = swings[assembly_of(own.joint)] ? 0 : 100 * stiffness;
    }
}

void add_surfaces(const Scene& scene, const dynamics::Settings& settings, RigidPlan& plan) {
    const Mechanisms& mechanisms = plan.joints.mechanisms;
    const double smallest = std::ranges::min(plan.setup.bodies, {}, &rigid::BodySetup::size).size;
    const double margin = margin_share * smallest, gravity = greatest_of(scene.def().gravity);
    const double stiffness = settings.has_inertia() ? 0 : static_stiffness(scene, plan.setup.typical_force, margin);
    stiffen_joints(stiffness, plan.joints);
    for (std::size_t b = 0; b < plan.ids.size(); ++b) {
        const RigidDef& def = scene.rigid_bodies()[b];
        rigid::BodySetup& body = plan.setup.bodies[b];
        for (Index k = 0; k < RigidPlan::corner_count && (!scene.ties().empty() || scene.def().contact.stick); ++k) {
            body.points.push_back(
                {body.center + (k > 0 ? Mat3::diagonal(body.size)[static_cast<int>(k) - 1] : Vec3{})});
        }
        BodySurface& surface = plan.surfaces.emplace_back(surface_of_rigid(def.shapes, plan.joints.starts[b], body));
        surface.id = plan.ids[b];
        surface.bounds =
            surface.bounds.with(Bounds{body.center - splat(smallest / 2), body.center + splat(smallest / 2)});
        for (collision::Vertex& vertex : surface.vertices) { // It sets the margin of the search for contact.
            vertex.size = std::clamp(vertex.size, 0.02 * smallest, 0.4 * smallest);
        }
        surface.part.mass = mechanisms.groups[b] == 0 ? 0 : mechanisms.masses[b];
        surface.part.margin = scene.def().contact.gap ? 0 : margin;
        // However long the time step is, its weight stretches the springs of friction by little.
        surface.part.stiffness = max(stiffness, surface.part.mass * gravity / (0.06 * smallest));
        surface.part.least_friction = !settings.has_inertia() && body.is_loose ? least_static_friction : 0;
        surface.part.group = mechanisms.groups[b];
        surface.part.assembly = mechanisms.assemblies[b];
        body.most_degrees = most_degrees_of(def, surface, mechanisms.assemblies[b] != 0, !scene.def().time.step);
        if (settings.meets_particles && !def.shapes.empty()) {
            add_rigid_proxy(def.shapes, plan.joints.starts[b], scene.def().mpm.cell.value_or(body.size / 16),
                            mechanisms.groups[b] == 0, mechanisms.masses[b], body, surface);
        }
    }
}

/// A pendulum of a body's size takes over 150 steps to a swing, and a free body 30 to fall by its size.
double natural_step_of(const Scene& scene, const RigidPlan& plan) {
    const double gravity = greatest_of(scene.def().gravity);
    const auto time_of = [&](Index b) { return sqrt(plan.setup.bodies[b].size / gravity); };
    double step = HUGE_VAL;
    for (Index b = 0; b < plan.ids.size(); ++b) {
        step = plan.joints.mechanisms.assemblies[b] == 0 ? min(step, 0.05 * time_of(b)) : step;
    }
    for (const constraints::JointSetup& own : plan.joints.joints) {
        const bool swings = own.joint.type == JointType::hinge || own.joint.type == JointType::ball;
        step = min(step, (swings                                ? 0.025
                          : own.joint.type == JointType::slider ? 0.05
                                                                : HUGE_VAL) *
                             time_of(own.joint.sides[0].body));
    }
    return step;
}

/// How far a drive of position or velocity goes until `end`.
double travel_of(const Drive& drive, double end) {
    double travel = 0, from = 0;
    const auto go_to = [&](double to) {
        const double first = drive.value.at(from), last = drive.value.at(to);
        travel += drive.kind == Drive::Kind::position ? abs(last - first) : (to - from) * (abs(first) + abs(last)) / 2;
        from = to;
    };
    for (const Key<double>& key : drive.value.keys()) {
        go_to(std::clamp(key.time, 0.0, end));
    }
    go_to(end);
    return travel;
}

double driven_steps_of(const Scene& scene, const dynamics::Settings& settings, const RigidPlan& plan) {
    double steps = 0;
    for (const auto& [label, joint, drive] : plan.joints.joints) {
        if (joint.type == JointType::hinge && drive && drive->kind != Drive::Kind::force) {
            const double travel = travel_of(*drive, scene.def().time.end);
            // A body that has stopped at a limit leaves the step to the drive.
            const bool turns =
                settings.has_inertia() && (drive->kind == Drive::Kind::position || travel <= joint.high - joint.low);
            const double most = turns ? plan.setup.bodies[joint.sides[0].body].most_degrees * std::numbers::pi / 180
                                      : constraints::most_drive_radians;
            steps = max(steps, travel / most);
        }
    }
    return steps;
}

void find_loose_bodies(const Scene& scene, RigidPlan& plan) {
    std::vector<bool> is_tied(scene.bodies().size());
    for (const TieDef& tie : scene.ties()) {
        is_tied[tie.body.index] = is_tied[tie.other.index] = true;
    }
    for (std::size_t b = 0; b < plan.ids.size(); ++b) {
        rigid::BodySetup& body = plan.setup.bodies[b];
        body.is_loose = plan.joints.mechanisms.assemblies[b] == 0 && !is_tied[plan.ids[b].index];
        if (body.is_loose && body.mass == 0) {
            throw InputError("bodies." + body.name + ".inertial",
                             "the body has no mass, and nothing holds it; give it a mass, a joint or a tie");
        }
    }
}

} // namespace

RigidPlan plan_rigid_bodies(const Scene& scene, const dynamics::Settings& settings) {
    RigidPlan plan;
    plan.ids = ids_of(scene, BodyPlace::Method::rigid);
    if (plan.ids.empty()) {
        return plan;
    }
    std::vector<rigid::BodySetup>& bodies = plan.setup.bodies;
    for (const RigidDef& def : scene.rigid_bodies()) {
        bodies.push_back(body_as_drawn(def, plan.volumes.emplace_back()));
    }
    fill_in_sizes(bodies);
    plan.loads.resize(bodies.size());
    for (std::size_t l = 0; l < scene.loads().size(); ++l) {
        if (const auto [method, b] = scene.bodies()[scene.loads()[l].body.index]; method == BodyPlace::Method::rigid) {
            bodies[b].loads.push_back(resultants_of(scene.loads()[l], scene.rigid_bodies()[b], bodies[b].center,
                                                    fmt::format("loads.{}.select", l)));
            plan.loads[b].push_back(l);
        }
    }
    plan.joints = plan_joints(scene, with_rigid_ties(scene, plan.joint_ties), bodies, settings.has_inertia());
    find_loose_bodies(scene, plan);
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        move_to_start(plan.joints.starts[b], bodies[b]);
    }
    plan.setup.neighbours = constraints::neighbours_of(plan.joints.joints, static_cast<Index>(bodies.size()));
    plan.setup.typical_force = typical_force_of(scene, plan);
    plan.natural_step = natural_step_of(scene, plan);
    add_surfaces(scene, settings, plan);
    plan.driven_steps = driven_steps_of(scene, settings, plan);
    for (const rigid::BodySetup& body : bodies) { // Most of it is for the search for contact.
        plan.memory += 10'000 + 1500 * body.points.size();
    }
    return plan;
}

} // namespace pl
