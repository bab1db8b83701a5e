#include "fem/recovery.h"

#include "fem/point_report.h"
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

/// The elements of one group.
struct GroupElements {
    ElementData data;
    Law law;
    Index first;
    const Index* element_in_slot;
};

struct Extrapolate : GroupElements {
    bool strain, bounded;
    Tensor* corners;

    /// The linear field through the four Gauss points.
    template <class T>
    PL_HD T at_corner(const T (&values)[4], int corner) const {
        const T sum = values[0] + values[1] + values[2] + values[3];
        return data.order == 1 ? sum : (1 / (gauss_near - gauss_far)) * (values[corner] + -gauss_far * sum);
    }

    PL_HD void operator()(Index i) const {
        const Index slot = first + i, element = element_in_slot[slot];
        if (element == max_items) {
            return;
        }
        Tensor values[4]{};
        double plastic_strains[4]{};
        for (int q = 0; q < point_count(data.order); ++q) {
            if (strain) {
                values[q] = strain_of(law, data.strain.load(data.point(slot, q)));
                continue;
            }
            const PointReport point = report_at(data, law, data.point(slot, q));
            values[q] = Tensor::of(cauchy_stress(law, point));
            plastic_strains[q] = point.plastic_strain;
        }
        for (int corner = 0; corner < 4; ++corner) {
            const Tensor value = at_corner(values, corner);
            corners[4 * element + corner] =
                bounded ? within_yield(law, value, at_corner(plastic_strains, corner)) : value;
        }
    }
};

/// An element's own value at its node n.
PL_HD Tensor own_value(const Tensor* corners, int n) {
    const std::array<int, 2> ends = corners_beside(n);
    return 0.5 * (corners[ends[0]] + corners[ends[1]]);
}

struct Average {
    ListsView links;
    Index per_element;
    const Tensor* corners;
    Tensor* to;

    PL_HD void operator()(Index node) const {
        Tensor sum;
        for (Index k = links.starts[node]; k < links.starts[node + 1]; ++k) {
            const Index link = links.items[k];
            sum = sum + own_value(corners + 4 * (link / per_element), static_cast<int>(link % per_element));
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

    /// The mean of those over an element, from the stresses at its corners.
    PL_HD static Vec3 linear_mean_square(const Tensor* at_corners) {
        Tensor sum;
        Vec3 squares;
        for (int k = 0; k < 4; ++k) {
            sum = sum + at_corners[k];
            squares += squares_of(at_corners[k]);
        }
        return (squares + squares_of(sum)) / 20.0;
    }

    PL_HD static Vec3 quadratic_mean_square(const Tensor* at_nodes) {
        Vec3 mean;
        for (int point = 0; point < fine_rule_size; ++point) {
            const QuadraturePoint sample = fine_rule(point);
            const std::array<double, 10> shapes = shape_values(2, sample.at);
            Tensor stress;
            for (int n = 0; n < 10; ++n) {
                stress = stress + shapes[n] * at_nodes[n];
            }
            mean += 6 * sample.weight * squares_of(stress);
        }
        return mean;
    }

    PL_HD ErrorSums operator()(Index i) const {
        const Index slot = first + i, element = element_in_slot[slot];
        if (element == max_items) {
            return {};
        }
        const int nodes = node_count(data.order);
        Tensor differences[10];
        double greatest = 0; // The von Mises stress at its nodes.
        for (int n = 0; n < nodes; ++n) {
            const Tensor smooth = recovered[elements[element * nodes + n]], own = own_value(corners + 4 * element, n);
            differences[n] = smooth + -1 * own;
            greatest = max(greatest, sqrt(squares_of(smooth).x));
        }
        const Vec3 whole = linear_mean_square(corners + 4 * element);
        if (greatest == 0 && whole == Vec3{}) { // As in the first frame.
            errors[element] = 0;
            return {};
        }
        const Vec3 error = data.order == 1 ? linear_mean_square(differences) : quadratic_mean_square(differences);
        double volume = 0;
        for (int q = 0; q < point_count(data.order); ++q) {
            volume += data.weight.load(data.point(slot, q));
        }
        errors[element] = sqrt(error.x);
        const Vec3 compliance{volume / (3 * lame.mu), volume / (lame.lambda + 2 * lame.mu / 3), 0};
        return {dot(compliance, error), dot(compliance, whole), greatest + error_at_corners * sqrt(error.x),
                sqrt(whole.y)};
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
    Buffer<Tensor> corners(errors_.executor(), 4 * errors_.size());
    const ElementData& data = body_->elements.data();
    for (const Group& group : body_->numbering.groups) {
        // Snow hardens in all its moduli, so its strain cannot be told from its stress alone.
        const bool bounded =
            !strain && data.order == 2 && is_plastic(group.law) && !std::holds_alternative<detail::SnowLaw>(group.law);
        for_each<Grain::medium>(
            corners.executor(), group.end - group.begin,
            Extrapolate{{data, group.law, group.begin, element_in_slot_.data()}, strain, bounded, corners.data()});
    }
    return corners;
}

void Recovery::average(const Buffer<Tensor>& corners, Buffer<Tensor>& to) const {
    to.reset(node_count_ + repeated_.size());
    const auto per_element = static_cast<Index>(node_count(body_->elements.data().order));
    for_each<Grain::medium>(to.executor(), static_cast<Index>(to.size()),
                            Average{links_.view(), per_element, corners.data(), to.data()});
}

void Recovery::update() {
    Scratch& scratch = *body_->scratch;
    const Buffer<Tensor> corners = extrapolate(false);
    average(corners, stresses_);
    ErrorSums sums;
    for (const Group& group : body_->numbering.groups) {
        sums = reduce(scratch, group.end - group.begin, sums,
                      EstimateError{{body_->elements.data(), group.law, group.begin, element_in_slot_.data()},
                                    lame_at_rest(group.law),
                                    device_elements_.data(),
                                    corners.data(),
                                    stresses_.data(),
                                    errors_.data()});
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
    const int order = body_->elements.data().order;
    const MeshPlace* places = probes_.data();
    const Index* elements = device_elements_.data();
    const Tensor* stresses = stresses_.data();
    Tensor* out = found.data();
    for_each(found.executor(), static_cast<Index>(found.size()), [=] PL_KERNEL(Index p) {
        const std::array<double, 10> shapes = shape_values(order, places[p].at);
        Tensor sum;
        for (int n = 0; n < node_count(order); ++n) {
            sum = sum + shapes[n] * stresses[elements[places[p].element * node_count(order) + n]];
        }
        out[p] = sum;
    });
    return found.download();
}

std::vector<Tensor> Recovery::strains() const {
    Buffer<Tensor> found(errors_.executor());
    average(extrapolate(true), found);
    return found.download();
}

} // namespace pl::fem
