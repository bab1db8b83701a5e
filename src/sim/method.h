// What a simulation asks of its particles and of its system of dynamics alike.
#pragma once

#include "field/archive.h"
#include "math/peak_force.h"
#include "pliant/simulation.h"
#include "sim/grading.h"
#include "sim/steering.h"

#include <algorithm>
#include <map>

namespace pl {

/// The means since the last reading, and the force when it was greatest.
struct ForceReading {
    Vec3 force{}, torque{}, peak_force{};

    Reaction mean() const { return {force, torque}; }
};

/// Where several parts of one force are added, so are their peaks, which may not have come at the same time.
struct Reactions {
    std::vector<ForceReading> colliders, supports;
    std::vector<ForceReading> joints, ties; ///< These have no peaks.
    /// What the later of two bodies exerts on the earlier.
    std::map<std::pair<std::size_t, std::size_t>, ForceReading> contacts;
    std::vector<double> drives{}; ///< Of each joint.

    void add_collider(std::size_t collider, const ForceReading& part) { add(colliders[collider], 1, part); }
    void add_support(std::size_t support, const ForceReading& part) { add(supports[support], 1, part); }
    /// `other` exerts the force on `body`.
    void add_contact(BodyId body, BodyId other, const ForceReading& part) {
        add(contacts[std::minmax(body.index, other.index)], body.index < other.index ? 1 : -1, part);
    }

private:
    static void add(ForceReading& sum, double sign, const ForceReading& part) {
        sum = {sum.force + sign * part.force, sum.torque + sign * part.torque,
               sum.peak_force + sign * greater_of(part.peak_force, part.force)};
    }
};

/// The results of all bodies of one kind. Bodies and probes go by their ids in the scene.
class BodyKind {
public:
    virtual ~BodyKind() = default;

    virtual Totals totals(BodyId body) = 0;
    virtual PeakStress peak_stress(BodyId body) = 0;
    virtual double mass(BodyId body) = 0;
    virtual PointView points(BodyId body) = 0;
    virtual void find_stresses(BodyId body, Buffer<Mat3>& stresses) = 0;
    /// Fills in the points, the elements and the arrays that `output` asks for.
    virtual void add_arrays(BodyId body, const OutputDef& output, BodySnapshot& snapshot) = 0;
    // These two set those of its own probes, and leave the others.
    virtual void find_displacements(std::span<Vec3> probes) = 0;
    virtual void find_probe_stresses(std::span<Mat3> probes) = 0;
    /// One for each of the scene's loads, which is zero for those of other kinds.
    virtual std::vector<double> load_areas() const = 0;
};

/// Takes bodies through time together.
class Method {
public:
    virtual ~Method() = default;

    /// Steps until `time`, or until keep_going() says no. Throws SimulationError.
    virtual void advance_to(double time, FunctionRef<bool()> keep_going) = 0;
    virtual double time() const = 0;
    /// Between calls of advance_to.
    virtual void follow(const Steering& steering) = 0;

    /// Adds its own, after steps that took `elapsed`.
    virtual void find_reactions(double elapsed, Reactions& reactions) = 0;

    /// The mass that each sink has removed, or nothing if it has no part in that.
    virtual std::span<const double> drained() const { return {}; }
    virtual Statistics statistics() const = 0;
    /// Those that it has not yet given.
    virtual std::vector<std::string> take_warnings() = 0;
    virtual const FieldMeans& field_means() const = 0;

    // See RestartPoints.
    virtual void enable_restart_points(std::function<void()> on_restart_point) = 0;
    virtual void drop_caches() = 0;
    virtual void serialize(const Archive& archive) = 0;
};

/// The ids of the bodies of one kind, in their order among that kind.
std::vector<BodyId> ids_of(const Scene& scene, BodyPlace::Method method);

inline bool lists(const OutputDef& output, const char* field) {
    return output.fields && std::ranges::count(*output.fields, field) > 0;
}

inline bool wants(const OutputDef& output, const char* field) {
    return !output.fields || lists(output, field);
}

/// Says that a probe is not in its body.
[[noreturn]] void refuse_probe(const ProbeDef& probe, const std::string& body);
/// `other` is a kind and a quoted name.
[[noreturn]] void refuse_overlap(const std::string& body, const std::string& other, const Vec3& point,
                                 const std::string& advice);
const char* advice_for_body_inside(const ColliderDef& collider);

} // namespace pl
