#include "sim/solid_results.h"

#include "fem/results/readout.h"
#include "material/stress.h"
#include "sim/method.h"

namespace pl {
namespace {

std::array<double, 6> components_of(const fem::Tensor& tensor) {
    return {tensor.normal.x, tensor.normal.y, tensor.normal.z, tensor.shear.x, tensor.shear.y, tensor.shear.z};
}

std::array<double, 3> principal_values(const fem::Tensor& tensor) {
    const Mat3 matrix = tensor.matrix();
    const double size = norm(matrix) + 1e-300;
    const Vec3 found = size * principal_of<6>((1 / size) * matrix).values;
    std::array values{found.x, found.y, found.z};
    std::ranges::sort(values, std::greater{});
    return values;
}

void repeat_nodes(const fem::Recovery& recovery, BodySnapshot& snapshot) {
    snapshot.elements = recovery.elements();
    for (const Index node : recovery.repeated()) {
        snapshot.points.push_back(snapshot.points[node]);
        for (DataArray& array : snapshot.point_arrays) {
            auto& values = std::get<std::vector<float>>(array.values);
            for (int c = 0; c < array.components; ++c) {
                values.push_back(values[std::size_t{node} * array.components + c]);
            }
        }
    }
}

} // namespace

void add_element_arrays(const fem::Body& body, const OutputDef& output, std::vector<DataArray>& arrays) {
    using State = fem::ElementState;
    const std::vector<State> states = fem::element_states(body).download();
    const auto add = [&](const char* name, const auto& numbers) {
        if (wants(output, name)) {
            arrays.push_back(array_of(name, states, numbers));
        }
    };
    add("stress", [](const State& state) { return components_of(fem::Tensor::of(state.stress)); });
    add("von_mises", [](const State& state) { return std::array{von_mises(state.stress)}; });
    add("J", [](const State& state) { return std::array{state.volume_ratio}; });
    if (body.plastic || lists(output, "plastic_strain")) {
        add("plastic_strain", [](const State& state) { return std::array{state.plastic_strain}; });
    }
}

void add_recovered_arrays(const fem::Recovery& recovery, const OutputDef& output, BodySnapshot& snapshot) {
    if (wants(output, "stress_error")) {
        snapshot.element_arrays.push_back(
            array_of("stress_error", recovery.errors(), [](double value) { return std::array{value}; }));
    }
    const bool has_stress = wants(output, "stress") || wants(output, "von_mises") || lists(output, "principal_stress");
    if (has_stress || lists(output, "strain")) {
        repeat_nodes(recovery, snapshot);
    }
    const std::vector<fem::Tensor> stresses = has_stress ? recovery.stresses() : std::vector<fem::Tensor>{};
    if (wants(output, "stress")) {
        snapshot.point_arrays.push_back(array_of("stress", stresses, components_of));
    }
    if (wants(output, "von_mises")) {
        snapshot.point_arrays.push_back(array_of(
            "von_mises", stresses, [](const fem::Tensor& stress) { return std::array{von_mises(stress.matrix())}; }));
    }
    if (lists(output, "principal_stress")) {
        snapshot.point_arrays.push_back(array_of("principal_stress", stresses, principal_values));
    }
    if (lists(output, "strain")) {
        snapshot.point_arrays.push_back(array_of("strain", recovery.strains(), components_of));
    }
}

PeakStress peak_of(const fem::Recovery& recovery, const Tetrahedra& mesh, const std::vector<bool>& near_singularities) {
    const fem::StressSummary& summary = recovery.summary();
    const Index node = recovery.original(summary.node);
    // A corner is harmless if the stress has no jump there, as under a uniform pressure.
    const bool singular = near_singularities[node] && summary.peak_error > 0.005;
    return {summary.peak, mesh.nodes[node], StressError{summary.peak_error, summary.energy_error, singular}};
}

} // namespace pl
