// Stores, commits and checkpoints the states that a body's laws declare: see material/state.h.
#pragma once

#include "fem/elements/group_data.h"
#include "fem/elements/numbering.h"
#include "field/archive.h"
#include "pliant/field/field.h"

namespace pl::fem {

class History {
public:
    /// Adds its subfields to `field`, if any law has a history.
    History(std::span<const Group> groups, Index points, Index tile, Field& field);

    StateViews views_for(const Law& law) const;
    /// Ends a step.
    void commit() { std::swap(last_, next_); }
    /// `places` are the Gauss points in the order of the mesh.
    void serialize(const Archive& archive, std::span<const Index> places);

private:
    std::vector<Law> kinds_; ///< One law for each kind of state.
    Subfield *last_ = nullptr, *next_ = nullptr;
};

} // namespace pl::fem
