#pragma once

#include "pliant/body_view.h"
#include "pliant/device.h"
#include "pliant/scene.h"
#include "pliant/snapshot.h"

#include <concepts>
#include <functional>
#include <memory>
#include <span>

namespace pl {

class Executor;

struct Statistics {
    std::size_t particles = 0;
    std::size_t elements = 0;
    std::int64_t steps = 0; ///< Of the particles or of the solids, whichever have taken more.
    std::int64_t sorts = 0; ///< How often the particles have been sorted, the first time included.
    double step = 0;        ///< The current time step. It shortens as material speeds up or stiffens.
    std::size_t memory = 0; ///< An estimate of the bytes needed, with one snapshot.
    std::size_t nodes = 0;
    std::int64_t newton_iterations = 0, linear_iterations = 0; ///< Of static and implicit steps, failed ones included.
    double contact_seconds = 0;                                ///< Spent in finding where solids touch.
    std::size_t rigid_bodies = 0;
};

/// A position of a collider or a support: rotated about the axis of its Motion, and then translated.
struct Placement {
    Vec3 translate{};
    double degrees = 0;
};

struct RigidState {
    Vec3 center{};   ///< Of mass.
    Mat3 rotation{}; ///< From where the body is drawn.
    Vec3 velocity{}, angular_velocity{};
};

struct LoadValue {
    double pressure = 0;
    Vec3 traction{}, force{}, torque{};
};

/// All that a simulation needs to restart from one time, in host memory. Copies share their data.
class SavedState {
    friend class Simulation;

    struct Data;
    std::shared_ptr<const Data> data_;
};

/// A scene in motion. One thread at a time may use it; separate simulations are independent.
class Simulation {
public:
    /// Fills the bodies with particles or elements. Throws InputError if the scene cannot be simulated, as when it is
    /// too large for the device's memory. The scene may be dropped afterwards.
    explicit Simulation(const Scene& scene, const Device& device = Device::best());
    /// What is moved from may then only be assigned to or destroyed.
    Simulation(Simulation&&) noexcept;
    Simulation& operator=(Simulation&&) noexcept;
    ~Simulation();

    /// Steps until exactly `time`. Every few steps it calls `keep_going`, which may read time() and statistics(), and
    /// stops early if that returns false. Throws SimulationError if the physics goes wrong; every later call that
    /// needs the state throws the same again.
    void advance_to(double time, const std::function<bool()>& keep_going = {});

    /// Replaces the part's keys. It goes linearly from its current value to `target`, arrives at the later `time`, and
    /// stays there. A time step ends at `time`.
    void steer(ColliderId collider, const Placement& target, double time);
    void steer(SupportId support, const Placement& target, double time);
    void steer(LoadId load, const LoadValue& target, double time);
    /// Likewise for the drive of a hinge or a slider, which need not have had one. A drive of another kind than before
    /// starts from the joint's present position, or from a velocity or a force of zero. It keeps its `max_force`.
    void steer(JointId joint, Drive::Kind kind, double target, double time);
    /// Likewise for a force on a whole body, which is zero at first. It is spread over the mass that the
    /// body has now, as weight is: if particles then come or go, it is the acceleration that holds.
    void apply_force(BodyId body, const Vec3& force, double time);

    /// What follows a restore has the same bits as what followed the save. Saving drops the solvers' caches, so the
    /// last digits may differ from those of a run that never saved.
    SavedState save();
    /// Takes a state that this simulation saved, even after it has failed. That takes as long as making it
    /// again, and twice its memory for a moment.
    void restore(const SavedState& saved);

    double time() const;
    Totals totals(BodyId body) const;
    /// Throws InputError if the body is not rigid.
    RigidState rigid_state(BodyId body) const;
    double position(JointId joint) const;
    Vec3 displacement(ProbeId probe) const;
    /// Cauchy's: that of the nodes around the probe, or of its nearest particle.
    Mat3 stress(ProbeId probe) const;
    PeakStress peak_stress(BodyId body) const;
    /// For each solid, the greatest so far at the time steps where its strain energy peaked.
    std::vector<TimedPeak> past_peak_stresses() const;
    /// The mass that a sink has removed.
    double drained(SinkId sink) const;
    /// The mean over the latest advance_to that took a time step; zero before that. In a static analysis, the solids'
    /// part of it is the current value.
    Reaction reaction(ColliderId collider) const;
    Reaction reaction(SupportId support) const;
    Reaction reaction(JointId joint) const; ///< On its body, about its point.
    Reaction reaction(TieId tie) const;     ///< On its body, about the origin.
    /// The force or the torque of its drive alone, likewise.
    double drive_force(JointId joint) const;
    /// What `other` exerts on `body`, likewise.
    Vec3 contact_force(BodyId body, BodyId other) const;
    /// The force at the moment within that interval when it was greatest.
    Vec3 peak_force(ColliderId collider) const;
    Vec3 peak_force(SupportId support) const;

    /// All of the above, and the arrays that the scene's `output` asks for. Every number in it is finite.
    Snapshot snapshot() const;

    // These three leave the state where it is. On a GPU, read it in a kernel on the executor's stream.
    PointView points(BodyId body) const;
    /// Cauchy's, for each particle in the order of `points`, or each element in that of the mesh. They are worked out
    /// on the device, and last until the next advance_to or restore.
    std::span<const Mat3> stresses(BodyId body) const;
    /// T is a float, or a Vector3, Matrix3 or std::array of them, with as many as the attribute has components.
    template <class T>
    AttributeView<T> attribute(BodyId body, const std::string& name) {
        static_assert(std::same_as<typename Components<T>::Number, float>, "attributes are of floats");
        const auto [strides, first] = find_attribute(body, name, Components<T>::count);
        return {strides, first};
    }
    /// Its memory, threads or stream, for loops of your own: see exec/for_each.cuh.
    Executor& executor() const;

    /// The area at rest of the faces that each of the scene's loads acts on.
    std::vector<double> load_areas() const;

    /// The device in use, with its defaults filled in.
    const Device& device() const;
    Statistics statistics() const;
    /// Problems that do not stop the simulation, such as a setting that has no effect. advance_to may add to these.
    const std::vector<std::string>& warnings() const;

private:
    friend class RestartPoints;

    std::pair<Strides, Index> find_attribute(BodyId body, const std::string& name, int components);

    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pl
