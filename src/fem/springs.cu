#include "fem/springs.h"

#include "pliant/exec/reduce.cuh"

namespace pl::fem {
namespace {

struct Change {
    const Mat3 *old, *fresh;
    double typical;

    PL_HD double operator()(Index node) const {
        const Mat3 before = old != nullptr ? old[node] : Mat3{};
        return norm(fresh[node] - before) / (typical + 0.1 * min(norm(before), norm(fresh[node])));
    }
};

struct Take {
    const Mat3* fresh;
    double tether;
    Mat3* to;

    PL_HD void operator()(Index node) const { to[node] = add_diagonal(fresh[node], tether); }
};

} // namespace

bool Springs::follow(const Mat3* blocks, Index count, double tether, double typical, Scratch& scratch) {
    if (tether <= 4 * tether_ && tether_ <= 4 * tether &&
        reduce(scratch, count, 0.0, Change{this->blocks(), blocks, typical}, Greatest{}) < 2) {
        return false;
    }
    tether_ = tether;
    blocks_.reset(count);
    for_each(scratch.executor(), count, Take{blocks, tether, blocks_.data()});
    return true;
}

bool Springs::clear() {
    const bool any = blocks_.size() > 0;
    blocks_.reset(0);
    tether_ = 0;
    return any;
}

} // namespace pl::fem
