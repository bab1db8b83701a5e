#include "collision/impacts.h"

#include "pliant/exec/for_each.cuh"

namespace pl::collision {
namespace {

/// Any error that remains after these stays in the gaps and slips, and the next time step corrects it.
constexpr int sweeps = 8;

/// A vertex's displacement under the forces so far, and a bound on that under a unit force on all its pairs at once.
struct Motion {
    Vec3 shift;
    double compliance;
};

struct MoveVertex {
    IncidenceView incidence;
    const Vertex* vertices;
    const Vec3* inverse_mass;
    double scale;
    Motion* motions;

    PL_HD void operator()(Index v) const {
        Vec3 force;
        double weight_sum = 0;
        incidence.for_each_at(v, [&](Index p, double weight) {
            force += weight * incidence.pairs[p].force;
            weight_sum += incidence.pairs[p].active ? abs(weight) : 0;
        });
        const Vec3 m = weight_sum > 0 ? scale * inverse_mass[vertices[v].point] : Vec3{};
        motions[v] = {{m.x * force.x, m.y * force.y, m.z * force.z}, weight_sum * max_norm(m)};
    }
};

/// One Jacobi iteration, projected on Coulomb's cone. Each vertex's mass is split among its pairs (Tonge, Benevolenski
/// and Voroshilov 2012), so that together they cannot overshoot.
struct UpdatePair {
    Pair* pairs;
    const Motion* motions;
    bool last;

    PL_HD void operator()(Index p) const {
        Pair& pair = pairs[p];
        Vec3 shift;
        double compliance = 0;
        for (int k = 0; k < 4; ++k) {
            if (pair.weights[k] != 0) {
                shift += pair.weights[k] * motions[pair.vertices[k]].shift;
                compliance += abs(pair.weights[k]) * motions[pair.vertices[k]].compliance;
            }
        }
        if (!pair.active || compliance == 0) {
            pair.slip = {};
            return;
        }
        const double normal_force =
            pair.normal_force + (pair.reach - pair.gap() - dot(pair.normal, shift)) / compliance;
        const Vec3 slip = pair.slip + pair.along_surface(shift),
                   tangential = pair.along_surface(pair.force) - slip / compliance;
        pair.normal_force = pair.bonded ? normal_force : max(normal_force, 0.0);
        const bool slips = !pair.bonded && length(tangential) > pair.friction * pair.normal_force;
        pair.force = pair.normal_force * pair.normal +
                     (slips ? pair.friction * pair.normal_force / length(tangential) : 1) * tangential;
        if (last) {
            pair.slip -= slips ? slip : Vec3{}; // The next step counts this shift in its own motion.
        }
    }
};

struct ClearForce {
    Pair* pairs;

    PL_HD void operator()(Index p) const {
        pairs[p].force = {};
        pairs[p].normal_force = 0;
    }
};

} // namespace

void resolve_impacts(Buffer<Pair>& pairs, const IncidenceView& incidence, const CollisionMeshView& mesh,
                     const Vec3* inverse_mass, double scale, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const auto count = static_cast<Index>(pairs.size());
    const auto motions = scratch.borrow<Motion>(mesh.body_vertices);
    for_each(executor, count, ClearForce{pairs.data()});
    for (int sweep = 1; sweep <= sweeps; ++sweep) {
        for_each(executor, mesh.body_vertices,
                 MoveVertex{incidence, mesh.vertices, inverse_mass, scale, motions.data()});
        for_each(executor, count, UpdatePair{pairs.data(), motions.data(), sweep == sweeps});
    }
}

} // namespace pl::collision
