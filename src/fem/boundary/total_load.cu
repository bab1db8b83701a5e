#include "fem/boundary/total_load.h"

#include "fem/rigid_motion.h"
#include "linalg/sum_and_use.cuh"

#include <map>

namespace pl::fem {
namespace {

using Overlaps = std::map<std::pair<Index, Index>, double>;

void add_point(std::span<const Index> nodes, const double* shapes, double weight, Overlaps& to) {
    for (std::size_t m = 0; m < nodes.size(); ++m) {
        for (std::size_t n = 0; n < nodes.size(); ++n) {
            to[{nodes[m], nodes[n]}] += weight * shapes[m] * shapes[n];
        }
    }
}

/// By the numbers of the mesh's nodes. position(node) is at rest.
template <class Position>
Overlaps overlaps_of(const LoadedPart& part, int order, const Position& position) {
    Overlaps overlaps;
    for (const auto& [nodes, weights] : part.faces) {
        FaceVectors positions{};
        std::transform(nodes.begin(), nodes.begin() + 3 * order, positions.at_node, position);
        for (int point = 0; point < face_rule_size; ++point) {
            add_point(std::span(nodes).first(3 * order), face_shape_values(order, face_point(point)).data(),
                      weights[point] * length(positions.area_vector(order, face_point(point))), overlaps);
        }
    }
    for (const std::array<Index, 3>& nodes : part.edges) {
        const Vec3 chord = position(nodes[1]) - position(nodes[0]);
        const Vec3 bow = order == 2 ? position(nodes[2]) - position(nodes[0]) - chord / 2.0 : Vec3{};
        for (const double offset : {-sqrt(0.15), 0.0, sqrt(0.15)}) { // Gauss's three points, from the middle.
            const std::array<double, 6> shapes = face_shape_values(order, {0.5 - offset, 0.5 + offset, 0});
            add_point(std::span(nodes).first(order + 1), std::array{shapes[0], shapes[1], shapes[3]}.data(),
                      (offset == 0 ? 8.0 : 5.0) / 18 * length(chord - 8 * offset * bow), overlaps);
        }
    }
    for (const Index node : part.nodes) {
        overlaps[{node, node}] = 1;
    }
    return overlaps;
}

/// Edges or nodes may lie on a line, or close to one. Any such axis is left out, since it would take enormous forces.
PL_HD Mat3 invert_inertia(const Mat3& inertia, bool has_area) {
    const double least = 1e-3 * trace(inertia);
    return has_area    ? inverse(inertia)
           : least > 0 ? inverse(add_diagonal(inertia * inertia, least * least)) * inertia
                       : Mat3{};
}

/// Integrals over the part of its positions, and of their change.
struct PartMoments {
    Vec3 position, change;
    Mat3 squares, mixed;

    PL_HD friend PartMoments operator+(const PartMoments& a, const PartMoments& b) {
        return {a.position + b.position, a.change + b.change, a.squares + b.squares, a.mixed + b.mixed};
    }
};

struct LoadRows {
    const Index* nodes;
    ListsView neighbours;
    const double* overlaps;
    View<Vec3> rest;
    const Vec3 *displacement, *x; ///< Either may be null, for zero.

    /// The integrals of one node's shape function times 1, the position and its change.
    struct Row {
        double measure = 0;
        Vec3 position, change;
    };

    /// From the first node, so that no precision is lost far from the origin.
    PL_HD Vec3 position(Index node) const {
        return rest.load(node) - rest.load(nodes[0]) +
               (displacement != nullptr ? displacement[node] - displacement[nodes[0]] : Vec3{});
    }
    PL_HD Vec3 change(Index node) const { return x != nullptr ? x[node] : Vec3{}; }

    PL_HD Row row(Index i) const {
        Row sums;
        for (Index k = neighbours.starts[i]; k < neighbours.starts[i + 1]; ++k) {
            sums.measure += overlaps[k];
            sums.position += overlaps[k] * position(neighbours.items[k]);
            sums.change += overlaps[k] * change(neighbours.items[k]);
        }
        return sums;
    }

    PL_HD PartMoments operator()(Index i) const {
        const Row sums = row(i);
        return {sums.position, sums.change, outer(sums.position, position(nodes[i])),
                outer(sums.position, change(nodes[i]))};
    }
};

/// Of a torque and a force or, if the rows have a change, minus its derivative along that.
struct FindTraction {
    LoadRows term;
    Vec3 force, torque;
    double measure;
    bool has_area;
    PartTraction* to;

    PL_HD void use(const PartMoments& sums) const {
        const Vec3 center = sums.position / measure;
        const Mat3 inverse_inertia = invert_inertia(inertia_of(sums.squares - outer(center, sums.position)), has_area);
        const Vec3 turn = inverse_inertia * torque;
        if (term.x == nullptr) {
            *to = {force / measure - cross(turn, center), turn, {}};
            return;
        }
        const Mat3 mixed = sums.mixed - outer(center, sums.change);
        const Vec3 by_position = inverse_inertia * (inertia_of(mixed + transpose(mixed)) * turn);
        *to = {cross(turn, sums.change / measure) - cross(by_position, center), by_position, -turn};
    }
};

struct AddTraction {
    LoadRows rows;
    const PartTraction* found; ///< With no torque it is null, and the traction is `uniform`.
    Vec3 uniform;
    Vec3* to;

    PL_HD void operator()(Index i) const {
        const LoadRows::Row sums = rows.row(i);
        const PartTraction traction = found != nullptr ? *found : PartTraction{uniform, {}, {}};
        to[rows.nodes[i]] += sums.measure * traction.uniform + cross(traction.by_position, sums.position) +
                             cross(traction.by_change, sums.change);
    }
};

} // namespace

TotalLoad::TotalLoad(const LoadedPart& part, int order, bool follows, const Numbering& numbering, const Nodes& nodes,
                     Scratch& scratch)
    : scratch_(&scratch), rest_(nodes.rest), follows_(follows), has_area_(!part.faces.empty()),
      nodes_(scratch.executor()), neighbours_(scratch.executor()), overlaps_(scratch.executor()),
      traction_(scratch.executor()) {
    linalg::Vector copy(scratch.executor(), nodes.count);
    load_all(nodes.rest, copy);
    const std::vector<Vec3> rest = copy.download();
    std::vector<Index> rows;
    std::vector<double> overlaps;
    Lists neighbours{.starts = {}};
    for (const auto& [pair, overlap] : overlaps_of(part, order, [&](Index n) { return rest[numbering.nodes[n]]; })) {
        if (rows.empty() || rows.back() != numbering.nodes[pair.first]) {
            rows.push_back(numbering.nodes[pair.first]);
            neighbours.close();
        }
        neighbours.items.push_back(numbering.nodes[pair.second]);
        overlaps.push_back(overlap);
        measure_ += overlap;
    }
    neighbours.close();
    nodes_.upload(rows);
    neighbours_ = DeviceLists(scratch.executor(), neighbours);
    overlaps_.upload(overlaps);
}

void TotalLoad::add(const linalg::Vector& displacement, const Vec3* x, linalg::Vector& to) const {
    if (x != nullptr && !follows()) {
        return;
    }
    const auto count = static_cast<Index>(nodes_.size());
    const LoadRows rows{
        nodes_.data(), neighbours_.view(), overlaps_.data(), rest_, follows_ ? displacement.data() : nullptr, x};
    PartTraction* found = torque_ != Vec3{} ? traction_.value() : nullptr;
    if (found != nullptr) {
        linalg::sum_and_use(*scratch_, count, FindTraction{rows, force_, torque_, measure_, has_area_, found},
                            traction_.finished());
    }
    for_each(to.executor(), count, AddTraction{rows, found, force_ / measure_, to.data()});
}

bool can_carry_torque(const LoadedPart& part, const Tetrahedra& mesh, const Vec3& torque) {
    if (!part.faces.empty() || torque == Vec3{}) {
        return true;
    }
    const Overlaps overlaps = overlaps_of(part, mesh.order, [&](Index node) { return mesh.nodes[node]; });
    const Vec3 origin = mesh.nodes[overlaps.begin()->first.first];
    PartMoments sums;
    double measure = 0;
    for (const auto& [pair, overlap] : overlaps) {
        const Vec3 one = mesh.nodes[pair.first] - origin, other = mesh.nodes[pair.second] - origin;
        sums = sums + PartMoments{overlap * one, {}, overlap * outer(one, other), {}};
        measure += overlap;
    }
    const Mat3 inertia = inertia_of(sums.squares - outer(sums.position / measure, sums.position));
    return length(inertia * (invert_inertia(inertia, false) * torque) - torque) <= 1e-3 * length(torque);
}

} // namespace pl::fem
