// In an explicit step the nodes first move freely. The terms' forces then move their lumped masses on from there, as in
// SHAKE (Ryckaert, Ciccotti and Berendsen 1977).
#include "fem/explicit/contact_impulses.h"
#include "fem/subsystem.h"
#include "pliant/exec/reduce.cuh"

#include <limits>

namespace pl::fem {
namespace {

/// What one short step leaves of the error is still in the gaps at the next, which corrects it.
constexpr double lumped_tolerance = 1e-3;

struct LumpedSums {
    double residual = 0, force = 0, rounding = 0; ///< Sums of squares.

    PL_HD friend LumpedSums operator+(const LumpedSums& a, const LumpedSums& b) {
        return {a.residual + b.residual, a.force + b.force, a.rounding + b.rounding};
    }
};

/// The integrator's stiffness of each node. It is zero along the constrained axes.
struct LumpedStiffness {
    const Vec3* inverse_mass;
    double inertia;

    PL_HD Vec3 times(Index node, const Vec3& v) const {
        Vec3 product;
        for (int axis = 0; axis < 3; ++axis) {
            product[axis] = inverse_mass[node][axis] > 0 ? inertia * v[axis] / inverse_mass[node][axis] : 0;
        }
        return product;
    }
    PL_HD Vec3 free_part(Index node, const Vec3& v) const {
        const Vec3 m = inverse_mass[node];
        return {m.x > 0 ? v.x : 0, m.y > 0 ? v.y : 0, m.z > 0 ? v.z : 0};
    }
};

struct LumpedResidual : LumpedStiffness {
    const Vec3 *free, *x, *point_forces;
    Vec3* force;

    PL_HD LumpedSums operator()(Index node) const {
        const Vec3 f = point_forces[node], net = free_part(node, f) + times(node, free[node] - x[node]);
        const Vec3 noise = f != Vec3{} ? times(node, std::numeric_limits<double>::epsilon() * x[node]) : Vec3{};
        force[node] = net;
        return {dot(net, net), dot(f, f), dot(noise, noise)};
    }
};

/// The nodes under a load have moved far into what holds them, and the last step's forces take them most of the way
/// back.
struct LumpedGuess : LumpedStiffness {
    const Vec3 *free, *forces;
    Vec3* x;

    PL_HD void operator()(Index node) const {
        const Vec3 m = inverse_mass[node], f = forces[node];
        x[node] = free[node] + Vec3{m.x * f.x, m.y * f.y, m.z * f.z} / inertia;
    }
};

struct LumpedProduct : LumpedStiffness {
    const Vec3* x;
    Vec3* y;

    PL_HD void operator()(Index node) const { y[node] = times(node, x[node]); }
};

struct LumpedJacobi : LumpedStiffness {
    const Mat3* diagonal;
    const Vec3* b;
    Vec3* x;

    PL_HD void operator()(Index node) const {
        const Mat3 block = add_diagonal(diagonal[node], inertia / (max_norm(inverse_mass[node]) + 1e-100));
        x[node] =
            max_norm(inverse_mass[node]) > 0 ? free_part(node, inverse(block) * free_part(node, b[node])) : Vec3{};
    }
};

class LumpedSolids final : public Solids {
public:
    LumpedSolids(std::span<const BodySetup> setups, const Settings& settings, dynamics::Monitor& monitor,
                 Scratch& scratch)
        : Solids(setups, settings, monitor, scratch), scratch_(&scratch), impulses_(*this), free_(executor()),
          forces_(executor(), std::vector<Vec3>(settings.solves_system ? size() : 0)) {}

    Traits traits() const override {
        Traits all{.max_linear_iterations = 200};
        for (const Body& body : bodies()) {
            all.extent = max(all.extent, body.extent);
        }
        return all;
    }

    bool can_solve_alone() const override { return true; }

    double begin(const dynamics::Step& step, Vec3* x, Vec3* prescribed) override {
        inertia_ = step.inertia();
        free_.reset(size());
        read_points(free_.data(), x);
        for_each(executor(), size(), LumpedGuess{stiffness(), free_.data(), forces_.data(), x});
        executor().zero(prescribed, size() * sizeof(Vec3));
        return 0;
    }

    dynamics::Problem::State evaluate(const Vec3* x, const Vec3* point_forces, double noise, Vec3* force) override {
        linalg::copy_part(forces_, point_forces);
        const LumpedSums sums =
            reduce(*scratch_, size(), LumpedSums{}, LumpedResidual{stiffness(), free_.data(), x, point_forces, force});
        return {0,
                sqrt(sums.residual) / (lumped_tolerance * sqrt(sums.force) + 4 * sqrt(sums.rounding) + noise + 1e-300)};
    }

    void linearise(const Mat3* diagonal, bool /*exact*/) override { diagonal_ = diagonal; }

    void multiply(const Vec3* x, const Vec3* point_products, Vec3* y) override {
        for_each(executor(), size(), LumpedProduct{stiffness(), x, y});
        add_and_constrain(point_products, y);
    }

    void precondition(const Vec3* b, Vec3* x) override {
        for_each(executor(), size(), LumpedJacobi{stiffness(), diagonal_, b, x});
    }

    void accept(const dynamics::Step& step) override { impulses_.apply(forces_, step.length, step.length); }

    std::string cause_of_failure(std::size_t /*body*/, dynamics::Outcome /*outcome*/, const std::string& /*reached*/,
                                 const std::string& against) const override {
        return "cannot be held against " + (against.empty() ? "the other bodies" : against) +
               R"( by explicit time steps; check that it has room, or use "bdf2")";
    }

    void serialize(const Archive& archive) override {
        Solids::serialize(archive);
        if (settings().solves_system) {
            archive.list("term_forces", forces_);
        }
    }

private:
    LumpedStiffness stiffness() const { return {impulses_.inverse_masses().data(), inertia_}; }

    Scratch* scratch_;
    NodeImpulses impulses_;
    Vector free_, forces_;
    const Mat3* diagonal_ = nullptr;
    double inertia_ = 0;
};

} // namespace

std::unique_ptr<Solids> make_lumped_solids(std::span<const BodySetup> bodies, const Settings& settings,
                                           dynamics::Monitor& monitor, Scratch& scratch) {
    return std::make_unique<LumpedSolids>(bodies, settings, monitor, scratch);
}

} // namespace pl::fem
