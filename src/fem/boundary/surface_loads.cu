#include "fem/boundary/surface_loads.h"

#include "exec/refresh.cuh"
#include "math/key_times.h"
#include "pliant/exec/for_each.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

using Face = SurfaceLoads::Face;
using Value = SurfaceLoads::Value;

/// The forces on each face's nodes or, given x, minus their derivative along it.
template <int Order>
struct FaceShares {
    const Face* faces;
    const Value* values;
    View<Vec3> rest;
    const Vec3 *displacement, *x;
    Vec3* shares;

    PL_HD void operator()(Index f) const {
        const Face face = faces[f];
        const Value value = values[face.load];
        FaceVectors at_rest{}, now{}, change{};
        for (int n = 1; n < 3 * Order; ++n) {
            const Index node = face.nodes[n], first = face.nodes[0];
            at_rest.at_node[n] = rest.load(node) - rest.load(first);
            now.at_node[n] = at_rest.at_node[n] + (face.follows ? displacement[node] - displacement[first] : Vec3{});
            change.at_node[n] = x != nullptr && face.follows ? x[node] - x[first] : Vec3{};
        }
        Vec3 sums[6];
        for (int point = 0; point < face_rule_size; ++point) {
            const Vec3 at = face_point(point);
            const Mat3 sides = now.slopes(Order, at), other = (x != nullptr ? change : at_rest).slopes(Order, at);
            const Vec3 force = x != nullptr ? value.pressure * (cross(other.x, sides.y) + cross(sides.x, other.y))
                                            : length(cross(other.x, other.y)) * value.traction -
                                                  value.pressure * cross(sides.x, sides.y);
            const std::array<double, 6> shapes = face_shape_values(Order, at);
            for (int n = 0; n < 3 * Order; ++n) {
                sums[n] += face.weights[point] * shapes[n] * force;
            }
        }
        for (int n = 0; n < 3 * Order; ++n) {
            shares[6 * f + n] = sums[n];
        }
    }
};

struct AddShares {
    const Index* loaded;
    ListsView around;
    const Vec3* shares;
    Vec3* to;

    PL_HD void operator()(Index i) const {
        for (Index k = around.starts[i]; k < around.starts[i + 1]; ++k) {
            to[loaded[i]] += shares[around.items[k]];
        }
    }
};

/// Whether each of the mesh's nodes belongs to an element of a finite-strain material.
std::vector<bool> nodes_that_turn(const BodySetup& body) {
    std::vector<bool> turns(body.mesh.nodes.size());
    for (std::size_t e = 0; e < body.mesh.size() && !body.loads.empty(); ++e) {
        if (domain_of(body.materials[body.material_of[e]]) != detail::Domain::small_strain) {
            for (const Index node : body.mesh.element(e)) {
                turns[node] = true;
            }
        }
    }
    return turns;
}

Index first_node_of(const LoadedPart& part) {
    return !part.faces.empty() ? part.faces[0].nodes[0] : !part.edges.empty() ? part.edges[0][0] : part.nodes.at(0);
}

} // namespace

SurfaceLoads::SurfaceLoads(const BodySetup& body, const Numbering& numbering, const Nodes& nodes, Scratch& scratch)
    : order_(body.mesh.order), numbering_(&numbering), nodes_(nodes), scratch_(&scratch), values_(scratch.executor()),
      faces_(scratch.executor()), shares_(scratch.executor()), loaded_(scratch.executor()),
      around_(scratch.executor()) {
    const std::vector<bool> turns = nodes_that_turn(body);
    std::vector<Face> faces;
    std::vector<Index> owners; // The node of each share.
    for (const LoadSetup& load : body.loads) {
        for (const auto& [given, weights] : load.part.faces) {
            Face face{
                {}, weights, static_cast<Index>(loads_.size()), turns[given[0]] && turns[given[1]] && turns[given[2]]};
            for (int n = 0; n < 6; ++n) {
                face.nodes[n] = n < 3 * order_ ? numbering.nodes[given[n]] : max_items;
            }
            owners.insert(owners.end(), face.nodes.begin(), face.nodes.end());
            faces.push_back(face);
            any_follows_ = any_follows_ || face.follows;
        }
        loads_.push_back({load, turns[first_node_of(load.part)]});
        set_curves(loads_.size() - 1, load.curves);
    }
    Lists around = Lists::group(nodes.count, owners, [](Index share) { return share; });
    std::vector<Index> loaded;
    for (Index node = 0; node < nodes.count; ++node) {
        if (!around[node].empty()) {
            loaded.push_back(node);
        }
    }
    around.starts.erase(std::unique(around.starts.begin(), around.starts.end()), around.starts.end());
    host_values_.resize(loads_.size());
    values_.upload(host_values_);
    faces_.upload(faces);
    shares_.reset(owners.size());
    loaded_.upload(loaded);
    around_ = DeviceLists(scratch.executor(), around);
}

void SurfaceLoads::set_curves(std::size_t load, const LoadCurves& curves) {
    Load& own = loads_[load];
    own.setup.curves = curves;
    if (!own.total && !(is_zero(curves.force) && is_zero(curves.torque))) {
        own.total.emplace(own.setup.part, order_, own.turns, *numbering_, nodes_, *scratch_);
    }
}

void SurfaceLoads::move_to(const LoadPoint& load_point) {
    for (std::size_t l = 0; l < loads_.size(); ++l) {
        const auto& [pressure, traction, force, torque] = loads_[l].setup.curves;
        if (std::optional<TotalLoad>& total = loads_[l].total) {
            total->set(load_point.load_factor * force.at(load_point.time),
                       load_point.load_factor * torque.at(load_point.time));
        }
        refresh(values_.executor(), values_.data() + l, host_values_[l],
                Value{load_point.load_factor * pressure.at(load_point.time),
                      load_point.load_factor * traction.at(load_point.time)});
    }
}

bool SurfaceLoads::follows() const {
    return (any_follows_ &&
            std::any_of(host_values_.begin(), host_values_.end(), [](const Value& v) { return v.pressure != 0; })) ||
           std::any_of(loads_.begin(), loads_.end(),
                       [](const Load& load) { return load.total && load.total->follows(); });
}

void SurfaceLoads::add_shares(const linalg::Vector& displacement, const Vec3* x, linalg::Vector& to) {
    visit_basis(basis_of(order_), [&]<class Basis>(Basis) {
        for_each<Grain::medium>(to.executor(), static_cast<Index>(faces_.size()),
                                FaceShares<Basis::order>{faces_.data(), values_.data(), nodes_.rest,
                                                         displacement.data(), x, shares_.data()});
    });
    for_each(to.executor(), static_cast<Index>(loaded_.size()),
             AddShares{loaded_.data(), around_.view(), shares_.data(), to.data()});
    for (const Load& load : loads_) {
        if (load.total) {
            load.total->add(displacement, x, to);
        }
    }
}

void SurfaceLoads::add_forces(const linalg::Vector& displacement, linalg::Vector& to) {
    add_shares(displacement, nullptr, to);
}

void SurfaceLoads::add_product(const linalg::Vector& displacement, const linalg::Vector& x, linalg::Vector& to) {
    if (follows()) {
        add_shares(displacement, x.data(), to);
    }
}

void SurfaceLoads::add_stiffness(const linalg::Vector& displacement, linalg::BlockMatrix& to) const {
    const linalg::BlockRows matrix = to.rows();
    const Face* faces = faces_.data();
    const Value* values = values_.data();
    const Index* loaded = loaded_.data();
    const ListsView around = around_.view();
    const View<Vec3> rest = nodes_.rest;
    const Vec3* moved = displacement.data();
    for_each<Grain::medium>(faces_.executor(), static_cast<Index>(loaded_.size()), [=] PL_KERNEL(Index i) {
        for (Index k = around.starts[i]; k < around.starts[i + 1]; ++k) {
            const Face& face = faces[around.items[k] / 6];
            const int own = static_cast<int>(around.items[k] % 6);
            if (own >= 3 || !face.follows) {
                continue;
            }
            double share = 0; // Of the face.
            for (const double weight : face.weights) {
                share += 2 * weight;
            }
            Mat3 opposite; // The edge across from each corner.
            for (int a = 0; a < 3; ++a) {
                const Index from = face.nodes[(a + 1) % 3], until = face.nodes[(a + 2) % 3];
                opposite[a] = rest.load(until) - rest.load(from) + (moved[until] - moved[from]);
            }
            for (int a = 0; a < 3; ++a) {
                Mat3& block = matrix.at(loaded[i], face.nodes[a]);
                block = block + skew(share * values[face.load].pressure / 12 * (opposite[a] - opposite[own]));
            }
        }
    });
}

} // namespace pl::fem
