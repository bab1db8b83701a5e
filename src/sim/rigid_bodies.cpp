#include "sim/rigid_bodies.h"

#include "geometry/placed_shape.h"
#include "sim/solid_results.h"

#include <numeric>

namespace pl {

RigidBodies::RigidBodies(const Scene& scene, const DynamicsPlan& plan, Index first_point, std::size_t first_body,
                         Scratch& scratch)
    : scene_(&scene), plan_(&plan.rigid), first_point_(first_point), first_body_(first_body),
      bodies_(plan_->setup, plan.settings, scratch), executor_(&scratch.executor()) {
    require_probes_inside();
    if (!plan_->joints.joints.empty()) {
        joints_.emplace(plan_->joints.joints, plan_->setup, bodies_, first_point, first_body,
                        plan.settings.takes_means(), scratch);
    }
}

/// Any point moves with a body, but one that is far from it is more likely a mistake. A link's may be the tip of a
/// tool.
void RigidBodies::require_probes_inside() const {
    for (const ProbeDef& probe : scene_->probes()) {
        const auto [method, b] = scene_->bodies()[probe.body.index];
        if (method == BodyPlace::Method::rigid && !scene_->rigid_bodies()[b].inertial) {
            const Bounds bounds = bounds_of(scene_->rigid_bodies()[b].shapes);
            if (sqrt(bounds.squared_distance(probe.point)) > 0.1 * max_norm(bounds.size())) {
                refuse_probe(probe, scene_->rigid_bodies()[b].name);
            }
        }
    }
}

void RigidBodies::add_surfaces(std::vector<BodySurface>& surfaces) const {
    for (std::size_t b = 0; b < plan_->surfaces.size(); ++b) {
        BodySurface& surface = surfaces.emplace_back(plan_->surfaces[b]);
        for (collision::Vertex& vertex : surface.vertices) {
            vertex.point += first_point(b);
            vertex.rotation += vertex.rotation != max_items ? first_point(b) : 0;
        }
        for (coupling::PointLink& link : surface.links) {
            link.point += first_point(b);
        }
        surface.part.group += surface.part.group != 0 ? static_cast<Index>(first_body_) : 0;
    }
}

void RigidBodies::attach(dynamics::TimeStepper& stepper, const SceneContact* contact) {
    stepper_ = &stepper;
    contact_ = contact;
}

const rigid::State& RigidBodies::state_of(std::size_t body) {
    if (const std::int64_t steps = stepper_->steps(); std::exchange(fetched_at_, steps) != steps) {
        states_ = bodies_.states();
    }
    return states_[body];
}

Totals RigidBodies::totals(BodyId id) {
    const rigid::BodySetup& body = plan_->setup.bodies[index_of(id)];
    const rigid::State& state = state_of(index_of(id));
    return {body.mass,
            plan_->volumes[index_of(id)],
            kinetic_energy(state),
            0,
            body.center + state.pose.displacement,
            state.momentum.linear,
            state.momentum.angular};
}

RigidState RigidBodies::state(BodyId id) {
    const rigid::State& own = state_of(index_of(id));
    return {plan_->setup.bodies[index_of(id)].center + own.pose.displacement,
            own.pose.orientation.matrix() * plan_->joints.starts[index_of(id)].linear, own.velocity.linear,
            own.velocity.angular};
}

std::vector<double> RigidBodies::joint_positions() const {
    std::vector<double> positions;
    const std::vector<constraints::JointState> states =
        joints_ ? joints_->states() : std::vector<constraints::JointState>{};
    for (const JointDef& def : scene_->joints()) {
        positions.push_back(states[positions.size()].position / unit_of(def));
    }
    return positions;
}

const TriangleSurface& RigidBodies::drawn(std::size_t body) {
    if (!drawn_.contains(body)) {
        const BodySurface& surface = plan_->surfaces[body];
        drawn_[body] =
            drawn_surface(surface, contact_ != nullptr ? contact_->vertices(first_body_ + body) : surface.vertices);
    }
    return drawn_[body];
}

RigidBodies::Movement RigidBodies::movement_of(std::size_t body, std::span<const Vec3> points) {
    const rigid::State& state = state_of(body);
    const Mat3 turn = state.pose.orientation.change();
    Movement movement;
    for (const Vec3& point : points) {
        const Vec3 arm = point - plan_->setup.bodies[body].center;
        movement.displacements.push_back(state.pose.displacement + turn * arm);
        movement.velocities.push_back(state.velocity.linear + cross(state.velocity.angular, arm + turn * arm));
    }
    return movement;
}

PointView RigidBodies::points(BodyId id) {
    const std::vector<Vec3>& rest = drawn(index_of(id)).points.nodes;
    std::unique_ptr<StoredPoints>& stored = stored_points_[id.index];
    if (!stored) {
        std::vector<Index> places(rest.size());
        std::iota(places.begin(), places.end(), 0);
        stored = std::make_unique<StoredPoints>(StoredPoints{Field(*executor_), Buffer<Index>(*executor_, places)});
        stored->field.add("points", {entry<Vec3>("rest"), entry<Vec3>("displacement"), entry<Vec3>("velocity")})
            .resize(static_cast<Index>(rest.size()));
    }
    Subfield& points = stored->field.at("points");
    const Movement movement = movement_of(index_of(id), rest);
    points.upload<Vec3>("rest", rest);
    points.upload<Vec3>("displacement", movement.displacements);
    points.upload<Vec3>("velocity", movement.velocities);
    return {points.size(), detail::StoredNodes{stored->places.data(), points.view<Vec3>("rest"),
                                               points.view<Vec3>("displacement"), points.view<Vec3>("velocity")}};
}

void RigidBodies::add_arrays(BodyId id, const OutputDef& output, BodySnapshot& snapshot) {
    const TriangleSurface& surface = drawn(index_of(id));
    const Movement movement = movement_of(index_of(id), surface.points.nodes);
    std::ranges::transform(surface.points.nodes, movement.displacements, std::back_inserter(snapshot.points),
                           std::plus{});
    for (const Triangle& triangle : surface.triangles) {
        snapshot.triangles.insert(snapshot.triangles.end(), triangle.begin(), triangle.end());
    }
    const auto components = [](const Vec3& v) { return std::array{v.x, v.y, v.z}; };
    for (const auto& [name, values] :
         {std::pair{"displacement", &movement.displacements}, {"velocity", &movement.velocities}}) {
        if (wants(output, name)) {
            snapshot.point_arrays.push_back(array_of(name, *values, components));
        }
    }
}

void RigidBodies::find_displacements(std::span<Vec3> probes) {
    for (std::size_t p = 0; p < probes.size(); ++p) {
        if (const auto [method, b] = scene_->bodies()[scene_->probes()[p].body.index];
            method == BodyPlace::Method::rigid) {
            const Vec3 start = plan_->joints.starts[b](scene_->probes()[p].point);
            probes[p] = movement_of(b, {&start, 1}).displacements.front();
        }
    }
}

std::vector<double> RigidBodies::load_areas() const {
    std::vector<double> areas(scene_->loads().size());
    for (std::size_t b = 0; b < plan_->loads.size(); ++b) {
        for (std::size_t l = 0; l < plan_->loads[b].size(); ++l) {
            areas[plan_->loads[b][l]] = plan_->setup.bodies[b].loads[l].area;
        }
    }
    return areas;
}

void RigidBodies::follow(const Steering& steering) {
    for (const auto& [l, curves] : steering.loads) {
        if (const auto [method, b] = scene_->bodies()[scene_->loads()[l].body.index];
            method == BodyPlace::Method::rigid) {
            bodies_.set_load(b, std::ranges::find(plan_->loads[b], l) - plan_->loads[b].begin(), curves);
        }
    }
    for (const auto& [id, thrust] : steering.thrusts) {
        if (scene_->bodies()[id].method == BodyPlace::Method::rigid) {
            bodies_.set_thrust(index_of({id}), thrust);
        }
    }
    for (const auto& [j, drive] : steering.drives) {
        joints()->set_drive(j, converted(drive, scene_->joints()[j]));
    }
}

void RigidBodies::find_reactions(double to_force, Reactions& reactions) {
    const auto impulses = joints_ ? joints_->take_impulses() : std::vector<constraints::JointImpulse>{};
    for (std::size_t j = 0; j < impulses.size(); ++j) {
        const auto [force, torque] = to_force * impulses[j].whole;
        if (j < scene_->joints().size()) {
            reactions.joints[j] = {force, torque};
            reactions.drives[j] = to_force * impulses[j].drive;
        } else { // A tie's torque is about the origin, and its joint is at its body's centre.
            const std::size_t tie = plan_->joint_ties[j - scene_->joints().size()];
            reactions.ties[tie] = {force, torque + cross(totals(scene_->ties()[tie].body).center, force)};
        }
    }
}

void RigidBodies::serialize(const Archive& archive) {
    fetched_at_ = -1;
    if (joints_) {
        joints_->serialize(archive.within("joints"));
    }
}

} // namespace pl
