// Kernels over a subfield that no cache holds, beside a plain copy. Each time is the best of a few.
#include "bench.h"

#include "fem/cinv.h"
#include "pliant/exec/cpu/threads.h"
#include "pliant/field/subfield.h"

#include <fmt/core.h>

#include <cstring>
#include <random>

namespace bench {
namespace {

using namespace pl;

constexpr Index items = 1 << 22;

template <class Prepare, class Work>
double best_seconds(Executor& executor, const Prepare& prepare, const Work& work) {
    Buffer<int> flag(executor, 1); // Reading it waits for a GPU.
    flag.zero();
    double best = HUGE_VAL;
    for (int attempt = 0; attempt < 5; ++attempt) {
        prepare();
        executor.read(flag.data());
        best = min(best, seconds_for([&] {
                       work();
                       executor.read(flag.data());
                   }));
    }
    return best;
}

Subfield points(Executor& executor, Index tile) {
    Subfield subfield(executor,
                      {entry<Mat3>("deformation"), entry<double>("mu"), entry<double>("lambda"), entry<Mat3>("inverse"),
                       entry<double>("q")},
                      {.tile = tile, .greatest_alignment = tile == Layout::aos ? sizeof(double) : 128});
    subfield.resize(items);
    subfield.upload<Mat3>("deformation", std::vector(items, Mat3{{1.1, 0.2, 0}, {0, 0.9, 0.1}, {0.1, 0, 1.2}}));
    subfield.upload<double>("mu", std::vector(items, 1e5));
    subfield.upload<double>("lambda", std::vector(items, 2e5));
    return subfield;
}

std::string beside_copy(const Device& device, double bytes, double seconds) {
    const double copy = copy_bandwidth(device);
    return fmt::format(R"("seconds": {:.4g}, "gigabytes_per_second": {:.1f}, "copy_gigabytes_per_second": {:.1f}, )"
                       R"("share_of_bandwidth": {:.3f})",
                       seconds, bytes / seconds / 1e9, copy / 1e9, bytes / seconds / copy);
}

} // namespace

double copy_bandwidth(const Device& device) {
    constexpr Index pieces = 8, piece = 1 << 26;
    const auto executor = make_executor(device);
    Buffer<std::byte> from(*executor, std::size_t{pieces} * piece), to(*executor, from.size());
    from.zero();
    const auto copy = [&](Index begin, Index end) {
        executor->copy(to.data() + begin * piece, from.data() + begin * piece, (end - begin) * piece);
    };
    const auto work = [&] { executor->on_gpu() ? copy(0, pieces) : parallel_ranges(*executor, pieces, 1, copy); };
    return 2 * static_cast<double>(from.size()) / best_seconds(*executor, [] {}, work);
}

std::string cinv(const Options& options) {
    const auto executor = make_executor(options.device);
    const Subfield subfield = points(*executor, options.tile);
    const CinvViews views{subfield.view<Mat3>("deformation"), subfield.view<double>("mu"),
                          subfield.view<double>("lambda"), subfield.view<Mat3>("inverse"), subfield.view<double>("q")};
    const double seconds = best_seconds(*executor, [] {}, [&] { compute_cinv(*executor, items, views); });
    return beside_copy(options.device, static_cast<double>(items * subfield.type().size()), seconds);
}

/// A tenth of the items go, at random. Only those that stay count as read and written.
std::string compaction(const Options& options) {
    const auto executor = make_executor(options.device);
    Scratch scratch(*executor);
    Subfield subfield = points(*executor, options.tile);
    std::mt19937 random(1);
    std::vector<std::uint8_t> flags(items);
    for (std::uint8_t& flag : flags) {
        flag = random() % 10 != 0 ? 1 : 0;
    }
    const Buffer<std::uint8_t> keep(*executor, flags);
    const double seconds =
        best_seconds(*executor, [&] { subfield.resize(items); }, [&] { subfield.compact(keep.data(), scratch); });
    return beside_copy(options.device, 2 * static_cast<double>(subfield.size() * subfield.type().size()), seconds);
}

} // namespace bench
