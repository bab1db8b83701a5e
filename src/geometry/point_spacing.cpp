#include "geometry/point_spacing.h"

#include "geometry/bounds.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <random>
#include <vector>

namespace pl {
namespace {

constexpr std::size_t neighbours = 120;

struct DensitySample {
    double asymmetry; ///< How far the neighbours' centre is from the point, as a share of their reach.
    double density;
};

/// Finds neighbours among points that are sorted along the longest side of their cloud.
class SortedCloud {
public:
    explicit SortedCloud(std::span<const Vec3> points) : points_(points.begin(), points.end()) {
        along_ = std::array{&Vec3::x, &Vec3::y, &Vec3::z}[bounds_of(points).longest_axis()];
        std::ranges::sort(points_, {}, along_);
    }

    /// The vectors from `center` to its nearest points, with the longest first.
    std::vector<Vec3> around(const Vec3& center) const {
        const auto nearer = [](const Vec3& a, const Vec3& b) { return dot(a, a) < dot(b, b); };
        std::vector<Vec3> heap;
        const auto search = [&](auto next, const auto& end) {
            for (; next != end; ++next) {
                const Vec3 away = *next - center;
                if (heap.size() == neighbours) {
                    if (away.*along_ * away.*along_ >= dot(heap.front(), heap.front())) {
                        return;
                    }
                    if (!nearer(away, heap.front())) {
                        continue;
                    }
                    std::ranges::pop_heap(heap, nearer);
                    heap.pop_back();
                }
                heap.push_back(away);
                std::ranges::push_heap(heap, nearer);
            }
        };
        const auto start = std::ranges::lower_bound(points_, center.*along_, {}, along_);
        search(start, points_.end());
        search(std::reverse_iterator(start), points_.rend());
        return heap;
    }

private:
    std::vector<Vec3> points_;
    double Vec3::* along_;
};

/// The kernel r^2 (1 - r^2)^2 leaves out the point itself, so a lattice and a random scatter need the same formula.
DensitySample sample_around(const Vec3& center, const SortedCloud& cloud) {
    const std::vector<Vec3> offsets = cloud.around(center);
    const double reach = length(offsets.front());
    double sum = 0;
    Vec3 moment;
    for (const Vec3& away : offsets) {
        const double square = dot(away, away) / (reach * reach), weight = square * (1 - square) * (1 - square);
        sum += weight;
        moment += (weight / reach) * away;
    }
    constexpr double integral = 32 * std::numbers::pi / 315;
    return sum > 0 ? DensitySample{length(moment) / sum, sum / (integral * reach * reach * reach)}
                   : DensitySample{1, 0};
}

} // namespace

double volume_per_point(std::span<const Vec3> points) {
    if (points.size() < neighbours) {
        return 0;
    }
    const SortedCloud cloud(points);
    std::mt19937_64 random; // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must pick the same points.
    std::vector<DensitySample> samples(std::clamp<std::size_t>(1'000'000'000 / points.size(), 64, 1024));
    std::ranges::generate(samples, [&] { return sample_around(points[random() % points.size()], cloud); });
    std::ranges::stable_sort(samples, {}, &DensitySample::asymmetry);
    samples.resize(samples.size() / 16);
    double sum = 0;
    for (const DensitySample& sample : samples) {
        sum += sample.density;
    }
    return sum > 0 ? static_cast<double>(samples.size()) / sum : 0;
}

} // namespace pl
