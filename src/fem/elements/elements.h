// A body's elements: their data, and the internal forces and tangent products that they give at the nodes.
#pragma once

#include "exec/device_lists.h"
#include "fem/elements/history.h"
#include "fem/elements/patches.h"
#include "fem/elements/viscosity.h"
#include "linalg/vectors.h"

namespace pl::fem {

using linalg::Vector;

struct MaterialPass;

/// The state of the elements at the last `find_forces` that asked for a summary.
struct ElementSummary {
    double energy = 0; ///< NaN if the deformation of some element is inadmissible.
    double least_volume = HUGE_VAL;
    std::size_t least_volume_slot = 0;
};

/// The norm of the rounding error in the nodal forces is about this, times the machine epsilon.
struct RoundingNoise {
    double at_rest = 0, per_displacement = 0;
};

/// What the elements' last pass gives at each node. A loop that uses it sums it, which saves one of its own.
struct NodeSums {
    View<Vec3> share;
    const Vec3* patch_sums; ///< Null on a GPU.
    ListsView terms;

    PL_HD Vec3 operator()(Index node) const {
        Vec3 sum;
        for (Index k = terms.starts[node]; k < terms.starts[node + 1]; ++k) {
            sum += patch_sums != nullptr ? patch_sums[terms.items[k]] : share.load_strided(terms.items[k], gpu_tile);
        }
        return sum;
    }
};

class Elements {
public:
    enum class Wanted { forces, summary, summary_and_stiffness };

    /// Adds its subfields to `field`. The numbering must outlive it.
    Elements(const BodySetup& body, const Numbering& numbering, const Settings& settings, Field& field,
             Scratch& scratch);

    static Index tile_for(const Executor& executor) { return executor.on_gpu() ? gpu_tile : cpu_tile; }

    /// Computes the elements' geometry at rest, and each node's mass. That is the lumped mass for explicit steps.
    /// Otherwise it is the row sum of the consistent mass, which is negative at the corners of quadratic elements.
    void measure(View<Vec3> rest, View<double> node_mass);

    void find_forces(const Vector& displacement, Vector& force, Wanted wanted);
    ElementSummary summary() const;
    /// A bound on the square of the highest angular frequency, from the lumped masses and the stiffness last computed.
    /// It gives the stable time step.
    double highest_frequency_squared(View<double> node_mass) const;
    RoundingNoise noise() const;

    /// The greatest change of strain from the last tangent to the last `find_forces`.
    double drift() const;
    /// Takes the tangent K at the displacement of the last `find_forces`. See TangentPass for the arguments.
    /// Returns the `drift` before it.
    double linearise(bool predict_stress, double regularisation = 0);
    /// Stores later tangents with twice the digits.
    void make_precise(Field& field);
    /// y = (stiffness K + inertia M) x, with the consistent mass.
    void multiply(double stiffness, double inertia, const Vector& x, Vector& y);
    NodeSums multiply(double stiffness, double inertia, const Vec3* x);
    /// See DiagonalPass.
    NodeSums find_diagonal(double inertia, bool beside);

    void begin_step(const Rate& rate) { rate_ = rate; }
    void end_step();

    const ElementData& data() const { return data_; }
    GroupData data_of(const Group& group) const { return {data_, group.law, history_.views_for(group.law)}; }
    History& history() { return history_; }
    Index slot_count() const { return numbering_->groups.back().end; }
    /// The links that meet at each node.
    ListsView links() const { return links_.view(); }

private:
    Elements(const BodySetup& body, const Numbering& numbering, const Settings& settings, Field& field,
             Scratch& scratch, std::vector<Index> nodes);

    MaterialPass pass_for(const Group& group) const;
    NodeSums node_sums() const;
    void sum_shares(double factor, Vector& to) const;

    Scratch* scratch_;
    const Numbering* numbering_;
    ElementData data_;
    History history_;
    DeviceLists links_;
    Patches patches_;
    bool lumped_;
    double damping_time_;
    Rate rate_;
};

} // namespace pl::fem
