// From the pairs to the system's points: their forces, the product with their tangent, and its blocks.
#pragma once

#include "collision/incidence.h"
#include "dynamics/blocks.h"

namespace pl::collision {

struct PairProduct {
    const Pair* pairs;
    const Vertex* vertices;
    const Vec3* x;
    bool has_sphere;
    Vec3* products;

    PL_HD void operator()(Index p) const {
        const Pair& pair = pairs[p];
        Vec3 sum = has_sphere ? pair.roll_in(x, vertices) : Vec3{};
        for (int k = 0; k < 4; ++k) {
            sum += pair.weights[k] != 0 ? pair.weights[k] * x[vertices[pair.vertices[k]].point] : Vec3{};
        }
        products[p] = pair.tangent() * sum;
    }
};

/// Sums the pairs' `products` at a vertex or, if that is null, their forces.
struct Gather {
    IncidenceView incidence;
    const Vertex* vertices;
    const Vec3* products;
    Vec3* to;

    PL_HD void operator()(Index v) const {
        incidence.for_each_at(v, [&](Index p, double weight) {
            const Vec3 force = products != nullptr ? products[p] : incidence.pairs[p].force;
            to[vertices[v].point] += weight * force;
            if (vertices[v].rotation != max_items) {
                to[vertices[v].rotation] += vertices[v].radius * cross(force, incidence.pairs[p].normal);
            }
        });
    }
};

/// Adds the product with the stiffness of faces that rock on a sphere: see Pair::rocking.
struct GatherRocking {
    IncidenceView incidence;
    CollisionMeshView mesh;
    const Vec3 *positions, *x;
    Vec3* to;

    PL_HD void operator()(Index v) const {
        incidence.for_each_at(v, [&](Index p, double /*weight*/) {
            const Pair& pair = incidence.pairs[p];
            Vec3 own, tilt;
            for (int k = 1; k < 4; ++k) {
                if (pair.weights[k] != 0) {
                    const Vec3 gradient = pair.rocking(k, positions, mesh.vertices);
                    own = pair.vertices[k] == v ? gradient : own;
                    tilt += dot(pair.normal, x[mesh.vertices[pair.vertices[k]].point]) * gradient;
                }
            }
            to[mesh.vertices[v].point] += dot(own, tilt) * pair.normal;
        });
    }
};

struct GatherDiagonal {
    IncidenceView incidence;
    const Vertex* vertices;
    dynamics::Blocks blocks;

    PL_HD void operator()(Index v) const {
        if (const Index point = vertices[v].point; !blocks.is_carried(point)) {
            incidence.for_each_at(v, [&](Index p, double weight) {
                blocks.diagonal[point] = blocks.diagonal[point] + (weight * weight) * incidence.pairs[p].tangent();
            });
        }
    }
};

/// Of the pair's relative displacement, by the frame that carries one of its parts.
PL_HD dynamics::Jacobian frame_jacobian(const Pair& pair, Index part, const CollisionMeshView& mesh,
                                        const dynamics::Blocks& blocks) {
    dynamics::Jacobian sum;
    for (int k = 0; k < 4; ++k) {
        const Vertex& vertex = mesh.vertices[pair.vertices[k]];
        if (vertex.part == part && pair.weights[k] != 0) {
            sum = sum + pair.weights[k] * blocks.of(vertex.point).jacobian();
            if (vertex.rotation != max_items) {
                sum = sum + skew(vertex.radius * pair.normal) * blocks.of(vertex.rotation).jacobian();
            }
        }
    }
    return sum;
}

/// For a part whose points are carried by a frame.
struct GatherFrameBlock {
    IncidenceView incidence;
    CollisionMeshView mesh;
    dynamics::Blocks blocks;

    PL_HD void operator()(Index part) const {
        const Index first = part > 0 ? mesh.parts[part - 1].vertex_end : 0, end = mesh.parts[part].vertex_end;
        for (Index v = first; v < end && blocks.is_carried(mesh.vertices[v].point); ++v) {
            const Index frame = blocks.of(mesh.vertices[v].point).frame;
            // The weights of a pair's vertices in one part add up to one.
            incidence.for_each_at(v, [&](Index p, double weight) {
                const dynamics::Jacobian own = frame_jacobian(incidence.pairs[p], part, mesh, blocks);
                blocks.add(frame, frame, own, (abs(weight) * incidence.pairs[p].tangent()) * own);
            });
        }
    }
};

} // namespace pl::collision
