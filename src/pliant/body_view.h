// A body's state where it lies, in the memory of its device: on a GPU, only a kernel may read through these. They are
// passed by value, and last until the next advance_to or restore.
#pragma once

#include "pliant/field/view.h"

namespace pl {

namespace detail {

/// A particle is at cell + seat + offset, in cells.
struct StoredParticles {
    Index first = 0;
    double cell_size = 0;
    View<Vector3<std::int32_t>> first_cell{}, cell{};
    View<Vector3<float>> seat{}, offset{}, velocity{};
    View<Index> id{};
};

struct StoredNodes {
    const Index* places = nullptr; ///< Of the mesh's nodes. Null for particles.
    View<Vec3> rest{}, displacement{}, velocity{};
};

} // namespace detail

/// The nodes of a solid in the order of its mesh, or particles in an order that changes as they move.
class PointView {
public:
    PointView(Index count, const detail::StoredParticles& particles) : count_(count), particles_(particles) {}
    PointView(Index count, const detail::StoredNodes& nodes) : count_(count), nodes_(nodes) {}

    PL_HD Index size() const { return count_; }

    /// A particle's number, which never changes, or a node's number in the mesh.
    PL_HD Index id(Index i) const { return nodes_.places ? i : particles_.id.load(particles_.first + i); }

    PL_HD Vec3 start(Index i) const {
        const Index p = particles_.first + i;
        return nodes_.places ? nodes_.rest.load(nodes_.places[i])
                             : scaled(particles_.first_cell.load(p), particles_.seat.load(p));
    }

    PL_HD Vec3 displacement(Index i) const {
        const Index p = particles_.first + i;
        return nodes_.places
                   ? nodes_.displacement.load(nodes_.places[i])
                   : scaled(particles_.cell.load(p) - particles_.first_cell.load(p), particles_.offset.load(p));
    }

    PL_HD Vec3 position(Index i) const { return start(i) + displacement(i); }

    PL_HD Vec3 velocity(Index i) const {
        return nodes_.places ? nodes_.velocity.load(nodes_.places[i])
                             : scaled({}, particles_.velocity.load(particles_.first + i));
    }

private:
    PL_HD Vec3 scaled(const Vector3<std::int32_t>& whole, const Vector3<float>& part) const {
        return particles_.cell_size * (cast<double>(whole) + cast<double>(part));
    }

    Index count_;
    detail::StoredParticles particles_;
    detail::StoredNodes nodes_;
};

/// One of the scene's attributes, for the particles of a body in the order of their PointView.
template <class T>
class AttributeView {
public:
    AttributeView(const Strides& strides, Index first) : view_(strides), first_(first) {}

    PL_HD T load(Index i) const { return view_.load(first_ + i); }
    PL_HD void store(Index i, const T& value) const { view_.store(first_ + i, value); }

private:
    View<T> view_;
    Index first_;
};

} // namespace pl
