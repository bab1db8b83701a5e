#include "fem/surface_loads.h"

#include "exec/refresh.cuh"
#include "pliant/exec/for_each.cuh"

#include <algorithm>

namespace pl::fem {
namespace {

using Face = SurfaceLoads::Face;
using Value = SurfaceLoads::Value;

struct FacePoint {
    Vec3 at;
    double weight;
};

/// The centre of a flat face, or the six points that integrate degree 4 (Dunavant 1985). Either is exact for pressure.
PL_HD FacePoint face_rule(int order, int point) {
    if (order == 1) {
        return {splat(1.0 / 3), 0.5};
    }
    const double near = point < 3 ? 0.44594849091596488632 : 0.091576213509770743460;
    FacePoint found{splat(near), point < 3 ? 0.11169079483900573285 : 0.054975871827660933819};
    found.at[point % 3] = 1 - 2 * near;
    return found;
}

/// A vector at each node of a face, relative to that at its first node.
struct FaceVectors {
    Vec3 at_node[6];

    /// The derivatives along the face's two coordinates, in x and y. Their cross product points outward.
    PL_HD Mat3 slopes(int order, const Vec3& at) const {
        Mat3 partials{at_node[0], at_node[1], at_node[2]};
        for (int a = 0; order == 2 && a < 3; ++a) {
            const int next = (a + 1) % 3, last = (a + 2) % 3;
            partials[a] =
                (4 * at[a] - 1) * at_node[a] + 4 * at[next] * at_node[3 + a] + 4 * at[last] * at_node[3 + last];
        }
        return {partials.y - partials.x, partials.z - partials.x, {}};
    }
};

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
        for (int point = 0; point < (Order == 1 ? 1 : 6); ++point) {
            const FacePoint sample = face_rule(Order, point);
            const Mat3 sides = now.slopes(Order, sample.at);
            const Mat3 other = (x != nullptr ? change : at_rest).slopes(Order, sample.at);
            const Vec3 force = x != nullptr ? value.pressure * (cross(other.x, sides.y) + cross(sides.x, other.y))
                                            : length(cross(other.x, other.y)) * value.traction -
                                                  value.pressure * cross(sides.x, sides.y);
            for (int a = 0; a < 3; ++a) {
                const double part = sample.weight * sample.at[a];
                sums[a] += (Order == 1 ? part : part * (2 * sample.at[a] - 1)) * force;
                sums[3 + a] += 4 * part * sample.at[(a + 1) % 3] * force;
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

} // namespace

SurfaceLoads::SurfaceLoads(const BodySetup& body, const Numbering& numbering, const Nodes& nodes, Scratch& scratch)
    : order_(body.mesh.order), rest_(nodes.rest), values_(scratch.executor()), faces_(scratch.executor()),
      shares_(scratch.executor()), loaded_(scratch.executor()), around_(scratch.executor()) {
    const std::vector<bool> turns = nodes_that_turn(body);
    std::vector<Face> faces;
    std::vector<Index> owners; // The node of each share.
    for (const LoadSetup& load : body.loads) {
        for (const FaceNodes& given : load.faces) {
            Face face{{}, static_cast<Index>(curves_.size()), turns[given[0]] && turns[given[1]] && turns[given[2]]};
            for (int n = 0; n < 6; ++n) {
                face.nodes[n] = n < 3 * order_ ? numbering.nodes[given[n]] : max_items;
            }
            owners.insert(owners.end(), face.nodes.begin(), face.nodes.end());
            faces.push_back(face);
            any_follows_ = any_follows_ || face.follows;
        }
        curves_.emplace_back(load.pressure, load.traction);
    }
    Lists around = Lists::group(nodes.count, owners, [](Index share) { return share; });
    std::vector<Index> loaded;
    for (Index node = 0; node < nodes.count; ++node) {
        if (!around[node].empty()) {
            loaded.push_back(node);
        }
    }
    around.starts.erase(std::unique(around.starts.begin(), around.starts.end()), around.starts.end());
    host_values_.resize(curves_.size());
    values_.upload(host_values_);
    faces_.upload(faces);
    shares_.reset(owners.size());
    loaded_.upload(loaded);
    around_ = DeviceLists(scratch.executor(), around);
}

void SurfaceLoads::move_to(const LoadPoint& load_point) {
    for (std::size_t l = 0; l < curves_.size(); ++l) {
        const auto& [pressure, traction] = curves_[l];
        refresh(values_.executor(), values_.data() + l, host_values_[l],
                Value{load_point.load_factor * pressure.at(load_point.time),
                      load_point.load_factor * traction.at(load_point.time)});
    }
}

bool SurfaceLoads::follows() const {
    return any_follows_ &&
           std::any_of(host_values_.begin(), host_values_.end(), [](const Value& v) { return v.pressure != 0; });
}

void SurfaceLoads::add_shares(const solve::Vector& displacement, const Vec3* x, solve::Vector& to) {
    const auto each_face = [&](const auto& body) {
        for_each<Grain::medium>(to.executor(), static_cast<Index>(faces_.size()), body);
    };
    if (order_ == 1) {
        each_face(FaceShares<1>{faces_.data(), values_.data(), rest_, displacement.data(), x, shares_.data()});
    } else {
        each_face(FaceShares<2>{faces_.data(), values_.data(), rest_, displacement.data(), x, shares_.data()});
    }
    for_each(to.executor(), static_cast<Index>(loaded_.size()),
             AddShares{loaded_.data(), around_.view(), shares_.data(), to.data()});
}

void SurfaceLoads::add_forces(const solve::Vector& displacement, solve::Vector& to) {
    add_shares(displacement, nullptr, to);
}

void SurfaceLoads::add_product(const solve::Vector& displacement, const solve::Vector& x, solve::Vector& to) {
    if (follows()) {
        add_shares(displacement, x.data(), to);
    }
}

void SurfaceLoads::add_stiffness(const solve::Vector& displacement, solve::BlockMatrix& to) const {
    const solve::BlockRows matrix = to.rows();
    const Face* faces = faces_.data();
    const Value* values = values_.data();
    const Index* loaded = loaded_.data();
    const ListsView around = around_.view();
    const View<Vec3> rest = rest_;
    const Vec3* moved = displacement.data();
    for_each<Grain::medium>(faces_.executor(), static_cast<Index>(loaded_.size()), [=] PL_KERNEL(Index i) {
        for (Index k = around.starts[i]; k < around.starts[i + 1]; ++k) {
            const Face& face = faces[around.items[k] / 6];
            const int own = static_cast<int>(around.items[k] % 6);
            if (own >= 3 || !face.follows) {
                continue;
            }
            Mat3 opposite; // The edge across from each corner.
            for (int a = 0; a < 3; ++a) {
                const Index from = face.nodes[(a + 1) % 3], until = face.nodes[(a + 2) % 3];
                opposite[a] = rest.load(until) - rest.load(from) + (moved[until] - moved[from]);
            }
            for (int a = 0; a < 3; ++a) {
                Mat3& block = matrix.at(loaded[i], face.nodes[a]);
                block = block + skew(values[face.load].pressure / 12 * (opposite[a] - opposite[own]));
            }
        }
    });
}

} // namespace pl::fem
