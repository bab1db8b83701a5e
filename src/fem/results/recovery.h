// Stress and strain at the nodes. Each element extrapolates them from its Gauss points, and each node takes the mean of
// its elements. How far the elements' own stress is from that smooth field estimates its error (Zienkiewicz and Zhu
// 1987). Nodes and elements are numbered as in the mesh.
#pragma once

#include "fem/body.h"

namespace pl::fem {

/// A symmetric tensor.
struct Tensor {
    Vec3 normal; ///< XX, YY, ZZ
    Vec3 shear;  ///< XY, YZ, XZ

    PL_HD static Tensor of(const Mat3& m) { return {{m.x.x, m.y.y, m.z.z}, {m.x.y, m.y.z, m.x.z}}; }
    PL_HD Mat3 matrix() const {
        return {{normal.x, shear.x, shear.z}, {shear.x, normal.y, shear.y}, {shear.z, shear.y, normal.z}};
    }

    PL_HD friend Tensor operator+(const Tensor& a, const Tensor& b) { return {a.normal + b.normal, a.shear + b.shear}; }
    PL_HD friend Tensor operator*(double s, const Tensor& a) { return {s * a.normal, s * a.shear}; }
};

struct StressSummary {
    double peak = 0; ///< The greatest von Mises stress at a node.
    Index node = 0;
    double peak_error = 0;   ///< How much higher the true peak may be, here or elsewhere, relative to this.
    double energy_error = 0; ///< Relative, in the energy norm.
};

class Recovery {
public:
    /// The body must outlive it.
    Recovery(const BodySetup& setup, const Body& body);

    /// A node between regions is repeated for each but the first, after the mesh's own. These are the nodes repeated.
    const std::vector<Index>& repeated() const { return repeated_; }
    /// As in the mesh, but with the repeats.
    const std::vector<Index>& elements() const { return elements_; }
    /// The mesh's own number for a node that may be a repeat.
    Index original(Index node) const { return node < node_count_ ? node : repeated_[node - node_count_]; }

    /// From the body's present state. The functions after it give what it found.
    void update();
    const StressSummary& summary() const { return summary_; }
    std::vector<Tensor> stresses() const { return stresses_.download(); }
    /// For each element, the root mean square of the von Mises measure of the error.
    std::vector<double> errors() const { return errors_.download(); }
    /// At the body's probes.
    std::vector<Tensor> probe_stresses() const;

    /// Logarithmic, or the small strain in a small-strain material.
    std::vector<Tensor> strains() const;

private:
    /// To each corner of each element.
    Buffer<Tensor> extrapolate(bool strain) const;
    void average(const Buffer<Tensor>& corners, Buffer<Tensor>& to) const;

    const Body* body_;
    Index node_count_;
    std::vector<Index> repeated_, elements_;
    Buffer<Index> device_elements_, element_in_slot_;
    DeviceLists links_; ///< For each node, its places in `elements_`.
    Buffer<MeshPlace> probes_;
    Buffer<Tensor> stresses_;
    Buffer<double> errors_;
    StressSummary summary_;
};

} // namespace pl::fem
