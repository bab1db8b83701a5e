#include "fem/cinv.h"

#include "fem/cpu/kernels.h"
#include "field/runs.h"
#include "pliant/exec/for_each.cuh"
#include "pliant/materials/neo_hookean.h"

namespace pl {
namespace {

struct CinvOfItem {
    CinvViews views;

    PL_HD void operator()(Index i) const {
        const auto parts = detail::cinv(views.deformation.load(i), views.mu.load(i), views.lambda.load(i));
        views.inverse.x.store(i, parts.inverse.x);
        views.inverse.y.store(i, parts.inverse.y);
        views.inverse.z.store(i, parts.inverse.z);
        views.q.store(i, parts.q);
    }
};

/// A contiguous run is read in place. Any other is first copied to the staging buffer.
void find_rows(const Numbers& entry, Index first, Index length, double* stage, fem::RunRow* rows) {
    const bool in_place = entry.strides.tile_items >= run_items && length == run_items;
    if (!in_place) {
        read_run(entry, Places(entry.strides, length, [=](Index i) { return first + i; }), stage);
    }
    const double* row = in_place ? entry.strides.address<double>(first) : stage;
    const std::size_t stride = in_place ? entry.strides.tile_items : run_items, ahead = in_place ? entry.ahead() : 0;
    for (Index c = 0; c < entry.components; ++c) {
        rows[c] = {row + c * stride, ahead};
    }
}

/// Every layout goes through the same SIMD code, and so gives identical results.
void cinv_by_runs(Executor& executor, Index count, const CinvViews& views) {
    const auto kernel = fem_kernels_for(executor.device().instruction_set).cinv;
    const Numbers inputs[]{Numbers::of(views.deformation), Numbers::of(views.mu), Numbers::of(views.lambda)};
    const Numbers outputs[]{Numbers::of(views.inverse.x), Numbers::of(views.inverse.y), Numbers::of(views.inverse.z),
                            Numbers::of(views.q)};
    parallel_ranges(executor, divide_up(count, run_items), 128, [&](Index begin, Index end) {
        alignas(64) double in[11 * run_items], out[10 * run_items];
        const RunWriter writer(sizeof(out) / run_items * count);
        for (Index first = begin * run_items; first < end * run_items; first += run_items) {
            const Index length = min(count - first, Index{run_items});
            fem::RunRow rows[11];
            for (Index done = 0; const Numbers& entry : inputs) {
                find_rows(entry, first, length, in + done * run_items, rows + done);
                done += entry.components;
            }
            kernel(rows, out);
            const double* stage = out;
            for (const Numbers& entry : outputs) {
                writer.write(entry, first, length, stage);
                stage += entry.components * run_items;
            }
        }
    });
}

} // namespace

void compute_cinv(Executor& executor, Index count, const CinvViews& views) {
    if (executor.on_gpu()) {
        for_each(executor, count, CinvOfItem{views});
    } else {
        cinv_by_runs(executor, count, views);
    }
}

} // namespace pl
