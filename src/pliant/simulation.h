#pragma once

#include "pliant/device.h"
#include "pliant/scene.h"
#include "pliant/snapshot.h"

#include <concepts>
#include <functional>
#include <memory>

namespace pl {

struct Statistics {
    std::size_t particles = 0;
    std::size_t elements = 0;
    std::int64_t steps = 0; ///< Of the particles or of the solids, whichever have taken more.
    std::int64_t sorts = 0; ///< How often the particles have been sorted, the first time included.
    double step = 0;        ///< The length of a step now. It shortens as material speeds up or stiffens.
    std::size_t memory = 0; ///< An estimate of the bytes needed, with one snapshot.
    std::size_t nodes = 0;
    std::int64_t newton_iterations = 0, linear_iterations = 0; ///< Of static and implicit steps, failed ones included.
    double contact_seconds = 0;                                ///< Spent in finding where solids touch.
};

/// A scene in motion. One thread at a time may use it; separate simulations are independent.
class Simulation {
public:
    /// Fills the bodies with particles or elements. Throws InputError if the scene cannot be simulated, as when it is
    /// too large for the device's memory. The scene may be dropped afterwards.
    explicit Simulation(const Scene& scene, const Device& device = Device::best());
    Simulation(Simulation&&) noexcept;
    Simulation& operator=(Simulation&&) noexcept;
    ~Simulation();

    /// Steps until exactly `time`. Every few steps it calls `keep_going`, which may read time() and statistics(), and
    /// stops early if that returns false. Throws SimulationError if the physics goes wrong; every later call that
    /// needs the state throws the same again.
    void advance_to(double time, const std::function<bool()>& keep_going = {});

    double time() const;
    Totals totals(BodyId body) const;
    Vec3 displacement(ProbeId probe) const;
    /// The mass that a sink has removed.
    double drained(SinkId sink) const;
    /// The mean over the latest advance_to that took a step; zero before that. In a static analysis, the solids' part
    /// of it is the value now.
    Reaction reaction(ColliderId collider) const;
    /// Likewise. As a template, it leaves `reaction({0})` to colliders.
    template <std::same_as<SupportId> Id>
    Reaction reaction(Id support) const {
        return support_reaction(support);
    }
    /// What `other` exerts on `body`, likewise.
    Vec3 contact_force(BodyId body, BodyId other) const;

    /// All of the above, and the arrays that the scene's `output` asks for. Every number in it is finite.
    Snapshot snapshot() const;

    /// The area at rest of the faces that each of the scene's loads acts on.
    std::vector<double> load_areas() const;

    /// The device in use, with its defaults filled in.
    const Device& device() const;
    Statistics statistics() const;
    /// What is doubtful about the scene, though it can be simulated. advance_to may add to these.
    const std::vector<std::string>& warnings() const;

private:
    friend class Waypoints;

    Reaction support_reaction(SupportId support) const;

    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pl
