// Restart points: the moments from which a simulation can go on, to the bit, with no more than a checkpoint holds.
//
// At each, the solvers drop their caches, such as a preconditioner that was made some steps ago. They come by the count
// of steps and iterations, so they are the same whether or not a checkpoint is written at them.
#pragma once

#include "field/archive.h"
#include "pliant/simulation.h"

namespace pl {

/// What a job sees of a simulation, beyond its public face.
class RestartPoints {
public:
    /// From now on advance_to has restart points, and calls `on_restart_point` at each.
    RestartPoints(Simulation& simulation, std::function<void()> on_restart_point);

    /// Makes one here, after advance_to has returned.
    void mark();
    /// Writes the state at a restart point, or reads it into a simulation that has not stepped. If it was written
    /// within advance_to, the next call finishes that one.
    void serialize(const Archive& archive);
    /// Whether the next may take long to come, as after an implicit step.
    bool are_far_apart() const;

    /// A snapshot with no points.
    Snapshot readings() const;
    /// See FieldMeans.
    double mean_of_field(const std::string& name) const;

private:
    Simulation::State* state_;
};

} // namespace pl
