#include "fem/contact_diagonal.h"

#include "pliant/exec/reduce.cuh"

namespace pl::fem {
namespace {

struct Change {
    const Mat3 *old, *fresh;
    double typical;

    PL_HD double operator()(Index node) const {
        const Mat3 before = old != nullptr ? old[node] : Mat3{};
        const Mat3 now = fresh != nullptr ? fresh[node] : Mat3{};
        return norm(now - before) / (typical + 0.1 * min(norm(before), norm(now)));
    }
};

struct Take {
    const Mat3* fresh;
    double stabilisation;
    Mat3* to;

    PL_HD void operator()(Index node) const {
        to[node] = add_diagonal(fresh != nullptr ? fresh[node] : Mat3{}, stabilisation);
    }
};

} // namespace

bool ContactDiagonal::follow(const Mat3* blocks, Index count, double stabilisation, double typical, Scratch& scratch) {
    if (stabilisation <= 4 * stabilisation_ && stabilisation_ <= 4 * stabilisation &&
        reduce(scratch, count, 0.0, Change{this->blocks(), blocks, typical}, Greatest{}) < 2) {
        return false;
    }
    stabilisation_ = stabilisation;
    blocks_.reset(count);
    for_each(scratch.executor(), count, Take{blocks, stabilisation, blocks_.data()});
    return true;
}

bool ContactDiagonal::clear() {
    const bool any = blocks_.size() > 0;
    blocks_.reset(0);
    stabilisation_ = 0;
    return any;
}

} // namespace pl::fem
