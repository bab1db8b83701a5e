#include "fem/cinv.h"

#include "exec/for_each.cuh"
#include "pliant/materials/neo_hookean.h"

namespace pl {

void compute_cinv(Executor& executor, Index count, const CinvViews& views) {
    for_each(executor, count, [=] PL_KERNEL(Index i) {
        const auto parts = detail::cinv(views.deformation.load(i), views.mu.load(i), views.lambda.load(i));
        views.inverse.x.store(i, parts.inverse.x);
        views.inverse.y.store(i, parts.inverse.y);
        views.inverse.z.store(i, parts.inverse.z);
        views.q.store(i, parts.q);
    });
}

} // namespace pl
