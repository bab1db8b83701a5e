// Saves and restores a Body's state. Values are stored in the order of the mesh, whatever the internal numbering.
#include "fem/body.h"

#include "pliant/exec/for_each.cuh"

namespace pl::fem {
namespace {

template <class T>
struct CopyItem {
    View<T> view;
    const Index* places;
    T* plain;
    bool restoring;

    PL_HD void operator()(Index i) const {
        if (restoring) {
            view.store(places[i], plain[i]);
        } else {
            plain[i] = view.load(places[i]);
        }
    }
};

template <class T>
void serialize_entry(const Archive& archive, const char* name, const View<T>& view, const Buffer<Index>& places) {
    Buffer<T> plain(places.executor(), places.size());
    const auto count = static_cast<Index>(places.size());
    for_each(places.executor(), count, CopyItem<T>{view, places.data(), plain.data(), false});
    archive.list(name, plain);
    if (archive.reading()) {
        for_each(places.executor(), count, CopyItem<T>{view, places.data(), plain.data(), true});
    }
}

std::vector<Index> point_places(const Numbering& numbering, const ElementData& data) {
    const int points = point_count(data.basis);
    std::vector<Index> places(points * (numbering.elements.size() - std::ranges::count(numbering.elements, max_items)));
    for (Index slot = 0; slot < numbering.elements.size(); ++slot) {
        for (int q = 0; q < points && numbering.elements[slot] != max_items; ++q) {
            places[numbering.elements[slot] * points + q] = data.point(slot, q);
        }
    }
    return places;
}

} // namespace

void Body::serialize(const Archive& archive) {
    const Buffer<Index> of_nodes(scratch->executor(), numbering.nodes);
    serialize_entry(archive, "displacement", nodes.displacement, of_nodes);
    serialize_entry(archive, "velocity", nodes.velocity, of_nodes);
    serialize_entry(archive, "last_displacement", nodes.last_displacement, of_nodes);
    serialize_entry(archive, "last_velocity", nodes.last_velocity, of_nodes);
    serialize(archive, "particle_forces", particle_forces);

    const ElementData& data = elements.data();
    const std::vector<Index> points = point_places(numbering, data);
    elements.history().serialize(archive, points);
    if (data.measure.address(0) != nullptr) {
        const Buffer<Index> of_points(scratch->executor(), points);
        serialize_entry(archive, "viscous_strain", data.measure, of_points);
        serialize_entry(archive, "earlier_viscous_strain", data.earlier_measure, of_points);
    }
    supports.serialize(archive.within("supports"));
}

void Body::serialize(const Archive& archive, const std::string& name, Vector& values) const {
    std::vector<Vec3> own = values.download(), in_order(own.size());
    for (std::size_t node = 0; node < own.size(); ++node) {
        in_order[node] = own[numbering.nodes[node]];
    }
    archive.list(name, in_order, Archive::any);
    if (archive.reading()) {
        own.resize(in_order.empty() ? 0 : nodes.count);
        for (std::size_t node = 0; node < own.size(); ++node) {
            own[numbering.nodes[node]] = in_order.at(node);
        }
        values.upload(own);
    }
}

} // namespace pl::fem
