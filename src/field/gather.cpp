#include "field/gather.h"

#include "base/prefetch.h"
#include "field/move.h"
#include "field/run_permuter.h"
#include "pliant/exec/cpu/threads.h"

#include <optional>

namespace pl {
namespace {

constexpr std::size_t stage_bytes = 12, widest_number = 8;
constexpr Index run = run_items;

/// Splits the entries into bundles of at most `bytes` for each item.
std::vector<std::vector<Numbers>> bundles_of(std::span<const Numbers> entries, std::size_t bytes) {
    std::vector<std::vector<Numbers>> bundles;
    std::size_t room = 0;
    for (const Numbers& entry : entries) {
        for (Index done = 0; done < entry.components;) {
            if (room < entry.number_size) {
                bundles.emplace_back();
                room = bytes;
            }
            const Index taken = min(entry.components - done, static_cast<Index>(room / entry.number_size));
            bundles.back().push_back(entry.part(done, taken));
            room -= taken * entry.number_size;
            done += taken;
        }
    }
    return bundles;
}

/// Merges entries that are contiguous in a tile.
std::vector<Numbers> joined(std::span<const Numbers> entries) {
    std::vector<Numbers> all{entries.front()};
    for (const Numbers& entry : entries.subspan(1)) {
        Numbers& last = all.back();
        if (entry.number_size == last.number_size && entry.strides.base == last.part(last.components, 0).strides.base) {
            last.components += entry.components;
        } else {
            all.push_back(entry);
        }
    }
    return all;
}

/// On a GPU, a few components of all the items at a time are gathered into a staging buffer and copied back.
void gather_by_components(std::span<const Numbers> entries, const Index* sources, Index count, Scratch& scratch) {
    const auto stage = scratch.borrow<std::byte>(stage_bytes * round_up(count, run));
    for (const Numbers& entry : joined(entries)) {
        for (const std::vector<Numbers>& bundle : bundles_of({&entry, 1}, stage_bytes)) {
            const auto& [strides, size, components] = bundle.front();
            const Strides staged{stage.data(), size * components * run, run, run_shift};
            move_numbers(scratch.executor(), {staged, strides, size, components, count, 0, sources});
            move_numbers(scratch.executor(), {strides, staged, size, components, count});
        }
    }
}

/// On the CPU, an item's source is seldom far before it: never in a compaction, and by at most a slab of bins when
/// particles are sorted. So runs of items stream through a ring buffer, and each is written back once `lag` more have
/// been read.
struct Stream {
    const Index* sources;
    Index count, lag;
    std::size_t run_bytes, total_bytes;
    std::string_view instruction_set;

    void pass(std::span<const Numbers> bundle, std::byte* ring) const {
        std::vector<std::optional<RunPermuter>> permuters(bundle.size());
        for (std::size_t n = 0; n < bundle.size(); ++n) {
            if (RunPermuter::takes(bundle[n], instruction_set)) {
                permuters[n].emplace(bundle[n], std::span(sources, count));
            }
        }
        const RunWriter writer(total_bytes);
        const Index runs = divide_up(count, run);
        const auto staged = [&](Index r) { return ring + r % (lag + 1) * run_bytes; };
        for (Index r = 0; r < runs + lag; ++r) {
            if (r < runs) {
                read(bundle, permuters, r * run, staged(r));
            }
            if (r >= lag) {
                write(bundle, writer, (r - lag) * run, staged(r - lag));
            }
        }
    }

    Index length_from(Index first) const { return min(count - first, Index{run}); }

    void read(std::span<const Numbers> bundle, std::span<std::optional<RunPermuter>> permuters, Index first,
              std::byte* stage) const {
        const Index length = length_from(first);
        for (std::size_t n = 0; n < bundle.size(); stage += bundle[n++].item_bytes() * run) {
            if (std::optional<RunPermuter>& permuter = permuters[n]; permuter && length == run) {
                permuter->read(first, stage);
            } else { // An optional Places would be zeroed by `rep stos`, which is slow after non-temporal stores.
                read_run(bundle[n], Places(bundle[n].strides, length, [&](Index i) { return sources[first + i]; }),
                         stage);
            }
        }
    }

    void write(std::span<const Numbers> bundle, const RunWriter& writer, Index first, const std::byte* stage) const {
        for (std::size_t at = 0; lag > 2 && at < run_bytes; at += 64) { // A long ring has left the nearer caches.
            prefetch(stage, 2 * run_bytes + at);
        }
        for (const Numbers& numbers : bundle) {
            writer.write(numbers, first, length_from(first), stage);
            stage += numbers.item_bytes() * run;
        }
    }
};

/// The components are divided among threads. The longer the lag, the fewer of them fit in the ring buffers at once.
void gather_by_runs(std::span<const Numbers> entries, const Index* sources, Index count, Scratch& scratch) {
    Index lag = 0;
    for (Index first = 0; first < count; first += run) {
        Index least = first;
        for (const Index source : std::span(sources + first, min(count - first, Index{run}))) {
            least = min(least, source);
        }
        lag = max(lag, first / run - least / run);
    }
    std::size_t item_bytes = 0;
    for (const Numbers& entry : entries) {
        item_bytes += entry.item_bytes();
    }
    const std::size_t at_once = stage_bytes * divide_up(count, run) / (lag + 1);
    const bool share_lines = entries.front().strides.tile_items < run;
    const std::size_t threads = share_lines || count < 1 << 13 ? 1 : scratch.executor().device().threads;
    const std::size_t workers = min(threads, min(at_once, item_bytes + widest_number) / widest_number);
    const std::size_t most = at_once / workers / widest_number * widest_number;
    const std::size_t bytes =
        round_up(divide_up(item_bytes, workers * divide_up(item_bytes, workers * most)), widest_number);

    const std::vector<std::vector<Numbers>> bundles = bundles_of(joined(entries), bytes);
    const Stream stream{
        sources, count, lag, bytes * run, item_bytes * count, scratch.executor().device().instruction_set};
    const std::size_t ring_bytes = (lag + 1) * stream.run_bytes;
    const auto rings = scratch.borrow<std::byte>(workers * ring_bytes);
    parallel_ranges(scratch.executor(), static_cast<Index>(workers), 1, [&](Index begin, Index end) {
        for (std::size_t b = 0; b < bundles.size(); ++b) {
            if (b % workers >= begin && b % workers < end) {
                stream.pass(bundles[b], rings.data() + begin * ring_bytes);
            }
        }
    });
}

} // namespace

void gather_numbers(std::span<const Numbers> entries, const Index* sources, Index count, Scratch& scratch) {
    if (count > 0 && !entries.empty()) {
        (scratch.executor().on_gpu() ? gather_by_components : gather_by_runs)(entries, sources, count, scratch);
    }
}

} // namespace pl
