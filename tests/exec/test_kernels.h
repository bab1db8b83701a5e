// Kernels for the tests of exec. They are apart from the tests so that nvcc need not compile Catch2.
#pragma once

#include "pliant/body_view.h"
#include "pliant/exec/scanned.h"
#include "pliant/exec/scratch.h"

/// The map x -> scale * x + shift, modulo 2^16. Composing them is associative and does not commute. The size, six
/// bytes, is not a whole number of the words that shuffles move.
struct Step {
    std::uint16_t scale = 1, shift = 0, count = 0;

    bool operator==(const Step&) const = default;
};

struct Then {
    PL_HD Step operator()(const Step& a, const Step& b) const {
        return {static_cast<std::uint16_t>(1U * b.scale * a.scale),
                static_cast<std::uint16_t>(1U * b.scale * a.shift + b.shift),
                static_cast<std::uint16_t>(a.count + b.count)};
    }
};

/// One group of `threads` GPU threads scans all the steps, a multiple of that many, by a chain of scans.
/// With `by_warp` it is 32, and otherwise 32, 96 or 1024.
std::vector<pl::Scanned<Step>> scan_on_gpu(pl::Executor& executor, const std::vector<Step>& steps, unsigned threads,
                                           bool by_warp);

struct PointReading {
    pl::Index id;
    pl::Vec3 position, displacement, velocity;
};

std::vector<PointReading> read_on_device(pl::Executor& executor, const pl::PointView& points);
void add_starts(pl::Executor& executor, const pl::PointView& points, const pl::AttributeView<pl::Vector3<float>>& to);

float sum_of(pl::Scratch& scratch, const std::vector<float>& values);
