#include "fem/results/recovery.h"

#include "pliant/exec/reduce.cuh"

#include <map>

namespace pl::fem {
namespace {

/// Extrapolation can overshoot the yield surface. So the stress is taken back to it by the material's own return map.
PL_HD Tensor within_yield(const Law& law, const Tensor& stress, double plastic_strain) {
    const auto [mu, lambda] = plastic_lame(law);
    const Principal<double> principal = principal_of<5>(stress.matrix());
    const double mean = detail::sum_of(principal.values) / 3;
    const Vec3 strain = (principal.values - splat(mean)) / (2 * mu) + splat(mean / (3 * lambda + 2 * mu));
    const detail::InternalVariables<double> past{max(plastic_strain, 0.0), 0};
    const detail::Flow<double> flow = flow_of(law, strain, past);
    return flow.strain != strain ? Tensor::of(along_axes(principal.axes, flow.kirchhoff)) : stress;
}

PL_HD Tensor strain_of(const Law& law, const Mat3& h) {
    if (domain_of(law) == detail::Domain::small_strain) {
        return Tensor::of(0.5 * (h + transpose(h)));
    }
    const Principal<double> stretch = principal_of<5>(detail::left_stretch(h));
    return Tensor::of(along_axes(stretch.axes, hencky_strain(max(stretch.values, splat(1e-12 - 1)))));
}

struct GroupElements : GroupData {
    Index first;
    const Index* element_in_slot;
};

template <class Basis>
struct Extrapolate : GroupElements {
    bool strain, bounded;
    Tensor* corners;

    PL_HD void operator()(Index i) const {
        const Index slot = first + i, element = element_in_slot[slot];
        if (element == max_items) {
            return;
        }
        Tensor values[Basis::gauss_points]{};
        double plastic_strains[Basis::gauss_points]{};
        for (int q = 0; q < Basis::gauss_points; ++q) {
            if (strain) {
                values[q] = strain_of(law, data.strain.load(data.point(slot, q)));
                continue;
            }
            const PointReport point = report_at(data.point(slot, q));
            values[q] = Tensor::of(cauchy_stress(law, point));
            plastic_strains[q] = point.plastic_strain;
        }
        for (int corner = 0; corner < Basis::corners; ++corner) {
            const Tensor value = Basis::extrapolate(values, corner);
            corners[Basis::corners * element + corner] =
                bounded ? within_yield(law, value, Basis::extrapolate(plastic_strains, corner)) : value;
        }
    }
};

/// An element's own value at its node n.
template <class Basis>
PL_HD Tensor own_value(const Tensor* corners, int n) {
    const std::array<int, 2> ends = Basis::corners_beside(n);
    return 0.5 * (corners[ends[0]] + corners[ends[1]]);
}

template <class Basis>
struct Average {
    ListsView links;
    const Tensor* corners;
    Tensor* to;

    PL_HD void operator()(Index node) const {
        Tensor sum;
        for (Index k = links.starts[node]; k < links.starts[node + 1]; ++k) {
            const Index link = links.items[k];
            sum = sum + own_value<Basis>(corners + Basis::corners * (link / Basis::nodes),
                                         static_cast<int>(link % Basis::nodes));
        }
        to[node] = (1.0 / (links.starts[node + 1] - links.starts[node])) * sum;
    }
};

/// An element's error is greatest at its corners, where it is about this many times its root mean square.
constexpr double error_at_corners = 2.5;

struct ErrorSums {
    double error = 0, stress = 0; ///< The squares of their energy norms.
    double peak_bound = 0;        ///< The greatest von Mises stress at a node, plus the error there.
    double pressure = 0;          ///< The greatest of an element.

    PL_HD friend ErrorSums operator+(const ErrorSums& a, const ErrorSums& b) {
        return {a.error + b.error, a.stress + b.stress, max(a.peak_bound, b.peak_bound), max(a.pressure, b.pressure)};
    }
};

template <class Basis>
struct EstimateError : GroupElements {
    detail::Lame lame;
    const Index* elements;
    const Tensor *corners, *recovered;
    double* errors;

    /// The squares of the von Mises measure and of the mean normal stress.
    PL_HD static Vec3 squares_of(const Tensor& stress) {
        const double mean = detail::sum_of(stress.normal) / 3;
        const Vec3 rest = stress.normal - splat(mean);
        return {1.5 * dot(rest, rest) + 3 * dot(stress.shear, stress.shear), mean * mean, 0};
    }

    PL_HD ErrorSums operator()(Index i) const {
        const Index slot = first + i, element = element_in_slot[slot];
        if (element == max_items) {
            return {};
        }
        constexpr int nodes = Basis::nodes;
        Tensor differences[nodes];
        double greatest = 0; // The von Mises stress at its nodes.
        for (int n = 0; n < nodes; ++n) {
            const Tensor smooth = recovered[elements[element * nodes + n]],
                         own = own_value<Basis>(corners + Basis::corners * element, n);
            differences[n] = smooth + -1 * own;
            greatest = max(greatest, sqrt(squares_of(smooth).x));
        }
        const auto squares = [](const Tensor& stress) { return squares_of(stress); };
        const Vec3 whole = Basis::Linear::mean_square(corners + Basis::corners * element, squares);
        if (greatest == 0 && whole == Vec3{}) { // As in the first frame.
            errors[element] = 0;
            return {};
        }
        const Vec3 error = Basis::mean_square(differences, squares);
        double volume = 0;
        for (int q = 0; q < Basis::gauss_points; ++q) {
            volume += data.weight.load(data.point(slot, q));
        }
        errors[element] = sqrt(error.x);
        const Vec3 compliance{volume / (3 * lame.mu), volume / (lame.lambda + 2 * lame.mu / 3), 0};
        return {dot(compliance, error), dot(compliance, whole), greatest + error_at_corners * sqrt(error.x),
                sqrt(whole.y)};
    }
};

template <class Basis>
struct InterpolateStress {
    const MeshPlace* places;
    const Index* elements;
    const Tensor* stresses;
    Tensor* to;

    PL_HD void operator()(Index p) const {
        Tensor at_nodes[Basis::nodes];
        for (int n = 0; n < Basis::nodes; ++n) {
            at_nodes[n] = stresses[elements[places[p].element * Basis::nodes + n]];
        }
        to[p] = interpolate<Basis>(at_nodes, places[p].at);
    }
};

struct Peak {
    double value = 0;
    std::size_t node = 0;

    PL_HD friend Peak operator+(const Peak& a, const Peak& b) {
        return b.value > a.value || (b.value == a.value && b.node < a.node) || std::isnan(b.value) ? b : a;
    }
};

} // namespace

Recovery::Recovery(const BodySetup& setup, const Body& body)
    : body_(&body), node_count_(body.nodes.count), elements_(setup.mesh.elements),
      device_elements_(body.scratch->executor()), element_in_slot_(body.scratch->executor(), body.numbering.elements),
      links_(body.scratch->executor()), probes_(body.scratch->executor(), setup.probes),
      stresses_(body.scratch->executor()), errors_(body.scratch->executor(), setup.mesh.size()) {
    if (!setup.region_of.empty()) {
        const auto region_at = [&](std::size_t link) { return setup.region_of[link / setup.mesh.nodes_per_element()]; };
        std::vector<Index> first_region(node_count_, max_items);
        for (std::size_t link = 0; link < elements_.size(); ++link) {
            first_region[elements_[link]] = min(first_region[elements_[link]], region_at(link));
        }
        std::map<std::pair<Index, Index>, Index> repeats;
        for (std::size_t link = 0; link < elements_.size(); ++link) {
            if (Index& node = elements_[link]; region_at(link) != first_region[node]) {
                const auto [found, is_new] = repeats.try_emplace({node, region_at(link)}, node_count_ + repeats.size());
                if (is_new) {
                    repeated_.push_back(node);
                }
                node = found->second;
            }
        }
    }
    device_elements_.upload(elements_);
    links_ = DeviceLists(body.scratch->executor(),
                         Lists::group(node_count_ + repeated_.size(), elements_, [](Index link) { return link; }));
}

Buffer<Tensor> Recovery::extrapolate(bool strain) const {
    const ElementData& data = body_->elements.data();
    Buffer<Tensor> corners(errors_.executor(), corner_count(data.basis) * errors_.size());
    for (const Group& group : body_->numbering.groups) {
        // Snow hardens in all its moduli, so its strain cannot be told from its stress alone.
        const bool bounded = !strain && point_count(data.basis) > 1 && is_plastic(group.law) &&
                             !std::holds_alternative<detail::SnowLaw>(group.law);
        visit_basis(data.basis, [&]<class Basis>(Basis) {
            for_each<Grain::medium>(
                corners.executor(), group.end - group.begin,
                Extrapolate<Basis>{{body_->elements.data_of(group), group.begin, element_in_slot_.data()},
                                   strain,
                                   bounded,
                                   corners.data()});
        });
    }
    return corners;
}

void Recovery::average(const Buffer<Tensor>& corners, Buffer<Tensor>& to) const {
    to.reset(node_count_ + repeated_.size());
    visit_basis(body_->elements.data().basis, [&]<class Basis>(Basis) {
        for_each<Grain::medium>(to.executor(), static_cast<Index>(to.size()),
                                Average<Basis>{links_.view(), corners.data(), to.data()});
    });
}

void Recovery::update() {
    Scratch& scratch = *body_->scratch;
    const Buffer<Tensor> corners = extrapolate(false);
    average(corners, stresses_);
    ErrorSums sums;
    for (const Group& group : body_->numbering.groups) {
        visit_basis(body_->elements.data().basis, [&]<class Basis>(Basis) {
            sums = reduce(scratch, group.end - group.begin, sums,
                          EstimateError<Basis>{{body_->elements.data_of(group), group.begin, element_in_slot_.data()},
                                               lame_at_rest(group.law),
                                               device_elements_.data(),
                                               corners.data(),
                                               stresses_.data(),
                                               errors_.data()});
        });
    }
    const Tensor* stresses = stresses_.data();
    const Peak peak = reduce(scratch, static_cast<Index>(stresses_.size()), Peak{},
                             [=] PL_KERNEL(Index node) { return Peak{von_mises(stresses[node].matrix()), node}; });
    // Under a uniform pressure, the von Mises stress is all error.
    const double scale = max(peak.value, 1e-3 * sums.pressure);
    summary_ = {peak.value, static_cast<Index>(peak.node),
                scale > 0 ? max(sums.peak_bound - peak.value, 0.0) / scale : 0,
                sums.error > 0 ? sqrt(sums.error / (sums.error + sums.stress)) : 0};
}

std::vector<Tensor> Recovery::probe_stresses() const {
    const Buffer<Tensor> found(probes_.executor(), probes_.size());
    visit_basis(body_->elements.data().basis, [&]<class Basis>(Basis) {
        for_each(found.executor(), static_cast<Index>(found.size()),
                 InterpolateStress<Basis>{probes_.data(), device_elements_.data(), stresses_.data(), found.data()});
    });
    return found.download();
}

std::vector<Tensor> Recovery::strains() const {
    Buffer<Tensor> found(errors_.executor());
    average(extrapolate(true), found);
    return found.download();
}

} // namespace pl::fem
