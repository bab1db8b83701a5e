#include "contact/impacts.h"

#include "pliant/exec/for_each.cuh"

namespace pl::contact {
namespace {

/// What these leave undone stays in the gaps and slips, and the next step takes it up.
constexpr int sweeps = 8;

/// How far the forces so far move a vertex, and how far a unit force on all of its pairs at once could.
struct Motion {
    Vec3 shift;
    double give;
};

struct MoveVertex {
    IncidenceView incidence;
    const Vertex* vertices;
    const Vec3* inverse_mass;
    double scale;
    Motion* motions;

    PL_HD void operator()(Index v) const {
        Vec3 force;
        double crowd = 0;
        incidence.for_each_at(v, [&](Index p, double weight) {
            force += weight * incidence.pairs[p].force;
            crowd += incidence.pairs[p].active ? abs(weight) : 0;
        });
        const Vec3 m = crowd > 0 ? scale * inverse_mass[vertices[v].node] : Vec3{};
        motions[v] = {{m.x * force.x, m.y * force.y, m.z * force.z}, crowd * max_norm(m)};
    }
};

/// One step of Jacobi, projected on Coulomb's cone. Pairs share out the masses of their vertices (Tonge, Benevolenski
/// and Voroshilov 2012), so that together they cannot overshoot.
struct PushPair {
    Pair* pairs;
    const Motion* motions;
    bool last;

    PL_HD void operator()(Index p) const {
        Pair& pair = pairs[p];
        Vec3 shift;
        double give = 0;
        for (int k = 0; k < 4; ++k) {
            if (pair.weights[k] != 0) {
                shift += pair.weights[k] * motions[pair.vertices[k]].shift;
                give += abs(pair.weights[k]) * motions[pair.vertices[k]].give;
            }
        }
        if (!pair.active || give == 0) {
            pair.slip = {};
            return;
        }
        const double normal_force = pair.normal_force + (pair.reach - pair.gap() - dot(pair.normal, shift)) / give;
        const Vec3 slip = pair.slip + pair.along_surface(shift), drag = pair.along_surface(pair.force) - slip / give;
        pair.normal_force = pair.bonded ? normal_force : max(normal_force, 0.0);
        const bool slips = !pair.bonded && length(drag) > pair.friction * pair.normal_force;
        pair.force =
            pair.normal_force * pair.normal + (slips ? pair.friction * pair.normal_force / length(drag) : 1) * drag;
        if (last) {
            pair.slip -= slips ? slip : Vec3{}; // The next step counts the shift as a part of its own motion.
        }
    }
};

struct Release {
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
    for_each(executor, count, Release{pairs.data()});
    for (int sweep = 1; sweep <= sweeps; ++sweep) {
        for_each(executor, mesh.body_vertices,
                 MoveVertex{incidence, mesh.vertices, inverse_mass, scale, motions.data()});
        for_each(executor, count, PushPair{pairs.data(), motions.data(), sweep == sweeps});
    }
}

} // namespace pl::contact
